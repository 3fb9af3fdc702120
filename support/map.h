// A hash map from byte strings to pointers, in an arena. A zeroed one is empty and ready.
//
// Keys are copied and compared as bytes, so a struct used as a key must have its padding zeroed.
#ifndef FUSEC_SUPPORT_MAP_H
#define FUSEC_SUPPORT_MAP_H

#include "support/arena.h"

typedef struct {
  struct MapEntry *entries;
  size_t count, capacity;
} Map;

// NULL if the key is absent.
void *map_get(const Map *map, const void *key, size_t key_bytes);

// Where the key's value is kept, holding NULL if the key is new. Valid until the next insertion.
void **map_slot(Arena *arena, Map *map, const void *key, size_t key_bytes);

void *map_get_string(const Map *map, const char *key);
void map_put_string(Arena *arena, Map *map, const char *key, void *value);

#endif
