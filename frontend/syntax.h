// What the lexer, the grammar and the wording of syntax errors share.
#ifndef FUSEC_FRONTEND_SYNTAX_H
#define FUSEC_FRONTEND_SYNTAX_H

#include "frontend/ast.h"

typedef struct {
  Span span;
  Symbol *symbol; // If it is a name.
  bool ends_statement;
} Token;

// A block whose statements are being read.
typedef struct {
  Statement *first, *last;
  Span opening;
} Block;

typedef struct {
  Arena *arena;
  Symbols *symbols;
  const Source *source;
  Diagnostics *diagnostics;
  bool is_prelude;
  bool is_survey; // Tokens are only being counted.
  void *scanner;
  uint32_t offset;
  ARRAY(Block) blocks;
  ARRAY(Span) brackets; // The open ones.
  Span closed_bracket;  // What the latest closing bracket was matched with.
  bool is_garbled;      // Its statements are not worth checking.
  bool is_abandoned;    // It is past a limit, and the rest goes unread.

  // The statement being read.
  Token first, previous, current;
  ARRAY(Symbol *) names;
  int leading_names; // How many precede its "=" or ":", or -1 until that is seen.
  bool is_broken;
  Span lookalike;   // The latest, which needs no second error.
  bool spills_over; // It stopped short, so the next line is probably the rest of it.
} Parser;

// The lexer's helpers. Those that return a bool have reported an error if it is false.
bool within_nesting(Parser *parser, int depth, Span span);
bool open_bracket(Parser *parser, Span span);
void close_bracket(Parser *parser);
bool read_integer(Parser *parser, Span span, Value *value);
Value read_real(Parser *parser, Span span);
void record_token(Parser *parser, Token token);

// The grammar's helpers.
typedef struct {
  Expressions values;
  Names names;
} Labelled;

Name *new_name(Parser *parser, Symbol *symbol, Span span);
Names append_name(Names names, Name *name);
Expressions append_expressions(Expressions head, Expressions tail);
Expressions new_literal(Parser *parser, Value value, Span span);
Expressions new_reference(Parser *parser, Symbol *symbol, Span span);
Expressions new_group(Parser *parser, AstKind kind, Expressions items, Span span);
Expressions new_call(Parser *parser, Symbol *symbol, Labelled arguments, Span span);
Expressions new_method(Parser *parser, Expressions receiver, Name *method, Labelled arguments,
                       Span span);
Expressions new_attribute(Parser *parser, Expressions receiver, Name *attribute);
// "torch.max", as one name.
Name *join_names(Parser *parser, const Name *first, const Name *second);
Expressions new_sign(Parser *parser, const char *function, Expressions operands, Span span);
Expressions new_draw(Parser *parser, Name *distribution, Labelled arguments);
Expressions new_negation(Parser *parser, Expressions operand, Span span);
Labelled append_axis(Parser *parser, Labelled axes, Expressions size);
Statement *add_statement(Parser *parser, Statement statement);
void add_broken_statement(Parser *parser);
void open_block(Parser *parser, Span span);
Statement *close_block(Parser *parser);

// Each statement gets one error at most. Returns whether this one was shown.
bool syntax_error(Parser *parser, Span span, const char *format, ...) PRINTF_LIKE(3);
// The current token does not fit. `expected` says what would, or is NULL if many things would.
void report_unexpected(Parser *parser, const char *expected);
// The statement is read as if `meant` stood there.
void report_lookalike(Parser *parser, Span span, const char *what, const char *meant);

// In lexer.l and parser.y.
void lexer_start(Parser *parser);
// Reads the tokens alone, and refuses a text that is past a limit as it stands.
bool lexer_survey(Parser *parser);
int fusec_yyparse(Parser *parser);

#endif
