// Every loop here has one form: a cursor steps through the rows of a few arrays of equal sizes, and
// a plain loop runs along each row. A stride of 0 stands for an axis that an array lacks.
#include "ir/interpreter_arrays.h"

#include <string.h>

#include "ir/interpreter.h"

Cursor cursor_first_row(const Strided *arrays, int count) {
  Cursor cursor = {arrays, count, .inner = arrays->rank - 1, .length = 1};
  while (cursor.inner >= 0 && arrays->sizes[cursor.inner] == 1) cursor.inner--;
  if (cursor.inner >= 0) cursor.length = arrays->sizes[cursor.inner];
  cursor.rows_left = cursor.length ? strided_elements(arrays) / cursor.length : 0;
  for (int i = 0; i < count; i++) {
    cursor.row[i] = arrays[i].data;
    cursor.step[i] = cursor.inner >= 0 ? arrays[i].strides[cursor.inner] : 0;
  }
  return cursor;
}

void cursor_next_row(Cursor *cursor) {
  cursor->rows_left--;
  for (int axis = cursor->inner - 1; axis >= 0; axis--) {
    bool wraps = cursor->position[axis] + 1 == cursor->arrays->sizes[axis];
    int64_t move = wraps ? -cursor->position[axis] : 1;
    cursor->position[axis] += move;
    for (int i = 0; i < cursor->count; i++)
      cursor->row[i] += move * cursor->arrays[i].strides[axis];
    if (!wraps) return;
  }
}

int64_t strided_elements(const Strided *array) {
  int64_t elements = 1;
  for (int axis = 0; axis < array->rank; axis++) elements *= array->sizes[axis];
  return elements;
}

static Strided row_major(Scalar *data, int rank, const int64_t *sizes) {
  Strided array = {data, rank, {0}, {0}};
  int64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; stride *= sizes[axis--]) {
    array.sizes[axis] = sizes[axis];
    array.strides[axis] = stride;
  }
  return array;
}

Strided strided_new(Arena *arena, int rank, const int64_t *sizes) {
  Strided array = row_major(NULL, rank, sizes);
  array.data = NEW_ARRAY(arena, Scalar, strided_elements(&array) + 1);
  return array;
}

bool strided_reshape(Strided *array, int rank, const int64_t *sizes) {
  Strided dense = row_major(NULL, array->rank, array->sizes),
          next = row_major(array->data, rank, sizes);
  bool is_dense = true;
  for (int axis = 0; axis < array->rank; axis++)
    is_dense &= array->sizes[axis] == 1 || array->strides[axis] == dense.strides[axis];
  // Otherwise only axes of size 1 may come and go.
  for (int axis = 0, own = 0; !is_dense && axis < rank; axis++) {
    if (sizes[axis] == 1) continue;
    while (own < array->rank && array->sizes[own] == 1) own++;
    if (own == array->rank || array->sizes[own] != sizes[axis]) return false;
    next.strides[axis] = array->strides[own++];
  }
  *array = next;
  return true;
}

bool strided_view(Strided *view, const Node *node, const int64_t *dims) {
  Tensor shape = tensor_like(node, dims);
  Strided from = *view;
  switch (node->op) {
  case OP_CAST: return dtype_computed(node->args[0]->dtype) == node->dtype;
  case OP_RESHAPE: return strided_reshape(view, shape.rank, shape.sizes);
  case OP_SLICE:
    if (tensor_elements(&shape))
      view->data += expr_value(node->as.slice.start, dims) * view->strides[node->as.slice.axis];
    if (shape.sizes[node->as.slice.axis] > 1)
      view->strides[node->as.slice.axis] *= node->as.slice.step;
    break;
  case OP_WINDOWS:
    view->strides[view->rank++] = from.strides[node->as.windows.axis];
    view->strides[node->as.windows.axis] *= node->as.windows.step;
    break;
  case OP_STRIDED:
    view->rank = shape.rank;
    for (int axis = 0; axis < view->rank; axis++)
      view->strides[axis] = from.strides[0] * expr_value(node->as.strides->sizes[axis], dims);
    break;
  case OP_PERMUTE:
    for (int axis = 0; axis < view->rank; axis++)
      view->strides[axis] = from.strides[node->as.order[axis]];
    break;
  case OP_BROADCAST:
    for (int axis = 0; axis < view->rank; axis++)
      if (from.sizes[axis] == 1) view->strides[axis] = 0;
    break;
  default: return false;
  }
  memcpy(view->sizes, shape.sizes, sizeof view->sizes);
  return true;
}

void strided_copy(const Strided *out, const Strided *from) {
  Strided arrays[] = {*out, *from};
  EACH_ROW (c, arrays, 2)
    for (int64_t i = 0; i < c.length; i++) AT(c, 0, i) = AT(c, 1, i);
}

