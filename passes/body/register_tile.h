// Unroll and jam for contractions, such as a few rows times a matrix.
#ifndef FUSEC_PASSES_BODY_REGISTER_TILE_H
#define FUSEC_PASSES_BODY_REGISTER_TILE_H

#include "passes/body/domain.h"
#include "passes/planner.h"

enum { MOST_HELD_FOR_SUMS = 96 }; // Weighted sums and hoisted operands, in a GPU thread.

// For each of its rows, a GPU's team holds an element for each point of the weighted axis and of
// each nested one.
typedef struct {
  int64_t elements;
  int64_t divisor; // Of all those axes, or 0 if one is dynamic or empty.
} TeamShare;

TeamShare team_share(const Body *body);

// Unrolls a few results that share the body's largest operand, and a few that share the others, so
// that each element is loaded and unpacked once for them all. Returns whether it changed the
// domain.
bool tile_registers(const Planner *planner, Domain *domain, const Body *body);

#endif
