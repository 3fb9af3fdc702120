// Turns a matmul into a sum of products, which fuses like any other reduction, or into one that the
// target's library can do on stored operands.
#ifndef FUSEC_PASSES_GRAPH_PRODUCTS_H
#define FUSEC_PASSES_GRAPH_PRODUCTS_H

#include "passes/graph/builder.h"

typedef struct {
  const Node *left, *right;
  Shape result;
  bool is_output;
} Product;

// It is generated if it has a side of 1, or is skinny in one of the ways in `generated`. The ways
// in which it is skinny are added to `*present`.
const Node *legalize_product(GraphBuilder *b, Product product, Skinniness generated,
                             Skinniness *present);

#endif
