// Unroll and jam for contractions, such as a few rows times a matrix.
#ifndef FUSEC_PASSES_BODY_REGISTER_TILE_H
#define FUSEC_PASSES_BODY_REGISTER_TILE_H

#include "passes/body/domain.h"
#include "passes/planner.h"

// Unrolls a few results that share the body's largest operand, and a few that share the others, so
// that each element is loaded and unpacked once for them all. Returns whether it changed the
// domain.
bool tile_registers(const Planner *planner, Domain *domain, const Body *body);

#endif
