// A core runs at full speed only while it has independent work within reach.
#include "passes/schedule/cpu_loops.h"

#include <math.h>

#include "passes/cost/instructions.h"

enum {
  LITTLE_WORK = 1 << 12, // Elements, of a loop that is not unusually long.
  LONG_CHAIN = 12,       // Instructions that each wait for the last.
};

int64_t run_length(const Planner *planner, const Part *part) {
  return planned_value(planner, axes_extent(planner->algebra, part->body, part->schedule.vectored));
}

// 64-bit lanes fill two registers.
static int vector_instructions(const Value *value) {
  return value_instructions(value) * (dtype_bytes(value->type) == 8 ? 2 : 1);
}

int sweep_instructions(const Sweep *sweep) {
  int instructions = 0;
  ARRAY_EACH (value, sweep->each) instructions += vector_instructions(*value);
  return instructions;
}

bool is_heavy(const Part *part, const Sweep *sweep) {
  enum { INSTRUCTIONS_PER_BYTE = 3 };
  int bytes = 0;
  ARRAY_EACH (value, sweep->each) {
    if (value_is_access(*value) && access_is_streamed(&part->schedule, *value))
      bytes += dtype_bytes((*value)->narrow);
  }
  return sweep_instructions(sweep) >= INSTRUCTIONS_PER_BYTE * bytes;
}

static bool is_little(const Planner *planner, const Part *part) {
  enum { USUAL_INSTRUCTIONS = 40 };
  int instructions = USUAL_INSTRUCTIONS;
  ARRAY_EACH (sweep, part->sweeps)
    instructions = (int)larger(instructions, sweep_instructions(sweep));
  double points = axes_points(part->body, schedule_axes(&part->schedule), planner->options->dims);
  return !planner->graph->dims.count && points * instructions < LITTLE_WORK * USUAL_INSTRUCTIONS;
}

// A few vectors at once hide each other's latency. A heavy loop has enough to do without, and
// neither a little work nor many stages are worth the longer compilation.
static int unroll_for(const SchedulingContext *context, const Part *part, const Sweep *sweep,
                      bool paired) {
  enum { LIGHT = 10, MODERATE = 40, HEAVY = 100, MANY_STAGES = 4, MANY_STATES = 6 };
  int instructions = sweep_instructions(sweep) / (sweep->stages ? sweep->stage_count : 1);
  int reductions = 0;
  bool likes_fours = false;
  ARRAY_EACH (each, sweep->each) {
    const Value *value = *each;
    reductions += reduces_row(part->body, value);
    likes_fours |= value->kind == VALUE_RANDOM ||
                   (value->kind == VALUE_STORE && dtype_bytes(value->narrow) == 1) ||
                   (value->kind == VALUE_REDUCE && reducer_info(value->reducer)->online);
  }
  int64_t unroll = likes_fours                                                         ? 4
                   : instructions > HEAVY                                              ? 1
                   : instructions > MODERATE || (instructions <= LIGHT && !reductions) ? 2
                                                                                       : 4;
  if (sweep->cuts_at_tests && !likes_fours)
    unroll = run_length(context->planner, part) < LONG_RUN ? 1 : smaller(unroll, 2);
  if (reductions >= MANY_STATES) unroll = 1; // Those of a register tile.
  if (sweep->stage_count > MANY_STAGES) unroll = smaller(unroll, 2);
  unroll = is_little(context->planner, part) ? 1 : smaller(4, altered_unroll(context, unroll));
  int64_t run = run_length(context->planner, part), width = part->schedule.width;
  int fewest_steps = sweep_packing(sweep) ? 1 : 4; // Beside a remainder.
  while (unroll > 1 && run < unroll * width * (run % (unroll * width) ? fewest_steps : 1))
    unroll /= 2;
  return (int)larger(paired ? 2 : 1, unroll);
}

// Pairs suit loops whose accesses are all contiguous, and mostly bf16.
static bool suits_pairs(const Planner *planner, const Part *part) {
  const Schedule *schedule = &part->schedule;
  AxisList run = schedule->vectored;
  if (is_little(planner, part) || schedule->flattened.count || part->body->nested.count ||
      body_selects(part->body) || part->body->scans ||
      run_length(planner, part) < 2 * (int64_t)schedule->width)
    return false;
  int balance = 0;
  ARRAY_EACH (each, part->body->values) {
    const Value *value = *each;
    if (!part->storage[value->id].live || !(value->axes & axes_set(run))) continue;
    if (value->kind == VALUE_RANDOM || value->kind == VALUE_REDUCE) return false;
    if (!value_is_access(value)) continue;
    const Expr *stride = schedule_lane_stride(planner->algebra, &part->schedule, value->index);
    bool is_dense =
        part_transposes(part, value) ? value->narrow == DTYPE_BF16 : stride && expr_is(stride, 1);
    for (int i = 0; i < value->guard_count; i++)
      is_dense &= !(value->guards[i]->variables & axes_set(run));
    if (!is_dense || dtype_bytes(value->type) != 4) return false;
    balance += value->narrow == DTYPE_BF16 ? 1 : -1;
  }
  return balance > 0;
}

// By value: the instructions on the longest path from it to the end of the sweep.
static int *measure_heights(Arena *arena, const Part *part, const Sweep *sweep) {
  int *heights = NEW_ARRAY(arena, int, part->body->values.count);
  for (int i = sweep->each.count - 1; i >= 0; i--) {
    const Value *value = sweep->each.items[i];
    heights[value->id] += value_instructions(value);
    for (int arg = 0; arg < value->arg_count; arg++)
      heights[value->args[arg]->id] =
          (int)larger(heights[value->args[arg]->id], heights[value->id]);
  }
  return heights;
}

