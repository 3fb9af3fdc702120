#include "passes/schedule/layouts.h"

#include "ir/access.h"

struct LoopBuilder {
  Arena *arena;
  Algebra *algebra;
  const Body *body;
  Schedule *schedule;
  Loops *loops; // The list being filled.
};

// After the step come a fixed loop's trips, a thread loop's stride, and any other fields.
#define LOOP(name, kind, dimension, ...)                                                           \
  add_loop(builder, (Loop){name, kind, dimension, .step = __VA_ARGS__})

static void add_loop(LoopBuilder *builder, Loop loop) {
  const Expr *extent = loop.dimension.extent;
  // Even an empty row needs one chunk, to give its identity.
  bool may_be_empty = loop.dimension.swept && body_reduces(builder->body, reduces_row) &&
                      (!expr_is_constant(extent) || !extent->constant);
  if (loop.kind == LOOP_GRID)
    loop.blocks = expr_ceil_div(builder->algebra, expr_plus(builder->algebra, extent, may_be_empty),
                                loop.step);
  if (loop.kind == LOOP_CLUSTER) loop.blocks = expr_constant(builder->algebra, loop.trips);
  ARRAY_PUSH(builder->arena, *builder->loops, loop);
}

static void begin_branch(LoopBuilder *builder) { builder->loops = &builder->schedule->inner; }

// All but the last `skipped` axes, or with a negative number, only the last few.
static Dimension part_of(const LoopBuilder *builder, bool swept, int skipped) {
  AxisList axes = swept ? builder->schedule->along : builder->schedule->rows;
  axes = skipped < 0 ? axes_range(axes, axes.count + skipped, -skipped)
                     : axes_range(axes, 0, axes.count - skipped);
  return (Dimension){axes, axes_extent(builder->algebra, builder->body, axes), swept};
}

static Dimension rows_of(const LoopBuilder *builder) { return part_of(builder, false, 0); }
static Dimension along_of(const LoopBuilder *builder) { return part_of(builder, true, 0); }

// A scan's threads shuffle at every step, so those past the end of a row must take part.
static Tail thread_tail(const LoopBuilder *builder) {
  return builder->body->scans ? TAIL_CLAMP : TAIL_GUARD;
}

// Thread n of T takes vectors n, n + T and so on, so that a warp's accesses are contiguous.
void gpu_rows(LoopBuilder *builder, const Tiling *tiling) {
  const Schedule *schedule = builder->schedule;
  Dimension rows = rows_of(builder), along = along_of(builder);
  int width = schedule->width, threads = tiling->threads, groups = tiling->block_threads / threads;
  int in_turn = (int)tiling->rows_per_group;
  LOOP(groups * in_turn > 1 ? "block" : "row", LOOP_GRID, rows, groups * in_turn);
  if (tiling->cluster > 1)
    LOOP("chunk", LOOP_CLUSTER, along, tiling->chunk, tiling->cluster);
  else if (tiling->chunk)
    LOOP("chunk", LOOP_GRID, along, tiling->chunk);
  if (body_reduces(builder->body, reduces_across_rows)) {
    LOOP("group", LOOP_THREAD, rows, in_turn, groups, threads);
    LOOP("k", LOOP_SERIAL, rows, 1);
  } else {
    LOOP("k", LOOP_UNROLLED, rows, groups, in_turn);
    LOOP("group", LOOP_THREAD, rows, 1, groups, threads);
  }
  begin_branch(builder);
  bool streamed = schedule->residence != PLACE_REGISTERS;
  bool ragged = schedule->peeled_for || expr_divisor(along.extent) % width;
  if (tiling->batch) LOOP("batch", LOOP_SERIAL, along, tiling->batch, .subtotal = true);
  if (streamed)
    LOOP("step", LOOP_SERIAL, along, tiling->unroll * threads * width,
         .tail = builder->body->scans ? TAIL_REMAINDER : TAIL_GUARD);
  LOOP("t", LOOP_UNROLLED, along, threads * width, tiling->unroll);
  LOOP("thread", LOOP_THREAD, along, width, threads, 1, .tail = thread_tail(builder));
  LOOP("v", LOOP_VECTOR, along, 1, width, .tail = ragged ? TAIL_REMAINDER : TAIL_GUARD,
       .groups_terms = true);
}

