// On a CPU a row stays in the cache, vectors run along the innermost axes that every address treats
// as one, and long sums are taken in batches so that they stay accurate. Nothing here depends on
// the number of threads, so neither do the results.
#include "passes/schedule/cpu.h"

#include <math.h>

#include "ir/records.h"
#include "ir/staging.h"
#include "passes/schedule/cpu_loops.h"
#include "passes/schedule/folding.h"

enum {
  TASK_ELEMENTS = 1 << 14,
  PLENTY_OF_TASKS = 16,
  PLANNED_THREADS = 4, // Whatever there really are, since another plan would sum in another order.
  LONG_WORK = 1 << 22, // Vector instructions.
  MOST_CHUNKS = 64,
  LAST_CACHE_SHARES = 16,
  COLUMN_UNROLL = 4,
  TILE_SIDE_BYTES = 256,
};

static int streamed_bytes(const Body *body, const Schedule *schedule) {
  int bytes = 0;
  ARRAY_EACH (value, body->values) {
    if (value_is_access(*value) && access_is_streamed(schedule, *value))
      bytes += dtype_bytes((*value)->narrow);
  }
  return bytes ? bytes : 1;
}

// Likewise, with what else lies in their lines where elements are apart.
static double touched_bytes(const Planner *planner, const Body *body, const Schedule *schedule) {
  double bytes = 0;
  ARRAY_EACH (value, body->values) {
    if (!value_is_access(*value) || !access_is_streamed(schedule, *value)) continue;
    const Expr *stride = schedule_lane_stride(planner->algebra, schedule, (*value)->index);
    double apart = stride ? fabs((double)planned_value(planner, stride)) : CACHE_LINE;
    bytes += fmin(CACHE_LINE, fmax(1, apart) * dtype_bytes((*value)->narrow));
  }
  return bytes;
}

static int narrowest_load(const Body *body) {
  int bytes = 8;
  ARRAY_EACH (value, body->values) {
    if ((*value)->kind == VALUE_LOAD) bytes = (int)smaller(bytes, dtype_bytes((*value)->narrow));
  }
  return bytes;
}

static Tiling merging(const Body *body, Schedule *schedule, int64_t states) {
  (void)body;
  (void)states;
  schedule->vectors_across_rows = true;
  schedule->staged = false;
  // The results may lack the axes that the terms' vectors lay along.
  if (axes_set(schedule->vectored) & ~axes_set(schedule->rows) || !schedule->vectored.count)
    schedule->vectored = schedule->rows;
  return (Tiling){cpu_columns, 1, .strip = 8 * schedule->width};
}

// The bytes of the lines that a run touches and does not use, for each one that it does, where the
// next run of the row lies elsewhere.
static double spare_in_lines(const Planner *planner, const Part *part, const Value *access) {
  const Schedule *schedule = &part->schedule;
  int outer = schedule->along.count - schedule->vectored.count;
  if (schedule->vectors_across_rows || outer <= 0) return 0;
  const Expr *stride =
      expr_stride(planner->algebra, access->index, schedule->along.slots[outer - 1]);
  double size = dtype_bytes(access->narrow),
         run = size * axes_points(part->body, axes_set(schedule->vectored), planner->options->dims);
  double gap = stride ? size * (double)planned_value(planner, stride) - run : 0;
  return fmin(CACHE_LINE, fmax(0, gap)) / fmax(1, run);
}

// Through a tile, with short pieces of many streams on one side of it.
static bool changes_layout(const Planner *planner, const Part *part) {
  bool tiled = false, direct = false;
  ARRAY_EACH (each, part->body->values) {
    const Value *value = *each;
    if (!value_is_access(value) || !part->storage[value->id].live ||
        !access_is_streamed(&part->schedule, value))
      continue;
    bool is_tiled = part_transposes(part, value) || part_stages(planner->algebra, part, value);
    *(is_tiled ? &tiled : &direct) = true;
  }
  return tiled && direct && part->cost.footprint > (double)planner->options->target->cpu.l2_bytes;
}

