#include "passes/crowding.h"

#include "ir/access.h"

enum { WIDEST_SPAN = 4, FEWEST_POINTS = 1024, LARGEST_BODY = 100 };

static bool is_contiguous_along(Algebra *algebra, const Body *body, Variables all, int slot) {
  ARRAY_EACH (value, body->values) {
    if (!value_is_access(*value) || (*value)->axes != all) continue;
    const Expr *stride = expr_stride(algebra, (*value)->index, slot);
    if (stride && expr_is(stride, 1)) return true;
  }
  return false;
}

int crowded_axis(const Planner *planner, const Space *space, const Body *body) {
  Variables all = axes_set(body->parallel) | axes_set(body->reduced);
  if (space_unrolled(space) || body->values.count > LARGEST_BODY ||
      axes_points(body, all, planner->options->dims) < FEWEST_POINTS)
    return -1;
  for (int slot = space->count - 1; slot >= 0; slot--) {
    const Factor *factor = &space->factors[slot];
    if (!expr_is_constant(factor->extent) || factor->extent->constant > WIDEST_SPAN ||
        !is_contiguous_along(planner->algebra, body, all, slot))
      continue;
    bool joins_outer = slot > 0 && slot == space->count - 1 &&
                       factor[-1].reduced == factor->reduced && body->block != VARIABLE(slot) &&
                       axes_merge_everywhere(planner->algebra, body, slot - 1, slot);
    if (!joins_outer) return slot;
  }
  return -1;
}
