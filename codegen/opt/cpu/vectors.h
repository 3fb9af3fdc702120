// What the CPU's passes share about moving vectors.
#ifndef FUSEC_CODEGEN_OPT_CPU_VECTORS_H
#define FUSEC_CODEGEN_OPT_CPU_VECTORS_H

#include "codegen/opt/passes.h"

// A bf16 has been rounded before it is stored.
static inline const char *store_helper(const Kir *kir, const char *verb, DType narrow) {
  return narrow == DTYPE_BF16 ? arena_format(kir->arena, "%s_exact_bf16", verb)
                              : typed_name(kir, verb, narrow);
}

// The loop around it whose two trips take even and odd elements, if its index does so, or NULL.
static inline Instruction *pairing_loop(Kir *kir, const Instruction *access) {
  Instruction *loop = access->parent;
  return loop->interleaved && lane_stride(kir->algebra, access->index) == 2 &&
                 kir_stride(kir, access->index, loop) == 1
             ? loop
             : NULL;
}

// Whether its array may be large enough to be worth prefetching.
static inline bool outgrows_near_caches(const Instruction *access) {
  enum { CACHED_BYTES = 1 << 18 };
  const Expr *elements = access->args[0]->limit;
  return elements && (!expr_is_constant(elements) ||
                      elements->constant * dtype_bytes(access->narrow) > CACHED_BYTES);
}

static inline Instruction *as_bits(Kir *kir, Instruction *vector) {
  return vector->type == DTYPE_F32 ? KIR_CALL_OF(kir, "bits_of_f32", DTYPE_I32, vector) : vector;
}

static inline Instruction *from_bits(Kir *kir, Instruction *bits, DType type) {
  return type == DTYPE_F32 ? KIR_CALL_OF(kir, "f32_of_bits", DTYPE_F32, bits) : bits;
}

// Of the vector that is `part` of a span, or NULL if all its lanes are real.
static inline Instruction *span_mask(Kir *kir, const Instruction *access, int count, int part) {
  if (!access->active) return NULL;
  const Expr *real =
      expr_plus(kir->algebra, expr_times(kir->algebra, access->active, count), -part * kir->lanes);
  return KIR_CALL_OF(kir, "lanes_before", DTYPE_BOOL, kir_index(kir, real));
}

#endif
