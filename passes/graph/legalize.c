#include "passes/graph/legalize.h"

#include "passes/graph/compulsory_traffic.h"
#include "passes/graph/matrix.h"
#include "passes/graph/scatters.h"

enum { WIDEST_CONCAT = 32, DEEPEST_VIEW = 12, MOST_RESHAPES = 4, VECTOR_MULTIPLE = 16 };

// The nodes that stand for a put. Whatever they compute, its FLOPs are those that were written.
typedef struct {
  int first, end, result;
  double flops;
} Expansion;

typedef struct {
  Planner planner;
  Graph *graph;
  const Expr **dim_forms; // What each dynamic dim is taken to be, or NULL.
  Nodes pinned;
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

static const Node *cast(Legalizer *legalizer, const Node *node, DType dtype) {
  GraphBuilder builder = builder_of(legalizer);
  return graph_cast(&builder, node, dtype);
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

static const Node *swap_last_axes(Legalizer *legalizer, const Node *node) {
  GraphBuilder builder = builder_of(legalizer);
  int last = (int)node->shape->rank - 1;
  return graph_swap_axes(&builder, node, last - 1, last);
}

// With a side of 1 there is no reuse for a library to exploit, and a sum of products can fuse.
static const Node *thin_matmul(Legalizer *legalizer, const Node *left, const Node *right,
                               Shape result) {
  DType dtype = left->dtype, wide = dtype_computed(dtype);
  int column = (int)result.rank - 1, row = column - 1, summed = -1;
  Shape products = result;
  const Node *factors[] = {cast(legalizer, left, wide), cast(legalizer, right, wide)};
  if (!expr_is(left->shape->sizes[column], 1)) {
    int vector = expr_is(result.sizes[column], 1);
    summed = vector ? column : row;
    products = *factors[!vector]->shape;
    factors[vector] = swap_last_axes(legalizer, factors[vector]);
  }
  for (int i = 0; i < 2; i++) factors[i] = view(legalizer, OP_BROADCAST, factors[i], products);
  Attributes as = {.slice = {0}};
  const Node *total = add(legalizer, OP_MUL, wide, products, as, 2, factors);
  if (summed >= 0) {
    as.axes = 1U << summed;
    total = add(legalizer, OP_SUM, wide, result, as, 1, &total);
  }
  return cast(legalizer, total, dtype);
}

// The sum over the last axis of products [..., M, N, K].
static const Node *sum_of_products(Legalizer *legalizer, const Node *left, const Node *right,
                                   Shape result) {
  const Expr *one = expr_constant(legalizer->graph->algebra, 1);
  DType dtype = left->dtype, wide = dtype_computed(dtype);
  int depth = (int)result.rank;
  Shape products = shape_with(result, depth, left->shape->sizes[depth - 1]);
  products.rank++;
  const Node *factors[] = {left, right};
  for (int i = 0; i < 2; i++) {
    const Node *factor = cast(legalizer, factors[i], wide);
    factor = view(legalizer, OP_RESHAPE, i ? swap_last_axes(legalizer, factor) : factor,
                  shape_with(products, depth - 1 - i, one));
    factors[i] = view(legalizer, OP_BROADCAST, factor, products);
  }
  Attributes as = {.slice = {0}};
  const Node *terms = add(legalizer, OP_MUL, wide, products, as, 2, factors);
  as.axes = 1U << depth;
  const Node *total = add(legalizer, OP_SUM, wide, shape_with(products, depth, one), as, 1, &terms);
  return cast(legalizer, view(legalizer, OP_RESHAPE, total, result), dtype);
}

static const Node *library_operand(Legalizer *legalizer, const Node *node) {
  const Node *base = behind_views(node);
  MatrixView unused;
  bool viewable = base->shape->rank && matrix_view(legalizer->graph->algebra, node, &unused);
  if (!viewable) return copy(legalizer, node, legalizer->origin->span);
  pin(legalizer, base);
  return node;
}

// The first of a batch of equal matrices, or NULL if a dynamic batch may have none to take.
static const Node *first_matrix(Legalizer *legalizer, const Node *batch) {
  Algebra *algebra = legalizer->graph->algebra;
  int row = (int)batch->shape->rank - 2;
  const Node *node = batch->op == OP_BROADCAST ? batch->args[0] : batch;
  Shape first = *node->shape;
  for (int axis = 0; axis < row; axis++) {
    if (!expr_is_constant(first.sizes[axis])) return NULL;
    if (expr_is(first.sizes[axis], 1)) continue;
    first.sizes[axis] = expr_constant(algebra, 1);
    node = add(legalizer, OP_SLICE, node->dtype, first,
               (Attributes){.slice = {expr_constant(algebra, 0), 1, axis}}, 1, &node);
  }
  first.sizes[row] = batch->shape->sizes[row];
  first.sizes[row + 1] = batch->shape->sizes[row + 1];
  return view(legalizer, OP_BROADCAST, node, first);
}

static const Node *matmul(Legalizer *legalizer, const Node *left, const Node *right, Shape result) {
  Algebra *algebra = legalizer->graph->algebra;
  int column = (int)result.rank - 1, row = column - 1;
  const Expr *depth = left->shape->sizes[column];
  if (expr_is(depth, 0) || expr_is(shape_elements(algebra, &result), 0)) {
    Shape ones = result;
    for (int axis = 0; axis <= column; axis++) ones.sizes[axis] = expr_constant(algebra, 1);
    const Node *zero =
        add(legalizer, OP_CONSTANT, left->dtype, (Shape){0}, (Attributes){.slice = {0}}, 0, NULL);
    return view(legalizer, OP_BROADCAST, view(legalizer, OP_RESHAPE, zero, ones), result);
  }
  const Node *shared =
      row > 0 && matrix_is_shared(algebra, right) ? first_matrix(legalizer, right) : NULL;
  if (shared) {
    Shape tall = {2, {expr_constant(algebra, 1), depth}};
    for (int axis = 0; axis <= row; axis++)
      tall.sizes[0] = expr_mul(algebra, tall.sizes[0], result.sizes[axis]);
    right = view(legalizer, OP_RESHAPE, shared, (Shape){2, {depth, result.sizes[column]}});
    const Node *product = matmul(legalizer, view(legalizer, OP_RESHAPE, left, tall), right,
                                 (Shape){2, {tall.sizes[0], result.sizes[column]}});
    return view(legalizer, OP_RESHAPE, product, result);
  }
  if (expr_is(depth, 1) || expr_is(result.sizes[row], 1) || expr_is(result.sizes[column], 1))
    return thin_matmul(legalizer, left, right, result);
  const Planner *planner = &legalizer->planner;
  Skinniness skinny =
      result.rank == MAX_RANK
          ? 0
          : skinniness(planned_value(planner, result.sizes[row]),
                       planned_value(planner, result.sizes[column]), planned_value(planner, depth));
  legalizer->planner.skinny_products |= skinny;
  if (skinny & legalizer->generated) return sum_of_products(legalizer, left, right, result);
  DType dtype = left->dtype;
  DType used =
      legalizer->planner.options->target->kind == TARGET_CPU ? dtype_computed(dtype) : dtype;
  const Node *args[] = {library_operand(legalizer, cast(legalizer, left, used)),
                        library_operand(legalizer, cast(legalizer, right, used))};
  return cast(
      legalizer,
      pin(legalizer, add(legalizer, OP_MATMUL, used, result, (Attributes){.slice = {0}}, 2, args)),
      dtype);
}

// An operator starts out as one kernel, which does not suit one with a product among its other
// reductions. So the product's result is stored, and its smaller operand, as for a library.
static const Node *product_of(Legalizer *legalizer, const Node *const *args, Shape result) {
  const Node *product = matmul(legalizer, args[0], args[1], result);
  if (legalizer->reductions[legalizer->origin->id] == 1) return product;
  const int64_t *dims = legalizer->planner.options->dims;
  const Node *lesser = args[shape_count(args[1]->shape, dims) < shape_count(args[0]->shape, dims)];
  const Node *ends[] = {behind_views(lesser), behind_views(product)};
  for (int i = 0; i < COUNT_OF(ends); i++)
    if (ends[i]->origin == legalizer->origin && (i || ends[i]->op != OP_CAST))
      pin(legalizer, ends[i]);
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
  const Node *made = node.op == OP_MATMUL   ? product_of(legalizer, args, shape)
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
  for (int id = count - 1; id >= 0; id--) {
    const Node *node = planner.graph->nodes.items[id];
    for (int i = 0; planner.uses[id] && i < node->arg_count; i++) planner.uses[node->args[i]->id]++;
  }
  return planner;
}
