// One line along the axis at a time: each element is given a list of the values that may land on
// it, and is then bounded from that.
#include "driver/bounds/scatter.h"

#include "driver/bounds/arithmetic.h"
#include "driver/bounds/sum.h"

enum { WIDEST_INDEX = 256 }; // An index with more values than this may spoil its whole line.

typedef struct {
  int64_t value; // Its offset.
  bool is_certain;
  int earlier; // One more than the place of the last to land there before it, or 0.
} Landing;

typedef struct {
  Arena *scratch;
  const Node *node;
  bool fast_math;
  const RangeArray *x, *index, *values;
  ARRAY(Landing) landings;
  int *latest; // By element of the line, counted as `earlier` is.
  bool is_spoilt;
  Strays strays;
} Line;

#define EACH_LANDING(landing, line, at)                                                            \
  for (const Landing *(landing) = landing_of(line, (line)->latest[at]); (landing);                 \
       (landing) = landing_of(line, (landing)->earlier))

static const Landing *landing_of(const Line *line, int number) {
  return number ? &line->landings.items[number - 1] : NULL;
}

static void land(Line *line, int64_t index, int64_t value) {
  int64_t size = line->x->low.sizes[line->node->as.axis];
  Range hull = ranges_get(line->index, index);
  line->strays.may_stray |= hull.low.integer < 0 || hull.high.integer >= size;
  if (hull.high.integer < 0 || hull.low.integer >= size)
    line->strays = (Strays){true, true, hull.low.integer};
  Branches indices;
  ranges_get_branches(line->index, index, &indices);
  for (const Range *range = indices.ranges; range < indices.ranges + indices.count; range++) {
    int64_t first = range->low.integer < 0 ? 0 : range->low.integer,
            last = range->high.integer < size ? range->high.integer : size - 1;
    line->is_spoilt |= last >= first && last - first >= WIDEST_INDEX;
    for (int64_t at = first; at <= last && !line->is_spoilt; at++) {
      ARRAY_PUSH(line->scratch, line->landings,
                 (Landing){value, range_is_point(hull), line->latest[at]});
      line->latest[at] = line->landings.count;
    }
  }
}

static void add_element(const RangeArray *array, int64_t offset, Branches *result) {
  Branches own;
  ranges_get_branches(array, offset, &own);
  for (int i = 0; i < own.count; i++) branches_add(result, own.ranges[i], array->dtype);
}

static void add_survivors(const Line *line, int64_t at, int64_t old, Branches *result) {
  EACH_LANDING(landing, line, at) {
    add_element(line->values, landing->value, result);
    if (landing->is_certain) return;
  }
  add_element(line->x, old, result);
}

static Range term_of(const Line *line, const Landing *landing) {
  Range term = ranges_get(line->values, landing->value);
  return landing->is_certain ? term : range_hull(term, range_point((Scalar){0}), line->node->dtype);
}

static Range integer_sum(const Line *line, int64_t at, Range total) {
  DType dtype = line->node->dtype;
  EACH_LANDING(landing, line, at)
  total = range_of_op(OP_ADD, DTYPE_I64, (Range[]){total, term_of(line, landing)});
  Range wrapped = {scalar_cast(total.low, DTYPE_I64, dtype),
                   scalar_cast(total.high, DTYPE_I64, dtype)};
  bool fits =
      wrapped.low.integer == total.low.integer && wrapped.high.integer == total.high.integer;
  return fits || range_is_point(total) ? wrapped : range_anything(dtype);
}

static Range real_sum(const Line *line, int64_t at, Range old) {
  DType dtype = line->node->dtype, wide = dtype_computed(dtype);
  Sum sum = {0};
  sum_add(&sum, old);
  EACH_LANDING(landing, line, at) sum_add(&sum, term_of(line, landing));
  // An f64 may take all its terms one after another, and still be far within the language's bound.
  double error = dtype == DTYPE_F64 ? (double)sum.terms * unit_roundoff(dtype) * sum.magnitudes
                                    : sum_error(&sum, wide);
  Range range = sum_rounded(&sum, sum_exact(&sum), error, false, wide);
  Range rounded = range_rounded(range, dtype);
  return line->fast_math ? range_hull(range, rounded, dtype) : rounded;
}

static Branches bound_element(const Line *line, int64_t at, int64_t old) {
  DType dtype = line->node->dtype;
  Branches result = {0};
  if (line->is_spoilt)
    branches_add(&result, range_anything(dtype), dtype);
  else if (line->node->op == OP_PUT)
    add_survivors(line, at, old, &result);
  else
    branches_add(
        &result,
        (dtype_is_float(dtype) ? real_sum : integer_sum)(line, at, ranges_get(line->x, old)),
        dtype);
  return result;
}

Strays bound_put(Arena *scratch, const Node *node, bool fast_math, const RangeArray *args,
                 RangeArray *out) {
  int axis = node->as.axis;
  int64_t size = out->low.sizes[axis];
  Line line = {scratch,
               node,
               fast_math,
               &args[0],
               &args[1],
               &args[2],
               .latest = NEW_ARRAY(scratch, int, size + 1)};
  ranges_copy_into(out, out->low, line.x);
  Strided starts[] = {line.index->low, line.values->low, line.x->low, out->low};
  int64_t count = starts[0].sizes[axis];
  starts[0].sizes[axis] = count > 0;
  EACH_ROW (c, starts, COUNT_OF(starts))
    for (int64_t i = 0; i < c.length && !line.strays.strays; i++) {
#define OFFSET(array, n) (&AT(c, array, i) - starts[array].data + (n)*starts[array].strides[axis])
      line.landings.count = 0;
      line.is_spoilt = false;
      for (int64_t n = 0; n < count; n++) land(&line, OFFSET(0, n), OFFSET(1, n));
      for (int64_t at = 0; at < size; line.latest[at++] = 0) {
        if (!line.latest[at] && !line.is_spoilt) continue;
        Branches result = bound_element(&line, at, OFFSET(2, at));
        if (out->branches) out->branches[OFFSET(3, at)].integer = 0;
        ranges_set_branches(out, OFFSET(3, at), &result);
      }
#undef OFFSET
    }
  arena_free(scratch);
  return line.strays;
}
