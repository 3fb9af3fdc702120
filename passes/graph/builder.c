#include "passes/graph/builder.h"

#include <string.h>

#include "ir/tensor.h"

Attributes no_attributes(void) {
  Attributes as;
  memset(&as, 0, sizeof as);
  return as;
}

const Node *graph_node(GraphBuilder *b, Op op, DType dtype, Shape shape, Attributes as, int count,
                       const Node *const *args) {
  Node node = {.op = op, .dtype = dtype, .shape = &shape, .arg_count = count, .args = args};
  memcpy(&node.as, &as, sizeof as);
  if (op != OP_CONSTANT && op != OP_SIZE) node.origin = b->origin;
  return graph_add(b->graph, &node);
}

static const Node *unary(GraphBuilder *b, Op op, const Node *node, Shape shape, Attributes as) {
  return graph_node(b, op, node->dtype, shape, as, 1, &node);
}

const Node *graph_pin(GraphBuilder *b, const char *name, const Node *node) {
  if (op_is(node->op, CLASS_VIEW)) node = unary(b, OP_COPY, node, *node->shape, no_attributes());
  ARRAY_PUSH(b->graph->arena, *b->pinned, node);
  if (name) graph_name(b->graph, node, name);
  return node;
}

DType counting_type(const Expr *most) {
  return expr_is_constant(most) && most->constant < INT32_MAX / 2 ? DTYPE_I32 : DTYPE_I64;
}

Shape shape_with(Shape shape, int axis, const Expr *size) {
  shape.sizes[axis] = size;
  return shape;
}

static Shape ones_like(const GraphBuilder *b, Shape shape) {
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = expr_constant(b->graph->algebra, 1);
  return shape;
}

const Node *graph_number(GraphBuilder *b, DType dtype, int64_t number) {
  Attributes as = no_attributes();
  as.constant = scalar_cast((Scalar){.integer = number}, DTYPE_I64, dtype);
  return graph_node(b, OP_CONSTANT, dtype, (Shape){0}, as, 0, NULL);
}

const Node *graph_size(GraphBuilder *b, DType dtype, const Expr *size) {
  if (expr_is_constant(size)) return graph_number(b, dtype, size->constant);
  Attributes as = no_attributes();
  as.size = size;
  return graph_cast(b, graph_node(b, OP_SIZE, DTYPE_I64, (Shape){0}, as, 0, NULL), dtype);
}

const Node *graph_positions(GraphBuilder *b, DType dtype, Shape shape, int axis) {
  const Expr *size = shape.sizes[axis];
  const Node *iota =
      graph_node(b, OP_IOTA, DTYPE_I64, (Shape){1, {size}}, no_attributes(), 0, NULL);
  return graph_reshape(b, graph_cast(b, iota, dtype), shape_with(ones_like(b, shape), axis, size));
}

const Node *graph_cast(GraphBuilder *b, const Node *node, DType dtype) {
  if (node->dtype == dtype) return node;
  Attributes as = no_attributes();
  as.implicit = true;
  return graph_node(b, OP_CAST, dtype, *node->shape, as, 1, &node);
}

// Takes the sizes of `other` where it has 1.
static Shape stretched(Shape shape, const Shape *other) {
  if (!shape.rank) return *other;
  for (int axis = 0; axis < other->rank; axis++)
    if (expr_is(shape.sizes[axis], 1)) shape.sizes[axis] = other->sizes[axis];
  return shape;
}

const Node *graph_apply(GraphBuilder *b, Op op, const Node *const *args) {
  const OpInfo *info = op_info(op);
  const Node *spread[3];
  Shape shape = {0};
  for (int i = 0; i < info->arity; i++) shape = stretched(shape, args[i]->shape);
  for (int i = 0; i < info->arity; i++) spread[i] = graph_broadcast(b, args[i], shape);
  DType dtype = info->gives == GIVES_BOOL ? DTYPE_BOOL : args[info->arity - 1]->dtype;
  return graph_node(b, op, dtype, shape, no_attributes(), info->arity, spread);
}

