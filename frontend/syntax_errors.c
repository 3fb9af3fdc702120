// Most syntax errors are Python, PyTorch or C written out of habit. The token that did not fit, and
// its neighbours, usually say which habit it was, so the message can give the mend.
#include <ctype.h>
#include <string.h>

#include "frontend/syntax.h"

enum { LONGEST_QUOTE = 40 };

static const char *text_at(Span span) { return span.source->text + span.begin; }

static int quoted_length(Span span) {
  return span.end - span.begin > LONGEST_QUOTE ? LONGEST_QUOTE : (int)(span.end - span.begin);
}

// Whether the span is one of these words, which spaces separate.
static bool is_one_of(Span span, const char *words) {
  for (size_t length; span.source && *words; words += length + (words[length] == ' ')) {
    length = strcspn(words, " ");
    if (length == span.end - span.begin && memcmp(words, text_at(span), length) == 0) return true;
  }
  return false;
}

bool syntax_error(Parser *parser, Span span, const char *format, ...) {
  if (parser->is_broken || parser->is_abandoned || parser->diagnostics->errors >= MAX_ERRORS)
    return false;
  parser->is_broken = true;
  if (parser->lookalike.source && span.begin == parser->lookalike.begin) return false;
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_vformat(parser->arena, format, arguments);
  va_end(arguments);
  diag_error(parser->diagnostics, span, "%s", message);
  return true;
}

void report_lookalike(Parser *parser, Span span, const char *what, const char *meant) {
  if (parser->is_broken || parser->diagnostics->errors >= MAX_ERRORS) return;
  parser->lookalike = span;
  if (*text_at(span) == '/') span.end = span.begin + 2;
  diag_error(parser->diagnostics, span, "'%.*s' is %s; write '%s'", quoted_length(span),
             text_at(span), what, meant);
}

void hint_decimal_comma(Diagnostics *diagnostics, Span span) {
  const char *text = span.source->text;
  int open_lists = 0;
  for (uint32_t at = span.begin; at < span.end; at++) {
    open_lists += (text[at] == '[') - (text[at] == ']');
    if (at == 0 || text[at] != ',' || open_lists > 0) continue;
    uint32_t first = at;
    while (first > 0 && isdigit((unsigned char)text[first - 1])) first--;
    int before = (int)(at - first), after = (int)strspn(text + at + 1, "0123456789");
    if (!before || !after || before + after > LONGEST_QUOTE) continue;
    if (after == 3 && text[first] != '0')
      diag_help(diagnostics,
                "a comma separates values; write %.*s_%.3s for thousands, or %.*s.%.3s", before,
                text + first, text + at + 1, before, text + first, text + at + 1);
    else
      diag_help(diagnostics, "a comma separates values; for a decimal point write %.*s.%.*s",
                before, text + first, after, text + at + 1);
    return;
  }
}

void hint_slash_comment(Diagnostics *diagnostics, Span span) {
  Span line = source_line(span.source, span_line(span));
  uint32_t end = span.end < line.end ? span.end : line.end;
  if (memmem(text_at(line), end - line.begin, "//", 2))
    diag_help(diagnostics, "'//' is floor division; a comment starts with '#'");
}

static bool is_in_word(char c) { return isalnum((unsigned char)c) || c == '_'; }

bool looks_like_power(Span caret) {
  const char *text = caret.source->text;
  Span base = {caret.source, 0, caret.begin}, exponent = {caret.source, caret.end, 0};
  while (base.end > 0 && text[base.end - 1] == ' ') base.end--;
  for (base.begin = base.end; base.begin > 0 && is_in_word(text[base.begin - 1]);) base.begin--;
  while (text[exponent.begin] == ' ') exponent.begin++;
  for (exponent.end = exponent.begin; is_in_word(text[exponent.end]);) exponent.end++;
  // In "x >> 10 ^ x" the number belongs to the shift.
  int before = (int)base.begin;
  while (before > 0 && text[before - 1] == ' ') before--;
  if (before > 1 && strchr("<>", text[before - 1]) && text[before - 2] == text[before - 1])
    return false;
  return is_one_of(base, "2 10") || is_one_of(exponent, "2");
}

// The message for a habit from another language, or NULL.
static const char *foreign_habit(const Parser *parser) {
  static const struct {
    const char *first, *previous, *current; // Each lists spellings, or is NULL for any.
    const char *message;
  } habits[] = {
      {"import from", NULL, NULL, "there is nothing to import; the whole library is built in"},
      {"if else elif while", NULL, NULL,
       "there are no branches; choose between values with where(condition, a, b)"},
      {NULL, NULL, "if else ?", "there is no conditional expression; write where(condition, a, b)"},
      {NULL, NULL, "and &&", "write '&' for an elementwise 'and', as in (a > 0) & (b > 0)"},
      {NULL, NULL, "or ||", "write '|' for an elementwise 'or', as in (a > 0) | (b > 0)"},
      {NULL, NULL, "not !", "write '~' for an elementwise 'not', as in ~(a > 0)"},
      {NULL, NULL, "+= -= *= /= %= @= &= |= ^= **= //=",
       "there is no update in place; bind the name again, as in x = x + y"},
      {NULL, NULL, "\\", "a backslash does not continue a line; put the expression in parentheses"},
      {"def", ")", ": ->", "write a function as 'def f(x) = ...', or put its body in { }"},
      {"for", ")", ":", "put the body of a loop in { }"},
      {"for", NULL, NULL, "a loop reads 'for i in range(n) { ... }'"},
      {NULL, NULL, "is", "there is no 'is'; keep only the lines that apply"},
      {NULL, NULL, "for", "there are no comprehensions; write the list out, or use a loop"},
  };
  for (int i = 0; i < COUNT_OF(habits); i++)
    if ((!habits[i].first || is_one_of(parser->first.span, habits[i].first)) &&
        (!habits[i].previous || is_one_of(parser->previous.span, habits[i].previous)) &&
        (!habits[i].current || is_one_of(parser->current.span, habits[i].current)))
      return habits[i].message;
  if (*text_at(parser->current.span) && strchr("\"'`", *text_at(parser->current.span)))
    return "the language has no strings, except after a keyword, as in "
           "F.gelu(x, approximate=\"tanh\")";
  return NULL;
}