// Charges for the lines that accesses fetch and do not use up.
static void charge_for_strides(const Planner *planner, Part *part) {
  const Schedule *schedule = &part->schedule;
  double points = axes_points(part->body, schedule_axes(schedule), planner->options->dims),
         wasted = 0;
  bool outgrows_l2 = axes_points(part->body, axes_set(schedule->along), planner->options->dims) *
                         streamed_bytes(part->body, schedule) >
                     (double)planner->options->target->cpu.l2_bytes / 2;
  ARRAY_EACH (sweep, part->sweeps) {
    ARRAY_EACH (each, sweep->each) {
      const Value *value = *each;
      if (!value_is_access(value)) continue;
      const Expr *stride = schedule_lane_stride(planner->algebra, schedule, value->index);
      int64_t step = stride ? planned_value(planner, stride) : INT32_MAX;
      double spare = step == 1 && access_is_streamed(schedule, value)
                         ? spare_in_lines(planner, part, value)
                         : 0;
      // Runs with gaps between them start a stream each, in every sweep that finds them past L2.
      wasted += points * dtype_bytes(value->narrow) * (spare + (spare && outgrows_l2));
      bool is_staged = part_stages(planner->algebra, part, value);
      // A tile that holds part of each row visits the lines of the rest too, and cannot stream.
      if (is_staged && value->kind == VALUE_STORE && step > tile_breadth(part->body, schedule))
        wasted += points * dtype_bytes(value->narrow);
      if (part_transposes(part, value) || is_staged || !access_is_streamed(schedule, value))
        continue;
      // Columns that stay in the cache use up each line, though not in the order of memory.
      bool goes_down = schedule->vectors_across_rows && value->axes & axes_set(schedule->along);
      if (step > 64 && !(schedule->vectors_across_rows && schedule->residence))
        wasted += 3 * points * dtype_bytes(value->narrow);
      else if (goes_down && step * dtype_bytes(value->narrow) > CACHE_LINE)
        wasted += 2 * points * dtype_bytes(value->narrow);
    }
  }
  double moved = fmax(1, part->cost.bytes_read + part->cost.bytes_written);
  if (changes_layout(planner, part)) wasted += moved / 2;
  part->cost.efficiency = moved / (moved + wasted);
}

static void place_tiles(SchedulingContext *context, Part *part) {
  Algebra *algebra = context->planner->algebra;
  int room = 8;
  ARRAY_EACH (load, part->sweeps.items[0].each) {
    if (!is_worth_transposing(algebra, &part->schedule, *load) || room-- <= 0) continue;
    part->storage[(*load)->id].place = PLACE_CACHE;
    Loops loops = tile_filling_loops(context->arena, algebra, part, part->schedule.width);
    // Narrow elements are transposed several to a lane.
    loops.items[0].step *= larger(1, WORD_BYTES / dtype_bytes((*load)->narrow));
    part->storage[(*load)->id].loops = loops;
  }
}

