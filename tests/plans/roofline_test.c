// The textbook examples of the roofline, worked out by hand.
#include "tests/plans/plans.h"

static Prediction predicted(const Plan *plan) {
  assert_int_equal(plan->launches.count, 1);
  return predict(plan->options.target, &plan->launches.items[0].cost);
}

static double intensity_of(const Plan *plan) {
  Cost cost = total_cost(plan);
  return cost.flops / (cost.bytes_read + cost.bytes_written);
}

static const Plan *counted(Arena *arena, const char *text, int64_t flops, int64_t bytes) {
  const Program *program = program_from(arena, text);
  const Plan *plan = plan_for(program, "h100", FUSE_FULL);
  assert_int_equal(total_cost(plan).flops, flops);
  assert_int_equal(total_cost(plan_for(program, "h100", FUSE_NONE)).flops, flops);
  assert_int_equal(plan->floor_bytes, bytes);
  return plan;
}

static void an_addition_is_far_left_of_the_ridge(void **arena) {
  const Plan *plan =
      counted(*arena, "input a, b: f32[1000000]; output c = a + b", 1000000, 12000000);
  assert_float_equal(intensity_of(plan), 0.083, 0.0005);
  assert_true(predicted(plan).bound == BOUND_MEMORY || predicted(plan).bound == BOUND_LAUNCH);
}

static void a_tiny_addition_is_bound_by_its_launch(void **arena) {
  const Program *program = program_from(*arena, "input a, b: f32[10000]; output c = a + b");
  for (int i = 0; target_model(i); i++)
    assert_int_equal(predicted(plan_for(program, target_model(i)->name, FUSE_FULL)).bound,
                     BOUND_LAUNCH);
}

static void an_f32_matmul_meets_the_fp32_ceiling(void **arena) {
  const Plan *plan =
      counted(*arena, "input a, b: f32[1024, 1024]; output c = a @ b", 2147483648, 12582912);
  assert_float_equal(intensity_of(plan), 170.7, 0.05);
  assert_int_equal(predicted(plan).bound, BOUND_COMPUTE);
  assert_true(predicted(plan).flops_per_second == 67e12);
}

static void a_bf16_matmul_meets_the_tensor_ceiling(void **arena) {
  const Plan *plan =
      counted(*arena, "input a, b: bf16[4096, 4096]; output c = a @ b", 137438953472, 100663296);
  assert_float_equal(intensity_of(plan), 1365, 0.5);
  assert_int_equal(predicted(plan).bound, BOUND_COMPUTE);
  assert_true(predicted(plan).flops_per_second == 989e12);
}

static const char *layer(Arena *arena, int batch, int outputs) {
  return arena_format(arena, "input x: f16[%d, 4096]; input w: f16[4096, %d]; output y = x @ w",
                      batch, outputs);
}

static void one_token_is_bound_by_its_weights(void **arena) {
  const Plan *plan = counted(*arena, layer(*arena, 1, 4096), 33554432, 33570816);
  assert_float_equal(intensity_of(plan), 1.0, 0.05);
  assert_int_equal(predict(plan->options.target, &plan->launches.items[0].cost).bound,
                   BOUND_MEMORY);
}

static void a_batch_climbs_past_the_ridge(void **arena) {
  const Plan *small = plan_for(program_from(*arena, layer(*arena, 64, 4096)), "a100", FUSE_FULL);
  const Plan *large = plan_for(program_from(*arena, layer(*arena, 256, 4096)), "a100", FUSE_FULL);
  assert_float_equal(intensity_of(small), 62, 0.5);
  assert_float_equal(intensity_of(large), 228, 0.5);
  assert_float_equal(predicted(small).flops_per_second / small->options.target->bytes_per_second,
                     153, 0.5);
  assert_int_equal(predicted(small).bound, BOUND_MEMORY);
  assert_int_equal(predicted(large).bound, BOUND_COMPUTE);
}

// One row is fusec's own kernel, and more are a library call.
static void a_larger_unfused_batch_is_never_quicker(void **arena) {
  static const char *const cards[] = {"t4", "a100", "h100"}, *const weights[] = {"w", "w.T"};
  for (int card = 0; card < COUNT_OF(cards); card++)
    for (int layout = 0; layout < COUNT_OF(weights); layout++) {
      double slowest = 0;
      for (int batch = 1; batch <= 1024; batch += batch < 4 ? 1 : batch) {
        const char *text = arena_format(
            *arena, "input x: f16[%d, 4096]; input w: f16[4096, 4096]; output y = x @ %s", batch,
            weights[layout]);
        const Plan *plan = plan_for(program_from(*arena, text), cards[card], FUSE_NONE);
        double seconds = 0;
        ARRAY_EACH (launch, plan->launches)
          seconds += predict(plan->options.target, &launch->cost).seconds;
        if (seconds < slowest)
          fail_msg("%g s after %g on %s, for %s", seconds, slowest, cards[card], text);
        slowest = seconds;
      }
    }
}

static void fourteen_gigabytes_of_weights_allow_145_tokens_a_second(void **arena) {
  const Plan *plan = plan_for(program_from(*arena, layer(*arena, 1, 1709056)), "a100", FUSE_FULL);
  assert_float_equal(plan->floor_bytes / 1e9, 14, 0.01);
  assert_float_equal(intensity_of(plan), 1, 0.01);
  double least = plan->floor_bytes / plan->options.target->bytes_per_second, seconds = 0;
  assert_float_equal(least * 1e3, 6.9, 0.05);
  ARRAY_EACH (launch, plan->launches)
    seconds += predict(plan->options.target, &launch->cost).seconds;
  assert_true(least <= seconds && seconds < 1.25 * least);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(an_addition_is_far_left_of_the_ridge),
      ARENA_TEST(a_tiny_addition_is_bound_by_its_launch),
      ARENA_TEST(an_f32_matmul_meets_the_fp32_ceiling),
      ARENA_TEST(a_bf16_matmul_meets_the_tensor_ceiling),
      ARENA_TEST(one_token_is_bound_by_its_weights),
      ARENA_TEST(a_batch_climbs_past_the_ridge),
      ARENA_TEST(a_larger_unfused_batch_is_never_quicker),
      ARENA_TEST(fourteen_gigabytes_of_weights_allow_145_tokens_a_second),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
