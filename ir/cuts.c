#include "ir/cuts.h"

#include <stdlib.h>

#include "support/integers.h"

int64_t turning_point(const Part *part, const Expr *test, bool *rises) {
  AxisList run = part->schedule.vectored;
  const Term *term = test->terms;
  if (run.count != 1 || !expr_is_constant(part->body->extents[run.slots[0]]) ||
      test->term_count != 1 || term->degree != 1 || term->atoms[0]->kind != ATOM_VARIABLE ||
      term->atoms[0]->slot != run.slots[0])
    return NO_TURNING_POINT;
  *rises = term->coefficient > 0;
  // The first position at which distance - position * step is negative.
  int64_t distance = *rises ? -1 - test->constant : test->constant;
  return distance < 0 ? 0 : distance / llabs(term->coefficient) + 1;
}

Positions sweep_turning_points(Arena *arena, const Part *part, const Sweep *sweep) {
  Positions points = {0};
  ARRAY_EACH (each, sweep->each)
    for (int i = -((*each)->kind == VALUE_TEST); i < (*each)->guard_count; i++) {
      int64_t point = turning_point(part, i < 0 ? (*each)->index : (*each)->guards[i], &(bool){0});
      if (point > 0 && point < part->body->extents[part->schedule.vectored.slots[0]]->constant)
        ARRAY_PUSH(arena, points, point);
    }
  return points;
}

int64_t end_of_segment(Positions cuts, int64_t step, int64_t first, int64_t end) {
  ARRAY_EACH (cut, cuts)
    if (*cut > first * step) end = smaller(end, larger(first + 1, *cut / step));
  return end;
}
