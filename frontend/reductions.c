// A reduction in the graph keeps its axes and works in a wide type. So here the operand is widened,
// and afterwards a reshape drops the axes that the user did not ask to keep.
#include "frontend/elaborator.h"

static DType result_dtype(Op op, DType dtype) {
  switch (op) {
  case OP_SUM:
  case OP_PROD: return dtype_is_float(dtype) ? dtype : DTYPE_I64;
  case OP_ANY:
  case OP_ALL: return dtype == DTYPE_U8 ? DTYPE_U8 : DTYPE_BOOL; // PyTorch's oddity.
  case OP_ARGMAX:
  case OP_ARGMIN: return DTYPE_I64;
  default: return dtype;
  }
}

static DType operand_dtype(Op op, DType dtype) {
  if (op == OP_ANY || op == OP_ALL) return DTYPE_BOOL;
  if (op == OP_SUM || op == OP_PROD) dtype = result_dtype(op, dtype);
  return dtype == DTYPE_BOOL ? DTYPE_I32 : dtype_computed(dtype);
}

static bool finds_position(Op op) { return op == OP_ARGMAX || op == OP_ARGMIN; }

static Shape kept_shape(Elaborator *e, Shape shape, unsigned axes) {
  for (int axis = 0; axis < shape.rank; axis++)
    if (axes >> axis & 1) shape.sizes[axis] = constant_size(e, 1);
  return shape;
}

static const Node *reduce(Elaborator *e, Op op, Value x, unsigned axes) {
  const Node *node = node_as(e, x, operand_dtype(op, x.dtype));
  // A scalar has no axis to reduce, and a position counts through the flattened tensor.
  if (axes == 0 || (finds_position(op) && (axes & (axes - 1)))) {
    node = reshape_node(e, node, (Shape){1, {shape_elements(e->algebra, node->shape)}});
    axes = 1;
  }
  Attributes as = blank_attributes();
  as.axes = axes;
  Shape shape = kept_shape(e, *node->shape, axes);
  return add_node(e, op, finds_position(op) ? DTYPE_I64 : node->dtype, &shape, &node, 1, &as);
}

static Shape result_shape(Elaborator *e, const Shape *shape, unsigned axes, Value keepdims) {
  return as_bool(e, keepdims, "keepdims") ? kept_shape(e, *shape, axes) : without_axes(shape, axes);
}

Value build_reduction(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  refuse_storage_type(e, x);
  if (finds_position(call.op) && call.args[1].kind == VALUE_LIST)
    fail(e, "the axis must be one integer, not the list %s", describe(e, call.args[1]));
  const Shape *shape = x.node->shape;
  unsigned axes = as_axes(e, call.args[1], shape->rank);
  bool has_identity = !finds_position(call.op) && call.op != OP_MAX && call.op != OP_MIN;
  for (int axis = 0; axis < shape->rank && !has_identity; axis++)
    if (axes >> axis & 1)
      require_size(e, expr_plus(e->algebra, shape->sizes[axis], -1),
                   "axis %d of %s is empty, so it has no extreme", axis, describe(e, x));
  Shape result = result_shape(e, shape, axes, call.args[2]);
  return tensor_value(reshape_node(e, reduce(e, call.op, x, axes), result),
                      result_dtype(call.op, x.dtype));
}

Value build_peak(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  refuse_storage_type(e, x);
  unsigned axes = as_axes(e, call.args[1], x.node->shape->rank);
  Shape shape = kept_shape(e, *x.node->shape, axes);
  return tensor_value(reshape_node(e, reduce(e, OP_MAX, x, axes), shape), x.dtype);
}

Value build_squeeze(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  unsigned axes = as_axes(e, call.args[1], x.node->shape->rank);
  x.node = reshape_node(e, x.node, result_shape(e, x.node->shape, axes, call.args[2]));
  return x;
}

// Broadcasting and summing are each other's derivatives, so this is its own.
Value build_fitted(Elaborator *e, Call call) {
  Value gradient = call.args[0], x = call.args[1];
  const Shape *from = gradient.node->shape, *to = x.node->shape;
  int extra = (int)(from->rank - to->rank);
  unsigned axes = 0;
  for (int axis = 0; axis < from->rank; axis++)
    if (!expr_is(from->sizes[axis], 1) && (axis < extra || expr_is(to->sizes[axis - extra], 1)))
      axes |= 1U << axis;
  const Node *node = axes ? reduce(e, OP_SUM, gradient, axes) : gradient.node;
  if (extra > 0) node = reshape_node(e, node, without_axes(node->shape, (1U << extra) - 1));
  return tensor_value(broadcast_node(e, node, *to), x.dtype);
}
