#include "passes/graph/products.h"

#include "passes/graph/matrix.h"

static const Node *swap_last_axes(GraphBuilder *b, const Node *node) {
  int last = (int)node->shape->rank - 1;
  return graph_swap_axes(b, node, last - 1, last);
}

static const Node *widened(GraphBuilder *b, const Node *node) {
  return graph_cast(b, node, dtype_computed(node->dtype));
}

// With a side of 1 there is no reuse for a library to exploit. The products have the matrix's
// shape.
static const Node *thin_product(GraphBuilder *b, const Product *product) {
  int column = (int)product->result.rank - 1, vector = expr_is(product->result.sizes[column], 1);
  const Node *factors[] = {widened(b, product->left), widened(b, product->right)};
  if (expr_is(product->left->shape->sizes[column], 1)) return APPLY(b, MUL, factors[0], factors[1]);
  factors[vector] = swap_last_axes(b, factors[vector]);
  return graph_sum(b, APPLY(b, MUL, factors[0], factors[1]), column - !vector);
}

// The sum over the last axis of products [..., M, N, K].
static const Node *sum_of_products(GraphBuilder *b, const Product *product) {
  const Expr *one = expr_constant(b->graph->algebra, 1);
  int depth = (int)product->result.rank;
  Shape products = shape_with(product->result, depth, product->left->shape->sizes[depth - 1]);
  products.rank++;
  const Node *left =
      graph_reshape(b, widened(b, product->left), shape_with(products, depth - 1, one));
  const Node *right = graph_reshape(b, swap_last_axes(b, widened(b, product->right)),
                                    shape_with(products, depth - 2, one));
  return graph_reshape(b, graph_sum(b, APPLY(b, MUL, left, right), depth), product->result);
}

// A copy is an operator of its own, so that two of the same node stay two.
static const Node *library_operand(GraphBuilder *b, const Node *node) {
  const Node *base = behind_views(node);
  MatrixView unused;
  if (base->shape->rank && matrix_view(b->graph->algebra, node, &unused)) {
    graph_pin(b, NULL, base);
    return node;
  }
  GraphBuilder copier = *b;
  copier.origin = graph_operator(b->graph, "copy", b->origin->span);
  return graph_pin(&copier, NULL, node);
}

static const Node *library_call(GraphBuilder *b, const Product *product, bool skinny) {
  Attributes as = no_attributes();
  as.skinny = skinny;
  const Node *args[] = {product->left, product->right};
  for (int i = 0; i < 2; i++)
    args[i] =
        library_operand(b, b->options->target->kind == TARGET_CPU ? widened(b, args[i]) : args[i]);
  return graph_pin(b, NULL, graph_node(b, OP_MATMUL, args[0]->dtype, product->result, as, 2, args));
}

// The first of a batch of equal matrices, or NULL if a dynamic batch may have none to take.
static const Node *first_matrix(GraphBuilder *b, const Node *batch) {
  Algebra *algebra = b->graph->algebra;
  int row = (int)batch->shape->rank - 2;
  const Node *node = batch->op == OP_BROADCAST ? batch->args[0] : batch;
  for (int axis = 0; axis < row; axis++) {
    if (!expr_is_constant(node->shape->sizes[axis])) return NULL;
    node = graph_slice(b, node, axis, expr_constant(algebra, 0), expr_constant(algebra, 1));
  }
  Shape first = shape_with(*node->shape, row, batch->shape->sizes[row]);
  return graph_broadcast(b, node, shape_with(first, row + 1, batch->shape->sizes[row + 1]));
}

static bool is_input(const Node *node) {
  while (op_is(node->op, CLASS_VIEW) || node->op == OP_CAST) node = node->args[0];
  return node->op == OP_INPUT;
}

static Skinniness skinniness_of(const Product *product, const int64_t *dims) {
  enum { NARROW = 256, DWARFS = 2 };
  int column = (int)product->result.rank - 1;
  if (product->result.rank == MAX_RANK) return 0;
  int64_t m = expr_value(product->result.sizes[column - 1], dims),
          n = expr_value(product->result.sizes[column], dims),
          k = expr_value(product->left->shape->sizes[column], dims);
  bool makes_large = !product->is_output && k <= NARROW && n >= DWARFS * k,
       takes_large = !is_input(product->left) && n <= NARROW && k >= DWARFS * n;
  // Beside one matrix of weights, an intermediate with fewer rows than that is not the traffic.
  bool outweighs = product->result.rank > 2 || m >= smaller(n, k);
  return skinniness(m, n, k) | ((makes_large || takes_large) && outweighs ? LARGE_INTERMEDIATE : 0);
}

const Node *legalize_product(GraphBuilder *b, Product product, Skinniness generated,
                             Skinniness *present) {
  Algebra *algebra = b->graph->algebra;
  Shape result = product.result;
  DType dtype = product.left->dtype;
  int column = (int)result.rank - 1, row = column - 1;
  const Expr *depth = product.left->shape->sizes[column];
  if (expr_is(depth, 0) || expr_is(shape_elements(algebra, &result), 0))
    return graph_broadcast(b, graph_number(b, dtype, 0), result);
  const Node *shared =
      row > 0 && matrix_is_shared(algebra, product.right) ? first_matrix(b, product.right) : NULL;
  if (shared) {
    Shape tall = {2, {expr_constant(algebra, 1), depth}};
    for (int axis = 0; axis <= row; axis++)
      tall.sizes[0] = expr_mul(algebra, tall.sizes[0], result.sizes[axis]);
    product.left = graph_reshape(b, product.left, tall);
    product.right = graph_reshape(b, shared, (Shape){2, {depth, result.sizes[column]}});
    product.result = shape_with(tall, 1, result.sizes[column]);
    return graph_reshape(b, legalize_product(b, product, generated, present), result);
  }
  if (expr_is(depth, 1) || expr_is(result.sizes[row], 1) || expr_is(result.sizes[column], 1))
    return graph_cast(b, thin_product(b, &product), dtype);
  Skinniness skinny = skinniness_of(&product, b->options->dims);
  *present |= skinny;
  return graph_cast(
      b, skinny & generated ? sum_of_products(b, &product) : library_call(b, &product, skinny),
      dtype);
}
