// Loads and stores of each element type: an access of its width, and its conversion.
//
//   load_T, store_T             LANES consecutive elements
//   load_some_T, store_some_T   those in a mask; the other lanes load as 0
//   load_one_T                  one element, in every lane
//   gather_T                    elements at offsets, counted in elements
//   stream_T                    a store around the caches, aligned to LANES elements

INLINE vbool load_bool(const void *p) { return bool_from_i32(i32_from_u8(read_8(p))); }
INLINE vbool load_one_bool(const void *p) { return bool_from_i32(i32_from_u8(read_one_8(p))); }
INLINE vbool load_some_bool(const void *p, vbool mask) {
  return bool_from_i32(i32_from_u8(read_some_8(p, mask)));
}
INLINE vbool gather_bool(const void *p, vi32 at, vbool mask) {
  return bool_from_i32(i32_from_u8(gather_8(p, at, mask)));
}
INLINE void store_bool(void *p, vbool x) { write_8(p, low_bytes(i32_from_bool(x))); }
INLINE void store_some_bool(void *p, vbool x, vbool mask) {
  write_some_8(p, low_bytes(i32_from_bool(x)), mask);
}
INLINE void stream_bool(void *p, vbool x) { stream_8(p, low_bytes(i32_from_bool(x))); }

INLINE vi32 load_i8(const void *p) { return i32_from_i8(read_8(p)); }
INLINE vi32 load_one_i8(const void *p) { return i32_from_i8(read_one_8(p)); }
INLINE vi32 load_some_i8(const void *p, vbool mask) { return i32_from_i8(read_some_8(p, mask)); }
INLINE vi32 gather_i8(const void *p, vi32 at, vbool mask) {
  return i32_from_i8(gather_8(p, at, mask));
}
INLINE void store_i8(void *p, vi32 x) { write_8(p, low_bytes(x)); }
INLINE void store_some_i8(void *p, vi32 x, vbool mask) { write_some_8(p, low_bytes(x), mask); }
INLINE void stream_i8(void *p, vi32 x) { stream_8(p, low_bytes(x)); }

INLINE vi32 load_u8(const void *p) { return i32_from_u8(read_8(p)); }
INLINE vi32 load_one_u8(const void *p) { return i32_from_u8(read_one_8(p)); }
INLINE vi32 load_some_u8(const void *p, vbool mask) { return i32_from_u8(read_some_8(p, mask)); }
INLINE vi32 gather_u8(const void *p, vi32 at, vbool mask) {
  return i32_from_u8(gather_8(p, at, mask));
}
INLINE void store_u8(void *p, vi32 x) { write_8(p, low_bytes(x)); }
INLINE void store_some_u8(void *p, vi32 x, vbool mask) { write_some_8(p, low_bytes(x), mask); }
INLINE void stream_u8(void *p, vi32 x) { stream_8(p, low_bytes(x)); }

INLINE vi32 load_i32(const void *p) { return read_32(p); }
INLINE vi32 load_one_i32(const void *p) { return read_one_32(p); }
INLINE vi32 load_some_i32(const void *p, vbool mask) { return read_some_32(p, mask); }
INLINE vi32 gather_i32(const void *p, vi32 at, vbool mask) { return gather_32(p, at, mask); }
INLINE void store_i32(void *p, vi32 x) { write_32(p, x); }
INLINE void store_some_i32(void *p, vi32 x, vbool mask) { write_some_32(p, x, mask); }
INLINE void stream_i32(void *p, vi32 x) { stream_32(p, x); }

INLINE vi64 load_i64(const void *p) { return read_64(p); }
INLINE vi64 load_one_i64(const void *p) { return read_one_64(p); }
INLINE vi64 load_some_i64(const void *p, vbool mask) { return read_some_64(p, mask); }
INLINE vi64 gather_i64(const void *p, vi32 at, vbool mask) { return gather_64(p, at, mask); }
INLINE void store_i64(void *p, vi64 x) { write_64(p, x); }
INLINE void store_some_i64(void *p, vi64 x, vbool mask) { write_some_64(p, x, mask); }
INLINE void stream_i64(void *p, vi64 x) { stream_64(p, x); }

