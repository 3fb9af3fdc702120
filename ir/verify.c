// The rules of graph.h, as checks. Each function returns the first rule that its node breaks.
//
// Where sizes are only required to agree, and cannot be proven to, the tuned values decide.
#include "ir/print.h"
#include "ir/tensor.h"

#define CHECK(condition, problem)                                                                  \
  do {                                                                                             \
    if (!(condition)) return problem;                                                              \
  } while (0)

typedef struct {
  const Graph *graph;
  const int64_t *dims;
} Verifier;

static bool is_member(const Graph *graph, const Node *node) {
  return node && node->id >= 0 && node->id < graph->nodes.count &&
         graph->nodes.items[node->id] == node;
}

static bool same_except(const Shape *a, const Shape *b, unsigned axes) {
  bool same = a->rank == b->rank;
  for (int axis = 0; same && axis < a->rank; axis++)
    same = axes >> axis & 1 || a->sizes[axis] == b->sizes[axis];
  return same;
}

static bool has_axis(const Node *node, int axis) { return axis >= 0 && axis < node->shape->rank; }

static bool is_exact(DType dtype, Scalar value) {
  return (dtype_is_float(dtype) && value.real != value.real) ||
         scalar_cast(value, dtype, dtype).integer == value.integer;
}

static const char *check_source(const Verifier *v, const Node *node) {
  const Graph *graph = v->graph;
  switch (node->op) {
  case OP_INPUT:
    CHECK(node->as.port >= 0 && node->as.port < graph->inputs.count &&
              graph->inputs.items[node->as.port].node == node,
          "its port is not its input's");
    return NULL;
  case OP_CONSTANT:
    CHECK(node->shape->rank == 0 && is_exact(node->dtype, node->as.constant),
          "it is not an exact scalar");
    return NULL;
  case OP_RANDOM:
    CHECK(node->args[0]->dtype == DTYPE_I64 && node->args[0]->shape->rank == 0,
          "its seed is not an i64 of rank 0");
    CHECK(node->dtype == DTYPE_F32, "it is not f32");
    return NULL;
  default:
    CHECK(node->dtype == DTYPE_I64 && node->shape->rank == (node->op == OP_IOTA),
          "it has the wrong dtype or rank");
    return NULL;
  }
}

static const char *check_elementwise(const Node *node) {
  const OpInfo *info = op_info(node->op);
  DType operands = node->args[node->arg_count - 1]->dtype;
  CHECK(info->takes >> operands & 1, "it does not take this dtype");
  for (int i = 0; i < node->arg_count; i++) {
    bool is_condition = node->op == OP_SELECT && i == 0;
    CHECK(node->args[i]->shape == node->shape, "an argument has another shape");
    CHECK(node->args[i]->dtype == (is_condition ? DTYPE_BOOL : operands),
          "its arguments' dtypes differ");
  }
  if (node->op == OP_BITCAST) {
    DType real = dtype_is_float(operands) ? operands : node->dtype;
    DType bits = dtype_is_float(operands) ? node->dtype : operands;
    CHECK(dtype_is_float(real) && bits == dtype_of_bits(real), "it is not of a float and its bits");
    return NULL;
  }
  CHECK(node->op == OP_CAST || node->dtype == (info->gives == GIVES_BOOL ? DTYPE_BOOL : operands),
        "its result has the wrong dtype");
  return NULL;
}

static const char *check_reduction(const Node *node) {
  const Node *x = node->args[0];
  unsigned axes = node->as.axes;
  bool finds_position = node->op == OP_ARGMAX || node->op == OP_ARGMIN;
  CHECK(op_info(node->op)->takes >> x->dtype & 1, "it does not take this dtype");
  CHECK(node->dtype == (finds_position ? DTYPE_I64 : x->dtype), "its result has the wrong dtype");
  CHECK(axes && axes >> node->shape->rank == 0 && !(finds_position && (axes & (axes - 1))),
        "its axes are wrong");
  CHECK(same_except(node->shape, x->shape, axes), "it changes an axis that it does not reduce");
  for (int axis = 0; axis < node->shape->rank; axis++)
    CHECK(!(axes >> axis & 1) || expr_is(node->shape->sizes[axis], 1), "a reduced axis is not 1");
  return NULL;
}

static const char *check_scan(const Node *node) {
  CHECK(has_axis(node, node->as.scan.axis), "its axis is out of range");
  return check_elementwise(node);
}

