// Finds where in a space each root of a group belongs.
//
// Any one-to-one map from a root's elements to points of the space would be correct. The one that
// is wanted computes the root where its inputs already are, so indices are carried back from the
// anchor to the inputs, and forward from there to the root.
#ifndef FUSEC_PASSES_PLACEMENT_H
#define FUSEC_PASSES_PLACEMENT_H

#include "passes/planner.h"
#include "passes/space.h"

typedef struct {
  Planner *planner;
  Arena *arena;
  Space *space;
  Map guesses;
} Placement;

// Uses the planner's visits until the last call to placement_find.
Placement placement_start(Planner *planner, Arena *arena, Space *space, const Node *anchor);

// Whether the root has one element for each point of some of the space's factors. May leave a wish.
bool placement_find(Placement *placement, const Node *root, Index *index, Variables *factors);

#endif
