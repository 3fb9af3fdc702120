// Errors are values. A function that can fail takes a Diagnostics, says there what went wrong, and
// returns false or NULL. Only the command line prints them. Start from `{.arena = a}`.
#ifndef FUSEC_SUPPORT_DIAGNOSTICS_H
#define FUSEC_SUPPORT_DIAGNOSTICS_H

#include "support/source.h"
#include "support/text.h"

// Whose fault it was. These are the command's exit statuses.
typedef enum {
  STATUS_OK = 0,
  STATUS_PROGRAM = 1, // The program or its data.
  STATUS_USAGE = 2,
  STATUS_ENVIRONMENT = 3,
  STATUS_MISMATCH = 4,
} Status;

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_HELP } Severity;

typedef struct {
  Severity severity;
  Span span;
  const char *message;
} Diagnostic;

typedef struct {
  Arena *arena;
  ARRAY(Diagnostic) list;
  int errors;
  Status status; // That of the first error.
} Diagnostics;

#define NOWHERE ((Span){0})

// Both return false, so that a caller can `return diag_error(...)`.
bool diag_error(Diagnostics *diagnostics, Span span, const char *format, ...) PRINTF_LIKE(3);
bool diag_fail(Diagnostics *diagnostics, Status status, const char *format, ...) PRINTF_LIKE(3);

void diag_warning(Diagnostics *diagnostics, Span span, const char *format, ...) PRINTF_LIKE(3);
void diag_note(Diagnostics *diagnostics, Span span, const char *format, ...) PRINTF_LIKE(3);
void diag_help(Diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2);

// "graph.ex:3:12: error: ...", then the line with a caret under the span.
void diag_render(const Diagnostics *diagnostics, Text *out, bool colour);

#endif
