// The graph has nothing implicit in it, so here the language's conversions and broadcasting are
// spelled out as nodes, each marked with the operator that needed it.
#include <string.h>

#include "frontend/elaborator.h"

static const Operator *current_origin(Elaborator *e) {
  if (e->origin) return e->origin;
  // Outside an operator, the only work is to make a tensor of a number that is an output.
  const char *name = e->operation ? e->operation->function->name : "output";
  return e->origin = graph_operator(e->graph, name + (name[0] == '_'), e->span);
}

const Node *add_node(Elaborator *e, Op op, DType dtype, const Shape *shape, const Node *const *args,
                     int arg_count, const Attributes *as) {
  if (!op_is(op, CLASS_ELEMENTWISE)) check_elements(e, shape);
  Node node = {.op = op, .dtype = dtype, .arg_count = arg_count, .args = args, .shape = shape};
  memset(&node.as, 0, sizeof node.as);
  if (as) memcpy(&node.as, as, sizeof node.as);
  if (e->is_dry_run && e->operation) return dry_run_node(e, &node);
  if (op != OP_INPUT && op != OP_CONSTANT && op != OP_SIZE) node.origin = current_origin(e);
  return graph_add(e->graph, &node);
}

static const Node *constant_node(Elaborator *e, DType dtype, Scalar value) {
  Attributes as = blank_attributes();
  as.constant = value;
  return add_node(e, OP_CONSTANT, dtype, &(Shape){0}, NULL, 0, &as);
}

static const Node *cast_node(Elaborator *e, const Node *node, DType dtype, bool implicit) {
  if (node->dtype == dtype) return node;
  Attributes as = blank_attributes();
  as.implicit = implicit;
  return add_node(e, OP_CAST, dtype, node->shape, &node, 1, &as);
}

// A narrow type converts only to and from the type that holds it, except that a float goes straight
// to a narrow integer, where it must saturate.
static const Node *convert(Elaborator *e, const Node *node, DType dtype, bool implicit) {
  if (node->dtype == dtype) return node;
  node = cast_node(e, node, dtype_computed(node->dtype), false);
  if (dtype_is_float(dtype)) node = cast_node(e, node, dtype_computed(dtype), false);
  return cast_node(e, node, dtype, implicit && dtype_is_narrow(dtype) && dtype_is_float(dtype));
}

const Node *node_as(Elaborator *e, Value value, DType dtype) {
  need_operand(e, value);
  if (value.kind == VALUE_TENSOR) return convert(e, value.node, dtype, false);
  if (value.kind == VALUE_NUMBER) {
    if (value.is_wrapped && dtype_is_float(dtype))
      report_warning(
          e, "an integer here overflowed 64 bits and wrapped to %s; a float such as 1e20 would not",
          describe(e, value));
    return constant_node(e, dtype, scalar_cast(value.number, value.dtype, dtype));
  }
  Attributes as = blank_attributes();
  as.size = value.size;
  return convert(e, add_node(e, OP_SIZE, DTYPE_I64, &(Shape){0}, NULL, 0, &as), dtype, false);
}

Value rounded(Elaborator *e, Value value) {
  for (int i = 0; value.kind == VALUE_LIST && i < value.count; i++)
    ((Value *)value.items)[i] = rounded(e, value.items[i]);
  if (value.kind == VALUE_TENSOR) value.node = convert(e, value.node, value.dtype, true);
  return value;
}

static bool same_shape(const Shape *a, const Shape *b) {
  return a->rank == b->rank && memcmp(a->sizes, b->sizes, sizeof a->sizes[0] * a->rank) == 0;
}

const Node *reshape_node(Elaborator *e, const Node *node, Shape shape) {
  if (same_shape(node->shape, &shape)) return node;
  return add_node(e, OP_RESHAPE, node->dtype, &shape, &node, 1, NULL);
}

