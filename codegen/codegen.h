// A plan's generated kernels, as the text of one header-free source file: CUDA C or C, as the
// plan's target demands. The text depends on nothing but the plan and the options.
#ifndef FUSEC_CODEGEN_CODEGEN_H
#define FUSEC_CODEGEN_CODEGEN_H

#include "codegen/print/source_map.h"
#include "ir/plan.h"

typedef struct {
  bool internal; // Give kernels internal linkage, for a file that also holds their launcher.
  // The prefix of the kernels' names, or NULL. Unless they are internal, it also keeps the helpers
  // apart from those of other programs in the same file.
  const char *name;
  const char *saving; // A sentence for the header, or NULL.
  // Emit only launches [first, end), so that a long plan can be compiled in pieces. All if end is
  // 0.
  int first, end;
  SourceMap *map; // To be filled in, or NULL.
} EmitOptions;

const char *emit_kernels(Arena *arena, const Plan *plan, EmitOptions options);

// Each kernel's IR, as lowering leaves it and after each pass that changes it.
const char *emit_kir(Arena *arena, const Plan *plan);

// The flags that the text must be compiled with, ending in NULL. The caller adds the architecture
// (-march=native, or -arch=sm_XX) and the kind of output.
const char *const *emit_flags(const Plan *plan);

// A size as a C expression of type long long, in which dynamic dim i is spelled dim_names[i].
const char *emit_size(Arena *arena, const Expr *size, const char *const *dim_names);

#endif
