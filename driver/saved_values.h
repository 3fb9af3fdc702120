// Cuts a differentiated program in two: a forward one that saves a few small values, and a backward
// one that reads them and computes the rest again.
#ifndef FUSEC_DRIVER_SAVED_VALUES_H
#define FUSEC_DRIVER_SAVED_VALUES_H

#include "frontend/frontend.h"

// What is learnt on the way.
typedef struct {
  int savable; // How many values it could save at some size.
  // For a forward half, and otherwise NULL.
  const bool *gradient_reaches; // By output of the original, and then by input.
  const bool *backward_reads;   // By input.
} Split;

// Takes the front end's graph for the derivation, and gives the half that the derivation asks for.
const Graph *derived_graph(const Graph *graph, const Derivation *derivation, Split *split);

#endif
