// Rewrites a graph into what the planner can take for granted: every output is a node of its own,
// and every matmul that remains is one that the target's library can do on stored operands.
#ifndef FUSEC_PASSES_PREPARE_H
#define FUSEC_PASSES_PREPARE_H

#include "passes/planner.h"

Planner planner_for(const Graph *graph, const PlanOptions *options);

#endif
