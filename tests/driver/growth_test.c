// Four times the program costs about four times as much. Memory asked for stands in for the work,
// since it is the same on every run.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "driver/compile.h"
#include "passes/passes.h"
#include "tests/allocations/allocations.h"

typedef void Writer(Text *text, int size);

static void sum_of_inputs(Text *text, int inputs) {
  for (int i = 0; i < inputs; i++) text_line(text, "input x%d: f32[4096]", i);
  text_put(text, "output y = x0");
  for (int i = 1; i < inputs; i++) text_format(text, " + x%d", i);
}

static void chain(Text *text, int operators) {
  text_line(text, "input x: f32[4096]");
  for (int i = 0; i < operators / 2; i++) text_line(text, "x = tanh(x) + %d", i);
  text_put(text, "output x");
}

static int64_t bytes_to_compile(Writer *write, int size) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  Diagnostics diagnostics = {.arena = &arena};
  int64_t before = allocations.bytes_made;
  write(&text, size);
  const Source *source = source_new(&arena, "t.ex", text.data, text.length);
  const Program *program = compile_program(&arena, source, NULL, &diagnostics);
  assert_non_null(program);
  PlanOptions options = {target_named("h100"), FUSE_FULL, .dims = program->dims};
  assert_true(compile_code(&arena, plan_graph(program->graph, &options)).count > 0);
  arena_free(&arena);
  return allocations.bytes_made - before;
}

// Blocks and tables grow by doubling, hence the margin. Quadratic growth would give 16.
static void assert_linear(Writer *write, int size) {
  int64_t quarter = bytes_to_compile(write, size / 4);
  assert_in_range(bytes_to_compile(write, size), quarter + 1, 6 * quarter);
}

static void cost_is_linear(void **state) {
  (void)state;
  assert_linear(sum_of_inputs, 4200);
  assert_linear(chain, 20000);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(cost_is_linear)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
