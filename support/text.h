// A growing string with indentation, for everything that fusec prints. Start from `{.arena = a}`.
#ifndef FUSEC_SUPPORT_TEXT_H
#define FUSEC_SUPPORT_TEXT_H

#include "support/arena.h"

typedef struct {
  Arena *arena;
  char *data;
  size_t length, capacity;
  int depth;
} Text;

// Makes room for this many more bytes, which spares a long text the copies that growing takes.
void text_reserve(Text *text, size_t more);

void text_append(Text *text, const char *bytes, size_t length);
void text_put(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);

// One indented line.
void text_line(Text *text, const char *format, ...) PRINTF_LIKE(2);
// A line followed by " {", after which lines are indented until text_close.
void text_open(Text *text, const char *format, ...) PRINTF_LIKE(2);
// A line such as "} else {" that ends one block and begins the next.
void text_reopen(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_close(Text *text);

// Never NULL, and valid until the text next grows.
const char *text_string(const Text *text);

#endif
