#include "support/map.h"

#include <stdint.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct MapEntry {
  const void *key;
  void *value;
  uint32_t hash, key_bytes;
} MapEntry;

static MapEntry *probe(const Map *map, const void *key, size_t key_bytes, uint32_t hash) {
  for (size_t at = hash;; at++) {
    MapEntry *entry = &map->entries[at & (map->capacity - 1)];
    if (!entry->key) return entry;
    if (entry->hash == hash && entry->key_bytes == key_bytes &&
        memcmp(entry->key, key, key_bytes) == 0)
      return entry;
  }
}

static void grow(Arena *arena, Map *map) {
  Map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
  larger.entries = NEW_ARRAY(arena, MapEntry, larger.capacity);
  for (size_t i = 0; i < map->capacity; i++) {
    const MapEntry *entry = &map->entries[i];
    if (entry->key) *probe(&larger, entry->key, entry->key_bytes, entry->hash) = *entry;
  }
  *map = larger;
}

void *map_get(const Map *map, const void *key, size_t key_bytes) {
  if (!map->count) return NULL;
  return probe(map, key, key_bytes, (uint32_t)XXH3_64bits(key, key_bytes))->value;
}

void **map_slot(Arena *arena, Map *map, const void *key, size_t key_bytes) {
  if (2 * map->count >= map->capacity) grow(arena, map);
  uint32_t hash = (uint32_t)XXH3_64bits(key, key_bytes);
  MapEntry *entry = probe(map, key, key_bytes, hash);
  if (!entry->key) {
    *entry = (MapEntry){arena_copy(arena, key, key_bytes), NULL, hash, (uint32_t)key_bytes};
    map->count++;
  }
  return &entry->value;
}

void *map_get_string(const Map *map, const char *key) { return map_get(map, key, strlen(key)); }

void map_put_string(Arena *arena, Map *map, const char *key, void *value) {
  *map_slot(arena, map, key, strlen(key)) = value;
}
