// From the graph that the front end made to a plan. Neither step can fail.
#ifndef FUSEC_PASSES_PASSES_H
#define FUSEC_PASSES_PASSES_H

#include "ir/plan.h"

// Folds constants, drops dead code and applies rewrites that change no bit of any result.
// An unused input keeps its node.
const Graph *simplify(const Graph *graph);

// How one call's argument lies in memory, in elements. It is not empty, and no stride is negative.
typedef struct {
  const int64_t *sizes;
  const int64_t *strides; // NULL if it is dense.
} InputLayout;

enum { MOST_STRIDE_DIMS = 32 };

// Makes each input that has strides a flat one behind a view. A stride that the next call may
// change becomes a dynamic dim, after the graph's own.
const Graph *with_strided_inputs(const Graph *graph, const InputLayout *layouts);

// Takes a simplified graph. The plan lives in the graph's arena, and planning adds to the graph's
// algebra, so only one thread at a time may plan a graph.
const Plan *plan_graph(const Graph *graph, const PlanOptions *options);

#endif
