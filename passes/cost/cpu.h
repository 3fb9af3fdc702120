// The time that a CPU takes to execute a part, as a count of each kind of vector operation.
#ifndef FUSEC_PASSES_COST_CPU_H
#define FUSEC_PASSES_COST_CPU_H

#include "passes/planner.h"

typedef enum {
#define COST(name, narrower, avx512) CPU_##name,
#include "passes/cost/cpu.def"
#undef COST
  CPU_OPERATIONS
} CpuOperation;

typedef struct {
  double of[CPU_OPERATIONS];
} CpuCounts;

CpuCounts count_cpu_operations(const Planner *planner, const Part *part);

// In the unit of Cost.instructions.
double cpu_instructions(const CpuCounts *counts, int lanes);

#endif
