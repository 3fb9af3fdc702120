// Cuts the embedded source into helpers without parsing it: a definition ends where its brackets
// and conditionals balance, and its name is the last identifier before its first bracket, = or ;.
#include "codegen/helpers/helpers.h"

#include <string.h>

#include "codegen/helpers/specialise.h"
#include "support/array.h"
#include "support/map.h"

extern const char fusec_cpu_helpers[], fusec_cuda_helpers[];

// An identifier, a literal or one other character. It is empty at the end of the text.
typedef struct {
  const char *begin, *end;
} Token;

typedef struct {
  const char *begin, *code, *end; // Its comment comes before its code.
  const char *body;               // A function's opening brace, or NULL.
  Token name;
  enum { UNWRITTEN, DECLARED, DEFINED } progress;
} Helper;

struct Helpers {
  Arena *arena;
  HelperDialect dialect;
  Map definitions;
};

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

static void define(Helpers *helpers, Token name, Helper *helper) {
  helper->name = name;
  *map_slot(helpers->arena, &helpers->definitions, name.begin, token_length(name)) = helper;
}

// Reads one function, type or table, and returns its end.
static const char *read_declaration(Helpers *helpers, Helper *helper, const char *at) {
  Token name = {0};
  bool named = false, function = false;
  for (;;) {
    Token token = next_token(at);
    char first = *token.begin;
    INVARIANT(first);
    at = token.end;
    if (is_letter(first)) {
      char after = *skip_space_and_comments(at);
      if (first == '_' && after == '(') // An attribute.
        at = skip_brackets(skip_space_and_comments(at), ')');
      else if (!token_is(token, "struct") && !token_is(token, "union") &&
               !token_is(token, "enum") && !token_is(token, "typedef"))
        name = token;
    } else if (strchr("([{=;", first)) {
      if (!named && name.begin) {
        define(helpers, name, helper);
        named = first != '{'; // A struct's tag may be followed by a typedef's name.
        function = first == '(';
      }
      if (first == '{' && function && *helper->code != '#') helper->body = token.begin;
      if (first == '(') at = skip_brackets(token.begin, ')');
      if (first == '{') at = skip_brackets(token.begin, '}');
      if (first == ';' || (first == '{' && function)) return at;
    }
  }
}

