// From a launch's bodies and schedules to kernel IR, in the same way for both targets.
#ifndef FUSEC_CODEGEN_LOWER_LOWER_H
#define FUSEC_CODEGEN_LOWER_LOWER_H

#include "ir/kir/kir.h"

// From each span to the first of the plan's gathers that has it.
Map index_gathers(Arena *arena, const Plan *plan);

Kir *lower_launch(Arena *arena, const Plan *plan, const Launch *launch, const Map *gathers);

#endif
