// What one value takes to compute, on any target.
#ifndef FUSEC_PASSES_COST_INSTRUCTIONS_H
#define FUSEC_PASSES_COST_INSTRUCTIONS_H

#include "ir/kernel.h"

// About how many instructions one element of the value takes.
int value_instructions(const Value *value);

// The elements that a CPU's lane is likely to hold, if the sweep works only on small integers. Else
// 0.
int sweep_packing(const Sweep *sweep);

// Whether the nested loops of each element compute again this value, which is the same for all.
bool is_recomputed_in_sweeps(const Part *part, const Value *value);

#endif
