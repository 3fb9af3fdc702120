// The threads that scan a row together lie in one warp, so that shuffles are all they need. Where
// that leaves the card idle, rows are cut into chunks, at the price of reading them twice.
#include "passes/schedule/cuda.h"

enum { WARPS_PER_SM = 32 };

// `sharing` threads take each row, and `beside` rows lie side by side in a block.
static Tiling tiling_for(const Schedule *schedule, int64_t sharing, int64_t beside,
                         int64_t unroll) {
  bool columns = schedule->vectors_across_rows;
  return (Tiling){columns ? gpu_columns : gpu_rows, (int)unroll, 1,
                  .threads = (int)(columns ? beside : sharing),
                  .block_threads = (int)(sharing * beside)};
}

static int64_t rows_beside(const SchedulingContext *context, const Schedule *schedule,
                           int64_t sharing) {
  if (context->shares_launch) return BLOCK / sharing;
  if (schedule->vectors_across_rows && sharing > 1) return WARP / sharing;
  int64_t share = planned_extent(context, schedule->rows) / (4 * gpu_of(context)->sm_count);
  return clamped(power_of_two_above(share), WARP / sharing, BLOCK / 2 / sharing);
}

static Candidate resident(SchedulingContext *context, Schedule schedule, int64_t sharing) {
  Algebra *algebra = context->planner->algebra;
  Candidate candidate = {0};
  const Expr *extent = axes_extent(algebra, context->body, schedule.along);
  int64_t unroll = divide_up(size_bound(context, &candidate, extent, sharing), sharing);
  int64_t held = footprint_if(context, context->body, &schedule, KEEP_WORK).held;
  if (!planned_value(context->planner, extent) || unroll > 2 * MOST_UNROLLED ||
      unroll * held > 2 * usual_held_bytes(context))
    return (Candidate){0};
  // Threads past the end repeat the last element, so there must be one.
  if (!expr_is_constant(extent))
    ARRAY_PUSH(context->arena, candidate.guards, expr_plus(algebra, extent, -1));
  schedule.residence = PLACE_REGISTERS;
  return with_gpu_parts(
      context, candidate, context->body, schedule,
      tiling_for(&schedule, sharing, rows_beside(context, &schedule, sharing), unroll), KEEP_WORK);
}

static Candidate streamed(SchedulingContext *context, Schedule schedule, int64_t sharing,
                          bool cut) {
  const Body *body = online_body(context);
  Candidate candidate = {0};
  int64_t length = planned_extent(context, schedule.along), longest_batch = LONGEST_SUM * sharing;
  int64_t most =
      size_bound(context, &candidate, axes_extent(context->planner->algebra, body, schedule.along),
                 longest_batch);
  // Each step of a scan is long, so many are only worth unrolling where threads are few.
  int64_t held = larger(4 * sharing > WARP ? 16 : 4,
                        footprint_if(context, body, &schedule, KEEP_NOTHING).held);
  int64_t room = cut ? 1 : register_room(context, planned_extent(context, schedule.rows) * sharing);
  int64_t unroll =
      smaller(power_of_two_above(room * usual_held_bytes(context) / held),
              clamped(power_of_two_above(length / sharing + 1) / 2, 1, room * MOST_UNROLLED));
  Tiling tiling =
      tiling_for(&schedule, sharing, rows_beside(context, &schedule, sharing), larger(1, unroll));
  if (cut) {
    int64_t threads = larger(WARP, planned_extent(context, schedule.rows) * sharing),
            step = tiling.unroll * sharing;
    int64_t chunks = divide_up((int64_t)WARPS_PER_SM * WARP * gpu_of(context)->sm_count, threads);
    // A chunk merges the totals of all those before it, which must not outweigh its own terms.
    while (chunks > 1 && chunks * chunks > length) chunks /= 2;
    most = tiling.chunk = clamped(divide_up(divide_up(length, chunks), step) * step, step,
                                  LONGEST_SUM * longest_batch);
  }
  if (most > LONGEST_SUM * longest_batch) return (Candidate){0};
  if (most > longest_batch) tiling.batch = longest_batch;
  return with_gpu_parts(context, candidate, body, schedule, tiling, KEEP_NOTHING);
}

Candidate schedule_gpu_scan(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  bool columns = schedule.vectors_across_rows;
  // A row's threads cover whole sectors. A column's leave fewer of the warp to do so.
  int64_t widest = columns && context->shares_launch ? 1 : WARP;
  int64_t narrowest =
      columns ? 1 : clamped(power_of_two_above(planned_extent(context, schedule.along)), 1, WARP);
  Candidate whole = {0}, chunked = {0};
  for (int64_t sharing = narrowest; sharing <= (columns ? widest : narrowest); sharing *= 2) {
    whole = pick_cheaper(planner, whole, resident(context, schedule, sharing));
    whole = pick_cheaper(planner, whole, streamed(context, schedule, sharing, false));
    chunked = pick_cheaper(planner, chunked, streamed(context, schedule, sharing, true));
  }
  // The model knows a thin stream's rate less well than the cost of a second reading.
  return whole.parts.count && whole.seconds < 1.25 * chunked.seconds ? whole : chunked;
}
