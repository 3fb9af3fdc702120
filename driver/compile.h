// The whole pipeline: text to graph, graph to plan, plan to code, code to something that runs.
#ifndef FUSEC_DRIVER_COMPILE_H
#define FUSEC_DRIVER_COMPILE_H

#include "driver/saved_values.h"
#include "runtime/cuda/nvrtc.h"

// Everything planned from a program lives in the program's arena.
typedef struct {
  const Graph *written; // As the user wrote it, which is what a reference must follow.
  const Graph *graph;   // Simplified. A strided input is flat here.
  const int64_t *dims;  // The dynamic dims' tuned values.
  Split split;          // Of a derived program.
} Program;

const Program *compile_program(Arena *arena, const Source *source, const Bindings *bindings,
                               Diagnostics *diagnostics);

// Whether these values of the dynamic dims meet the graph's requirements and fusec's limits.
bool graph_accepts(const Graph *graph, const int64_t *dims, Diagnostics *diagnostics);

// For each node: does an output depend on it?
const bool *graph_needed(Arena *arena, const Graph *graph);

// The plan's source, cut into pieces if it is long.
Code compile_code(Arena *arena, const Plan *plan);

typedef struct {
  const Plan *plan;
  const Executable *executable;
} Compiled;

// Plans a simplified graph for `device`, whatever options.target says, and loads the result.
bool compile_for_device(Arena *arena, const Device *device, const Graph *graph, PlanOptions options,
                        Compiled *compiled, Diagnostics *diagnostics);

// The same for a GPU that need not be there: one cubin, from the plan that a device would settle
// on.
const Plan *compile_to_cubin(Arena *arena, const Graph *graph, PlanOptions options,
                             const CudaImage **cubin, Diagnostics *diagnostics);

#endif
