// An error is shown where the user can mend it: a fault inside a library function at its call, and
// one inside the user's own function at the fault, with a note for each call that led there.
#include <ctype.h>
#include <string.h>

#include "frontend/elaborator.h"

enum { INNER_CALLS_SHOWN = 3, LONGEST_SUGGESTED = 48 };

static const char *compose(Elaborator *e, const char *format, va_list arguments) {
  const char *message = arena_vformat(e->arena, format, arguments);
  const Frame *operation = e->operation;
  if (!operation || operation->site->kind == AST_SIGN) return message;
  const char *name = operation->site->call.symbol->text;
  size_t length = strlen(name);
  bool names_itself = strncmp(message, name, length) == 0 && message[length] == '(';
  return names_itself ? message : arena_format(e->arena, "%s: %s", name, message);
}

// A function with a fault in it would otherwise repeat itself at every call.
static bool is_new(Elaborator *e, const char *message) {
  const char *key = arena_format(e->brief, "%u %s", e->span.begin, message);
  if (map_get_string(&e->reported, key)) return false;
  map_put_string(e->arena, &e->reported, key, e);
  return true;
}

static bool vreport(Elaborator *e, const char *format, va_list arguments) {
  const char *message = compose(e, format, arguments);
  if (e->diagnostics->errors >= MAX_ERRORS || !is_new(e, message)) return false;
  diag_error(e->diagnostics, e->span, "%s", message);
  const Ast *request = e->tape.request;
  if (request && request->span.begin != e->span.begin)
    diag_note(e->diagnostics, request->span, "in its derivative, which is taken here");
  int shown = 0;
  for (const Frame *frame = e->frame; frame; frame = frame->caller)
    if (shown++ < INNER_CALLS_SHOWN || !frame->caller)
      diag_note(e->diagnostics, frame->site->span, "in this call to '%s'", frame->function->name);
  return true;
}

bool report(Elaborator *e, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bool shown = vreport(e, format, arguments);
  va_end(arguments);
  return shown;
}

void abandon(Elaborator *e) { longjmp(*e->escape, 1); }

void fail(Elaborator *e, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vreport(e, format, arguments);
  va_end(arguments);
  abandon(e);
}

void report_warning(Elaborator *e, const char *format, ...) {
  if (!is_new(e, format)) return;
  va_list arguments;
  va_start(arguments, format);
  diag_warning(e->diagnostics, e->span, "%s", compose(e, format, arguments));
  va_end(arguments);
}

bool attempt(Elaborator *e, void (*work)(Elaborator *, Statement *), Statement *statement) {
  jmp_buf here;
  e->escape = &here;
  e->span = e->statement = statement->span;
  if (setjmp(here) == 0) {
    work(e, statement);
    e->escape = NULL;
    return true;
  }
  e->escape = NULL;
  e->stack.count = e->base = e->open_loops = 0;
  e->slots.count = e->slots.count < e->top_slots ? e->slots.count : e->top_slots;
  e->frame = e->operation = NULL;
  e->in_prelude_body = false;
  e->algebra->overflowed = false;
  recover_tape(&e->tape);
  return false;
}

void sort_diagnostics(Arena *arena, Diagnostics *diagnostics, int first) {
  int count = diagnostics->list.count - first;
  if (count < 2) return;
  Diagnostic *list = diagnostics->list.items + first;
  // Notes and help lines take their error's place, so a stable sort keeps them with it.
  uint32_t *places = NEW_ARRAY(arena, uint32_t, count), place = 0;
  for (int i = 0; i < count; i++) {
    Diagnostic moving = list[i];
    if (moving.severity <= SEVERITY_WARNING) place = moving.span.begin;
    int at = i;
    for (; at > 0 && places[at - 1] > place; at--) {
      list[at] = list[at - 1];
      places[at] = places[at - 1];
    }
    list[at] = moving;
    places[at] = place;
  }
}

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
  int cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1];
  for (int i = 0; i <= a_length; i++)
    for (int j = 0; j <= b_length; j++) {
      int least = i + j;
      if (i && j) {
        least = cost[i - 1][j - 1] + (tolower(a[i - 1]) != tolower(b[j - 1]));
        if (cost[i - 1][j] < least) least = cost[i - 1][j] + 1;
        if (cost[i][j - 1] < least) least = cost[i][j - 1] + 1;
        bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
        if (swapped && cost[i - 2][j - 2] < least) least = cost[i - 2][j - 2] + 1;
      }
      cost[i][j] = least;
    }
  return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
  int length = (int)strlen(suggestion->word), other = (int)strlen(candidate), allowed = length / 3;
  if (length > LONGEST_SUGGESTED || other > LONGEST_SUGGESTED) return;
  if (length - other > allowed || other - length > allowed) return;
  int distance = edit_distance(suggestion->word, length, candidate, other);
  if (distance > allowed || (suggestion->best && distance >= suggestion->distance)) return;
  suggestion->best = candidate;
  suggestion->distance = distance;
}
