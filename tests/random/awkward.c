#include "tests/random/awkward.h"

#include <math.h>

#include "driver/draw.h"

// Around a vector, a warp and their first multiples.
static const int64_t small[] = {1, 1, 2, 2,  3,  3,  4,  4,  5,  6, 7,
                                8, 8, 9, 12, 13, 16, 17, 31, 32, 33};
// Around a tile, a peeled row, a block of threads and a stretch of columns.
static const int64_t medium[] = {48,  63,  64,  65,  67,  96,  100, 127, 128,
                                 129, 130, 192, 255, 256, 257, 260, 384, 513};
// Around a batch of a sum on a CPU, and what a warp or a block holds in registers.
static const int64_t large[] = {512,  768,  1021, 1024, 1025, 1028, 1536, 2047, 2048,
                                2049, 2056, 3072, 4096, 4097, 4099, 4104, 8192, 8193};
// Past a task, a block's registers, a cluster, the second cache and the longest unsplit sum.
static const int64_t huge[] = {12289, 16384, 16385, 16392, 20011,  32768,  32769,  32776,
                               40960, 65536, 65537, 70001, 131072, 131101, 262147, 300032};

static Tensor shape_from(Chance *chance, const char *kinds) {
  Tensor shape = {0};
  for (; *kinds; kinds++)
    shape.sizes[shape.rank++] = *kinds == 't'   ? 1 + below(chance, 3)
                                : *kinds == 's' ? PICK(chance, small)
                                : *kinds == 'm' ? PICK(chance, medium)
                                : *kinds == 'l' ? PICK(chance, large)
                                                : PICK(chance, huge);
  return shape;
}

Tensor awkward_shape(Chance *chance) {
  // An axis is tiny, small, medium, large or huge.
  static const char *const families[] = {
      "s",   "l",   "h",   "ss",  "lst", "sm",  "sm",  "lss", "ms",  "ms",   "mm",   "mm",
      "sl",  "sl",  "sl",  "tl",  "ls",  "ls",  "th",  "th",  "ht",  "hs",   "lm",   "ml",
      "sss", "sss", "ssm", "tsm", "sms", "mss", "tmm", "tsl", "tls", "ssss", "tssm", "tsttts"};
  Tensor shape;
  do shape = shape_from(chance, one_in(chance, 100) ? "ttsttttt" : PICK(chance, families));
  while (tensor_elements(&shape) > (one_in(chance, 3) ? 400000 : 100000));
  if (one_in(chance, 25)) shape.sizes[below(chance, shape.rank)] = 0;
  return shape;
}

bool awkward_may_be_dynamic(const Tensor *shape, int axis) {
  enum { MOST_ROWS = 20011 };
  int64_t rows = 1;
  for (int i = 0; i < axis; i++) rows *= shape->sizes[i] + !shape->sizes[i];
  return rows <= MOST_ROWS;
}

double awkward_allowance(double elements) { return fmax(20000, 2.1 * elements); }

int64_t awkward_size_near(Chance *chance, int64_t tuned) {
  int64_t sizes[] = {0,
                     1,
                     2,
                     tuned / 2,
                     tuned + 1,
                     tuned + 8,
                     2 * tuned,
                     2 * tuned + 1,
                     below(chance, tuned),
                     PICK(chance, small)};
  int64_t size = PICK(chance, sizes);
  return size <= 2 * tuned + 8 ? size : 3;
}

typedef enum { PLAIN, TIED, POSITIVE, RISING, SPREAD, SPIKED, HOSTILE } Character;

static double special_real(Chance *chance, bool finite) {
  static const double values[] = {0,    -0.0, 1,     -1,     0.5,      -0.5,      1.5,
                                  2.5,  -3.5, 127.5, -128.5, 255,      449,       65504,
                                  88.5, -104, 6e-8,  1e-40,  1e-20,    16777217,  0x1p31,
                                  -3e9, 1e19, -1e30, 3e38,   INFINITY, -INFINITY, NAN};
  return values[below(chance, finite ? 14 : COUNT_OF(values))];
}

static double real_value(Chance *chance, Character character, double progress) {
  double plain = 2 * (fraction(chance) + fraction(chance) + fraction(chance)) - 3;
  switch (character) {
  case TIED: return round(2 * plain) / 2;
  case POSITIVE: return 1 + plain / 6;
  case RISING: return plain + 12 * progress; // An online maximum keeps moving.
  case SPREAD: return ldexp(plain, below(chance, 13) - 6);
  case SPIKED: return one_in(chance, 16) ? special_real(chance, true) : plain;
  case HOSTILE: return special_real(chance, false);
  default: return plain;
  }
}

static int64_t integer_value(Chance *chance, Character character) {
  static const int64_t edges[] = {0,  1,   -1,   2,   31,        32,        33,        63,
                                  64, 127, -128, 255, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  switch (character) {
  case TIED: return below(chance, 5) - 2;
  case POSITIVE: return 1 + below(chance, 9);
  case SPREAD: {
    int64_t bits = (int64_t)chance_bits(chance);
    return bits >> below(chance, 64);
  }
  case HOSTILE: return PICK(chance, edges);
  default: return below(chance, 41) - 20;
  }
}

static void fill_tensor(const Tensor *tensor, Chance chance) {
  static const Character characters[] = {PLAIN,    PLAIN,  PLAIN,  PLAIN,  TIED,  TIED,
                                         POSITIVE, RISING, SPREAD, SPIKED, SPIKED};
  Character usual = PICK(&chance, characters);
  int64_t elements = tensor_elements(tensor);
  // One NaN spoils a whole row, so hostile values come either seldom or all the time.
  int odds = one_in(&chance, 16) ? 3 : one_in(&chance, 4) ? (int)elements / 3 + 2 : 0;
  for (int64_t i = 0; i < elements; i++) {
    Character character = odds && one_in(&chance, odds) ? HOSTILE : usual;
    Scalar value;
    if (dtype_is_float(tensor->dtype))
      value.real = real_value(&chance, character, (double)i / (double)elements);
    else if (tensor->dtype == DTYPE_BOOL)
      value.integer = one_in(&chance, usual == PLAIN ? 2 : 50) != (usual == TIED);
    else
      value.integer = integer_value(&chance, character);
    tensor_set(tensor, i, value);
  }
}

Tensor *awkward_inputs(Arena *arena, const Graph *graph, const int64_t *dims, uint64_t seed,
                       bool tame) {
  Tensor *tensors = NEW_ARRAY(arena, Tensor, graph->inputs.count), *tensor = tensors;
  ARRAY_EACH (input, graph->inputs) {
    *tensor = tensor_like(input->node, dims);
    tensor->data = arena_alloc(arena, tensor_bytes(tensor) + 1);
    Chance chance = chance_for(seed, input->name);
    if (input->distribution.kind == DRAW_DEFAULT && !tame)
      fill_tensor(tensor, chance);
    else
      draw_tensor(arena, tensor, &input->distribution, dims, chance_bits(&chance), 0);
    tensor++;
  }
  return tensors;
}
