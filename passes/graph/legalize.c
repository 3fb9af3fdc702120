#include "passes/graph/legalize.h"

#include "passes/graph/compulsory_traffic.h"
#include "passes/graph/products.h"
#include "passes/graph/scatters.h"

enum { WIDEST_CONCAT = 32, DEEPEST_VIEW = 12, MOST_RESHAPES = 4, VECTOR_MULTIPLE = 16 };

// The nodes that stand for a put. Whatever they compute, its FLOPs are those that were written.
typedef struct {
  int first, end, result;
  double flops;
} Expansion;

typedef struct {
  Planner planner;
  const Graph *old;
  Graph *graph;
  const Expr **dim_forms; // What each dynamic dim is taken to be, or NULL.
  Nodes pinned, seeded;
  const Operator *origin;
  const Ownership *ownerships; // By old node.
  ARRAY(Expansion) expansions;
  Skinniness generated;
  int *reductions; // By old operator, with its products.
} Legalizer;

static const Node *add(Legalizer *legalizer, Op op, DType dtype, Shape shape, Attributes as,
                       int count, const Node *const *args) {
  return graph_add(legalizer->graph, &(Node){.op = op,
                                             .dtype = dtype,
                                             .shape = &shape,
                                             .as = as,
                                             .arg_count = count,
                                             .args = args,
                                             .origin = legalizer->origin});
}

static const Node *view(Legalizer *legalizer, Op op, const Node *node, Shape shape) {
  return add(legalizer, op, node->dtype, shape, (Attributes){.slice = {0}}, 1, &node);
}

static GraphBuilder builder_of(Legalizer *legalizer) {
  return (GraphBuilder){legalizer->graph, legalizer->planner.options, legalizer->origin,
                        &legalizer->pinned};
}

static const Node *pin(Legalizer *legalizer, const Node *node) {
  ARRAY_PUSH(legalizer->graph->arena, legalizer->pinned, node);
  return node;
}

// A copy is an operator of its own, so that two of the same node stay two.
static const Node *copy(Legalizer *legalizer, const Node *node, Span span) {
  const Operator *outer = legalizer->origin;
  legalizer->origin = graph_operator(legalizer->graph, "copy", span);
  const Node *made = view(legalizer, OP_COPY, node, *node->shape);
  legalizer->origin = outer;
  return pin(legalizer, made);
}

static bool is_output(const Graph *graph, const Node *node) {
  ARRAY_EACH (output, graph->outputs)
    if (behind_views(output->node) == node) return true;
  return false;
}

// An operator starts out as one kernel, which does not suit one with a product among its other
// reductions. So fusion starts with the product's result stored, and its smaller operand.
static const Node *product_of(Legalizer *legalizer, const Node *old, const Node *const *args,
                              Shape result) {
  GraphBuilder builder = builder_of(legalizer);
  const Node *product = legalize_product(
      &builder, (Product){args[0], args[1], result, is_output(legalizer->old, old)},
      legalizer->generated, &legalizer->planner.skinny_products);
  if (legalizer->reductions[legalizer->origin->id] == 1) return product;
  const int64_t *dims = legalizer->planner.options->dims;
  const Node *lesser = args[shape_count(args[1]->shape, dims) < shape_count(args[0]->shape, dims)];
  const Node *ends[] = {behind_views(lesser), behind_views(product)};
  for (int i = 0; i < COUNT_OF(ends); i++)
    if (ends[i]->origin == legalizer->origin && (i || ends[i]->op != OP_CAST))
      ARRAY_PUSH(legalizer->graph->arena, legalizer->seeded, ends[i]);
  return product;
}

// A kernel has room for only so many pointers, so a wide concat is done in stored groups.
static const Node *concat(Legalizer *legalizer, const Node *whole, const Node **args, int count) {
  while (count > WIDEST_CONCAT) {
    int groups = 0;
    for (int first = 0; first < count; first += WIDEST_CONCAT) {
      int size = count - first < WIDEST_CONCAT ? count - first : WIDEST_CONCAT;
      Shape shape = *args[first]->shape;
      const Expr **length = &shape.sizes[whole->as.axis];
      for (int i = 1; i < size; i++)
        *length = expr_add(legalizer->graph->algebra, *length,
                           args[first + i]->shape->sizes[whole->as.axis]);
      args[groups++] = pin(
          legalizer, add(legalizer, OP_CONCAT, whole->dtype, shape, whole->as, size, args + first));
    }
    count = groups;
  }
  return add(legalizer, OP_CONCAT, whole->dtype, *whole->shape, whole->as, count, args);
}

