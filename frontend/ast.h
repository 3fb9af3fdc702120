// A program as it was written.
//
// An expression's nodes are linked in postfix order, children before their parent, so a sum of
// 100,000 terms is walked with a loop and a stack. Operator signs and indexing are calls, to
// functions that the prelude declares: `a + b` is `_add(a, b)`. So are methods and attributes.
#ifndef FUSEC_FRONTEND_AST_H
#define FUSEC_FRONTEND_AST_H

#include "frontend/value.h"

enum {
  MAX_NESTING = 256,
  MAX_OPERATORS = 1000000,
  MAX_ERRORS = 20,
};

typedef struct Function Function;
typedef struct Statement Statement;
typedef struct Variable Variable;

// One for each spelling. It also holds what the spelling means at this point in the program.
typedef struct {
  const char *text;
  // From the parser.
  const Statement *declaration; // Its dim, const or type statement.
  const Statement *definition;  // Its last def in the user's program.
  bool is_bound;                // By a statement at the top level, so far.
  bool is_excused;              // It stands in a statement that was refused.
  // From the elaborator.
  const Value *constant;
  const Function *function, *cast;
  Function *library_function;
  Variable *variables[2]; // At the top level, and in the latest def.
  const struct Override *override;
  const struct Name *input, *output;
} Symbol;

typedef struct {
  Arena *arena;      // For the symbols.
  Arena *text_arena; // For their text, which the graph keeps.
  Map by_text;
  ARRAY(Symbol *) all;
} Symbols;

Symbol *symbol_of(Symbols *symbols, const char *text, size_t length);

// One mention of a name, in a list: what a statement binds, or the keywords of a call.
typedef struct Name {
  struct Name *next;
  Symbol *symbol;
  Span span;
  // Of a parameter. Only the prelude has the last two, as in `*sizes` and `*, keepdims=false`.
  // An input's `...` is variadic too.
  bool has_default, is_variadic, is_keyword_only;
  // From the resolver.
  bool is_used;
  int slot;
  struct Name *earlier; // The binding that still holds if the loop around this one never runs.
} Name;

typedef struct {
  Name *first, *last;
  int count;
} Names;

typedef enum {
  AST_LITERAL,
  AST_NAME,
  AST_LIST,
  AST_SLICE,
  AST_SPREAD, // *list
  // The rest are calls.
  AST_CALL,
  AST_SIGN,
  AST_METHOD,    // x.f(a), or torch.f(a). What precedes the dot is the first argument.
  AST_ATTRIBUTE, // x.shape, or math.pi
} AstKind;

typedef struct Ast {
  AstKind kind;
  int count; // How many values it takes from the stack.
  struct Ast *next;
  Span span;
  union {
    Value literal;
    struct {
      Symbol *symbol;
      const Value *constant; // What it means while its slot is empty, or NULL.
      int slot;              // In the frame.
      struct Ast *member;    // The method or attribute that follows it, or NULL.
    } name;
    struct {
      Symbol *symbol;
      const Function *function;
      const Name *keywords; // Those of the last arguments.
      const char *module;   // "torch" or the like, if that precedes the dot and is no value.
      bool is_orphan;       // An unknown name precedes the dot, which is error enough.
    } call;
  };
} Ast;

// `count` expressions, one after another.
typedef struct {
  Ast *first, *last;
  int count;
} Expressions;

typedef enum {
  STATEMENT_DIM,         // subject = values
  STATEMENT_DYNAMIC_DIM, // subject = values
  STATEMENT_CONST,       // subject = values
  STATEMENT_TYPE,        // subject = type
  STATEMENT_INPUT,       // names: type[values] ~ draw
  STATEMENT_OUTPUT,      // names, and perhaps = values
  STATEMENT_DEF,         // subject(names) body; the values are the defaults
  STATEMENT_BIND,        // names = values
  STATEMENT_FOR,         // subject in range(values) body
  STATEMENT_RETURN,      // values
  STATEMENT_IF,          // values body; the prelude's alone
  STATEMENT_REQUIRE,     // values: a condition, a message and its fillings; the prelude's alone
  STATEMENT_BROKEN,      // It did not parse, and may have meant to bind the names.
} StatementKind;

struct Statement {
  StatementKind kind;
  Span span;
  Statement *next, *body;
  Name *subject, *type;
  Names names;
  Expressions values;
  Name *axes; // For each axis of an input, the name that stands alone there, or a NULL symbol.
  Expressions draw;
};

// Returns false if the text is so garbled that checking its statements would only add confusion.
// Otherwise each syntax error has left a broken statement.
bool parse(Symbols *symbols, const Source *source, bool is_prelude, Diagnostics *diagnostics,
           Statement **statements);

// The short name of the module that this spelling names, such as "np" for "jax.numpy", or NULL.
const char *module_named(const char *spelling);

// Adds a help line if the span holds something like "0,5".
void hint_decimal_comma(Diagnostics *diagnostics, Span span);
// Adds a help line if the span's line has a "//" in or before the span.
void hint_slash_comment(Diagnostics *diagnostics, Span span);
// Whether this "^" stands as in "2^n", "10^n" or "n^2".
bool looks_like_power(Span caret);

#endif
