// The operations that a CPU spends on indices, loads and stores.
#ifndef FUSEC_PASSES_COST_CPU_ACCESSES_H
#define FUSEC_PASSES_COST_CPU_ACCESSES_H

#include "passes/cost/cpu.h"

// How often a value is computed.
typedef struct {
  double vectors;
  double masked; // How many of those are at the ragged end of a run.
  double fours;  // How many go four to a step.
  double inside; // How many lie in the sweep's interior.
} Trips;

typedef struct {
  const Planner *planner;
  const Part *part;
  const Sweep *sweep;
  Variables run;
  CpuCounts counts;
} Counter;

static inline void count(Counter *counter, CpuOperation operation, double times) {
  counter->counts.of[operation] += times;
}

static inline double run_points(const Counter *counter) {
  return axes_points(counter->part->body, counter->run, counter->planner->options->dims);
}

enum { IRREGULAR = INT32_MIN };
// Between the lanes of an index, or IRREGULAR.
int64_t stride_in_run(const Counter *counter, const Expr *index);
// Whether all of the sweep's vectors are contiguous, in memory or in a tile.
bool sweep_is_dense(const Counter *counter);

void count_indexing(Counter *counter, const Value *value, Trips trips);
void count_load(Counter *counter, const Value *load, Trips trips);
void count_store(Counter *counter, const Value *store, Trips trips);
// Filling and draining them.
void count_tiles(Counter *counter);

#endif
