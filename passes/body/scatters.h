// The values of the primitives that puts are made of.
#ifndef FUSEC_PASSES_BODY_SCATTERS_H
#define FUSEC_PASSES_BODY_SCATTERS_H

#include "passes/body/inline.h"
#include "passes/body/lower.h"

// Whether a root may be made at this index, which has these axes. Most may.
bool root_fits(Inliner *inliner, const Node *root, const Index *index, Variables axes);

// The store for one of an UPDATE's values. These return NULL as inline_value does.
const Value *inline_update(Inliner *inliner, const Node *update, const Index *index,
                           const Value *value);
const Value *inline_countdown(Inliner *inliner, const Node *node, const Index *index);
const Value *inline_segment_sum(Inliner *inliner, const Node *node, const Index *index);

// Whether the group touches the old tensor of one of its updates in any other way.
bool updates_collide(const Planner *planner, Nodes roots, const Lowered *lowered);

#endif
