// The function that runs one plan in exported code.
#ifndef FUSEC_DRIVER_EXPORT_LAUNCHER_H
#define FUSEC_DRIVER_EXPORT_LAUNCHER_H

#include "ir/plan.h"

// How exported code spells a graph's inputs, outputs and dynamic dims. Each name has a prefix,
// since the user's own may be words of C, and an output may share an input's.
typedef struct {
  const char **inputs, **outputs, **dims;
  // As lists: declared, and passed on. All but `dim_parameters` and `dim_arguments` end in ", ".
  const char *parameters, *arguments;
  const char *dim_parameters, *dim_arguments;
} Spelling;

Spelling export_spelling(Arena *arena, const Graph *graph);

// Writes `size_t fusec_room_NAME(dims)`, the workspace that the plan needs, and `int
// fusec_run_NAME(inputs, outputs, dims, workspace, stream)`. Kernels' names get `scope` before
// them.
void export_launcher(Text *out, const Plan *plan, const Spelling *spelling, const char *name,
                     const char *scope);

#endif
