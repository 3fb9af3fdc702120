// A CPU's loads and stores of each element type T: an access of its width, and its conversion.
//
//   load_T, store_T             LANES consecutive elements
//   load_some_T, store_some_T   those in a mask; the other lanes load as 0
//   load_one_T                  one element, in every lane
//   stream_T                    a store around the caches, aligned to LANES elements
#include <string.h>

#include "codegen/helpers/specialise.h"

static const struct {
  const char *dtype, *vector;
  int bits;
  const char *widen, *narrow;
} elements[] = {
    {"bool", "vbool", 8, "bool_from_u8", "u8_from_bool"},
    {"i8", "vi32", 8, "i32_from_i8", "low_bytes"},
    {"u8", "vi32", 8, "i32_from_u8", "low_bytes"},
    {"i16", "vi32", 16, "i32_from_i16", "low_shorts"},
    {"i32", "vi32", 32, "", ""},
    {"i64", "vi64", 64, "", ""},
    {"f8e4m3", "vf32", 8, "f32_from_f8e4m3", "f8e4m3_from_f32"},
    {"f8e5m2", "vf32", 8, "f32_from_f8e5m2", "f8e5m2_from_f32"},
    {"f16", "vf32", 16, "f32_from_f16", "f16_from_f32"},
    {"bf16", "vf32", 16, "f32_from_bf16", "bf16_from_f32"},
    {"exact_bf16", "vf32", 16, "f32_from_bf16", "bf16_from_exact"},
    {"f32", "vf32", 32, "(vf32)", "(vi32)"},
    {"f64", "vf64", 64, "f64_of_bits", "bits_of_f64"},
};

const char *access_source(Arena *arena, const char *name) {
  static const char *const verbs[][2] = {
      {"load_", "read"},   {"load_one_", "read_one"},     {"load_some_", "read_some"},
      {"store_", "write"}, {"store_some_", "write_some"}, {"stream_", "stream"}};
  for (int verb = 0; verb < COUNT_OF(verbs); verb++) {
    size_t length = strlen(verbs[verb][0]);
    for (int i = 0; i < COUNT_OF(elements) && strncmp(name, verbs[verb][0], length) == 0; i++) {
      if (strcmp(name + length, elements[i].dtype) != 0) continue;
      bool masked = strstr(name, "_some_");
      const char *parameter = masked ? ", vbool mask" : "", *mask = masked ? ", mask" : "";
      const char *move = arena_format(arena, "%s_%d", verbs[verb][1], elements[i].bits);
      if (*name == 'l')
        return arena_format(arena, "INLINE %s %s(const void *p%s) { return %s(%s(p%s)); }",
                            elements[i].vector, name, parameter, elements[i].widen, move, mask);
      return arena_format(arena, "INLINE void %s(void *p, %s x%s) { %s(p, %s(x)%s); }", name,
                          elements[i].vector, parameter, move, elements[i].narrow, mask);
    }
  }
  return NULL;
}
