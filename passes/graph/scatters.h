// A put becomes the primitives that do it best, given its sizes and the target.
#ifndef FUSEC_PASSES_GRAPH_SCATTERS_H
#define FUSEC_PASSES_GRAPH_SCATTERS_H

#include "passes/graph/builder.h"

// What a put may do to its first argument's memory.
typedef enum {
  LEAVES_ARGUMENT,
  OWNS_ARGUMENT, // That is another put, which nothing else reads.
  // It is one of a chain of puts from an input to the output of that name, and must be an UPDATE.
  IN_PLACE,
  IN_PLACE_OF_READ_INPUT, // The same, where other nodes read that input too.
} Ownership;

// By node.
const Ownership *find_ownerships(Arena *arena, const Graph *graph, const int64_t *dims);
// By node of a legalized graph, as in Planner.
const Node **find_homes(Arena *arena, const Graph *graph);

const Node *expand_put(GraphBuilder *b, const Node *node, Ownership ownership);

#endif
