// The functions that generated kernels call are ordinary source files, in cpu/ and cuda/. They are
// embedded at build time, and a program gets only the ones that its text names.
//
// A helper is one top-level definition (function, type, table or macro), or one whole top-level
// #if ... #endif, with the comment directly above it. A comment followed by a blank line belongs
// to the file and is never emitted. Helpers may name each other in any order and across files.
// A function is declared before the kernels and defined after them, so it has no default arguments.
//
// Names follow one convention in both dialects, where a TYPE is bool, i32, i64, f32 or f64:
//
//   OP_TYPE        exp_f32(x), floordiv_i64(a, b): an operation, within the language's bounds
//   OP_coarse      exp_coarse(x): f32, for a result that is about to be rounded to 16 bits
//   OP_fast        div_fast(a, b): f32, for --math fast
//   TO_from_FROM   i32_from_f32(x), f32_from_bf16(bits): a conversion; narrow types are their bits
//   round_NARROW   round_bf16(x), wrap_i8(x): a narrow type's rounding, kept in f32 or i32
//   bits_of_FLOAT  bits_of_f16(x), f16_of_bits(bits): a bitcast to or from an integer
//
// The coarse and fast forms exist only where they are cheaper, so ask helpers_define.
#ifndef FUSEC_CODEGEN_HELPERS_HELPERS_H
#define FUSEC_CODEGEN_HELPERS_HELPERS_H

#include "support/text.h"

typedef enum { HELPERS_CPU, HELPERS_CUDA } HelperDialect;

typedef struct Helpers Helpers;

// Indexes one dialect's helpers, with their code for every machine. The index lives in the arena.
Helpers *helpers_open(Arena *arena, HelperDialect dialect);
// With only the code for one GPU architecture, such as 90, or for one number of lanes.
Helpers *helpers_open_for(Arena *arena, HelperDialect dialect, int machine);
// Indexes more. The source must last as long as the index.
void helpers_add(Helpers *helpers, const char *source);

bool helpers_define(Helpers *helpers, const char *name);

typedef struct {
  const char *declarations, *definitions; // To go before the kernels, and after them.
} HelperText;

// Every helper that `kernels` names, directly or not. An index gives each only once. If `guarded`,
// definitions are skipped by a C compiler that has met them already.
HelperText helpers_needed(Helpers *helpers, const char *kernels, bool guarded);
// Appends both parts.
void helpers_write(Helpers *helpers, const char *kernels, Text *out);

#endif
