// What is slow to make is kept on disk, under a hash of everything that went into it.
//
// The cache can only save time: an entry that is absent, damaged or somebody else's is a miss, and
// a store that fails is forgotten. Any number of threads and processes may share it.
//
// It lives in $FUSEC_CACHE_DIR, else $XDG_CACHE_HOME/fusec, else ~/.cache/fusec, and holds at most
// $FUSEC_CACHE_BYTES, which is 512 MiB unless set. The entries used longest ago go first.
#ifndef FUSEC_RUNTIME_CACHE_H
#define FUSEC_RUNTIME_CACHE_H

#include <stdint.h>

#include "support/diagnostics.h"

// Start from a zeroed key, and mix in one thing after another.
typedef struct {
  uint64_t low, high;
} CacheKey;

CacheKey cache_mix(CacheKey key, const void *data, size_t bytes);
CacheKey cache_mix_string(CacheKey key, const char *string);
// A file's size and time stand for its version, which would take too long to ask a compiler for.
CacheKey cache_mix_file(CacheKey key, const char *path);

// A NUL follows the data, which is NULL if there is none.
typedef struct {
  const char *data;
  size_t bytes;
} Blob;

Blob cache_get(Arena *arena, CacheKey key);
void cache_put(Arena *arena, CacheKey key, Blob blob);

// Reads $FUSEC_CACHE_BYTES, which may have a unit. A store cannot report a bad value, and only does
// nothing, so whoever is about to use the cache asks first.
bool cache_limit(int64_t *bytes, Diagnostics *diagnostics);

// NULL if there is no home for it.
const char *cache_folder(Arena *arena);

// A whole regular file, if it is this user's and nobody else can write to it.
Blob read_own_file(Arena *arena, const char *path);

#endif
