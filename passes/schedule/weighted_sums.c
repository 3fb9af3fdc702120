#include "passes/schedule/weighted_sums.h"

#include <math.h>

#include "passes/body/register_tile.h"
#include "passes/schedule/cuda.h"

enum {
  TERMS_IN_STEP = 4,
  PLANNED_TASKS = 16,
  SHORTEST_CHUNK = 128,
  BLOCKS_PER_SM = 2,
};

// The weighted axis comes last among the rows.
static Schedule without_loops(const Body *body) {
  Schedule schedule = {.along = body->reduced, .vectors_across_rows = true, .width = 1};
  for (int i = 0; i < body->parallel.count; i++)
    if (VARIABLE(body->parallel.slots[i]) != body->weighted)
      schedule.rows.slots[schedule.rows.count++] = body->parallel.slots[i];
  schedule.vectored = (AxisList){1, {(signed char)__builtin_ctz(body->weighted)}};
  schedule.rows = axes_join(schedule.rows, schedule.vectored);
  return schedule;
}

static AxisList softmax_rows(const Schedule *schedule) {
  return axes_range(schedule->rows, 0, schedule->rows.count - 1);
}

// The lanes or threads along the weighted axis may share out nested sums that are the same for all,
// but they cannot lie along two axes at once.
static bool team_may_share_nested(const Body *body) {
  ARRAY_EACH (sum, body->reductions)
    if (reduces_nested(body, *sum) && (*sum)->axes & (body->weighted | axes_set(body->nested)))
      return false;
  return true;
}

// Sets the batch, and a chunk if the row is too long to sum, or should make `wanted` of them.
static void split_row(SchedulingContext *context, Candidate *candidate, Tiling *tiling,
                      int64_t step, int64_t wanted) {
  const Expr *extent =
      axes_extent(context->planner->algebra, context->body, context->body->reduced);
  int64_t batch = LONGEST_SUM * step / tiling->unroll, longest = batch * LONGEST_SUM;
  int64_t most = size_bound(context, candidate, extent, batch),
          planned = planned_value(context->planner, extent);
  int64_t chunk = clamped(divide_up(planned, larger(1, wanted)), SHORTEST_CHUNK, longest);
  if (most > longest || 2 * chunk <= planned) tiling->chunk = divide_up(chunk, step) * step;
  if ((tiling->chunk ? tiling->chunk : most) > batch) tiling->batch = batch;
  if (tiling->chunk && tiling->batch) tiling->chunk = divide_up(tiling->chunk, batch) * batch;
}

static Tiling merging_on_cpu(const Body *body, Schedule *schedule, int64_t states) {
  (void)states;
  schedule->vectored = without_loops(body).vectored;
  return (Tiling){cpu_columns, 1, .strip = 8 * schedule->width};
}

static void prefetch_terms(const Planner *planner, Part *part) {
  const Body *body = part->body;
  ARRAY_EACH (each, body->values) {
    const Value *load = *each;
    if (load->kind != VALUE_LOAD || !load->large || part->storage[load->id].first_sweep < 0 ||
        !(load->axes & (body->weighted | axes_set(body->nested))))
      continue;
    double term_bytes =
        dtype_bytes(load->narrow) * axes_points(body, body->weighted, planner->options->dims);
    part->storage[load->id].prefetched = true;
    part->schedule.rows_ahead =
        (int)larger(2 * TERMS_IN_STEP, (int64_t)(2 * FETCH_DISTANCE / fmax(1, term_bytes)));
  }
}

