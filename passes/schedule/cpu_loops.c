// A core runs at full speed only while it has independent work within reach, and while memory is
// kept busy. These choices see to both.
#include "passes/schedule/cpu_loops.h"

#include <math.h>
#include <stdlib.h>

#include "ir/records.h"
#include "ir/staging.h"
#include "passes/cost/instructions.h"

enum {
  LITTLE_WORK = 1 << 12, // Elements, of a loop that is not unusually long.
  MOST_ROWS_AHEAD = 16,
  LONG_CHAIN = 12, // Instructions that each wait for the last.
  SHORT_ROW = 64,
  LONG_RUN = 128, // Elements. A shorter one is not worth a second loop.
};

static int64_t run_length(const Planner *planner, const Part *part) {
  return planned_value(planner, axes_extent(planner->algebra, part->body, part->schedule.vectored));
}

// 64-bit lanes fill two registers.
static int vector_instructions(const Value *value) {
  return value_instructions(value) * (dtype_bytes(value->type) == 8 ? 2 : 1);
}

static int sweep_instructions(const Sweep *sweep) {
  int instructions = 0;
  ARRAY_EACH (value, sweep->each) instructions += vector_instructions(*value);
  return instructions;
}

// Whether the loop spends longer computing than memory takes to serve it.
static bool is_heavy(const Part *part, const Sweep *sweep) {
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
  if (sweep->cuts_at_tests)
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

static bool is_worth_cutting(const SchedulingContext *context, const Part *part, const Sweep *sweep,
                             bool is_long) {
  enum { MOST_INSTRUCTIONS = 600 };
  Positions cuts = sweep_turning_points(context->arena, part, sweep);
  int64_t width = part->schedule.width,
          steps = divide_up(run_length(context->planner, part), width), copies = 0;
  // Near the ends of a long run, tests are left to its interior.
  bool is_needed = false;
  ARRAY_EACH (cut, cuts) is_needed |= !is_long || smaller(*cut, steps * width - *cut) > 2 * width;
  for (int64_t step = 0; is_needed && step < steps; copies++)
    step = end_of_segment(cuts, width, step, steps);
  return copies && copies * sweep_instructions(sweep) <= MOST_INSTRUCTIONS;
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

void shape_loops(const SchedulingContext *context, Part *part, Tiling tiling) {
  const Planner *planner = context->planner;
  bool columns = part->schedule.vectors_across_rows;
  bool worth_more_loops = !part->body->ordered && !is_little(planner, part),
       is_long = run_length(planner, part) >= LONG_RUN,
       may_branch = worth_more_loops && !columns && !part->body->scans;
  tiling.paired = !columns && suits_pairs(planner, part);
  ARRAY_EACH (sweep, part->sweeps) {
    if (!sweep->each.count) continue;
    sweep->cuts_at_tests = may_branch && !tiling.chunk && !tiling.strip &&
                           is_worth_cutting(context, part, sweep, is_long);
    if (may_branch && is_long && !sweep->cuts_at_tests) {
      choose_interior(context, part, sweep);
      if (!sweep->interior.count) choose_mask(planner, part, sweep);
    }
    if (worth_more_loops && is_long && !sweep->cuts_at_tests && !sweep->interior.count &&
        !sweep->mask && is_heavy(part, sweep))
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

// How far apart its lanes' elements lie, if that leaves no line out, and otherwise 0.
static int spacing(const Planner *planner, const Part *part, const Value *load) {
  const Expr *stride = schedule_lane_stride(planner->algebra, &part->schedule, load->index);
  bool is_close = stride && expr_is_constant(stride) && llabs(stride->constant) <= MOST_MEMBERS;
  return is_close ? (int)stride->constant : 0;
}

// Whether the load walks the run in order, from memory, and can be placed before its row begins.
static bool is_foreseeable(const Planner *planner, const Part *part, const Value *load) {
  const Schedule *schedule = &part->schedule;
  AxisList run = schedule->vectored;
  if (load->kind != VALUE_LOAD || load->phase || !run.count ||
      part_compacts(planner->algebra, part, load) || load->axes & axes_set(part->body->nested))
    return false;
  for (int i = 0; i < load->arg_count; i++)
    if (load->args[i]->axes & axes_set(schedule->along)) return false;
  if (!spacing(planner, part, load)) return false;
  // A pass on the kernel IR fetches short gathered rows whole.
  if (load->arg_count && run_length(planner, part) <= SHORT_ROW) return false;
  if (!access_is_broadcast(schedule, load)) return true;
  return schedule->rows.count &&
         (load->axes & VARIABLE(schedule->rows.slots[schedule->rows.count - 1])) &&
         node_bytes(planner, load->node) > (double)planner->options->target->cpu.l2_bytes;
}

// Whether `leader` reads the lines that `load` will, a little earlier in the loops, as in a
// stencil.
static bool leads(const Planner *planner, const Part *part, const Value *leader,
                  const Value *load) {
  enum { MOST_STEPS = 8, CACHE_SHARES = 16 };
  int64_t distance = index_distance(load->index, leader->index), size = dtype_bytes(load->narrow);
  if (leader->node != load->node || distance == NO_STRIDE || distance <= 0 ||
      distance * size > planner->options->target->cpu.last_cache_bytes / CACHE_SHARES)
    return false;
  AxisList all = axes_join(part->schedule.rows, part->schedule.along);
  for (int i = 0; i < all.count - part->schedule.vectored.count; i++) {
    const Expr *stride = expr_stride(planner->algebra, load->index, all.slots[i]);
    if (!stride || !expr_is_constant(stride) || stride->constant <= 0) continue;
    int64_t steps = llround((double)distance / (double)stride->constant);
    if (llabs(steps) <=
        smaller(MOST_STEPS, planned_value(planner, part->body->extents[all.slots[i]]) / 4))
      distance -= steps * stride->constant;
  }
  return llabs(distance) * size < CACHE_LINE;
}

static bool needs_prefetching(const Planner *planner, const Part *part, const Value *load) {
  if (!is_foreseeable(planner, part, load)) return false;
  ARRAY_EACH (other, part->body->values)
    if ((*other)->kind == VALUE_LOAD && part->storage[(*other)->id].first_sweep >= 0 &&
        leads(planner, part, *other, load))
      return false;
  return true;
}

static bool row_is_dense(const Planner *planner, const Part *part, const Value *load) {
  AxisList along = part->schedule.along;
  if (!part_transposes(part, load) && spacing(planner, part, load) != 1) return false;
  for (int i = 1; i < along.count; i++)
    if (!axes_merge_in(planner->algebra, part->body, load->index, along.slots[i - 1],
                       along.slots[i]))
      return false;
  return true;
}

static bool rows_adjoin(const Planner *planner, const Part *part, const Value *load) {
  const Schedule *schedule = &part->schedule;
  if (!schedule->rows.count) return true;
  const Expr *stride =
      expr_stride(planner->algebra, load->index, schedule->rows.slots[schedule->rows.count - 1]);
  const Expr *length = axes_extent(planner->algebra, part->body, schedule->along);
  return !load->arg_count &&
         stride == expr_times(planner->algebra, length, spacing(planner, part, load));
}

// Even the lightest sweep takes a while, to start and to merge its lanes.
static int sweep_length(const Sweep *sweep) {
  return sweep->each.count ? sweep_instructions(sweep) + 6 : 0;
}

// The memory would be idle while a row's later sweeps work from the cache, so each sweep fetches a
// share of a coming row, in proportion to its length.
static void share_fetching(Part *part) {
  int total = 0, done = 0;
  ARRAY_EACH (sweep, part->sweeps) total += sweep_length(sweep);
  ARRAY_EACH (sweep, part->sweeps) {
    sweep->fetch_from = (done * FETCH_PARTS + total / 2) / total;
    done += sweep_length(sweep);
    sweep->fetch_to = (done * FETCH_PARTS + total / 2) / total;
  }
}

static void fetch_in_longest_sweep(Part *part) {
  Sweep *longest = part->sweeps.items;
  ARRAY_EACH (sweep, part->sweeps) {
    if (sweep_instructions(sweep) >= sweep_instructions(longest)) longest = sweep;
  }
  longest->fetch_to = FETCH_PARTS;
}

// A strip that stays in the cache comes in many short pieces, which the hardware does not follow.
static void fetch_next_strip(const Planner *planner, Part *part) {
  ARRAY_EACH (each, part->body->values) {
    const Value *load = *each;
    if (load->kind != VALUE_LOAD || load->arg_count || part->storage[load->id].first_sweep < 0 ||
        load->axes != schedule_axes(&part->schedule))
      continue;
    const Expr *stride = schedule_lane_stride(planner->algebra, &part->schedule, load->index);
    part->schedule.prefetches |= part->storage[load->id].prefetched = stride && expr_is(stride, 1);
  }
}

void plan_prefetches(const Planner *planner, Part *part, const Tiling *tiling) {
  Schedule *schedule = &part->schedule;
  if (schedule->vectors_across_rows && schedule->residence) fetch_next_strip(planner, part);
  if (schedule->staged || schedule->prefetches) fetch_in_longest_sweep(part);
  if (schedule->vectors_across_rows || schedule->staged) return;
  int widest = 0;
  bool adjoin = true, dense = true, gathers = false;

  ARRAY_EACH (each, part->body->values) {
    const Value *value = *each;
    Storage *storage = &part->storage[value->id];
    if (storage->first_sweep < 0) continue;
    storage->prefetched = part_transposes(part, value) || needs_prefetching(planner, part, value);
    if (!storage->prefetched) continue;
    widest = (int)larger(
        widest,
        dtype_bytes(value->narrow) *
            larger(1, part_transposes(part, value) ? 1 : abs(spacing(planner, part, value))));
    adjoin &= rows_adjoin(planner, part, value);
    dense &= row_is_dense(planner, part, value);
    gathers |= value->arg_count > 0;
  }
  if (!widest) return;
  int64_t row_bytes =
      widest *
      larger(1, planned_value(planner, axes_extent(planner->algebra, part->body, schedule->along)));
  if (tiling->layout == cpu_tiles) row_bytes = smaller(row_bytes, widest * tiling->strip);
  // A gathered row starts a new stream, which takes longer.
  int rows_ahead = (int)smaller(MOST_ROWS_AHEAD, divide_up(FETCH_DISTANCE, row_bytes)) + gathers;
  bool revisits = part_sweep_count(part) > 1;
  if (revisits || tiling->layout == cpu_tiles || (!adjoin && row_bytes <= 2 * FETCH_DISTANCE)) {
    schedule->prefetches = !revisits || schedule->residence;
    schedule->rows_ahead = rows_ahead;
  } else {
    // The hardware follows a stream by itself, unless arithmetic slows the loop's requests.
    schedule->prefetches = is_heavy(part, &part->sweeps.items[0]) &&
                           (adjoin || schedule->vectored.count == schedule->along.count);
  }
  if (revisits && dense && row_bytes >= FETCH_DISTANCE / 2)
    share_fetching(part);
  else
    fetch_in_longest_sweep(part);
}
