// Moving lanes of 8, 16, 32 or 64 bits to and from memory, whatever they mean. Pointers are aligned
// only to an element, and the memory of a lane outside a mask is never touched.

// Memory as a `Type`, whatever its alignment and whatever else it is known as.
#define UNALIGNED(Type, address)                                                                   \
  (((struct __attribute__((packed, may_alias)) { Type value; } *)(address))->value)

// For the masked accesses that have no instruction. GCC 12 would vectorise a plain loop with an
// `if` inside, and get the mask wrong where the condition is the same in every lane.
INLINE void copy_lanes(void *to, const void *from, int size, vbool mask) {
  for (unsigned left = lane_bits(mask); left; left &= left - 1) {
    int at = __builtin_ctz(left) * size;
    __builtin_memcpy((char *)to + at, (const char *)from + at, size);
  }
}

INLINE vu8 read_some_8(const void *from, vbool mask) {
#if LANES == 16
  return (vu8)__builtin_ia32_loaddquqi128_mask(from, (Bytes16){0}, mask);
#else
  vu8 x = {0};
  copy_lanes(&x, from, 1, mask);
  return x;
#endif
}

INLINE vu16 read_some_16(const void *from, vbool mask) {
#if LANES == 16
  return (vu16)__builtin_ia32_loaddquhi256_mask(from, (vi16){0}, mask);
#else
  vu16 x = {0};
  copy_lanes(&x, from, 2, mask);
  return x;
#endif
}

INLINE vi32 read_some_32(const void *from, vbool mask) {
#if LANES == 16
  return __builtin_ia32_loaddqusi512_mask(from, splat_i32(0), mask);
#elif LANES == 8
  return __builtin_ia32_maskloadd256(from, mask);
#else
  vi32 x = {0};
  copy_lanes(&x, from, 4, mask);
  return x;
#endif
}

INLINE vi64 read_some_64(const void *from, vbool mask) {
  const long long *first = from, *second = first + LANES / 2;
#if LANES == 16
  return (vi64){__builtin_ia32_loaddqudi512_mask(first, (half_i64){0}, mask & 0xff),
                __builtin_ia32_loaddqudi512_mask(second, (half_i64){0}, mask >> 8)};
#else
  vi64 wide = wide_mask(mask);
  return (vi64){(half_i64)read_some_32(first, (vi32)wide.low),
                (half_i64)read_some_32(second, (vi32)wide.high)};
#endif
}

INLINE vu8 read_8(const void *from) { return UNALIGNED(vu8, from); }
INLINE vu16 read_16(const void *from) { return UNALIGNED(vu16, from); }
INLINE vi32 read_32(const void *from) { return UNALIGNED(vi32, from); }

INLINE vi64 read_64(const void *from) {
  return (vi64){(half_i64)read_32(from), (half_i64)read_32((const int *)from + LANES)};
}

INLINE vu8 read_one_8(const void *from) { return UNALIGNED(unsigned char, from) - (vu8){0}; }
INLINE vu16 read_one_16(const void *from) { return UNALIGNED(unsigned short, from) - (vu16){0}; }
// As a float, since on AMD's cores an integer's broadcast takes an arithmetic unit too.
INLINE vi32 read_one_32(const void *from) {
  const float x = UNALIGNED(float, from);
#if LANES == 8
  return (vi32)(vf32){x, x, x, x, x, x, x, x};
#elif LANES == 16
  return (vi32)(vf32){x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x};
#else
  return (vi32)(vf32){x, x, x, x};
#endif
}
INLINE vi64 read_one_64(const void *from) { return splat_i64(UNALIGNED(long long, from)); }

INLINE void write_8(void *to, vu8 x) { UNALIGNED(vu8, to) = x; }
INLINE void write_16(void *to, vu16 x) { UNALIGNED(vu16, to) = x; }
INLINE void write_32(void *to, vi32 x) { UNALIGNED(vi32, to) = x; }

INLINE void write_64(void *to, vi64 x) {
  write_32(to, (vi32)x.low);
  write_32((int *)to + LANES, (vi32)x.high);
}

INLINE void write_some_8(void *to, vu8 x, vbool mask) {
#if LANES == 16
  __builtin_ia32_storedquqi128_mask(to, (Bytes16)x, mask);
#else
  if (lane_bits(mask) == (1U << LANES) - 1)
    write_8(to, x);
  else
    copy_lanes(to, &x, 1, mask);
#endif
}

