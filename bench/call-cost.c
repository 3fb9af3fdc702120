// What one call of libfusec costs on the CPU, on a graph too small for its kernel to matter.
#include <fusec.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CALLS = 1000, SAMPLES = 1001, ELEMENTS = 16 };

static const char text[] = "dynamic dim N = 16; input a, b: f32[N]; output y = relu(a + b)";

static void check(fusec_error *error) {
  if (!error) return;
  fputs(error->message, stderr);
  exit(error->status);
}

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef enum { RUN, BIND_RUN_WAIT, NEW_SIZE } Habit;

static double median_call(fusec_context *context, Habit habit) {
  _Alignas(16) float a[ELEMENTS] = {1}, b[ELEMENTS] = {2}, y[ELEMENTS];
  double samples[SAMPLES];
  for (int sample = 0; sample < SAMPLES; sample++) {
    double start = nanoseconds();
    for (int call = 0; call < CALLS; call++) {
      fusec_type type = {FUSEC_F32, 1, {habit == NEW_SIZE && call % 2 ? ELEMENTS / 2 : ELEMENTS}};
      if (habit != RUN) check(fusec_bind(context, (fusec_type[]){type, type}));
      check(fusec_run(context, (const void *[]){a, b}, (void *[]){y}, NULL));
      if (habit != RUN) check(fusec_wait(context));
    }
    samples[sample] = (nanoseconds() - start) / CALLS;
  }
  if (y[0] != 3) check(&(fusec_error){FUSEC_ERROR_PROGRAM, "the result is wrong\n"});
  qsort(samples, SAMPLES, sizeof *samples, ascending);
  return samples[SAMPLES / 2];
}

int main(void) {
  fusec_program *program;
  fusec_context *context;
  check(fusec_compile(text, sizeof text - 1, &(fusec_options){.device = "cpu"}, &program));
  check(fusec_context_new(program, &context));
  printf("%s\nThe median of %d samples, each of %d calls:\n", text, SAMPLES, CALLS);
  printf("  run                            %5.0f ns\n", median_call(context, RUN));
  printf("  bind, run and wait             %5.0f ns\n", median_call(context, BIND_RUN_WAIT));
  printf("  the same, with N changing      %5.0f ns\n", median_call(context, NEW_SIZE));
  fusec_context_free(context);
  fusec_program_free(program);
}
