// One walk in topological order copies the live nodes into a new graph, each through a few small
// rewrites. None changes a bit of any result, and none moves work from one operator to another, so
// every --fuse level starts from the same program. A second walk drops what the rewrites orphaned.
#include <math.h>
#include <string.h>

#include "ir/interpreter.h"
#include "passes/passes.h"

static Node blank_node(Op op, DType dtype, const Shape *shape, const Operator *origin) {
  Node node;
  memset(&node, 0, sizeof node);
  node.op = op;
  node.dtype = dtype;
  node.shape = shape;
  node.origin = origin;
  return node;
}

// A node with the dtype and origin of `model`.
static const Node *add_like(Graph *graph, const Node *model, Op op, const Shape *shape,
                            const Node *a, const Node *b) {
  Node node = blank_node(op, model->dtype, shape, model->origin);
  const Node *args[] = {a, b};
  node.args = args;
  node.arg_count = b ? 2 : 1;
  return graph_add(graph, &node);
}

// A tensor like `model` with one value throughout.
static const Node *filled(Graph *graph, const Node *model, Scalar value) {
  Shape ones = {0};
  Node constant = blank_node(OP_CONSTANT, model->dtype, &ones, NULL);
  constant.as.constant = value;
  const Node *node = graph_add(graph, &constant);
  while (ones.rank < model->shape->rank) ones.sizes[ones.rank++] = expr_constant(graph->algebra, 1);
  if (ones.rank) node = add_like(graph, model, OP_RESHAPE, &ones, node, NULL);
  if (node->shape == model->shape) return node;
  return add_like(graph, model, OP_BROADCAST, model->shape, node, NULL);
}

// The one value that a tensor holds throughout, or NULL. `filled` makes all such tensors.
static const Scalar *uniform_value(const Node *node) {
  if (node->op == OP_BROADCAST) node = node->args[0];
  if (node->op == OP_RESHAPE) node = node->args[0];
  return node->op == OP_CONSTANT ? &node->as.constant : NULL;
}

static Scalar scalar_of(DType dtype, double number) {
  return scalar_cast((Scalar){.real = number}, DTYPE_F64, dtype);
}

// Compared as bits, so that 0 and -0 differ.
static bool holds(const Node *node, double number) {
  const Scalar *value = uniform_value(node);
  return value && value->integer == scalar_of(node->dtype, number).integer;
}

static bool is_empty(const Node *node) {
  for (int axis = 0; axis < node->shape->rank; axis++)
    if (expr_is(node->shape->sizes[axis], 0)) return true;
  return false;
}

// f64 has over twice the precision of f32, so rounding its sum, product, quotient or root gives the
// correctly rounded f32. An op that rounds in several steps is left to the device.
static const Node *fold_constants(Graph *graph, const Node *node) {
  Scalar args[3];
  for (int i = 0; i < node->arg_count; i++) {
    const Scalar *value = uniform_value(node->args[i]);
    if (!value) return NULL;
    args[i] = *value;
  }
  DType operands = node->args[node->arg_count - 1]->dtype;
  if (node->op == OP_CAST) return filled(graph, node, scalar_cast(args[0], operands, node->dtype));
  if (node->op == OP_BITCAST) {
    Scalar bits = scalar_bitcast(args[0], operands, node->dtype);
    // Generated code spells every NaN alike.
    return dtype_is_float(node->dtype) && isnan(bits.real) ? NULL : filled(graph, node, bits);
  }
  if (operands == DTYPE_F32 && (node->op == OP_FMA || node->op == OP_FLOORDIV)) return NULL;
  Scalar result = evaluate_op(node->op, operands, args);
  return filled(graph, node, node->dtype == DTYPE_F32 ? scalar_of(DTYPE_F32, result.real) : result);
}

// Division by a power of two is multiplication by its reciprocal, if that is a normal number.
static const Node *divide_by_multiplying(Graph *graph, const Node *node) {
  const Scalar *divisor = uniform_value(node->args[1]);
  int exponent;
  if (!divisor || fabs(frexp(divisor->real, &exponent)) != 0.5) return NULL;
  double reciprocal = 1 / divisor->real;
  if (!(node->dtype == DTYPE_F32 ? isnormal((float)reciprocal) : isnormal(reciprocal))) return NULL;
  const Node *factor = filled(graph, node, (Scalar){.real = reciprocal});
  return add_like(graph, node, OP_MUL, node->shape, node->args[0], factor);
}

