// What the CUDA passes share about packs: neighbouring elements that lie in a few registers.
#ifndef FUSEC_CODEGEN_OPT_CUDA_PACKS_H
#define FUSEC_CODEGEN_OPT_CUDA_PACKS_H

#include <ctype.h>
#include <string.h>

#include "codegen/opt/passes.h"

static inline bool is_vector_loop(const Instruction *instruction) {
  return instruction->kind == KIR_FOR && instruction->loop == LOOP_VECTOR;
}

// How many of the access's `count` elements one instruction can move.
static inline int elements_per_piece(const Instruction *access, int count) {
  enum { WIDEST = 16 };
  return (int)greatest_common_divisor(greatest_common_divisor(access->alignment, count),
                                      WIDEST / dtype_bytes(access->narrow));
}

// The pack of which this value is each element in turn, or NULL.
static inline Instruction *whole_pack_of(const Instruction *value) {
  if (value->kind != KIR_EXTRACT) return NULL;
  const Atom *lane = expr_as_atom(value->index);
  return value->args[0]->pack == 1 || (lane && lane->extent->constant == value->args[0]->pack)
             ? value->args[0]
             : NULL;
}

// A name from helpers/vectors.c, such as "load_f32x4".
static inline const char *vector_helper(const Kir *kir, const char *verb, DType dtype, int count,
                                        int each) {
  return arena_format(kir->arena, each == count ? "%s%sx%d" : "%s%sx%d_by%d", verb,
                      dtype_name(dtype), count, each);
}

// "x4"
static inline const char *pack_name(const Kir *kir, const char *stem, int count) {
  bool ends_in_digit = *stem && isdigit((unsigned char)stem[strlen(stem) - 1]);
  return arena_format(kir->arena, ends_in_digit ? "%s_%d" : "%s%d", stem, count);
}

// In shifted_loads.c, for a load in a vector loop. Returns whether it was replaced.
bool widen_shifted_load(Kir *kir, Instruction *load);

#endif
