// A graph as text, and the check that it obeys graph.h.
#ifndef FUSEC_IR_PRINT_H
#define FUSEC_IR_PRINT_H

#include "ir/graph.h"

// One line for each node.
void graph_print(const Graph *graph, Text *out);

// What is wrong with the graph, or NULL.
const char *graph_verify(Arena *arena, const Graph *graph);

#endif
