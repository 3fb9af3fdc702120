// On a GPU a row lives in the registers of a few threads, a block or a cluster, if it fits. If not,
// it is streamed, and cut into chunks when there are too few rows to fill the card. Throughout, a
// thread asks for enough bytes at once to keep the memory busy.
#include "passes/schedule/cuda.h"

#include <math.h>

#include "ir/candidates.h"
#include "passes/schedule/folding.h"
#include "passes/schedule/vector_width.h"

enum {
  LARGEST_CLUSTER = 8, // The portable limit.
  USUAL_HELD_BYTES = 128,
  BLOCKS_PER_SM = 4,
  RESERVED_SHARED_BYTES = 2048, // For the system, and for merging.
};

int64_t usual_held_bytes(const SchedulingContext *context) {
  return altered_unroll(context, USUAL_HELD_BYTES) >> context->planner->options->spill_backoff;
}

// Enough vectors that, at half occupancy, an SM still has its bytes in flight.
static int vectors_in_flight(const SchedulingContext *context, RegisterFootprint footprint,
                             int width) {
  const GpuTraits *gpu = gpu_of(context);
  int64_t wanted = larger(32, 2 * gpu->bytes_in_flight / gpu->threads_per_sm);
  int64_t vectors =
      altered_unroll(context, power_of_two_above(divide_up(wanted, footprint.loaded * width)));
  return (int)clamped(vectors >> context->planner->options->spill_backoff, 1,
                      larger(4, 16 / width));
}

static int streaming_unroll(SchedulingContext *context, const Body *body, const Schedule *schedule,
                            int factor) {
  return factor * vectors_in_flight(context, footprint_if(context, body, schedule, KEEP_NOTHING),
                                    schedule->width);
}

static Tiling merging(const Body *body, Schedule *schedule, int64_t states) {
  enum { FEW_STATES = 8 };
  int64_t widest = 1;
  ARRAY_EACH (reduction, body->reductions)
    widest = larger(widest, reduction_state_bytes(*reduction, false));
  *schedule = (Schedule){
      .rows = schedule->rows, .vectored = schedule->rows, .vectors_across_rows = true, .width = 1};
  return (Tiling){gpu_columns, (int)clamped(USUAL_HELD_BYTES / widest, 1, MOST_UNROLLED),
                  .threads = states <= FEW_STATES ? BLOCK : 8, .block_threads = BLOCK};
}

// The widest vectors in which a transposed load can be read along its own contiguous axis.
static int filling_width(const Planner *planner, const Part *part, const Value *load) {
  int axis = contiguous_axis(planner->algebra, load);
  const Expr *start[MAX_VARIABLES] = {0};
  start[axis] = expr_constant(planner->algebra, 0);
  int64_t aligned =
      greatest_common_divisor(expr_divisor(part->body->extents[axis]),
                              expr_divisor(expr_substitute(planner->algebra, load->index, start)));
  return planner->options->unaligned
             ? 1
             : (int)greatest_common_divisor(aligned, 16 / dtype_bytes(load->narrow));
}

static void place_tiles(SchedulingContext *context, Part *part) {
  Algebra *algebra = context->planner->algebra;
  // Tiles of so many bytes an element fit in the 48 KiB that need no opting in.
  int room = context->shares_launch ? 0 : 8;
  ARRAY_EACH (load, part->sweeps.items[0].each) {
    int bytes = dtype_bytes((*load)->type);
    if (!is_worth_transposing(algebra, &part->schedule, *load) || bytes > room) continue;
    room -= bytes;
    part->storage[(*load)->id].place = PLACE_SHARED;
    part->storage[(*load)->id].loops = tile_filling_loops(
        context->arena, algebra, part, filling_width(context->planner, part, *load));
  }
}

