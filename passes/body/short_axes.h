// Some short axes are better unrolled: a stencil's few terms, and on a CPU an axis of a few
// elements that memory runs along, as with the colours of a pixel, which then move as one dense
// span.
#ifndef FUSEC_PASSES_BODY_SHORT_AXES_H
#define FUSEC_PASSES_BODY_SHORT_AXES_H

#include "passes/body/domain.h"
#include "passes/planner.h"

Variables short_axes_to_unroll(const Planner *planner, const Domain *domain, const Body *body);

// The axes that lie within a CPU's records, nested ones included, if the body may be small enough
// to be written out along them all. Whether that is quicker is for the costs to say.
Variables record_axes(const Planner *planner, const Domain *domain, const Body *body);
bool is_worth_its_code(const Planner *planner, const Body *rolled, const Body *unrolled);

#endif
