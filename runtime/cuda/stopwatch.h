// Times work on a GPU with events. They resolve only half a microsecond, so a sample is several
// rounds together. The simulator goes through the same calls, and its events give no time.
#ifndef FUSEC_RUNTIME_CUDA_STOPWATCH_H
#define FUSEC_RUNTIME_CUDA_STOPWATCH_H

#include "runtime/cuda/cuda.h"

enum { FEWEST_ROUNDS = 4 };

typedef struct {
  const Gpu *gpu;
  Owned *stream, *start, *stop, *graph;
  double budget;
  // What is being timed, and how many times it does its work.
  Submitter *submit;
  void *subject;
  int rounds;
  bool recorded;
  // Two halves, one copied to the other to sweep the L2. NULL for no sweep.
  char *sweep;
  size_t sweep_bytes;
} Stopwatch;

// The budget is in seconds, for each call of stopwatch_time.
bool stopwatch_init(Arena *arena, Stopwatch *watch, const Gpu *gpu, double budget,
                    Diagnostics *diagnostics);
// The time of one round, replayed from a graph or launched plainly.
bool stopwatch_time(Stopwatch *watch, bool as_graph, Timing *timing, Diagnostics *diagnostics);

#endif
