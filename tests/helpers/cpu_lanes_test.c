// The CPU helpers that work across lanes: shuffles, masks and runs of random numbers.
#include "tests/helpers/each_path.h"

#include <cmocka.h>
#include <dlfcn.h>

// Both sides are vi32, over the lane numbers i, and j = i + LANES. The elements of `bytes` and
// `shorts` count up from 0.
static const struct {
  const char *got, *want;
} identities[] = {
    {"i32_from_f32(zip_low_f32(x, y))", "i / 2 + i % 2 * LANES"},
    {"i32_from_f32(zip_high_f32(x, y))", "j / 2 + i % 2 * LANES"},
    {"i32_from_f32(unzip_even_f32(x, y))", "2 * i"},
    {"i32_from_f32(unzip_odd_f32(x, y))", "2 * i + 1"},
    {"i32_from_f32(lanes_swap_f32(x, 1))", "i ^ 1"},
    {"lanes_swap_i32(i, LANES / 2)", "i ^ (LANES / 2)"},
    {"i32_from_f64(lanes_swap_f64(f64_from_i32(i), 1))", "i ^ 1"},
    {"i32_from_i64(lanes_swap_i64(i64_from_i32(i), LANES / 4))", "i ^ (LANES / 4)"},
    {"i32_from_i64(lanes_swap_i64(i64_from_i32(i), LANES / 2))", "i ^ (LANES / 2)"},
    {"i32_from_bool(first_lanes(0))", "i * 0"},
    {"i32_from_bool(first_lanes(LANES))", "i * 0 + 1"},
    {"i + any_lane(first_lanes(0))", "i"},
    {"i + any_lane(not_bool(first_lanes(LANES - 1)))", "i + 1"},
    {"i32_from_f32(round_clean_bf16(x + 256))", "i32_from_f32(round_bf16(x + 256))"},
    {"read_zipped_16(&shorts, (short *)&shorts + LANES)", "i | j << 16"},
    {"load_u8_as_shorts(&bytes)", "shorts"},
    {"load_i8_as_shorts((vi32[]){~bytes})", "~shorts"},
    {"bytes_of_shorts(~shorts, ~(shorts + LANES * 0x20002))", "~bytes"},
    {"join_bytes(i, j, i + 2 * LANES, j + 2 * LANES, 0)", "bytes"},
    {"join_f8e4m3(f8e4m3_of_bits(i), f8e4m3_of_bits(j), f8e4m3_of_bits(i + 2 * LANES), "
     "f8e4m3_of_bits(j + 2 * LANES), 0)",
     "bytes"},
    {"join_f8e4m3(f8e4m3_of_bits(~(2 * i)), f8e4m3_of_bits(~(2 * i + 1)), f8e4m3_of_bits(~(2 * "
     "j)), f8e4m3_of_bits(~(2 * j + 1)), 1)",
     "~bytes"},
    {"maximum_packed_u8(bytes, ~bytes) - minimum_packed_u8(bytes, ~bytes)", "~bytes - bytes"},
    {"maximum_packed_i8(bytes, ~bytes) - minimum_packed_i8(bytes, ~bytes)", "bytes - ~bytes"},
    {"maximum_packed_u16(shorts, ~shorts) - minimum_packed_u16(shorts, ~shorts)",
     "~shorts - shorts"},
    {"maximum_packed_i16(shorts, ~shorts) - minimum_packed_i16(shorts, ~shorts)",
     "shorts - ~shorts"},
};

static const char kernels[] =
    "void transpose(float *matrix) {\n"
    "  vf32 rows[LANES];\n"
    "  for (int i = 0; i < LANES; i++) rows[i] = load_f32(matrix + i * LANES);\n"
    "  transpose_f32(rows);\n"
    "  for (int i = 0; i < LANES; i++) store_f32(matrix + i * LANES, rows[i]);\n"
    "}\n"
    "void draw(long long seed, int call, long long first, float *out) {\n"
    "  vf32 run[4];\n"
    "  random_run(seed, call, first, run);\n"
    "  for (int i = 0; i < 4; i++) store_f32(out + i * LANES, run[i]);\n"
    "}\n";

static void check_transpose(void (*transpose)(float *), int lanes) {
  float matrix[16 * 16];
  for (int i = 0; i < lanes * lanes; i++) matrix[i] = (float)i;
  transpose(matrix);
  for (int i = 0; i < lanes * lanes; i++)
    assert_int_equal(matrix[i], i % lanes * lanes + i / lanes);
}

static void check_random(void (*draw)(int64_t, int, int64_t, float *), int lanes) {
  float run[4 * 16];
  // The first known answer that Philox's authors published.
  draw(0, 0, 0, run);
  assert_true(run[0] * 0x1p24f == 0x6627e8 && run[3] * 0x1p24f == 0x9b00db);
  // The block number carries into its upper word within this run.
  int64_t seed = -0x123456789abcdef, first = (4LL << 32) - 12;
  draw(seed, 3, first, run);
  for (int i = 0; i < 4 * lanes; i++) assert_true(run[i] == reference_random(seed, 3, first + i));
}

static void check_lanes(Arena *arena, void *library, int lanes) {
  (void)arena;
  int got[COUNT_OF(identities)][16], want[COUNT_OF(identities)][16];
  ((void (*)(const int *, void *, void *))dlsym(library, "sides"))((int[16]){0}, got, want);
  for (int i = 0; i < COUNT_OF(identities); i++)
    for (int lane = 0; lane < lanes; lane++)
      if (got[i][lane] != want[i][lane]) fail_msg("%s: lane %d", identities[i].got, lane);
  check_transpose(dlsym(library, "transpose"), lanes);
  check_random(dlsym(library, "draw"), lanes);
}

int main(void) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  text_put(&text, kernels);
  // The zeros keep the compiler from working out the answers itself.
  text_open(&text, "void sides(const int *zeros, int got[][16], int want[][16])");
  text_line(&text, "vi32 i = lane_numbers() + load_i32(zeros), j = i + LANES;");
  text_line(&text, "vf32 x = f32_from_i32(i), y = f32_from_i32(j);");
  text_line(&text, "vi32 bytes = i * 0x04040404 + 0x03020100, shorts = i * 0x20002 + 0x10000;");
  for (int i = 0; i < COUNT_OF(identities); i++)
    text_line(&text, "store_i32(got[%d], %s), store_i32(want[%d], %s);", i, identities[i].got, i,
              identities[i].want);
  text_close(&text);
  int failed = test_each_path(text_string(&text), check_lanes);
  arena_free(&arena);
  return failed;
}
