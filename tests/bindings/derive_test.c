// A program's forward and backward halves, as a caller of the library sees them.
#include <stdio.h>

#include "tests/bindings/session.h"

enum { ROWS = 2, COLUMNS = 32, ELEMENTS = ROWS * COLUMNS };

// With rows of 32, the gradient of the spread is dy (x - mean) / 16.
static const char text[] = "dim D = 4; dynamic dim B = 5; input x: f32[B, D]; input n: i32\n"
                           "output spread = var(x, -1); output squares = x * x * n";

static Session open_session(fusec_program *program, const fusec_type *types) {
  Session session = {.program = program};
  succeeds(fusec_context_new(program, &session.context));
  succeeds(fusec_bind(session.context, types));
  return session;
}

static void close_half(Session session) { close_session(&(void *){&session}); }

static void halves_give_gradients(void **state) {
  open_with(state, text, (fusec_options){.lazy = 1});
  const fusec_program *program = ((Session *)*state)->program;
  fusec_program *forward, *backward, *second;
  succeeds(fusec_derive(program, (int[]){1, 0}, NULL, &forward, NULL));
  succeeds(fusec_derive(program, (int[]){1, 0}, (int[]){1, 0}, NULL, &backward));
  assert_true(fusec_output_count(forward) == 3 && fusec_input_count(backward) == 5);
  succeeds(fusec_derive(backward, (int[]){1, 0, 1, 0, 0}, NULL, NULL, &second));

  // Rows of 4 are not worth a saved value, but it keeps its port.
  fusec_type scalar = {FUSEC_I32, 0, {0}}, matrix = MATRIX(ROWS, COLUMNS);
  Session half = open_session(forward, (fusec_type[]){MATRIX(ROWS, 4), scalar});
  assert_int_equal(fusec_output(half.context, 2)->bytes, 0);
  assert_true(fusec_gradient_reaches(half.context, 1, 0) && fusec_backward_reads(half.context, 1));
  assert_false(fusec_gradient_reaches(half.context, 1, 1) ||
               fusec_gradient_reaches(half.context, 2, 0) || fusec_backward_reads(half.context, 2));
  succeeds(fusec_bind(half.context, (fusec_type[]){matrix, scalar}));
  float x[ELEMENTS], spread[ROWS], squares[ELEMENTS], mean[ROWS], dx[ELEMENTS], dy[ROWS] = {1, 2};
  for (int i = 0; i < ELEMENTS; i++) x[i] = (float)i;
  succeeds(fusec_run_host(half.context, INPUTS(x, &(int){1}), OUTPUTS(spread, squares, mean)));
  assert_true(spread[1] == 85.25F && squares[5] == 25 && mean[0] == 15.5F && mean[1] == 47.5F);
  close_half(half);

  fusec_type types[] = {matrix, scalar, VECTOR(ROWS), matrix, MATRIX(ROWS, 1), matrix, VECTOR(0)};
  half = open_session(backward, types);
  assert_string_equal(fusec_input(half.context, 2)->name, "grad_spread");
  assert_true(fusec_input(half.context, 4)->used && !fusec_input(half.context, 3)->used);
  succeeds(fusec_run_host(half.context, INPUTS(x, NULL, dy, NULL, mean), OUTPUTS(dx)));
  assert_true(dx[0] == -15.5F / 16 && dx[ELEMENTS - 1] == 15.5F / 8);
  close_half(half);

  // The saved mean moves with x, so a direction of one element is spread over its row.
  half = open_session(second, types);
  float direction[ELEMENTS] = {1}, ddy[ROWS];
  succeeds(fusec_run_host(half.context, INPUTS(x, NULL, dy, NULL, mean, direction, NULL),
                          OUTPUTS(dx, ddy)));
  assert_true(dx[0] == 31.0F / 512 && dx[1] == -1.0F / 512 && dx[COLUMNS] == 0);
  assert_true(ddy[0] == -15.5F / 16 && ddy[1] == 0);
  close_half(half);
}

static int count_saved(const char *outputs) {
  char source[200];
  snprintf(source, sizeof source, "input x: f32[8, 64]; output y = %s", outputs);
  fusec_program *program, *forward;
  succeeds(fusec_compile(source, strlen(source), &(fusec_options){.device = "cpu", .lazy = 1},
                         &program));
  succeeds(fusec_derive(program, (int[]){1}, NULL, &forward, NULL));
  fusec_program_free(program);
  int count = fusec_output_count(forward) - 1;
  fusec_program_free(forward);
  return count;
}

static void only_shared_statistics_are_saved(void **state) {
  (void)state;
  assert_int_equal(count_saved("layernorm(x)"), 2);
  assert_int_equal(count_saved("rmsnorm(x)"), 1);
  assert_int_equal(count_saved("cross_entropy(x, iota(8))"), 2);
  assert_int_equal(count_saved("sum(gelu(x), -1)"), 0);
  // Summed in another order, the row might not hold the saved maximum.
  assert_int_equal(count_saved("amax(cumsum(x), -1)"), 0);
}

static void misuse_is_refused(void **state) {
  open_with(state, text, (fusec_options){.lazy = 1});
  const fusec_program *program = ((Session *)*state)->program;
  fusec_program *forward, *backward;
  fails(fusec_derive(program, (int[]){0, 0}, NULL, &forward, &backward), FUSEC_ERROR_USAGE,
        "wanted");
  fails(fusec_derive(program, (int[]){1, 1}, NULL, &forward, &backward), FUSEC_ERROR_PROGRAM,
        "the input 'n' is i32[], and only floats have gradients");
  assert_true(!forward && !backward);
  succeeds(fusec_derive(program, (int[]){1, 0}, NULL, &forward, NULL));
  fails(fusec_derive(forward, (int[]){1, 0}, NULL, NULL, &backward), FUSEC_ERROR_USAGE, "original");
  fusec_program_free(forward);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON("cpu", halves_give_gradients), ON("sim", halves_give_gradients),
      cmocka_unit_test(only_shared_statistics_are_saved), ON("cpu", misuse_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
