// Integer, logical and moving instructions. All work is done in 64 unsigned bits, where most
// operations are right at every narrower width too, since no reader looks above its type.
#include "runtime/sim/machine/arithmetic.h"

__extension__ typedef unsigned __int128 Wide;

static inline uint64_t minimum(uint64_t a, uint64_t b) { return a < b ? a : b; }

static inline uint64_t lesser(const Type *type, uint64_t a, uint64_t b) {
  return integer_less(type, a, b) ? a : b;
}

static inline uint64_t greater(const Type *type, uint64_t a, uint64_t b) {
  return integer_less(type, a, b) ? b : a;
}

uint64_t combine(const Instruction *in, uint64_t old, uint64_t operand) {
  const Type *type = in->type;
  switch (in->combine) {
  case COMBINE_AND: return old & operand;
  case COMBINE_OR: return old | operand;
  case COMBINE_XOR: return old ^ operand;
  case COMBINE_ADD: return old + operand;
  case COMBINE_MIN: return lesser(type, old, operand);
  case COMBINE_MAX: return greater(type, old, operand);
  case COMBINE_INC: return integer_less(type, old, operand) ? old + 1 : 0;
  case COMBINE_DEC:
    return !widen(type, old) || integer_less(type, operand, old) ? operand : old - 1;
  default: return operand;
  }
}

static inline uint64_t high_product(const Type *type, uint64_t a, uint64_t b) {
  if (type->bits < 64) return widen(type, a) * widen(type, b) >> type->bits;
  uint64_t high = (uint64_t)((Wide)a * b >> 64);
  return type->is_signed ? high - (a >> 63) * b - (b >> 63) * a : high;
}

// The sum if `which` is 0, and else its carry.
static inline uint64_t carrying_sum(int bits, int which, uint64_t a, uint64_t b, uint64_t carry) {
  Wide sum = (Wide)low_bits(a, bits) + low_bits(b, bits) + (carry & 1);
  return (uint64_t)(which ? sum >> bits : sum);
}

static inline uint64_t borrowing_difference(int bits, int which, uint64_t a, uint64_t b,
                                            uint64_t borrow) {
  return carrying_sum(bits, which, a, ~b, ~borrow) ^ (uint64_t)which;
}

static inline uint64_t clamp_s32(int64_t value) {
  return (uint64_t)(value < INT32_MIN ? INT32_MIN : value > INT32_MAX ? INT32_MAX : value);
}

