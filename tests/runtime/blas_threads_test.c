// A product runs on one of the library's threads, and the process keeps the counts that it had.
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "runtime/cpu/cpu.h"
#include "tests/runtime/fakes/threaded_blas.h"
#include "tests/runtime/fixture.h"

static const char fake[] = BUILD_FOLDER "/tests/runtime/libthreaded_blas.so";

static const Blas *blas;
static int (*get_threads)(void);
static void (*set_threads)(int count);
static void (**callback)(void);

static void open_library(Bench *bench) {
  blas = blas_open(&bench->arena, &bench->diagnostics);
  if (!blas) return;
  void *library = dlopen(blas_path(blas), RTLD_LAZY | RTLD_NOLOAD);
  get_threads = (int (*)(void))dlsym(library, "openblas_get_num_threads");
  set_threads = (void (*)(int))dlsym(library, "openblas_set_num_threads");
  callback = dlsym(library, "during_product");
  dlclose(library);
}

static void open_fake(Bench *bench) {
  setenv("FUSEC_CBLAS", fake, 1);
  open_library(bench);
  assert_fine(bench, blas);
  set_threads(FAKE_BLAS_THREADS);
}

static float two_times_three(void) {
  float numbers[] = {2, 3, 0};
  Product product = {.dtype = DTYPE_F32, .batch = 1, .m = 1, .n = 1, .k = 1};
  Matrix *matrices[] = {&product.left, &product.right, &product.result};
  for (int i = 0; i < COUNT_OF(matrices); i++)
    *matrices[i] = (Matrix){.data = (char *)&numbers[i], .leading = 1};
  blas_multiply(blas, &product, 2);
  return numbers[2];
}

static void loading_keeps_openmps_count(void **state) {
  omp_set_num_threads(3);
  open_fake(*state);
  assert_int_equal(omp_get_max_threads(), 3);
}

static void openblas_keeps_its_count(void **state) {
  open_library(*state);
  if (!blas || !set_threads) skip();
  set_threads(2);
  int library_threads = get_threads(), openmp_threads = omp_get_max_threads();
  assert_true(two_times_three() == 6);
  assert_int_equal(get_threads(), library_threads);
  assert_int_equal(omp_get_max_threads(), openmp_threads);
}

static pthread_t second;
static sem_t second_has_begun, first_has_ended;
static int threads_seen[2];

static void outlast_the_first(void) {
  sem_post(&second_has_begun);
  sem_wait(&first_has_ended);
  threads_seen[1] = get_threads();
}

static void *multiply(void *unused) {
  two_times_three();
  return unused;
}

static void begin_a_second(void) {
  threads_seen[0] = get_threads();
  *callback = outlast_the_first;
  pthread_create(&second, NULL, multiply, NULL);
  sem_wait(&second_has_begun);
}

static void the_last_product_gives_the_threads_back(void **state) {
  open_fake(*state);
  sem_init(&second_has_begun, 0, 0);
  sem_init(&first_has_ended, 0, 0);
  *callback = begin_a_second;
  two_times_three();
  sem_post(&first_has_ended);
  pthread_join(second, NULL);
  assert_int_equal(threads_seen[0], 1);
  assert_int_equal(threads_seen[1], 1);
  assert_int_equal(get_threads(), FAKE_BLAS_THREADS);
}

static void ask_for_five(void) { set_threads(5); }

static void a_count_that_is_set_meanwhile_stands(void **state) {
  open_fake(*state);
  *callback = ask_for_five;
  two_times_three();
  assert_int_equal(get_threads(), 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BENCH_TEST(loading_keeps_openmps_count), // First, since a library starts only once.
      BENCH_TEST(openblas_keeps_its_count),
      BENCH_TEST(the_last_product_gives_the_threads_back),
      BENCH_TEST(a_count_that_is_set_meanwhile_stands),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