// The innermost open bracket that the rest of the text never closes, or nowhere.
static Span unclosed_bracket(const Parser *parser) {
  int open = parser->brackets.count, later = 0;
  for (const char *at = parser->source->text + parser->offset; open && *at; at++) {
    if (*at == '#')
      at += strcspn(at, "\n") - 1;
    else if (*at == '(' || *at == '[')
      later++;
    else if (*at == ')' || *at == ']')
      --*(later ? &later : &open);
  }
  return open ? parser->brackets.items[open - 1] : NOWHERE;
}

static bool report_brackets(Parser *parser) {
  Span span = parser->current.span, opening = unclosed_bracket(parser);
  if (is_one_of(span, ") ]")) {
    Span match = parser->closed_bracket;
    if (!match.source)
      return syntax_error(parser, span, "this '%c' closes nothing", *text_at(span));
    if (is_one_of(match, "(") != is_one_of(span, ")"))
      return syntax_error(parser, match, "this '%c' is closed by a '%c'", *text_at(match),
                          *text_at(span));
  }
  bool at_end = span.begin == span.end;
  if (opening.source) {
    parser->brackets.count = 0; // So that this line's end is the statement's.
    if (at_end || span_line(span) > span_line(parser->previous.span))
      return syntax_error(parser, opening, "this '%c' is never closed", *text_at(opening));
  }
  if (at_end && parser->blocks.count > 1)
    return syntax_error(parser, ARRAY_LAST(parser->blocks).opening, "this '{' is never closed");
  if (is_one_of(span, "}") && parser->blocks.count == 1)
    return syntax_error(parser, span, "this '}' closes nothing");
  return false;
}

static void hint_statement(Parser *parser) {
  Diagnostics *diagnostics = parser->diagnostics;
  Span span = parser->current.span, first = parser->first.span;
  bool before_binding = parser->leading_names < 0, starts = first.begin == span.begin;
  bool stops_short =
      parser->current.ends_statement && is_one_of(parser->previous.span, "+ - * / @ & | =");
  parser->spills_over = stops_short && strncmp(text_at(span), "\n ", 2) == 0;
  if (stops_short || (starts && is_one_of(span, "+ - * / @ & |")))
    diag_help(diagnostics, "to continue an expression on another line, put it in parentheses");
  else if (is_one_of(span, "true false True False None inf nan pi in def return"))
    diag_help(diagnostics, "'%.*s' is a reserved word", quoted_length(span), text_at(span));
  else if (is_one_of(span, "< > <= >= == !=") && !before_binding && !is_one_of(first, "input"))
    diag_help(diagnostics, "comparisons do not chain; write (a < b) & (b < c)");
  else if (is_one_of(first, "input"))
    diag_help(diagnostics, "an input reads 'input x, y: f32[4, 8]'");
  else if (is_one_of(first, "dynamic"))
    diag_help(diagnostics, "a dynamic dim reads 'dynamic dim B = 64'");
  else if (is_one_of(first, "output") && before_binding)
    diag_help(diagnostics, "an output needs a name, as in 'output y = x + 1'");
  else if (is_one_of(first, "Dim Const Type Input Output Def DIM CONST TYPE INPUT OUTPUT"))
    diag_help(diagnostics, "keywords are written in lower case");
  else if (parser->first.symbol && before_binding)
    diag_help(diagnostics, "a statement declares or binds a name, as in 'y = relu(x)'");
  else if (parser->brackets.count && is_one_of(parser->previous.span, ",") && !is_one_of(span, ","))
    diag_help(diagnostics, "arguments with keywords come after those without");
  if (is_one_of(span, ",")) hint_decimal_comma(diagnostics, span);
  if (is_one_of(parser->previous.span, ",")) hint_decimal_comma(diagnostics, parser->previous.span);
  hint_slash_comment(diagnostics, span);
}

void report_unexpected(Parser *parser, const char *expected) {
  Span span = parser->current.span, first = parser->first.span;
  // The body of a block whose head was misread would be taken for statements of its own.
  if (is_one_of(first, "for if else while") ||
      (is_one_of(first, "def") && (parser->leading_names < 0 || is_one_of(span, ":"))))
    parser->is_garbled = true;
  if (report_brackets(parser)) return;
  const char *habit = foreign_habit(parser);
  if (habit) {
    syntax_error(parser, span, "%s", habit);
  } else {
    const char *found =
        span.begin == span.end || *text_at(span) == '\n'
            ? "end of line"
            : arena_format(parser->arena, "'%.*s'", quoted_length(span), text_at(span));
    if (parser->first.span.begin == span.begin) expected = "a statement";
    if (syntax_error(parser, span, "unexpected %s%s%s", found, expected ? "; expected " : "",
                     expected ? expected : ""))
      hint_statement(parser);
  }
}
