// Places in a program are byte spans. They become lines and columns only when they are reported.
#ifndef FUSEC_SUPPORT_SOURCE_H
#define FUSEC_SUPPORT_SOURCE_H

#include <stdint.h>

#include "support/array.h"

typedef struct {
  const char *name;
  const char *text; // UTF-8, with "\n" ending each line.
  uint32_t length;
  ARRAY(uint32_t) line_starts;
} Source;

// A zeroed span is nowhere.
typedef struct {
  const Source *source;
  uint32_t begin, end;
} Span;

// Copies the name and the text.
const Source *source_new(Arena *arena, const char *name, const char *text, size_t length);

// Both count from 1, columns in characters. They are 0 for a span that is nowhere.
int span_line(Span span);
int span_column(Span span);

// The whole of a line, less its newline.
Span source_line(const Source *source, int line);

// How many characters these bytes of UTF-8 hold.
int utf8_length(const char *text, size_t bytes);

#endif
