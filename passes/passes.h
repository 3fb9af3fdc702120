// From the graph that the front end made to a plan. Neither step can fail.
#ifndef FUSEC_PASSES_PASSES_H
#define FUSEC_PASSES_PASSES_H

#include "ir/plan.h"

// Folds constants, drops dead code and applies rewrites that change no bit of any result.
// An unused input keeps its node.
const Graph *simplify(const Graph *graph);

// Takes a simplified graph. The plan lives in the graph's arena, and planning adds to the graph's
// algebra, so only one thread at a time may plan a graph.
const Plan *plan_graph(const Graph *graph, const PlanOptions *options);

#endif
