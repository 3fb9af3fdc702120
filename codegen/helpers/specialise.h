// Helpers for the machine and the types at hand.
#ifndef FUSEC_CODEGEN_HELPERS_SPECIALISE_H
#define FUSEC_CODEGEN_HELPERS_SPECIALISE_H

#include "support/text.h"

typedef struct {
  const char *name; // NULL ends a list.
  int value;
} KnownMacro;

// In conditionals.c. The source, less the branches of #if that these macros rule out.
const char *settle_conditionals(Arena *arena, const char *source, const KnownMacro *known);

// In vectors.c. The definition of a CUDA helper such as load_f32x4, or NULL if there is no such.
const char *vector_source(Arena *arena, const char *name);
// In accesses.c. Likewise for a CPU's, such as load_some_bf16.
const char *access_source(Arena *arena, const char *name);

#endif
