// Moving parts of vectors, whatever their lanes mean. A vector is one, two or four blocks of 16
// bytes, and every processor shuffles cheaply within a block.

typedef int Block __attribute__((vector_size(16)));
typedef long long BlockOfQuads __attribute__((vector_size(16)));

typedef union {
  vi32 whole;
  Block blocks[LANES / 4];
} CutInBlocks;

// A block that starts with these 2, 4, 8 or 16 bytes.
INLINE Block read_piece(const char *from, int bytes) {
  if (bytes == 16) return UNALIGNED(Block, from);
  if (bytes == 8) return (Block)(BlockOfQuads){UNALIGNED(long long, from)};
  return (Block){bytes == 4 ? UNALIGNED(int, from) : UNALIGNED(unsigned short, from)};
}

// A vector of as many of these blocks as it has. GCC would fill a union on the stack.
#if LANES == 4
#define JOIN_BLOCKS(a, b, c, d) (a)
#elif LANES == 8 && defined __clang__
#define JOIN_BLOCKS(a, b, c, d) ((CutInBlocks){.blocks = {a, b}}.whole)
#elif LANES == 8
#define JOIN_BLOCKS(a, b, c, d) __builtin_ia32_vinsertf128_si256(__builtin_ia32_si256_si(a), b, 1)
#elif defined __AVX512F__ && !defined __clang__
#define JOIN_BLOCKS(a, b, c, d)                                                                    \
  __extension__({                                                                                  \
    vi32 x_ = __builtin_ia32_si512_si(a);                                                          \
    x_ = __builtin_ia32_inserti32x4_mask(x_, b, 1, x_, 0xffff);                                    \
    x_ = __builtin_ia32_inserti32x4_mask(x_, c, 2, x_, 0xffff);                                    \
    __builtin_ia32_inserti32x4_mask(x_, d, 3, x_, 0xffff);                                         \
  })
#else
#define JOIN_BLOCKS(a, b, c, d) ((CutInBlocks){.blocks = {a, b, c, d}}.whole)
#endif

// A piece for each block, from addresses `apart` bytes apart.
INLINE vi32 read_pieces(const void *from, long long apart, int bytes) {
  const char *at = from;
  (void)apart;
  return JOIN_BLOCKS(read_piece(at, bytes), read_piece(at + apart, bytes),
                     read_piece(at + 2 * apart, bytes), read_piece(at + 3 * apart, bytes));
}

// Hides where a block came from, or GCC would take each piece out of the whole vector afresh.
INLINE Block block_of(vi32 x, int number) {
  Block block = (CutInBlocks){x}.blocks[number];
#if defined __AVX2__
  __asm__("" : "+x"(block));
#endif
  return block;
}

// Piece number `piece` of a block that is cut into pieces of 1 to 16 bytes.
INLINE void write_piece(void *to, Block x, int piece, int bytes) {
  typedef unsigned short Shorts __attribute__((vector_size(16)));
  typedef unsigned char Bytes __attribute__((vector_size(16)));
  if (bytes == 16) UNALIGNED(Block, to) = x;
  if (bytes == 8) UNALIGNED(long long, to) = ((BlockOfQuads)x)[piece];
  if (bytes == 4) UNALIGNED(int, to) = x[piece];
  if (bytes == 2) UNALIGNED(unsigned short, to) = ((Shorts)x)[piece];
  if (bytes == 1) UNALIGNED(unsigned char, to) = ((Bytes)x)[piece];
}

// That piece of each block, to addresses `apart` bytes apart.
INLINE void write_pieces(void *to, long long apart, vi32 x, int piece, int bytes) {
  char *at = to;
  write_piece(at, block_of(x, 0), piece, bytes);
#if LANES >= 8
  write_piece(at + apart, block_of(x, 1), piece, bytes);
#endif
#if LANES == 16
  write_piece(at + 2 * apart, block_of(x, 2), piece, bytes);
  write_piece(at + 3 * apart, block_of(x, 3), piece, bytes);
#endif
  (void)apart;
}

INLINE void store_low_half_f32(void *to, vf32 x) {
  typedef float Half __attribute__((vector_size(2 * LANES)));
  UNALIGNED(Half, to) = (Half){HALF_LIST(0, x[lane])};
}

// Byte i of a zip, as a place in a followed by b.
#define ZIPPED_BYTE(i, size, high)                                                                 \
  ((i) / 16 * 16 + 8 * (high) + (i) % 16 / (2 * (size)) * (size) + (i) % (size) +                  \
   (i) / (size) % 2 * 4 * LANES)
#define ZIPPED_LANE(i, size, high)                                                                 \
  ZIPPED_BYTE(i, size, high), ZIPPED_BYTE((i) + 1, size, high), ZIPPED_BYTE((i) + 2, size, high),  \
      ZIPPED_BYTE((i) + 3, size, high)
#define ZIPPED_BLOCK(i, size, high)                                                                \
  ZIPPED_LANE(i, size, high), ZIPPED_LANE((i) + 4, size, high), ZIPPED_LANE((i) + 8, size, high),  \
      ZIPPED_LANE((i) + 12, size, high)
#if LANES == 16
#define ZIPPED(size, high)                                                                         \
  ZIPPED_BLOCK(0, size, high), ZIPPED_BLOCK(16, size, high), ZIPPED_BLOCK(32, size, high),         \
      ZIPPED_BLOCK(48, size, high)
#elif LANES == 8
#define ZIPPED(size, high) ZIPPED_BLOCK(0, size, high), ZIPPED_BLOCK(16, size, high)
#else
#define ZIPPED(size, high) ZIPPED_BLOCK(0, size, high)
#endif

typedef unsigned char AllBytes __attribute__((vector_size(4 * LANES)));

