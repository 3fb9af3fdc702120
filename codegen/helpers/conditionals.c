// A condition is settled as far as it is terms joined by &&, each of them NAME, or NAME == N,
// NAME >= N or NAME < N. Any other term is left to the compiler.
#include <stdlib.h>
#include <string.h>

#include "codegen/helpers/specialise.h"

// 1 or 0, or -1 if it is not known.
static int term_value(const char *term, const KnownMacro *known) {
  size_t length = strcspn(term, " ");
  for (; known->name; known++) {
    if (strlen(known->name) != length || strncmp(term, known->name, length) != 0) continue;
    const char *rest = term + length;
    if (!*rest) return known->value != 0;
    if (strncmp(rest, " == ", 4) == 0) return known->value == strtol(rest + 4, NULL, 10);
    if (strncmp(rest, " >= ", 4) == 0) return known->value >= strtol(rest + 4, NULL, 10);
    if (strncmp(rest, " < ", 3) == 0) return known->value < strtol(rest + 3, NULL, 10);
  }
  return -1;
}

// What is left of it, which is empty if it is true, or NULL if it is false.
static const char *settle_condition(Arena *arena, char *condition, const KnownMacro *known) {
  if (strstr(condition, "||")) return condition;
  Text rest = {.arena = arena};
  for (char *term = condition, *next; term; term = next ? next + strlen(" && ") : NULL) {
    next = strstr(term, " && ");
    if (next) *next = 0;
    int value = term_value(term, known);
    if (value == 0) return NULL;
    if (value < 0) text_format(&rest, "%s%s", rest.length ? " && " : "", term);
  }
  return text_string(&rest);
}

typedef struct {
  bool decided; // No later branch can be taken.
  bool written; // The compiler has been given an #if to choose by.
  bool skipping;
} Conditional;

static void enter_branch(Text *out, Conditional *conditional, const char *condition) {
  conditional->skipping = conditional->decided || !condition;
  if (conditional->skipping) return;
  if (*condition)
    text_format(out, "%s %s\n", conditional->written ? "#elif" : "#if", condition);
  else if (conditional->written)
    text_put(out, "#else\n");
  conditional->written |= *condition != 0;
  conditional->decided = !*condition;
}

const char *settle_conditionals(Arena *arena, const char *source, const KnownMacro *known) {
  Text out = {.arena = arena};
  text_reserve(&out, strlen(source));
  Conditional open[8] = {0}, *innermost = open;
  for (size_t length; *source; source += length + (source[length] == '\n')) {
    length = strcspn(source, "\n");
    bool opens = strncmp(source, "#if", 3) == 0;
    if (opens) {
      INVARIANT(innermost + 1 < open + COUNT_OF(open));
      innermost[1] = (Conditional){.decided = innermost->skipping};
      innermost++;
    }
    if (opens || strncmp(source, "#elif ", 6) == 0) {
      int word = (int)strcspn(source, " ") + 1;
      const char *test = strncmp(source, "#ifdef", 6) == 0    ? "defined "
                         : strncmp(source, "#ifndef", 7) == 0 ? "!defined "
                                                              : "";
      char *condition = arena_format(arena, "%s%.*s", test, (int)length - word, source + word);
      enter_branch(&out, innermost, settle_condition(arena, condition, known));
    } else if (strncmp(source, "#else", 5) == 0) {
      enter_branch(&out, innermost, "");
    } else if (strncmp(source, "#endif", 6) == 0) {
      INVARIANT(innermost > open);
      if (innermost->written) text_put(&out, "#endif\n");
      innermost--;
    } else if (!innermost->skipping) {
      text_append(&out, source, length + (source[length] == '\n'));
    }
  }
  return text_string(&out);
}
