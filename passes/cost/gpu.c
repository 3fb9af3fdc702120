#include "passes/cost/gpu.h"

#include "ir/staging.h"
#include "passes/cost/instructions.h"
#include "passes/cost/selections.h"

enum { MERGE_INSTRUCTIONS = 12, ROW_OVERHEAD = 10, SCATTERED_LOAD = 32, STAGING = 6 };

// `lanes` is how many lanes execute the value, useful or not.
static void count_value(const Planner *planner, Part *part, const Value *value, double lanes) {
  const Target *target = planner->options->target;
  DType type = value->kind == VALUE_REDUCE ? reduction_type(value) : value->type;
  double weight = type == DTYPE_I64 ? 2 : 1;
  if (type == DTYPE_F64)
    weight = target->f32_flops_per_second / target->f64_flops_per_second *
             (value_instructions(value) > 8 ? 3 : 1);
  double instructions = value_instructions(value) * weight;
  if (value->is_carry) // A shuffle, a select and a merge for each doubling.
    instructions +=
        (instructions + 2) *
        __builtin_ctz((unsigned)schedule_trips(&part->schedule, LOOP_THREAD, ALONG_ROWS));
  // The special-function unit does most of an exponential.
  bool decays = (value->kind == VALUE_OP && value->op == OP_EXP_NONPOSITIVE) ||
                (value->kind == VALUE_REDUCE && value->reducer == REDUCER_SOFTMAX);
  if (decays && type == DTYPE_F32) instructions /= 2;
  Variables nested = (value->axes | value->over) & axes_set(part->body->nested);
  const Expr *stride = nested && value->index
                           ? expr_stride(planner->algebra, value->index, __builtin_ctz(nested))
                           : NULL;
  bool packed = stride && expr_is(stride, 1) && loops_find(part->schedule.nested, LOOP_VECTOR);
  int width = packed ? 4 : part->schedule.width;
  if (value_is_access(value)) instructions = dtype_is_narrow(value->narrow) + 3.0 / width;
  if (part_stages(planner->algebra, part, value)) instructions += STAGING;
  if (value->index && (expr_has(value->index, ATOM_DIV) || expr_has(value->index, ATOM_MOD)))
    instructions += 3 * value->index->weight;
  lanes *= nested_trips(planner, part, nested);
  // A warp's loads of this are scattered, unless its threads all want one element.
  if (nested && value->kind == VALUE_LOAD && value->axes & axes_set(part->schedule.vectored))
    instructions += (double)SCATTERED_LOAD / width;
  part->cost.instructions += (instructions + value->guard_count) * lanes;
  int special = value->kind == VALUE_OP       ? op_info(value->op)->special
                : value->kind == VALUE_REDUCE ? reducer_info(value->reducer)->special
                                              : 0;
  part->cost.special_instructions += special * lanes;
}

// Each thread of a team computes what lacks the weighted axis, and shuffles to merge nested sums.
static void count_for_teams(const Planner *planner, Part *part, const Value *value,
                            double elements) {
  int team = schedule_team(&part->schedule)->trips;
  double lanes = elements * team / axes_points(part->body, part->body->weighted, NULL);
  count_value(planner, part, value, lanes);
  if (reduces_nested(part->body, value))
    part->cost.instructions += 2 * __builtin_ctz((unsigned)team) * lanes;
}

void count_gpu_instructions(const Planner *planner, Part *part) {
  const Schedule *schedule = &part->schedule;
  const int64_t *dims = planner->options->dims;
  double elements = axes_points(part->body, schedule_axes(schedule), dims);
  double row_lanes =
      axes_points(part->body, axes_set(schedule->rows), dims) *
      (double)planned_value(planner, schedule_blocks(planner->algebra, schedule, ALONG_ROWS)) *
      schedule_trips(schedule, LOOP_THREAD, ALONG_ROWS);
  Variables innermost = schedule->vectored.count ? VARIABLE(schedule_lane_axis(schedule)) : 0;
  ARRAY_EACH (sweep, part->sweeps) {
    ARRAY_EACH (value, sweep->before) {
      count_value(planner, part, *value,
                  is_recomputed_in_sweeps(part, *value) ? elements : row_lanes);
      if ((*value)->kind == VALUE_REDUCE && !reduces_nested(part->body, *value))
        part->cost.instructions += MERGE_INSTRUCTIONS * row_lanes;
    }
    ARRAY_EACH (value, sweep->each) {
      bool per_vector = (*value)->kind != VALUE_REDUCE && !((*value)->axes & innermost);
      if (part_tabulates(part, *value))
        count_value(planner, part, *value, elements / (double)schedule_rows_per_block(schedule));
      else if (part->body->weighted & ~(*value)->axes)
        count_for_teams(planner, part, *value, elements);
      else
        count_value(planner, part, *value, elements / (per_vector ? schedule->width : 1));
    }
    if (sweep->each.count) part->cost.instructions += ROW_OVERHEAD * row_lanes;
  }
}