// What every column of a block would work out for itself, the block works out once.
static void place_tables(SchedulingContext *context, Part *part) {
  enum { TABLE_BYTES = 16 << 10 };
  Algebra *algebra = context->planner->algebra;
  const Expr *length = axes_extent(algebra, part->body, part->schedule.along);
  int64_t room = context->shares_launch || !expr_is_constant(length) ? 0 : TABLE_BYTES;
  ARRAY_EACH (each, part->sweeps.items[0].each) {
    const Value *sum = *each;
    Storage *storage = &part->storage[sum->id];
    if (!room || !reduces_nested(part->body, sum) || sum->axes != axes_set(part->schedule.along) ||
        storage->place || part->body->ragged || part->body->scans ||
        length->constant * dtype_bytes(sum->type) > room)
      continue;
    room -= length->constant * dtype_bytes(sum->type);
    storage->place = PLACE_SHARED;
    storage->loops = table_filling_loops(context->arena, algebra, part);
    // Every thread must reach the barrier.
    ((Loop *)loops_find(part->schedule.outer, LOOP_THREAD))->tail = TAIL_CLAMP;
  }
}

Candidate with_gpu_parts(SchedulingContext *context, Candidate candidate, const Body *body,
                         Schedule schedule, Tiling tiling, StoragePolicy policy) {
  add_parts(context, &candidate, body, schedule, tiling, policy, merging);
  ARRAY_EACH (part, candidate.parts) {
    if (tiling.layout == gpu_tiles) place_tiles(context, part);
    if (tiling.layout == gpu_columns && !schedule.residence) place_tables(context, part);
    part->schedule.shared_bytes = part_candidate_bytes(context->planner->algebra, part);
    if (part->schedule.shared_bytes > gpu_of(context)->shared_bytes_per_sm - RESERVED_SHARED_BYTES)
      return (Candidate){.refusal = REFUSED_TOO_MANY_CANDIDATES};
    rate_part(context, part);
  }
  return candidate;
}

static Candidate elementwise(SchedulingContext *context, Schedule schedule) {
  const Body *body = context->body;
  bool tiled = schedule.rows.count;
  choose_vector_width(context->planner, body, &schedule, !tiled);
  schedule.residence = PLACE_REGISTERS;
  Tiling tiling = {tiled ? gpu_tiles : gpu_rows, .rows_per_group = 1, .block_threads = BLOCK};
  if (!tiled) {
    if (context->alternative == ALTERNATIVE_SMALLER_BLOCKS && !context->shares_launch)
      tiling.block_threads /= 2;
    tiling.threads = tiling.block_threads;
    tiling.unroll = streaming_unroll(context, body, &schedule, 1);
    int64_t vectors = planned_extent(context, schedule.along) / schedule.width;
    while (tiling.unroll > 1 &&
           vectors < (int64_t)tiling.unroll * BLOCK * gpu_of(context)->sm_count)
      tiling.unroll /= 2;
    tiling.chunk = (int64_t)tiling.threads * tiling.unroll * schedule.width;
  }
  return with_gpu_parts(context, (Candidate){0}, body, schedule, tiling, KEEP_NOTHING);
}

// The lanes that share a block of a row, or 0 if a warp cannot merge it.
static int64_t lanes_per_block(const Planner *planner, const Body *body, const Schedule *schedule) {
  if (!body->block) return 1;
  const Expr *size = block_extent(planner->algebra, body);
  int64_t lanes = expr_is_constant(size) ? size->constant / schedule->width : 0;
  return lanes <= WARP && lanes == power_of_two_above(lanes) ? lanes : 0;
}

// The fewest threads that hold `vectors` at `each` each. Up to a warp, shuffles need a power of
// two.
static int64_t threads_for(const SchedulingContext *context, int64_t vectors, int64_t each,
                           int64_t least) {
  int64_t threads = larger(divide_up(vectors, each), least);
  if (threads <= WARP) return power_of_two_above(threads);
  if (context->shares_launch) return threads <= BLOCK ? BLOCK : INT32_MAX;
  // Of the block sizes up to twice that, take the one with the fewest idle lanes.
  int64_t best = 0;
  for (int64_t size = divide_up(threads, WARP) * WARP;
       !best || (size < 2 * threads && size <= LARGEST_BLOCK); size += WARP)
    if (!best || divide_up(vectors, size) * size < divide_up(vectors, best) * best) best = size;
  return best;
}

