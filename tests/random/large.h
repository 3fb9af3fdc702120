// Small programs, planned as if their tensors were large, so that they take the plans that a
// device is timed on: prefetches, accesses that pass the cache by, and 64-bit indices.
#ifndef FUSEC_TESTS_RANDOM_LARGE_H
#define FUSEC_TESTS_RANDOM_LARGE_H

#include "driver/compile.h"

// Without clusters, a long row is kept in dynamic shared memory.
typedef enum { AS_IT_IS, AS_LARGE, AS_LARGE_WITHOUT_CLUSTERS } Pretence;

// Adds the kernels' source to the file at `log`, unless that is NULL.
bool compile_pretending(Arena *arena, const Device *device, const Graph *graph, PlanOptions options,
                        Pretence pretence, const char *log, Compiled *compiled,
                        Diagnostics *diagnostics);

#endif
