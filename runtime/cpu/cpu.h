// The parts of the CPU back end.
#ifndef FUSEC_RUNTIME_CPU_CPU_H
#define FUSEC_RUNTIME_CPU_CPU_H

#include "runtime/backend.h"
#include "runtime/cache.h"

// host.c

typedef struct {
  const char *name;
  Target target;
  const char *const *flags; // They give kernels the target's lanes. NULL ends them.
  CacheKey features;        // All that -march=native could depend on.
} Host;

// $FUSEC_CPU_LANES narrows the vectors.
const Host *host_describe(Arena *arena, Diagnostics *diagnostics);

// compiler.c

typedef ARRAY(const char *) Words;

// $FUSEC_CC, else $CC, else cc, gcc or clang: a path, then any arguments. Empty if there is none.
Words find_compiler(Arena *arena, Diagnostics *diagnostics);

// A loaded library for each of the code's pieces.
void **cpu_compile(Arena *arena, const Host *host, const Code *code, Diagnostics *diagnostics);
CpuKernel *cpu_kernel_named(void *library, const char *name, Diagnostics *diagnostics);

// blas.c

typedef struct Blas Blas;

const Blas *blas_open(Arena *arena, Diagnostics *diagnostics);
const char *blas_path(const Blas *blas);
void blas_multiply(const Blas *blas, const Product *product, int threads);

// device.c

// Runs one launch of a bound context.
bool cpu_launch(Context *context, int launch, Diagnostics *diagnostics);

// A kernel with its arguments.
typedef struct {
  CpuKernel *kernel;
  void *const *buffers;
  const int64_t *dims;
  char *scratch;
  size_t scratch_stride; // From one thread's to the next's.
} Call;

void cpu_call(Call *call, int64_t tasks, int threads);

// timing.c

bool cpu_time(Arena *arena, Context *context, const Arguments *arguments, TimingOptions options,
              PlanTimings *timings, Diagnostics *diagnostics);
bool cpu_measure(Arena *arena, const Device *device, Target *measured, Diagnostics *diagnostics);

#endif
