// A strided input is a flat buffer and a view, so from here on it is only arithmetic in addresses.
//
// Each stride is written as the span of the axes inside it, plus a gap. One plan then serves every
// gap, and the algebra can still see that rows do not overlap, and how they align.
#include "passes/graph/builder.h"
#include "passes/passes.h"

// Up to this, a stride decides how vectors are loaded, so it stays a constant.
enum { SMALL_STRIDE = 16, GAP_ALIGNMENT = 16 };

typedef struct {
  Graph *graph;
  int dims_left;
} Rewriter;

static const Expr *gap_of(Rewriter *rewriter, const Input *input, int axis, int64_t gap) {
  Graph *graph = rewriter->graph;
  if (!gap || !rewriter->dims_left) return expr_constant(graph->algebra, gap);
  rewriter->dims_left--;
  int64_t unit = greatest_common_divisor(gap, GAP_ALIGNMENT);
  const char *name = arena_format(graph->arena, "%s_gap_%d", input->name, axis);
  ARRAY_PUSH(graph->arena, graph->dims, {name, gap / unit});
  return expr_times(graph->algebra, expr_dim(graph->algebra, graph->dims.count - 1, name), unit);
}

// The axis with the least stride that is not yet placed, or -1.
static int innermost_left(const Shape *strides, InputLayout layout) {
  int best = -1;
  for (int axis = (int)strides->rank - 1; axis >= 0; axis--)
    if (!strides->sizes[axis] && (best < 0 || layout.strides[axis] < layout.strides[best]))
      best = axis;
  return best;
}

static Shape choose_strides(Rewriter *rewriter, const Input *input, InputLayout layout) {
  Algebra *algebra = rewriter->graph->algebra;
  const Shape *shape = input->node->shape;
  Shape strides = {shape->rank, {0}};
  for (int axis = 0; axis < shape->rank; axis++)
    if (layout.sizes[axis] == 1 || !layout.strides[axis])
      strides.sizes[axis] = expr_constant(algebra, 0);
  const Expr *inner = expr_constant(algebra, 1);
  int64_t inner_span = 1;
  for (int axis; (axis = innermost_left(&strides, layout)) >= 0;) {
    int64_t stride = layout.strides[axis], gap = stride - inner_span;
    bool is_fixed = gap < 0 || (stride <= SMALL_STRIDE && expr_is_constant(inner));
    strides.sizes[axis] = is_fixed ? expr_constant(algebra, stride)
                                   : expr_add(algebra, inner, gap_of(rewriter, input, axis, gap));
    inner = expr_mul(algebra, strides.sizes[axis], shape->sizes[axis]);
    inner_span = stride * layout.sizes[axis];
  }
  return strides;
}

static const Node *add_strided(Rewriter *rewriter, Input *input, InputLayout layout) {
  Graph *graph = rewriter->graph;
  Algebra *algebra = graph->algebra;
  Node flat = *input->node;
  const Shape *shape = flat.shape;
  input->strides = graph_shape(graph, choose_strides(rewriter, input, layout));
  Shape stored = *shape, span = {1, {expr_constant(algebra, 1)}};
  for (int axis = 0; axis < shape->rank; axis++) {
    const Expr *last = expr_plus(algebra, shape->sizes[axis], -1);
    const Expr *stride = input->strides->sizes[axis];
    span.sizes[0] = expr_add(algebra, span.sizes[0], expr_mul(algebra, last, stride));
    if (expr_is(stride, 0)) stored.sizes[axis] = expr_constant(algebra, 1);
    if (!expr_is_constant(last))
      ARRAY_PUSH(graph->arena, graph->requirements,
                 {last, input->span, "an input with strides cannot be empty"});
  }
  flat.shape = &span;
  input->node = graph_add(graph, &flat);
  GraphBuilder builder = {graph, .origin = graph_operator(graph, "strided", input->span)};
  Attributes as = no_attributes();
  as.strides = input->strides;
  return graph_broadcast(
      &builder, graph_node(&builder, OP_STRIDED, flat.dtype, stored, as, 1, &input->node), *shape);
}

const Graph *with_strided_inputs(const Graph *graph, const InputLayout *layouts) {
  Graph *next = graph_successor(graph);
  Rewriter rewriter = {next, MOST_STRIDE_DIMS};
  Arena *scratch = arena_child(graph->arena);
  const Node **copies = NEW_ARRAY(scratch, const Node *, graph->nodes.count);
  ARRAY_EACH (old, graph->nodes) {
    Node node = **old;
    const Node **args = NEW_ARRAY(scratch, const Node *, node.arg_count);
    for (int i = 0; i < node.arg_count; i++) args[i] = copies[node.args[i]->id];
    node.args = args;
    Input *input = node.op == OP_INPUT ? &next->inputs.items[node.as.port] : NULL;
    if (input && layouts[node.as.port].strides) {
      copies[node.id] = add_strided(&rewriter, input, layouts[node.as.port]);
      continue;
    }
    copies[node.id] = graph_add(next, &node);
    if (input) input->node = copies[node.id];
  }
  ARRAY_EACH (output, graph->outputs)
    ARRAY_PUSH(next->arena, next->outputs, {output->name, output->span, copies[output->node->id]});
  arena_free(scratch);
  return next;
}
