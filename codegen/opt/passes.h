// The passes over kernel IR. Each keeps what a kernel computes, and does one thing to how.
#ifndef FUSEC_CODEGEN_OPT_PASSES_H
#define FUSEC_CODEGEN_OPT_PASSES_H

#include "codegen/helpers/helpers.h"
#include "ir/kir/kir.h"
#include "ir/records.h"

typedef struct {
  Helpers *helpers;
  bool fast_math;
  bool named_rounding; // For an nvcc that may be left to contract, as it does by default.
} PassOptions;

// Runs the target's passes, and verifies the IR before and after. Unless `dump` is NULL, each pass
// is verified, and it gets the IR at the start and after each that changes it.
void run_passes(Kir *kir, const PassOptions *options, Text *dump);

// Most passes look at one instruction at a time, and are given the PassOptions.
typedef void Visit(Kir *kir, Instruction *instruction, void *options);
Visit select_intrinsics, widen_loads, pack_16_bit_arithmetic, select_cuda_accesses;
Visit split_at_masks, feed_column_tiles, prefetch_gathers, group_stores, select_cpu_accesses;
Visit pack_integers, transpose_records, version_at_quotients;

typedef void Pass(Kir *kir);
Pass simplify_kir, widen_stores, hoist_loads, fission, scalarize;

// Loop distribution: the selected instructions, which come at or after `position` in its block or
// lie within what does, run before it instead, in copies of their loops. Arrays carry their values.
void distribute(Kir *kir, Instruction *position, Instructions selected);

// Accesses whose lanes are 2, 3 or 4 apart take every few elements of one dense span, which can
// move as a whole. An access whose lanes are neighbours is a span of one member.
typedef struct {
  int count; // Of members, or 0 if the access is in no span.
  int member;
  const Expr *start;
  Instruction *stores[MOST_MEMBERS]; // By member. Stores form a span only if they leave no gaps.
  bool is_last;                      // Of those, in the program.
} AccessSpan;

AccessSpan span_of(Kir *kir, Instruction *access);

// Whether a copy of it gives the same value anywhere in the kernel, given the same operands.
static inline bool is_movable(const Instruction *instruction) {
  if (instruction->kind != KIR_LOAD) return !kir_reads_mutable(instruction);
  const Operand *operand = instruction->args[0]->operand;
  return operand && !operand->written;
}

static inline const char *typed_name(const Kir *kir, const char *verb, DType dtype) {
  return arena_format(kir->arena, "%s_%s", verb, dtype_name(dtype));
}

#endif
