// What a kernel's speed on a GPU rests on, as far as it can be known without one.
#include <string.h>

#include "ir/kernel.h"
#include "tests/plans/plans.h"
#include "tests/random/trial.h"

static const Schedule *only_schedule(const Plan *plan) {
  assert_int_equal(plan->launches.count, 1);
  return &plan->launches.items[0].kernel->parts.items[0].schedule;
}

static const Plan *rows_plan(Arena *arena, const char *card, const char *result, int length) {
  const char *text =
      arena_format(arena, "input x: bf16[4096, %d]; output y = %s(x)", length, result);
  return plan_for(program_from(arena, text), card, FUSE_FULL);
}

static void rows_are_read_once_up_to_half_a_mebibyte(void **arena) {
  static const char *const results[] = {"softmax", "rmsnorm", "layernorm"};
  static const int lengths[] = {12, 257, 4096, 16385, 32769, 50257, 131072, 200001, 262143, 262144};
  for (int i = 0; i < COUNT_OF(results); i++) {
    for (int j = 0; j < COUNT_OF(lengths); j++) {
      const Plan *plan = rows_plan(*arena, "h100", results[i], lengths[j]);
      Cost cost = total_cost(plan);
      assert_int_equal(plan->launches.count, 1);
      assert_true(cost.bytes_read + cost.bytes_written == plan->floor_bytes);
    }
  }
}

static void a_long_row_goes_where_the_card_has_room(void **arena) {
  assert_non_null(
      loops_find(only_schedule(rows_plan(*arena, "h100", "rmsnorm", 75001))->outer, LOOP_CLUSTER));
  assert_int_equal(only_schedule(rows_plan(*arena, "a100", "rmsnorm", 75001))->residence,
                   PLACE_SHARED);
  assert_int_equal(only_schedule(rows_plan(*arena, "t4", "rmsnorm", 75001))->residence, PLACE_NONE);
}

static void a_tiny_dynamic_row_does_not_get_a_warp(void **arena) {
  const char *text = "dynamic dim N = 2; input x: f32[100000, N]; output y = softmax(x)";
  const Schedule *schedule = only_schedule(plan_for(program_from(*arena, text), "h100", FUSE_FULL));
  assert_true(schedule_trips(schedule, LOOP_THREAD, ALONG_ROWS) <= 8);
}

static void an_sm_has_its_bytes_in_flight(void **arena) {
  for (int length = 12; length <= 262144; length *= 3) {
    const char *text = arena_format(*arena, "input x: bf16[%d, %d]; output y = softmax(x)",
                                    (1 << 28) / length, length);
    const Schedule *schedule =
        only_schedule(plan_for(program_from(*arena, text), "h100", FUSE_FULL));
    assert_true(schedule->early_loads);
    // An SM holds at least 1,024 threads of these kernels.
    assert_true(schedule_trips(schedule, LOOP_UNROLLED, EITHER_WAY) * schedule->width * 2 * 1024 >=
                32 << 10);
  }
}

static void accesses_are_wide_and_whole_and_meet_no_conflicts(void **arena) {
  static const char *const programs[] = {
      "input a, b: bf16[100003]; output y = silu(a) * b",
      "input x: f32[100003]; output y = sum(x[3:])",
      "input x: bf16[64, 257]; output y = softmax(x)",
      "input x: bf16[8, 4099]; output y = layernorm(x)",
      "input x: bf16[2, 131072]; output y = softmax(x)",
      "input x: f32[3000, 256]; output y = var(x, 0)",
      "input a: f32[128, 192]; input b: f32[192, 128]; output y = transpose(a) + b",
      "input a: bf16[128, 192]; output y = transpose(a)",
      "input x: f32[64, 512]; output y = x[:, ::2] * x[:, 1::2]",
      "input x: f32[256, 512]; y = x * mean(x, -1, true); output y; output z = sum(y, 0)",
      "input x: f32[64, 512]; output y = sum(windows(pad(x, 3, 0), 4), -1)",
      "input x: bf16[64, 1024]; output y = max(windows(pad(x, 7, 0), 8), axis=-1)",
  };
  const Device *device =
      open_device(*arena, (DeviceOptions){.kind = DEVICE_SIM, .model = target_named("h100")});
  for (int i = 0; i < COUNT_OF(programs); i++) {
    Run run = run_on(*arena, device, program_from(*arena, programs[i]), FUSE_FULL);
    // Two interleaved operands give one half as wide.
    double wide = strstr(programs[i], "::2") ? 0.6 : 0.9;
    if (run.counters[0].sector_efficiency < 0.9 || run.counters[0].wide_fraction < wide ||
        run.counters[0].bank_conflicts)
      fail_msg("sectors %.2f, wide %.2f and %d conflicts in\n%s", run.counters[0].sector_efficiency,
               run.counters[0].wide_fraction, (int)run.counters[0].bank_conflicts, programs[i]);
  }
}

int main(void) {
  if (!trial_is_possible(1U << DEVICE_SIM)) return SKIPPED;
  const struct CMUnitTest tests[] = {ARENA_TEST(rows_are_read_once_up_to_half_a_mebibyte),
                                     ARENA_TEST(a_long_row_goes_where_the_card_has_room),
                                     ARENA_TEST(a_tiny_dynamic_row_does_not_get_a_warp),
                                     ARENA_TEST(an_sm_has_its_bytes_in_flight),
                                     ARENA_TEST(accesses_are_wide_and_whole_and_meet_no_conflicts)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
