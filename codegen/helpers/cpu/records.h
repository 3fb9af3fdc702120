// A piece of memory for each lane, to and from vectors that hold one word of every lane's piece.

// What the lanes past the end of a run read.
static const Block __attribute__((unused)) empty_piece;

#define PLACES(array, index, count, spare)                                                         \
  ((void *[]){LANE_LIST(lane < (count) ? (void *)&(array)[index] : (void *)(spare))})

#define READ_WORDS(array, index, count, bytes, words)                                              \
  read_words(words, PLACES(array, index, count, &empty_piece), bytes)
#define READ_WIDE_WORDS(array, index, count, bytes, words)                                         \
  read_wide_words(words, PLACES(array, index, count, &empty_piece), bytes)

// The words come last, since a list of them has commas.
#define WRITE_PIECES(write, array, index, count, bytes, ...)                                       \
  __extension__({                                                                                  \
    Block lanes_;                                                                                  \
    write(PLACES(array, index, count, &lanes_), __VA_ARGS__, bytes);                               \
  })
#define WRITE_WORDS(...) WRITE_PIECES(write_words, __VA_ARGS__)
#define WRITE_WIDE_WORDS(...) WRITE_PIECES(write_wide_words, __VA_ARGS__)

// A piece for each block, from every `step`th address.
INLINE vi32 read_each(void *const *from, int step, int bytes) {
  (void)step;
  return JOIN_BLOCKS(read_piece(from[0], bytes), read_piece(from[step], bytes),
                     read_piece(from[2 * step], bytes), read_piece(from[3 * step], bytes));
}

INLINE void write_each(void *const *to, int step, vi32 x, int piece, int bytes) {
  write_piece(to[0], block_of(x, 0), piece, bytes);
#if LANES >= 8
  write_piece(to[step], block_of(x, 1), piece, bytes);
#endif
#if LANES == 16
  write_piece(to[2 * step], block_of(x, 2), piece, bytes);
  write_piece(to[3 * step], block_of(x, 3), piece, bytes);
#endif
  (void)step;
}

INLINE void transpose_blocks(vi32 to[4], vi32 a, vi32 b, vi32 c, vi32 d) {
  vi32 low_ab = zip_blocks_low_32(a, b), high_ab = zip_blocks_high_32(a, b);
  vi32 low_cd = zip_blocks_low_32(c, d), high_cd = zip_blocks_high_32(c, d);
  to[0] = zip_blocks_low_64(low_ab, low_cd), to[1] = zip_blocks_high_64(low_ab, low_cd);
  to[2] = zip_blocks_low_64(high_ab, high_cd), to[3] = zip_blocks_high_64(high_ab, high_cd);
}

INLINE void read_words(vi32 words[4], void *const *from, int bytes) {
  transpose_blocks(words, read_each(from, 4, bytes), read_each(from + 1, 4, bytes),
                   read_each(from + 2, 4, bytes), read_each(from + 3, 4, bytes));
}

INLINE void write_words(void *const *to, const vi32 *words, int bytes) {
  vi32 rows[4] = {words[0], words[0], words[0], words[0]};
  if (bytes == 8) {
    rows[0] = rows[1] = zip_blocks_low_32(words[0], words[1]);
    rows[2] = rows[3] = zip_blocks_high_32(words[0], words[1]);
  }
  if (bytes == 16) transpose_blocks(rows, words[0], words[1], words[2], words[3]);
  write_each(to, 4, rows[0], 0, bytes);
  write_each(to + 1, 4, rows[1], 1 % (16 / bytes), bytes);
  write_each(to + 2, 4, rows[2], 2 % (16 / bytes), bytes);
  write_each(to + 3, 4, rows[3], 3 % (16 / bytes), bytes);
}

INLINE void read_wide_words(vi64 words[2], void *const *from, int bytes) {
  vi32 a = read_each(from, 2, bytes), b = read_each(from + 1, 2, bytes);
  vi32 c = read_each(from + LANES / 2, 2, bytes), d = read_each(from + LANES / 2 + 1, 2, bytes);
  words[0] = (vi64){(half_i64)zip_blocks_low_64(a, b), (half_i64)zip_blocks_low_64(c, d)};
  words[1] = (vi64){(half_i64)zip_blocks_high_64(a, b), (half_i64)zip_blocks_high_64(c, d)};
}

INLINE void write_wide_words(void *const *to, const vi64 *words, int bytes) {
  vi32 a = (vi32)words[0].low, b = (vi32)words[1].low;
  vi32 c = (vi32)words[0].high, d = (vi32)words[1].high;
  write_each(to, 2, zip_blocks_low_64(a, b), 0, bytes);
  write_each(to + 1, 2, zip_blocks_high_64(a, b), 0, bytes);
  write_each(to + LANES / 2, 2, zip_blocks_low_64(c, d), 0, bytes);
  write_each(to + LANES / 2 + 1, 2, zip_blocks_high_64(c, d), 0, bytes);
}

INLINE vi32 bits_from(vi32 word, int bit) { return (vi32)((vu32)word >> bit); }
