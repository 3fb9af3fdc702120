// Whole kernels, compiled by NVRTC, against the same computation on the host.
#include <math.h>
#include <stdlib.h>

#include "tests/sim/rig.h"

enum { SAMPLES = 256 };

// They span the fast paths and, at the end, the slow ones with their tables and calls.
static double sample(int i) {
  if (i >= SAMPLES - 16) return ldexp(1 + i / 512.0, 7 * (SAMPLES - i));
  return (i + 1) * (i % 3 ? 0.0371 : 0.00213);
}

static double power(double x) { return pow(x, 1.7); }
static double modulo(double x) { return fmod(x, 0.75); }

static const struct {
  const char *expression;
  double (*reference)(double);
} FUNCTIONS[] = {
    {"sin(x)", sin},     {"cos(x)", cos},           {"tan(x)", tan},
    {"exp(x)", exp},     {"log(x)", log},           {"log1p(x)", log1p},
    {"expm1(x)", expm1}, {"tanh(x)", tanh},         {"erf(x)", erf},
    {"atan(x)", atan},   {"cbrt(x)", cbrt},         {"sqrt(x)", sqrt},
    {"round(x)", round}, {"pow(x, (T)1.7)", power}, {"fmod(x, (T)0.75)", modulo},
};

static void check_library(const char *type, size_t size, double tolerance) {
  const char *source = arena_format(&rig_arena, "typedef %s T;" KERNEL(T) "T x = a[t];", type);
  for (int f = 0; f < COUNT_OF(FUNCTIONS); f++)
    source = arena_format(&rig_arena, "%s b[%d + t] = %s;", source, f * SAMPLES,
                          FUNCTIONS[f].expression);
  float narrow[SAMPLES];
  double wide[SAMPLES];
  for (int i = 0; i < SAMPLES; i++) wide[i] = narrow[i] = (float)sample(i);
  size_t bytes = size * SAMPLES * COUNT_OF(FUNCTIONS);
  CUdeviceptr out = device_copy(NULL, bytes);
  OK(run(cuda_kernel(arena_format(&rig_arena, "%s}", source)), 1, SAMPLES,
         device_copy(size == 4 ? (void *)narrow : wide, size * SAMPLES), out));
  const void *results = host_copy(out, bytes);
  for (int i = 0; i < SAMPLES * COUNT_OF(FUNCTIONS); i++) {
    double got = size == 4 ? ((const float *)results)[i] : ((const double *)results)[i];
    double want = FUNCTIONS[i / SAMPLES].reference(wide[i % SAMPLES]);
    if (size == 4) want = (float)want;
    if (got != want && !(fabs(got - want) <= tolerance * fabs(want)))
      fail_msg("%s %s at %g is %.17g, not %.17g", type, FUNCTIONS[i / SAMPLES].expression,
               wide[i % SAMPLES], got, want);
  }
}

static void maths_library_is_accurate(void **state) {
  (void)state;
  for (const int *arch = (const int[]){75, 90, 120, 0}; *arch && nvrtc_knows(*arch); arch++) {
    replace_card(*arch, 0);
    check_library("float", 4, 3e-6); // 1.7f is not 1.7, which pow magnifies.
    check_library("double", 8, 1e-15);
  }
}