INLINE vf32 load_f8e4m3(const void *p) { return f32_from_f8e4m3(read_8(p)); }
INLINE vf32 load_one_f8e4m3(const void *p) { return f32_from_f8e4m3(read_one_8(p)); }
INLINE vf32 load_some_f8e4m3(const void *p, vbool mask) {
  return f32_from_f8e4m3(read_some_8(p, mask));
}
INLINE vf32 gather_f8e4m3(const void *p, vi32 at, vbool mask) {
  return f32_from_f8e4m3(gather_8(p, at, mask));
}
INLINE void store_f8e4m3(void *p, vf32 x) { write_8(p, f8e4m3_from_f32(x)); }
INLINE void store_some_f8e4m3(void *p, vf32 x, vbool mask) {
  write_some_8(p, f8e4m3_from_f32(x), mask);
}
INLINE void stream_f8e4m3(void *p, vf32 x) { stream_8(p, f8e4m3_from_f32(x)); }

INLINE vf32 load_f8e5m2(const void *p) { return f32_from_f8e5m2(read_8(p)); }
INLINE vf32 load_one_f8e5m2(const void *p) { return f32_from_f8e5m2(read_one_8(p)); }
INLINE vf32 load_some_f8e5m2(const void *p, vbool mask) {
  return f32_from_f8e5m2(read_some_8(p, mask));
}
INLINE vf32 gather_f8e5m2(const void *p, vi32 at, vbool mask) {
  return f32_from_f8e5m2(gather_8(p, at, mask));
}
INLINE void store_f8e5m2(void *p, vf32 x) { write_8(p, f8e5m2_from_f32(x)); }
INLINE void store_some_f8e5m2(void *p, vf32 x, vbool mask) {
  write_some_8(p, f8e5m2_from_f32(x), mask);
}
INLINE void stream_f8e5m2(void *p, vf32 x) { stream_8(p, f8e5m2_from_f32(x)); }

INLINE vf32 load_f16(const void *p) { return f32_from_f16(read_16(p)); }
INLINE vf32 load_one_f16(const void *p) { return f32_from_f16(read_one_16(p)); }
INLINE vf32 load_some_f16(const void *p, vbool mask) { return f32_from_f16(read_some_16(p, mask)); }
INLINE vf32 gather_f16(const void *p, vi32 at, vbool mask) {
  return f32_from_f16(gather_16(p, at, mask));
}
INLINE void store_f16(void *p, vf32 x) { write_16(p, f16_from_f32(x)); }
INLINE void store_some_f16(void *p, vf32 x, vbool mask) { write_some_16(p, f16_from_f32(x), mask); }
INLINE void stream_f16(void *p, vf32 x) { stream_16(p, f16_from_f32(x)); }

INLINE vf32 load_bf16(const void *p) { return f32_from_bf16(read_16(p)); }
INLINE vf32 load_one_bf16(const void *p) { return f32_from_bf16(read_one_16(p)); }
INLINE vf32 load_some_bf16(const void *p, vbool mask) {
  return f32_from_bf16(read_some_16(p, mask));
}
INLINE vf32 gather_bf16(const void *p, vi32 at, vbool mask) {
  return f32_from_bf16(gather_16(p, at, mask));
}
INLINE void store_bf16(void *p, vf32 x) { write_16(p, bf16_from_f32(x)); }
INLINE void store_some_bf16(void *p, vf32 x, vbool mask) {
  write_some_16(p, bf16_from_f32(x), mask);
}
INLINE void stream_bf16(void *p, vf32 x) { stream_16(p, bf16_from_f32(x)); }

INLINE vf32 load_f32(const void *p) { return (vf32)read_32(p); }
INLINE vf32 load_one_f32(const void *p) { return (vf32)read_one_32(p); }
INLINE vf32 load_some_f32(const void *p, vbool mask) { return (vf32)read_some_32(p, mask); }
INLINE vf32 gather_f32(const void *p, vi32 at, vbool mask) { return (vf32)gather_32(p, at, mask); }
INLINE void store_f32(void *p, vf32 x) { write_32(p, (vi32)x); }
INLINE void store_some_f32(void *p, vf32 x, vbool mask) { write_some_32(p, (vi32)x, mask); }
INLINE void stream_f32(void *p, vf32 x) { stream_32(p, (vi32)x); }

INLINE vf64 load_f64(const void *p) { return (vf64)read_64(p); }
INLINE vf64 load_one_f64(const void *p) { return (vf64)read_one_64(p); }
INLINE vf64 load_some_f64(const void *p, vbool mask) { return (vf64)read_some_64(p, mask); }
INLINE vf64 gather_f64(const void *p, vi32 at, vbool mask) { return (vf64)gather_64(p, at, mask); }
INLINE void store_f64(void *p, vf64 x) { write_64(p, (vi64)x); }
INLINE void store_some_f64(void *p, vf64 x, vbool mask) { write_some_64(p, (vi64)x, mask); }
INLINE void stream_f64(void *p, vf64 x) { stream_64(p, (vi64)x); }
