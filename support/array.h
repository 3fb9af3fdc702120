// A growable array in an arena. A zeroed one is empty and ready.
#ifndef FUSEC_SUPPORT_ARRAY_H
#define FUSEC_SUPPORT_ARRAY_H

#include "support/arena.h"

// NOLINTBEGIN(bugprone-macro-parentheses): types and declared names cannot be parenthesised.
#define ARRAY(Type)                                                                                \
  struct {                                                                                         \
    Type *items;                                                                                   \
    int count, capacity;                                                                           \
  }

// `item` is a pointer to each element in turn. The array must not grow meanwhile.
#define ARRAY_EACH(item, array)                                                                    \
  for (__typeof__(&*(array).items) item = (array).items;                                           \
       item && item < (array).items + (array).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

// The value is evaluated first, so it may itself read or grow the array.
#define ARRAY_PUSH(arena, array, ...)                                                              \
  do {                                                                                             \
    __typeof__(*(array).items) pushed_ = __VA_ARGS__;                                              \
    if ((array).count == (array).capacity)                                                         \
      (array).items = array_grow(arena, (array).items, &(array).capacity, sizeof pushed_);         \
    (array).items[(array).count++] = pushed_;                                                      \
  } while (0)

// Gives an empty array room for this many.
#define ARRAY_RESERVE(arena, array, room)                                                          \
  ((array).items = arena_alloc(arena, sizeof *(array).items * (size_t)((array).capacity = (room))))

// Makes `array` a copy of `other`, with no room to spare.
#define ARRAY_COPY(arena, array, other)                                                            \
  do {                                                                                             \
    (array).items =                                                                                \
        arena_copy(arena, (other).items, sizeof *(other).items * (size_t)(other).count);           \
    (array).capacity = (array).count = (other).count;                                              \
  } while (0)

#define ARRAY_LAST(array) ((array).items[(array).count - 1])

void *array_grow(Arena *arena, const void *items, int *capacity, size_t item_bytes);

#endif