// A warp lies across neighbouring columns, and each thread keeps its own states on the way down.
void gpu_columns(LoopBuilder *builder, const Tiling *tiling) {
  Dimension columns = rows_of(builder), along = along_of(builder);
  int width = builder->schedule->width, across = tiling->threads,
      down = tiling->block_threads / across;
  bool streamed = builder->schedule->residence != PLACE_REGISTERS;
  if (tiling->chunk) LOOP("chunk", LOOP_GRID, along, tiling->chunk);
  LOOP("strip", LOOP_GRID, columns, across * width);
  LOOP("across", LOOP_THREAD, columns, width, across, 1,
       .tail = down > 1 || builder->schedule->staged ? TAIL_CLAMP : TAIL_GUARD);
  begin_branch(builder);
  if (tiling->batch) LOOP("batch", LOOP_SERIAL, along, tiling->batch, .subtotal = true);
  if (streamed)
    LOOP("step", LOOP_SERIAL, along, tiling->unroll * down,
         .tail = tiling->unroll > 1 ? TAIL_REMAINDER : TAIL_GUARD);
  LOOP("t", LOOP_UNROLLED, along, down, tiling->unroll, .groups_terms = streamed);
  LOOP("down", LOOP_THREAD, along, 1, down, across, .tail = thread_tail(builder));
  LOOP("v", LOOP_VECTOR, columns, 1, width);
}

// A warp covers a 32 by 32 corner of the tile, so that neither direction meets a bank conflict.
static void add_gpu_tile(LoopBuilder *builder, Dimension slow, Dimension fast, int width,
                         int threads) {
  int across = WARP / width,
      down = threads / across < GPU_TILE_SIDE ? threads / across : GPU_TILE_SIDE;
  LOOP("t", LOOP_UNROLLED, slow, down, GPU_TILE_SIDE / down);
  LOOP("half", across * down < threads ? LOOP_THREAD : LOOP_UNROLLED, fast, WARP,
       GPU_TILE_SIDE / WARP, across * down);
  LOOP("down", LOOP_THREAD, slow, 1, down, across);
  LOOP("across", LOOP_THREAD, fast, width, across, 1);
  LOOP("v", LOOP_VECTOR, fast, 1, width);
}

static void add_tile_grid(LoopBuilder *builder, int64_t rows, int64_t columns) {
  LOOP("outer", LOOP_GRID, part_of(builder, false, 1), 1);
  LOOP("strip", LOOP_GRID, part_of(builder, false, -1), rows);
  LOOP("chunk", LOOP_GRID, along_of(builder), columns);
}

// For operands that disagree on which axis is contiguous. Some are read into a tile first.
void gpu_tiles(LoopBuilder *builder, const Tiling *tiling) {
  add_tile_grid(builder, GPU_TILE_SIDE, GPU_TILE_SIDE);
  begin_branch(builder);
  add_gpu_tile(builder, part_of(builder, false, -1), along_of(builder), builder->schedule->width,
               tiling->block_threads);
}

static Dimension run_of(const LoopBuilder *builder) {
  AxisList run = builder->schedule->vectored;
  return (Dimension){run, axes_extent(builder->algebra, builder->body, run),
                     !builder->schedule->vectors_across_rows};
}

static void add_run(LoopBuilder *builder, const Tiling *tiling) {
  Dimension run = run_of(builder);
  int width = builder->schedule->width, together = tiling->paired ? 2 : 1;
  LOOP("i", LOOP_SERIAL, run, tiling->unroll * width, .tail = TAIL_REMAINDER);
  LOOP("u", LOOP_UNROLLED, run, together * width, tiling->unroll / together, .groups_terms = true);
  if (tiling->paired) LOOP("odd", LOOP_UNROLLED, run, 1, 2, .interleaved = true);
  LOOP("lane", LOOP_LANE, run, together, width);
}

