// What a GPU's registers and memory make of a scheduled part.
#ifndef FUSEC_PASSES_SCHEDULE_CUDA_RATING_H
#define FUSEC_PASSES_SCHEDULE_CUDA_RATING_H

#include "passes/schedule/schedule.h"

enum {
  BLOCK = 256,
  LARGEST_BLOCK = 512,
  REGISTERS_PER_SM = 65536,
  SPARE_REGISTERS = 24, // Addresses, states and work in progress.
  MOST_HELD_BYTES = 256,
};

// For each element: the bytes that the first sweep loads, and the most that are held at one time.
typedef struct {
  int64_t loaded, held;
  int64_t common; // Loaded from operands that are the same for every row.
} RegisterFootprint;

// Before the schedule has loops.
RegisterFootprint footprint_if(SchedulingContext *context, const Body *body,
                               const Schedule *schedule, StoragePolicy policy);

// Counts its costs, and sets the hints that follow from them.
void rate_part(SchedulingContext *context, Part *part);
// How many times the usual registers a thread may take, in a launch of so many threads. Where an SM
// gets only a warp or two, they have plenty.
int register_room(const SchedulingContext *context, int64_t threads);

#endif
