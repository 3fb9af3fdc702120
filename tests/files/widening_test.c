// Each pair of a file's type and an input's dtype, against values that show whether anything is
// lost.
#include <math.h>
#include <string.h>

#include "tests/files/scratch.h"

typedef struct {
  const char *code, *name;
  int bytes;
  bool is_signed;
} FileType;

enum { PATTERNS = 1 << 16 };

// Every pattern of a narrow type. A wide one gets its extremes and a spread of others.
static uint64_t pattern(const FileType *type, uint64_t i) {
  uint64_t all = UINT64_MAX >> (64 - 8 * type->bytes);
  if (strcmp(type->name, "bool") == 0) return i & 1;
  if (type->bytes <= 2) return i & all;
  return i < 3 ? (uint64_t[]){all, all / 2, all / 2 + 1}[i] : i * 0x9E3779B97F4A7C15 & all;
}

static long double element(const Tensor *tensor, int64_t i) {
  Scalar value = tensor_get(tensor, i);
  return dtype_is_float(tensor->dtype) ? (long double)value.real : (long double)value.integer;
}

static long double value_of(const FileType *type, uint64_t bits) {
  DType dtype;
  if (dtype_parse(type->name, &dtype)) return element(&(Tensor){.dtype = dtype, .data = &bits}, 0);
  bool negative = type->is_signed && bits >> (8 * type->bytes - 1);
  return (long double)bits - (negative ? ldexpl(1, 8 * type->bytes) : 0);
}

static bool same(long double a, long double b) {
  return (isnan(a) && isnan(b)) || (a == b && !signbit(a) == !signbit(b));
}

static bool holds(DType dtype, long double value) {
  Tensor one = {.dtype = dtype, .data = &(uint64_t){0}};
  if (!dtype_is_float(dtype) && !(value >= -0x1p63L && value < 0x1p63L)) return false;
  tensor_set(&one, 0,
             dtype_is_float(dtype) ? (Scalar){.real = (double)value}
                                   : (Scalar){.integer = (int64_t)value});
  return same(element(&one, 0), value);
}

static const TensorFile *file_of(Scratch *scratch, const FileType *type) {
  const char *header = arena_format(
      &scratch->arena, "{\"t\":{\"dtype\":\"%s\",\"shape\":[%d],\"data_offsets\":[0,%d]}}",
      type->code, PATTERNS, PATTERNS * type->bytes);
  Text text = {.arena = &scratch->arena};
  text_append(&text, (char *)&(uint64_t){strlen(header)}, 8);
  text_put(&text, header);
  for (uint64_t i = 0; i < PATTERNS; i++)
    text_append(&text, (char *)&(uint64_t){pattern(type, i)}, (size_t)type->bytes);
  return tensor_file_open(&scratch->arena, scratch_file(scratch, "f", text.data, text.length),
                          &scratch->diagnostics);
}

static void check_pair(Scratch *scratch, const TensorFile *file, const FileType *type, DType to) {
  // NumPy's defaults are narrowed on purpose.
  if (strcmp(type->name, dtype_is_float(to) ? "f64" : "i64") == 0 && to != DTYPE_BOOL) return;
  bool lossless = true;
  for (uint64_t i = 0; i < PATTERNS && lossless; i++)
    lossless = holds(to, value_of(type, pattern(type, i)));
  lossless |= strcmp(type->name, dtype_name(to)) == 0; // A cast to f8e5m2 saturates infinity.

  const StoredTensor *stored = tensor_file_find(file, "t");
  Tensor read = {.dtype = to, .rank = 1, .sizes = {PATTERNS}};
  if (tensor_file_suits(file, stored, "x", &read, &scratch->diagnostics) != lossless)
    fail_msg("%s to %s should be %s", type->name, dtype_name(to), lossless ? "taken" : "refused");
  if (!lossless) {
    assert_refused(scratch, STATUS_PROGRAM,
                   arena_format(&scratch->arena, "is %s[%d], but %s:t holds %s[", dtype_name(to),
                                PATTERNS, file->name, type->name));
    return;
  }
  read.data = arena_alloc(&scratch->arena, tensor_bytes(&read));
  assert_true(tensor_file_read(&scratch->arena, file, stored, &read, &scratch->diagnostics));
  for (int64_t i = 0; i < PATTERNS; i++)
    assert_true(same(element(&read, i), value_of(type, pattern(type, (uint64_t)i))));
}

static void exactly_the_lossless_conversions_are_made(void **state) {
  static const FileType types[] = {
      {"BOOL", "bool", 1, false},     {"I8", "i8", 1, true},          {"U8", "u8", 1, false},
      {"I16", "i16", 2, true},        {"U16", "u16", 2, false},       {"I32", "i32", 4, true},
      {"U32", "u32", 4, false},       {"I64", "i64", 8, true},        {"U64", "u64", 8, false},
      {"F8_E4M3", "f8e4m3", 1, true}, {"F8_E5M2", "f8e5m2", 1, true}, {"F16", "f16", 2, true},
      {"BF16", "bf16", 2, true},      {"F32", "f32", 4, true},        {"F64", "f64", 8, true},
  };
  for (int i = 0; i < COUNT_OF(types); i++) {
    const TensorFile *file = file_of(*state, &types[i]);
    assert_non_null(file);
    for (DType to = 0; to < DTYPE_COUNT; to++) check_pair(*state, file, &types[i], to);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(exactly_the_lossless_conversions_are_made)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
