// maths-sweep [STRIDE [WORD]] prints the worst error on this CPU of each inexact function whose
// expression contains WORD. One of a single f32 takes every STRIDEth f32, by default all 2^32. One
// of f64s takes a 64th as many random arguments.
#include <math.h>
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

static bool report(const Contract *contract, double worst, double at) {
  printf("%-36s at %-15.9g %6.3f %s%s\n", contract->expression, at, worst, units[contract->measure],
         worst > contract->limit ? ": OVER THE LIMIT" : "");
  fflush(stdout);
  return worst <= contract->limit;
}

static bool sweep_f32(const Contract *contract, ContractKernel *kernel, uint64_t stride) {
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
  return report(contract, worst, worst_at);
}

// Of any size, of a modest one, near 1, or near a multiple of pi / 2.
static double draw(int kind) {
  double unit = ((double)mrand48() + drand48()) * 0x1p-31;
  switch (kind % 4) {
  case 0: return ldexp(unit, (int)(lrand48() % 2098) - 1074);
  case 1: return ldexp(unit, (int)(lrand48() % 16) - 4);
  case 2: return 1 + ldexp(unit, -(int)(lrand48() % 8));
  default: return rint(ldexp(unit, (int)(lrand48() % 32))) * M_PI_2;
  }
}

static bool sample_f64(const Contract *contract, ContractKernel *kernel, uint64_t stride) {
  double a[BATCH], b[BATCH], out[BATCH], worst = 0, worst_at = 0;
  for (uint64_t done = 0; done <= UINT32_MAX / 64; done += BATCH * stride) {
    for (int i = 0; i < BATCH; i++) {
      a[i] = draw(i);
      // A power is hardest where it is about to overflow or underflow.
      b[i] = i / 16 % 2 ? draw(i / 4) : (2 * drand48() - 1) * 1100 / log2(fabs(a[i]));
    }
    kernel(a, b, NULL, out, BATCH);
    for (int i = 0; i < BATCH; i++) {
      Scalar operands[MAX_OPERANDS] = {{.real = a[i]}, {.real = b[i]}};
      double error = contract_error(contract, operands, (Scalar){.real = out[i]});
      if (error > worst) worst = error, worst_at = a[i];
    }
  }
  return report(contract, worst, worst_at);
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
    bool is_wide = contract->result == DTYPE_F64;
    if (contract->arity > 1 + is_wide || contract->measure == EXACT || !contract->limit) continue;
    if (argc > 2 && !strstr(contract->expression, argv[2])) continue;
    Text kernel = {.arena = &arena};
    void *library;
    host_write_kernel(&kernel, contract, 0);
    passed &= host_build(&arena, path, text_string(&kernel), &library) &&
              (is_wide ? sample_f64 : sweep_f32)(contract, host_find_kernel(library, 0), stride);
  }
  arena_free(&arena);
  return !passed;
}
