// Grouping equal keys, by the graph's own primitives. Keys come as [lines, count], and each line is
// taken alone.
#ifndef FUSEC_PASSES_GRAPH_SORT_H
#define FUSEC_PASSES_GRAPH_SORT_H

#include "passes/graph/builder.h"

// How many keys equal each one, from it to the end of its line. This compares every pair.
const Node *count_later_equals(GraphBuilder *b, const Node *keys);

// The keys may gain some zeros at their end.
typedef struct {
  const Node *keys;
  const Node *order; // Their positions, by rising key, and in a fixed order among equals.
  const Node *ends;  // [lines, range]: where each key's run in `order` ends.
} Sorted;

// The keys lie in [0, range).
Sorted sort_keys(GraphBuilder *b, const Node *keys, const Expr *range);

#endif
