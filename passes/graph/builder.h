// Adds nodes to the graph that is being legalized, all for one operator.
#ifndef FUSEC_PASSES_GRAPH_BUILDER_H
#define FUSEC_PASSES_GRAPH_BUILDER_H

#include "passes/planner.h"

typedef struct {
  Graph *graph;
  const PlanOptions *options;
  const Operator *origin;
  Nodes *pinned;
} GraphBuilder;

Attributes no_attributes(void);
const Node *graph_node(GraphBuilder *b, Op op, DType dtype, Shape shape, Attributes as, int count,
                       const Node *const *args);
// Makes it reach memory in every plan. A view is copied first. The name is for the report.
const Node *graph_pin(GraphBuilder *b, const char *name, const Node *node);

// The narrowest type that can count this far.
DType counting_type(const Expr *most);
Shape shape_with(Shape shape, int axis, const Expr *size);

// These two have rank 0.
const Node *graph_number(GraphBuilder *b, DType dtype, int64_t number);
const Node *graph_size(GraphBuilder *b, DType dtype, const Expr *size);
// Each element's position along the axis. It has size 1 on the others.
const Node *graph_positions(GraphBuilder *b, DType dtype, Shape shape, int axis);

const Node *graph_cast(GraphBuilder *b, const Node *node, DType dtype);
// The arguments broadcast. Each has the rank of the result, or rank 0.
const Node *graph_apply(GraphBuilder *b, Op op, const Node *const *args);
#define APPLY(b, op, ...) graph_apply(b, OP_##op, (const Node *[]){__VA_ARGS__})
const Node *graph_plus(GraphBuilder *b, const Node *node, int64_t number);
const Node *graph_sum(GraphBuilder *b, const Node *node, int axis);

const Node *graph_reshape(GraphBuilder *b, const Node *node, Shape shape);
const Node *graph_broadcast(GraphBuilder *b, const Node *node, Shape shape);
const Node *graph_swap_axes(GraphBuilder *b, const Node *node, int one, int other);
const Node *graph_slice(GraphBuilder *b, const Node *node, int axis, const Expr *start,
                        const Expr *length);
// With zeros after it, up to this length.
const Node *graph_pad(GraphBuilder *b, const Node *node, int axis, const Expr *length);
// Both broadcast on the other axes. A position that is out of range gives 0.
const Node *graph_gather(GraphBuilder *b, const Node *table, const Node *positions, int axis);

// An UPDATE of `old`, which must be a tensor that nothing else will read. NULL leaves the other
// elements undefined. The slots and the values broadcast.
const Node *graph_update(GraphBuilder *b, const Node *old, Shape shape, const Node *slots,
                         const Node *values, Update how);
// A copy that an UPDATE may overwrite.
const Node *graph_fresh_copy(GraphBuilder *b, const Node *node);

#endif
