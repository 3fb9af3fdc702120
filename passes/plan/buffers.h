// Where a finished plan's tensors live.
#ifndef FUSEC_PASSES_PLAN_BUFFERS_H
#define FUSEC_PASSES_PLAN_BUFFERS_H

#include "ir/kernel.h"

// Lays out the workspace, giving a dead buffer's place to the next that fits in it.
void assign_workspace(Plan *plan, Arena *scratch);

// Finds which inputs each output may overwrite, and marks the operands that then coincide.
void find_in_place_outputs(Plan *plan, Arena *scratch);

#endif