void cpu_rows(LoopBuilder *builder, const Tiling *tiling) {
  Dimension rows = rows_of(builder), run = run_of(builder),
            outer = part_of(builder, true, run.axes.count);
  LOOP(tiling->rows_per_group > 1 ? "group" : "row", LOOP_GRID, rows, tiling->rows_per_group);
  if (tiling->outer_chunk) LOOP("chunk", LOOP_GRID, outer, tiling->outer_chunk);
  if (tiling->chunk) LOOP("chunk", LOOP_GRID, run, tiling->chunk);
  if (tiling->rows_per_group > 1) LOOP("k", LOOP_SERIAL, rows, 1);
  begin_branch(builder);
  if (tiling->batch) LOOP("batch", LOOP_SERIAL, outer, tiling->batch, .subtotal = true);
  LOOP("outer", LOOP_SERIAL, outer, 1);
  if (tiling->strip) LOOP("strip", LOOP_SERIAL, run, tiling->strip, .subtotal = true);
  add_run(builder, tiling);
}

// A strip is walked a few rows at a time from side to side, so that memory is still read in order.
// One of a single vector needs no such loop, so its states stay in registers.
void cpu_columns(LoopBuilder *builder, const Tiling *tiling) {
  Dimension along = along_of(builder), run = run_of(builder);
  int width = builder->schedule->width;
  if (tiling->chunk) LOOP("chunk", LOOP_GRID, along, tiling->chunk);
  LOOP("outer", LOOP_GRID, part_of(builder, false, run.axes.count), 1);
  LOOP("strip", LOOP_GRID, run, tiling->strip);
  begin_branch(builder);
  if (tiling->batch) LOOP("batch", LOOP_SERIAL, along, tiling->batch, .subtotal = true);
  LOOP("step", LOOP_SERIAL, along, tiling->unroll, .tail = TAIL_REMAINDER);
  if (!expr_is_constant(run.extent) || divide_up(run.extent->constant, width) != 1)
    LOOP("i", LOOP_SERIAL, run, larger(1, tiling->across) * width, .tail = TAIL_REMAINDER);
  if (tiling->across > 1) LOOP("v", LOOP_UNROLLED, run, width, tiling->across);
  LOOP("lane", LOOP_LANE, run, 1, width);
  LOOP("u", LOOP_UNROLLED, along, 1, tiling->unroll, .groups_terms = true,
       .spread = !builder->body->scans && !builder->body->nested.count);
}

void cpu_tiles(LoopBuilder *builder, const Tiling *tiling) {
  add_tile_grid(builder, tiling->rows_per_group, tiling->strip);
  LOOP("k", LOOP_SERIAL, part_of(builder, false, -1), 1);
  begin_branch(builder);
  add_run(builder, tiling);
}

// A team of threads lies along the weighted axis. A block's teams have a row each, or share one.
void gpu_weighted_sums(LoopBuilder *builder, const Tiling *tiling) {
  Dimension rows = part_of(builder, false, 1), weighted = part_of(builder, false, -1),
            along = along_of(builder);
  int width = builder->schedule->width, team = tiling->threads,
      groups = (int)tiling->rows_per_group, down = tiling->block_threads / team / groups;
  if (tiling->chunk) LOOP("chunk", LOOP_GRID, along, tiling->chunk);
  LOOP(groups > 1 ? "block" : "row", LOOP_GRID, rows, groups);
  LOOP("group", LOOP_THREAD, rows, 1, groups, team);
  begin_branch(builder);
  if (tiling->batch) LOOP("batch", LOOP_SERIAL, along, tiling->batch, .subtotal = true);
  LOOP("step", LOOP_SERIAL, along, tiling->unroll * down, .tail = TAIL_REMAINDER);
  LOOP("down", LOOP_THREAD, along, tiling->unroll, down, team);
  LOOP("t", LOOP_UNROLLED, along, 1, tiling->unroll);
  LOOP("part", LOOP_UNROLLED, weighted, team * width,
       (int)weighted.extent->constant / (team * width));
  LOOP("across", LOOP_THREAD, weighted, width, team, 1);
  LOOP("v", LOOP_VECTOR, weighted, 1, width);
}