// In each block, elements of so many bits from a and b in turn: from their first halves, or their
// second if `high`.
#if defined __clang__
#define ZIP_IN_BLOCKS(a, b, bits, high)                                                            \
  (vi32) opaque(                                                                                   \
      (vf32)__builtin_shufflevector((AllBytes)(a), (AllBytes)(b), ZIPPED((bits) / 8, high)))
#else
// GCC finds AVX-512's unpacks only in a shuffle of whole elements. Each one's place is that of its
// first byte, over its size.
#define ZIP_IN_BLOCKS(a, b, bits, high)                                                            \
  __extension__({                                                                                  \
    typedef __UINT##bits##_TYPE__ Elements __attribute__((vector_size(4 * LANES)));                \
    (vi32)                                                                                         \
        __builtin_shuffle((Elements)(a), (Elements)(b),                                            \
                          ((Elements)(AllBytes){ZIPPED((bits) / 8, high)} & 0xff) / ((bits) / 8)); \
  })
#endif

INLINE vi32 zip_blocks_low_8(vi32 a, vi32 b) { return ZIP_IN_BLOCKS(a, b, 8, 0); }
INLINE vi32 zip_blocks_high_8(vi32 a, vi32 b) { return ZIP_IN_BLOCKS(a, b, 8, 1); }
INLINE vi32 zip_blocks_low_16(vi32 a, vi32 b) { return ZIP_IN_BLOCKS(a, b, 16, 0); }
INLINE vi32 zip_blocks_high_16(vi32 a, vi32 b) { return ZIP_IN_BLOCKS(a, b, 16, 1); }
INLINE vi32 zip_blocks_low_32(vi32 a, vi32 b) { return ZIP_IN_BLOCKS(a, b, 32, 0); }
INLINE vi32 zip_blocks_high_32(vi32 a, vi32 b) { return ZIP_IN_BLOCKS(a, b, 32, 1); }
INLINE vi32 zip_blocks_low_64(vi32 a, vi32 b) { return ZIP_IN_BLOCKS(a, b, 64, 0); }
INLINE vi32 zip_blocks_high_64(vi32 a, vi32 b) { return ZIP_IN_BLOCKS(a, b, 64, 1); }

// Without AVX-512 a mask is slow to store under, and bytes have none. So a vector's first `count`
// lanes move as a piece for each bit of that number.
#define COPY_IF_BIT(to, from, count, bit)                                                          \
  if ((count) & (bit))                                                                             \
  __builtin_memcpy((to) + ((count) & -2 * (bit)), (from) + ((count) & -2 * (bit)),                 \
                   (bit) * sizeof *(to))

#define STORE_FIRST(store, to, x, count)                                                           \
  __extension__({                                                                                  \
    __typeof__(*(to)) lanes_[LANES];                                                               \
    store(lanes_, x);                                                                              \
    COPY_IF_BIT(to, lanes_, count, LANES);                                                         \
    COPY_IF_BIT(to, lanes_, count, 4 % LANES);                                                     \
    COPY_IF_BIT(to, lanes_, count, 2);                                                             \
    COPY_IF_BIT(to, lanes_, count, 1);                                                             \
  })

// A block that starts with 1 to 15 bytes, read as two words that overlap.
INLINE Block read_first_bytes(const void *from, int bytes) {
  typedef unsigned long long Quad;
  const char *end = (const char *)from + bytes;
  Quad low = UNALIGNED(unsigned char, from), high = 0;
  if (bytes > 8) {
    low = UNALIGNED(Quad, from), high = UNALIGNED(Quad, end - 8) >> 8 * (16 - bytes);
  } else if (bytes >= 4) {
    low = UNALIGNED(unsigned, from) | (Quad)UNALIGNED(unsigned, end - 4) << 8 * (bytes - 4);
  } else if (bytes >= 2) {
    low |= (Quad)UNALIGNED(unsigned short, end - 2) << 8 * (bytes - 2);
  }
  return (Block)(BlockOfQuads){(long long)low, (long long)high};
}

// For a vector of at most 16 bytes. The other lanes may hold anything, so where the array has
// `room` for them all, they are loaded too.
#define LOAD_FIRST(load, from, count, room)                                                        \
  (__builtin_expect((room) >= LANES, 1)                                                            \
       ? load(from)                                                                                \
       : load((Block[]){read_first_bytes(from, (int)((count) * sizeof *(from)))}))

static __attribute__((noinline, cold, unused)) const void *
copy_of_lanes(Block *to, const void *from, int size, vbool mask) {
  copy_lanes(to, from, size, mask);
  return to;
}

// Likewise under a mask that has no instruction. Only at the array's ends are lanes picked out.
#define LOAD_SOME(load, array, start, length, mask)                                                \
  ((__typeof__(load(array)))((mask) &                                                              \
                             (vi32)load(                                                           \
                                 __builtin_expect((start) >= 0 && (start) + LANES <= (length), 1)  \
                                     ? (array) + (start)                                           \
                                     : copy_of_lanes((Block[]){{0}}, (array) + (start),            \
                                                     sizeof *(array), mask))))

// Whole lines go around the caches, and the bytes at either end through them.
INLINE void stream_bytes(void *to, const void *from, long long bytes) {
  volatile char *out = to; // Or GCC would call memcpy.
  const char *in = from;
  long long at = 0;
  for (; at < bytes && !starts_a_line((char *)to + at); at++) out[at] = in[at];
  for (; at + 4 * LANES <= bytes; at += 4 * LANES) stream_32((char *)to + at, read_32(in + at));
  for (; at < bytes; at++) out[at] = in[at];
}

#define COPY_ELEMENT(to, from) (*(to) = *(from))