// Whether reading the rows' common operands from L1 would take longer than the rows do from memory.
static bool shares_common(RegisterFootprint footprint) {
  return footprint.common >= 4 * footprint.loaded;
}

// Gives a thread several short rows at once, or a block many rows to sum down.
static int64_t rows_per_group(const SchedulingContext *context, const Schedule *schedule,
                              const Tiling *tiling, RegisterFootprint footprint) {
  int64_t rows = planned_extent(context, schedule->rows),
          held = footprint.held * tiling->unroll * schedule->width;
  int64_t groups =
      gpu_of(context)->sm_count *
      larger(1, smaller(1024, REGISTERS_PER_SM / (SPARE_REGISTERS + held / 4)) / tiling->threads);
  if (body_reduces(context->body, reduces_across_rows))
    return clamped(divide_up(rows, groups), smaller(8, power_of_two_above(rows)), LONGEST_SUM);
  if (schedule->peeled_for || tiling->cluster > 1 || rows < 8 * groups) return 1;
  if (shares_common(footprint)) return clamped(usual_held_bytes(context) / held, 1, 8);
  if (tiling->threads > WARP) return 1;
  return divide_up(vectors_in_flight(context, footprint, schedule->width), tiling->unroll);
}

static Candidate resident_rows(SchedulingContext *context, Candidate candidate, Schedule schedule,
                               int64_t vectors, StoragePolicy policy) {
  const Planner *planner = context->planner;
  RegisterFootprint footprint = footprint_if(context, context->body, &schedule, policy);
  int64_t vector_bytes = larger(4, footprint.held * schedule.width);
  int64_t usual = clamped(usual_held_bytes(context) / vector_bytes, 1, MOST_UNROLLED / 2);
  int64_t most = clamped((MOST_HELD_BYTES >> planner->options->spill_backoff) / vector_bytes, 1,
                         MOST_UNROLLED * (schedule.width == 1 ? 2 : 1));
  int64_t cluster = 1;
  if (gpu_of(context)->arch >= 90 && !body_selects(context->body) &&
      !body_reduces(context->body, reduces_across_rows) && !context->shares_launch &&
      vectors > usual * LARGEST_BLOCK)
    cluster =
        smaller(LARGEST_CLUSTER, power_of_two_above(divide_up(vectors, usual * LARGEST_BLOCK)));
  int64_t share = divide_up(larger(1, vectors), cluster);
  // Neighbouring threads should cover whole sectors between them, and the row's odd elements.
  int64_t least = larger(lanes_per_block(planner, context->body, &schedule),
                         smaller(share, schedule.peeled_for  ? WARP / 2
                                        : schedule.width > 1 ? 4
                                                             : 8));
  int64_t each =
      larger(smaller(usual, larger(4, vectors_in_flight(context, footprint, schedule.width))),
             divide_up(share, context->shares_launch ? BLOCK : LARGEST_BLOCK));
  if (shares_common(footprint)) each = smaller(each, larger(2, divide_up(share, LARGEST_BLOCK)));
  int64_t threads = threads_for(context, share, each, least);
  if (each > most || threads > LARGEST_BLOCK) return (Candidate){.refusal = REFUSED_ROWS_TOO_LONG};

  schedule.residence = PLACE_REGISTERS;
  Tiling tiling = {gpu_rows, (int)divide_up(share, threads), .threads = (int)threads,
                   .cluster = (int)cluster,
                   .block_threads = threads > WARP           ? (int)threads
                                    : context->shares_launch ? BLOCK
                                                             : BLOCK / 2};
  if (cluster > 1) tiling.chunk = threads * tiling.unroll * schedule.width;
  tiling.rows_per_group = rows_per_group(context, &schedule, &tiling, footprint);
  return with_gpu_parts(context, candidate, context->body, schedule, tiling, policy);
}