// A step's terms go into each sum together, so that the sums can wait in L1.
void cpu_weighted_sums(LoopBuilder *builder, const Tiling *tiling) {
  Dimension weighted = part_of(builder, false, -1), along = along_of(builder),
            run = run_of(builder);
  int width = builder->schedule->width;
  bool rows_in_lanes = !dimension_equal(run, weighted);
  if (tiling->chunk) LOOP("chunk", LOOP_GRID, along, tiling->chunk);
  LOOP("row", LOOP_GRID, part_of(builder, false, 1 + rows_in_lanes), 1);
  if (rows_in_lanes) LOOP("strip", LOOP_GRID, run, width);
  begin_branch(builder);
  if (tiling->batch) LOOP("batch", LOOP_SERIAL, along, tiling->batch, .subtotal = true);
  LOOP("step", LOOP_SERIAL, along, tiling->unroll, .tail = TAIL_REMAINDER);
  if (rows_in_lanes) LOOP("lane", LOOP_LANE, run, 1, width);
  LOOP("i", LOOP_SERIAL, weighted, rows_in_lanes ? 1 : width,
       .tail = rows_in_lanes ? TAIL_GUARD : TAIL_REMAINDER);
  if (!rows_in_lanes) LOOP("lane", LOOP_LANE, run, 1, width);
  LOOP("u", LOOP_UNROLLED, along, 1, tiling->unroll, .groups_terms = true);
}

// The loop of the lanes or threads that lie along the weighted axis, or NULL.
static const Loop *weighted_team(const LoopBuilder *builder) {
  const Loop *team = schedule_team(builder->schedule);
  return team && builder->schedule->along.count &&
                 axes_set(team->dimension.axes) == builder->body->weighted
             ? team
             : NULL;
}

// They all need the nested sum, so each takes a share of its terms.
static void add_shares(LoopBuilder *builder, const Loop *team, Dimension dimension) {
  int width = team->kind == LOOP_LANE ? 1 : builder->schedule->width, step = team->trips * width;
  if (team->kind == LOOP_LANE)
    LOOP("n", LOOP_SERIAL, dimension, step, .tail = TAIL_REMAINDER);
  else
    LOOP("n", LOOP_UNROLLED, dimension, step, (int)dimension.extent->constant / step);
  LOOP(team->name, team->kind, dimension, width, team->trips, team->thread_stride);
  if (team->kind == LOOP_THREAD) LOOP("v", LOOP_VECTOR, dimension, 1, width);
}

// The lanes or threads that shared a row share out these instead.
static void add_team(LoopBuilder *builder, const Schedule *schedule, Dimension dimension) {
  const Loop *team = schedule_team(schedule);
  LOOP("ranks", LOOP_SERIAL, dimension, team->trips);
  LOOP(team->name, team->kind, dimension, 1, team->trips, team->thread_stride);
}

// Each thread or lane takes all the terms itself, except a selection's results.
static void add_nested(LoopBuilder *builder, int place) {
  AxisList all = builder->body->nested, axis = axes_range(all, place, 1);
  // Later axes lie within this one.
  const Expr *copies =
      axes_extent(builder->algebra, builder->body, axes_range(all, place, all.count - place));
  const int longest_unrolled = schedule_is_simd(builder->schedule) ? 16 : 32;
  Dimension dimension = {axis, axes_extent(builder->algebra, builder->body, axis), false};
  if (axes_set(axis) == builder->body->ranks) {
    add_team(builder, builder->schedule, dimension);
    return;
  }
  int64_t bound = expr_is_constant(dimension.extent) ? dimension.extent->constant : INT64_MAX;
  for (int64_t step = LONGEST_SUM * LONGEST_SUM; step > 1; step /= LONGEST_SUM)
    if (bound > step && !(weighted_team(builder) && !schedule_is_simd(builder->schedule)))
      LOOP("batch", LOOP_SERIAL, dimension, step, .subtotal = true);
  if (weighted_team(builder))
    add_shares(builder, weighted_team(builder), dimension);
  else if (!(axes_set(axis) & builder->body->ragged) && bound && bound <= longest_unrolled &&
           expr_is_constant(copies) && copies->constant <= 2 * longest_unrolled)
    LOOP("n", builder->schedule->nested_vectors ? LOOP_VECTOR : LOOP_UNROLLED, dimension, 1,
         (int)bound);
  else
    LOOP("n", LOOP_SERIAL, dimension, 1);
}

