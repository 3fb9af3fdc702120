// How many neighbouring elements a GPU thread takes at a time.
#ifndef FUSEC_PASSES_SCHEDULE_VECTOR_WIDTH_H
#define FUSEC_PASSES_SCHEDULE_VECTOR_WIDTH_H

#include "passes/planner.h"

// Sets the width, and the access to peel rows for if they need it. The width is the most that moves
// every contiguous operand in aligned pieces of up to 16 bytes: a wider one would leave gaps
// between the threads' accesses.
void choose_vector_width(const Planner *planner, const Body *body, Schedule *schedule,
                         bool may_peel);

// The elements in one block of a row.
const Expr *block_extent(Algebra *algebra, const Body *body);

// The share of the sectors that the part's threads touch which they also use.
double sector_efficiency(const Planner *planner, const Part *part);

#endif