static Candidate on_cpu(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  Candidate candidate = {0};
  // Each term of a step has a register for each row's nested sum, and they take half of them all.
  int64_t terms = (schedule.width == 16 ? 16 : 8) / larger(1, count_weighted_sums(context->body));
  Tiling tiling = {cpu_weighted_sums, (int)altered_unroll(context, clamped(terms, 1, 8)),
                   .rows_per_group = 1};
  int64_t tasks = planned_extent(context, softmax_rows(&schedule));
  if (axes_set(schedule.vectored) != context->body->weighted) tasks /= schedule.width;
  split_row(context, &candidate, &tiling, tiling.unroll, PLANNED_TASKS / larger(1, tasks));
  add_parts(context, &candidate, online_body(context), schedule, tiling, KEEP_NOTHING,
            merging_on_cpu);
  ARRAY_EACH (part, candidate.parts) {
    count_costs(planner, context->arena, part);
    if (part->cost.bytes_read > (double)planner->options->target->cpu.l2_bytes)
      prefetch_terms(planner, part);
  }
  return candidate;
}

// Lanes lie along the weighted axis, or else each has a row of the softmax to itself.
static Candidate best_on_cpu(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  Candidate best = {.refusal = REFUSED_DIFFERENT_AXES};
  schedule.width = planner->options->target->cpu.lanes;
  if (team_may_share_nested(context->body))
    best = pick_cheaper(planner, best, on_cpu(context, schedule));
  AxisList rows = softmax_rows(&schedule);
  if (!rows.count) return best;
  schedule.vectored = axes_range(rows, rows.count - 1, 1);
  return pick_cheaper(planner, best, on_cpu(context, schedule));
}

static Candidate on_gpu(SchedulingContext *context, Schedule schedule, int team) {
  Candidate candidate = {0};
  int64_t rows = planned_extent(context, softmax_rows(&schedule)),
          wanted = (int64_t)BLOCKS_PER_SM * gpu_of(context)->sm_count;
  Tiling tiling = {gpu_weighted_sums,
                   (int)larger(1, altered_unroll(context, TERMS_IN_STEP) >>
                                      context->planner->options->spill_backoff),
                   .rows_per_group = 1, .threads = team, .block_threads = BLOCK};
  // A block's teams take a row each if that fills the card, and otherwise share one.
  if (rows * team >= wanted * BLOCK / 4) {
    if (!context->shares_launch) tiling.block_threads /= 2;
    tiling.rows_per_group = tiling.block_threads / team;
  }
  int64_t down = tiling.block_threads / team / tiling.rows_per_group;
  split_row(context, &candidate, &tiling, down * tiling.unroll,
            wanted / larger(1, rows / tiling.rows_per_group));
  return with_gpu_parts(context, candidate, online_body(context), schedule, tiling, KEEP_NOTHING);
}

// A team must tile the weighted axis and the nested ones exactly, since it shuffles along them.
static Candidate best_on_gpu(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  const Body *body = context->body;
  if (!team_may_share_nested(body)) return (Candidate){.refusal = REFUSED_DIFFERENT_AXES};
  Candidate best = {.refusal = REFUSED_WEIGHTED_SUMS_TOO_WIDE};
  TeamShare share = team_share(body);
  if (!share.divisor) return best;
  int64_t widest = 2;
  ARRAY_EACH (value, body->values)
    if (value_is_access(*value) && (*value)->large)
      widest = larger(widest, dtype_bytes((*value)->narrow));
  schedule.width =
      planner->options->unaligned ? 1 : (int)greatest_common_divisor(share.divisor, 16 / widest);
  // Narrower vectors allow a larger team. Of teams that are as quick, that needs fewer registers.
  for (; schedule.width && !best.parts.count; schedule.width /= 2)
    for (int team = (int)greatest_common_divisor(share.divisor / schedule.width, WARP); team;
         team /= 2)
      if (count_weighted_sums(body) * share.elements <=
          (team * MOST_HELD_FOR_SUMS >> planner->options->spill_backoff))
        best = pick_cheaper(planner, best, on_gpu(context, schedule, team));
  return best;
}

Candidate schedule_weighted_sums(SchedulingContext *context) {
  bool gpu = context->planner->options->target->kind == TARGET_CUDA;
  return (gpu ? best_on_gpu : best_on_cpu)(context, without_loops(context->body));
}
