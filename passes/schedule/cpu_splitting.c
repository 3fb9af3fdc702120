// Index-set splitting: tests of the position are taken out of a sweep's loop, by giving a part of
// the run where they are settled a copy of the code.
#include "ir/cuts.h"
#include "passes/schedule/cpu_loops.h"

// The test of the position that settles `condition` as `wanted` whenever it is itself `*as`.
static const Value *settling_test(const Value *condition, bool wanted, bool *as, int depth) {
  enum { DEEPEST = 4 };
  if (condition->kind == VALUE_TEST) {
    *as = wanted;
    return condition;
  }
  if (condition->kind != VALUE_OP || depth > DEEPEST) return NULL;
  if (condition->op == OP_NOT) return settling_test(condition->args[0], !wanted, as, depth + 1);
  if (condition->op != (wanted ? OP_OR : OP_AND)) return NULL;
  const Value *test = settling_test(condition->args[0], wanted, as, depth + 1);
  return test ? test : settling_test(condition->args[1], wanted, as, depth + 1);
}

static bool is_added_mask(const Value *masking, const Value *other) {
  return masking->kind == VALUE_CONSTANT && other->kind == VALUE_CONSTANT &&
         dtype_is_float(masking->type) && masking->constant.real <= VANISHING_EXPONENT &&
         other->constant.real > VANISHING_EXPONENT;
}

// Where a mask such as a causal one picks a constant, whatever follows is the same for every
// element. Where it adds one that is low enough, an exponential that follows is 0.
static void choose_mask(const Planner *planner, const Part *part, Sweep *sweep) {
  AxisList run = part->schedule.vectored;
  ARRAY_EACH (each, sweep->each) {
    const Value *value = *each;
    if (value->kind != VALUE_OP || value->op != OP_SELECT) continue;
    bool first_varies = value->args[1]->axes & axes_set(run);
    bool first_is_added = is_added_mask(value->args[1], value->args[2]);
    if (!first_is_added && !is_added_mask(value->args[2], value->args[1]) &&
        first_varies == ((value->args[2]->axes & axes_set(run)) != 0))
      continue;
    bool first_masks = first_is_added || value->args[2]->axes & axes_set(run);
    const Value *test = settling_test(value->args[0], first_masks, &sweep->mask_constant, 0);
    if (!test || test->arg_count) continue;
    const Expr *stride = schedule_lane_stride(planner->algebra, &part->schedule, test->index);
    if (!stride || !expr_is_constant(stride) || !stride->constant) continue;
    sweep->mask = test;
    return;
  }
}

// Whether a test of one axis holds over the middle half of it.
static bool holds_in_middle(const Planner *planner, const Part *part, const Expr *test) {
  if (__builtin_popcount(test->variables) != 1 || expr_has(test, ATOM_VALUE)) return false;
  AxisList run = part->schedule.vectored;
  if (run.count > 1 && test->variables & axes_set(run)) return false;
  int slot = __builtin_ctz(test->variables);
  const Expr *stride = expr_stride(planner->algebra, test, slot), *values[MAX_VARIABLES] = {0};
  if (!stride || !expr_is_constant(stride) || !(test->variables & schedule_axes(&part->schedule)))
    return false;
  int64_t quarter = planned_value(planner, part->body->extents[slot]) / 4;
  values[slot] = expr_constant(planner->algebra, stride->constant > 0 ? quarter : 3 * quarter);
  return planned_value(planner, expr_substitute(planner->algebra, test, values)) >= 0;
}

static void choose_interior(const SchedulingContext *context, const Part *part, Sweep *sweep) {
  ARRAY_EACH (value, sweep->each)
    for (int i = 0; (*value)->kind == VALUE_LOAD && i < (*value)->guard_count; i++) {
      const Expr *guard = (*value)->guards[i];
      if (!sweep_assumes(sweep, guard) && holds_in_middle(context->planner, part, guard))
        ARRAY_PUSH(context->arena, sweep->interior, guard);
    }
}

// Near the ends of the run, the interior would take care of it.
static bool has_load_masked_midway(const Part *part, const Sweep *sweep, int64_t length) {
  ARRAY_EACH (value, sweep->each)
    for (int i = 0; (*value)->kind == VALUE_LOAD && i < (*value)->guard_count; i++) {
      int64_t turn = turning_point(part, (*value)->guards[i], &(bool){0});
      if (smaller(turn, length - turn) > 2 * (int64_t)part->schedule.width) return true;
    }
  return false;
}

// Cuts cost a long run its peeling and its mask, which only masked loads outweigh.
static bool is_worth_cutting(const SchedulingContext *context, const Part *part,
                             const Sweep *sweep) {
  enum { MOST_INSTRUCTIONS = 600 };
  Positions cuts = sweep_turning_points(context->arena, part, sweep);
  int64_t width = part->schedule.width, length = run_length(context->planner, part),
          steps = divide_up(length, width), copies = 0;
  if (length >= LONG_RUN && !has_load_masked_midway(part, sweep, length)) return false;
  for (int64_t step = 0; cuts.count && step < steps; copies++)
    step = end_of_segment(cuts, width, step, steps);
  return copies && copies * sweep_instructions(sweep) <= MOST_INSTRUCTIONS;
}

void split_run(const SchedulingContext *context, const Part *part, Sweep *sweep,
               const Tiling *tiling) {
  sweep->cuts_at_tests = !tiling->chunk && !tiling->strip && is_worth_cutting(context, part, sweep);
  if (sweep->cuts_at_tests || run_length(context->planner, part) < LONG_RUN) return;
  choose_interior(context, part, sweep);
  if (!sweep->interior.count) choose_mask(context->planner, part, sweep);
}
