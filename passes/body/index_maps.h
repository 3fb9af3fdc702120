// Index-map propagation: finds where in a domain each root of a group belongs.
//
// Any one-to-one map from a root's elements to points of the domain would be correct. The one that
// is wanted computes the root where its inputs already are, so indices are carried back from the
// anchor to the inputs, and forward from there to the root.
#ifndef FUSEC_PASSES_BODY_INDEX_MAPS_H
#define FUSEC_PASSES_BODY_INDEX_MAPS_H

#include "passes/body/domain.h"
#include "passes/planner.h"

typedef struct {
  Planner *planner;
  Arena *arena;
  Domain *domain;
  Map inferred;
  const Expr *sparse; // The size of a root that may have one element for each few of a row.
} IndexMaps;

// Uses the planner's visits until the last call to index_maps_find.
IndexMaps index_maps_start(Planner *planner, Arena *arena, Domain *domain, const Node *anchor);

// Whether the root has one element for each point of some of the domain's axes. May request that an
// axis be split or unrolled.
bool index_maps_find(IndexMaps *maps, const Node *root, Index *index, Variables *axes);

#endif