const Node *graph_plus(GraphBuilder *b, const Node *node, int64_t number) {
  return APPLY(b, ADD, node, graph_number(b, node->dtype, number));
}

const Node *graph_sum(GraphBuilder *b, const Node *node, int axis) {
  if (expr_is(node->shape->sizes[axis], 1)) return node;
  Attributes as = no_attributes();
  as.axes = 1U << axis;
  return unary(b, OP_SUM, node, shape_with(*node->shape, axis, expr_constant(b->graph->algebra, 1)),
               as);
}

static const Node *view(GraphBuilder *b, Op op, const Node *node, Shape shape) {
  return node->shape == graph_shape(b->graph, shape) ? node
                                                     : unary(b, op, node, shape, no_attributes());
}

const Node *graph_reshape(GraphBuilder *b, const Node *node, Shape shape) {
  return view(b, OP_RESHAPE, node, shape);
}

const Node *graph_broadcast(GraphBuilder *b, const Node *node, Shape shape) {
  if (!node->shape->rank) node = graph_reshape(b, node, ones_like(b, shape));
  return view(b, OP_BROADCAST, node, shape);
}

const Node *graph_swap_axes(GraphBuilder *b, const Node *node, int one, int other) {
  if (one == other) return node;
  Shape shape = *node->shape;
  Attributes as = no_attributes();
  for (int axis = 0; axis < shape.rank; axis++) {
    int from = axis == one ? other : axis == other ? one : axis;
    as.order[axis] = (signed char)from;
    shape.sizes[axis] = node->shape->sizes[from];
  }
  return unary(b, OP_PERMUTE, node, shape, as);
}

const Node *graph_slice(GraphBuilder *b, const Node *node, int axis, const Expr *start,
                        const Expr *length) {
  if (length == node->shape->sizes[axis]) return node;
  Attributes as = no_attributes();
  as.slice.start = start;
  as.slice.step = 1;
  as.slice.axis = axis;
  return unary(b, OP_SLICE, node, shape_with(*node->shape, axis, length), as);
}

const Node *graph_pad(GraphBuilder *b, const Node *node, int axis, const Expr *length) {
  const Expr *more = expr_sub(b->graph->algebra, length, node->shape->sizes[axis]);
  if (expr_is(more, 0)) return node;
  Attributes as = no_attributes();
  as.axis = axis;
  const Node *pieces[] = {node, graph_broadcast(b, graph_number(b, node->dtype, 0),
                                                shape_with(*node->shape, axis, more))};
  return graph_node(b, OP_CONCAT, node->dtype, shape_with(*node->shape, axis, length), as, 2,
                    pieces);
}

const Node *graph_gather(GraphBuilder *b, const Node *table, const Node *positions, int axis) {
  Shape shape =
      shape_with(stretched(*positions->shape, table->shape), axis, positions->shape->sizes[axis]);
  Attributes as = no_attributes();
  as.gather.axis = axis;
  as.gather.has_fill = true;
  const Node *args[] = {
      graph_broadcast(b, table, shape_with(shape, axis, table->shape->sizes[axis])),
      graph_broadcast(b, positions, shape)};
  return graph_node(b, OP_GATHER, table->dtype, shape, as, 2, args);
}

const Node *graph_update(GraphBuilder *b, const Node *old, Shape shape, const Node *slots,
                         const Node *values, Update how) {
  Shape each = stretched(*slots->shape, values->shape);
  Attributes as = no_attributes();
  as.update = how;
  const Node *args[] = {graph_broadcast(b, slots, each), graph_broadcast(b, values, each), old};
  return graph_pin(
      b, NULL, graph_node(b, OP_UPDATE, (old ? old : values)->dtype, shape, as, old ? 3 : 2, args));
}

const Node *graph_fresh_copy(GraphBuilder *b, const Node *node) {
  Attributes as = no_attributes();
  // The number keeps two copies of one node apart, and leaves `coarse` false.
  as.slice.step = b->graph->nodes.count;
  return graph_pin(b, NULL, unary(b, OP_COPY, node, *node->shape, as));
}
