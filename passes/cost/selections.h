// What a selection costs beyond the test that each of its terms meets.
#ifndef FUSEC_PASSES_COST_SELECTIONS_H
#define FUSEC_PASSES_COST_SELECTIONS_H

#include "passes/planner.h"

// Of gathering, thinning and ranking the candidates of a part's selections, summed over lanes.
double selection_instructions(const Planner *planner, const Part *part);

// The points of the nested axes among these that one thread, or one vector, takes.
double nested_trips(const Planner *planner, const Part *part, Variables axes);

#endif