Candidate with_cpu_parts(SchedulingContext *context, Candidate candidate, const Body *body,
                         Schedule schedule, Tiling tiling) {
  const Planner *planner = context->planner;
  const CpuTraits *cpu = &planner->options->target->cpu;
  add_parts(context, &candidate, body, schedule, tiling,
            schedule.residence ? KEEP_IN_CACHE : KEEP_NOTHING, merging);
  for (int i = 0; i < candidate.parts.count; i++) {
    Part *part = &candidate.parts.items[i];
    if (tiling.layout == cpu_tiles) place_tiles(context, part);
    shape_loops(context, part, candidate.tilings.items[i]);
    count_costs(planner, context->arena, part);
    charge_for_strides(planner, part);
    // Idle threads matter only as far as the work is long enough to share.
    double idle = 1 - share_kept_busy(planned_value(planner, part->blocks), PLANNED_THREADS);
    double length = part->cost.instructions / cpu->lanes / LONG_WORK;
    part->cost.parallelism = 1 - idle * fmin(1, fmax(0, length - 1));
    // A result that outlasts the cache is better sent past it.
    bool beyond_cache =
        part->cost.bytes_read + part->cost.bytes_written > (double)cpu->last_cache_bytes;
    // These hints are for rising addresses.
    if (body->scans == SCANS_BACKWARDS && !schedule.vectors_across_rows) continue;
    part->schedule.non_temporal =
        beyond_cache != (context->alternative == ALTERNATIVE_OTHER_CACHE_POLICY);
    plan_write_buffers(planner, part);
    // Only memory needs prefetching, unless a staged tile is filled from the last cache in a burst.
    bool is_far =
        beyond_cache || (schedule.staged && part->cost.bytes_read > 2.0 * (double)cpu->l2_bytes);
    if (is_far != (context->alternative == ALTERNATIVE_OTHER_PREFETCHING))
      plan_prefetches(planner, part, &candidate.tilings.items[i]);
  }
  return candidate;
}

static int64_t altered_block(const SchedulingContext *context, int64_t size) {
  return context->alternative == ALTERNATIVE_SMALLER_BLOCKS ? size / 2 : size;
}

AxisList choose_run(Schedule *schedule, int count) {
  AxisList all = schedule->vectored;
  schedule->vectored = axes_range(all, all.count - count, count);
  return axes_range(all, 0, all.count - count);
}

// Long rows lose least at their ends, but these tiles and the next must stay in L2. They are all
// about as long, since each has only its own time in which to fetch the next.
static int64_t tile_length(const SchedulingContext *context, const Schedule *schedule) {
  enum { LONGEST = 512, UNIT = 64 };
  const Planner *planner = context->planner;
  int64_t column_bytes = 0;
  ARRAY_EACH (load, context->body->values)
    column_bytes += is_worth_transposing(planner->algebra, schedule, *load) ? TILE_SIDE_BYTES : 0;
  int64_t longest =
      4 * column_bytes * LONGEST <= planner->options->target->cpu.l2_bytes ? LONGEST : LONGEST / 2;
  int64_t length = larger(
      1, planned_value(planner, axes_extent(planner->algebra, context->body, schedule->along)));
  return divide_up(length, divide_up(length, longest) * UNIT) * UNIT;
}

static Candidate elementwise(SchedulingContext *context, Schedule schedule) {
  Algebra *algebra = context->planner->algebra;
  const Body *body = context->body;
  if (schedule.rows.count) {
    Tiling tiles = {cpu_tiles, 1, altered_block(context, TILE_SIDE_BYTES / narrowest_load(body)),
                    .strip = tile_length(context, &schedule)};
    return with_cpu_parts(context, (Candidate){0}, body, schedule, tiles);
  }
  schedule.rows = choose_run(&schedule, longest_run(algebra, body, schedule.along));
  schedule.along = schedule.vectored;
  const Expr *length = axes_extent(algebra, body, schedule.along);
  // Nested loops and records make an element as much work as many.
  int64_t work =
      (int64_t)fmin(TASK_ELEMENTS / 64.0,
                    axes_points(body, axes_set(body->nested), context->planner->options->dims) *
                        fmax(1, touched_bytes(context->planner, body, &schedule) / 32));
  int64_t task = altered_block(context, TASK_ELEMENTS / power_of_two_above(work));
  bool is_long = !expr_is_constant(length) || length->constant > 2 * task;
  return with_cpu_parts(context, (Candidate){0}, body, schedule,
                        (Tiling){cpu_rows, 1, 1, .chunk = is_long ? larger(64, task) : 0});
}