Schedule lay_out(Arena *arena, Algebra *algebra, const Body *body, Schedule schedule,
                 const Tiling *tiling) {
  LoopBuilder builder = {arena, algebra, body, &schedule, &schedule.outer};
  schedule.outer = schedule.inner = schedule.nested = (Loops){0};
  tiling->layout(&builder, tiling);
  builder.loops = &schedule.nested;
  for (int i = 0; i < body->nested.count; i++) add_nested(&builder, i);
  return schedule;
}

Loops tile_filling_loops(Arena *arena, Algebra *algebra, const Part *part, int width) {
  Loops loops = {0};
  LoopBuilder *builder =
      &(LoopBuilder){arena, algebra, part->body, (Schedule *)&part->schedule, &loops};
  Dimension across = part_of(builder, false, -1), along = along_of(builder);
  if (schedule_is_simd(&part->schedule)) {
    LOOP("i", LOOP_SERIAL, along, width);
    LOOP("k", LOOP_SERIAL, across, width, .tail = TAIL_REMAINDER);
    LOOP("lane", LOOP_LANE, across, 1, width);
  } else {
    add_gpu_tile(builder, along, across, width,
                 schedule_trips(&part->schedule, LOOP_THREAD, EITHER_WAY));
  }
  return loops;
}

Loops table_filling_loops(Arena *arena, Algebra *algebra, const Part *part) {
  Loops loops = {0};
  LoopBuilder *builder =
      &(LoopBuilder){arena, algebra, part->body, (Schedule *)&part->schedule, &loops};
  int threads = schedule_trips(&part->schedule, LOOP_THREAD, EITHER_WAY);
  LOOP("entries", LOOP_SERIAL, along_of(builder), threads);
  LOOP("filler", LOOP_THREAD, along_of(builder), 1, threads, 1);
  return loops;
}

Loops candidate_loops(Arena *arena, Algebra *algebra, const Part *part, const Expr *count) {
  Loops loops = {0};
  add_team(&(LoopBuilder){arena, algebra, part->body, NULL, &loops}, &part->schedule,
           (Dimension){{1, {AXIS_OF_PARTIALS}}, count, true});
  return loops;
}

Loops partial_merging_loops(Arena *arena, Algebra *algebra, const Part *part,
                            const Partials *partials, int batch) {
  enum { BATCH = 64 };
  Loops loops = {0};
  LoopBuilder *builder = &(LoopBuilder){arena, algebra, part->body, NULL, &loops};
  Dimension states = {{1, {AXIS_OF_PARTIALS}}, partials->count, true};
  const Loop *threads = loops_find(part->schedule.inner, LOOP_THREAD);
  bool few = expr_is_constant(partials->count) && partials->count->constant <= BATCH;
  if (!threads && !few) LOOP("batch", LOOP_SERIAL, states, BATCH, .subtotal = true);
  if (!threads || expr_is(partials->count, 1)) {
    LOOP("j", LOOP_SERIAL, states, 1);
  } else {
    LOOP("step", LOOP_SERIAL, states, batch * threads->trips);
    LOOP("t", LOOP_UNROLLED, states, threads->trips, batch);
    LOOP(threads->name, LOOP_THREAD, states, 1, threads->trips, threads->thread_stride,
         .tail = threads->tail);
  }
  ARRAY_EACH (loop, part->schedule.inner)
    if (!loop->dimension.swept) add_loop(builder, *loop);
  return loops;
}
