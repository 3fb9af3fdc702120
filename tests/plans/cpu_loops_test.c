// What a kernel's speed on a CPU rests on. The programs in tests/programs check the results.
#include <string.h>

#include "ir/cuts.h"
#include "tests/plans/plans.h"

static const Part *only_part(Arena *arena, const char *text) {
  const Plan *plan = plan_for_cpu(arena, 8, text);
  assert_int_equal(plan->launches.count, 1);
  return plan->launches.items[0].kernel->parts.items;
}

static void only_a_chain_that_outlasts_its_memory_traffic_is_cut(void **arena) {
  assert_int_equal(only_part(*arena, "input x: f32[65536]; output y = tanh(erf(exp(x)))")
                       ->sweeps.items[0]
                       .stage_count,
                   3);
  assert_null(only_part(*arena, "input a, b, c, d: f32[65536]; output y = sqrt(a / b) / c + d")
                  ->sweeps.items[0]
                  .stages);
}

static void a_mask_is_settled_on_the_side_that_picks_the_constant(void **arena) {
  for (int constant_first = 0; constant_first <= 1; constant_first++) {
    const char *text = arena_format(
        *arena, "input x: f32[512, 512]; output y = where(iota(512) <= iota(512)[:, None], %s)",
        constant_first ? "0, exp(x)" : "exp(x), 0");
    const Sweep *sweep = only_part(*arena, text)->sweeps.items;
    assert_non_null(sweep->mask);
    assert_int_equal(sweep->mask_constant, constant_first);
  }
}

static void a_short_run_is_cut_where_its_tests_turn(void **arena) {
  const Part *part =
      only_part(*arena, "input x: f32[4096, 60]; output y = x - pad(x[:, :-9], 9, 0)");
  assert_true(part->sweeps.items[0].cuts_at_tests);
  Positions cuts = sweep_turning_points(*arena, part, part->sweeps.items);
  const int64_t ends[] = {1, 2, 8};
  for (int i = 0; i < COUNT_OF(ends); i++)
    assert_int_equal(end_of_segment(cuts, 8, i ? ends[i - 1] : 0, 8), ends[i]);
}

static void the_pieces_of_a_row_are_written_in_turns(void **arena) {
  const Device *device = open_device(*arena, (DeviceOptions){.kind = DEVICE_CPU});
  Target target = *device_target(device);
  target.cpu.l2_bytes = 64 << 10;
  const char *text = "dynamic dim R = 1009; input a: f32[R, 70]; input b: f32[R, 90]\n"
                     "output y = concat([exp(a), b], -1)";
  const Plan *plan = checked_run(*arena, device, &target, text).compiled.plan;
  assert_in_range(plan->launches.items[0].kernel->turns, 32, 1009);
}

static void a_stencil_fetches_only_its_leading_row(void **arena) {
  const char *const texts[] = {
      "input x: f32[9000, 1000]; output y = x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:]",
      "input x: f32[30000, 400]; output y = x[:, :200] + x[:, 200:]"};
  for (int i = 0; i < COUNT_OF(texts); i++) {
    const Part *part = only_part(*arena, texts[i]);
    int streams = 0;
    ARRAY_EACH (value, part->body->values) streams += part->storage[(*value)->id].prefetched;
    assert_int_equal(streams, i + 1);
  }
}

static bool emits(Arena *arena, int lanes, const char *text, const char *code) {
  return strstr(emit_kernels(arena, plan_for_cpu(arena, lanes, text), (EmitOptions){0}), code);
}

static void rows_of_whole_vectors_all_bypass_the_cache(void **arena) {
  // This is the last vector, which no whole step takes.
  assert_true(emits(*arena, 8, "input x: f32[99999, 200]; output y = rmsnorm(x)",
                    "stream_f32(y + (row * 200 + 192)"));
}

static void interleaved_rows_of_whole_lines_bypass_the_cache(void **arena) {
  assert_true(emits(
      *arena, 16, "input x: f32[99999, 2, 120]; output y = reshape(transpose(relu(x)), [-1, 240])",
      "stream_f32(y + "));
}

