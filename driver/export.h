// A program as source that builds without fusec: its kernels, a launcher and a header.
#ifndef FUSEC_DRIVER_EXPORT_H
#define FUSEC_DRIVER_EXPORT_H

#include "ir/plan.h"

// The stem of the program's file, as an identifier.
const char *default_name(Arena *arena, const Graph *graph);

typedef struct {
  const Graph *graph;
  PlanOptions options;
  const char *name; // Or NULL.
} Exported;

// Writes each one's NAME.h, and NAME.cu or NAME.c as its target demands. No file is replaced until
// all have been written.
bool export_programs(Arena *arena, const Exported *programs, int count, const char *folder,
                     Diagnostics *diagnostics);

#endif