static int collatz_steps(int n) {
  int steps = 0;
  for (; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

static void diverged_lanes_meet_again(void **state) {
  (void)state;
  CUdeviceptr out = device_copy(NULL, 64 * 4);
  OK(run(cuda_kernel("__device__ __noinline__ int next(int n) { if (n % 2) return 3 * n + 1;"
                     "  return n / 2; }" KERNEL(int) "int steps = 0;"
                                                     "for (int n = t; n > 1; steps++) n = next(n);"
                                                     "b[t] = __shfl_xor_sync(~0u, steps, 5); }"),
         1, 64, 0, out));
  const int *steps = host_copy(out, 64 * 4);
  for (int t = 0; t < 64; t++) assert_int_equal(steps[t], collatz_steps(t ^ 5));
}

// With the loop's exit laid out last, the lanes that skip the loop reach the shuffle first.
static void a_lane_that_loops_longer_joins_those_at_a_shuffle(void **state) {
  (void)state;
  CUfunction kernel =
      load_kernel(ptx_module("mov.u32 r0, t; bra.uni TEST;\n"
                             "NEXT: add.s32 r0, r0, 100;\n"
                             "TEST: setp.lt.s32 p0, r0, 1; @p0 bra BODY; bra.uni DONE;\n"
                             "BODY: setp.lt.s32 p1, r0, 0; @p1 bra ODD; bra.uni NEXT;\n"
                             "ODD: neg.s32 r0, r0; bra.uni NEXT;\n"
                             "DONE: mov.b32 r2, r0; shfl.sync.bfly.b32 r1, r2, 1, 31, -1;\n"
                             "mul.wide.u32 d0, t, 4; add.s64 d0, d0, b; st.global.u32 [d0], r1;"));
  CUdeviceptr out = device_zeros(32 * sizeof(int));
  OK(run(kernel, 1, 32, 0, out));
  const int *got = host_copy(out, 32 * sizeof(int));
  for (int lane = 0; lane < 32; lane++) assert_int_equal(got[lane], lane == 1 ? 100 : lane ^ 1);
}

static void warps_and_blocks_cooperate(void **state) {
  (void)state;
  CUdeviceptr out = device_copy(NULL, 64 * 32);
  OK(run(cuda_kernel(KERNEL(int) "int *o = b + 8 * t; __shared__ int s[64];"
                                 "o[0] = __shfl_up_sync(~0u, t, 3, 8);"
                                 "o[1] = __shfl_down_sync(~0u, t, 3, 16);"
                                 "o[2] = __shfl_sync(~0u, t, 2, 4);"
                                 "o[3] = __ballot_sync(~0u, t % 4 == 1);"
                                 "o[4] = __reduce_add_sync(0xffffu << (t & 16), t);"
                                 "o[5] = __match_any_sync(~0u, t / 8);"
                                 "o[6] = __syncthreads_count(t % 3 == 0);"
                                 "if (t & 1) { s[t] = -t; __syncwarp(); o[7] = s[t - 1]; }"
                                 "else { s[t] = a[0] + t; __syncwarp(); o[7] = s[t + 1] * 2; } }"),
         1, 64, device_zeros(4), out));
  const int *results = host_copy(out, 64 * 32);
  for (int t = 0; t < 64; t++) {
    int want[] = {t % 8 < 3 ? t : t - 3,
                  t % 16 > 12 ? t : t + 3,
                  t / 4 * 4 + 2,
                  0x22222222,
                  t / 16 * 256 + 120,
                  (int)(0xffU << (t & 24)),
                  22,
                  t & 1 ? t - 1 : -2 * (t + 1)};
    assert_memory_equal(results + 8 * t, want, sizeof want);
  }
}

static void generic_pointers_reach_every_space(void **state) {
  (void)state;
  CUdeviceptr out = device_copy(NULL, 32 * 4);
  OK(run(
      cuda_kernel("__constant__ int c[2] = {5, 400}; __device__ int g = 300, *p = &g;"
                  "__device__ __noinline__ int get(const int *from) { return *from; }" KERNEL(
                      int) "__shared__ int s[32]; int l = 200; s[t] = 100;"
                           "const int *all[] = {s + t, &l, p, c + 1}; b[t] = get(all[t % 4]); }"),
      1, 32, 0, out));
  const int *results = host_copy(out, 32 * 4);
  for (int t = 0; t < 32; t++) assert_int_equal(results[t], 100 * (t % 4 + 1));
}

static void atomics_do_not_conflict(void **state) {
  (void)state;
  CUdeviceptr words = device_zeros(6 * 4);
  OK(run(
      cuda_kernel(KERNEL(int) "int i = blockIdx.x * 64 + t; atomicMax(a, i); atomicAdd(a + 1, 2);"
                              "atomicCAS(a + 2, 0, 7); atomicExch(a + 3, 9);"
                              "((volatile int *)a)[4] = 1; atomicAdd((float *)a + 5, 1); }"),
      8, 64, words, 0));
  assert_memory_equal(host_copy(words, 6 * 4), ((int[]){511, 1024, 7, 9, 1, 0x44000000}), 6 * 4);
}

static const int *block_order(uint64_t seed) {
  replace_card(90, seed);
  CUdeviceptr order = device_copy(NULL, 100 * 4);
  OK(run(cuda_kernel(KERNEL(int) "b[atomicAdd(a, 1)] = blockIdx.x; }"), 100, 1, device_zeros(4),
         order));
  return host_copy(order, 100 * 4);
}

static void blocks_run_in_a_seeded_shuffle(void **state) {
  (void)state;
  const int *order = block_order(1);
  int times_run[100] = {0}, descents = 0;
  for (int i = 0; i < 100; i++) assert_int_equal(++times_run[order[i]], 1);
  for (int i = 1; i < 100; i++) descents += order[i] < order[i - 1];
  assert_in_range(descents, 25, 75);
  assert_memory_equal(order, block_order(1), 100 * 4);
  assert_memory_not_equal(order, block_order(2), 100 * 4);
}

static void large_cluster_sums_through_shared_memory(void **state) {
  (void)state;
  CUfunction kernel = cuda_kernel(
      "#define SYNC asm volatile(\"barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;\" "
      "::: \"memory\");\n" KERNEL(
          int) "__shared__ int part; if (t == 0) part = blockIdx.x; SYNC "
               "unsigned at = __cvta_generic_to_shared(&part); int x;"
               "asm volatile(\"mapa.shared::cluster.u32 %1, %1, %2; "
               "ld.shared::cluster.u32 %0, [%1];\""
               "  : \"=r\"(x), \"+r\"(at) : \"r\"(t % 16));"
               "x = __reduce_add_sync(~0u, x); if (t == 0) b[blockIdx.x] = x;"
               "SYNC }");
  CUdeviceptr out = device_copy(NULL, 32 * 4);
  SimLaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {.cluster = {16, 1, 1}}};
  CUlaunchConfig config = {{32, 1, 1}, {64, 1, 1}, 0, NULL, &cluster, 1};
  void *parameters[] = {&out, &out};
  assert_int_equal(cuLaunchKernelEx(&config, kernel, parameters, NULL),
                   CUDA_ERROR_INVALID_CLUSTER_SIZE);
  OK(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  OK(cuLaunchKernelEx(&config, kernel, parameters, NULL));
  const int *sums = host_copy(out, 32 * 4);
  for (int i = 0; i < 32; i++) assert_int_equal(sums[i], 2 * (120 + i / 16 * 256));
}

static void assert_as_logged(CUfunction kernel, int attribute, const char *unit) {
  const char *number = strstr(compiler_log, unit);
  assert_non_null(number);
  while (number[-1] != ' ') number--;
  int value;
  OK(cuFuncGetAttribute(&value, attribute, kernel));
  assert_int_equal(value, strtol(number, NULL, 10));
}

static void resources_are_those_that_ptxas_logs(void **state) {
  (void)state;
  for (const int *arch = (const int[]){75, 80, 90, 100, 0}; *arch && nvrtc_knows(*arch); arch++) {
    replace_card(*arch, 0);
    CUfunction kernel = cuda_kernel(KERNEL(int) "__shared__ int s[300]; volatile int l[10];"
                                                "l[t] = 1; s[t] = l[a[0]]; b[t] = s[a[1]]; }");
    assert_as_logged(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS, " registers");
    assert_as_logged(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, " bytes smem");
    assert_as_logged(kernel, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, " bytes stack frame");
  }
}

static void unusable_cubins_are_refused(void **state) {
  (void)state;
  CUmodule module;
  assert_int_equal(cuModuleLoadData(&module, compile_cubin(KERNEL(int) "}", NULL)),
                   CUDA_ERROR_INVALID_IMAGE);
  assert_error_says("-lineinfo");
  const void *cubin = compile_cubin(KERNEL(int) "}", "-lineinfo");
  replace_card(100, 0);
  assert_int_equal(cuModuleLoadData(&module, cubin), CUDA_ERROR_NO_BINARY_FOR_GPU);
}

int main(void) {
  if (!open_nvrtc()) return SKIPPED;
  const struct CMUnitTest tests[] = {
      ON_A_CARD(maths_library_is_accurate),
      ON_A_CARD(diverged_lanes_meet_again),
      ON_A_CARD(a_lane_that_loops_longer_joins_those_at_a_shuffle),
      ON_A_CARD(warps_and_blocks_cooperate),
      ON_A_CARD(generic_pointers_reach_every_space),
      ON_A_CARD(atomics_do_not_conflict),
      ON_A_CARD(blocks_run_in_a_seeded_shuffle),
      ON_A_CARD(large_cluster_sums_through_shared_memory),
      ON_A_CARD(resources_are_those_that_ptxas_logs),
      ON_A_CARD(unusable_cubins_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
