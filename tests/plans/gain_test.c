// Fusion is never predicted to lose, and the loops of a contraction suit its large operands.
#include <string.h>

#include "ir/kernel.h"
#include "runtime/report/report.h"
#include "tests/plans/plans.h"
#include "tests/random/listing.h"

static Target cpu(void) { return target_cpu(8, 32 << 10, 512 << 10, 32 << 20); }

static const Plan *plan_on(const Program *program, const Target *target, FuseLevel fuse) {
  return plan_graph(program->graph, &(PlanOptions){target, fuse, .dims = program->dims});
}

static double predicted_seconds(Arena *arena, const Program *program, const Target *target,
                                FuseLevel fuse) {
  return plan_report(arena, plan_on(program, target, fuse), target).predicted_seconds;
}

static void assert_fusion_does_not_lose(Arena *arena, const char *text) {
  const Program *program = program_from(arena, text);
  const Target targets[] = {cpu(), *target_named("h100"), *target_named("t4")};
  for (int i = 0; i < COUNT_OF(targets); i++) {
    double unfused = predicted_seconds(arena, program, &targets[i], FUSE_NONE);
    for (FuseLevel fuse = FUSE_POINTWISE; fuse <= FUSE_FULL; fuse++) {
      double fused = predicted_seconds(arena, program, &targets[i], fuse);
      if (fused > unfused * (1 + 1e-9))
        fail_msg("%s takes %g s, and %g s unfused, for\n%s", targets[i].name, fused, unfused, text);
    }
  }
}

static void a_concat_that_would_spoil_a_transpose(void **arena) {
  assert_fusion_does_not_lose(*arena, "input a: f32[64, 33, 28, 28]; input b: f32[64, 31, 28, 28]\n"
                                      "input c: f32[64]\n"
                                      "output y = permute(concat([a, b], 1), [0, 2, 3, 1]) + c");
}

static void random_graphs(void **arena) {
  for (uint64_t seed = 1; seed <= 200; seed++) {
    Arena *scratch = arena_child(*arena);
    assert_fusion_does_not_lose(scratch, listing_text(scratch, listing_generate(scratch, seed)));
    arena_free(scratch);
  }
}

// Down columns, each vector would take a whole round of Philox: 5 times slower than two kernels.
static void random_numbers_are_drawn_along_rows(void **arena) {
  const Target target = cpu();
  const Program *program =
      program_from(*arena, "input x: f32[192, 130]; output y = sum(dropout(x, 0.5, 7), 0)");
  assert_int_equal(plan_on(program, &target, FUSE_FULL)->launches.count, 2);
}

static void a_causal_mask_is_not_stored(void **arena) {
  const Target target = cpu();
  const Program *program =
      program_from(*arena, "input x: bf16[32, 1024, 1024]\n"
                           "output y = softmax(where(iota(1024) <= iota(1024)[:, None], x, -inf))");
  assert_int_equal(plan_on(program, &target, FUSE_FULL)->launches.count, 1);
}

static void the_examples_fuse_as_far_in_the_cache(void **arena) {
  const Target target = cpu();
  for (const Source **source = example_sources(*arena); *source; source++) {
    // Its windows compute each element over twice, so in the cache it measures quicker stored.
    if (strcmp((*source)->name, "max_pool.ex") == 0) continue;
    int whole = plan_on(example_program(*arena, *source, 0), &target, FUSE_FULL)->launches.count;
    for (double elements = 1 << 18; elements <= 1 << 22; elements *= 4) {
      const Plan *plan = plan_on(example_program(*arena, *source, elements), &target, FUSE_FULL);
      if (whole == 1 && plan->launches.count > 1)
        fail_msg("%s is split at %.0f elements", (*source)->name, elements);
    }
  }
}

