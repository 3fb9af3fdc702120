// A core's memory is kept busy by fetching loads ahead, where the hardware would not foresee them.
#include <math.h>
#include <stdlib.h>

#include "ir/records.h"
#include "ir/staging.h"
#include "passes/schedule/cpu_loops.h"

enum { MOST_ROWS_AHEAD = 16, SHORT_ROW = 64 };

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
  return axes_merged_in(planner->algebra, part->body, load->index, along) == along.count;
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
  int widest = 0, streams = 0, followers = 0;
  bool adjoin = true, dense = true, gathers = false;

  ARRAY_EACH (each, part->body->values) {
    const Value *value = *each;
    Storage *storage = &part->storage[value->id];
    if (storage->first_sweep < 0) continue;
    storage->prefetched = part_transposes(part, value) || needs_prefetching(planner, part, value);
    streams += storage->prefetched;
    followers += !storage->prefetched && is_foreseeable(planner, part, value);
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
    ARRAY_EACH (sweep, part->sweeps)
      schedule->rows_ahead = (int)larger(schedule->rows_ahead, rows_ahead + sweep->rows_in_block);
  } else {
    // The hardware follows a stream by itself, unless arithmetic or a stencil's other loads slow
    // the loop's requests.
    schedule->prefetches = (is_heavy(part, &part->sweeps.items[0]) || followers > streams) &&
                           (adjoin || schedule->vectored.count == schedule->along.count);
  }
  if (revisits && dense && row_bytes >= FETCH_DISTANCE / 2)
    share_fetching(part);
  else
    fetch_in_longest_sweep(part);
}
