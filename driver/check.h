// Is a result right? It is held against the interpreter, or, where that is too slow, against
// another plan's result.
#ifndef FUSEC_DRIVER_CHECK_H
#define FUSEC_DRIVER_CHECK_H

#include "driver/compile.h"
#include "driver/freedom.h"
#include "runtime/report/report.h"

// An element passes if |got - wanted| <= atol + rtol * |wanted|. A zeroed one asks for the
// defaults.
typedef struct {
  bool has_rtol, has_atol;
  double rtol, atol;
} Tolerance;

typedef struct {
  const Graph *graph;
  const Freedom *freedoms; // For each node.
  const Tensor *wanted;    // For each output.
  const Tensor *moved;     // The same from the exercised graph, or NULL if nothing is inexact.
} Reference;

// Roughly the most memory that reference_compute will take.
double reference_bytes(const Program *program);

bool reference_compute(Arena *arena, const Program *program, const Tensor *inputs, bool fast_math,
                       Reference *reference, Diagnostics *diagnostics);

Comparison reference_compare(Arena *arena, const Reference *reference, int output,
                             const Tensor *got, Tolerance tolerance);

// Says where a comparison that failed went most wrong. Returns false.
bool report_mismatch(const Reference *reference, int output, const Comparison *comparison,
                     Diagnostics *diagnostics);

// Whether two plans' outputs are as close as counting says they should be. It is quick, but knows
// nothing of cancellation, so "no" is only a reason to ask the reference.
bool outputs_agree(Arena *arena, const Program *program, bool fast_math, const Tensor *first,
                   const Tensor *second);

#endif
