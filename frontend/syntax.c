// The working parts of the lexer and the grammar: symbols, numbers, brackets and the tree.
#include "frontend/syntax.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

Symbol *symbol_of(Symbols *symbols, const char *text, size_t length) {
  void **slot = map_slot(symbols->arena, &symbols->by_text, text, length);
  if (*slot) return *slot;
  Symbol *symbol = NEW(symbols->arena, Symbol);
  symbol->text = arena_string(symbols->text_arena, text, length);
  ARRAY_PUSH(symbols->arena, symbols->all, symbol);
  return *slot = symbol;
}

bool within_nesting(Parser *parser, int depth, Span span) {
  if (depth < MAX_NESTING) return true;
  diag_error(parser->diagnostics, span, "brackets nest more than %d deep, which is the limit",
             MAX_NESTING);
  parser->is_garbled = parser->is_abandoned = true;
  return false;
}

bool open_bracket(Parser *parser, Span span) {
  ARRAY_PUSH(parser->arena, parser->brackets, span);
  return within_nesting(parser, parser->brackets.count - 1, span);
}

void close_bracket(Parser *parser) {
  parser->closed_bracket =
      parser->brackets.count ? parser->brackets.items[--parser->brackets.count] : NOWHERE;
}

bool read_integer(Parser *parser, Span span, Value *value) {
  const char *digit = span.source->text + span.begin, *end = span.source->text + span.end;
  unsigned base = end - digit < 3          ? 10
                  : strchr("xX", digit[1]) ? 16
                  : strchr("bB", digit[1]) ? 2
                                           : 10;
  uint64_t total = 0;
  for (digit += base == 10 ? 0 : 2; digit < end; digit++) {
    if (*digit == '_') continue;
    unsigned next = *digit <= '9' ? *digit - '0' : (*digit | ' ') - 'a' + 10;
    if (__builtin_mul_overflow(total, base, &total) ||
        __builtin_add_overflow(total, next, &total)) {
      if (syntax_error(parser, span, "this integer is past the limit of 64 bits"))
        diag_help(parser->diagnostics, "add '.0' to make it a float");
      return false;
    }
  }
  *value = integer_value((int64_t)total);
  value->is_wrapped = total > INT64_MAX;
  return true;
}

Value read_real(Parser *parser, Span span) {
  char *digits = arena_alloc(parser->arena, span.end - span.begin + 1), *end = digits;
  for (uint32_t at = span.begin; at < span.end; at++)
    if (span.source->text[at] != '_') *end++ = span.source->text[at];
  // The host program may have chosen a locale with a decimal comma.
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  INVARIANT(plain);
  double real = strtod_l(digits, NULL, plain);
  freelocale(plain);
  return real_value(real);
}

void record_token(Parser *parser, Token token) {
  if (parser->current.ends_statement) {
    parser->first = token;
    parser->names.count = 0;
    parser->leading_names = -1;
  }
  parser->previous = parser->current;
  parser->current = token;
  if (token.symbol) ARRAY_PUSH(parser->arena, parser->names, token.symbol);
  Span span = token.span;
  bool divides = span.end > span.begin && strchr("=:", span.source->text[span.end - 1]);
  if (divides && parser->leading_names < 0 && !parser->brackets.count)
    parser->leading_names = parser->names.count;
}

Name *new_name(Parser *parser, Symbol *symbol, Span span) {
  Name *name = NEW(parser->arena, Name);
  name->symbol = symbol;
  name->span = span;
  return name;
}

Names append_name(Names names, Name *name) {
  if (names.last) names.last->next = name;
  return (Names){names.first ? names.first : name, name, names.count + 1};
}

Expressions append_expressions(Expressions head, Expressions tail) {
  if (!head.first) return tail;
  if (!tail.first) return head;
  head.last->next = tail.first;
  return (Expressions){head.first, tail.last, head.count + tail.count};
}

static Expressions new_node(Parser *parser, AstKind kind, Expressions children, Span span) {
  Ast *node = NEW(parser->arena, Ast);
  node->kind = kind;
  node->count = children.count;
  node->span = span;
  if (children.last) children.last->next = node;
  return (Expressions){children.first ? children.first : node, node, 1};
}

Expressions new_literal(Parser *parser, Value value, Span span) {
  Expressions literal = new_node(parser, AST_LITERAL, (Expressions){0}, span);
  literal.last->literal = value;
  return literal;
}

Expressions new_reference(Parser *parser, Symbol *symbol, Span span) {
  Expressions reference = new_node(parser, AST_NAME, (Expressions){0}, span);
  reference.last->name.symbol = symbol;
  return reference;
}

Expressions new_group(Parser *parser, AstKind kind, Expressions items, Span span) {
  return new_node(parser, kind, items, span);
}

Expressions new_call(Parser *parser, Symbol *symbol, Labelled arguments, Span span) {
  Expressions call = new_node(parser, AST_CALL, arguments.values, span);
  call.last->call.symbol = symbol;
  call.last->call.keywords = arguments.names.first;
  return call;
}

Expressions new_sign(Parser *parser, const char *function, Expressions operands, Span span) {
  Symbol *symbol = symbol_of(parser->symbols, function, strlen(function));
  Expressions sign = new_call(parser, symbol, (Labelled){.values = operands}, span);
  sign.last->kind = AST_SIGN;
  return sign;
}

Expressions new_method(Parser *parser, Expressions receiver, Name *method, Labelled arguments,
                       Span span) {
  arguments.values = append_expressions(receiver, arguments.values);
  span.begin = method->span.begin;
  Expressions call = new_call(parser, method->symbol, arguments, span);
  call.last->kind = AST_METHOD;
  if (receiver.last->kind == AST_NAME) receiver.last->name.member = call.last;
  return call;
}

