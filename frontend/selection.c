// topk. A node has one result, so the values and their positions are two nodes, which a kernel that
// has both makes from one selection.
#include "frontend/elaborator.h"

Value build_topk(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  refuse_storage_type(e, x);
  Shape shape = *x.node->shape;
  if (!shape.rank) fail(e, "there is no axis to select along in %s", describe(e, x));
  const Expr *k = as_extent(e, call.args[1], "k");
  int axis = as_axis(e, call.args[2], shape.rank);
  const Expr *length = shape.sizes[axis];
  const char *wanted = expr_string(e->arena, k);
  require_size(e, expr_sub(e->algebra, length, k), "k is %s, but axis %d of %s has only %s", wanted,
               axis, describe(e, x), expr_string(e->arena, length));
  require_size(e, expr_sub(e->algebra, constant_size(e, MOST_SELECTED), k),
               "k is %s, but the limit is 1,024", wanted);
  require_size(e, expr_sub(e->algebra, constant_size(e, LONGEST_SELECTED_AXIS), length),
               "axis %d of %s is longer than 2,147,483,647, which is the limit", axis,
               describe(e, x));
  shape.sizes[axis] = k;
  Attributes as = blank_attributes();
  as.axes = 1U << axis;
  const Node *terms = node_as(e, x, x.dtype == DTYPE_BOOL ? DTYPE_I32 : dtype_computed(x.dtype));
  const Node *values = add_node(e, OP_TOPK, terms->dtype, &shape, &terms, 1, &as);
  Value results[] = {
      rounded(e, tensor_value(values, x.dtype)),
      tensor_value(add_node(e, OP_ARGTOPK, DTYPE_I64, &shape, &terms, 1, &as), DTYPE_I64)};
  return list_value(e, results, COUNT_OF(results));
}
