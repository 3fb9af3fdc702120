// topk, by sorting each row.
#include <stdlib.h>

#include "ir/interpreter_arrays.h"

static int order_of_ties(Ranked a, Ranked b) {
  return (a.position > b.position) - (a.position < b.position);
}

static int order_of_reals(const void *left, const void *right) {
  Ranked a = *(const Ranked *)left, b = *(const Ranked *)right;
  bool a_nan = isnan(a.value.real), b_nan = isnan(b.value.real);
  int order = a_nan || b_nan ? b_nan - a_nan
                             : (a.value.real < b.value.real) - (a.value.real > b.value.real);
  return order ? order : order_of_ties(a, b);
}

static int order_of_integers(const void *left, const void *right) {
  Ranked a = *(const Ranked *)left, b = *(const Ranked *)right;
  int order = (a.value.integer < b.value.integer) - (a.value.integer > b.value.integer);
  return order ? order : order_of_ties(a, b);
}

bool ranks_before(Ranked a, Ranked b, DType dtype) {
  return (dtype_is_float(dtype) ? order_of_reals : order_of_integers)(&a, &b) < 0;
}

void sort_by_rank(Ranked *elements, int64_t count, DType dtype) {
  qsort(elements, (size_t)count, sizeof *elements,
        dtype_is_float(dtype) ? order_of_reals : order_of_integers);
}

void strided_select(Arena *scratch, const Node *node, const Strided *out, const Strided *x) {
  int axis = __builtin_ctz(node->as.axes);
  int64_t length = x->sizes[axis], k = out->sizes[axis];
  if (!strided_elements(out)) return;
  Ranked *row = NEW_ARRAY(scratch, Ranked, length);
  Strided starts[] = {*out, *x};
  starts[0].sizes[axis] = 1;
  EACH_ROW (c, starts, 2)
    for (int64_t i = 0; i < c.length; i++) {
      Scalar *results = &AT(c, 0, i), *terms = &AT(c, 1, i);
      for (int64_t at = 0; at < length; at++) row[at] = (Ranked){terms[at * x->strides[axis]], at};
      sort_by_rank(row, length, node->args[0]->dtype);
      for (int64_t rank = 0; rank < k; rank++)
        results[rank * out->strides[axis]] =
            node->op == OP_TOPK ? row[rank].value : (Scalar){.integer = row[rank].position};
    }
}
