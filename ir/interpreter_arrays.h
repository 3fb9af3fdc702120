// The interpreter's tensors, and the loops over them. Every element is a Scalar, and a view is the
// same elements under other strides, so that a broadcast costs no memory.
#ifndef FUSEC_IR_INTERPRETER_ARRAYS_H
#define FUSEC_IR_INTERPRETER_ARRAYS_H

#include <math.h>

#include "ir/tensor.h"

typedef struct {
  Scalar *data;
  int rank;
  int64_t sizes[MAX_RANK], strides[MAX_RANK];
} Strided;

enum { MOST_ARRAYS = 4 };

typedef struct {
  const Strided *arrays;
  int count;
  int inner;                  // The axis that rows run along, or -1.
  int64_t length, rows_left;  // Of a row, and of the walk.
  int64_t position[MAX_RANK]; // Of the row's first element.
  Scalar *row[MOST_ARRAYS];
  int64_t step[MOST_ARRAYS];
} Cursor;

// The first array's sizes are those of the walk.
Cursor cursor_first_row(const Strided *arrays, int count);
void cursor_next_row(Cursor *cursor);

#define EACH_ROW(c, arrays, count)                                                                 \
  for (Cursor c = cursor_first_row(arrays, count); (c).rows_left; cursor_next_row(&(c)))
#define AT(c, array, i) ((c).row[array][(i) * (c).step[array]])

// A compensated sum, so that the reference is better than any f64 kernel that it judges.
static inline void add_exactly(Scalar *sum, Scalar *lost, double term) {
  double total = sum->real + term, taken = total - sum->real;
  if (isfinite(total)) lost->real += (sum->real - (total - taken)) + (term - taken);
  sum->real = total;
}

// Zeroed, and row-major.
Strided strided_new(Arena *arena, int rank, const int64_t *sizes);
int64_t strided_elements(const Strided *array);
// Gives the array these sizes, if new strides are enough for that.
bool strided_reshape(Strided *array, int rank, const int64_t *sizes);
// Turns the node's argument into the node, if it has the same elements: a view, or a widening cast.
bool strided_view(Strided *view, const Node *node, const int64_t *dims);
// Copies into row-major memory of any shape with as many elements.
void strided_copy_densely(Scalar *data, const Strided *from);

// Each of these fills `out`. Where shapes are not mentioned they are those that the node says.

// `from` has the sizes of `out`.
void strided_copy(const Strided *out, const Strided *from);
void strided_elementwise(const Node *node, const Strided *out, const Strided *args);
void strided_reduce(Arena *scratch, const Node *node, const Strided *out, const Strided *x);
void strided_matmul(Arena *scratch, const Strided *out, const Strided *a, const Strided *b);
void strided_random(const Strided *out, int64_t seed, int call);
// On an index that is out of range, and has no fill, gives it and returns false.
bool strided_gather(const Node *node, const Strided *out, const Strided *table,
                    const Strided *index, int64_t *stray);
// Likewise. `out` is dense.
bool strided_put(Arena *scratch, const Node *node, const Strided *out, const Strided *args,
                 int64_t *stray);

// In interpreter_scans.c.

void strided_scan(const Node *node, const Strided *out, const Strided *args);
// The array with the scan's axis last, and in the order of its terms.
Strided strided_for_scan(Strided array, const Node *scan);
// The op that joins two terms of a cumulative sum, product or extreme.
Op scan_step(Op scan);
double log_add_exp(double a, double b);

// In interpreter_selection.c.

typedef struct {
  Scalar value;
  int64_t position;
} Ranked;

// NaN comes first, then the largest. Of equals, the earliest does.
bool ranks_before(Ranked a, Ranked b, DType dtype);
void sort_by_rank(Ranked *elements, int64_t count, DType dtype);
void strided_select(Arena *scratch, const Node *node, const Strided *out, const Strided *x);

#endif
