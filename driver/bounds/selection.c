// A row is sorted twice: with every term at its lowest, and at its highest. A term can have any
// rank from the one that it gets at its best, with the others at their worst, to the opposite.
#include "driver/bounds/selection.h"

typedef struct {
  const RangeArray *terms;
  int64_t start, stride, length;
  Ranked *lows, *highs;
} Row;

static Range term_at(const Row *row, int64_t position) {
  return ranges_get(row->terms, row->start + position * row->stride);
}

// What may be anything may be NaN, which ranks first.
static Scalar best_of(Range term, DType dtype) {
  return dtype_is_float(dtype) && range_is_anything(term, dtype) ? (Scalar){.real = NAN}
                                                                 : term.high;
}

static int64_t count_before(const Row *row, const Ranked *sorted, Ranked element) {
  int64_t first = 0, end = row->length;
  while (first < end) {
    int64_t middle = first + (end - first) / 2;
    if (ranks_before(sorted[middle], element, row->terms->dtype))
      first = middle + 1;
    else
      end = middle;
  }
  return first;
}

static void find_positions(const Row *row, int64_t k, Branches *positions) {
  DType dtype = row->terms->dtype;
  for (int64_t at = 0; at < row->length; at++) {
    Range term = term_at(row, at);
    row->lows[at] = (Ranked){term.low, at};
    row->highs[at] = (Ranked){best_of(term, dtype), at};
  }
  sort_by_rank(row->lows, row->length, dtype);
  sort_by_rank(row->highs, row->length, dtype);
  for (int64_t rank = 0; rank < k; rank++) positions[rank].count = 0;
  for (const Ranked *best = row->highs; best < row->highs + row->length; best++) {
    int64_t first = count_before(row, row->lows, *best);
    if (first >= k) break;
    Ranked worst = {term_at(row, best->position).low, best->position};
    int64_t last = count_before(row, row->highs, worst) - ranks_before(*best, worst, dtype);
    for (int64_t rank = first; rank <= last && rank < k; rank++)
      branches_add(&positions[rank], range_point((Scalar){.integer = best->position}), DTYPE_I64);
  }
}

// Raising any term lowers no rank's value, so the two sorted rows hold its ends.
static Branches value_at(const Row *row, int64_t rank, const Branches *positions) {
  DType dtype = row->terms->dtype;
  Branches result;
  Range position = branches_hull(positions, DTYPE_I64);
  if (range_is_point(position)) {
    ranges_get_branches(row->terms, row->start + position.low.integer * row->stride, &result);
    return result;
  }
  Range range = {row->lows[rank].value, row->highs[rank].value};
  if (dtype_is_float(dtype)) {
    // Zeros of either sign tie.
    if (range.low.real == 0) range.low.real = -0.0;
    if (range.high.real == 0) range.high.real = 0;
    if (isnan(range.high.real) && !isnan(range.low.real)) range = range_anything(dtype);
  }
  result.count = 0;
  branches_add(&result, range, dtype);
  return result;
}

void bound_selection(Arena *scratch, const Node *node, const RangeArray *x, RangeArray *out) {
  int axis = __builtin_ctz(node->as.axes);
  int64_t k = out->low.sizes[axis];
  if (!strided_elements(&out->low)) return;
  Row row = {x, .stride = x->low.strides[axis], .length = x->low.sizes[axis]};
  row.lows = NEW_ARRAY(scratch, Ranked, row.length);
  row.highs = NEW_ARRAY(scratch, Ranked, row.length);
  Branches *positions = NEW_ARRAY(scratch, Branches, k);
  Strided starts[] = {out->low, x->low};
  starts[0].sizes[axis] = 1;
  EACH_ROW (c, starts, 2)
    for (int64_t i = 0; i < c.length; i++) {
      row.start = &AT(c, 1, i) - x->low.data;
      find_positions(&row, k, positions);
      for (int64_t rank = 0; rank < k; rank++) {
        Branches result =
            node->op == OP_TOPK ? value_at(&row, rank, &positions[rank]) : positions[rank];
        ranges_set_branches(out, &AT(c, 0, i) - out->low.data + rank * out->low.strides[axis],
                            &result);
      }
    }
  arena_free(scratch);
}