static const Node *put(Legalizer *legalizer, const Node *node) {
  Graph *graph = legalizer->graph;
  GraphBuilder builder = builder_of(legalizer);
  int first = graph->nodes.count;
  const Node *made = expand_put(&builder, node, legalizer->ownerships[node->id]);
  ARRAY_PUSH(graph->arena, legalizer->expansions,
             {first, graph->nodes.count, made->id, node_flops(node, builder.options->dims)});
  return made;
}

// Each reshape between transposes can multiply the size of an address.
static bool is_too_deep(const Node *node) {
  int depth = 0, reshapes = 0;
  for (; op_is(node->op, CLASS_VIEW); node = node->args[0]) {
    depth++;
    reshapes += node->op == OP_RESHAPE && node->args[0]->op == OP_PERMUTE;
  }
  return depth >= DEEPEST_VIEW || reshapes >= MOST_RESHAPES;
}

static const Expr *form_of_dim(void *forms, const Atom *atom) {
  return atom->kind == ATOM_DIM ? ((const Expr **)forms)[atom->slot] : NULL;
}

static const Expr *assumed(Legalizer *legalizer, const Expr *size) {
  return expr_is_constant(size)
             ? size
             : expr_rewrite(legalizer->graph->algebra, size, form_of_dim, legalizer->dim_forms);
}

static Shape assumed_shape(Legalizer *legalizer, Shape shape) {
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = assumed(legalizer, shape.sizes[axis]);
  return shape;
}

static void assume_multiple(void *context, const Atom *atom) {
  Legalizer *legalizer = context;
  Algebra *algebra = legalizer->graph->algebra;
  if (atom->kind != ATOM_DIM || legalizer->dim_forms[atom->slot]) return;
  int64_t value = legalizer->planner.options->dims[atom->slot];
  int64_t multiple = value % VECTOR_MULTIPLE ? VECTOR_MULTIPLE / 2 : VECTOR_MULTIPLE;
  if (value % multiple) return;
  const Expr *dim = expr_of_atom(algebra, atom), *divisor = expr_constant(algebra, multiple);
  legalizer->dim_forms[atom->slot] = expr_times(algebra, expr_div(algebra, dim, divisor), multiple);
  ARRAY_PUSH(legalizer->graph->arena, legalizer->planner.guards,
             expr_times(algebra, expr_mod(algebra, dim, divisor), -1));
}

// Writing a dynamic row length D as 16 * (D // 16), under a guard, shows the algebra that rows
// align.
static void assume_aligned_rows(Legalizer *legalizer, const Graph *graph) {
  const PlanOptions *options = legalizer->planner.options;
  if (options->general || options->unaligned || options->target->kind != TARGET_CUDA ||
      !graph->dims.count)
    return;
  ARRAY_EACH (each, graph->nodes) {
    const Node *node = *each;
    const Shape *shape = node->shape;
    if (node->op == OP_INPUT && shape->rank > 1)
      expr_each_atom(shape->sizes[shape->rank - 1], assume_multiple, legalizer);
    for (int axis = 0; node->op == OP_STRIDED && shape->rank > 1 && axis < shape->rank; axis++)
      if (expr_is(node->as.strides->sizes[axis], 1))
        expr_each_atom(shape->sizes[axis], assume_multiple, legalizer);
  }
}

static const Node *legalize_node(Legalizer *legalizer, const Node *old,
                                 const Node *const *renamed) {
  Node node = *old;
  Shape shape = assumed_shape(legalizer, *old->shape);
  const Node *few[3],
      **args = old->arg_count > 3 ? NEW_ARRAY(legalizer->graph->arena, const Node *, old->arg_count)
                                  : few;
  for (int i = 0; i < old->arg_count; i++) args[i] = renamed[old->args[i]->id];
  if (node.op == OP_SIZE) node.as.size = assumed(legalizer, node.as.size);
  if (node.op == OP_SLICE) node.as.slice.start = assumed(legalizer, node.as.slice.start);
  if (node.op == OP_STRIDED)
    node.as.strides = graph_shape(legalizer->graph, assumed_shape(legalizer, *node.as.strides));
  node.shape = &shape;
  node.args = args;
  legalizer->origin = old->origin;
  if (op_is(node.op, CLASS_VIEW) && node.origin && is_too_deep(args[0]))
    args[0] = copy(legalizer, args[0], node.origin->span);
  const Node *made = node.op == OP_MATMUL   ? product_of(legalizer, old, args, shape)
                     : node.op == OP_CONCAT ? concat(legalizer, &node, args, node.arg_count)
                     : op_is(node.op, CLASS_SCATTER) ? put(legalizer, &node)
                                                     : graph_add(legalizer->graph, &node);
  if (old->name) graph_name(legalizer->graph, made, old->name);
  return made;
}

