// Integers at their own width: a vi32 that holds four bytes, or two shorts, in each lane. A bool is
// an element of all ones or all zeros.

typedef unsigned char packed_u8 __attribute__((vector_size(4 * LANES)));
typedef signed char packed_i8 __attribute__((vector_size(4 * LANES)));
typedef unsigned short packed_u16 __attribute__((vector_size(4 * LANES)));
typedef short packed_i16 __attribute__((vector_size(4 * LANES)));

#define PACKED(Type, a, op, b) ((vi32)((Type)(a)op(Type)(b)))
// For a constant, which the compiler divides by without dividing.
#define PACKED_BY(Type, a, op, constant) ((vi32)((Type)(a)op(constant)))

INLINE vi32 splat_packed_u8(unsigned char x) { return (vi32)(x - (packed_u8){0}); }
INLINE vi32 splat_packed_u16(unsigned short x) { return (vi32)(x - (packed_u16){0}); }
INLINE vi32 select_packed(vi32 c, vi32 a, vi32 b) { return (c & a) | (~c & b); }

// GCC does not find the instruction by itself.
#if LANES == 8 && !defined __clang__
#define PACKED_EXTREME(Type, a, op, b, Raw, name)                                                  \
  ((vi32)__builtin_ia32_##name##256((Raw)(a), (Raw)(b)))
#else
#define PACKED_EXTREME(Type, a, op, b, Raw, name) select_packed(PACKED(Type, a, op, b), a, b)
#endif

typedef char packed_char __attribute__((vector_size(4 * LANES)));

INLINE vi32 maximum_packed_u8(vi32 a, vi32 b) {
  return PACKED_EXTREME(packed_u8, a, >, b, packed_char, pmaxub);
}
INLINE vi32 maximum_packed_i8(vi32 a, vi32 b) {
  return PACKED_EXTREME(packed_i8, a, >, b, packed_char, pmaxsb);
}
INLINE vi32 maximum_packed_u16(vi32 a, vi32 b) {
  return PACKED_EXTREME(packed_u16, a, >, b, packed_i16, pmaxuw);
}
INLINE vi32 maximum_packed_i16(vi32 a, vi32 b) {
  return PACKED_EXTREME(packed_i16, a, >, b, packed_i16, pmaxsw);
}
INLINE vi32 minimum_packed_u8(vi32 a, vi32 b) {
  return PACKED_EXTREME(packed_u8, a, <, b, packed_char, pminub);
}
INLINE vi32 minimum_packed_i8(vi32 a, vi32 b) {
  return PACKED_EXTREME(packed_i8, a, <, b, packed_char, pminsb);
}
INLINE vi32 minimum_packed_u16(vi32 a, vi32 b) {
  return PACKED_EXTREME(packed_u16, a, <, b, packed_i16, pminuw);
}
INLINE vi32 minimum_packed_i16(vi32 a, vi32 b) {
  return PACKED_EXTREME(packed_i16, a, <, b, packed_i16, pminsw);
}

INLINE vi32 load_u8_as_shorts(const void *p) {
#if LANES == 8 && !defined __clang__
  return (vi32)__builtin_ia32_pmovzxbw256((Bytes16)read_16(p));
#else
  typedef unsigned char Bytes __attribute__((vector_size(2 * LANES)));
  return (vi32) __builtin_convertvector((Bytes)read_16(p), packed_u16);
#endif
}

INLINE vi32 load_i8_as_shorts(const void *p) {
  return PACKED_BY(packed_i16, PACKED_BY(packed_u16, load_u8_as_shorts(p), <<, 8), >>, 8);
}

// The low byte of each, in order.
INLINE vi32 bytes_of_shorts(vi32 a, vi32 b) {
#if LANES == 8
  packed_char mixed =
      __builtin_ia32_packuswb256((packed_i16)(a & 0xff00ff), (packed_i16)(b & 0xff00ff));
  return (vi32)__builtin_ia32_permdi256((half_i64)mixed, 0xd8);
#else
  a &= 0xff00ff, b &= 0xff00ff;
  return join_low(unzip_even_i32(a | a >> 8, b | b >> 8), unzip_odd_i32(a | a >> 8, b | b >> 8),
                  16);
#endif
}
