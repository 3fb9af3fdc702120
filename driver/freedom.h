// How far a correct device may stray from the reference.
//
// The language fixes every rounding between operators. What it leaves free is the last few bits of
// an elementary function, and the order of a sum. This freedom is gauged in two ways: by counting
// it along the graph, and by making a graph that uses all of it, to see what the data makes of
// that.
#ifndef FUSEC_DRIVER_FREEDOM_H
#define FUSEC_DRIVER_FREEDOM_H

#include "ir/graph.h"

typedef struct {
  double arithmetic; // The relative error that f32 or f64 arithmetic may have gathered.
  double rounding;   // And what 16-bit roundings add, where that error tips them the other way.
  double step;       // The relative step of the coarsest 16-bit rounding on the way, or 0.
  bool inexact;      // Correct devices may differ here.
  bool jumps;        // Such a value has passed a quantiser, a comparison or an argmax.
} Freedom;

// One for each node.
const Freedom *freedom_count(Arena *arena, const Graph *graph, const int64_t *dims, bool fast_math);

// The same program, with each inexact result moved about as far as the language lets it.
const Graph *freedom_exercise(const Graph *graph, const int64_t *dims);

#endif