// Tasks take the axes outside the ordered ones, and strips of those inside.
static Candidate in_order(SchedulingContext *context, Schedule schedule) {
  enum { STRIP = 128 };
  const Body *body = context->body;
  int outer =
      __builtin_popcount(axes_set(body->parallel) & (VARIABLE(__builtin_ctz(body->ordered)) - 1));
  schedule.rows = axes_range(body->parallel, 0, outer);
  schedule.vectored = schedule.along =
      axes_range(body->parallel, outer, body->parallel.count - outer);
  choose_run(&schedule, longest_run(context->planner->algebra, body, schedule.along));
  bool has_strips = !(axes_set(schedule.vectored) & body->ordered);
  return with_cpu_parts(context, (Candidate){0}, body, schedule,
                        (Tiling){cpu_rows, 1, 1, .chunk = has_strips ? STRIP : 0});
}

// The steps in a chunk, where there are too few other tasks or more than `longest` steps. Else 0.
static int64_t chunk_for(int64_t steps, int64_t most_steps, int64_t longest, int64_t step_elements,
                         int64_t wanted) {
  int64_t chunk = larger(divide_up(steps, larger(1, wanted)),
                         divide_up(2 * TASK_ELEMENTS, larger(1, step_elements)));
  return most_steps <= longest && (wanted <= 1 || steps < 4 * chunk) ? 0 : smaller(chunk, longest);
}

// A scan that is cut into chunks reads its terms twice, so it makes do with fewer tasks.
static int64_t chunks_wanted(const Body *body, int64_t other_tasks) {
  return other_tasks >= (body->scans ? PLANNED_THREADS : PLENTY_OF_TASKS)
             ? 1
             : MOST_CHUNKS / larger(1, other_tasks);
}

// Batches and chunks the axes outside the run, and the run's strips, so that no sum is too long.
static void split_row(const SchedulingContext *context, Tiling *tiling, int64_t outer,
                      int64_t most_outer, int64_t run, int64_t most_run, int64_t tasks) {
  const Body *body = context->body;
  int64_t strip = tiling->strip,
          terms = divide_up(larger(1, most_run),
                            strip ? strip : context->planner->options->target->cpu.lanes);
  int64_t batch = larger(1, LONGEST_SUM / terms);
  tiling->batch = most_outer > batch ? batch : 0;
  if (!tasks) return;
  tiling->outer_chunk =
      chunk_for(outer, most_outer, LONGEST_SUM * batch, run, chunks_wanted(body, tasks));
  if (strip && outer < PLENTY_OF_TASKS && most_outer > 1 && chunks_wanted(body, tasks) > 1 &&
      run >= 2 * TASK_ELEMENTS)
    tiling->outer_chunk = 1;
  if (tiling->outer_chunk) tasks *= divide_up(outer, tiling->outer_chunk);
  if (strip)
    tiling->chunk = strip * chunk_for(divide_up(run, strip), terms, LONGEST_SUM, strip,
                                      chunks_wanted(body, tasks));
  // Each of a scan's chunks must be all of a piece.
  if (body->scans && tiling->chunk) tiling->outer_chunk = 1;
}

