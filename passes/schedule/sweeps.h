// Sorts a body's values into sweeps over the row, and decides what one sweep keeps for the next.
#ifndef FUSEC_PASSES_SCHEDULE_SWEEPS_H
#define FUSEC_PASSES_SCHEDULE_SWEEPS_H

#include "ir/kernel.h"

typedef enum {
  KEEP_NOTHING,  // Each sweep starts again from memory.
  KEEP_SMALLEST, // The fewest bytes that spare a second read.
  KEEP_WORK,     // That, and whatever is costly to compute again.
  KEEP_IN_CACHE, // Only what beats reading the row again from the cache.
} StoragePolicy;

// A part with no sweeps yet, and a blank storage decision for each value.
Part part_new(Arena *arena, const Body *body, const Schedule *schedule);

// Makes the sweeps that bring about `goals`: stores, checks, and reductions that leave partial
// states. The storage must already say which reductions take those in.
void part_arrange(Arena *arena, Algebra *algebra, Part *part, Values goals, StoragePolicy policy);

// How many sweeps touch the row's elements.
int part_sweep_count(const Part *part);

#endif
