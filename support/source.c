#include "support/source.h"

#include <string.h>

const Source *source_new(Arena *arena, const char *name, const char *text, size_t length) {
  INVARIANT(length < UINT32_MAX);
  Source *source = NEW(arena, Source);
  source->name = arena_string(arena, name, strlen(name));
  source->text = arena_string(arena, text, length);
  source->length = (uint32_t)length;
  ARRAY_PUSH(arena, source->line_starts, 0);
  for (uint32_t at = 0; at + 1 < length; at++)
    if (text[at] == '\n') ARRAY_PUSH(arena, source->line_starts, at + 1);
  return source;
}

int span_line(Span span) {
  if (!span.source) return 0;
  int low = 0, high = span.source->line_starts.count;
  while (high - low > 1) {
    int middle = low + (high - low) / 2;
    if (span.source->line_starts.items[middle] <= span.begin)
      low = middle;
    else
      high = middle;
  }
  return low + 1;
}

int span_column(Span span) {
  if (!span.source) return 0;
  uint32_t start = span.source->line_starts.items[span_line(span) - 1];
  return utf8_length(span.source->text + start, span.begin - start) + 1;
}

Span source_line(const Source *source, int line) {
  uint32_t begin = source->line_starts.items[line - 1];
  const char *newline = memchr(source->text + begin, '\n', source->length - begin);
  return (Span){source, begin, newline ? (uint32_t)(newline - source->text) : source->length};
}

int utf8_length(const char *text, size_t bytes) {
  int characters = 0;
  for (size_t i = 0; i < bytes; i++) characters += ((unsigned char)text[i] & 0xC0) != 0x80;
  return characters;
}
