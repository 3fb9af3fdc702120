// The values of the two primitives that puts are made of.
#ifndef FUSEC_PASSES_BODY_SCATTERS_H
#define FUSEC_PASSES_BODY_SCATTERS_H

#include "passes/body/inline.h"
#include "passes/body/lower.h"

// Whether an UPDATE may take its values at this index, which has these axes.
bool update_fits(Inliner *inliner, const Node *update, const Index *index, Variables axes);

// The store for one of an UPDATE's values. Both return NULL as inline_value does.
const Value *inline_update(Inliner *inliner, const Node *update, const Index *index,
                           const Value *value);
const Value *inline_segment_sum(Inliner *inliner, const Node *node, const Index *index);

// Whether the group touches the old tensor of one of its updates in any other way.
bool updates_collide(const Planner *planner, Nodes roots, const Lowered *lowered);

#endif
