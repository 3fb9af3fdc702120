// C's files, tied to an arena and seen as Streams.
#ifndef FUSEC_RUNTIME_FILES_STREAM_H
#define FUSEC_RUNTIME_FILES_STREAM_H

#include <stdio.h>

#include "runtime/files/formats.h"

static inline void stream_close(void *handle) { fclose(handle); }

// Returns `handle`, which may be NULL, and closes it with the arena.
static inline FILE *stream_own(Arena *arena, FILE *handle) {
  if (handle) arena_defer(arena, stream_close, handle);
  return handle;
}

static inline bool stream_read(void *handle, void *into, size_t bytes) {
  return bytes == 0 || fread(into, 1, bytes, handle) == bytes;
}

static inline Stream stream_of(FILE *handle) {
  return (Stream){.read = stream_read, .handle = handle};
}

#endif
