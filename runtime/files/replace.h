// A file is replaced whole or not at all: its new contents go to a temporary file beside it, which
// a rename then puts in its place. Several files are all written before any is renamed.
#ifndef FUSEC_RUNTIME_FILES_REPLACE_H
#define FUSEC_RUNTIME_FILES_REPLACE_H

#include "support/diagnostics.h"

typedef struct {
  const void *data;
  size_t bytes;
} Bytes;

// One that is never committed is removed with its arena.
typedef struct Replacement Replacement;

// Writes the pieces, one after another. A device or a pipe has no contents to keep, and gets them
// at once. A symbolic link stays, and the file that it names is replaced.
Replacement *replacement_write(Arena *arena, const char *path, const Bytes *pieces, int count,
                               Diagnostics *diagnostics);
bool replacement_commit(Replacement *replacement, Diagnostics *diagnostics);

// Both steps, for one piece.
bool replace_file(Arena *arena, const char *path, const void *data, size_t bytes,
                  Diagnostics *diagnostics);

// Makes the directory, and those above it, unless they exist.
bool make_directory(Arena *arena, const char *path, Diagnostics *diagnostics);

#endif