// An operator whose arithmetic has vanished leaves a widening and a rounding that cancel.
static const Node *cancel_casts(const Node *node) {
  const Node *widened = node->args[0];
  if (widened->dtype == node->dtype) return widened;
  if (widened->op != OP_CAST || widened->origin != node->origin) return NULL;
  bool restores = widened->args[0]->dtype == node->dtype && node->dtype != DTYPE_F8E5M2 &&
                  widened->dtype == dtype_computed(node->dtype);
  return restores ? widened->args[0] : NULL;
}

static const Node *simplify_elementwise(Graph *graph, const Node *node) {
  const Node *folded = fold_constants(graph, node);
  if (folded) return folded;
  const Node *a = node->args[0], *b = node->args[node->arg_count > 1];
  switch (node->op) {
  case OP_CAST: return cancel_casts(node);
  // Adding 0 would turn -0 into 0. An integer's -0 is its 0.
  case OP_ADD:
  case OP_OR:
  case OP_XOR: return holds(b, -0.0) ? a : holds(a, -0.0) ? b : NULL;
  case OP_SUB:
  case OP_SHL:
  case OP_SHR: return holds(b, 0) ? a : NULL;
  case OP_MUL: return holds(b, 1) ? a : holds(a, 1) ? b : NULL;
  case OP_DIV: return holds(b, 1) ? a : divide_by_multiplying(graph, node);
  case OP_SELECT: return holds(a, 1) ? b : holds(a, 0) ? node->args[2] : NULL;
  default: return NULL;
  }
}

static const Node *simplify_reduction(Graph *graph, const Node *node) {
  const Node *x = node->args[0];
  if (is_empty(x)) {
    double identity = node->op == OP_PROD || node->op == OP_ALL ? 1
                      : node->op == OP_CENTRE                   ? NAN
                      : node->op == OP_MAX                      ? -INFINITY
                      : node->op == OP_MIN                      ? INFINITY
                                                                : 0;
    return filled(graph, node, scalar_of(node->dtype, identity));
  }
  if (x->shape != node->shape) return NULL;
  Scalar zero = scalar_of(node->dtype, 0);
  if (node->op == OP_ARGMAX || node->op == OP_ARGMIN) return filled(graph, node, zero);
  if (node->op != OP_SUM || !dtype_is_float(node->dtype)) return x;
  // The sum of a lone -0 is 0.
  return add_like(graph, node, OP_ADD, node->shape, x, filled(graph, node, zero));
}

static const Node *simplify_selection(Graph *graph, const Node *node) {
  const Node *x = node->args[0];
  if (!is_empty(x) && !expr_is(x->shape->sizes[__builtin_ctz(node->as.axes)], 1)) return NULL;
  if (is_empty(x) || node->op == OP_ARGTOPK) return filled(graph, node, scalar_of(node->dtype, 0));
  // A dynamic k may be 0.
  return x->shape == node->shape ? x : add_like(graph, node, OP_BROADCAST, node->shape, x, NULL);
}

// Makes `view` look through `inner`, its argument, if one view can do the work of both.
static void merge_views(Graph *graph, Node *view, const Node *inner) {
  if (inner->op != view->op || view->op == OP_WINDOWS) return;
  // The result of another operator may be skipped, but what lies inside one may not be exposed.
  if (inner->origin != view->origin && inner->args[0]->origin == inner->origin) return;
  if (view->op == OP_PERMUTE) {
    for (int axis = 0; axis < view->shape->rank; axis++)
      view->as.order[axis] = inner->as.order[view->as.order[axis]];
  } else if (view->op == OP_SLICE) {
    int64_t step = inner->as.slice.step;
    if (view->as.slice.axis != inner->as.slice.axis || (step != 1 && step != -1)) return;
    view->as.slice.start = expr_add(graph->algebra, inner->as.slice.start,
                                    expr_times(graph->algebra, view->as.slice.start, step));
    view->as.slice.step *= step;
  }
  view->args = inner->args;
}