// AVX2 masks nothing narrower than 32 bits, so 16-bit lanes are stored in pairs, and any others one
// by one.
#if LANES == 8
typedef int Ints4 __attribute__((vector_size(16)));
INLINE Ints4 whole_pairs(vbool mask) { return (Ints4)high_shorts(mask) == -1; }
INLINE unsigned lone_lanes(vbool mask) {
  unsigned bits = lane_bits(mask);
  return bits & ~((bits & bits >> 1 & 0x55) * 3);
}
#endif

INLINE void write_some_16(void *to, vu16 x, vbool mask) {
#if LANES == 16
  __builtin_ia32_storedquhi256_mask(to, (vi16)x, mask);
#elif LANES == 8
  __builtin_ia32_maskstored(to, whole_pairs(mask), (Ints4)x);
  for (unsigned left = lone_lanes(mask); left; left &= left - 1)
    UNALIGNED(unsigned short, (short *)to + __builtin_ctz(left)) = x[__builtin_ctz(left)];
#else
  if (lane_bits(mask) == (1U << LANES) - 1)
    write_16(to, x);
  else
    copy_lanes(to, &x, 2, mask);
#endif
}

INLINE void write_some_32(void *to, vi32 x, vbool mask) {
#if LANES == 16
  __builtin_ia32_storedqusi512_mask(to, x, mask);
#elif LANES == 8
  __builtin_ia32_maskstored256(to, mask, x);
#else
  copy_lanes(to, &x, 4, mask);
#endif
}

INLINE void write_some_64(void *to, vi64 x, vbool mask) {
  long long *first = to, *second = first + LANES / 2;
#if LANES == 16
  __builtin_ia32_storedqudi512_mask(first, x.low, mask & 0xff);
  __builtin_ia32_storedqudi512_mask(second, x.high, mask >> 8);
#else
  vi64 wide = wide_mask(mask);
  write_some_32(first, (vi32)x.low, (vi32)wide.low);
  write_some_32(second, (vi32)x.high, (vi32)wide.high);
#endif
}

// Streamed stores go around the caches, to an address that is aligned to the whole vector.
#if defined __clang__
#define STREAM(to, x, instruction) __builtin_nontemporal_store(x, (__typeof__(x) *)(to))
#else
#define STREAM(to, x, instruction) instruction(to, x)
#endif

INLINE void stream_8(void *to, vu8 x) {
#if LANES == 16
  STREAM(to, (Quads2)x, __builtin_ia32_movntdq);
#elif LANES == 8
  __builtin_ia32_movnti64(to, (long long)x);
#else
  write_8(to, x);
#endif
}

INLINE void stream_16(void *to, vu16 x) {
#if LANES == 16
  typedef long long Quads4 __attribute__((vector_size(32)));
  STREAM(to, (Quads4)x, __builtin_ia32_movntdq256);
#elif LANES == 8
  STREAM(to, (Quads2)x, __builtin_ia32_movntdq);
#else
  write_16(to, x);
#endif
}

INLINE void stream_32(void *to, vi32 x) {
#if LANES == 16
  STREAM(to, (half_i64)x, __builtin_ia32_movntdq512);
#elif LANES == 8
  STREAM(to, (half_i64)x, __builtin_ia32_movntdq256);
#else
  write_32(to, x);
#endif
}

INLINE void stream_64(void *to, vi64 x) {
  stream_32(to, (vi32)x.low);
  stream_32((int *)to + LANES, (vi32)x.high);
}

// Other threads may not see streamed stores until this has run.
INLINE void stream_fence(void) {
#if LANES >= 8
  __asm__ volatile("sfence" ::: "memory");
#endif
}

#define EVERY_LANE 0xffff

// Scattered elements, whose index names `lane`, in the lanes whose bits are set in `live`. This is
// about as quick as a gather instruction, and serves every type and every index.
#define LOAD_LANES(load, array, index, live)                                                       \
  __extension__({                                                                                  \
    __typeof__((void)0, *(array)) __attribute__((vector_size(LANES * sizeof *(array))))            \
    lanes_ = {LANE_LIST((live) >> lane & 1 ? (array)[index] : 0)};                                 \
    load(&lanes_);                                                                                 \
  })

#define STORE_LANES(store, array, index, x, live)                                                  \
  __extension__({                                                                                  \
    __typeof__(*(array)) lanes_[LANES];                                                            \
    store(lanes_, x);                                                                              \
    LANE_LIST((live) >> lane & 1 ? (void)((array)[index] = lanes_[lane]) : (void)0);               \
  })

#define STORE_FIRST_LANE(store, array, index, x)                                                   \
  __extension__({                                                                                  \
    __typeof__(*(array)) lanes_[LANES];                                                            \
    store(lanes_, x);                                                                              \
    (array)[index] = lanes_[0];                                                                    \
  })