// Reads one definition or one whole conditional, and returns its end.
static const char *read_helper(Helpers *helpers, Helper *helper, const char *at) {
  int conditionals = 0;
  do {
    at = skip_space_and_comments(at);
    if (*at == '#') {
      Token directive = next_token(at + 1);
      if (token_is(directive, "define")) define(helpers, next_token(directive.end), helper);
      conditionals += !strncmp(directive.begin, "if", 2) - token_is(directive, "endif");
    } else {
      at = read_declaration(helpers, helper, at);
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

void helpers_add(Helpers *helpers, const char *source) {
  for (const char *at; *(at = skip_space_and_comments(source));) {
    Helper *helper = NEW(helpers->arena, Helper);
    helper->begin = with_comment(at, source);
    helper->code = at;
    helper->end = source = read_helper(helpers, helper, at);
  }
}

static Helpers *open_knowing(Arena *arena, HelperDialect dialect, const KnownMacro *known) {
  Helpers *helpers = arena_copy(arena, &(Helpers){arena, dialect, {0}}, sizeof *helpers);
  const char *source = dialect == HELPERS_CPU ? fusec_cpu_helpers : fusec_cuda_helpers;
  helpers_add(helpers, known ? settle_conditionals(arena, source, known) : source);
  return helpers;
}

Helpers *helpers_open(Arena *arena, HelperDialect dialect) {
  return open_knowing(arena, dialect, NULL);
}

Helpers *helpers_open_for(Arena *arena, HelperDialect dialect, int machine) {
  // On sm_89, CONVERTS_F8 depends on the compiler.
  const KnownMacro cpu[] = {{"LANES", machine}, {0}},
                   cuda[] = {{"__CUDA_ARCH__", machine * 10},
                             {machine == 89 ? NULL : "CONVERTS_F8", machine >= 90},
                             {0}};
  return open_knowing(arena, dialect, dialect == HELPERS_CPU ? cpu : cuda);
}

static Helper *find(Helpers *helpers, Token name) {
  if (!is_letter(*name.begin)) return NULL;
  void **slot = map_slot(helpers->arena, &helpers->definitions, name.begin, token_length(name));
  if (*slot) return *slot == helpers ? NULL : *slot;
  *slot = helpers; // It is known to be none, unless it can be written from its name.
  const char *source = (helpers->dialect == HELPERS_CUDA ? vector_source : access_source)(
      helpers->arena, arena_string(helpers->arena, name.begin, token_length(name)));
  if (source) helpers_add(helpers, source);
  return find(helpers, name);
}

bool helpers_define(Helpers *helpers, const char *name) {
  return find(helpers, (Token){name, name + strlen(name)});
}

#define EACH_TOKEN(token, from, to)                                                                \
  for (Token token = next_token(from); (token).begin < (to); (token) = next_token((token).end))

typedef struct {
  Helpers *helpers;
  bool guarded, before_kernels;
  Text out;
  ARRAY(Helper *) declared;
} Writer;

// A function of one line that calls no other is no longer than its prototype.
static bool is_its_own_prototype(Writer *writer, const Helper *helper) {
  if (writer->guarded || line_end(helper->code) < helper->end) return false;
  EACH_TOKEN (token, helper->body, helper->end) {
    const Helper *callee = find(writer->helpers, token);
    if (callee && callee->body) return false;
  }
  return true;
}

static const char *on_one_line(Arena *arena, const char *begin, const char *end) {
  Text line = {.arena = arena};
  for (const char *c = begin; c < end; c++) {
    size_t space = strspn(c, " \n");
    text_append(&line, space ? " " : c, 1);
    c += space ? space - 1 : 0;
  }
  return text_string(&line);
}

static void put_code(Text *out, const char *code, const char *device) {
  const char *mark = strstr(code, "DEVICE ");
  if (mark) text_format(out, "%.*s%s", (int)(mark - code), code, device);
  text_put(out, mark ? mark + strlen("DEVICE") : code);
}

static void put_definition(Writer *writer, const Helper *helper) {
  enum { LONGEST_STRUCT = 110 };
  Text *out = &writer->out;
  const char *code = arena_string(out->arena, helper->code, (size_t)(helper->end - helper->code));
  if (!helper->body && !strchr(code, '#') && !strstr(code, "//")) {
    const char *line = on_one_line(out->arena, helper->code, helper->end);
    if (strlen(line) <= LONGEST_STRUCT) code = line;
  }
  // C lets a macro or a plain typedef be repeated.
  bool guarded = writer->guarded && strchr(code, '{');
  int length = (int)token_length(helper->name);
  if (!writer->before_kernels) text_put(out, "\n");
  text_append(out, helper->begin, (size_t)(helper->code - helper->begin));
  if (guarded)
    text_format(out, "#ifndef FUSEC_HAS_%.*s\n#define FUSEC_HAS_%.*s\n", length, helper->name.begin,
                length, helper->name.begin);
  put_code(out, code, "__device__ __forceinline__");
  text_put(out, guarded ? "\n#endif\n" : "\n");
}

static void write_needs(Writer *writer, const char *begin, const char *end);

static void write_helper(Writer *writer, Helper *helper) {
  if (!helper || helper->progress >= (writer->before_kernels ? DECLARED : DEFINED)) return;
  bool whole = !writer->before_kernels || !helper->body || is_its_own_prototype(writer, helper);
  helper->progress = whole ? DEFINED : DECLARED;
  write_needs(writer, helper->code, whole ? helper->end : helper->body);
  if (whole) {
    put_definition(writer, helper);
    return;
  }
  // A template takes its attributes from its first declaration.
  put_code(&writer->out, on_one_line(writer->out.arena, helper->code, helper->body - 1),
           token_is(next_token(helper->code), "template") ? "__device__ __forceinline__"
                                                          : "__device__");
  text_put(&writer->out, ";\n");
  ARRAY_PUSH(writer->out.arena, writer->declared, helper);
}

static void write_needs(Writer *writer, const char *begin, const char *end) {
  EACH_TOKEN (token, begin, end) write_helper(writer, find(writer->helpers, token));
}

HelperText helpers_needed(Helpers *helpers, const char *kernels, bool guarded) {
  Writer writer = {helpers, guarded, .before_kernels = true, .out.arena = helpers->arena};
  const char *end = kernels + strlen(kernels);
  // Types come first.
  EACH_TOKEN (token, kernels, end) {
    Helper *helper = find(helpers, token);
    if (helper && !helper->body) write_helper(&writer, helper);
  }
  write_needs(&writer, kernels, end);
  const char *declarations = text_string(&writer.out);
  writer.out = (Text){.arena = helpers->arena};
  writer.before_kernels = false;
  ARRAY_EACH (helper, writer.declared) write_helper(&writer, *helper);
  return (HelperText){declarations, text_string(&writer.out)};
}

void helpers_write(Helpers *helpers, const char *kernels, Text *out) {
  HelperText needed = helpers_needed(helpers, kernels, false);
  text_format(out, "%s%s\n", needed.declarations, needed.definitions);
}
