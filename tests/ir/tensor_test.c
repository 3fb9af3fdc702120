// Conversions, over every bit pattern of every narrow float.
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ir/tensor.h"

static double value_of(DType dtype, uint16_t bits) {
  uint8_t byte = (uint8_t)bits;
  return tensor_get(&(Tensor){dtype, .data = dtype_bytes(dtype) == 1 ? (void *)&byte : &bits}, 0)
      .real;
}

static double rounded(double value, DType dtype) {
  return scalar_cast((Scalar){.real = value}, DTYPE_F32, dtype).real;
}

static int64_t truncated(double value, DType dtype) {
  return scalar_cast((Scalar){.real = value}, DTYPE_F64, dtype).integer;
}

static void known_encodings(void **state) {
  (void)state;
  assert_true(value_of(DTYPE_F16, 0x3C00) == 1 && value_of(DTYPE_F16, 0xFBFF) == -65504);
  assert_true(value_of(DTYPE_F16, 1) == 0x1p-24 && isinf(value_of(DTYPE_F16, 0x7C00)));
  assert_true(value_of(DTYPE_BF16, 0x3FC0) == 1.5 && value_of(DTYPE_BF16, 1) == 0x1p-133);
  assert_true(value_of(DTYPE_F8E4M3, 0x7E) == 448 && isnan(value_of(DTYPE_F8E4M3, 0xFF)));
  assert_true(value_of(DTYPE_F8E5M2, 0x7B) == 57344 && isinf(value_of(DTYPE_F8E5M2, 0x7C)));
}

static void neighbours_round_to_nearest_even(void **state) {
  (void)state;
  for (DType dtype = DTYPE_F8E4M3; dtype <= DTYPE_BF16; dtype++)
    for (uint16_t bits = 0; isfinite(value_of(dtype, bits + 1)); bits++) {
      double low = value_of(dtype, bits), high = value_of(dtype, bits + 1);
      float middle = (float)((low + high) / 2);
      assert_true(low < high && rounded(low, dtype) == low && rounded(-high, dtype) == -high);
      assert_true(rounded(middle, dtype) == (bits % 2 ? high : low));
      assert_true(rounded(nextafterf(middle, 0), dtype) == low);
      assert_true(rounded(nextafterf(middle, INFINITY), dtype) == high);
    }
}

static void only_8_bit_floats_saturate(void **state) {
  (void)state;
  assert_true(rounded(65519, DTYPE_F16) == 65504 && isinf(rounded(65520, DTYPE_F16)));
  assert_true(rounded(INFINITY, DTYPE_F8E4M3) == 448 && rounded(-1e9, DTYPE_F8E5M2) == -57344);
  for (DType dtype = DTYPE_F8E4M3; dtype <= DTYPE_F64; dtype++)
    assert_true(isnan(rounded(NAN, dtype)) && signbit(rounded(-0.0, dtype)));
}

static void floats_saturate_and_integers_wrap(void **state) {
  (void)state;
  assert_true(truncated(-2.9, DTYPE_I8) == -2 && truncated(-2.9, DTYPE_U8) == 0);
  assert_true(truncated(1e30, DTYPE_I64) == INT64_MAX && truncated(-1e30, DTYPE_I32) == INT32_MIN);
  assert_true(truncated(NAN, DTYPE_I32) == 0 && truncated(NAN, DTYPE_BOOL) == 1);
  assert_int_equal(scalar_cast((Scalar){.integer = 200}, DTYPE_I32, DTYPE_I8).integer, -56);
  Scalar just_past_a_tie = {.integer = (INT64_C(1) << 60) + (INT64_C(1) << 36) + 1};
  assert_true(scalar_cast(just_past_a_tie, DTYPE_I64, DTYPE_F32).real == 0x1p60 + 0x1p37);
}

static void every_dtype_stores_what_it_loads(void **state) {
  (void)state;
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    char bytes[17] = {0};
    Tensor tensor = {dtype, 1, {2}, bytes + 1};
    Scalar value = scalar_cast((Scalar){.real = -3}, DTYPE_F64, dtype);
    tensor_set(&tensor, 1, value);
    assert_int_equal(tensor_get(&tensor, 1).integer, value.integer);
    assert_int_equal(tensor_get(&tensor, 0).integer, 0);
  }
}

static void a_bitcast_keeps_every_pattern(void **state) {
  (void)state;
  for (DType real = DTYPE_F8E4M3; real <= DTYPE_F64; real++)
    for (uint64_t pattern = 0; pattern <= UINT16_MAX; pattern++) {
      // Wider types get the pattern at both ends, which makes NaNs of both kinds.
      int width = 8 * dtype_bytes(real);
      DType whole = dtype_of_bits(real);
      Scalar bits = {.integer =
                         (int64_t)(width > 16 ? pattern << (width - 16) | pattern : pattern)};
      bits = scalar_cast(bits, DTYPE_I64, whole);
      Scalar back = scalar_bitcast(scalar_bitcast(bits, whole, real), real, whole);
      assert_int_equal(back.integer, bits.integer);
    }
  assert_int_equal(scalar_bitcast((Scalar){.real = -2}, DTYPE_BF16, DTYPE_I16).integer, -0x4000);
}

static void spellings(void **state) {
  (void)state;
  DType dtype;
  assert_true(dtype_parse("BFloat16", &dtype) && dtype == DTYPE_BF16);
  assert_true(dtype_parse("float8_e4m3fn", &dtype) && dtype == DTYPE_F8E4M3);
  assert_false(dtype_parse("i128", &dtype));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(known_encodings),
                                     cmocka_unit_test(neighbours_round_to_nearest_even),
                                     cmocka_unit_test(only_8_bit_floats_saturate),
                                     cmocka_unit_test(floats_saturate_and_integers_wrap),
                                     cmocka_unit_test(every_dtype_stores_what_it_loads),
                                     cmocka_unit_test(a_bitcast_keeps_every_pattern),
                                     cmocka_unit_test(spellings)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
