// maths-sweep [STRIDE [WORD]] prints the worst error of each inexact f32 function of one argument
// on this CPU, over every STRIDEth f32 (by default all 2^32), if its expression contains WORD.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/helpers/host.h"

enum { BATCH = 4096 };

static const char *const units[] = {
    [ULPS] = "ulp",
    [ULPS_GELU] = "ulp (half ulp of x below 0)",
    [ULPS_F16] = "f16 ulp",
    [ULPS_GELU16] = "f16 ulp (or 8 ulp of x below 0)",
    [SOFTMAX] = "of the bound",
};

static bool sweep(const Contract *contract, ContractKernel *kernel, uint64_t stride) {
  float in[BATCH], out[BATCH], worst_at = 0;
  double worst = 0;
  for (uint64_t bits = 0; bits <= UINT32_MAX;) {
    for (int i = 0; i < BATCH; i++, bits += stride) memcpy(&in[i], &(uint32_t){bits}, sizeof *in);
    kernel(in, NULL, NULL, out, BATCH);
    for (int i = 0; i < BATCH; i++) {
      Scalar operands[MAX_OPERANDS] = {{.real = in[i]}};
      double error = contract_error(contract, operands, (Scalar){.real = out[i]});
      if (error > worst) worst = error, worst_at = in[i];
    }
  }
  printf("%-36s at %-15.9g %6.3f %s%s\n", contract->expression, worst_at, worst,
         units[contract->measure], worst > contract->limit ? ": OVER THE LIMIT" : "");
  fflush(stdout);
  return worst <= contract->limit;
}

// The widest instructions that the host has.
static const HostPath *best_path(void) {
  const HostPath *best = NULL;
  for (const HostPath *path = host_paths; path < host_paths + HOST_PATHS; path++)
    if (path->needs != NEEDS_MODEL && host_can_run(path) && host_can_compile(path))
      if (!best || path->lanes > best->lanes) best = path;
  return best;
}

int main(int argc, char **argv) {
  long stride = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  const HostPath *path = best_path();
  if (stride < 1 || !path) {
    fputs(path ? "usage: maths-sweep [STRIDE [WORD]]\n" : "maths-sweep needs gcc or clang\n",
          stderr);
    return 2;
  }
  printf("%s, stride %ld\n", path->name, stride);

  Arena arena = {0};
  Contracts contracts = contracts_of(&arena, HELPERS_CPU);
  bool passed = true;
  ARRAY_EACH (contract, contracts) {
    if (contract->arity != 1 || contract->result != DTYPE_F32 || contract->measure == EXACT)
      continue;
    if (argc > 2 && !strstr(contract->expression, argv[2])) continue;
    Text kernel = {.arena = &arena};
    void *library;
    host_write_kernel(&kernel, contract, 0);
    passed &= host_build(&arena, path, text_string(&kernel), &library) &&
              sweep(contract, host_find_kernel(library, 0), stride);
  }
  arena_free(&arena);
  return !passed;
}
