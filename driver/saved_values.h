// Cuts a differentiated program in two: a forward one that saves a few small values, and a backward
// one that reads them and computes the rest again.
#ifndef FUSEC_DRIVER_SAVED_VALUES_H
#define FUSEC_DRIVER_SAVED_VALUES_H

#include "frontend/frontend.h"

// Takes the front end's graph for the derivation, and gives the half that the derivation asks for.
// `savable` gets how many values it could save at some size.
const Graph *derived_graph(const Graph *graph, const Derivation *derivation, int *savable);

#endif
