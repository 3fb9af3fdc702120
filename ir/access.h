// Loops walk several axes with one counter. A loop map rewrites a body's indices in terms of such
// counters, and what is left of an address then shows how a vector of elements lies in memory.
#ifndef FUSEC_IR_ACCESS_H
#define FUSEC_IR_ACCESS_H

#include "ir/kernel.h"

// The variables that are no axis.
enum {
  SLOT_LANE = AXIS_OF_PARTIALS + 1,
  SLOT_COUNTER, // Any other counter varies with this one.
};

// A row's first whole vector starts a 32-byte sector, so that no two loads share one.
enum { SECTOR_VECTORS = 2 };

typedef struct {
  Algebra *algebra;
  const Body *body;
  int count;
  struct {
    AxisList axes;
    const Expr *position; // Row-major, among those axes.
  } lists[MAX_DIMENSIONS];
  int width;
  // Where a row's first elements are peeled: how many, and an index that is congruent to that.
  const Expr *head, *head_modulo_width;
} LoopMap;

void loop_map_add(LoopMap *loop_map, AxisList axes, const Expr *position);

const Expr *bind_index(const LoopMap *loop_map, const Expr *index);
// For an index of which only the sign matters. It loses the lane where all lanes agree.
const Expr *bind_test(const LoopMap *loop_map, const Expr *index);

// Whether `index` treats the two axes as one.
bool axes_merge_in(Algebra *algebra, const Body *body, const Expr *index, int outer, int inner);
// Whether all of a body's indices do.
bool axes_merge_everywhere(Algebra *algebra, const Body *body, int outer, int inner);

// How many of the last axes `index` treats as one.
int axes_merged_in(Algebra *algebra, const Body *body, const Expr *index, AxisList axes);

// The rest take indices that are bound.

#define NO_STRIDE INT64_MIN

static inline bool has_lane(const Expr *index) { return index->variables & VARIABLE(SLOT_LANE); }
// How far apart the lanes are, or NO_STRIDE if that is not a constant.
int64_t lane_stride(Algebra *algebra, const Expr *index);
const Expr *at_first_lane(Algebra *algebra, const Expr *index);
// A power of two that divides the index.
int64_t index_alignment(const Expr *index);
// Likewise for its first lane, with what peeling has aligned.
int64_t vector_alignment(const LoopMap *loop_map, const Expr *index);
// The elements that a GPU's vector of `width` lanes spans, if it lies a constant distance from an
// aligned span of that size, and such spans tile a tensor of `elements`. Otherwise 0.
int aligned_span(Algebra *algebra, const Expr *index, int width, const Expr *elements, DType dtype);

#endif