void strided_copy_densely(Scalar *data, const Strided *from) {
  Strided out = row_major(data, from->rank, from->sizes);
  strided_copy(&out, from);
}

static void elementwise_row(const Node *node, Cursor c) {
  DType dtype = node->args[node->arg_count - 1]->dtype;
  if (node->op == OP_CAST) {
    for (int64_t i = 0; i < c.length; i++)
      AT(c, 0, i) = scalar_cast(AT(c, 1, i), dtype, node->dtype);
  } else if (node->op == OP_BITCAST) {
    for (int64_t i = 0; i < c.length; i++)
      AT(c, 0, i) = scalar_bitcast(AT(c, 1, i), dtype, node->dtype);
  } else if (node->op == OP_ADD && dtype_is_float(dtype)) {
    for (int64_t i = 0; i < c.length; i++) AT(c, 0, i).real = AT(c, 1, i).real + AT(c, 2, i).real;
  } else if (node->op == OP_MUL && dtype_is_float(dtype)) {
    for (int64_t i = 0; i < c.length; i++) AT(c, 0, i).real = AT(c, 1, i).real * AT(c, 2, i).real;
  } else {
    for (int64_t i = 0; i < c.length; i++) {
      Scalar args[MOST_ARRAYS];
      for (int arg = 0; arg < node->arg_count; arg++) args[arg] = AT(c, arg + 1, i);
      AT(c, 0, i) = evaluate_op(node->op, dtype, args);
    }
  }
}

void strided_elementwise(const Node *node, const Strided *out, const Strided *args) {
  Strided arrays[MOST_ARRAYS] = {*out};
  memcpy(arrays + 1, args, sizeof *args * (size_t)node->arg_count);
  EACH_ROW (c, arrays, node->arg_count + 1) elementwise_row(node, c);
}

static bool beats(Op op, DType dtype, Scalar x, Scalar best) {
  if (!dtype_is_float(dtype))
    return op == OP_ARGMAX ? x.integer > best.integer : x.integer < best.integer;
  if (isnan(best.real)) return false;
  return isnan(x.real) || (op == OP_ARGMAX ? x.real > best.real : x.real < best.real);
}

static Op combiner(Op reduction, double *identity) {
  switch (reduction) {
  case OP_CENTRE:
  case OP_SUM: *identity = 0; return OP_ADD;
  case OP_PROD: *identity = 1; return OP_MUL;
  case OP_ANY: *identity = 0; return OP_OR;
  case OP_ALL: *identity = 1; return OP_AND;
  case OP_MAX: *identity = -INFINITY; return OP_MAXIMUM;
  case OP_MIN: *identity = INFINITY; return OP_MINIMUM;
  default: *identity = 0; return reduction;
  }
}

// Turns each sum into a mean, which for a constant row is its value.
static void finish_centres(Arena *scratch, const Node *node, const Strided *out, const Strided *x) {
  Node extreme = *node;
  Strided low = strided_new(scratch, out->rank, out->sizes);
  Strided high = strided_new(scratch, out->rank, out->sizes);
  extreme.op = OP_MIN;
  strided_reduce(scratch, &extreme, &low, x);
  extreme.op = OP_MAX;
  strided_reduce(scratch, &extreme, &high, x);
  int64_t results = strided_elements(out);
  double count = (double)strided_elements(x) / (double)results;
  for (int64_t i = 0; i < results; i++)
    out->data[i].real =
        low.data[i].real == high.data[i].real ? low.data[i].real : out->data[i].real / count;
}

void strided_reduce(Arena *scratch, const Node *node, const Strided *out, const Strided *x) {
  DType dtype = node->args[0]->dtype;
  double identity;
  Op op = combiner(node->op, &identity);
  int64_t results = strided_elements(out);
  for (int64_t i = 0; i < results; i++)
    out->data[i] = scalar_cast((Scalar){.real = identity}, DTYPE_F64, node->dtype);
  // The third array holds what a sum has lost, or the extreme whose position is the result.
  Strided arrays[] = {*x, *out, strided_new(scratch, out->rank, out->sizes)};
  int axis = __builtin_ctz(node->as.axes);
  for (int i = 0; i < out->rank; i++)
    if (node->as.axes >> i & 1) arrays[1].strides[i] = arrays[2].strides[i] = 0;

  bool is_real_sum = op == OP_ADD && dtype_is_float(dtype);
  EACH_ROW (c, arrays, 3)
    for (int64_t i = 0; i < c.length; i++) {
      int64_t position = axis == c.inner ? i : c.position[axis];
      if (is_real_sum) {
        add_exactly(&AT(c, 1, i), &AT(c, 2, i), AT(c, 0, i).real);
      } else if (op != node->op) {
        AT(c, 1, i) = evaluate_op(op, dtype, (Scalar[]){AT(c, 1, i), AT(c, 0, i)});
      } else if (position == 0 || beats(op, dtype, AT(c, 0, i), AT(c, 2, i))) {
        AT(c, 1, i).integer = position;
        AT(c, 2, i) = AT(c, 0, i);
      }
    }
  for (int64_t i = 0; is_real_sum && i < results; i++) out->data[i].real += arrays[2].data[i].real;
  if (node->op == OP_CENTRE) finish_centres(scratch, node, out, x);
}

