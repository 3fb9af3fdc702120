// What every step of planning shares.
//
// A plan is the set of values that reach memory. A group is some of those, its roots, with
// everything back to the other stored values; it becomes one launch, or a few.
#ifndef FUSEC_PASSES_PLANNER_H
#define FUSEC_PASSES_PLANNER_H

#include "ir/kernel.h"
#include "passes/refusal.h"
#include "support/integers.h"

enum { LONGEST_SUM = 256 }; // Terms that may be added one after another.

typedef ARRAY(const Node *) Nodes;

// A note on each node that is forgotten all at once, by moving on to a new round.
typedef struct {
  struct NodeNote {
    int round;
    const void *note;
  } * notes;
  int round;
} NodeNotes;

// A product with a short side or a short inner axis reuses too little to be bound by arithmetic, so
// a generated kernel may beat the library's. This is a set of kinds. The third is a product that
// makes or takes an intermediate much larger than its other tensors, which fusion might spare.
typedef unsigned Skinniness;
enum { SHORT_SIDE = 1, SHORT_DEPTH = 2, LARGE_INTERMEDIATE = 4 };

static inline Skinniness skinniness(int64_t m, int64_t n, int64_t k) {
  return smaller(m, n) <= 16 ? SHORT_SIDE : k <= 64 ? SHORT_DEPTH : 0;
}

typedef struct {
  Arena *arena;
  Arena *scratch; // Emptied after each lowering.
  Arena *drafts;  // Emptied after each body is scheduled.
  const Graph *graph;
  Algebra *algebra;
  const PlanOptions *options;
  ARRAY(const Expr *) guards;
  double floor_bytes;
  bool moves_bits; // The graph has a bitcast of a narrow float, so a NaN may be somebody's data.
  Skinniness skinny_products; // The kinds that the graph has.
  // By node:
  int *uses;          // How many arguments and outputs it is.
  int *output;        // The output whose buffer it fills, or -1.
  bool *pinned;       // It is stored in every plan.
  bool *seeded;       // It is stored when fusion starts.
  bool *stored;       // It is stored in this one.
  const Node **homes; // The node whose buffer it lies in: itself, or the last to update it.
  double *flops;      // Its share of the program's.
  NodeNotes roots;    // Of the group being lowered.
  NodeNotes visits;   // For any one walk.
} Planner;

static inline void notes_forget(NodeNotes *notes) { notes->round++; }

static inline const void *note_on(const NodeNotes *notes, const Node *node) {
  return notes->notes[node->id].round == notes->round ? notes->notes[node->id].note : NULL;
}

static inline void note_put(NodeNotes *notes, const Node *node, const void *note) {
  notes->notes[node->id] = (struct NodeNote){notes->round, note};
}

// Whether the group being lowered reads this node from memory.
static inline bool planner_loads(const Planner *planner, const Node *node) {
  return planner->stored[node->id] && !note_on(&planner->roots, node);
}

static inline const Node *behind_views(const Node *node) {
  while (op_is(node->op, CLASS_VIEW)) node = node->args[0];
  return node;
}

static inline double node_bytes(const Planner *planner, const Node *node) {
  return shape_count(node->shape, planner->options->dims) * dtype_bytes(node->dtype);
}

static inline int64_t planned_value(const Planner *planner, const Expr *size) {
  return expr_value(size, planner->options->dims);
}

#endif
