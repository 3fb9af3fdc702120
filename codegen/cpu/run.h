#ifndef FUSEC_CODEGEN_CPU_RUN_H
#define FUSEC_CODEGEN_CPU_RUN_H

#include "codegen/cpu/lanes.h"

// One innermost loop.
typedef struct {
  Lanes *lanes;
  Values list;       // What it computes.
  Values recalled;   // What it reads back from an earlier pass.
  Values prefetched; // The loads that it also fetches further on.
  int pass, tiles;
  bool keeps; // It writes the values that this pass keeps.
  const Expr *length;
  const char *start, *stop;
} Run;

void emit_run(const Run *run);

#endif
