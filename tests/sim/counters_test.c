// The counters, on one warp whose accesses can be counted by hand.
#include "tests/sim/rig.h"

enum { BYTES = 8192 };

static FusecSimCounters count_on(const char *body, CUdeviceptr a, CUdeviceptr b) {
  FusecSimCounters counters;
  OK(run(load_kernel(ptx_module(body)), 1, 32, a, b));
  assert_true(fusec_sim_counters(rig_card, &counters));
  return counters;
}

static FusecSimCounters count(const char *body) {
  return count_on(body, device_zeros(BYTES), device_zeros(BYTES));
}

static void bytes_and_instructions_are_counted(void **state) {
  (void)state;
  FusecSimCounters counters;
  assert_false(fusec_sim_counters(rig_card, &counters));
  counters = count(".local .b32 l; ld.global.u64 d0, [a]; st.local.u32 [l], t;"
                   "setp.ge.u32 p0, t, 8; @p0 ret;"
                   "mad.wide.u32 b, t, 4, b; rcp.approx.f32 r0, t; st.global.u32 [b], r0;");
  assert_int_equal(counters.bytes_loaded, 32 * 8);
  assert_int_equal(counters.bytes_stored, 8 * 4);
  assert_int_equal(counters.local_bytes, 32 * 4);
  assert_int_equal(counters.thread_instructions, 32 * 7 + 8 * 4);
  assert_int_equal(counters.special_instructions, 8);
}

static double efficiency(int stride, int offset) {
  return count(arena_format(&rig_arena, "mad.wide.u32 a, t, %d, a; ld.global.u32 r0, [a+%d];",
                            stride, offset))
      .sector_efficiency;
}

static void sector_efficiency_follows_the_stride(void **state) {
  (void)state;
  assert_true(efficiency(4, 0) == 1);
  assert_true(efficiency(4, 4) == 0.8);
  assert_true(efficiency(8, 0) == 0.5);
  assert_true(efficiency(64, 0) == 0.125);
  assert_true(efficiency(0, 0) == 0.125);
}

static void lanes_meet_after_an_arm_that_is_out_of_line(void **state) {
  (void)state;
  FusecSimCounters counters = count("and.b32 r0, t, 1; setp.eq.u32 p0, r0, 0; @p0 bra arm;"
                                    "join: mad.wide.u32 b, t, 4, b; st.global.u32 [b], t; ret;"
                                    "arm: bra join;");
  assert_true(counters.sector_efficiency == 1);
}

static void operands_choose_what_counts(void **state) {
  (void)state;
  const char *body = "mad.wide.u32 d0, t, 16, a; ld.global.v4.u32 {r0, r1, r2, r3}, [d0];"
                     "ld.global.u32 r4, [b];";
  CUdeviceptr a = device_zeros(BYTES), b = device_zeros(BYTES);
  assert_true(count_on(body, a, b).wide_fraction == 0.8);
  FusecSimOperand operands[] = {{b, BYTES, 4, true}, {a, BYTES, 4, false}};
  assert_true(fusec_sim_describe(rig_card, operands, 2));
  FusecSimCounters counters = count_on(body, a, b);
  assert_true(counters.wide_fraction == 1 && counters.sector_efficiency == 1);
  assert_int_equal(counters.bytes_loaded, 32 * 20);
  operands[0] = (FusecSimOperand){b, BYTES, 8, false};
  assert_true(fusec_sim_describe(rig_card, operands, 2));
  assert_true(count_on(body, a, b).wide_fraction == 0);
}

static uint64_t conflicts(int stride, const char *store) {
  return count(arena_format(
                   &rig_arena,
                   ".shared .align 16 .b8 s[8192]; mad.lo.u32 r0, t, %d, s; st.volatile.shared.%s;",
                   stride, store))
      .bank_conflicts;
}

static void bank_conflicts_follow_the_stride(void **state) {
  (void)state;
  assert_int_equal(conflicts(0, "u32 [r0], t"), 0);
  assert_int_equal(conflicts(2, "u8 [r0], t"), 0);
  assert_int_equal(conflicts(8, "u32 [r0], t"), 1);
  assert_int_equal(conflicts(128, "u32 [r0], t"), 31);
  assert_int_equal(conflicts(132, "u32 [r0], t"), 0);
  assert_int_equal(conflicts(16, "v4.u32 [r0], {t, t, t, t}"), 0);
  assert_int_equal(conflicts(32, "v4.u32 [r0], {t, t, t, t}"), 4);
}

static void loads_are_in_flight_until_one_is_needed(void **state) {
  (void)state;
  assert_true(
      count("ld.u64 d0, [a]; mov.b64 d2, d0; ld.u64 d1, [b]; add.u64 d3, d2, 1;").bytes_in_flight ==
      16);
  assert_true(
      count("ld.u64 d0, [a]; mov.b64 d2, d0; add.u64 d3, d2, 1; ld.u64 d1, [b];").bytes_in_flight ==
      8);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_A_CARD(bytes_and_instructions_are_counted),
      ON_A_CARD(sector_efficiency_follows_the_stride),
      ON_A_CARD(lanes_meet_after_an_arm_that_is_out_of_line),
      ON_A_CARD(operands_choose_what_counts),
      ON_A_CARD(bank_conflicts_follow_the_stride),
      ON_A_CARD(loads_are_in_flight_until_one_is_needed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
