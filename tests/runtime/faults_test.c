// Each call that can fail is made to, in turn: the result is an error, and nothing is left behind.
#include <dirent.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/cuda/cuda.h"
#include "tests/allocations/allocations.h"
#include "tests/runtime/fixture.h"

static int open_files(void) {
  DIR *folder = opendir("/proc/self/fd");
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

typedef struct {
  DeviceKind kind;
  Example examples[2];
  const Tensor *inputs[2];
  int count;
  Arena arena;
  Diagnostics diagnostics;
  bool succeeded;
} Trial;

static bool use_everything(Trial *trial, const Device *device, Example example,
                           const Tensor *inputs) {
  Arena *arena = &trial->arena;
  Diagnostics *said = &trial->diagnostics;
  const Executable *executable = device_load(arena, device, example.plan, &example.code, said);
  Context *context = executable ? context_new(arena, executable, said) : NULL;
  Arguments arguments;
  PlanTimings timings;
  return context && arguments_stage(arena, device, example.plan, inputs, NULL, &arguments, said) &&
         context_replay(context, &arguments, said) && context_wait(context, said) &&
         (trial->kind == DEVICE_CPU ||
          (context_simulate(arena, context, &arguments, said) &&
           context_time(arena, context, &arguments, (TimingOptions){0}, &timings, said))) &&
         arguments_fetch(arena, device, example.plan, &arguments, said);
}

static void attempt(void *subject) {
  Trial *trial = subject;
  trial->diagnostics = (Diagnostics){.arena = &trial->arena};
  trial->succeeded = false;
  const Device *device =
      device_open(&trial->arena, (DeviceOptions){.kind = trial->kind}, &trial->diagnostics);
  bool fine = device;
  for (int i = 0; fine && i < trial->count; i++)
    fine = use_everything(trial, device, trial->examples[i], trial->inputs[i]);
  Target measured;
  trial->succeeded =
      fine && (trial->kind == DEVICE_CPU || device_measure(device, &measured, &trial->diagnostics));
}

static Trial trial_new(Bench *bench, int64_t size) {
  if (bench->kind == DEVICE_SIM && !has_nvrtc()) skip();
  const Target *target = device_target(bench_device(bench, 1));
  static float matrix[4];
  static const Tensor matrices[] = {{DTYPE_F32, 1, {4}, matrix}, {DTYPE_F32, 1, {4}, matrix}};
  return (Trial){
      bench->kind,
      {pick_example(&bench->arena, target, size),
       matmul_example(&bench->arena, target, DTYPE_F32, false, false, (int64_t[]){1, 2, 2, 2})},
      {pick_inputs(&bench->arena, size), matrices},
      .count = bench->kind == DEVICE_SIM ? 2 : 1};
}

static void assert_clean_outcome(Trial *trial) {
  assert_int_equal(trial->diagnostics.status, trial->succeeded ? STATUS_OK : STATUS_ENVIRONMENT);
  arena_free(&trial->arena);
}

static void *simulator_function(const char *name) {
  void *library = dlopen(getenv("FUSEC_SIM"), RTLD_LAZY | RTLD_NOLOAD);
  dlclose(library);
  return dlsym(library, name);
}

#define SIMULATOR(name) ((__typeof__(&(name)))simulator_function(#name))

static void any_driver_call_may_fail(void **state) {
  Trial trial = trial_new(*state, 10);
  int refused = 0;
  for (int nth = 1;; nth++) {
    SIMULATOR(fusec_sim_fail)("", nth);
    attempt(&trial);
    refused += !trial.succeeded;
    assert_clean_outcome(&trial);
    assert_int_equal(SIMULATOR(fusec_sim_leaks)(), 0);
    if (!SIMULATOR(fusec_sim_has_failed)()) break;
  }
  SIMULATOR(fusec_sim_fail)("", 0);
  assert_true(trial.succeeded);
  assert_true(refused > 200);
}

static void any_allocation_may_fail(void **state) {
  Bench *bench = *state;
  Trial trial = trial_new(bench, bench->kind == DEVICE_CPU ? 300000 : 10);
  attempt(&trial);
  assert_clean_outcome(&trial);
  int live = allocations.live, files = open_files();
  for (int nth = 1; allocations.until_failure <= 0; nth++) {
    allocations.until_failure = nth;
    bool returned = arena_try(&trial.arena, attempt, &trial);
    assert_int_equal(trial.succeeded, allocations.until_failure > 0);
    if (returned) assert_clean_outcome(&trial);
    arena_free(&trial.arena);
    assert_int_equal(allocations.live, live);
    assert_int_equal(open_files(), files);
  }
  allocations.until_failure = 0;
  if (bench->kind == DEVICE_SIM) assert_int_equal(SIMULATOR(fusec_sim_leaks)(), 0);
}

static void a_repeated_run_allocates_nothing(void **state) {
  Bench *bench = *state;
  Trial trial = trial_new(bench, 100000);
  const Device *device = bench_device(bench, 2);
  Example example = trial.examples[0];
  Diagnostics *said = &bench->diagnostics;
  Context *context = context_new(
      &bench->arena, device_load(&bench->arena, device, example.plan, &example.code, said), said);
  Arguments arguments;
  assert_fine(bench, arguments_stage(&bench->arena, device, example.plan, trial.inputs[0], NULL,
                                     &arguments, said) &&
                         context_run(context, &arguments, said));
  int before = allocations.made;
  const char *next = bench->arena.next;
  assert_true(context_run(context, &arguments, said) && context_wait(context, said));
  assert_int_equal(allocations.made, before);
  assert_ptr_equal(bench->arena.next, next);
}

static void any_nvrtc_call_may_fail(void **state) {
  Bench *bench = *state;
  if (!has_nvrtc()) skip();
  const char *real = find_cuda_library(&bench->arena, "nvrtc", NEWEST_CUDA), *why;
  assert_non_null(open_cuda_library(&bench->arena, real, "libnvrtc-builtins", &why));
  setenv("REAL_NVRTC", real, 1);
  setenv("FUSEC_NVRTC", BUILD_FOLDER "/tests/runtime/libfailing_nvrtc.so", 1);
  setenv("FUSEC_CACHE_BYTES", "0", 1);
  void *fake = library_open(&bench->arena, getenv("FUSEC_NVRTC"), &why);
  atomic_int *countdown = dlsym(fake, "calls_until_failure"), *live = dlsym(fake, "live_programs");
  Code code = pick_example(&bench->arena, target_named("h100"), 1).code;
  for (int ptx = 0; ptx < 2; ptx++)
    for (int nth = 1;; nth++) {
      *countdown = nth;
      bool compiled = cuda_compile(&bench->arena, &code, (CudaOptions){.arch = 90, .ptx = ptx},
                                   &bench->diagnostics);
      assert_int_equal(*live, 0);
      if (*countdown > 0) {
        assert_fine(bench, compiled);
        break;
      }
      assert_refused(bench, compiled, STATUS_ENVIRONMENT, "planted");
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(any_allocation_may_fail, DEVICE_CPU),
      DEVICE_TEST(a_repeated_run_allocates_nothing, DEVICE_CPU),
      BENCH_TEST(any_nvrtc_call_may_fail),
      DEVICE_TEST(any_allocation_may_fail, DEVICE_SIM),
      DEVICE_TEST(a_repeated_run_allocates_nothing, DEVICE_SIM),
      DEVICE_TEST(any_driver_call_may_fail, DEVICE_SIM),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
