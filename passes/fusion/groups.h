// The groups of a plan in the making, and the edges between them. A group never changes: a move
// retires some and enters others.
#ifndef FUSEC_PASSES_FUSION_GROUPS_H
#define FUSEC_PASSES_FUSION_GROUPS_H

#include "passes/fusion/summary.h"

typedef struct Group Group;
typedef ARRAY(Group *) Groups;

struct Group {
  int serial;
  Nodes roots, inputs;
  int weight; // Primitives.
  bool elementwise, library;
  uint64_t signature[2]; // Equal for groups that cost the same.
  double seconds;
  bool weighted; // As in CompiledGroup.
  Refusal refusal;
  int64_t level; // Higher than that of every group that it reads.
  bool retired;
  Group *successor;
  int visit;
};

typedef struct {
  Group *producer;
  Groups readers; // Retired ones linger here.
  int reader_count;
} Edge;

typedef struct {
  Planner *planner;
  Arena *arena, *scratch;
  CompactGraph *compact;
  Groups all;
  Edge *edges; // By node.
  Map costed;  // By signature.
  int serial, visit;
} Grouping;

// A group that is not yet part of the plan, and is not yet costed.
Group *group_new(Grouping *grouping, Nodes roots);
// Sets its time, or its refusal.
void group_cost(Grouping *grouping, Group *group);

void group_enter(Grouping *grouping, Group *group);
void group_retire(Grouping *grouping, Group *group, Group *successor);

// What the group has become, or NULL if it is gone.
Group *group_current(Group *group);

// The live groups that read this node.
Groups group_readers(Grouping *grouping, const Node *node);

// Whether a third group may lie between these two, so that they cannot become one.
bool groups_are_separated(Grouping *grouping, Group *a, Group *b);

// The live groups, each after those that it reads.
Groups groups_in_order(Grouping *grouping);

#endif
