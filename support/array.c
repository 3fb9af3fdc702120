#include "support/array.h"

#include <limits.h>
#include <string.h>

void *array_grow(Arena *arena, const void *items, int *capacity, size_t item_bytes) {
  INVARIANT(*capacity <= INT_MAX / 2);
  int larger = *capacity ? 2 * *capacity : 4;
  void *grown = arena_alloc(arena, item_bytes * (size_t)larger);
  if (*capacity) memcpy(grown, items, item_bytes * (size_t)*capacity);
  *capacity = larger;
  return grown;
}