static Candidate rows(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  Algebra *algebra = planner->algebra;
  const CpuTraits *cpu = &planner->options->target->cpu;
  const Body *body = context->body;
  Candidate candidate = {0};
  int block_axes = __builtin_popcount(body->block),
      run_axes = longest_run(algebra, body, schedule.along);
  if (run_axes < block_axes) return (Candidate){.refusal = REFUSED_BLOCKS_NOT_CONTIGUOUS};
  const Expr *outer =
      axes_extent(algebra, body, choose_run(&schedule, block_axes ? block_axes : run_axes));
  const Expr *run = axes_extent(algebra, body, schedule.vectored);
  int64_t strip = LONGEST_SUM * schedule.width;
  int64_t most_run = size_bound(context, &candidate, run, strip),
          most_outer = size_bound(context, &candidate, outer, 1);
  if (body->block && most_run > 2 * strip) return (Candidate){.refusal = REFUSED_BLOCKS_TOO_LONG};

  Tiling tiling = {cpu_rows, 1, 1, .strip = most_run > 2 * strip ? strip : 0};
  int64_t row_count = planned_value(planner, axes_extent(algebra, body, schedule.rows));
  double row_bytes = (double)most_run * (double)most_outer * streamed_bytes(body, &schedule);
  bool across = body_reduces(body, reduces_across_rows), fits = row_bytes <= (double)cpu->l2_bytes;
  if (across && !fits) return (Candidate){.refusal = REFUSED_ROWS_TOO_LONG};
  if (across) tiling.rows_per_group = clamped(row_count / PLENTY_OF_TASKS, 32, LONGEST_SUM);
  split_row(context, &tiling, planned_value(planner, outer), most_outer,
            planned_value(planner, run), most_run, across ? 0 : larger(1, row_count));
  // A core's share of the last cache still serves a second visit far sooner than memory does.
  fits |= row_bytes <= (double)cpu->last_cache_bytes / LAST_CACHE_SHARES;
  bool resident = fits && !tiling.chunk && !tiling.outer_chunk;
  schedule.residence = resident ? PLACE_CACHE : PLACE_NONE;
  // One sweep beats two even from the cache, once the row has outgrown L1 and is not needed again.
  if (!resident || row_bytes > 4 * (double)cpu->l1_bytes) {
    Candidate online = with_cpu_parts(context, candidate, online_body(context), schedule, tiling);
    if (!resident || part_sweep_count(&online.parts.items[0]) == 1) return online;
  }
  return with_cpu_parts(context, candidate, body, schedule, tiling);
}

static Candidate columns(SchedulingContext *context, Schedule schedule) {
  enum { NARROWEST = 64, WIDEST = 1024 };
  const Planner *planner = context->planner;
  Algebra *algebra = planner->algebra;
  const CpuTraits *cpu = &planner->options->target->cpu;
  const Body *body = context->body;
  Candidate candidate = {0};
  int run_axes =
      body->folded.count ? body->folded.count + 1 : longest_run(algebra, body, schedule.rows);
  const Expr *runs = axes_extent(algebra, body, choose_run(&schedule, run_axes));
  const Expr *height = axes_extent(algebra, body, schedule.along);
  int64_t most_height = size_bound(context, &candidate, height, LONGEST_SUM),
          planned = planned_value(planner, height);
  int64_t breadth = planned_value(planner, axes_extent(algebra, body, schedule.vectored));
  // What the nested loops reuse should stay in L1.
  double reused = 8 * axes_points(body, axes_set(body->nested), planner->options->dims);
  int64_t widest = (int64_t)fmin((double)altered_block(context, WIDEST),
                                 (double)cpu->l1_bytes / fmax(1, reused));
  // So should a register tile's states, in arrays that do not lie a page apart.
  if (body->reductions.count > 2)
    widest = smaller(
        widest, larger(NARROWEST, 3 * cpu->l1_bytes / 16 / body->reductions.count - NARROWEST));
  Tiling tiling = {
      cpu_columns,
      most_height >= COLUMN_UNROLL && !body->scans
          ? (int)altered_unroll(
                context,
                COLUMN_UNROLL * (body->nested.count && !body->ragged && most_height >= 64 ? 2 : 1))
          : 1,
      .batch = most_height > LONGEST_SUM * COLUMN_UNROLL / 2 ? LONGEST_SUM : 0,
      .strip = divide_up(clamped(breadth, 1, widest), NARROWEST) * NARROWEST};

  int sweeps = 0;
  ARRAY_EACH (effect, body->effects)
    sweeps = (int)larger(sweeps,
                         (*effect)->phase + ((*effect)->axes & axes_set(schedule.along) ? 1 : 0));
  int64_t fitting = cpu->l2_bytes / 2 / streamed_bytes(body, &schedule) / larger(1, most_height);
  if (sweeps > 1 && fitting >= NARROWEST && !body->folded.count) {
    // Strips are the only tasks that such columns have.
    int64_t share = larger(2 * TASK_ELEMENTS / larger(1, planned),
                           planned_value(planner, runs) * breadth / PLANNED_THREADS);
    // A narrow strip stays in L1, with what its sweeps keep, and the next is soon fetched.
    int64_t in_l1 = larger(2 * NARROWEST, cpu->l1_bytes / 8 / larger(1, most_height));
    tiling.strip = smaller(tiling.strip, clamped(smaller(share, in_l1), NARROWEST, fitting) /
                                             NARROWEST * NARROWEST);
    schedule.residence = PLACE_CACHE;
    return with_cpu_parts(context, candidate, body, schedule, tiling);
  }
  if (body->scans)
    tiling.strip =
        smaller(tiling.strip, NARROWEST * larger(4, planned_value(planner, runs) * breadth /
                                                        PLANNED_THREADS / NARROWEST));
  int64_t wanted =
      smaller(chunks_wanted(body, planned_value(planner, runs) * divide_up(breadth, tiling.strip)),
              (int64_t)sqrt((double)planned) / 2);
  int64_t chunk = chunk_for(planned, most_height, LONGEST_SUM * LONGEST_SUM,
                            smaller(breadth, tiling.strip), wanted);
  if (body->folded.count && !chunk)
    chunk = clamped(planned, LONGEST_SUM, LONGEST_SUM * LONGEST_SUM);
  tiling.chunk = divide_up(chunk, tiling.unroll) * tiling.unroll;
  return with_cpu_parts(context, candidate, online_body(context), schedule, tiling);
}

