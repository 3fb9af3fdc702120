// A CPU's vectors have no good direction where memory runs along an axis of only a few elements, as
// with the colours of a pixel. Once that axis is unrolled, its elements move as one dense span.
#ifndef FUSEC_PASSES_CROWDING_H
#define FUSEC_PASSES_CROWDING_H

#include "passes/planner.h"
#include "passes/space.h"

// The slot of such an axis, or -1.
int crowded_axis(const Planner *planner, const Space *space, const Body *body);

#endif
