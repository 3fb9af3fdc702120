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
  ARRAY_COPY(next->arena, next->operators, graph->operators);
  ARRAY_COPY(next->arena, next->inputs, graph->inputs);
  ARRAY_COPY(next->arena, next->dims, graph->dims);
  ARRAY_COPY(next->arena, next->requirements, graph->requirements);
  // Growing step by step would leave as much again behind in the arena.
  ARRAY_RESERVE(next->arena, next->nodes, graph->nodes.count + graph->nodes.count / 8);
  ARRAY_RESERVE(next->arena, next->first_nodes, graph->operators.count);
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

// Only nodes of one operator can be equal, and it usually has a handful. Searching those stays in
// the cache, which a table of every node would not, so the table holds only the rest.
enum { MOST_SIBLINGS = 32, MOST_COMPARED_ARGS = 3 };

static bool nodes_are_equal(const Node *a, const Node *b) {
  if (a->op != b->op || a->dtype != b->dtype || a->shape != b->shape ||
      a->arg_count != b->arg_count)
    return false;
  for (int i = 0; i < a->arg_count; i++)
    if (a->args[i] != b->args[i]) return false;
  return memcmp((const char *)&a->as, (const char *)&b->as, sizeof a->as) == 0;
}

// Where the node's equal is, or else the empty place where it belongs.
static const Node **place_in_table(Graph *graph, const Node *node) {
  struct {
    Attributes as;
    const Shape *shape;
    int op, dtype, origin;
    int args[MOST_COMPARED_ARGS];
  } key;
  memset(&key, 0, sizeof key);
  memcpy(&key.as, &node->as, sizeof key.as);
  key.shape = node->shape;
  key.op = node->op;
  key.dtype = node->dtype;
  key.origin = node->origin ? node->origin->id : -1;
  for (int i = 0; i < node->arg_count; i++) key.args[i] = node->args[i]->id + 1;
  return (const Node **)map_slot(graph->arena, &graph->interned_nodes, &key, sizeof key);
}

static const Node **place_of(Graph *graph, const Node *node) {
  if (!node->origin) return place_in_table(graph, node);
  while (graph->first_nodes.count <= node->origin->id)
    ARRAY_PUSH(graph->arena, graph->first_nodes, NULL);
  const Node **place = &graph->first_nodes.items[node->origin->id];
  for (int i = 0; i < MOST_SIBLINGS; i++, place = &((Node *)*place)->sibling)
    if (!*place || nodes_are_equal(*place, node)) return place;
  return place_in_table(graph, node);
}

const Node *graph_add(Graph *graph, const Node *node) {
  Node wanted;
  memcpy(&wanted, node, sizeof wanted);
  wanted.id = graph->nodes.count;
  wanted.shape = graph_shape(graph, *node->shape);
  wanted.sibling = NULL;
  const Node **place = node->arg_count <= MOST_COMPARED_ARGS ? place_of(graph, &wanted) : NULL;
  if (place && *place) return *place;
  Node *copy = arena_copy(graph->arena, &wanted, sizeof wanted);
  if (node->arg_count)
    copy->args = arena_copy(graph->arena, node->args, sizeof *node->args * node->arg_count);
  ARRAY_PUSH(graph->arena, graph->nodes, copy);
  if (place) *place = copy;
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
  if (op_is(node->op, CLASS_REDUCTION) || op_is(node->op, CLASS_SELECTION))
    return each * shape_count(node->args[0]->shape, dims);
  if (op_is(node->op, CLASS_SCATTER)) return each * shape_count(node->args[1]->shape, dims);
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
