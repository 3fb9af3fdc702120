// Plans and kernels written by hand, so that the runtime is tested apart from the compiler.
#ifndef FUSEC_TESTS_RUNTIME_FIXTURE_H
#define FUSEC_TESTS_RUNTIME_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/backend.h"

enum { SKIPPED = 77 };

// A test's state. Each test gets an empty cache, and the environment as it was.
typedef struct {
  Arena arena;
  Diagnostics diagnostics;
  DeviceKind kind; // The test's initial state points to it, or else it is the CPU.
  const char *folder;
  char **environment;
} Bench;

int bench_open(void **state);
int bench_close(void **state);
#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, bench_open, bench_close)
#define DEVICE_TEST(test, kind)                                                                    \
  {                                                                                                \
#test " on " #kind, test, bench_open, bench_close, &(DeviceKind) { kind }                      \
  }

Device *bench_device(Bench *bench, int threads);
const char *bench_messages(Bench *bench);
// These check the diagnostics of a call that gave `succeeded`, and forget them.
void assert_fine(Bench *bench, bool succeeded);
void assert_refused(Bench *bench, bool succeeded, Status status, const char *words);

// The file's path.
const char *bench_write(Bench *bench, const char *name, const char *text, int mode);

// Says on standard error why not.
bool has_nvrtc(void);

typedef struct {
  Plan *plan;
  Code code;
} Example;

// Two launches in two pieces, with a workspace, scratch, a dynamic dim and a gather:
//
//   input x: f32[N]; input index: i32[N]; output x = take(2 * x, index) + reversed(x)
Example pick_example(Arena *arena, const Target *target, int64_t planned);
// Inputs on the host, whose indices are all in range.
Tensor *pick_inputs(Arena *arena, int64_t count);
void assert_picked(const Tensor *inputs, const float *output);

// output c = a @ b, with dynamic dims for the batch, M, N and K.
Example matmul_example(Arena *arena, const Target *target, DType dtype, bool left_transposed,
                       bool right_transposed, const int64_t *dims);

// Loads, stages, runs, waits and fetches. NULL if any of those fails.
Tensor *run_example(Arena *arena, const Device *device, Example example, const Tensor *inputs,
                    Diagnostics *diagnostics);

#endif
