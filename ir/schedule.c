#include "ir/schedule.h"

const char *loop_kind_name(LoopKind kind) {
  static const char *const names[] = {"grid",   "cluster",  "thread", "lane",
                                      "serial", "unrolled", "vector"};
  return names[kind];
}

const char *place_name(Place place) {
  static const char *const names[] = {"memory", "registers", "shared memory", "the cache"};
  return names[place];
}

Variables loop_axes(Algebra *algebra, const Body *body, const Loop *loop) {
  AxisList axes = loop->dimension.axes;
  if (loop->kind != LOOP_VECTOR) return axes_set(axes);
  // A vector stays within one value of any axis that has a whole number of vectors inside it.
  for (int count = 0; count < axes.count; count++) {
    AxisList inner = axes_range(axes, axes.count - count, count);
    if (expr_divisor(axes_extent(algebra, body, inner)) % loop->trips == 0 &&
        (loop->tail != TAIL_REMAINDER || loop->trips == 1))
      return axes_set(inner);
  }
  return axes_set(axes);
}

const Loop *loops_find(Loops loops, LoopKind kind) {
  for (int i = loops.count - 1; i >= 0; i--)
    if (loops.items[i].kind == kind) return &loops.items[i];
  return NULL;
}

static bool runs_in(const Loop *loop, Direction direction) {
  return direction & (loop->dimension.swept ? ALONG_ROWS : ACROSS_ROWS);
}

int schedule_trips(const Schedule *schedule, LoopKind kind, Direction direction) {
  const Loops lists[] = {schedule->outer, schedule->inner};
  int trips = 1;
  for (int i = 0; i < COUNT_OF(lists); i++)
    ARRAY_EACH (loop, lists[i])
      if (loop->kind == kind && runs_in(loop, direction)) trips *= loop->trips;
  return trips;
}

const Expr *schedule_blocks(Algebra *algebra, const Schedule *schedule, Direction direction) {
  const Expr *blocks = expr_constant(algebra, 1);
  ARRAY_EACH (loop, schedule->outer)
    if (loop->blocks && runs_in(loop, direction)) blocks = expr_mul(algebra, blocks, loop->blocks);
  return blocks;
}

int64_t schedule_rows_per_block(const Schedule *schedule) {
  int64_t rows = 1;
  ARRAY_EACH (loop, schedule->outer)
    if (loop->blocks && runs_in(loop, ACROSS_ROWS)) rows *= loop->step;
  return rows;
}

const Expr *schedule_lane_stride(Algebra *algebra, const Schedule *schedule, const Expr *index) {
  int axis = schedule_lane_axis(schedule);
  return axis < 0 ? expr_constant(algebra, 0) : expr_stride(algebra, index, axis);
}
