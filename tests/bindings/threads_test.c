// Eight threads compile, bind and run at once, on programs of their own and on one that they share.
// Built with -DFUSEC_SANITIZE=thread, this is the test for races.
#include <fusec.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { THREADS = 8, ROUNDS = 6, MOST_ROWS = 3000, MOST_COLUMNS = 66 };

static const char text[] = "dynamic dim B = 64; dim D = 64; const k = 1\n"
                           "input x: f32[B, D]; output s = sum(x * k, 1)";

typedef struct {
  fusec_program *shared;
  int number, wrong;
  fusec_error *error;
} Worker;

static bool ok(Worker *worker, fusec_error *error) {
  worker->error = error;
  return !error;
}

static bool use(Worker *worker, fusec_program *program, int factor) {
  float *ones = malloc(sizeof *ones * (MOST_ROWS * MOST_COLUMNS + 1)), sums[MOST_ROWS];
  for (int i = 0; i <= MOST_ROWS * MOST_COLUMNS; i++) ones[i] = 1;
  fusec_context *context;
  const char *report;
  bool fine = ok(worker, fusec_context_new(program, &context));
  for (int round = 0; fine && round < ROUNDS; round++) {
    int rows = round % 2 ? MOST_ROWS : worker->number;
    int columns = factor > 1 ? 64 : MOST_COLUMNS - (round + worker->number) % 3;
    fine = ok(worker, fusec_bind(context, &(fusec_type){FUSEC_F32, 2, {rows, columns}})) &&
           ok(worker, fusec_run_host(context, (const void *[]){ones + worker->number % 2},
                                     (void *[]){sums}));
    for (int row = 0; fine && row < rows; row++)
      worker->wrong += sums[row] != (float)(factor * columns);
  }
  if (fine && factor == 1) fine = ok(worker, fusec_report(context, FUSEC_REPORT_JSON, &report));
  fusec_context_free(context);
  free(ones);
  return fine;
}

static void *work(void *subject) {
  Worker *worker = subject;
  int factor = 2 + worker->number % 3;
  char define[16];
  snprintf(define, sizeof define, "k=%d", factor);
  fusec_options options = {
      .device = "cpu", .defines = (const char *[]){define, NULL}, .threads = 2};
  fusec_program *own;
  if (ok(worker, fusec_compile(text, strlen(text), &options, &own)) && use(worker, own, factor))
    use(worker, worker->shared, 1);
  fusec_program_free(own);
  return NULL;
}

static void eight_threads_compile_and_run_at_once(void **state) {
  (void)state;
  fusec_program *shared;
  fusec_context *context;
  const char *report;
  assert_null(fusec_compile(text, strlen(text),
                            &(fusec_options){.device = "cpu", .threads = 2, .lazy = 1}, &shared));
  // The first report measures the machine, which eight threads need not all do.
  assert_null(fusec_context_new(shared, &context));
  assert_null(fusec_report(context, FUSEC_REPORT_TABLE, &report));
  fusec_context_free(context);

  Worker workers[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (Worker){.shared = shared, .number = i};
    assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++) {
    if (workers[i].error) fail_msg("%s", workers[i].error->message);
    assert_int_equal(workers[i].wrong, 0);
  }
  fusec_program_free(shared);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(eight_threads_compile_and_run_at_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