static const char *check_windows(const Verifier *v, const Node *node) {
  const Shape *from = node->args[0]->shape;
  Shape outer = *node->shape;
  int axis = node->as.windows.axis;
  outer.rank--;
  CHECK(has_axis(node->args[0], axis) && same_except(&outer, from, 1U << axis),
        "it changes another axis");
  int64_t last = (expr_value(outer.sizes[axis], v->dims) - 1) * node->as.windows.step;
  CHECK(last + expr_value(outer.sizes[outer.rank], v->dims) <=
            expr_value(from->sizes[axis], v->dims),
        "it reaches outside its argument");
  return NULL;
}

static const char *check_selection(const Verifier *v, const Node *node) {
  const Node *x = node->args[0];
  unsigned axes = node->as.axes;
  CHECK(op_info(node->op)->takes >> x->dtype & 1, "it does not take this dtype");
  CHECK(node->dtype == (node->op == OP_TOPK ? x->dtype : DTYPE_I64),
        "its result has the wrong dtype");
  CHECK(__builtin_popcount(axes) == 1 && axes >> node->shape->rank == 0, "its axes are wrong");
  CHECK(same_except(node->shape, x->shape, axes), "it changes another axis");
  int64_t k = expr_value(node->shape->sizes[__builtin_ctz(axes)], v->dims);
  CHECK(k <= MOST_SELECTED && k <= expr_value(x->shape->sizes[__builtin_ctz(axes)], v->dims),
        "it selects too many");
  return NULL;
}

static const char *check_slice(const Verifier *v, const Node *node) {
  int axis = node->as.slice.axis;
  const Shape *from = node->args[0]->shape;
  CHECK(has_axis(node, axis) && same_except(node->shape, from, 1U << axis),
        "it changes another axis");
  int64_t start = expr_value(node->as.slice.start, v->dims), step = node->as.slice.step;
  int64_t length = expr_value(node->shape->sizes[axis], v->dims);
  double last = (double)start + (double)(length - 1) * (double)step;
  int64_t extent = expr_value(from->sizes[axis], v->dims);
  CHECK(step != 0 &&
            (length == 0 || (start >= 0 && start < extent && last >= 0 && last < (double)extent)),
        "it reaches outside its argument");
  return NULL;
}

static const char *check_view(const Verifier *v, const Node *node) {
  const Shape *from = node->args[0]->shape, *to = node->shape;
  CHECK(node->dtype == node->args[0]->dtype, "it changes the dtype");
  if (node->op == OP_SLICE) return check_slice(v, node);
  if (node->op == OP_WINDOWS) return check_windows(v, node);
  if (node->op == OP_RESHAPE) {
    CHECK(shape_count(from, v->dims) == shape_count(to, v->dims),
          "it changes the number of elements");
    return NULL;
  }
  CHECK(from->rank == to->rank, "it changes the rank");
  unsigned seen = 0;
  for (int axis = 0; axis < to->rank; axis++) {
    int source = node->op == OP_PERMUTE ? node->as.order[axis] : axis;
    CHECK(has_axis(node, source) && !(seen >> source & 1), "its order is no permutation");
    seen |= 1U << source;
    CHECK(from->sizes[source] == to->sizes[axis] ||
              (node->op == OP_BROADCAST && expr_is(from->sizes[axis], 1)),
          "a size does not match its argument's");
  }
  return NULL;
}

static const char *check_concat(const Verifier *v, const Node *node) {
  int axis = node->as.axis;
  CHECK(has_axis(node, axis), "its axis is out of range");
  const Expr *rest = node->shape->sizes[axis];
  for (int i = 0; i < node->arg_count; i++) {
    const Node *part = node->args[i];
    CHECK(part->dtype == node->dtype && same_except(part->shape, node->shape, 1U << axis),
          "a part does not fit");
    rest = expr_sub(v->graph->algebra, rest, part->shape->sizes[axis]);
  }
  CHECK(expr_is(rest, 0), "its parts do not add up");
  return NULL;
}

static const char *check_gather(const Node *node) {
  const Node *table = node->args[0], *index = node->args[1];
  CHECK(TAKES_INT >> index->dtype & 1 && index->shape == node->shape, "its index does not fit");
  CHECK(has_axis(node, node->as.gather.axis) && table->dtype == node->dtype &&
            same_except(table->shape, node->shape, 1U << node->as.gather.axis),
        "its table does not fit");
  return NULL;
}

static const char *check_put(const Verifier *v, const Node *node) {
  const Node *x = node->args[0], *index = node->args[1], *values = node->args[2];
  CHECK(x->shape == node->shape && x->dtype == node->dtype && has_axis(node, node->as.axis),
        "its destination does not fit");
  CHECK(TAKES_INT >> index->dtype & 1 && index->shape->rank == node->shape->rank,
        "its index does not fit");
  for (int axis = 0; axis < node->shape->rank; axis++)
    CHECK(axis == node->as.axis || expr_value(index->shape->sizes[axis], v->dims) <=
                                       expr_value(node->shape->sizes[axis], v->dims),
          "its index is too long");
  CHECK(values->shape == index->shape && values->dtype == node->dtype, "its values do not fit");
  return NULL;
}

