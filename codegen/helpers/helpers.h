// The functions that generated kernels call are ordinary source files, in cpu/ and cuda/. They are
// embedded at build time, and a program gets only the ones that its text names.
//
// A helper is one top-level definition (function, type, table or macro), or one whole top-level
// #if ... #endif, with the comment directly above it. A comment followed by a blank line belongs
// to the file and is never emitted. Helpers may name each other in any order and across files.
//
// Names follow one convention in both dialects, where a TYPE is bool, i32, i64, f32 or f64:
//
//   OP_TYPE        exp_f32(x), floordiv_i64(a, b): an operation, within the language's bounds
//   OP_coarse      exp_coarse(x): f32, for a result that is about to be rounded to 16 bits
//   OP_fast        div_fast(a, b): f32, for --math fast
//   TO_from_FROM   i32_from_f32(x), f32_from_bf16(bits): a conversion; narrow types are their bits
//   round_NARROW   round_bf16(x), wrap_i8(x): a narrow type's rounding, kept in f32 or i32
//
// The coarse and fast forms exist only where they are cheaper, so ask helpers_define.
#ifndef FUSEC_CODEGEN_HELPERS_HELPERS_H
#define FUSEC_CODEGEN_HELPERS_HELPERS_H

#include "support/text.h"

typedef enum { HELPERS_CPU, HELPERS_CUDA } HelperDialect;

typedef struct Helpers Helpers;

// Indexes one dialect's helpers. The index lives in the arena and never changes.
const Helpers *helpers_open(Arena *arena, HelperDialect dialect);

bool helpers_define(const Helpers *helpers, const char *name);

// Appends every helper that `kernels` names outside comments and strings, each after the helpers
// that it needs and each followed by a blank line. `kernels` must not be the text of `out`.
void helpers_write(const Helpers *helpers, const char *kernels, Text *out);

#endif
