#include "support/diagnostics.h"

// A generated program may be one enormous line, so only this much is shown around a span.
enum { CONTEXT_BYTES = 80 };

#define ADD_ARGUMENTS(diagnostics, severity, span, format)                                         \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  const char *message = arena_vformat((diagnostics)->arena, format, arguments);                    \
  va_end(arguments);                                                                               \
  ARRAY_PUSH((diagnostics)->arena, (diagnostics)->list, {severity, span, message})

static bool count_error(Diagnostics *diagnostics, Status status) {
  if (diagnostics->errors++ == 0) diagnostics->status = status;
  return false;
}

bool diag_error(Diagnostics *diagnostics, Span span, const char *format, ...) {
  ADD_ARGUMENTS(diagnostics, SEVERITY_ERROR, span, format);
  return count_error(diagnostics, STATUS_PROGRAM);
}

bool diag_fail(Diagnostics *diagnostics, Status status, const char *format, ...) {
  ADD_ARGUMENTS(diagnostics, SEVERITY_ERROR, NOWHERE, format);
  return count_error(diagnostics, status);
}

void diag_warning(Diagnostics *diagnostics, Span span, const char *format, ...) {
  ADD_ARGUMENTS(diagnostics, SEVERITY_WARNING, span, format);
}

void diag_note(Diagnostics *diagnostics, Span span, const char *format, ...) {
  ADD_ARGUMENTS(diagnostics, SEVERITY_NOTE, span, format);
}

void diag_help(Diagnostics *diagnostics, const char *format, ...) {
  ADD_ARGUMENTS(diagnostics, SEVERITY_HELP, NOWHERE, format);
}

static bool continues_character(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

static void render_excerpt(Span span, Text *out, bool colour) {
  const char *text = span.source->text;
  Span line = source_line(span.source, span_line(span));
  uint32_t begin = span.begin < line.end ? span.begin : line.end;
  uint32_t first = begin - line.begin > CONTEXT_BYTES ? begin - CONTEXT_BYTES : line.begin;
  uint32_t last = line.end - begin > 2 * CONTEXT_BYTES ? begin + 2 * CONTEXT_BYTES : line.end;
  while (first < begin && continues_character(text[first])) first++;
  while (last > begin && continues_character(text[last])) last--;

  text_put(out, first > line.begin ? "  ..." : "  ");
  // Control characters would move the caret, or the terminal.
  for (uint32_t at = first; at < last; at++)
    text_append(out, (unsigned char)text[at] < ' ' || text[at] == 0x7F ? " " : &text[at], 1);
  text_put(out, last < line.end ? "...\n" : "\n");

  int margin = (first > line.begin ? 5 : 2) + utf8_length(text + first, begin - first);
  uint32_t end = span.end < last ? span.end : last;
  text_format(out, "%*s%s^", margin, "", colour ? "\033[1;32m" : "");
  for (int i = end > begin ? utf8_length(text + begin, end - begin) : 0; i > 1; i--)
    text_put(out, "~");
  text_put(out, colour ? "\033[0m\n" : "\n");
}

void diag_render(const Diagnostics *diagnostics, Text *out, bool colour) {
  static const char *const labels[] = {"error", "warning", "note", "help"};
  static const char *const colours[] = {"\033[1;31m", "\033[1;35m", "\033[1;36m", "\033[1;36m"};
  ARRAY_EACH (diagnostic, diagnostics->list) {
    Span span = diagnostic->span;
    if (span.source)
      text_format(out, "%s:%d:%d: ", span.source->name, span_line(span), span_column(span));
    else if (diagnostic->severity <= SEVERITY_WARNING)
      text_put(out, "fusec: ");
    text_format(out, "%s%s:%s %s\n", colour ? colours[diagnostic->severity] : "",
                labels[diagnostic->severity], colour ? "\033[0m" : "", diagnostic->message);
    if (span.source) render_excerpt(span, out, colour);
  }
}
