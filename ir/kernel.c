#include "ir/kernel.h"

#include "ir/staging.h"
#include "ir/streaming.h"

bool part_reduces(const Part *part, bool (*kind)(const Body *, const Value *)) {
  ARRAY_EACH (sweep, part->sweeps) {
    ARRAY_EACH (value, sweep->each) {
      if (kind(part->body, *value)) return true;
    }
  }
  return false;
}

const Value *part_merge_leader(const Part *part, Values values, const Value *value) {
  const Partials *own = part->storage[value->id].partials_in;
  if (!own || value->is_carry || value->selected) return own ? value : NULL;
  ARRAY_EACH (each, values) {
    const Partials *other = part->storage[(*each)->id].partials_in;
    // A weighted sum needs its softmax's result.
    if (other && other->count == own->count && !(*each)->is_carry && !(*each)->selected &&
        (*each)->axes == value->axes &&
        !weighted_by(part->body, *each) == !weighted_by(part->body, value))
      return *each;
  }
  return value;
}

// The positions in a dimension that the first `depth` outer loops leave to those inside.
static const Expr *span_within(Algebra *algebra, const Schedule *schedule, int depth,
                               Dimension dimension) {
  const Expr *span = dimension.extent;
  for (const Loop *loop = schedule->outer.items; loop < schedule->outer.items + depth; loop++)
    if (dimension_equal(loop->dimension, dimension)) span = expr_constant(algebra, loop->step);
  return span;
}

static void add_dimension(ArrayShape *shape, Dimension dimension, const Expr *size) {
  for (int i = 0; i < shape->count; i++)
    if (dimension_equal(shape->dimensions[i], dimension)) return;
  shape->dimensions[shape->count] = dimension;
  shape->sizes[shape->count++] = size;
}

ArrayShape part_array_shape(Algebra *algebra, const Part *part, const Value *value) {
  enum { WIDEST_VECTOR = 16 };
  const Schedule *schedule = &part->schedule;
  // A tile is filled for all the rows of a block at once.
  bool is_tile = part_transposes(part, value);
  int depth = is_tile ? 0 : schedule->outer.count;
  while (depth < schedule->outer.count && schedule->outer.items[depth].blocks) depth++;
  const Loops lists[] = {is_tile ? part->storage[value->id].loops : (Loops){0}, schedule->nested,
                         schedule->inner};
  ArrayShape shape = {.elements = expr_constant(algebra, 1)};
  for (int vectored = 0; vectored <= 1; vectored++)
    for (int i = 0; i < COUNT_OF(lists); i++)
      ARRAY_EACH (loop, lists[i]) {
        Variables axes = axes_set(loop->dimension.axes);
        if (!(axes & value->axes) || (axes == axes_set(schedule->vectored)) != vectored) continue;
        const Expr *size = span_within(algebra, schedule, depth, loop->dimension);
        // A CPU's last vector is written whole. Padding also keeps the elements of a tile's column
        // out of one bank, or one cache set.
        const Loop *lanes = loops_find(lists[i], LOOP_LANE);
        if (schedule_is_simd(schedule) &&
            (vectored || (lanes && dimension_equal(lanes->dimension, loop->dimension))))
          size = expr_times(algebra,
                            expr_plus(algebra, expr_ceil_div(algebra, size, WIDEST_VECTOR), 1),
                            WIDEST_VECTOR);
        else if (vectored && is_tile)
          size = expr_plus(algebra, size, 1);
        add_dimension(&shape, loop->dimension, size);
      }
  for (int i = 0; i < shape.count; i++)
    shape.elements = expr_mul(algebra, shape.elements, shape.sizes[i]);
  return shape;
}

const Expr *array_bytes(Algebra *algebra, const Expr *elements, int element_bytes) {
  const Expr *bytes = expr_times(algebra, elements, element_bytes);
  return expr_times(algebra, expr_ceil_div(algebra, bytes, CACHE_LINE), CACHE_LINE);
}

const Expr *part_array_bytes(Algebra *algebra, const Part *part, Place place) {
  const Expr *total = expr_constant(algebra, 0);
  ARRAY_EACH (each, part->body->values) {
    const Value *value = *each;
    if (place == PLACE_CACHE && schedule_is_simd(&part->schedule))
      total = expr_add(
          algebra, expr_add(algebra, total, write_buffer_bytes(algebra, part, value)),
          array_bytes(algebra, expr_constant(algebra, cpu_tile_bytes(algebra, part, value)), 1));
    if (part->storage[value->id].place != place) continue;
    const Expr *elements = part_array_shape(algebra, part, value).elements;
    int bytes = dtype_bytes(place == PLACE_SHARED ? value->narrow : value->type);
    total = expr_add(algebra, total, array_bytes(algebra, elements, bytes));
    if (value->kind != VALUE_REDUCE) continue;
    // Its states, and those of a subtotal.
    const Expr *field = array_bytes(algebra, elements, reduction_field_bytes(value));
    int starts = value->is_carry ? part->sweeps.count : 1;
    total = expr_add(algebra, total,
                     expr_times(algebra, field, 2 * starts * reducer_of(value, true)->field_count));
  }
  return total;
}