// One block merges what the chunks of a selection leave, which should be no more than a chunk.
static int64_t most_useful_chunks(const SchedulingContext *context, const Schedule *schedule) {
  int64_t k = 0;
  ARRAY_EACH (reduction, context->body->reductions)
    if ((*reduction)->selected)
      k = larger(k, planned_value(context->planner, (*reduction)->selected));
  return k ? 1 + (int64_t)sqrt((double)planned_extent(context, schedule->along) / (double)k)
           : INT64_MAX;
}

static Candidate streamed_rows(SchedulingContext *context, Candidate candidate, Schedule schedule,
                               int64_t most_vectors, bool split) {
  const Body *body = online_body(context);
  // The access that it is peeled for is one of the body's own values.
  if (schedule.peeled_for) choose_vector_width(context->planner, body, &schedule, true);
  Tiling tiling = {gpu_rows, (int)smaller(8, streaming_unroll(context, body, &schedule, 2)), 1,
                   .threads = BLOCK, .block_threads = BLOCK};
  int64_t step = (int64_t)tiling.unroll * BLOCK, longest = (int64_t)LONGEST_SUM * BLOCK;
  if (split || most_vectors > longest) {
    int64_t chunks = divide_up((int64_t)BLOCKS_PER_SM * gpu_of(context)->sm_count,
                               larger(1, planned_extent(context, schedule.rows)));
    chunks = smaller(chunks, most_useful_chunks(context, &schedule));
    int64_t chunk =
        divide_up(divide_up(planned_extent(context, schedule.along) / schedule.width, chunks),
                  step) *
        step;
    tiling.chunk = schedule.width *
                   clamped(chunk, context->planner->options->general ? 4 * step : step, longest);
  }
  return with_gpu_parts(context, candidate, body, schedule, tiling, KEEP_NOTHING);
}

// Where there are no clusters, a row too long for registers may still fit in shared memory. Each
// thread leaves there the vectors that it will want again, so no barrier is needed.
static Candidate rows_in_shared_memory(SchedulingContext *context, Candidate candidate,
                                       Schedule schedule) {
  Algebra *algebra = context->planner->algebra;
  const Body *body = context->body;
  schedule.residence = PLACE_SHARED;
  Tiling tiling = {gpu_rows, (int)smaller(8, streaming_unroll(context, body, &schedule, 4)), 1,
                   .threads = LARGEST_BLOCK, .block_threads = LARGEST_BLOCK};
  add_parts(context, &candidate, body, schedule, tiling, KEEP_NOTHING, merging);
  Part *part = &candidate.parts.items[0];
  int *readings = NEW_ARRAY(context->arena, int, body->values.count);
  int64_t length = size_bound(context, &candidate, axes_extent(algebra, body, schedule.along), 128),
          bytes = 0;
  ARRAY_EACH (sweep, part->sweeps) {
    ARRAY_EACH (each, sweep->each) {
      const Value *load = *each;
      if (load->kind != VALUE_LOAD || access_is_broadcast(&schedule, load) ||
          ++readings[load->id] != 2)
        continue;
      // Packing an f8e5m2 again would saturate it.
      if (load->arg_count || load->narrow == DTYPE_F8E5M2 ||
          load->axes != schedule_axes(&schedule) ||
          contiguous_axis(algebra, load) != schedule_lane_axis(&schedule))
        return (Candidate){0};
      part->storage[load->id].place = PLACE_SHARED;
      bytes +=
          array_bytes(algebra, expr_constant(algebra, length), dtype_bytes(load->narrow))->constant;
    }
  }
  if (!bytes || bytes > gpu_of(context)->shared_bytes_per_sm - RESERVED_SHARED_BYTES)
    return (Candidate){0};
  part->schedule.shared_bytes = (int)bytes;
  rate_part(context, part);
  return part->schedule.early_loads ? candidate : (Candidate){0};
}

