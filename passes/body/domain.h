// The iteration domain of a body: the axes of one tensor, its anchor, split where that helps.
//
// Lowering discovers how to split. When an address divides an axis by 128, it requests that the
// axis be two; when a concat picks its piece by a short axis, that the axis be unrolled. It then
// starts again in the new domain, where the division or the choice is gone.
#ifndef FUSEC_PASSES_BODY_DOMAIN_H
#define FUSEC_PASSES_BODY_DOMAIN_H

#include "ir/body.h"
#include "passes/graph/index.h"

enum { MOST_COPIES = 8 }; // Of a body, for its unrolled axes.

typedef struct {
  const Expr *extent;
  int anchor_axis;
  bool reduced;
  bool unrolled; // The body is written out for each of its values, and has no such axis.
  bool weighted; // As in Body.
} Axis;

typedef struct {
  Algebra *algebra;
  const int64_t *dims; // As planned.
  const Shape *anchor;
  int count;
  Axis axes[MAX_AXES];  // Axis i is the variable in slot i.
  const Expr *selected; // The k of the selection that it is anchored on, or NULL.
  bool of_records;      // Their axes are unrolled, as is any reduction that is no longer.
  struct {
    enum { REQUEST_NOTHING, REQUEST_SPLIT, REQUEST_UNROLL } kind;
    int slot;
    const Expr *inner;
  } request;
} Domain;

Domain domain_of(Algebra *algebra, const int64_t *dims, const Shape *anchor, unsigned reduced_axes);

// The axis along that selection's results, if it needs one. It has the first slot after the others.
Variables domain_ranks(const Domain *domain);
// The same rows, each with that axis in place of its terms.
Domain domain_of_results(const Domain *domain);

// Grants the request, if there is one.
bool domain_grant_request(Domain *domain);

// Both return whether there is a request now.
bool domain_request_split(Domain *domain, const Expr *index);
bool domain_request_unroll(Domain *domain, const Expr *index);

Variables domain_reduced(const Domain *domain);
Variables domain_parallel(const Domain *domain);
Variables domain_unrolled(const Domain *domain);
const Expr *domain_extent(const Domain *domain, Variables axes);
// Row-major, among these axes.
const Expr *domain_position(const Domain *domain, Variables axes);
Index domain_anchor_index(const Domain *domain);

// How many combinations of values the unrolled ones among these axes have, and the nth of them.
int domain_copies(const Domain *domain, Variables axes);
Index domain_copy(const Domain *domain, Variables axes, int nth, const Index *index);

#endif
