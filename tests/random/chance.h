// A small seeded generator (SplitMix64), so that a seed names the same graph on every machine.
#ifndef FUSEC_TESTS_RANDOM_CHANCE_H
#define FUSEC_TESTS_RANDOM_CHANCE_H

#include <stdint.h>

#include "support/arena.h"

typedef struct {
  uint64_t state;
} Chance;

static inline uint64_t chance_bits(Chance *chance) {
  uint64_t bits = chance->state += UINT64_C(0x9E3779B97F4A7C15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
  return bits ^ bits >> 31;
}

// Each purpose has its own stream, so that a shrunk graph keeps the data of the inputs it has left.
static inline Chance chance_for(uint64_t seed, const char *purpose) {
  Chance chance = {seed};
  for (; *purpose; purpose++) chance.state = chance_bits(&chance) + (uint64_t)*purpose;
  return chance;
}

static inline int below(Chance *chance, int64_t limit) {
  return limit > 0 ? (int)(chance_bits(chance) % (uint64_t)limit) : 0;
}

static inline bool one_in(Chance *chance, int odds) { return below(chance, odds) == 0; }
static inline double fraction(Chance *chance) { return (chance_bits(chance) >> 11) * 0x1p-53; }

#define PICK(chance, array) ((array)[below(chance, COUNT_OF(array))])

#endif
