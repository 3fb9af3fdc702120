// Indices that are data become a gather, whose table and index are broadcast to the result's shape.
#include "frontend/elaborator.h"

const Node *index_node(Elaborator *e, Value index) {
  need_operand(e, index);
  if (!dtype_is_integer(index.dtype))
    fail(e, "the index must hold integers, but it is %s", describe(e, index));
  return node_as(e, index, dtype_computed(index.dtype));
}

// The table, converted if the fill is of a higher category, and the fill in the table's dtype.
static Value filled_table(Elaborator *e, Value table, Value fill, Attributes *as) {
  table = as_tensor(e, table);
  if (table.node->shape->rank == 0)
    fail(e, "there is no axis to pick along in %s", describe(e, table));
  if (!is_given(fill)) return table;
  fill = as_known(fill);
  if (fill.kind != VALUE_NUMBER)
    fail(e, "fill must be a number known at compile time, not %s", describe(e, fill));
  DType dtype = promote((Value[]){table, fill}, 2);
  as->gather.has_fill = true;
  as->gather.fill = scalar_cast(fill.number, fill.dtype, dtype);
  if (!dtype_is_float(dtype) && as->gather.fill.integer != fill.number.integer)
    fail(e, "the fill %s does not fit in %s", describe(e, fill), dtype_name(dtype));
  return tensor_value(node_as(e, table, dtype), dtype);
}

static const Node *gather(Elaborator *e, const Node *table, const Node *index,
                          const Attributes *as) {
  return add_node(e, OP_GATHER, table->dtype, index->shape, (const Node *[]){table, index}, 2, as);
}

Value build_take(Elaborator *e, Call call) {
  Attributes as = blank_attributes();
  Value table = filled_table(e, call.args[0], call.args[2], &as);
  const Node *index = index_node(e, call.args[1]);
  const Shape *whole = table.node->shape;
  int axis = as_axis(e, call.args[3], whole->rank);
  bool is_scalar = index->shape->rank == 0;
  // The index's axes stand in place of the table's one, and the gather runs along the last of them.
  const Expr *one = constant_size(e, 1);
  Shape padded = is_scalar ? (Shape){1, {one}} : *index->shape, shape = padded, spread = *whole;
  as.gather.axis = axis + (int)shape.rank - 1;
  for (int i = 1; i < shape.rank; i++) insert_axis(e, &spread, axis, one);
  for (int other = 0; other < whole->rank; other++) {
    if (other == axis) continue;
    int place = other < axis ? other : (int)shape.rank;
    insert_axis(e, &padded, place, one);
    insert_axis(e, &shape, place, whole->sizes[other]);
  }
  index = broadcast_node(e, reshape_node(e, index, padded), shape);
  Shape stretched = shape;
  stretched.sizes[as.gather.axis] = whole->sizes[axis];
  const Node *picked =
      gather(e, broadcast_node(e, reshape_node(e, table.node, spread), stretched), index, &as);
  return tensor_value(reshape_node(e, picked, without_axes(&shape, (unsigned)is_scalar << axis)),
                      table.dtype);
}

void require_index_along(Elaborator *e, Value x, Value index, int axis) {
  Shape shape = shape_of(e, index);
  if (shape.rank != x.node->shape->rank)
    fail(e, "the index must have the rank of %s, but it is %s; add an axis as in index[:, None]",
         describe(e, x), describe(e, index));
  for (int other = 0; other < shape.rank; other++)
    if (other != axis && shape.sizes[other] != x.node->shape->sizes[other])
      require_size(e, expr_sub(e->algebra, x.node->shape->sizes[other], shape.sizes[other]),
                   "the index, %s, is longer than %s on axis %d", describe(e, index),
                   describe(e, x), other);
}

Value build_take_along(Elaborator *e, Call call) {
  Attributes as = blank_attributes();
  Value x = filled_table(e, call.args[0], call.args[3], &as);
  const Node *index = index_node(e, call.args[1]), *table = x.node;
  as.gather.axis = as_axis(e, call.args[2], table->shape->rank);
  require_index_along(e, x, call.args[1], as.gather.axis);
  // On the other axes the index may be shorter than the table, as in torch.gather.
  for (int axis = 0; axis < index->shape->rank; axis++)
    if (axis != as.gather.axis)
      table = slice_node(e, table, axis, constant_size(e, 0), 1, index->shape->sizes[axis]);
  return tensor_value(gather(e, table, index, &as), x.dtype);
}