static void vectors_follow_the_large_operand(void **arena) {
  const char *const programs[] = {
      "input p: f32[8, 4, 4096, 1]; input v: f32[8, 1, 4096, 128]; output y = sum(p * v, 2)",
      "input x, w: f32[256, 256]; output y = sum(x[:, :, None] * w, 1)",
  };
  const Target targets[] = {cpu(), *target_named("h100")};
  for (int i = 0; i < COUNT_OF(programs) * COUNT_OF(targets); i++) {
    const Plan *plan = plan_on(program_from(*arena, programs[i / 2]), &targets[i % 2], FUSE_FULL);
    const Schedule *schedule = &plan->launches.items[0].kernel->parts.items[0].schedule;
    assert_true(schedule->vectors_across_rows);
    assert_true(schedule->width >= 4);
  }
}

static double bytes_over_floor(Arena *arena, const char *text, const Target *target) {
  const Plan *plan = plan_on(program_from(arena, text), target, FUSE_FULL);
  Cost cost = total_cost(plan);
  return (cost.bytes_read + cost.bytes_written) / plan->floor_bytes;
}

static void weights_are_read_once_for_a_batch(void **arena) {
  const char *const products[] = {"x[:, None, :] * w", "w[:, None, :] * x"};
  const Target targets[] = {cpu(), *target_named("h100")};
  for (int i = 0; i < COUNT_OF(products) * COUNT_OF(targets); i++) {
    const char *text = arena_format(*arena,
                                    "input x: f32[8, 4096]; input w: f32[14336, 4096]\n"
                                    "output y = sum(%s, -1)",
                                    products[i / 2]);
    assert_float_equal(bytes_over_floor(*arena, text, &targets[i % 2]), 1, 0.01);
  }
}

// Whichever is outermost, the other operand is read for each of its 256 rows. An H100 holds
// 2 to 4 of those at once, which share a reading. A dynamic size keeps register tiles out of it.
static void reading_again_is_counted(void **arena) {
  const char *text =
      "dynamic dim B = 256; input x, w: f32[B, 65536]; output y = sum(x[:, None, :] * w, -1)";
  const Target target = cpu();
  assert_float_equal(bytes_over_floor(*arena, text, &target), 128.5, 0.5);
  assert_in_range(bytes_over_floor(*arena, text, target_named("h100")), 128 / 4, 128 / 2);
}

static void a_plan_suits_only_sizes_near_its_own(void **arena) {
  const Program *program =
      program_from(*arena, "dynamic dim B = 64; input x: f32[B, 8]; output y = x + 1");
  const Plan *plan = plan_for(program, "h100", FUSE_FULL);
  const int64_t near[] = {0, 4, 64, 1024}, far[] = {3, 1025};
  for (int i = 0; i < COUNT_OF(near); i++) assert_true(plan_suits(plan, &near[i]));
  for (int i = 0; i < COUNT_OF(far); i++)
    assert_true(plan_serves(plan, &far[i]) && !plan_suits(plan, &far[i]));
}

static void lanes_across_short_rows_are_guarded(void **arena) {
  const Target target = cpu();
  const Program *program =
      program_from(*arena, "dynamic dim B = 4; input x: f32[20000, B]; output y = layernorm(x)");
  assert_false(plan_suits(plan_on(program, &target, FUSE_FULL), &(int64_t){32}));
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(a_concat_that_would_spoil_a_transpose),
                                     ARENA_TEST(random_graphs),
                                     ARENA_TEST(the_examples_fuse_as_far_in_the_cache),
                                     ARENA_TEST(random_numbers_are_drawn_along_rows),
                                     ARENA_TEST(a_causal_mask_is_not_stored),
                                     ARENA_TEST(vectors_follow_the_large_operand),
                                     ARENA_TEST(weights_are_read_once_for_a_batch),
                                     ARENA_TEST(reading_again_is_counted),
                                     ARENA_TEST(a_plan_suits_only_sizes_near_its_own),
                                     ARENA_TEST(lanes_across_short_rows_are_guarded)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
