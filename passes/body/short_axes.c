#include "passes/body/short_axes.h"

#include <math.h>
#include <stdlib.h>

#include "ir/records.h"
#include "passes/cost/instructions.h"

enum { FEWEST_POINTS = 1024, LARGEST_BODY = 100, MOST_WINDOW_TERMS = 32 };

static bool is_contiguous_along(Algebra *algebra, const Body *body, Variables all, int slot) {
  ARRAY_EACH (value, body->values) {
    // Spans are shuffled as 32-bit lanes, so wider elements are left to a schedule's tiles.
    if (!value_is_access(*value) || (*value)->axes != all || dtype_bytes((*value)->narrow) > 4)
      continue;
    const Expr *stride = expr_stride(algebra, (*value)->index, slot);
    if (stride && expr_is(stride, 1)) return true;
  }
  return false;
}

// A few terms that overlap those of the next result, as a stencil's do, are better written out.
static bool reduces_windows(const Planner *planner, const Body *body) {
  const int64_t *dims = planner->options->dims;
  const Expr *terms = axes_extent(planner->algebra, body, body->reduced);
  if (!body->reduced.count || !expr_is_constant(terms) || terms->constant > MOST_WINDOW_TERMS)
    return false;
  bool overlaps = false;
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    if (value->kind == VALUE_STORE && value->axes & axes_set(body->reduced)) return false;
    overlaps |= value->kind == VALUE_LOAD && !value->arg_count &&
                value->axes & axes_set(body->reduced) &&
                axes_points(body, value->axes, dims) > 1.25 * shape_count(value->node->shape, dims);
  }
  return overlaps;
}

// Whether all that keeps the last axis from joining the one before is operands that vary along it
// alone. A schedule can repeat those once, and needs no shuffles.
static bool joins_but_for_repeats(Algebra *algebra, const Body *body, int slot) {
  bool may_repeat = !body->reductions.count;
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    if (may_repeat && value->kind == VALUE_LOAD && value->axes == VARIABLE(slot) &&
        !value->arg_count && expr_stride(algebra, value->index, slot) == expr_constant(algebra, 1))
      continue;
    if (value->guard_count ||
        (value->index && !axes_merge_in(algebra, body, value->index, slot - 1, slot)))
      return axes_merge_everywhere(algebra, body, slot - 1, slot);
  }
  return true;
}

// Whether the axis is the short one of a reduction that also runs down long columns.
static bool may_be_folded(const Planner *planner, const Body *body, int slot) {
  enum { TALL = 64 };
  Variables reduced = axes_set(body->reduced);
  if (!slot || !(reduced & VARIABLE(slot)) || reduced & VARIABLE(slot - 1) || body->nested.count ||
      axes_points(body, reduced & ~VARIABLE(slot), planner->options->dims) < TALL)
    return false;
  ARRAY_EACH (value, body->values)
    if (value_is_access(*value) && (*value)->axes & reduced &&
        !axes_merge_in(planner->algebra, body, (*value)->index, slot - 1, slot))
      return false;
  return true;
}

Variables short_axes_to_unroll(const Planner *planner, const Domain *domain, const Body *body) {
  Variables all = axes_set(body->parallel) | axes_set(body->reduced);
  if (domain_unrolled(domain) || body->values.count > LARGEST_BODY) return 0;
  if (body->scans == SCANS_BACKWARDS) return 0; // Its stores could not be grouped.
  if (reduces_windows(planner, body)) return axes_set(body->reduced);
  if (planner->options->target->kind != TARGET_CPU ||
      axes_points(body, all, planner->options->dims) < FEWEST_POINTS)
    return 0;
  for (int slot = domain->count - 1; slot >= 0; slot--) {
    const Axis *axis = &domain->axes[slot];
    if (!expr_is_constant(axis->extent) || axis->extent->constant > MOST_MEMBERS ||
        !is_contiguous_along(planner->algebra, body, all, slot))
      continue;
    bool joins_outer = slot > 0 && slot == domain->count - 1 && axis[-1].reduced == axis->reduced &&
                       body->block != VARIABLE(slot) &&
                       joins_but_for_repeats(planner->algebra, body, slot);
    if (!joins_outer && !may_be_folded(planner, body, slot)) return VARIABLE(slot);
  }
  return 0;
}

static Variables axes_within_record(Algebra *algebra, const Body *body, const Value *access) {
  Variables within = 0;
  for (Variables left = access->index->variables; left; left &= left - 1) {
    int slot = __builtin_ctz(left);
    const Expr *stride = expr_stride(algebra, access->index, slot), *extent = body->extents[slot];
    if (stride && expr_is_constant(stride) && stride->constant && expr_is_constant(extent) &&
        llabs(stride->constant) <= LONGEST_RECORD / larger(1, extent->constant))
      within |= VARIABLE(slot);
  }
  return within == access->axes ? 0 : within;
}

// About how long the code is, with these axes written out.
static double unrolled_instructions(const Body *body, Variables unrolled) {
  enum { TO_TRANSPOSE = 3, TO_GUARD = 12, UNROLLED_STEPS = 2 };
  for (Variables left = axes_set(body->nested); left; left &= left - 1) {
    const Expr *extent = body->extents[__builtin_ctz(left)];
    if (expr_is_constant(extent) && extent->constant <= LONGEST_RECORD) unrolled |= left & -left;
  }
  double instructions = 0;
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    int own = value_instructions(value) + (value_is_access(value) && value->large) * TO_TRANSPOSE +
              (value->guard_count > 0) * TO_GUARD;
    instructions += own * (dtype_bytes(value->type) == 8 ? 2 : 1) *
                    axes_points(body, (value->axes | value->over) & unrolled, NULL);
  }
  return instructions * (axes_set(body->reduced) & ~unrolled ? UNROLLED_STEPS : 1);
}

// Each instruction takes about a millisecond to compile, which the work must be worth.
static double most_instructions(const Planner *planner, const Body *body) {
  enum { MOST_INSTRUCTIONS = 700, POINTS_PER_INSTRUCTION = 128 };
  Variables all = axes_set(body->parallel) | axes_set(body->reduced);
  return fmin(MOST_INSTRUCTIONS,
              axes_points(body, all, planner->options->dims) / POINTS_PER_INSTRUCTION);
}

Variables record_axes(const Planner *planner, const Domain *domain, const Body *body) {
  // Copies of a value often coincide, so the code is known only once it is written out.
  enum { FEWEST_INSTRUCTIONS = 128, OVERESTIMATE = 4 };
  Variables all = axes_set(body->parallel) | axes_set(body->reduced), within = 0;
  double most = most_instructions(planner, body);
  if (planner->options->target->kind != TARGET_CPU || domain->selected || body->weighted ||
      body->ragged || most < FEWEST_INSTRUCTIONS)
    return 0;
  ARRAY_EACH (value, body->values)
    if (value_is_access(*value)) within |= axes_within_record(planner->algebra, body, *value);
  bool suits =
      within && all & ~within && unrolled_instructions(body, within) <= OVERESTIMATE * most;
  return suits ? within : 0;
}

bool is_worth_its_code(const Planner *planner, const Body *rolled, const Body *unrolled) {
  return unrolled_instructions(unrolled, 0) <= most_instructions(planner, rolled);
}
