// A program as source that builds without fusec: its kernels, a launcher and a header.
#ifndef FUSEC_DRIVER_EXPORT_H
#define FUSEC_DRIVER_EXPORT_H

#include "ir/plan.h"

// For a source called NAME.ex, writes NAME.h, and NAME.cu or NAME.c as the options' target demands.
bool export_program(Arena *arena, const Graph *graph, PlanOptions options, const char *folder,
                    Diagnostics *diagnostics);

#endif
