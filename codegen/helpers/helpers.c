// Cuts the embedded source into helpers without parsing it: a definition ends where its brackets
// and conditionals balance, and its name is the last identifier before its first bracket, = or ;.
#include "codegen/helpers/helpers.h"

#include <string.h>

#include "support/map.h"

extern const char fusec_cpu_helpers[], fusec_cuda_helpers[];

typedef struct {
  const char *begin, *end;
  int number;
} Helper;

// One name may have several definitions, such as overloads.
typedef struct Definition {
  const Helper *helper;
  struct Definition *next;
} Definition;

struct Helpers {
  Map definitions;
  int count;
};

// An identifier, a literal or one other character. It is empty at the end of the text.
typedef struct {
  const char *begin, *end;
} Token;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }
static size_t token_length(Token token) { return (size_t)(token.end - token.begin); }

static bool token_is(Token token, const char *word) {
  return token_length(token) == strlen(word) && !memcmp(token.begin, word, strlen(word));
}

// The end of the line, following backslashes unless it is a comment.
static const char *line_end(const char *at) {
  bool comment = at[0] == '/' && at[1] == '/';
  at += strcspn(at, "\n");
  while (!comment && *at && at[-1] == '\\') at += 1 + strcspn(at + 1, "\n");
  return at;
}

static const char *skip_space_and_comments(const char *at) {
  for (;;) {
    while (*at == ' ' || *at == '\n') at++;
    if (at[0] == '/' && at[1] == '/') {
      at = line_end(at);
    } else if (at[0] == '/' && at[1] == '*') {
      const char *close = strstr(at + 2, "*/");
      at = close ? close + 2 : at + strlen(at);
    } else {
      return at;
    }
  }
}

static Token next_token(const char *at) {
  const char *begin = skip_space_and_comments(at);
  at = begin;
  if (is_letter(*at) || is_digit(*at)) {
    while (is_letter(*at) || is_digit(*at) || (*at == '.' && is_digit(*begin))) at++;
  } else if (*at == '"') {
    for (at++; *at && *at != '"'; at++) at += at[0] == '\\' && at[1];
    at += *at == '"';
  } else if (*at) {
    at++;
  }
  return (Token){begin, at};
}

// Just past the bracket that closes the one at `at`.
static const char *skip_brackets(const char *at, char close) {
  const char open = *at, stops[] = {open, close, '"', '/', 0};
  for (int depth = 0;;) {
    Token token = next_token(at + strcspn(at, stops));
    INVARIANT(*token.begin);
    at = token.end;
    depth += (*token.begin == open) - (*token.begin == close);
    if (depth == 0) return at;
  }
}

static void define(Arena *arena, Helpers *helpers, Token name, const Helper *helper) {
  Definition **link =
      (Definition **)map_slot(arena, &helpers->definitions, name.begin, token_length(name));
  for (; *link; link = &(*link)->next)
    if ((*link)->helper == helper) return;
  *link = NEW(arena, Definition);
  (*link)->helper = helper;
}

// Reads one function, type or table, and returns its end.
static const char *read_declaration(Arena *arena, Helpers *helpers, const Helper *helper,
                                    const char *at) {
  Token name = {0};
  bool named = false, function = false;
  for (;;) {
    Token token = next_token(at);
    char first = *token.begin;
    INVARIANT(first);
    at = token.end;
    if (is_letter(first)) {
      char after = *skip_space_and_comments(at);
      if (token_is(token, "template"))
        at = skip_brackets(skip_space_and_comments(at), '>');
      else if (first == '_' && after == '(') // An attribute.
        at = skip_brackets(skip_space_and_comments(at), ')');
      else if (!token_is(token, "struct") && !token_is(token, "union") &&
               !token_is(token, "enum") && !token_is(token, "typedef"))
        name = token;
    } else if (strchr("([{=;", first)) {
      if (!named && name.begin) {
        define(arena, helpers, name, helper);
        named = first != '{'; // A struct's tag may be followed by a typedef's name.
        function = first == '(';
      }
      if (first == '(') at = skip_brackets(token.begin, ')');
      if (first == '{') at = skip_brackets(token.begin, '}');
      if (first == ';' || (first == '{' && function)) return at;
    }
  }
}

// Reads one definition or one whole conditional, and returns its end.
static const char *read_helper(Arena *arena, Helpers *helpers, const Helper *helper,
                               const char *at) {
  int conditionals = 0;
  do {
    at = skip_space_and_comments(at);
    if (*at == '#') {
      Token directive = next_token(at + 1);
      if (token_is(directive, "define")) define(arena, helpers, next_token(directive.end), helper);
      conditionals += !strncmp(directive.begin, "if", 2) - token_is(directive, "endif");
    } else {
      at = read_declaration(arena, helpers, helper, at);
    }
    at = line_end(at);
  } while (conditionals > 0);
  return at;
}

// Where the comment directly above the definition at `at` begins, at `limit` or later.
static const char *with_comment(const char *at, const char *limit) {
  while (at > limit) {
    const char *line = at - 1;
    while (line > limit && line[-1] != '\n') line--;
    if (strncmp(line, "//", 2) != 0) break;
    at = line;
  }
  return at;
}

const Helpers *helpers_open(Arena *arena, HelperDialect dialect) {
  Helpers *helpers = NEW(arena, Helpers);
  const char *done = dialect == HELPERS_CPU ? fusec_cpu_helpers : fusec_cuda_helpers;
  for (const char *at; *(at = skip_space_and_comments(done));) {
    Helper *helper = NEW(arena, Helper);
    helper->number = helpers->count++;
    helper->begin = with_comment(at, done);
    helper->end = done = read_helper(arena, helpers, helper, at);
  }
  return helpers;
}

bool helpers_define(const Helpers *helpers, const char *name) {
  return map_get_string(&helpers->definitions, name) != NULL;
}

static void write_needs(const Helpers *helpers, const char *begin, const char *end, bool *written,
                        Text *out) {
  for (Token token = next_token(begin); token.begin < end; token = next_token(token.end)) {
    if (!is_letter(*token.begin)) continue;
    const Definition *definition = map_get(&helpers->definitions, token.begin, token_length(token));
    // A helper that names itself does not need the later definitions, such as its specialisations.
    for (; definition && definition->helper->begin != begin; definition = definition->next) {
      const Helper *helper = definition->helper;
      if (written[helper->number]) continue;
      written[helper->number] = true;
      write_needs(helpers, helper->begin, helper->end, written, out);
      text_append(out, helper->begin, (size_t)(helper->end - helper->begin));
      text_put(out, "\n\n");
    }
  }
}

void helpers_write(const Helpers *helpers, const char *kernels, Text *out) {
  bool *written = NEW_ARRAY(out->arena, bool, helpers->count);
  write_needs(helpers, kernels, kernels + strlen(kernels), written, out);
}
