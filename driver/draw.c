// Drawing and rounding an element takes many times longer than a kernel spends on it. So a large
// tensor is filled with random picks from a pool of drawn elements, which is nearly as fast as a
// copy.
#include "driver/draw.h"

#include <math.h>
#include <string.h>

enum { POOL_BITS = 16, POOL_ELEMENTS = 1 << POOL_BITS, LARGE_ELEMENTS = 1 << 20 };

// SplitMix64.
static uint64_t next_bits(uint64_t *state) {
  uint64_t bits = *state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

static double next_fraction(uint64_t *state) { return (double)(next_bits(state) >> 11) * 0x1p-53; }

typedef struct {
  bool normal;
  double first, second;
} Law;

static Law law_of(const Distribution *distribution, DType dtype, const int64_t *dims) {
  if (distribution->kind == DRAW_DEFAULT)
    return dtype_is_float(dtype) ? (Law){true, 0, 1}
                                 : (Law){false, 0, dtype == DTYPE_BOOL ? 2 : 100};
  double numbers[2];
  for (int i = 0; i < 2; i++)
    numbers[i] = distribution->numbers[i] +
                 (distribution->sizes[i] ? (double)expr_value(distribution->sizes[i], dims) : 0);
  return (Law){distribution->kind == DRAW_NORMAL, numbers[0], numbers[1]};
}

static double sample(Law law, uint64_t *state) {
  double fraction = next_fraction(state);
  if (!law.normal) return law.first * (1 - fraction) + law.second * fraction;
  double radius = sqrt(-2 * log(1 - fraction));
  return law.first + law.second * radius * cos(2 * M_PI * next_fraction(state));
}

static Scalar draw_element(Law law, DType dtype, uint64_t *state) {
  enum { ATTEMPTS = 16 };
  for (int attempt = 1;; attempt++) {
    double real = sample(law, state);
    if (!dtype_is_float(dtype)) real = floor(law.normal ? real + 0.5 : real);
    Scalar element = scalar_cast((Scalar){.real = real}, DTYPE_F64, dtype);
    // Rounding may carry an element out of a uniform range.
    real = scalar_cast(element, dtype, DTYPE_F64).real;
    if (law.normal || (real >= law.first && real < law.second) || attempt == ATTEMPTS)
      return element;
  }
}

static void draw_each(const Tensor *tensor, Law law, uint64_t *state) {
  for (int64_t i = 0, count = tensor_elements(tensor); i < count; i++)
    tensor_set(tensor, i, draw_element(law, tensor->dtype, state));
}

// Inlined, so that the width is a constant and each copy is one move.
static inline __attribute__((always_inline)) void pick(char *to, const char *pool, int64_t count,
                                                       size_t width, uint64_t state) {
  uint64_t bits = 0;
  for (int64_t i = 0; i < count; i++, bits >>= POOL_BITS) {
    if (i % (64 / POOL_BITS) == 0) bits = next_bits(&state);
    memcpy(to + i * width, pool + bits % POOL_ELEMENTS * width, width);
  }
}

void draw_tensor(Arena *arena, const Tensor *tensor, const Distribution *distribution,
                 const int64_t *dims, uint64_t seed, int port) {
  uint64_t state = next_bits(&seed) ^ (uint64_t)port;
  state = next_bits(&state);
  Law law = law_of(distribution, tensor->dtype, dims);
  int64_t count = tensor_elements(tensor);
  // Indices from a pool would reach only part of a large table.
  bool indices = dtype_is_integer(tensor->dtype) && law.second - law.first > POOL_ELEMENTS / 16.0;
  if (count <= LARGE_ELEMENTS || indices) {
    draw_each(tensor, law, &state);
    return;
  }
  Arena *scratch = arena_child(arena);
  Tensor pool = {.dtype = tensor->dtype, .rank = 1, .sizes = {POOL_ELEMENTS}};
  pool.data = arena_alloc(scratch, tensor_bytes(&pool));
  draw_each(&pool, law, &state);
  switch (dtype_bytes(tensor->dtype)) {
  case 1: pick(tensor->data, pool.data, count, 1, state); break;
  case 2: pick(tensor->data, pool.data, count, 2, state); break;
  case 4: pick(tensor->data, pool.data, count, 4, state); break;
  default: pick(tensor->data, pool.data, count, 8, state);
  }
  arena_free(scratch);
}
