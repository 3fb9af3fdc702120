#include "ir/staging.h"

#include "ir/access.h"

static bool is_one_run(Algebra *algebra, const Body *body, const Expr *index, AxisList axes) {
  return axes_merged_in(algebra, body, index, axes) == axes.count;
}

int64_t staged_stride(Algebra *algebra, const Body *body, const Schedule *schedule,
                      const Value *access) {
  AxisList across = staged_axes(schedule);
  if (!schedule->staged || !value_is_access(access) || !across.count || access->op ||
      access->guard_count || expr_has(access->index, ATOM_VALUE) ||
      access->axes & ~schedule_axes(schedule))
    return 0;
  const Expr *step = expr_stride(algebra, access->index, across.slots[across.count - 1]),
             *stride = schedule_lane_stride(algebra, schedule, access->index);
  // Rows that overlap, as windows do, are read well enough where they lie.
  bool suits = step && expr_is(step, 1) && stride && expr_is_constant(stride) &&
               stride->constant >= tile_breadth(body, schedule) &&
               is_one_run(algebra, body, access->index, across) &&
               is_one_run(algebra, body, access->index, schedule->vectored);
  return suits ? stride->constant : 0;
}

bool is_compacted(Algebra *algebra, const Body *body, const Schedule *schedule,
                  const Value *value) {
  return schedule->flattened.count && value->index &&
         !is_one_run(algebra, body, value->index, schedule->vectored);
}

bool part_streams_tile(Algebra *algebra, const Part *part, const Value *value) {
  const Schedule *schedule = &part->schedule;
  return value->kind == VALUE_STORE && schedule->non_temporal &&
         staged_stride(algebra, part->body, schedule, value) == tile_breadth(part->body, schedule);
}

int64_t cpu_tile_bytes(Algebra *algebra, const Part *part, const Value *value) {
  enum { WIDEST_VECTOR = 16 }; // The last row's last one is written whole.
  const Schedule *schedule = &part->schedule;
  if (part_compacts(algebra, part, value))
    return (tile_loop(schedule)->step + WIDEST_VECTOR) * dtype_bytes(compacted_type(value));
  if (!part_stages(algebra, part, value)) return 0;
  return (1 + part_streams_tile(algebra, part, value)) * tile_breadth(part->body, schedule) *
         tile_loop(schedule)->step * dtype_bytes(value->narrow);
}

int64_t tile_breadth(const Body *body, const Schedule *schedule) {
  return (int64_t)axes_points(body, axes_set(staged_axes(schedule)), NULL);
}

const Loop *tile_loop(const Schedule *schedule) {
  const Loop *loop = schedule->outer.items;
  while (axes_set(loop->dimension.axes) != axes_set(schedule->vectored)) loop++;
  return loop;
}

int piece_elements(int64_t breadth, DType dtype) {
  int elements = PIECE_BYTES / dtype_bytes(dtype);
  while (elements > breadth) elements /= 2;
  return elements;
}
