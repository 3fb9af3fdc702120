// The paths that only a real driver takes, with a stand-in under the real driver's name.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/library.h"
#include "tests/runtime/fixture.h"

static Bench *with_small_gpu(void **state) {
  Bench *bench = *state;
  const char *why;
  assert_non_null(
      library_open(&bench->arena, BUILD_FOLDER "/tests/runtime/small-gpu/libcuda.so.1", &why));
  bench->kind = DEVICE_AUTO;
  return bench;
}

static void a_gpu_is_found_and_preferred(void **state) {
  Bench *bench = with_small_gpu(state);
  const Device *device = bench_device(bench, 0);
  assert_int_equal(device_kind(device), DEVICE_CUDA);
  assert_string_equal(device_name(device), "Small GPU");
  assert_int_equal(installed_gpu(&bench->arena)->gpu.arch, 80);
  Findings findings = device_survey(&bench->arena);
  int listed = 0;
  ARRAY_EACH (finding, findings)
    listed += !strcmp(finding->name, "cuda:0") &&
              !strcmp(finding->detail, "Small GPU, sm_80, 2 SMs, 1.1 GB");
  assert_int_equal(listed, 1);
  assert_refused(bench,
                 device_open(&bench->arena, (DeviceOptions){.kind = DEVICE_CUDA, .ordinal = 9},
                             &bench->diagnostics),
                 STATUS_ENVIRONMENT, "there is no cuda:9");
}

static void a_missing_cublas_is_explained(void **state) {
  Bench *bench = with_small_gpu(state);
  const Device *device = bench_device(bench, 0);
  Example example = matmul_example(&bench->arena, device_target(device), DTYPE_F32, false, false,
                                   (int64_t[]){1, 2, 2, 2});
  setenv("FUSEC_CUBLAS", "/no/such/libcublas.so.12", 1);
  assert_refused(bench, device_load(&bench->arena, device, example.plan, NULL, &bench->diagnostics),
                 STATUS_ENVIRONMENT, "cannot load cuBLAS");
}

static void runs_rotate_through_three_times_the_l2(void **state) {
  Bench *bench = with_small_gpu(state);
  Arena *arena = &bench->arena;
  Diagnostics *said = &bench->diagnostics;
  const Device *device = bench_device(bench, 0);
  // A run keeps 4,096 bytes, so twelve copies fill 48 KiB, and share a sample's 12 ms.
  Example example = pick_example(arena, device_target(device), 240);
  // The stand-in reads a cubin's PTX, which is only there with line information.
  example.code.flags = (const char *[]){"-lineinfo", NULL};
  const Executable *executable = device_load(arena, device, example.plan, &example.code, said);
  assert_fine(bench, executable);
  Context *context = context_new(arena, executable, said);
  const Tensor *inputs = pick_inputs(arena, 240);
  Arguments arguments;
  PlanTimings timings;
  assert_fine(bench,
              context &&
                  arguments_stage(arena, device, example.plan, inputs, NULL, &arguments, said) &&
                  context_time(arena, context, &arguments, (TimingOptions){.seconds = 1e-3},
                               &timings, said));
  const Timing each[] = {timings.whole, timings.plain, timings.launches[0], timings.launches[1]};
  for (int i = 0; i < COUNT_OF(each); i++)
    assert_true(fabs(each[i].seconds - 1e-3) < 1e-9 && each[i].spread == 0 &&
                each[i].samples >= FEWEST_SAMPLES);
  assert_true(timings.upload.seconds > 0 && timings.download.seconds > 0);
  assert_picked(inputs, arguments_fetch(arena, device, example.plan, &arguments, said)->data);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BENCH_TEST(a_gpu_is_found_and_preferred),
      BENCH_TEST(a_missing_cublas_is_explained),
      BENCH_TEST(runs_rotate_through_three_times_the_l2),
  };
  return has_nvrtc() ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
}
