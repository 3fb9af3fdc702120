// Library matmuls, against sums worked out here.
#include <math.h>
#include <stdlib.h>

#include "runtime/cpu/cpu.h"
#include "tests/runtime/fixture.h"

static Tensor *operands(Arena *arena, const Plan *plan, double scale) {
  Tensor *inputs = NEW_ARRAY(arena, Tensor, 2);
  for (int port = 0; port < 2; port++) {
    Tensor *input = &inputs[port];
    *input = tensor_like(plan->graph->inputs.items[port].node, plan->options.dims);
    input->data = arena_alloc(arena, tensor_bytes(input));
    for (int64_t i = 0; i < tensor_elements(input); i++)
      tensor_set(input, i, (Scalar){.real = scale * (double)((i * i + port) % 7 - 3)});
  }
  return inputs;
}

// Small integers make every sum exact, in any order.
static void check_product(Bench *bench, const Device *device, DType dtype, int forms,
                          const int64_t *dims) {
  int64_t m = dims[1], n = dims[2], k = dims[3];
  Example example =
      matmul_example(&bench->arena, device_target(device), dtype, forms & 1, forms & 2, dims);
  const Tensor *inputs = operands(&bench->arena, example.plan, 1);
  Arena *run = arena_child(&bench->arena);
  const Tensor *result = run_example(run, device, example, inputs, &bench->diagnostics);
  assert_fine(bench, result);
  for (int64_t at = 0; at < tensor_elements(result); at += 1 + at / 4096 % 5) {
    int64_t b = at / n / m, i = at / n % m, j = at % n;
    double sum = 0;
    for (int64_t l = 0; l < k; l++)
      sum += tensor_get(&inputs[0], b * m * k + (forms & 1 ? l * m + i : i * k + l)).real *
             tensor_get(&inputs[1], b * k * n + (forms & 2 ? j * k + l : l * n + j)).real;
    assert_true(tensor_get(result, at).real == sum);
  }
  arena_free(run);
}

static void need_a_library(Bench *bench) {
  Diagnostics attempt = {.arena = &bench->arena};
  if (bench->kind == DEVICE_CPU && !blas_open(&bench->arena, &attempt)) skip();
}

static void every_layout_and_size_multiplies(void **state) {
  static const int64_t shapes[][4] = {{1, 1, 1, 1},      {3, 5, 7, 9}, {1, 301, 203, 37},
                                      {2, 150, 270, 28}, {2, 3, 4, 0}, {0, 3, 4, 5},
                                      {2, 0, 4, 5}};
  Bench *bench = *state;
  need_a_library(bench);
  const Device *device = bench_device(bench, 3);
  for (int i = 0; i < COUNT_OF(shapes); i++)
    for (int forms = 0; forms < 4; forms++)
      check_product(bench, device, forms == i % 4 ? DTYPE_F64 : DTYPE_F32, forms, shapes[i]);
  if (bench->kind == DEVICE_CPU) return;
  check_product(bench, device, DTYPE_F16, 1, shapes[1]);
  check_product(bench, device, DTYPE_BF16, 2, shapes[1]);
}

static void the_bits_do_not_depend_on_the_threads(void **state) {
  Bench *bench = *state;
  need_a_library(bench);
  const Tensor *first = NULL;
  for (int threads = 1; threads <= 5; threads += 2) {
    const Device *device = bench_device(bench, threads);
    Example example = matmul_example(&bench->arena, device_target(device), DTYPE_F32, false, true,
                                     (int64_t[]){1, 333, 277, 701});
    const Tensor *result =
        run_example(&bench->arena, device, example, operands(&bench->arena, example.plan, M_PI),
                    &bench->diagnostics);
    assert_fine(bench, result);
    if (!first) first = result;
    assert_memory_equal(result->data, first->data, tensor_bytes(first));
  }
}

static void a_missing_blas_names_its_package(void **state) {
  Bench *bench = *state;
  const Device *device = bench_device(bench, 1);
  Example example = matmul_example(&bench->arena, device_target(device), DTYPE_F32, false, false,
                                   (int64_t[]){1, 2, 2, 2});
  const char *const wrong[][2] = {{"libnone.so", "apt install libopenblas0"},
                                  {"libm.so.6", "no cblas_sgemm"}};
  for (int i = 0; i < COUNT_OF(wrong); i++) {
    setenv("FUSEC_CBLAS", wrong[i][0], 1);
    assert_refused(bench,
                   device_load(&bench->arena, device, example.plan, NULL, &bench->diagnostics),
                   STATUS_ENVIRONMENT, wrong[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(every_layout_and_size_multiplies, DEVICE_CPU),
      DEVICE_TEST(every_layout_and_size_multiplies, DEVICE_SIM),
      BENCH_TEST(the_bits_do_not_depend_on_the_threads),
      BENCH_TEST(a_missing_blas_names_its_package),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
