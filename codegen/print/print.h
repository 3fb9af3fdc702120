// Kernel IR, once its passes have run, as CUDA C or as C.
#ifndef FUSEC_CODEGEN_PRINT_PRINT_H
#define FUSEC_CODEGEN_PRINT_PRINT_H

#include "codegen/helpers/helpers.h"
#include "codegen/print/source_map.h"
#include "ir/kir/kir.h"

// A kernel's text, in the pieces around its name.
typedef struct {
  const char *comment; // How to launch it.
  const char *before_name, *after_name;
  SourceMap map; // Of `after_name`.
} PrintedKernel;

// The functions that it calls are added to the helpers. The text is made in `lasting`.
PrintedKernel print_kernel(Arena *lasting, Kir *kir, const Plan *plan, const Launch *launch,
                           Helpers *helpers, bool internal);

// In comments.c.
void put_header(Text *out, const Plan *plan, const char *const *flags, const char *saving);
// The source lines that the launch comes from, and its schedule.
void put_origin(Text *out, const Plan *plan, const Launch *launch);

// In indices.c. A size, in which dynamic dim i is spelled dim_names[i].
const char *size_text(Arena *arena, const Expr *size, const char *const *dim_names);

#endif