static Candidate rows(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  const Body *body = context->body;
  bool across = body_reduces(body, reduces_across_rows);
  choose_vector_width(planner, body, &schedule, !across && !body->block);
  if (!lanes_per_block(planner, body, &schedule))
    return (Candidate){.refusal = REFUSED_BLOCKS_EXCEED_WARP};
  Candidate start = {0};
  const Expr *extent = axes_extent(planner->algebra, body, schedule.along);
  // Short dynamic rows share one plan, but a warp would be wasted on the very shortest.
  int64_t length =
      size_bound(context, &start, extent, planned_value(planner, extent) <= 8 ? 8 : 128);
  int64_t vectors = length / schedule.width;
  Candidate best = {.refusal = REFUSED_ROWS_TOO_LONG};
  if (length < INT32_MAX) {
    best = pick_cheaper(planner, best, resident_rows(context, start, schedule, vectors, KEEP_WORK));
    if (best.parts.count && best.tilings.items[0].threads <= BLOCK &&
        best.tilings.items[0].cluster == 1)
      return best;
    best = pick_cheaper(planner, best,
                        resident_rows(context, start, schedule, vectors, KEEP_SMALLEST));
  }
  if (across) return best;
  if (!best.parts.count && !context->shares_launch && !body_selects(body) &&
      vectors <= (int64_t)LONGEST_SUM * LARGEST_BLOCK)
    best = pick_cheaper(planner, best, rows_in_shared_memory(context, (Candidate){0}, schedule));
  Candidate streamed = pick_cheaper(planner, (Candidate){0},
                                    streamed_rows(context, start, schedule, vectors, false));
  // Holding a row buys nothing if one sweep does it all.
  bool one_sweep = streamed.parts.count == 1 && part_sweep_count(&streamed.parts.items[0]) == 1;
  if (!best.parts.count ||
      (streamed.parts.count && streamed.seconds < best.seconds * (one_sweep ? 1.5 : 1)))
    best = streamed;
  if (planned_extent(context, schedule.rows) >= BLOCKS_PER_SM * gpu_of(context)->sm_count)
    return best;
  return pick_cheaper(planner, best, streamed_rows(context, start, schedule, vectors, true));
}

// A few threads share a short column, and hold it in their registers from one sweep to the next.
static Candidate resident_columns(SchedulingContext *context, Schedule schedule) {
  const Body *body = context->body;
  Candidate candidate = {0};
  choose_vector_width(context->planner, body, &schedule, false);
  int64_t height = size_bound(context, &candidate,
                              axes_extent(context->planner->algebra, body, schedule.along), 8);
  if (!height || height > (int64_t)MOST_UNROLLED * WARP) return (Candidate){0};
  int64_t held = footprint_if(context, body, &schedule, KEEP_WORK).held * schedule.width;
  int64_t down = power_of_two_above(
      divide_up(height, clamped(usual_held_bytes(context) / held, 1, MOST_UNROLLED)));
  // Those side by side must still cover whole sectors.
  if (down > WARP) return (Candidate){0};
  down = larger(
      down, BLOCK / power_of_two_above(planned_extent(context, schedule.rows) / schedule.width));
  schedule.residence = PLACE_REGISTERS;
  Tiling tiling = {gpu_columns, (int)divide_up(height, down), .threads = (int)(BLOCK / down),
                   .block_threads = BLOCK};
  candidate = with_gpu_parts(context, candidate, body, schedule, tiling, KEEP_WORK);
  return part_sweep_count(&candidate.parts.items[0]) > 1 ? candidate : (Candidate){0};
}

