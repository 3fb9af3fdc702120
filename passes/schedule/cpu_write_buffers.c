// Only whole lines can bypass the cache, and where a row's length is odd, each starts elsewhere in
// one. Peeling a row to align it leaves two lines to be read and written back, and loops whose
// trips differ from row to row. So short rows that adjoin are gathered in a write buffer instead.
#include "ir/streaming.h"
#include "passes/schedule/cpu_loops.h"

// The elements that the store writes one after another, if it takes more than one run to do so.
static double stretch_of(const Planner *planner, const Part *part, const Value *store) {
  const Schedule *schedule = &part->schedule;
  AxisList run = schedule->vectored, rows = schedule->rows;
  // A column's task goes down before it goes on to the next.
  AxisList order =
      schedule->vectors_across_rows
          ? axes_join(axes_join(axes_range(rows, 0, rows.count - run.count), schedule->along), run)
          : axes_join(rows, schedule->along);
  int merged = axes_merged_in(planner->algebra, part->body, store->index, order);
  AxisList dense = axes_range(order, order.count - merged, merged);
  return dense.count > run.count ? axes_points(part->body, axes_set(dense), planner->options->dims)
                                 : 0;
}

static bool suits_buffering(const Planner *planner, const Part *part, const Value *store,
                            const Expr *run) {
  enum { SHORTEST_STRETCH = 8192 }; // Bytes. Its two ends go a byte at a time.
  const Schedule *schedule = &part->schedule;
  if (store->kind != VALUE_STORE || store->op || store->guard_count ||
      store->axes != schedule_axes(schedule) || expr_has(store->index, ATOM_VALUE))
    return false;
  const Expr *stride = schedule_lane_stride(planner->algebra, schedule, store->index);
  int size = dtype_bytes(store->narrow);
  return stride && expr_is(stride, 1) && expr_divisor(run) % streaming_unit(schedule, store) &&
         stretch_of(planner, part, store) * size >= SHORTEST_STRETCH;
}

// Whether each step of the sweep lies in one row.
static bool takes_single_rows(const Schedule *schedule, const Sweep *sweep) {
  ARRAY_EACH (loop, sweep->loops)
    if (schedule->vectors_across_rows && loop->dimension.swept && loop->trips > 1) return false;
  return true;
}

void plan_write_buffers(const Planner *planner, Part *part) {
  enum {
    NARROWEST_STREAMING = 8, // Lanes. Narrower vectors have no such store.
    LONGEST_RUN = 5 << 10,   // Bytes. While a longer one was streamed, nothing would be read.
  };
  const Schedule *schedule = &part->schedule;
  const Expr *run = axes_extent(planner->algebra, part->body, schedule->vectored);
  int64_t length = run_length(planner, part);
  if (!schedule->non_temporal || schedule->staged || schedule->flattened.count ||
      schedule->width < NARROWEST_STREAMING || length <= schedule->width)
    return;
  // A task must take whole runs.
  ARRAY_EACH (loop, schedule->outer)
    if (axes_set(loop->dimension.axes) == axes_set(schedule->vectored) && loop->step < length)
      return;
  int64_t room = planner->options->target->cpu.l1_bytes / 2;
  ARRAY_EACH (sweep, part->sweeps)
    ARRAY_EACH (each, sweep->each) {
      const Value *store = *each;
      int64_t bytes = length * dtype_bytes(store->narrow);
      if (bytes > smaller(room, LONGEST_RUN) || !takes_single_rows(schedule, sweep) ||
          !suits_buffering(planner, part, store, run))
        continue;
      part->storage[store->id].buffered = true;
      room -= bytes;
    }
}
