// A program as a list of lines, one statement each, which is easy to grow and to shrink.
#ifndef FUSEC_TESTS_RANDOM_LISTING_H
#define FUSEC_TESTS_RANDOM_LISTING_H

#include "driver/compile.h"

typedef ARRAY(const char *) Listing;

const char *listing_text(Arena *arena, Listing listing);

// The value that `name` holds at the end of the listing, or NULL if the listing has an error.
const Node *listing_value(Arena *arena, Listing listing, const char *name, const Graph **graph);

// A random program that is well typed and has several outputs.
Listing listing_generate(Arena *arena, uint64_t seed);

// As small a listing as can be found for which `fails` is still true.
Listing listing_shrink(Arena *arena, Listing listing, bool (*fails)(void *, const char *text),
                       void *context);

#endif