// The shuffles of a scan each wait for the last. An f64 division would leave the other units idle
// in a stage of its own.
static int chain_length(const Value *value) {
  if (value->kind == VALUE_SCAN) return LONG_CHAIN;
  return value->op == OP_DIV && value->type == DTYPE_F64 ? 1 : value_instructions(value);
}

// A core cannot see past a long chain of dependent instructions to the next vectors', so the chain
// is cut. Every effect waits for the last stage, since a store may overwrite what a stage loads.
static void choose_stages(Arena *arena, const Part *part, Sweep *sweep) {
  enum { LOAD_DEPTH = 2, WORTH_A_STAGE = 6, FEW_CARRIED = 4, MOST_CARRIED = 48 };
  int count = part->body->values.count, last = 0, carried = 0;
  int *heights = measure_heights(arena, part, sweep), *depths = NEW_ARRAY(arena, int, count),
      *stages = NEW_ARRAY(arena, int, count);
  bool *crosses = NEW_ARRAY(arena, bool, count);
  for (int id = 0; id < count; id++) stages[id] = EVERY_STAGE;
  ARRAY_EACH (each, sweep->each) {
    const Value *value = *each;
    if (reduces_nested(part->body, value)) return;
    if (!value->arg_count || !(value->axes & axes_set(part->schedule.vectored))) continue;
    int stage = 0, depth = LOAD_DEPTH;
    for (int i = 0; i < value->arg_count; i++)
      stage = (int)larger(stage, stages[value->args[i]->id]);
    for (int i = 0; i < value->arg_count; i++)
      if (stages[value->args[i]->id] == stage)
        depth = (int)larger(depth, depths[value->args[i]->id]);
    if (depth >= LONG_CHAIN && heights[value->id] >= WORTH_A_STAGE) stage++, depth = 0;
    stages[value->id] = stage;
    depths[value->id] = depth + chain_length(value);
    last = (int)larger(last, stage);
  }
  ARRAY_EACH (each, sweep->each) {
    const Value *value = *each;
    if (value->is_carry) continue;
    if (value_is_effect(value) || value->kind == VALUE_REDUCE) stages[value->id] = last;
    for (int i = 0; i < value->arg_count; i++) {
      int id = value->args[i]->id;
      if (stages[id] == EVERY_STAGE || stages[id] == stages[value->id] || crosses[id]) continue;
      crosses[id] = true;
      carried++;
    }
  }
  if (!last || carried > MOST_CARRIED) return;
  sweep->stages = stages;
  sweep->stage_count = last + 1;
  // What the stages hand on must stay in L1.
  sweep->stage_vectors = carried <= FEW_CARRIED ? 32 : 16;
}

static bool takes_terms(const Part *part, const Sweep *sweep) {
  ARRAY_EACH (value, sweep->each) {
    if (reduces_row(part->body, *value)) return true;
  }
  return false;
}

// A short row's next sweep waits for the last one's result, and fills the core's queues meanwhile.
// They therefore take a few rows each, which stay in L1, unless one hands an array to the other.
static int rows_in_block(const Planner *planner, const Part *part, const Sweep *sweep,
                         const Tiling *tiling) {
  enum { LONGEST_ROW = 512, BLOCK_ELEMENTS = 1024, MOST_ROWS = 8 };
  const Schedule *schedule = &part->schedule;
  double length = axes_points(part->body, axes_set(schedule->along), planner->options->dims);
  int number = (int)(sweep - part->sweeps.items);
  if (schedule->vectors_across_rows || schedule->staged || !schedule->residence ||
      tiling->rows_per_group > 1 || part_sweep_count(part) < 2 || !number || length > LONGEST_ROW)
    return 0;
  ARRAY_EACH (value, part->body->values) {
    const Storage *storage = &part->storage[(*value)->id];
    if (storage->kept && storage->first_sweep < number && number <= storage->last_sweep) return 0;
  }
  return (int)fmin(MOST_ROWS, BLOCK_ELEMENTS / fmax(1, length));
}

void shape_loops(const SchedulingContext *context, Part *part, Tiling tiling) {
  const Planner *planner = context->planner;
  bool columns = part->schedule.vectors_across_rows;
  bool worth_more_loops = !part->body->ordered && !is_little(planner, part);
  tiling.paired = !columns && suits_pairs(planner, part);
  ARRAY_EACH (sweep, part->sweeps) {
    if (!sweep->each.count) continue;
    if (worth_more_loops) sweep->rows_in_block = rows_in_block(planner, part, sweep, &tiling);
    if (worth_more_loops && !columns && !part->body->scans)
      split_run(context, part, sweep, &tiling);
    if (worth_more_loops && !sweep->interior.count && !sweep->mask &&
        run_length(planner, part) >= LONG_RUN && is_heavy(part, sweep))
      choose_stages(context->arena, part, sweep);
    Tiling own = tiling;
    if (!columns) {
      own.unroll = unroll_for(context, part, sweep, tiling.paired);
    } else if (!takes_terms(part, sweep)) {
      own.unroll = 1;
      if (!part->body->nested.count) own.across = unroll_for(context, part, sweep, false);
    }
    sweep->loops =
        lay_out(context->arena, planner->algebra, part->body, part->schedule, &own).inner;
  }
}
