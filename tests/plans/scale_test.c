// Tensors past 32-bit indices, and programs far longer than a person would write.
#include <string.h>
#include <sys/mman.h>

#include "ir/kernel.h"
#include "tests/plans/plans.h"

enum { ROWS = 3, LENGTH = 800000011 };

static const Program *huge_row_sum(Arena *arena) {
  return program_from(
      arena, arena_format(arena, "input x: u8[%d, %d]; output y = sum(x, -1)", ROWS, LENGTH));
}

// Pages that are never written all map to one page of zeros, so this takes little memory.
static void a_sum_past_two_to_the_31_is_right(void **arena) {
  const int64_t elements = (int64_t)ROWS * LENGTH;
  unsigned char *x = mmap(NULL, elements, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_true(x != MAP_FAILED);
  madvise(x, elements, MADV_HUGEPAGE);
  const int64_t places[] = {0, LENGTH - 1, LENGTH, INT32_MAX, INT64_C(1) << 31, elements - 1};
  _Alignas(16) int64_t got[ROWS], wanted[ROWS] = {0};
  for (int i = 0; i < COUNT_OF(places); i++) wanted[places[i] / LENGTH] += x[places[i]] = 1 << i;

  const Device *device = open_device(*arena, (DeviceOptions){.kind = DEVICE_CPU});
  Compiled compiled = compile_on(*arena, device, huge_row_sum(*arena), FUSE_FULL);
  Diagnostics diagnostics = {.arena = *arena};
  Context *context = context_new(*arena, compiled.executable, &diagnostics);
  Arguments arguments = {.inputs = (void *[]){x}, .outputs = (void *[]){got}};
  assert_succeeded(context && context_run(context, &arguments, &diagnostics) &&
                       context_wait(context, &diagnostics),
                   &diagnostics);
  munmap(x, elements);
  assert_memory_equal(got, wanted, sizeof wanted);
}

static void cuda_indices_are_wide_only_where_they_must_be(void **arena) {
  const Plan *huge = plan_for(huge_row_sum(*arena), "h100", FUSE_FULL);
  const Plan *usual = plan_for(
      program_from(*arena, "input x: u8[3, 8000011]; output y = sum(x, -1)"), "h100", FUSE_FULL);
  assert_true(huge->launches.items[0].kernel->wide_indices);
  assert_false(usual->launches.items[0].kernel->wide_indices);
  assert_non_null(strstr(emit_kernels(*arena, huge, (EmitOptions){.end = 1}), "long long row"));
  assert_null(strstr(emit_kernels(*arena, usual, (EmitOptions){.end = 1}), "long long row"));
}

static void assert_plans_and_emits(Arena *arena, const Text *text, double flops) {
  enum { MOST_PARAMETER_BYTES = 4096 };
  const Program *program = program_from(arena, text_string(text));
  Target cpu = target_cpu(8, 32 << 10, 1 << 20, 32 << 20);
  const Target *targets[] = {target_named("h100"), &cpu};
  for (int i = 0; i < COUNT_OF(targets); i++) {
    PlanOptions options = {targets[i], FUSE_FULL, .dims = program->dims};
    const Plan *plan = plan_graph(program->graph, &options);
    assert_true(total_cost(plan).flops == flops);
    assert_true(20 * plan->launches.count < program->graph->operators.count);
    Code code = compile_code(arena, plan);
    for (const Piece *piece = code.pieces; piece < code.pieces + code.count; piece++)
      for (int at = piece->first; at < piece->end; at++) {
        const Launch *launch = &plan->launches.items[at];
        assert_non_null(strstr(piece->text, launch->name));
        assert_true(launch->operands.count * sizeof(void *) <= MOST_PARAMETER_BYTES);
      }
    assert_int_equal(code.pieces[code.count - 1].end, plan->launches.count);
  }
}

static void thousands_of_inputs_feed_one_sum(void **arena) {
  enum { INPUTS = 4200 };
  Text text = {.arena = *arena};
  for (int i = 0; i < INPUTS; i++) text_line(&text, "input x%d: f32[4096]", i);
  text_put(&text, "output y = x0");
  for (int i = 1; i < INPUTS; i++) text_format(&text, " + x%d", i);
  assert_plans_and_emits(*arena, &text, 4096.0 * (INPUTS - 1));
}

static void a_hundred_thousand_operators_form_a_chain(void **arena) {
  Text text = {.arena = *arena};
  text_put(&text, "input x: f32[4096]; for i in range(50000) { x = x * 0.5 + 1 }; output x");
  assert_plans_and_emits(*arena, &text, 4096.0 * 100000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(a_sum_past_two_to_the_31_is_right),
      ARENA_TEST(cuda_indices_are_wide_only_where_they_must_be),
      ARENA_TEST(thousands_of_inputs_feed_one_sum),
      ARENA_TEST(a_hundred_thousand_operators_form_a_chain),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