static void short_odd_rows_are_buffered_and_long_ones_peeled(void **arena) {
  static const struct {
    const char *text;
    bool buffered, peeled;
  } cases[] = {
      {"input x: f32[99999, 197]; output y = rmsnorm(x)", true, false},
      {"input x: f32[99999, 251]; output y = x - mean(x, 0)", true, false},
      {"input x: f32[99999, 192]; output y = rmsnorm(x)", false, false},
      {"input x: f32[999, 197]; output y = rmsnorm(x)", false, false},
      {"input x: f32[9999, 2051]; output y = rmsnorm(x); output z = sum(x, 0)", false, true},
      {"input x: f32[9, 1999999]; output y = softmax(x, 0)", false, true},
      {"input x: f32[999, 99, 301]; output y = transpose(rmsnorm(x), 0, 1)", false, true}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    if (emits(*arena, 16, cases[i].text, "end_buffered_run(y_") != cases[i].buffered ||
        emits(*arena, 16, cases[i].text, " head = ") != cases[i].peeled)
      fail_msg("%s", cases[i].text);
}

// A tile's column is 64 elements: four lines, or five if it may start anywhere in the first.
static void every_line_of_the_next_tile_is_prefetched(void **arena) {
  assert_true(emits(*arena, 16, "input x: f32[6144, 4096]; output y = tanh(transpose(x))",
                    "lines_done = k * 32 + i * 4;"));
  assert_true(emits(*arena, 16, "input x: f32[6144, 4099]; output y = tanh(transpose(x))",
                    "lines_done = k * 40 + i * 5;"));
  assert_true(emits(*arena, 16, "input x: f32[256, 99968]; output y = tanh(transpose(x))",
                    "lines_done = k * 16 + i * 4;"));
}

static void a_remainder_is_prefetched_too(void **arena) {
  assert_true(emits(*arena, 16, "input x: f32[99999, 197]; output y = rmsnorm(x)",
                    "__builtin_prefetch(x + (row * 197 + x_ahead + 192))"));
}

static void short_rows_take_each_sweep_in_blocks(void **arena) {
  const char *carried = "[slot] = rsqrt_f32(";
  assert_true(emits(*arena, 8, "input x: f32[999, 128]; output y = rmsnorm(x)", carried));
  assert_false(emits(*arena, 8, "input x: f32[999, 1024]; output y = rmsnorm(x)", carried));
  // Its exponentials wait in an array for the last sweep.
  const Sweep *sweeps =
      only_part(*arena, "input x: f32[999, 128]; output y = softmax(x)")->sweeps.items;
  assert_true(sweeps[1].rows_in_block && !sweeps[2].rows_in_block);
}

static void a_light_stencil_is_prefetched(void **arena) {
  assert_true(only_part(*arena, "input u: f32[4098, 4098]\n"
                                "output y = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:]")
                  ->schedule.prefetches);
  assert_false(
      only_part(*arena, "input u, v: f32[4098, 4098]; output y = u + v")->schedule.prefetches);
}

static void every_pass_fetches_a_share_of_a_coming_row(void **arena) {
  const Part *part = only_part(*arena, "input x: f32[65536, 1024]; output y = layernorm(x)");
  assert_true(part->schedule.prefetches && part->schedule.rows_ahead);
  int fetched = 0;
  ARRAY_EACH (sweep, part->sweeps) {
    assert_int_equal(sweep->fetch_from, fetched);
    assert_true(sweep->fetch_to > fetched);
    fetched = sweep->fetch_to;
  }
  assert_int_equal(fetched, FETCH_PARTS);
  assert_false(
      only_part(*arena, "input x: f32[64, 1024]; output y = layernorm(x)")->schedule.prefetches);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(only_a_chain_that_outlasts_its_memory_traffic_is_cut),
      ARENA_TEST(a_mask_is_settled_on_the_side_that_picks_the_constant),
      ARENA_TEST(a_short_run_is_cut_where_its_tests_turn),
      ARENA_TEST(the_pieces_of_a_row_are_written_in_turns),
      ARENA_TEST(a_stencil_fetches_only_its_leading_row),
      ARENA_TEST(rows_of_whole_vectors_all_bypass_the_cache),
      ARENA_TEST(interleaved_rows_of_whole_lines_bypass_the_cache),
      ARENA_TEST(short_odd_rows_are_buffered_and_long_ones_peeled),
      ARENA_TEST(every_line_of_the_next_tile_is_prefetched),
      ARENA_TEST(a_remainder_is_prefetched_too),
      ARENA_TEST(short_rows_take_each_sweep_in_blocks),
      ARENA_TEST(a_light_stencil_is_prefetched),
      ARENA_TEST(every_pass_fetches_a_share_of_a_coming_row)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