bool strided_gather(const Node *node, const Strided *out, const Strided *table,
                    const Strided *index, int64_t *stray) {
  int axis = node->as.gather.axis;
  Strided arrays[] = {*out, *index, *table};
  arrays[2].strides[axis] = 0;
  EACH_ROW (c, arrays, 3)
    for (int64_t i = 0; i < c.length; i++) {
      int64_t at = *stray = AT(c, 1, i).integer;
      bool is_inside = at >= 0 && at < table->sizes[axis];
      if (!is_inside && !node->as.gather.has_fill) return false;
      AT(c, 0, i) = is_inside ? (&AT(c, 2, i))[at * table->strides[axis]] : node->as.gather.fill;
    }
  return true;
}

// A dense piece of the right matrix, small enough to stay in cache while every row uses it.
enum { PANEL_ROWS = 64, PANEL_COLUMNS = 128 };
typedef double Panel[PANEL_ROWS][PANEL_COLUMNS];

static int least(int64_t a, int b) { return a < b ? (int)a : b; }

static void add_row_product(Scalar *out, const Scalar *a, int64_t a_step, Panel panel, int rows,
                            int columns) {
  double sums[PANEL_COLUMNS] = {0};
  for (int k = 0; k < rows; k++) {
    double factor = a[k * a_step].real;
    // A constant trip count is what lets the compiler vectorise.
    if (columns == PANEL_COLUMNS)
      for (int j = 0; j < PANEL_COLUMNS; j++) sums[j] += factor * panel[k][j];
    else
      for (int j = 0; j < columns; j++) sums[j] += factor * panel[k][j];
  }
  for (int j = 0; j < columns; j++) out[j].real += sums[j];
}

void strided_matmul(Arena *scratch, const Strided *out, const Strided *a, const Strided *b) {
  int batch = out->rank - 2;
  int64_t m = out->sizes[batch], n = out->sizes[batch + 1], k = a->sizes[batch + 1];
  const int64_t *a_steps = a->strides + batch, *b_steps = b->strides + batch;
  Panel *panel = NEW(scratch, Panel);
  Strided arrays[] = {*out, *a, *b};
  arrays[0].rank = batch;
  EACH_ROW (c, arrays, 3)
    for (int64_t at = 0; at < c.length; at++)
      for (int64_t j0 = 0; j0 < n; j0 += PANEL_COLUMNS)
        for (int64_t k0 = 0; k0 < k; k0 += PANEL_ROWS) {
          int rows = least(k - k0, PANEL_ROWS), columns = least(n - j0, PANEL_COLUMNS);
          const Scalar *corner = &AT(c, 2, at) + k0 * b_steps[0] + j0 * b_steps[1];
          for (int row = 0; row < rows; row++)
            for (int j = 0; j < columns; j++)
              (*panel)[row][j] = corner[row * b_steps[0] + j * b_steps[1]].real;
          for (int64_t i = 0; i < m; i++)
            add_row_product(&AT(c, 0, at) + i * n + j0,
                            &AT(c, 1, at) + i * a_steps[0] + k0 * a_steps[1], a_steps[1], *panel,
                            rows, columns);
        }
}

static void philox(uint32_t words[4], uint64_t seed) {
  uint32_t key[] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
  for (int round = 0; round < 10; round++) {
    uint64_t p = words[0] * UINT64_C(0xD2511F53), q = words[2] * UINT64_C(0xCD9E8D57);
    words[0] = (uint32_t)(q >> 32) ^ words[1] ^ key[0];
    words[1] = (uint32_t)q;
    words[2] = (uint32_t)(p >> 32) ^ words[3] ^ key[1];
    words[3] = (uint32_t)p;
    key[0] += 0x9E3779B9;
    key[1] += 0xBB67AE85;
  }
}

void strided_random(const Strided *out, int64_t seed, int call) {
  int64_t elements = strided_elements(out);
  for (int64_t block = 0; 4 * block < elements; block++) {
    uint32_t words[] = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)call, 0};
    philox(words, (uint64_t)seed);
    for (int i = 0; i < 4 && 4 * block + i < elements; i++)
      out->data[4 * block + i].real = (words[i] >> 8) * 0x1p-24;
  }
}