static Candidate reduction(SchedulingContext *context, Schedule schedule) {
  return (schedule.vectors_across_rows ? columns : rows)(context, schedule);
}

static Candidate direct(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  const Body *body = context->body;
  if (body_is_elementwise(body))
    return pick_cheaper(planner, (Candidate){0}, elementwise(context, schedule));
  bool may_turn = may_turn_vectors(body, &schedule),
       turns = may_turn && context->alternative == ALTERNATIVE_TURNED;
  Candidate best =
      pick_cheaper(planner, (Candidate){0},
                   reduction(context, turns ? with_vectors_turned(schedule) : schedule));
  if (turns || !may_turn) return best;
  // No access is contiguous either way where nested loops walk them all.
  if (body->nested.count)
    return pick_cheaper(planner, best, reduction(context, with_vectors_turned(schedule)));
  // Vectors that would be partly empty one way may be full the other.
  const Expr *extent = axes_extent(planner->algebra, body, schedule.vectored);
  int64_t breadth = planned_value(planner, extent);
  if (breadth >= 2 * schedule.width) return best;
  Candidate other = reduction(context, with_vectors_turned(schedule));
  if (size_bound(context, &other, extent, 1) > 2 * schedule.width) return best;
  // Where vectors are over half full already, going against memory's order must win clearly.
  if (2 * breadth > schedule.width) other.seconds = 0.15 * best.seconds;
  return pick_cheaper(planner, best, other);
}

Candidate schedule_for_cpu(SchedulingContext *context) {
  const Planner *planner = context->planner;
  Schedule schedule = order_loops(planner, context->body);
  schedule.width = planner->options->target->cpu.lanes;
  if (context->body->ordered)
    return pick_cheaper(planner, (Candidate){0}, in_order(context, schedule));
  Candidate best = direct(context, schedule);
  Candidate others[] = {schedule_cpu_staged(context, schedule),
                        schedule_cpu_flattened(context, schedule)};
  for (int i = 0; i < COUNT_OF(others); i++) {
    // Tiles are filled and drained in bursts, which hide less behind the arithmetic.
    others[i].seconds = 0.05 * best.seconds;
    if (others[i].parts.count) best = pick_cheaper(planner, best, others[i]);
  }
  SchedulingContext folded = *context;
  return fold_short_axes(&folded, &schedule)
             ? pick_cheaper(planner, best, columns(&folded, schedule))
             : best;
}
