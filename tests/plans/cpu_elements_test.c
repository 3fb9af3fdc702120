// Which instructions a CPU's kernels get. The programs in tests/programs check their results.
#include <string.h>

#include "tests/plans/plans.h"

// Without the helpers, and without the comments, which quote the source.
static const char *kernel_of(Arena *arena, const char *text) {
  const Plan *plan = plan_for_cpu(arena, 8, text);
  assert_int_equal(plan->launches.count, 1);
  const char *begin = strstr(emit_kernels(arena, plan, (EmitOptions){0}), "first_task");
  return arena_string(arena, begin, (size_t)(strstr(begin, "\n}\n") - begin));
}

static void expect(Arena *arena, const char *text, const char *present, const char *absent) {
  const char *kernel = kernel_of(arena, text);
  if (!strstr(kernel, present) || strstr(kernel, absent))
    fail_msg("%s\nshould have %s, and no %s:\n%s", text, present, absent, kernel);
}

static void integers_take_the_narrowest_width_that_holds_them(void **arena) {
  const char *inputs = "input a, b: u8[65536]; output y = ";
  expect(*arena, arena_format(*arena, "%smaximum(a + 1, b)", inputs), "packed_u8", "packed_u16");
  expect(*arena, arena_format(*arena, "%su8((i32(a) + b) // 3)", inputs), "packed_u16", "load_u8(");
  expect(*arena, arena_format(*arena, "%su8(i32(a) * b * 3 >> 9)", inputs), "load_u8(", "packed");
}

static void a_constant_divisor_is_not_divided_by(void **arena) {
  expect(*arena, "input x: i64[4096]; output y = x // 7", "floordiv_by_i64", "floordiv_i64");
  expect(*arena, "input x: i32[4096]; output y = x % 16 + x // 16", "shr_i32", "_by_");
}

static void what_lanes_share_is_scalar(void **arena) {
  expect(*arena, "input t: f32[99, 256]; input i: i64[64]; output y = t[i]", "= i[", "_i64(");
  // A seed is shared too, and must still serve four vectors at a time.
  expect(*arena, "input x: f32[65536]; input seed: i64; output y = dropout(x, 0.1, seed)",
         "random_four", "random_vector");
}

static void scattered_rows_are_prefetched(void **arena) {
  const Plan *plan = plan_for_cpu(
      *arena, 8, "input x: f64[99999, 16]; input i: i32[99999]; output y = put(x, i, x, add=true)");
  assert_non_null(strstr(emit_kernels(*arena, plan, (EmitOptions){0}), "__builtin_prefetch(y + "));
  expect(*arena, "input t: f32[99999, 16]; input i: i64[999, 26]; output y = sum(t[i], 1)",
         "__builtin_prefetch(t + ", "_kept");
}

static void a_count_is_summed_in_32_bits(void **arena) {
  expect(*arena, "input x: f32[64, 4096]; output y = sum(x > 0, -1)", "add_i32", "add_i64");
}

static void padded_rows_go_in_pairs(void **arena) {
  expect(*arena, "input x: bf16[64, 1024]; output y = pad(x[:-1], 1, 0, 0) - x",
         "load_alternate_bf16", "load_bf16(");
}

static void a_mask_gets_its_own_loop_however_it_is_spelled(void **arena) {
  static const char *const spellings[] = {
      "x + where(iota(S) <= iota(S)[:, None], 0.0, -inf)", "x + (1 - tril(ones([S, S]))) * -1e9",
      "x + f32(iota(S) > iota(S)[:, None]) * -1e4", "x + triu(zeros([S, S]) - inf, 1)",
      "x.masked_fill(tril(ones([S, S])) == 0, -inf)"};
  for (int i = 0; i < COUNT_OF(spellings); i++) {
    const char *text = arena_format(
        *arena, "dim S = 1024; input x: f32[8, S, S]; output y = softmax(%s)", spellings[i]);
    // Only an added mask leaves an exponential that must be tested for.
    if (strstr(spellings[i], "masked_fill"))
      expect(*arena, text, "= turn;", "-800");
    else
      expect(*arena, text, "-800", "f32_from_bool");
  }
}

static void narrow_elements_are_transposed_several_to_a_lane(void **arena) {
  expect(*arena, "input x: u8[512, 512]; output y = transpose(x)", "read_zipped_8", "load_u8");
  expect(*arena, "input x: bf16[512, 512]; output y = transpose(x) * 2", "read_zipped_16",
         "load_bf16");
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(integers_take_the_narrowest_width_that_holds_them),
                                     ARENA_TEST(a_constant_divisor_is_not_divided_by),
                                     ARENA_TEST(what_lanes_share_is_scalar),
                                     ARENA_TEST(scattered_rows_are_prefetched),
                                     ARENA_TEST(a_count_is_summed_in_32_bits),
                                     ARENA_TEST(padded_rows_go_in_pairs),
                                     ARENA_TEST(a_mask_gets_its_own_loop_however_it_is_spelled),
                                     ARENA_TEST(narrow_elements_are_transposed_several_to_a_lane)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
