// The functions that rearrange elements and compute nothing.
#include <inttypes.h>

#include "frontend/elaborator.h"

// Gives the one size that was written as -1 its value.
static void infer_size(Elaborator *e, Shape *shape, Value x, const Expr *elements) {
  const Expr **missing = NULL, *others = constant_size(e, 1);
  for (const Expr **size = shape->sizes; size < shape->sizes + shape->rank; size++) {
    if (!*size && missing) fail(e, "only one size may be -1");
    if (*size)
      others = checked_size(e, expr_mul(e->algebra, others, *size));
    else
      missing = size;
  }
  if (!missing) return;
  if (expr_is(others, 0)) fail(e, "beside a size of 0, -1 could be any size");
  *missing = expr_exact_div(e->algebra, elements, others);
  if (*missing) return;
  if (tuned_value(e, expr_mod(e->algebra, elements, others)) != 0)
    fail(e, "the %s elements of %s do not divide by %s", expr_string(e->arena, elements),
         describe(e, x), expr_string(e->arena, others));
  *missing = expr_div(e->algebra, elements, others);
}

Value build_reshape(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  Shape shape = as_shape(e, call.args[1], true);
  const Expr *before = shape_elements(e->algebra, x.node->shape);
  infer_size(e, &shape, x, before);
  check_elements(e, &shape);
  const Expr *after = shape_elements(e->algebra, &shape);
  if (!sizes_agree(e, before, after))
    fail(e, "%s has %s elements, but the shape %s holds %s", describe(e, x),
         expr_string(e->arena, before), shape_string(e->arena, &shape),
         expr_string(e->arena, after));
  x.node = reshape_node(e, x.node, shape);
  return x;
}

Value build_transpose(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  int64_t rank = x.node->shape->rank;
  int a = as_axis(e, call.args[1], rank), b = as_axis(e, call.args[2], rank), order[MAX_RANK];
  for (int axis = 0; axis < MAX_RANK; axis++) order[axis] = axis == a ? b : axis == b ? a : axis;
  x.node = permute_node(e, x.node, order);
  return x;
}

Value build_permute(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]), axes = call.args[1];
  int64_t rank = x.node->shape->rank;
  if (axes.kind != VALUE_LIST || axes.count != rank)
    fail(e, "the axes must list all %" PRId64 " axes of %s, but they are %s", rank, describe(e, x),
         describe(e, axes));
  as_axes(e, axes, rank); // Refuses a repeat.
  int order[MAX_RANK];
  for (int axis = 0; axis < rank; axis++) order[axis] = as_axis(e, axes.items[axis], rank);
  x.node = permute_node(e, x.node, order);
  return x;
}

Value build_broadcast(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  const Shape *from = x.node->shape;
  Shape shape = as_shape(e, call.args[1], true);
  bool fits = shape.rank >= from->rank;
  for (int64_t axis = 0, own = from->rank - shape.rank; fits && axis < shape.rank; axis++, own++) {
    if (!shape.sizes[axis] && own >= 0) shape.sizes[axis] = from->sizes[own];
    fits = shape.sizes[axis] && (own < 0 || expr_is(from->sizes[own], 1) ||
                                 sizes_agree(e, from->sizes[own], shape.sizes[axis]));
  }
  if (!fits) fail(e, "cannot stretch %s to %s", describe(e, x), describe(e, call.args[1]));
  x.node = broadcast_node(e, x.node, shape);
  return x;
}

static Value join(Elaborator *e, Call call, bool on_new_axis) {
  Value list = call.args[0];
  if (list.kind != VALUE_LIST || list.count == 0)
    fail(e, "expected a list of tensors, such as [a, b], not %s", describe(e, list));
  Value *parts = NEW_ARRAY(e->brief, Value, list.count);
  for (int i = 0; i < list.count; i++) parts[i] = as_tensor(e, list.items[i]);
  DType dtype = promote(parts, list.count);
  Shape first = *parts[0].node->shape;
  int axis = as_axis(e, call.args[1], first.rank + on_new_axis);

  const Node **nodes = NEW_ARRAY(e->brief, const Node *, list.count);
  const Expr *total = constant_size(e, 0);
  Shape shape = first;
  for (int i = 0; i < list.count; i++) {
    const Shape *own = parts[i].node->shape;
    bool fits = own->rank == first.rank;
    for (int other = 0; fits && other < own->rank; other++)
      fits =
          (other == axis && !on_new_axis) || sizes_agree(e, own->sizes[other], first.sizes[other]);
    if (!fits)
      fail(e, "the parts must have one shape%s, but they include %s and %s",
           on_new_axis ? "" : " apart from the joined axis", describe(e, parts[0]),
           describe(e, parts[i]));
    shape = first;
    if (!on_new_axis) shape.sizes[axis] = own->sizes[axis];
    nodes[i] = broadcast_node(e, node_as(e, parts[i], dtype), shape);
    if (on_new_axis) insert_axis(e, &shape, axis, constant_size(e, 1));
    nodes[i] = reshape_node(e, nodes[i], shape);
    total = expr_add(e->algebra, total, shape.sizes[axis]);
  }
  Attributes as = blank_attributes();
  as.axis = axis;
  shape.sizes[axis] = total;
  return tensor_value(add_node(e, OP_CONCAT, dtype, &shape, nodes, list.count, &as), dtype);
}

Value build_concat(Elaborator *e, Call call) { return join(e, call, false); }
Value build_stack(Elaborator *e, Call call) { return join(e, call, true); }

Value build_along(Elaborator *e, Call call) {
  Value vector = call.args[0];
  int64_t rank = shape_of(e, call.args[1]).rank;
  Shape shape = *vector.node->shape;
  for (int axis = as_axis(e, call.args[2], rank) + 1; axis < rank; axis++)
    insert_axis(e, &shape, 1, constant_size(e, 1));
  vector.node = reshape_node(e, vector.node, shape);
  return vector;
}