const Node *permute_node(Elaborator *e, const Node *node, const int *order) {
  Attributes as = blank_attributes();
  Shape shape = *node->shape;
  bool moves = false;
  for (int axis = 0; axis < shape.rank; axis++) {
    as.order[axis] = (signed char)order[axis];
    shape.sizes[axis] = node->shape->sizes[order[axis]];
    moves |= order[axis] != axis;
  }
  return moves ? add_node(e, OP_PERMUTE, node->dtype, &shape, &node, 1, &as) : node;
}

const Node *slice_node(Elaborator *e, const Node *node, int axis, const Expr *start, int64_t step,
                       const Expr *length) {
  if (step > 0 && length == node->shape->sizes[axis]) return node;
  Attributes as = blank_attributes();
  as.slice.start = start;
  as.slice.step = step;
  as.slice.axis = axis;
  Shape shape = *node->shape;
  shape.sizes[axis] = length;
  return add_node(e, OP_SLICE, node->dtype, &shape, &node, 1, &as);
}

const Node *broadcast_node(Elaborator *e, const Node *node, Shape shape) {
  Shape padded = *node->shape;
  while (padded.rank < shape.rank) insert_axis(e, &padded, 0, constant_size(e, 1));
  node = reshape_node(e, node, padded);
  // A size that is only required to agree is respelled, by a slice that cuts nothing.
  for (int axis = 0; axis < shape.rank; axis++)
    if (!expr_is(padded.sizes[axis], 1))
      node = slice_node(e, node, axis, constant_size(e, 0), 1, shape.sizes[axis]);
  if (same_shape(node->shape, &shape)) return node;
  return add_node(e, OP_BROADCAST, node->dtype, &shape, &node, 1, NULL);
}

// Whether `part` is `whole` with some axes left out, as a reduction leaves them out.
static bool lost_axes(const Shape *part, const Shape *whole) {
  int found = 0;
  for (int axis = 0; axis < whole->rank && found < part->rank; axis++)
    found += whole->sizes[axis] == part->sizes[found];
  return found == part->rank && part->rank < whole->rank;
}

static _Noreturn void refuse_broadcast(Elaborator *e, const Shape *a, const Shape *b,
                                       const Expr *one, const Expr *other) {
  if (!report(e, "cannot broadcast %s with %s: the sizes %s and %s differ",
              shape_string(e->arena, a), shape_string(e->arena, b), expr_string(e->arena, one),
              expr_string(e->arena, other)))
    abandon(e);
  if (lost_axes(a, b) || lost_axes(b, a))
    diag_help(e->diagnostics, "shapes line up at their last axes; keep a reduced axis with "
                              "keepdims=true, or add one as in v[:, None]");
  else if (tuned_value(e, one) == tuned_value(e, other))
    diag_help(e->diagnostics, "a dynamic dim may take any value, so it matches only itself and 1");
  abandon(e);
}

Shape broadcast_shapes(Elaborator *e, const Shape *a, const Shape *b) {
  Shape shape = a->rank > b->rank ? *a : *b;
  for (int back = 1; back <= a->rank && back <= b->rank; back++) {
    const Expr *one = a->sizes[a->rank - back], *other = b->sizes[b->rank - back];
    if (!expr_is(one, 1) && !expr_is(other, 1) && !sizes_agree(e, one, other))
      refuse_broadcast(e, a, b, one, other);
    shape.sizes[shape.rank - back] = expr_is(one, 1) ? other : one;
  }
  return shape;
}

void insert_axis(Elaborator *e, Shape *shape, int axis, const Expr *size) {
  if (shape->rank == MAX_RANK) fail(e, "this needs a rank above %d, which is the limit", MAX_RANK);
  for (int64_t at = shape->rank++; at > axis; at--) shape->sizes[at] = shape->sizes[at - 1];
  shape->sizes[axis] = size;
}

Shape without_axes(const Shape *shape, unsigned axes) {
  Shape kept = {0};
  for (int axis = 0; axis < shape->rank; axis++)
    if (!(axes >> axis & 1)) kept.sizes[kept.rank++] = shape->sizes[axis];
  return kept;
}