static const char *check_update(const Node *node) {
  const Node *slots = node->args[UPDATE_SLOTS], *old = updated_by(node);
  CHECK(TAKES_INT >> slots->dtype & 1 && slots->shape == node->args[UPDATE_VALUES]->shape &&
            slots->shape->rank == node->shape->rank && has_axis(node, node->as.update.axis),
        "its slots do not fit");
  CHECK(!old || (old->shape == node->shape && old->dtype == node->dtype),
        "its old tensor does not fit");
  return NULL;
}

static const char *check_segment_sum(const Node *node) {
  const Node *terms = node->args[0];
  CHECK(node->args[1]->shape == node->shape && node->args[2]->shape == node->shape,
        "its segments do not fit");
  CHECK(has_axis(node, node->as.segments.axis) && terms->dtype == node->dtype &&
            same_except(terms->shape, node->shape, 1U << node->as.segments.axis),
        "its terms do not fit");
  return NULL;
}

static const char *check_movement(const Verifier *v, const Node *node) {
  switch (node->op) {
  case OP_CONCAT: return check_concat(v, node);
  case OP_UPDATE: return check_update(node);
  case OP_SEGMENT_SUM: return check_segment_sum(node);
  case OP_COUNTDOWN:
    CHECK(node->args[0]->dtype == node->dtype && node->args[1]->shape == node->shape,
          "its counters or keys do not fit");
    return NULL;
  default: return check_gather(node);
  }
}

static const char *check_matmul(const Node *node) {
  const Node *a = node->args[0], *b = node->args[1];
  int64_t rank = node->shape->rank;
  CHECK(dtype_is_float(node->dtype) && a->dtype == node->dtype && b->dtype == node->dtype,
        "its dtypes are not one float");
  CHECK(rank >= 2 && same_except(a->shape, node->shape, 1U << (rank - 1)) &&
            same_except(b->shape, node->shape, 1U << (rank - 2)) &&
            a->shape->sizes[rank - 1] == b->shape->sizes[rank - 2],
        "its shapes do not fit");
  return NULL;
}

static const char *check_node(const Verifier *v, const Node *node, int place) {
  const OpInfo *info = op_info(node->op);
  CHECK(node->id == place, "its id is not its place");
  CHECK(info->arity < 0 ? node->arg_count > 0 : node->arg_count == info->arity,
        "it has the wrong number of arguments");
  for (int i = 0; i < node->arg_count; i++)
    CHECK(is_member(v->graph, node->args[i]) && node->args[i]->id < place,
          "an argument is not an earlier node");
  bool is_free = node->op == OP_INPUT || node->op == OP_CONSTANT || node->op == OP_SIZE;
  CHECK(is_free == !node->origin, "its origin is missing, or should be");
  for (int axis = 0; axis < node->shape->rank; axis++)
    CHECK(expr_value(node->shape->sizes[axis], v->dims) >= 0, "a size is negative");
  switch (info->class) {
  case CLASS_SOURCE: return check_source(v, node);
  case CLASS_ELEMENTWISE: return check_elementwise(node);
  case CLASS_REDUCTION: return check_reduction(node);
  case CLASS_SCAN: return check_scan(node);
  case CLASS_SELECTION: return check_selection(v, node);
  case CLASS_VIEW: return check_view(v, node);
  case CLASS_MOVEMENT: return check_movement(v, node);
  case CLASS_SCATTER: return check_put(v, node);
  default: return check_matmul(node);
  }
}

const char *graph_verify(Arena *arena, const Graph *graph) {
  Verifier verifier = {graph, graph_tuned_dims(arena, graph)};
  for (int place = 0; place < graph->nodes.count; place++) {
    const Node *node = graph->nodes.items[place];
    const char *problem = check_node(&verifier, node, place);
    if (problem)
      return arena_format(arena, "%%%d (%s): %s", place, op_info(node->op)->name, problem);
  }
  ARRAY_EACH (input, graph->inputs)
    CHECK(is_member(graph, input->node),
          arena_format(arena, "input %s is not in the graph", input->name));
  ARRAY_EACH (output, graph->outputs)
    CHECK(is_member(graph, output->node),
          arena_format(arena, "output %s is not in the graph", output->name));
  return NULL;
}
