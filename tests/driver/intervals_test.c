// Interval arithmetic is sound: whatever values its operands take, an op's result is in its range.
#include "driver/bounds/arithmetic.h"
#include "ir/interpreter.h"
#include "tests/plans/plans.h"
#include "tests/random/chance.h"

enum { TRIALS = 20000 };

static Scalar draw(Chance *chance, DType dtype) {
  static const double reals[] = {0, -0.0, 1, -1, 2, -3, 0.5, 1e-30, -1e30, INFINITY, -INFINITY};
  static const int64_t integers[] = {INT32_MAX, INT32_MIN, 31, 64, 1 << 16, -(1 << 16)};
  if (dtype == DTYPE_BOOL) return (Scalar){.integer = one_in(chance, 2)};
  if (!dtype_is_float(dtype))
    return (Scalar){.integer = one_in(chance, 8) ? PICK(chance, integers) : below(chance, 21) - 10};
  return (Scalar){.real = one_in(chance, 3) ? PICK(chance, reals) : 8 * fraction(chance) - 4};
}

// A range that holds `value`, which is often not at either end.
static Range range_around(Chance *chance, Scalar value, DType dtype) {
  Range range = range_point(value);
  if (dtype_is_float(dtype) && one_in(chance, 2))
    return range_widened(range, 0, fraction(chance) / 4, DTYPE_F64);
  for (int64_t more = below(chance, 3); more > 0; more--)
    range = range_hull(range, range_point(draw(chance, dtype)), dtype);
  return range;
}

static void assert_op_is_sound(Op op, DType dtype) {
  const OpInfo *info = op_info(op);
  DType result = info->gives == GIVES_BOOL ? DTYPE_BOOL : dtype;
  Chance chance = chance_for(dtype, info->name);
  int bounded = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    Scalar values[3];
    Range ranges[3];
    for (int i = 0; i < 3; i++) {
      values[i] = draw(&chance, dtype);
      ranges[i] = range_around(&chance, values[i], dtype);
    }
    if (dtype_is_float(dtype) && one_in(&chance, 20)) {
      int spoilt = (int)below(&chance, 3);
      ranges[spoilt] = range_point(values[spoilt] = (Scalar){.real = NAN});
    }
    Range range = range_of_op(op, dtype, ranges);
    bounded += !range_is_anything(range, result);
    if (!range_holds(range, result, evaluate_op(op, dtype, values)))
      fail_msg("%s of %s leaves its range in trial %d: %g in [%g, %g], %g in [%g, %g]", info->name,
               dtype_name(dtype), trial, values[0].real, ranges[0].low.real, ranges[0].high.real,
               values[1].real, ranges[1].low.real, ranges[1].high.real);
  }
  assert_true(bounded > TRIALS / 20);
}

static void every_op_stays_in_its_range(void **state) {
  (void)state;
  static const DType dtypes[] = {DTYPE_BOOL, DTYPE_I32, DTYPE_I64, DTYPE_F64};
  for (Op op = 0; op < OP_COUNT; op++)
    for (int i = 0; i < COUNT_OF(dtypes); i++)
      if (op_is(op, CLASS_ELEMENTWISE) && op != OP_CAST && op != OP_BITCAST && op != OP_COPY &&
          op != OP_SELECT && op_info(op)->takes >> dtypes[i] & 1)
        assert_op_is_sound(op, dtypes[i]);
}

static void every_cast_stays_in_its_range(void **state) {
  (void)state;
  static const DType sources[] = {DTYPE_BOOL, DTYPE_I64, DTYPE_F64};
  Chance chance = chance_for(1, "casts");
  for (int trial = 0; trial < 10 * TRIALS; trial++) {
    DType from = PICK(&chance, sources), to = (DType)below(&chance, DTYPE_COUNT);
    Scalar value = draw(&chance, from);
    Range range = range_of_cast(range_around(&chance, value, from), from, to);
    if (!range_holds(range, to, scalar_cast(value, from, to)))
      fail_msg("a cast from %s to %s leaves its range", dtype_name(from), dtype_name(to));
  }
}

static void every_bitcast_stays_in_its_range(void **state) {
  (void)state;
  Chance chance = chance_for(1, "bitcasts");
  for (int trial = 0; trial < 10 * TRIALS; trial++) {
    DType real = (DType)(DTYPE_F8E4M3 + trial % 6), bits = dtype_of_bits(real);
    DType from = one_in(&chance, 2) ? real : bits, to = from == real ? bits : real;
    DType wide = from == real ? DTYPE_F64 : DTYPE_I64;
    Scalar value = draw(&chance, wide);
    Range range = range_of_cast(range_around(&chance, value, wide), wide, from);
    Scalar result = scalar_bitcast(scalar_cast(value, wide, from), from, to);
    if (!range_holds(range_of_bitcast(range, from, to), to, result))
      fail_msg("a bitcast from %s to %s leaves its range", dtype_name(from), dtype_name(to));
  }
}

static void both_ends_are_rounded(void **state) {
  (void)state;
  Range range = range_of_cast(range_real(0.1, 0.2), DTYPE_F64, DTYPE_F32);
  assert_true(range.low.real == 0.1F && range.high.real == 0.2F);
}

static void branches_lose_no_value(void **state) {
  (void)state;
  Chance chance = chance_for(1, "branches");
  for (int trial = 0; trial < TRIALS; trial++) {
    DType dtype = trial % 2 ? DTYPE_F64 : DTYPE_I32;
    Branches branches = {0};
    Scalar values[2 * MOST_BRANCHES];
    for (int i = 0; i < COUNT_OF(values); i++) {
      values[i] = trial % 2 && one_in(&chance, 16) ? (Scalar){.real = NAN} : draw(&chance, dtype);
      Range range = range_point(values[i]);
      branches_add(&branches, one_in(&chance, 8) ? range_around(&chance, values[i], dtype) : range,
                   dtype);
    }
    assert_in_range(branches.count, 1, MOST_BRANCHES);
    for (int i = 0; i < COUNT_OF(values); i++) {
      assert_true(branches_hold(&branches, dtype, values[i]));
      assert_true(range_holds(branches_hull(&branches, dtype), dtype, values[i]));
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_op_stays_in_its_range),
      cmocka_unit_test(every_cast_stays_in_its_range),
      cmocka_unit_test(every_bitcast_stays_in_its_range),
      cmocka_unit_test(both_ends_are_rounded),
      cmocka_unit_test(branches_lose_no_value),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
