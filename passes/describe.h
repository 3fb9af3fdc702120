// A kernel's schedule in words, for --explain and for the comment above its code.
#ifndef FUSEC_PASSES_DESCRIBE_H
#define FUSEC_PASSES_DESCRIBE_H

#include "passes/planner.h"

const char *describe_kernel(const Planner *planner, const Kernel *kernel);

// What a user could change about a boundary that is there for this reason, or NULL.
const char *advice_for(const char *reason);

#endif
