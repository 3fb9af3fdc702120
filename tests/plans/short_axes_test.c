// Which layout a short axis gets, and the paths through them that only large tensors take.
#include "ir/kernel.h"
#include "tests/plans/plans.h"

static const Part *first_part(const Plan *plan) {
  return plan->launches.items[0].kernel->parts.items;
}

static void only_short_rows_are_staged(void **arena) {
  const char *text = "input x: f32[301, %d]; output y = log_softmax(x)";
  assert_true(first_part(plan_for_cpu(*arena, 8, arena_format(*arena, text, 10)))->schedule.staged);
  assert_false(
      first_part(plan_for_cpu(*arena, 8, arena_format(*arena, text, 100)))->schedule.staged);
}

static void small_matrices_are_records(void **arena) {
  const Part *part =
      first_part(plan_for_cpu(*arena, 8, "input x, y: f64[100000, 3, 3]; output z = x @ y"));
  assert_int_equal(part->schedule.along.count + part->schedule.rows.count, 1);
  assert_int_equal(part->body->effects.count, 9);
  // Rolled, this would load the matrix three times over, and seem too long to write out.
  const Plan *update = plan_for_cpu(*arena, 8,
                                    "input p: f64[400000, 4, 4]; input h: f64[400000, 4]\n"
                                    "a = sum(p * h[:, None], -1)\n"
                                    "output k = a / sum(h * a, -1, true)\n"
                                    "output q = p - k[:, :, None] * a[:, None]");
  assert_int_equal(update->launches.count, 1);
}

static void a_norm_that_changes_the_layout_is_staged(void **arena) {
  const Plan *plan =
      plan_for_cpu(*arena, 8, "input x: f32[32, 3136, 96]; output y = transpose(layernorm(x))");
  assert_int_equal(plan->launches.count, 1);
  assert_true(first_part(plan)->schedule.staged);
}

static void a_gpu_does_not_stage_gathered_rows(void **arena) {
  const Program *program = program_from(
      *arena, "input x: bf16[1000000, 10]; input i: i32[1000000]; output y = softmax(x[i])");
  assert_false(first_part(plan_for(program, "h100", FUSE_FULL))->schedule.staged);
}

static void a_bias_does_not_shorten_the_run(void **arena) {
  for (int length = 3; length <= 5; length += 2) {
    const Part *part = first_part(plan_for_cpu(
        *arena, 8,
        arena_format(*arena, "input x: bf16[1003, %d]; input b: bf16[%d]; output y = x + b", length,
                     length)));
    assert_int_equal(part->schedule.flattened.count, 1);
  }
}

static void the_channels_of_a_group_are_folded(void **arena) {
  const char *text = "input x: f32[2, 65536, 32, 5]; output y = x - mean(x, [1, 3], true)";
  assert_int_equal(first_part(plan_for_cpu(*arena, 8, text))->body->folded.count, 1);
  assert_int_equal(
      first_part(plan_for(program_from(*arena, text), "h100", FUSE_FULL))->body->folded.count, 1);
}

static void a_long_row_is_visited_again_in_the_cache(void **arena) {
  const Plan *plan = plan_for_cpu(*arena, 8, "input x: f32[256, 128256]; output y = softmax(x)");
  assert_int_equal(first_part(plan)->schedule.residence, PLACE_CACHE);
}

static void tiles_of_a_large_tensor_are_right(void **arena) {
  static const char *const texts[] = {
      "input x: f32[1003, 5]; output y = softmax(x)",
      "input x: f32[40003, 7]; output y = softmax(x, 0)",
  };
  const Device *device = open_device(*arena, (DeviceOptions){.kind = DEVICE_CPU});
  Target target = *device_target(device);
  target.cpu.l1_bytes = 32 << 10;
  target.cpu.l2_bytes = 512 << 10;
  target.cpu.last_cache_bytes = 1; // So stores bypass it.
  for (int i = 0; i < COUNT_OF(texts); i++) {
    const Plan *plan = checked_run(*arena, device, &target, texts[i]).compiled.plan;
    const Schedule *last = &ARRAY_LAST(plan->launches).kernel->parts.items[0].schedule;
    assert_true(target.cpu.lanes < 8 || (last->staged && last->non_temporal));
  }
}

static void a_gpu_uses_whole_sectors(void **arena) {
  static const char *const texts[] = {
      "input x: f32[4100, 3]; output y = transpose(x)",
      "input x: bf16[6, 4112]; output y = transpose(x)",
      "input x: bf16[2051, 10]; output y = cumsum(softmax(x), reverse=true)",
      "input x: bf16[1, 1030, 32, 3]; output y = sum(x, [1, 3])",
  };
  const Device *device = open_device(*arena, (DeviceOptions){.kind = DEVICE_SIM});
  Target target = *device_target(device);
  // So that small tensors are large for it.
  target.bytes_per_second /= target.gpu.sm_count;
  target.f32_flops_per_second /= target.gpu.sm_count;
  target.gpu.sm_count = 1;
  for (int i = 0; i < COUNT_OF(texts); i++) {
    Run run = checked_run(*arena, device, &target, texts[i]);
    if (!(run.counters->sector_efficiency > 0.9))
      fail_msg("%s: %.2f of its sectors are used", texts[i], run.counters->sector_efficiency);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(only_short_rows_are_staged),
      ARENA_TEST(small_matrices_are_records),
      ARENA_TEST(a_norm_that_changes_the_layout_is_staged),
      ARENA_TEST(a_gpu_does_not_stage_gathered_rows),
      ARENA_TEST(a_bias_does_not_shorten_the_run),
      ARENA_TEST(the_channels_of_a_group_are_folded),
      ARENA_TEST(a_long_row_is_visited_again_in_the_cache),
      ARENA_TEST(tiles_of_a_large_tensor_are_right),
      ARENA_TEST(a_gpu_uses_whole_sectors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
