// NumPy's vector and batch rules become views, so that the graph's product has just one form.
#include "frontend/elaborator.h"

static const Node *with_axis(Elaborator *e, const Node *node, int64_t axis) {
  Shape shape = *node->shape;
  insert_axis(e, &shape, (int)axis, constant_size(e, 1));
  return reshape_node(e, node, shape);
}

static Shape batch_of(const Node *matrix) {
  return without_axes(matrix->shape, 3U << (matrix->shape->rank - 2));
}

static Shape matrix_shape(Elaborator *e, Shape batch, const Expr *rows, const Expr *columns) {
  insert_axis(e, &batch, (int)batch.rank, rows);
  insert_axis(e, &batch, (int)batch.rank, columns);
  return batch;
}

// No library multiplies integer matrices, so this is the sum over k of a[m, k] * b[k, n].
static const Node *integer_product(Elaborator *e, const Node *a, const Node *b) {
  int64_t rank = a->shape->rank;
  Value factors[] = {tensor_value(with_axis(e, a, rank), a->dtype),
                     tensor_value(with_axis(e, b, rank - 2), b->dtype)};
  const Node *terms = apply(e, OP_MUL, factors, 2).node;
  Attributes as = blank_attributes();
  as.axes = 1U << (rank - 1);
  Shape shape = *terms->shape;
  shape.sizes[rank - 1] = constant_size(e, 1);
  return add_node(e, OP_SUM, terms->dtype, &shape, &terms, 1, &as);
}

static void check_factors(Elaborator *e, Value left, Value right) {
  refuse_storage_type(e, left);
  refuse_storage_type(e, right);
  const char *problem = NULL;
  if (shape_of(e, left).rank == 0 || shape_of(e, right).rank == 0)
    problem = "a scalar has no axis to multiply along; scale with '*'";
  else if (left.dtype != right.dtype)
    problem = "the dtypes differ; cast one side";
  else if (left.dtype == DTYPE_BOOL)
    problem = "cast the masks to a number type";
  if (problem)
    fail(e, "cannot multiply %s by %s: %s", describe(e, left), describe(e, right), problem);
}

Value build_matmul(Elaborator *e, Call call) {
  Value left = call.args[0], right = call.args[1];
  check_factors(e, left, right);
  DType dtype = dtype_is_float(left.dtype) ? left.dtype : dtype_computed(left.dtype);
  const Node *a = node_as(e, left, dtype), *b = node_as(e, right, dtype);
  bool is_row = a->shape->rank == 1, is_column = b->shape->rank == 1;
  if (is_row) a = with_axis(e, a, 0);
  if (is_column) b = with_axis(e, b, 1);

  const Expr *const *mk = a->shape->sizes + a->shape->rank - 2;
  const Expr *const *kn = b->shape->sizes + b->shape->rank - 2;
  if (!sizes_agree(e, mk[1], kn[0])) {
    if (report(e, "cannot multiply %s by %s: the inner sizes %s and %s differ", describe(e, left),
               describe(e, right), expr_string(e->arena, mk[1]), expr_string(e->arena, kn[0])) &&
        mk[1] == kn[1] && !is_column)
      diag_help(e->diagnostics, "did you mean to transpose the right side?");
    abandon(e);
  }
  Shape a_batch = batch_of(a), b_batch = batch_of(b),
        batch = broadcast_shapes(e, &a_batch, &b_batch);
  const Expr *inner = expr_is(mk[1], 1) ? kn[0] : mk[1];
  a = broadcast_node(e, a, matrix_shape(e, batch, mk[0], inner));
  b = broadcast_node(e, b, matrix_shape(e, batch, inner, kn[1]));

  Shape shape = matrix_shape(e, batch, mk[0], kn[1]);
  const Node *product = dtype_is_float(dtype)
                            ? add_node(e, OP_MATMUL, dtype, &shape, (const Node *[]){a, b}, 2, NULL)
                            : integer_product(e, a, b);
  unsigned added = (unsigned)(is_row | is_column << 1) << batch.rank;
  return tensor_value(reshape_node(e, product, without_axes(&shape, added)), left.dtype);
}
