// Editors save the same program in many ways. Past this file it is UTF-8, with "\n" ending lines.
#include <iconv.h>
#include <string.h>

#include "frontend/frontend.h"

typedef struct {
  char *bytes;
  size_t length;
} Buffer;

static bool starts_with(Buffer buffer, const char *mark, size_t length) {
  return buffer.length >= length && memcmp(buffer.bytes, mark, length) == 0;
}

// The encoding that the first bytes prove, or NULL. A program starts with an ASCII character, so
// even without a byte-order mark UTF-16 gives itself away.
static const char *wide_encoding(Buffer raw) {
  if (starts_with(raw, "\xFF\xFE\0\0", 4)) return "UTF-32LE";
  if (starts_with(raw, "\0\0\xFE\xFF", 4)) return "UTF-32BE";
  if (starts_with(raw, "\xFF\xFE", 2)) return "UTF-16LE";
  if (starts_with(raw, "\xFE\xFF", 2)) return "UTF-16BE";
  if (raw.length < 2 || !raw.bytes[0] == !raw.bytes[1]) return NULL;
  return raw.bytes[0] ? "UTF-16LE" : "UTF-16BE";
}

static bool transcode(Arena *arena, const char *encoding, Buffer raw, Buffer *text) {
  size_t capacity = 3 * raw.length, room = capacity;
  char *out = text->bytes = arena_alloc(arena, capacity);
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1) return false;
  bool converted = iconv(converter, &raw.bytes, &raw.length, &out, &room) != (size_t)-1;
  iconv_close(converter);
  text->length = capacity - room;
  return converted;
}

static bool is_ascii(Buffer raw) {
  for (size_t i = 0; i < raw.length; i++)
    if (raw.bytes[i] & 0x80) return false;
  return true;
}

static bool decode(Arena *arena, Buffer raw, Buffer *text) {
  const char *wide = wide_encoding(raw);
  if (wide) return transcode(arena, wide, raw, text);
  if (is_ascii(raw)) {
    *text = (Buffer){arena_copy(arena, raw.bytes, raw.length), raw.length};
    return true;
  }
  // Any bytes are Latin-1. A wrong guess can only garble comments, since code is ASCII.
  return transcode(arena, "UTF-8", raw, text) || transcode(arena, "CP1252", raw, text) ||
         transcode(arena, "ISO-8859-1", raw, text);
}

static size_t unify_newlines(Buffer text) {
  size_t length = 0;
  for (size_t at = starts_with(text, "\xEF\xBB\xBF", 3) ? 3 : 0; at < text.length; at++) {
    bool is_return = text.bytes[at] == '\r';
    if (is_return && at + 1 < text.length && text.bytes[at + 1] == '\n') continue;
    text.bytes[length++] = is_return ? '\n' : text.bytes[at];
  }
  return length;
}

const Source *frontend_source(Arena *arena, const char *name, const char *bytes, size_t length,
                              Diagnostics *diagnostics) {
  if (length > MAX_SOURCE_BYTES) {
    diag_fail(diagnostics, STATUS_PROGRAM, "%s is larger than 16 MiB, the limit for a program",
              name);
    return NULL;
  }
  Arena *scratch = arena_child(arena);
  const Source *source = NULL;
  Buffer text;
  const char *problem = NULL;
  if (!decode(scratch, (Buffer){(char *)bytes, length}, &text))
    problem = "it starts as UTF-16 or UTF-32 does, and then breaks off";
  else if (memchr(text.bytes, 0, text.length))
    problem = "it holds a NUL byte";
  else
    source = source_new(arena, name, text.bytes, unify_newlines(text));
  if (problem) diag_fail(diagnostics, STATUS_PROGRAM, "%s is not a text file: %s", name, problem);
  arena_free(scratch);
  return source;
}