// Division by zero does not trap. Its result is unspecified, and here it is all ones.
static inline uint64_t quotient(const Type *type, uint64_t a, uint64_t b) {
  a = widen(type, a), b = widen(type, b);
  if (!b) return UINT64_MAX;
  if (!type->is_signed) return a / b;
  return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static inline uint64_t modulus(const Type *type, uint64_t a, uint64_t b) {
  return widen(type, b) ? a - quotient(type, a, b) * b : UINT64_MAX;
}

static inline uint64_t low_24(const Type *type, uint64_t a) {
  return type->is_signed ? (uint64_t)sign_extend(a, 24) : low_bits(a, 24);
}

static inline uint64_t shifted_right(const Type *type, uint64_t a, uint32_t count) {
  if (type->is_signed) return (uint64_t)(sign_extend(a, type->bits) >> minimum(count, 63));
  return count < 64 ? low_bits(a, type->bits) >> count : 0;
}

static inline uint64_t joined(uint64_t low, uint64_t high) { return high << 32 | (uint32_t)low; }

static inline uint64_t funnel_count(const Instruction *in, uint64_t count) {
  return in->flags & FLAG_CLAMP ? minimum((uint32_t)count, 32) : count & 31;
}

static inline uint64_t ones(uint64_t count) {
  return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

static inline uint64_t extracted(const Type *type, uint64_t a, uint8_t start, uint8_t length) {
  uint64_t field = shifted_right(type, a, start) & ones(length);
  if (!type->is_signed || !length) return field;
  return (uint64_t)sign_extend(field, (int)minimum(length, 64));
}

static inline uint64_t inserted(uint64_t field, uint64_t base, uint8_t start, uint8_t length) {
  if (start >= 64) return base;
  uint64_t mask = ones(length) << start;
  return (base & ~mask) | (field << start & mask);
}

static inline int bit_length(uint64_t a) { return a ? 64 - __builtin_clzll(a) : 0; }

// The highest bit that differs from the sign, or -1.
static inline int64_t top_bit(const Type *type, uint64_t a) {
  a = widen(type, a);
  return bit_length(type->is_signed && a >> 63 ? ~a : a) - 1;
}

static inline uint64_t reversed(uint64_t a, int bits) {
  uint64_t result = 0;
  for (int i = 0; i < bits; i++) result = result << 1 | (a >> i & 1);
  return result;
}

static inline uint64_t permuted(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (int i = 0; i < 4; i++, selectors >>= 4) {
    uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
    result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

static inline uint64_t looked_up(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
  uint64_t result = 0;
  for (int row = 0; row < 8; row++)
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

static inline uint64_t dot_of_bytes(const Instruction *in, uint64_t a, uint64_t b) {
  uint64_t sum = 0;
  for (uint8_t start = 0; start < 32; start += 8)
    sum += extracted(in->type, a, start, 8) * extracted(in->source_type, b, start, 8);
  return sum;
}

// The two halves of a, with the two low bytes of b.
static inline uint64_t dot_of_halves(const Instruction *in, uint64_t a, uint64_t b) {
  return extracted(in->type, a, 0, 16) * extracted(in->source_type, b, 0, 8) +
         extracted(in->type, a, 16, 16) * extracted(in->source_type, b, 8, 8);
}

LANEWISE(add, a + b)
LANEWISE(sub, a - b)
LANEWISE(add_sat, clamp_s32(sign_extend(a, 32) + sign_extend(b, 32)))
LANEWISE(sub_sat, clamp_s32(sign_extend(a, 32) - sign_extend(b, 32)))
LANEWISE(add_cc, carrying_sum(bits, which, a, b, 0))
LANEWISE(addc, carrying_sum(bits, which, a, b, c))
LANEWISE(sub_cc, borrowing_difference(bits, which, a, b, 0))
LANEWISE(subc, borrowing_difference(bits, which, a, b, c))
LANEWISE(mul_lo, (a * b))
LANEWISE(mul_hi, high_product(in->type, a, b))
LANEWISE(mul_wide, widen(in->type, a) * widen(in->type, b))
LANEWISE(mad_lo, (a * b) + c)
LANEWISE(mad_hi, carrying_sum(bits, which, high_product(in->type, a, b), c, 0))
LANEWISE(mad_wide, widen(in->type, a) * widen(in->type, b) + c)
LANEWISE(mad_lo_cc, carrying_sum(bits, which, (a * b), c, 0))
LANEWISE(madc_lo, carrying_sum(bits, which, (a * b), c, d))
LANEWISE(madc_hi, carrying_sum(bits, which, high_product(in->type, a, b), c, d))
LANEWISE(mul24_lo, low_24(in->type, a) * low_24(in->type, b))
LANEWISE(mul24_hi, low_24(in->type, a) * low_24(in->type, b) >> 16)
LANEWISE(mad24_lo, low_24(in->type, a) * low_24(in->type, b) + c)
LANEWISE(sad, c + greater(in->type, a, b) - lesser(in->type, a, b))
LANEWISE(dp4a, c + dot_of_bytes(in, a, b))
LANEWISE(dp2a_lo, c + dot_of_halves(in, a, b))
LANEWISE(dp2a_hi, c + dot_of_halves(in, a, b >> 16))
LANEWISE(divide, quotient(in->type, a, b))
LANEWISE(rem, modulus(in->type, a, b))
LANEWISE(neg, -a)
LANEWISE(absolute, sign_extend(a, bits) < 0 ? -a : a)
LANEWISE(min, lesser(in->type, a, b))
LANEWISE(max, greater(in->type, a, b))
LANEWISE(bitwise_and, (a & b))
LANEWISE(bitwise_or, a | b)
LANEWISE(bitwise_xor, a ^ b)
LANEWISE(bitwise_not, ~a)
LANEWISE(cnot, !low_bits(a, bits))
LANEWISE(lop3, looked_up(a, b, c, d))
LANEWISE(shl, (uint32_t)b < 64 ? a << (uint32_t)b : 0)
LANEWISE(shr, shifted_right(in->type, a, (uint32_t)b))
LANEWISE(shf_l, joined(a, b) << funnel_count(in, c) >> 32)
LANEWISE(shf_r, joined(a, b) >> funnel_count(in, c))
LANEWISE(bfe, extracted(in->type, a, (uint8_t)b, (uint8_t)c))
LANEWISE(bfi, inserted(a, b, (uint8_t)c, (uint8_t)d))
LANEWISE(bmsk, ones(funnel_count(in, b)) << funnel_count(in, a))
LANEWISE(szext, extracted(in->type, a, 0, (uint8_t)funnel_count(in, b)))
LANEWISE(popc, __builtin_popcountll(low_bits(a, bits)))
LANEWISE(clz, bits - bit_length(low_bits(a, bits)))
LANEWISE(bfind, top_bit(in->type, a))
LANEWISE(bfind_shiftamt, top_bit(in->type, a) < 0 ? -1 : bits - 1 - top_bit(in->type, a))
LANEWISE(brev, reversed(a, bits))
LANEWISE(prmt, permuted(joined(a, b), c))
LANEWISE(selp, b ^ ((a ^ b) & -((c ^ in->negated_sources >> 2) & 1)))

// A vector on the left unpacks, and one on the right packs.
VECTORISED static void mov(const Instruction *in, const Lanes *slots, int which,
                           uint64_t *restrict out) {
  const uint64_t *first = slots[in->sources[0]];
  int shift = which ? in->type->bits / in->result_count * which : 0;
  for (int lane = 0; lane < WARP_SIZE; lane++) out[lane] = first[lane] >> shift;
  for (int i = 1; i < in->source_count; i++) {
    int start = in->type->bits / in->source_count * i;
    for (int lane = 0; lane < WARP_SIZE; lane++)
      out[lane] = low_bits(out[lane], start) | slots[in->sources[i]][lane] << start;
  }
}

#define WORDS "s32 s64 u32 u64 "
#define SIGNED "s16 s32 s64 "
#define WIDENING "s16 s32 u16 u32 "
#define FORM(name, modifiers, sources, compute)                                                    \
  { name, modifiers, 1, sources, sources, 0, compute, NULL }
#define CARRYING(name, sources, compute)                                                           \
  { name, WORDS "cc ", 1, sources, sources, TRAIT_CARRY_IN, compute, NULL }

const Opcode INTEGER_OPCODES[] = {
    {"mov", INTEGERS BITS "pred f32 f64 ", 1, 1, 4, TRAIT_MOVE, mov, NULL},
    FORM("selp", INTEGERS BITS "f32 f64 ", 3, selp),
    FORM("add", INTEGERS, 2, add),
    FORM("sub", INTEGERS, 2, sub),
    FORM("add.sat", "s32 ", 2, add_sat),
    FORM("sub.sat", "s32 ", 2, sub_sat),
    FORM("add.cc", WORDS, 2, add_cc),
    FORM("sub.cc", WORDS, 2, sub_cc),
    CARRYING("addc", 2, addc),
    CARRYING("subc", 2, subc),
    FORM("mul.lo", INTEGERS, 2, mul_lo),
    FORM("mul.hi", INTEGERS, 2, mul_hi),
    FORM("mul.wide", WIDENING, 2, mul_wide),
    FORM("mad.lo", INTEGERS, 3, mad_lo),
    FORM("mad.hi", INTEGERS "cc ", 3, mad_hi),
    FORM("mad.wide", WIDENING, 3, mad_wide),
    FORM("mad.lo.cc", WORDS, 3, mad_lo_cc),
    CARRYING("madc.lo", 3, madc_lo),
    CARRYING("madc.hi", 3, madc_hi),
    FORM("mul24.lo", "s32 u32 ", 2, mul24_lo),
    FORM("mul24.hi", "s32 u32 ", 2, mul24_hi),
    FORM("mad24.lo", "s32 u32 ", 3, mad24_lo),
    FORM("sad", INTEGERS, 3, sad),
    FORM("dp4a", "s32 u32 ", 3, dp4a),
    FORM("dp2a.lo", "s32 u32 ", 3, dp2a_lo),
    FORM("dp2a.hi", "s32 u32 ", 3, dp2a_hi),
    {"div", INTEGERS, 1, 2, 2, TRAIT_SPECIAL, divide, NULL},
    {"rem", INTEGERS, 1, 2, 2, TRAIT_SPECIAL, rem, NULL},
    FORM("neg", SIGNED, 1, neg),
    FORM("abs", SIGNED, 1, absolute),
    FORM("min", INTEGERS, 2, min),
    FORM("max", INTEGERS, 2, max),
    FORM("and", BITS "pred ", 2, bitwise_and),
    FORM("or", BITS "pred ", 2, bitwise_or),
    FORM("xor", BITS "pred ", 2, bitwise_xor),
    FORM("not", BITS "pred ", 1, bitwise_not),
    FORM("cnot", BITS, 1, cnot),
    FORM("lop3", "b32 ", 4, lop3),
    FORM("shl", BITS, 2, shl),
    FORM("shr", INTEGERS BITS, 2, shr),
    FORM("shf.l", "wrap clamp b32 ", 3, shf_l),
    FORM("shf.r", "wrap clamp b32 ", 3, shf_r),
    FORM("bfe", WORDS, 3, bfe),
    FORM("bfi", "b32 b64 ", 4, bfi),
    FORM("bmsk", "wrap clamp b32 ", 2, bmsk),
    FORM("szext", "wrap clamp s32 u32 ", 2, szext),
    FORM("popc", "b32 b64 ", 1, popc),
    FORM("clz", "b32 b64 ", 1, clz),
    FORM("bfind", WORDS, 1, bfind),
    FORM("bfind.shiftamt", WORDS, 1, bfind_shiftamt),
    FORM("brev", "b32 b64 ", 1, brev),
    FORM("prmt", "b32 ", 3, prmt),
    {0},
};
