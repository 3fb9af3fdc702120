// From a group's roots to the bodies that compute them: one for each set that can share its loops.
#ifndef FUSEC_PASSES_BODY_LOWER_H
#define FUSEC_PASSES_BODY_LOWER_H

#include "passes/body/values.h"
#include "passes/planner.h"

typedef struct {
  ARRAY(const Body *) bodies;
  bool has_records; // Unrolling them would give other bodies.
  Refusal refusal;  // Why these roots cannot be one kernel.
} Lowered;

// Every form gives the same bodies in the same order, but for their reductions.
Lowered lower_group(Planner *planner, Arena *arena, Nodes roots, BodyForm form,
                    bool unrolls_records);

#endif
