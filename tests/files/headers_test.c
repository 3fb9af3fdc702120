// Headers that no library would write: cut short, lying, or spelled in an unusual way.
#include <string.h>

#include "tests/files/scratch.h"

static const TensorFile *open_bytes(Scratch *scratch, Text text, size_t data_bytes) {
  text_append(&text, arena_alloc(&scratch->arena, data_bytes), data_bytes);
  return tensor_file_open(&scratch->arena, scratch_file(scratch, "t", text.data, text.length),
                          &scratch->diagnostics);
}

static const TensorFile *open_npy(Scratch *scratch, const char *dict, size_t data_bytes) {
  Text text = {.arena = &scratch->arena};
  text_append(&text, "\x93NUMPY\1\0", 8);
  text_append(&text, (char *)&(uint16_t){(uint16_t)strlen(dict)}, 2);
  text_put(&text, dict);
  return open_bytes(scratch, text, data_bytes);
}

static const TensorFile *open_safetensors(Scratch *scratch, const char *json, size_t data_bytes) {
  Text text = {.arena = &scratch->arena};
  text_append(&text, (char *)&(uint64_t){strlen(json)}, 8);
  text_put(&text, json);
  return open_bytes(scratch, text, data_bytes);
}

static void npy_keys_come_in_any_order_and_spelling(void **state) {
  const TensorFile *file =
      open_npy(*state, "{\"shape\":(2L,3L),\"fortran_order\":True,\"descr\":\">i4\"}", 24);
  assert_non_null(file);
  const StoredTensor *stored = file->tensors.items[0];
  assert_true(stored->dtype == DTYPE_I32 && stored->big_endian && stored->column_major);
  assert_true(stored->rank == 2 && stored->sizes[0] == 2 && stored->sizes[1] == 3);
}

static void a_lying_npy_header_is_refused(void **state) {
  static const char *const cases[][2] = {
      {"(5,)", "promises 20 bytes of data, and 16 follow"},
      {"(1000000000000,)", "cut short"},
      {"(4294967296, 4294967296)", "limit of 2^48"},
      {"(99999999999999999999999,)", "limit of 2^48"},
      {"(0, 9223372036854775807, 4)", "limit of 2^48"},
      {"(-4,)", "malformed"},
      {"(4", "malformed"},
      {"(2 2)", "malformed"},
      {"(4,), 'shape': (4,)", "malformed"},
      {"__import__('os')", "malformed"},
  };
  Scratch *scratch = *state;
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const char *dict = arena_format(
        &scratch->arena, "{'descr': '<f4', 'fortran_order': False, 'shape': %s}", cases[i][0]);
    assert_null(open_npy(scratch, dict, 16));
    assert_refused(scratch, STATUS_PROGRAM, cases[i][1]);
  }
}

static void a_lying_safetensors_header_is_refused(void **state) {
  static const char *const cases[][3] = {
      {"[4]", "[0,20]", "past the end"},
      {"[5]", "[0,16]", "needs 20 bytes"},
      {"[2]", "[0,16]", "needs 8 bytes"},
      {"[4]", "[16,0]", "impossible data_offsets"},
      {"[4]", "[-16,0]", "impossible data_offsets"},
      {"[-4]", "[0,16]", "impossible shape"},
      {"[4.0]", "[0,16]", "impossible shape"},
      {"[4611686018427387905,4]", "[0,16]", "limit of 2^48"},
      {"4", "[0,16]", "lacks"},
      {"[4]", "[0,16,32]", "lacks"},
      {"[4]", "[0,16]},\"x\":{\"a\":1", "duplicate"},
      {"[4", "[0,16]", "malformed"},
  };
  Scratch *scratch = *state;
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const char *json = arena_format(&scratch->arena,
                                    "{\"x\":{\"dtype\":\"F32\",\"shape\":%s,\"data_offsets\":%s}}",
                                    cases[i][0], cases[i][1]);
    assert_null(open_safetensors(scratch, json, 16));
    assert_refused(scratch, STATUS_PROGRAM, cases[i][2]);
  }
}

static void a_header_over_the_limit_is_refused(void **state) {
  static const char starts[][13] = {"\x93NUMPY\2\0\x01\xE1\xF5\x05",
                                    "\x01\xE1\xF5\x05\0\0\0\0{}  "};
  Scratch *scratch = *state;
  for (int i = 0; i < COUNT_OF(starts); i++) {
    assert_null(tensor_file_open(&scratch->arena, scratch_file(scratch, "t", starts[i], 12),
                                 &scratch->diagnostics));
    assert_refused(scratch, STATUS_PROGRAM, "limit of 100 MB");
  }
}

static void a_foreign_tensor_matters_only_when_it_is_asked_for(void **state) {
  Scratch *scratch = *state;
  const TensorFile *file = open_safetensors(
      scratch,
      "{\"short\":{\"dtype\":\"U16\",\"shape\":[2],\"data_offsets\":[0,4]},"
      "\"deep\":{\"dtype\":\"U8\",\"shape\":[1,1,1,1,1,1,1,1,1],\"data_offsets\":[4,5]}}",
      5);
  assert_non_null(file);
  Tensor wanted = {.dtype = DTYPE_I32, .rank = 1, .sizes = {2}};
  assert_false(tensor_file_suits(file, tensor_file_find(file, "short"), "x", &wanted,
                                 &scratch->diagnostics));
  assert_refused(scratch, STATUS_PROGRAM, "dtype U16");
  assert_false(
      tensor_file_suits(file, tensor_file_find(file, "deep"), "x", &wanted, &scratch->diagnostics));
  assert_refused(scratch, STATUS_PROGRAM, "rank 8");
}

static void every_truncation_of_a_good_file_is_refused(void **state) {
  Scratch *scratch = *state;
  Tensor tensor = {DTYPE_F32, 1, {3}, (float[]){1, 2, 3}};
  for (int i = 0; i < 2; i++) {
    const char *path = scratch_path(scratch, i ? "good.npy" : "good.safetensors");
    assert_true(tensor_files_write(&scratch->arena, path, (const char *[]){"x"}, &tensor, 1,
                                   &scratch->diagnostics));
    Text whole = file_contents(scratch, path);
    for (size_t length = 0; length < whole.length; length++) {
      assert_null(tensor_file_open(&scratch->arena,
                                   scratch_file(scratch, "cut", whole.data, length),
                                   &scratch->diagnostics));
      assert_refused(scratch, STATUS_PROGRAM, "cut");
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(npy_keys_come_in_any_order_and_spelling),
      SCRATCH_TEST(a_lying_npy_header_is_refused),
      SCRATCH_TEST(a_lying_safetensors_header_is_refused),
      SCRATCH_TEST(a_header_over_the_limit_is_refused),
      SCRATCH_TEST(a_foreign_tensor_matters_only_when_it_is_asked_for),
      SCRATCH_TEST(every_truncation_of_a_good_file_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
