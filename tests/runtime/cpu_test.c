// Choosing a device, and the CPU's compiler and memory.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/cpu/cpu.h"
#include "tests/runtime/fixture.h"

static void device_names_parse(void **state) {
  (void)state;
  DeviceOptions options = {0};
  assert_true(device_parse("cuda:12", &options) && options.kind == DEVICE_CUDA &&
              options.ordinal == 12);
  assert_true(device_parse("sim", &options) && options.kind == DEVICE_SIM && options.ordinal == 0);
  const char *const wrong[] = {"",        "gpu",   "cuda:",           "cuda:-1",
                               "cuda:1x", "cpu:0", "cuda:99999999999"};
  for (int i = 0; i < COUNT_OF(wrong); i++) assert_false(device_parse(wrong[i], &options));
}

static void without_a_gpu_auto_is_the_cpu_and_cuda_is_an_error(void **state) {
  Bench *bench = *state;
  if (installed_gpu(&bench->arena)) skip();
  bench->kind = DEVICE_AUTO;
  assert_int_equal(device_kind(bench_device(bench, 0)), DEVICE_CPU);
  assert_refused(
      bench, device_open(&bench->arena, (DeviceOptions){.kind = DEVICE_CUDA}, &bench->diagnostics),
      STATUS_ENVIRONMENT, "no CUDA GPU");
}

static void the_survey_says_what_is_missing(void **state) {
  Bench *bench = *state;
  setenv("FUSEC_CC", "no-such-cc", 1);
  Text text = {.arena = &bench->arena};
  Findings findings = device_survey(&bench->arena);
  ARRAY_EACH (finding, findings)
    text_line(&text, "%s %d %s", finding->name, finding->found, finding->detail);
  assert_non_null(strstr(text.data, "cpu 1 "));
  assert_non_null(strstr(text.data, "cc 0 no C compiler: FUSEC_CC is 'no-such-cc'"));
  assert_non_null(strstr(text.data, "\nnvrtc "));
}

// The value of `answer` in this C text, or -1.
static int compiled_answer(Bench *bench, const char *text) {
  static const char *const flags[] = {"-I" SOURCE_FOLDER, NULL};
  const Host *host = host_describe(&bench->arena, &bench->diagnostics);
  void **libraries = cpu_compile(&bench->arena, host, &(Code){&(Piece){.text = text}, 1, flags},
                                 &bench->diagnostics);
  return libraries ? *(int *)dlsym(libraries[0], "answer") : -1;
}

static void kernels_get_the_lanes_that_the_target_states(void **state) {
  Bench *bench = *state;
  for (int lanes = device_target(bench_device(bench, 1))->cpu.lanes; lanes >= 4; lanes /= 2) {
    setenv("FUSEC_CPU_LANES", arena_format(&bench->arena, "%d", lanes), 1);
    assert_int_equal(device_target(bench_device(bench, 1))->cpu.lanes, lanes);
    assert_int_equal(
        compiled_answer(bench, "#include \"codegen/helpers/cpu/types.h\"\nint answer = LANES;"),
        lanes);
  }
  setenv("FUSEC_CPU_LANES", "5", 1);
  assert_refused(bench, host_describe(&bench->arena, &bench->diagnostics), STATUS_ENVIRONMENT,
                 "FUSEC_CPU_LANES is '5'");
}

static void libraries_loaded_together_stay_apart(void **state) {
  for (int i = 0; i < 3; i++)
    assert_int_equal(
        compiled_answer(*state, (const char *[]){"int answer = 0;", "int answer = 1;"}[i % 2]),
        i % 2);
}

static void a_compiler_that_is_absent_or_fails_is_explained(void **state) {
  Bench *bench = *state;
  const char *temporary = arena_format(&bench->arena, "%s/temporary", bench->folder);
  mkdir(temporary, 0700);
  setenv("TMPDIR", temporary, 1);
  assert_refused(bench, compiled_answer(bench, "int answer = undeclared_name;") >= 0,
                 STATUS_ENVIRONMENT, "undeclared_name");
  const char *const cases[][2] = {
      {"#!/bin/sh\nexit 7\n", "failed with status 7"},
      {"#!/bin/sh\nkill -KILL $$\n", "was killed by signal 9"},
      {"#!/bin/sh\n", "wrote no library"},
      {"#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\necho rubbish > \"$2\"\n", "cannot load"},
      {"#!/no/such/shell\n", "cannot start the C compiler"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    setenv("FUSEC_CC", bench_write(bench, "cc", cases[i][0], 0700), 1);
    assert_refused(bench, compiled_answer(bench, "int answer;") >= 0, STATUS_ENVIRONMENT,
                   cases[i][1]);
  }
  unsetenv("FUSEC_CC");
  unsetenv("CC");
  setenv("PATH", temporary, 1);
  assert_refused(bench, compiled_answer(bench, "int answer;") >= 0, STATUS_ENVIRONMENT,
                 "apt install gcc");
  assert_int_equal(rmdir(temporary), 0); // Nothing was left behind.
}

static void the_compiler_may_have_arguments_but_no_shell(void **state) {
  Bench *bench = *state;
  unsetenv("FUSEC_CC");
  setenv("CC", "cc  -DVALUE=(1<<4)|1", 1);
  assert_int_equal(compiled_answer(bench, "int answer = VALUE;"), 17);
}

static void a_program_may_ignore_its_children(void **state) {
  signal(SIGCHLD, SIG_IGN);
  int answer = compiled_answer(*state, "int answer = 3;");
  signal(SIGCHLD, SIG_DFL);
  assert_int_equal(answer, 3);
}

static void host_memory_is_aligned_and_zeroed(void **state) {
  Bench *bench = *state;
  for (size_t bytes = 0; bytes < 50 << 20; bytes = 13 * bytes + 1) {
    const char *data = host_alloc(&bench->arena, bytes, &bench->diagnostics);
    assert_int_equal((uintptr_t)data % 256, 0);
    assert_true(bytes < 2 || (data[0] == 0 && memcmp(data, data + 1, bytes - 1) == 0));
  }
  assert_refused(bench, host_alloc(&bench->arena, SIZE_MAX, &bench->diagnostics),
                 STATUS_ENVIRONMENT, "out of memory");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(device_names_parse),
      BENCH_TEST(without_a_gpu_auto_is_the_cpu_and_cuda_is_an_error),
      BENCH_TEST(the_survey_says_what_is_missing),
      BENCH_TEST(kernels_get_the_lanes_that_the_target_states),
      BENCH_TEST(libraries_loaded_together_stay_apart),
      BENCH_TEST(a_compiler_that_is_absent_or_fails_is_explained),
      BENCH_TEST(the_compiler_may_have_arguments_but_no_shell),
      BENCH_TEST(a_program_may_ignore_its_children),
      BENCH_TEST(host_memory_is_aligned_and_zeroed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
