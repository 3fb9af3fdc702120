// The cost model's bytes are the bytes that the threads really ask for.
#include <math.h>

#include "tests/plans/plans.h"
#include "tests/random/trial.h"

// Threads ask for a broadcast operand or a scalar many times, and the model counts it once. Returns
// how many kernels had none.
static int compare_traffic(Arena *arena, const Program *program, const char *card, FuseLevel fuse) {
  const Device *device =
      open_device(arena, (DeviceOptions){.kind = DEVICE_SIM, .model = target_named(card)});
  Run run = run_on(arena, device, program, fuse);
  int compared = 0;
  for (int i = 0; i < run.compiled.plan->launches.count; i++) {
    const Launch *launch = &run.compiled.plan->launches.items[i];
    bool broadcasts = false;
    ARRAY_EACH (operand, launch->operands)
      broadcasts |=
          !operand->written &&
          (operand->broadcast || expr_value(operand->buffer->elements, program->dims) == 1);
    if (broadcasts || launch->matmul) continue;
    double model = launch->cost.bytes_read + launch->cost.bytes_written;
    double simulated = (double)(run.counters[i].bytes_loaded + run.counters[i].bytes_stored);
    if (fabs(simulated - model) > 0.01 * model)
      fail_msg("%s on %s moves %.0f bytes, and the model says %.0f, in\n%s", launch->name, card,
               simulated, model, program->graph->source->text);
    compared++;
  }
  return compared;
}

static void every_kind_of_schedule(void **arena) {
  static const char *const programs[] = {
      "input a, b: bf16[100003]; output y = silu(a) * b",
      "input x: f32[300, 24]; output y = softmax(x)",
      "input x: bf16[33, 1021]; output y = layernorm(x)",
      "input x: f32[3, 40000]; output y = rmsnorm(x)",
      "input x: f32[2, 400001]; output y = sum(x, -1)",
      "input x: f32[3000, 96]; output y = sum(x, 0)",
      "input a: f32[130, 200]; input b: f32[200, 130]; output y = transpose(a) + b",
      "input x: f32[64, 512]; output y = x[:, :256] * x[:, 256:]",
      "input x: f32[256, 512]; y = x * mean(x, -1, true); output y; output z = sum(y, 0)",
  };
  for (int i = 0; i < COUNT_OF(programs); i++) {
    const Program *program = program_from(*arena, programs[i]);
    assert_true(compare_traffic(*arena, program, "h100", FUSE_FULL) +
                    compare_traffic(*arena, program, "t4", FUSE_FULL) >
                0);
  }
}

static void the_examples_before_and_after_fusion(void **arena) {
  int compared = 0;
  for (const Source **source = example_sources(*arena); *source; source++) {
    Arena *scratch = arena_child(*arena);
    const Program *program = example_program(scratch, *source, 1 << 17);
    if (plan_for(program, "h100", FUSE_FULL)->floor_bytes < 4e6)
      compared += compare_traffic(scratch, program, "h100", FUSE_NONE) +
                  compare_traffic(scratch, program, "h100", FUSE_FULL);
    arena_free(scratch);
  }
  assert_true(compared >= 30);
}

int main(void) {
  if (!trial_is_possible(1U << DEVICE_SIM)) return SKIPPED;
  const struct CMUnitTest tests[] = {ARENA_TEST(every_kind_of_schedule),
                                     ARENA_TEST(the_examples_before_and_after_fusion)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
