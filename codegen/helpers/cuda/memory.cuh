// How narrow elements lie in words. The vectors that hold those are written by ../vectors.c.
//
// To save registers, ptxas puts off a load until earlier ones have been used, even across a
// barrier. It moves nothing across a profiler's event, which is one instruction and changes no
// value.

// The compiler cannot put a load off past this, so all are in flight at once.
DEVICE void keep_loads_above() { asm volatile("pmevent 0;" ::: "memory"); }

DEVICE float bf16_at(const unsigned *words, int i) {
  return i % 2 ? high_bf16(words[i / 2]) : low_bf16(words[i / 2]);
}

DEVICE float f16_at(const unsigned *words, int i) {
  return i % 2 ? high_f16(words[i / 2]) : low_f16(words[i / 2]);
}

DEVICE unsigned byte_of(const unsigned *words, int i) { return words[i / 4] >> i % 4 * 8 & 0xff; }
DEVICE float f8e4m3_at(const unsigned *words, int i) { return f32_from_f8e4m3(byte_of(words, i)); }
DEVICE float f8e5m2_at(const unsigned *words, int i) { return f32_from_f8e5m2(byte_of(words, i)); }
DEVICE int i8_at(const unsigned *words, int i) { return (signed char)byte_of(words, i); }
DEVICE bool bool_at(const unsigned *words, int i) { return byte_of(words, i); }
DEVICE Byte u8_at(const unsigned *words, int i) { return {words[i / 4], i % 4 * 8}; }
DEVICE int i16_at(const unsigned *words, int i) { return (short)(words[i / 2] >> i % 2 * 16); }

DEVICE unsigned pack_i16(unsigned low, unsigned high) { return __byte_perm(low, high, 0x5410); }

DEVICE unsigned word_of_f8e4m3(float a, float b, float c, float d) {
  return __byte_perm(pack_f8e4m3(a, b), pack_f8e4m3(c, d), 0x5410);
}

DEVICE unsigned word_of_f8e5m2(float a, float b, float c, float d) {
  return __byte_perm(pack_f8e5m2(a, b), pack_f8e5m2(c, d), 0x5410);
}

// The low bytes of four integers.
DEVICE unsigned word_of_bytes(unsigned a, unsigned b, unsigned c, unsigned d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

// A byte that is still in its word, from where f32_from_field can take bits with no shift.
struct Byte {
  unsigned word;
  int shift;
  __device__ operator int() const { return word >> shift & 0xff; }
};

struct AnyByte {
  Byte in;
  __device__ AnyByte(Byte byte) : in(byte) {}
  __device__ AnyByte(int alone) : in{unsigned(alone), 0} {}
};

// Bits [shift, shift + width) of a byte, as a number, less a whole zero point. Under an exponent at
// which the lowest of them is worth 1 they are a float already, and one exact subtraction is left.
DEVICE float f32_from_field(AnyByte byte, int shift, int width, float zero_point) {
  unsigned word = byte.in.word >> (byte.in.shift & 16), joined;
  shift += byte.in.shift & 8;
  const unsigned exponent = (150 - shift) << 23;
  asm("lop3.b32 %0, %1, %2, %3, 0xea;"
      : "=r"(joined)
      : "r"(word), "r"(((1 << width) - 1) << shift), "r"(exponent));
  return __uint_as_float(joined) - (__uint_as_float(exponent) + zero_point);
}