static const char *dotted(Parser *parser, const Symbol *first, const Symbol *second) {
  return arena_format(parser->arena, "%s.%s", first->text, second->text);
}

Name *join_names(Parser *parser, const Name *first, const Name *second) {
  const char *text = dotted(parser, first->symbol, second->symbol);
  return new_name(parser, symbol_of(parser->symbols, text, strlen(text)),
                  (Span){parser->source, first->span.begin, second->span.end});
}

Expressions new_attribute(Parser *parser, Expressions receiver, Name *attribute) {
  Ast *owner = receiver.last;
  // A path such as torch.nn.functional is one name.
  const char *path =
      owner->kind == AST_NAME ? dotted(parser, owner->name.symbol, attribute->symbol) : "";
  if (module_named(path)) {
    owner->name.symbol = symbol_of(parser->symbols, path, strlen(path));
    owner->span.end = attribute->span.end;
    return receiver;
  }
  Expressions call = new_method(parser, receiver, attribute, (Labelled){0}, attribute->span);
  call.last->kind = AST_ATTRIBUTE;
  return call;
}

// Like a sign, a distribution stands for a function that users cannot name.
Expressions new_draw(Parser *parser, Name *distribution, Labelled arguments) {
  const char *name = distribution->symbol->text;
  if (strcmp(name, "uniform") != 0 && strcmp(name, "normal") != 0) {
    syntax_error(parser, distribution->span,
                 "unknown distribution '%s'; write uniform(low, high) or normal(mean, std)", name);
    return (Expressions){0};
  }
  Expressions draw = new_sign(parser, name[0] == 'u' ? "_uniform" : "_normal", arguments.values,
                              distribution->span);
  draw.last->call.keywords = arguments.names.first;
  return draw;
}

// A negative literal is a literal, and no operator.
Expressions new_negation(Parser *parser, Expressions operand, Span span) {
  Value *value = operand.last->kind == AST_LITERAL ? &operand.last->literal : NULL;
  if (!value || value->kind != VALUE_NUMBER || value->dtype == DTYPE_BOOL || value->is_wrapped)
    return new_sign(parser, "_neg", operand, span);
  *value = is_integer_number(*value) ? integer_value(-value->number.integer)
                                     : real_value(-value->number.real);
  operand.last->span.begin = span.begin;
  return operand;
}

Labelled append_axis(Parser *parser, Labelled axes, Expressions size) {
  Symbol *alone = size.last->kind == AST_NAME ? size.last->name.symbol : NULL;
  if (alone && alone->is_bound) alone = NULL;
  Name *axis = new_name(parser, alone, size.last->span);
  axis->is_variadic = size.last->kind == AST_LITERAL && size.last->literal.kind == VALUE_ELLIPSIS;
  // Its symbol holds what it stands for, as a dim's does.
  if (axis->is_variadic) axis->symbol = symbol_of(parser->symbols, "...", strlen("..."));
  return (Labelled){append_expressions(axes.values, size), append_name(axes.names, axis)};
}

static void note_symbols(const Statement *statement) {
  Symbol *subject = statement->subject ? statement->subject->symbol : NULL;
  if (statement->kind == STATEMENT_DEF)
    subject->definition = statement;
  else if (statement->kind <= STATEMENT_TYPE && !subject->declaration)
    subject->declaration = statement;
  else if (statement->kind == STATEMENT_BIND)
    for (const Name *name = statement->names.first; name; name = name->next)
      name->symbol->is_bound = true;
}

Statement *add_statement(Parser *parser, Statement statement) {
  Statement *added = arena_copy(parser->arena, &statement, sizeof statement);
  Block *block = &ARRAY_LAST(parser->blocks);
  *(block->last ? &block->last->next : &block->first) = added;
  block->last = added;
  if (!parser->is_prelude && parser->blocks.count == 1) note_symbols(added);
  return added;
}

void add_broken_statement(Parser *parser) {
  Names targets = {0};
  for (int i = 0; i < parser->names.count; i++) {
    Symbol *symbol = parser->names.items[i];
    symbol->is_excused = true;
    if (i < parser->leading_names)
      targets = append_name(targets, new_name(parser, symbol, parser->first.span));
  }
  parser->names.count = 0;
  add_statement(
      parser, (Statement){.kind = STATEMENT_BROKEN, .span = parser->first.span, .names = targets});
}

void open_block(Parser *parser, Span span) {
  within_nesting(parser, parser->blocks.count - 1, span);
  ARRAY_PUSH(parser->arena, parser->blocks, {.opening = span});
}

Statement *close_block(Parser *parser) {
  return parser->blocks.items[--parser->blocks.count].first;
}

// A tree takes forty times the memory of its text, so a long text is looked over first.
static bool passes_survey(Parser parser) {
  if (parser.source->length <= MAX_OPERATORS) return true;
  parser.arena = arena_child(parser.arena);
  parser.is_survey = parser.is_broken = true;
  lexer_start(&parser);
  bool passes = lexer_survey(&parser);
  arena_free(parser.arena);
  return passes;
}

bool parse(Symbols *symbols, const Source *source, bool is_prelude, Diagnostics *diagnostics,
           Statement **statements) {
  Parser parser = {.arena = symbols->arena,
                   .symbols = symbols,
                   .source = source,
                   .diagnostics = diagnostics,
                   .is_prelude = is_prelude,
                   .current.ends_statement = true};
  *statements = NULL;
  if (!passes_survey(parser)) return false;
  open_block(&parser, NOWHERE);
  lexer_start(&parser);
  bool finished = fusec_yyparse(&parser) == 0;
  *statements = parser.blocks.items[0].first;
  return finished && !parser.is_garbled && diagnostics->errors < MAX_ERRORS;
}
