// Writing at indices that are data. Both forms become one primitive, whose index and values have
// one shape.
#include "frontend/elaborator.h"

enum { X, INDEX, VALUES, AXIS, ADDS };

static Value destination(Elaborator *e, Call call, int *axis) {
  Value x = as_tensor(e, call.args[X]);
  if (!x.node->shape->rank) fail(e, "there is no axis to put along in %s", describe(e, x));
  *axis = as_axis(e, call.args[AXIS], x.node->shape->rank);
  return x;
}

static const Node *values_node(Elaborator *e, Value values, DType dtype, Shape shape) {
  const Node *node = node_as(e, rounded(e, values), dtype);
  bool fits = node->shape->rank <= shape.rank;
  for (int back = 1; fits && back <= node->shape->rank; back++) {
    const Expr *size = node->shape->sizes[node->shape->rank - back];
    fits = expr_is(size, 1) || sizes_agree(e, size, shape.sizes[shape.rank - back]);
  }
  if (!fits)
    fail(e, "the values, %s, do not broadcast to the shape that the index selects, %s",
         describe(e, values), shape_string(e->arena, &shape));
  return broadcast_node(e, node, shape);
}

static Value put(Elaborator *e, Call call, Value x, const Node *index, const Node *values,
                 int axis) {
  bool adds = as_bool(e, call.args[ADDS], "add");
  if (adds) refuse_storage_type(e, x);
  Attributes as = blank_attributes();
  as.axis = axis;
  const Node *args[] = {node_as(e, rounded(e, x), x.dtype), index, values};
  return tensor_value(add_node(e, adds ? OP_PUT_ADD : OP_PUT, x.dtype, x.node->shape, args, 3, &as),
                      x.dtype);
}

Value build_put(Elaborator *e, Call call) {
  int axis;
  Value x = destination(e, call, &axis);
  const Node *index = index_node(e, call.args[INDEX]);
  // The index's axes take the place of `axis`, and then become one.
  Shape selected = without_axes(x.node->shape, 1U << axis), flat = *x.node->shape, line = flat;
  for (int i = 0; i < index->shape->rank; i++)
    insert_axis(e, &selected, axis + i, index->shape->sizes[i]);
  for (int i = 0; i < line.rank; i++) line.sizes[i] = constant_size(e, 1);
  flat.sizes[axis] = line.sizes[axis] = shape_elements(e->algebra, index->shape);
  const Node *values = reshape_node(e, values_node(e, call.args[VALUES], x.dtype, selected), flat);
  return put(e, call, x, broadcast_node(e, reshape_node(e, index, line), flat), values, axis);
}

Value build_put_along(Elaborator *e, Call call) {
  int axis;
  Value x = destination(e, call, &axis);
  const Node *index = index_node(e, call.args[INDEX]);
  require_index_along(e, x, call.args[INDEX], axis);
  return put(e, call, x, index, values_node(e, call.args[VALUES], x.dtype, *index->shape), axis);
}
