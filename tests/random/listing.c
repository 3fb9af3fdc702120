// Shrinking tries three moves until none works: drop a line, turn a computed value into an input,
// and make a dim smaller. A move that breaks the program is refused before anything is compiled.
#include "tests/random/listing.h"

#include <stdlib.h>
#include <string.h>

const char *listing_text(Arena *arena, Listing listing) {
  Text text = {.arena = arena};
  ARRAY_EACH (line, listing)
    if (**line) text_line(&text, "%s", *line);
  return text_string(&text);
}

static const Graph *elaborate(Arena *arena, const char *text) {
  Diagnostics ignored = {.arena = arena};
  return frontend_elaborate(arena, source_new(arena, "random.ex", text, strlen(text)),
                            &(Bindings){0}, &ignored);
}

const Node *listing_value(Arena *arena, Listing listing, const char *name, const Graph **graph) {
  *graph = elaborate(
      arena, arena_format(arena, "%soutput probe = %s\n", listing_text(arena, listing), name));
  return *graph ? ARRAY_LAST((*graph)->outputs).node : NULL;
}

typedef struct {
  Arena *arena;
  Listing listing;
  bool (*fails)(void *, const char *text);
  void *context;
} Shrinker;

static bool try_line(Shrinker *shrinker, int line, const char *replacement) {
  const char **slot = &shrinker->listing.items[line], *before = *slot;
  *slot = replacement;
  const char *text = listing_text(shrinker->arena, shrinker->listing);
  // Dropping a line that nothing mentions changes no kernel, so that trial comes from the cache.
  if (elaborate(shrinker->arena, text) && shrinker->fails(shrinker->context, text)) return true;
  *slot = before;
  return false;
}

static bool try_as_input(Shrinker *shrinker, int line) {
  Arena *arena = shrinker->arena;
  const char *text = shrinker->listing.items[line];
  if (text[0] != 'v') return false;
  const char *name = arena_string(arena, text, strcspn(text, " "));
  const Graph *graph;
  const Node *node = listing_value(arena, shrinker->listing, name, &graph);
  return node && try_line(shrinker, line,
                          arena_format(arena, "input %s: %s%s", name, dtype_name(node->dtype),
                                       node->shape->rank ? shape_string(arena, node->shape) : ""));
}

static bool try_smaller_dim(Shrinker *shrinker, int line) {
  const char *text = shrinker->listing.items[line], *equals = strchr(text, '=');
  if (strncmp(text, "dynamic ", 8) == 0 && try_line(shrinker, line, text + 8)) return true;
  if (strncmp(text, "dim ", 4) != 0) return false;
  long size = strtol(equals + 1, NULL, 10), smaller[] = {1, 3, size / 8, size / 2};
  for (int i = 0; i < COUNT_OF(smaller); i++)
    if (smaller[i] > 0 && smaller[i] < size &&
        try_line(
            shrinker, line,
            arena_format(shrinker->arena, "%.*s= %ld", (int)(equals - text), text, smaller[i])))
      return true;
  return false;
}

Listing listing_shrink(Arena *arena, Listing listing, bool (*fails)(void *, const char *text),
                       void *context) {
  Shrinker shrinker = {arena, listing, fails, context};
  for (bool shrunk = true; shrunk;) {
    shrunk = false;
    for (int line = listing.count - 1; line >= 0; line--)
      shrunk |=
          *listing.items[line] && (try_line(&shrinker, line, "") || try_as_input(&shrinker, line) ||
                                   try_smaller_dim(&shrinker, line));
  }
  return listing;
}
