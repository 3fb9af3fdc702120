#include "ir/graph.h"

#include <string.h>

Graph *graph_new(Arena *arena, const Source *source) {
  Graph *graph = NEW(arena, Graph);
  graph->arena = arena;
  graph->source = source;
  graph->algebra = NEW(arena, Algebra);
  graph->algebra->arena = arena;
  return graph;
}

Graph *graph_successor(const Graph *graph) {
  Graph *next = NEW(graph->arena, Graph);
  next->arena = graph->arena;
  next->source = graph->source;
  next->algebra = graph->algebra;
  ARRAY_EACH (origin, graph->operators) ARRAY_PUSH(next->arena, next->operators, *origin);
  ARRAY_EACH (input, graph->inputs) ARRAY_PUSH(next->arena, next->inputs, *input);
  ARRAY_EACH (dim, graph->dims) ARRAY_PUSH(next->arena, next->dims, *dim);
  ARRAY_EACH (needed, graph->requirements) ARRAY_PUSH(next->arena, next->requirements, *needed);
  return next;
}

const Operator *graph_operator(Graph *graph, const char *name, Span span) {
  Operator *origin = NEW(graph->arena, Operator);
  *origin = (Operator){.id = graph->operators.count, .name = name, .span = span};
  ARRAY_PUSH(graph->arena, graph->operators, origin);
  return origin;
}

const Shape *graph_shape(Graph *graph, Shape shape) {
  for (int64_t axis = shape.rank; axis < MAX_RANK; axis++) shape.sizes[axis] = NULL;
  void **slot = map_slot(graph->arena, &graph->interned_shapes, &shape, sizeof shape);
  if (!*slot) *slot = arena_copy(graph->arena, &shape, sizeof shape);
  return *slot;
}

const Node *graph_add(Graph *graph, const Node *node) {
  struct {
    Attributes as;
    const Shape *shape;
    int op, dtype, origin;
    int args[3];
  } key;
  memset(&key, 0, sizeof key);
  const Shape *shape = graph_shape(graph, *node->shape);
  void **slot = NULL;
  if (node->arg_count <= COUNT_OF(key.args)) {
    memcpy(&key.as, &node->as, sizeof key.as);
    key.shape = shape;
    key.op = node->op;
    key.dtype = node->dtype;
    key.origin = node->origin ? node->origin->id : -1;
    for (int i = 0; i < node->arg_count; i++) key.args[i] = node->args[i]->id + 1;
    slot = map_slot(graph->arena, &graph->interned_nodes, &key, sizeof key);
    if (*slot) return *slot;
  }
  Node *copy = arena_copy(graph->arena, node, sizeof *node);
  copy->id = graph->nodes.count;
  copy->shape = shape;
  if (node->arg_count)
    copy->args = arena_copy(graph->arena, node->args, sizeof *node->args * node->arg_count);
  ARRAY_PUSH(graph->arena, graph->nodes, copy);
  if (slot) *slot = copy;
  return copy;
}

void graph_name(Graph *graph, const Node *node, const char *name) {
  INVARIANT(graph->nodes.items[node->id] == node);
  if (!node->name) ((Node *)node)->name = name;
}

const Expr *shape_elements(Algebra *algebra, const Shape *shape) {
  const Expr *elements = expr_constant(algebra, 1);
  for (int axis = 0; axis < shape->rank; axis++)
    elements = expr_mul(algebra, elements, shape->sizes[axis]);
  return elements;
}

double shape_count(const Shape *shape, const int64_t *dims) {
  double count = 1;
  for (int axis = 0; axis < shape->rank; axis++)
    count *= (double)expr_value(shape->sizes[axis], dims);
  return count;
}

const char *shape_string(Arena *arena, const Shape *shape) {
  Text text = {.arena = arena};
  text_put(&text, "[");
  for (int axis = 0; axis < shape->rank; axis++)
    text_format(&text, "%s%s", axis ? ", " : "", expr_string(arena, shape->sizes[axis]));
  text_put(&text, "]");
  return text_string(&text);
}

double node_flops(const Node *node, const int64_t *dims) {
  double each = op_info(node->op)->flops;
  if (op_is(node->op, CLASS_REDUCTION)) return each * shape_count(node->args[0]->shape, dims);
  if (node->op == OP_MATMUL) {
    const Shape *left = node->args[0]->shape;
    each *= (double)expr_value(left->sizes[left->rank - 1], dims);
  }
  return each * shape_count(node->shape, dims);
}

int64_t *graph_tuned_dims(Arena *arena, const Graph *graph) {
  int64_t *dims = NEW_ARRAY(arena, int64_t, graph->dims.count + 1);
  for (int i = 0; i < graph->dims.count; i++) dims[i] = graph->dims.items[i].tuned;
  return dims;
}