static Candidate streamed_columns(SchedulingContext *context, Schedule schedule) {
  enum { UNROLL = 4 };
  const Planner *planner = context->planner;
  const Body *body = online_body(context);
  Candidate candidate = {0};
  choose_vector_width(planner, body, &schedule, false);
  const Expr *height = axes_extent(planner->algebra, body, schedule.along);
  int64_t most_height = size_bound(context, &candidate, height, LONGEST_SUM),
          planned = planned_value(planner, height);
  int64_t vectors = larger(1, planned_extent(context, schedule.rows) / schedule.width);
  // Threads that share columns would each fetch what their nested loops reuse.
  int64_t most_down = body->nested.count && vectors >= (int64_t)BLOCK * gpu_of(context)->sm_count
                          ? 1
                          : BLOCK / WARP;
  int64_t down = larger(BLOCK / power_of_two_above(vectors),
                        smaller(most_down, power_of_two_above(planned / (4 * UNROLL))));
  int64_t held = footprint_if(context, body, &schedule, KEEP_NOTHING).held * schedule.width;
  int64_t unroll = planned >= UNROLL * down ? clamped(usual_held_bytes(context) / held, 1,
                                                      altered_unroll(context, UNROLL))
                                            : 1;
  Tiling tiling = {gpu_columns, (int)unroll, .threads = (int)(BLOCK / down),
                   .block_threads = BLOCK};

  int64_t step = down * unroll, longest = LONGEST_SUM * step;
  int64_t chunks =
      (int64_t)BLOCKS_PER_SM * gpu_of(context)->sm_count / divide_up(vectors, tiling.threads);
  int64_t chunk =
      clamped(divide_up(divide_up(planned, larger(1, chunks)), step), 4, LONGEST_SUM) * step;
  Candidate best = {0};
  bool may_be_whole = most_height <= longest && !body->folded.count;
  if (may_be_whole)
    best = pick_cheaper(planner, best,
                        with_gpu_parts(context, candidate, body, schedule, tiling, KEEP_NOTHING));
  if (may_be_whole && chunk >= planned) return best;
  tiling.chunk = chunk;
  return pick_cheaper(planner, best,
                      with_gpu_parts(context, candidate, body, schedule, tiling, KEEP_NOTHING));
}

static Candidate reduction(SchedulingContext *context, Schedule schedule) {
  if (context->body->scans) return schedule_gpu_scan(context, schedule);
  if (!schedule.vectors_across_rows) return rows(context, schedule);
  Candidate streamed = streamed_columns(context, schedule);
  Candidate resident =
      pick_cheaper(context->planner, (Candidate){0}, resident_columns(context, schedule));
  return resident.parts.count && resident.seconds <= streamed.seconds ? resident : streamed;
}

static Candidate direct(SchedulingContext *context, Schedule schedule) {
  const Body *body = context->body;
  if (body_is_elementwise(body))
    return pick_cheaper(context->planner, (Candidate){0}, elementwise(context, schedule));
  bool turns = may_turn_vectors(body, &schedule) && context->alternative == ALTERNATIVE_TURNED;
  Candidate best = reduction(context, turns ? with_vectors_turned(schedule) : schedule);
  // No access is contiguous either way where nested loops walk them all.
  if (turns || !body->nested.count || !may_turn_vectors(body, &schedule)) return best;
  Candidate other = reduction(context, with_vectors_turned(schedule));
  return other.parts.count && other.seconds < best.seconds ? other : best;
}

Candidate schedule_for_cuda(SchedulingContext *context) {
  const Planner *planner = context->planner;
  Schedule schedule = order_loops(planner, context->body);
  Candidate best = direct(context, schedule), staged = schedule_gpu_staged(context, schedule);
  // Its barriers and narrow accesses are not in the model, so staging must win clearly.
  staged.seconds = 0.1 * best.seconds;
  if (staged.parts.count) best = pick_cheaper(planner, best, staged);
  SchedulingContext folding = *context;
  if (!fold_short_axes(&folding, &schedule)) return best;
  Candidate folded = streamed_columns(&folding, schedule);
  return !best.parts.count || folded.seconds < best.seconds ? folded : best;
}