static bool changes_nothing(const Node *view) {
  for (int axis = 0; view->op == OP_PERMUTE && axis < view->shape->rank; axis++)
    if (view->as.order[axis] != axis) return false;
  if (view->op == OP_STRIDED || (view->op == OP_SLICE && view->as.slice.step < 0)) return false;
  return view->shape == view->args[0]->shape;
}

static const Node *simplify_view(Graph *graph, Node *view) {
  const Scalar *value = uniform_value(view->args[0]);
  if (value) return filled(graph, view, *value);
  merge_views(graph, view, view->args[0]);
  return changes_nothing(view) ? view->args[0] : NULL;
}

static const Node *simplify_concat(Node *node, const Node **parts) {
  int kept = 0;
  for (int i = 0; i < node->arg_count; i++)
    if (!is_empty(parts[i])) parts[kept++] = parts[i];
  node->arg_count = kept;
  return kept == 1 ? parts[0] : NULL;
}

// What to use instead of the node, or NULL to keep it, perhaps altered.
static const Node *rewrite(Graph *graph, Node *node, const Node **args) {
  if (node->op == OP_INPUT) return NULL;
  if (is_empty(node) || (node->op == OP_MATMUL && is_empty(args[0])))
    return filled(graph, node, scalar_of(node->dtype, 0));
  switch (op_info(node->op)->class) {
  case CLASS_ELEMENTWISE: return simplify_elementwise(graph, node);
  case CLASS_REDUCTION: return simplify_reduction(graph, node);
  case CLASS_SCAN:
    return expr_is(node->shape->sizes[node->as.scan.axis], 1) ? args[node->arg_count - 1] : NULL;
  case CLASS_SELECTION: return simplify_selection(graph, node);
  case CLASS_SCATTER: return is_empty(args[1]) ? args[0] : NULL;
  case CLASS_VIEW: return simplify_view(graph, node);
  default: return node->op == OP_CONCAT ? simplify_concat(node, args) : NULL;
  }
}

static bool *find_live(Arena *arena, const Graph *graph) {
  bool *live = NEW_ARRAY(arena, bool, graph->nodes.count);
  ARRAY_EACH (input, graph->inputs) live[input->node->id] = true;
  ARRAY_EACH (output, graph->outputs) live[output->node->id] = true;
  for (int id = graph->nodes.count - 1; id >= 0; id--)
    for (int i = 0; live[id] && i < graph->nodes.items[id]->arg_count; i++)
      live[graph->nodes.items[id]->args[i]->id] = true;
  return live;
}

static const Graph *copy_live(Arena *scratch, const Graph *graph, const bool *live,
                              bool rewriting) {
  Graph *next = graph_successor(graph);
  const Node **copies = NEW_ARRAY(scratch, const Node *, graph->nodes.count);
  ARRAY(const Node *) args = {0};
  ARRAY_EACH (old, graph->nodes) {
    if (!live[(*old)->id]) continue;
    Node node;
    memcpy(&node, *old, sizeof node);
    args.count = 0;
    for (int i = 0; i < node.arg_count; i++) ARRAY_PUSH(scratch, args, copies[node.args[i]->id]);
    node.args = args.items;
    node.shape = graph_shape(next, *node.shape);
    const Node *copy = rewriting ? rewrite(next, &node, args.items) : NULL;
    if (!copy) copy = graph_add(next, &node);
    if (copy->op != OP_CONSTANT) graph_name(next, copy, node.name);
    copies[node.id] = copy;
  }
  ARRAY_EACH (input, next->inputs) input->node = copies[input->node->id];
  ARRAY_EACH (output, graph->outputs)
    ARRAY_PUSH(next->arena, next->outputs, {output->name, output->span, copies[output->node->id]});
  return next;
}

const Graph *simplify(const Graph *graph) {
  Arena *scratch = arena_child(graph->arena);
  graph = copy_live(scratch, graph, find_live(scratch, graph), true);
  const bool *live = find_live(scratch, graph);
  if (memchr(live, false, (size_t)graph->nodes.count))
    graph = copy_live(scratch, graph, live, false);
  arena_free(scratch);
  return graph;
}
