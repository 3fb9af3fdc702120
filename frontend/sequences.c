// Functions of an element's neighbours along one axis: scans, and sliding windows.
#include <inttypes.h>

#include "frontend/elaborator.h"

// The arguments are the terms, and then the axis and the direction.
Value build_scan(Elaborator *e, Call call) {
  int count = op_info(call.op)->arity;
  Value terms[2];
  Shape shape = {0};
  for (int i = 0; i < count; i++) {
    terms[i] = as_tensor(e, call.args[i]);
    refuse_storage_type(e, terms[i]);
    shape = broadcast_shapes(e, &shape, terms[i].node->shape);
  }
  if (!shape.rank) fail(e, "there is no axis to scan along in %s", describe(e, terms[0]));
  Attributes as = blank_attributes();
  as.scan.axis = as_axis(e, call.args[count], shape.rank);
  as.scan.backwards = as_bool(e, call.args[count + 1], "reverse");
  DType dtype = promote(call.args, count);
  if ((call.op == OP_CUMSUM || call.op == OP_CUMPROD) && !dtype_is_float(dtype)) dtype = DTYPE_I64;
  DType wide = dtype == DTYPE_BOOL ? DTYPE_I32 : dtype_computed(dtype);
  const Node *args[2];
  for (int i = 0; i < count; i++)
    args[i] = broadcast_node(e, node_as(e, call.args[i], wide), shape);
  return tensor_value(add_node(e, call.op, wide, &shape, args, count, &as), dtype);
}

Value build_windows(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  Shape shape = *x.node->shape;
  if (!shape.rank) fail(e, "there is no axis to slide along in %s", describe(e, x));
  const Expr *size = as_extent(e, call.args[1], "a window's size");
  Attributes as = blank_attributes();
  int axis = as.windows.axis = as_axis(e, call.args[2], shape.rank);
  int64_t step = as.windows.step = as_integer(e, call.args[3], "the step");
  if (step <= 0) fail(e, "the step must be positive, not %" PRId64, step);
  const Expr *slack = expr_sub(e->algebra, shape.sizes[axis], size);
  require_size(e, slack, "a window of %s is longer than axis %d of %s", expr_string(e->arena, size),
               axis, describe(e, x));
  shape.sizes[axis] = expr_plus(e->algebra, expr_div(e->algebra, slack, constant_size(e, step)), 1);
  if (expr_is(shape.sizes[axis], 1)) as.windows.step = 1;
  insert_axis(e, &shape, (int)shape.rank, size);
  x.node = add_node(e, OP_WINDOWS, x.node->dtype, &shape, &x.node, 1, &as);
  return x;
}
