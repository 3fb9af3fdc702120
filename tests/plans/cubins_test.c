// Every example, at its full size, becomes machine code for every architecture without spilling.
#include "tests/plans/plans.h"
#include "tests/random/trial.h"

static int spills_of(Arena *arena, const Source *source, const Target *target) {
  const Program *program = example_program(arena, source, 0);
  Diagnostics diagnostics = {.arena = arena};
  const CudaImage *cubin;
  PlanOptions options = {target, FUSE_FULL, .dims = program->dims};
  const Plan *plan = compile_to_cubin(arena, program->graph, options, &cubin, &diagnostics);
  assert_succeeded(plan, &diagnostics);
  assert_memory_equal(cubin->data, "\177ELF", 4);
  int spills = 0;
  ARRAY_EACH (launch, plan->launches) {
    Resources resources = {0};
    assert_true(launch->matmul || cuda_resources(cubin, plan, launch, &resources));
    if (!resources.spill_bytes) continue;
    print_error("%s: %s spills %d bytes on sm_%d\n", source->name, launch->name,
                resources.spill_bytes, target->gpu.arch);
    spills++;
  }
  return spills;
}

static void no_example_spills(void **arena) {
  static const char *const cards[] = {"t4", "a100", "rtx4090", "h100", "b200"};
  // An sm_120 has the limits of an sm_89.
  Target consumer = *target_named("rtx4090");
  consumer.gpu.arch = 120;
  int spills = 0;
  for (const Source **source = example_sources(*arena); *source; source++) {
    for (int i = 0; i < COUNT_OF(cards); i++)
      spills += spills_of(*arena, *source, target_named(cards[i]));
    spills += spills_of(*arena, *source, &consumer);
  }
  assert_int_equal(spills, 0);
}

int main(void) {
  if (!trial_is_possible(1U << DEVICE_SIM)) return SKIPPED;
  const struct CMUnitTest tests[] = {ARENA_TEST(no_example_spills)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