// A reshape of a computed tensor is that tensor's own buffer. Anything else needs a copy.
static Nodes legalize_outputs(Legalizer *legalizer, const Graph *old, const Node *const *renamed) {
  Graph *graph = legalizer->graph;
  bool *taken = NEW_ARRAY(graph->arena, bool, graph->nodes.count + old->outputs.count);
  Nodes fillers = {0};
  ARRAY_EACH (output, old->outputs) {
    const Node *node = renamed[output->node->id], *filler = node;
    while (filler->op == OP_RESHAPE) filler = filler->args[0];
    bool computed = !op_is(filler->op, CLASS_VIEW) && filler->origin && filler->op != OP_CONSTANT &&
                    filler->op != OP_SIZE;
    if (!computed || taken[filler->id]) node = filler = copy(legalizer, node, output->span);
    taken[filler->id] = true;
    ARRAY_PUSH(graph->arena, fillers, pin(legalizer, filler));
    ARRAY_PUSH(graph->arena, graph->outputs, (Output){output->name, output->span, node});
  }
  return fillers;
}

static double *share_flops(const Legalizer *legalizer, Arena *arena) {
  double *flops = NEW_ARRAY(arena, double, legalizer->graph->nodes.count);
  ARRAY_EACH (node, legalizer->graph->nodes)
    flops[(*node)->id] = node_flops(*node, legalizer->planner.options->dims);
  ARRAY_EACH (expansion, legalizer->expansions) {
    for (int id = expansion->first; id < expansion->end; id++) flops[id] = 0;
    flops[expansion->result] = expansion->flops;
  }
  return flops;
}

Planner planner_for(const Graph *graph, const PlanOptions *options, Skinniness generated,
                    Arena *scratch) {
  Legalizer legalizer = {.planner = {.arena = graph->arena,
                                     .scratch = arena_child(scratch),
                                     .drafts = arena_child(scratch),
                                     .algebra = graph->algebra,
                                     .options = options},
                         .old = graph,
                         .graph = graph_successor(graph),
                         .generated = generated,
                         .dim_forms = NEW_ARRAY(scratch, const Expr *, graph->dims.count + 1),
                         .ownerships = find_ownerships(scratch, graph, options->dims)};
  legalizer.reductions = NEW_ARRAY(scratch, int, graph->operators.count + 1);
  ARRAY_EACH (node, graph->nodes)
    if ((*node)->op == OP_MATMUL || op_combines((*node)->op))
      legalizer.reductions[(*node)->origin->id]++;
  assume_aligned_rows(&legalizer, graph);
  const Node **renamed = NEW_ARRAY(scratch, const Node *, graph->nodes.count);
  ARRAY_EACH (node, graph->nodes) renamed[(*node)->id] = legalize_node(&legalizer, *node, renamed);
  ARRAY_EACH (input, legalizer.graph->inputs)
    input->node = pin(&legalizer, renamed[input->node->id]);
  Nodes fillers = legalize_outputs(&legalizer, graph, renamed);

  Planner planner = legalizer.planner;
  int count = legalizer.graph->nodes.count;
  planner.graph = legalizer.graph;
  planner.floor_bytes = floor_bytes(graph, options->dims);
  ARRAY_EACH (node, graph->nodes)
    planner.moves_bits |= (*node)->op == OP_BITCAST && dtype_is_narrow((*node)->dtype);
  planner.uses = NEW_ARRAY(scratch, int, count);
  planner.output = NEW_ARRAY(scratch, int, count);
  planner.pinned = NEW_ARRAY(scratch, bool, count);
  planner.seeded = NEW_ARRAY(scratch, bool, count);
  planner.stored = NEW_ARRAY(scratch, bool, count);
  planner.homes = find_homes(scratch, planner.graph);
  planner.flops = share_flops(&legalizer, scratch);
  planner.roots = (NodeNotes){NEW_ARRAY(scratch, struct NodeNote, count), 1};
  planner.visits = (NodeNotes){NEW_ARRAY(scratch, struct NodeNote, count), 1};
  for (int id = 0; id < count; id++) planner.output[id] = -1;
  for (int port = 0; port < fillers.count; port++) {
    planner.output[fillers.items[port]->id] = port;
    planner.uses[fillers.items[port]->id]++;
  }
  ARRAY_EACH (node, legalizer.pinned) planner.pinned[(*node)->id] = true;
  ARRAY_EACH (node, legalizer.seeded) planner.seeded[(*node)->id] = true;
  for (int id = count - 1; id >= 0; id--) {
    const Node *node = planner.graph->nodes.items[id];
    for (int i = 0; planner.uses[id] && i < node->arg_count; i++) planner.uses[node->args[i]->id]++;
  }
  return planner;
}
