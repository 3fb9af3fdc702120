// Rewrites a graph into what the planner can take for granted: every output is a node of its own,
// and every matmul that remains is one that the target's library can do on stored operands.
#ifndef FUSEC_PASSES_GRAPH_LEGALIZE_H
#define FUSEC_PASSES_GRAPH_LEGALIZE_H

#include "passes/planner.h"

// The new graph lives in the old one's arena, and the planner's own tables in `scratch`.
// Products are library calls, unless they are of a kind that is to be `generated`.
Planner planner_for(const Graph *graph, const PlanOptions *options, Skinniness generated,
                    Arena *scratch);

#endif
