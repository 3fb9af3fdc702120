/* The grammar. A statement joins its block as soon as it is read, so recovery from a syntax error
 * loses only the statement that held it. */
%require "3.6"
%define api.pure full
%define api.prefix {fusec_yy}
%define api.token.prefix {T_}
%define api.location.type {Span}
%define parse.error custom
%define lr.default-reduction consistent
%locations
%param {Parser *parser}
%expect 0

%code requires {
#include "frontend/syntax.h"
}

%code provides {
int fusec_yylex(FUSEC_YYSTYPE *value, Span *span, Parser *parser);
}

%code {
#include <string.h>

#define YYMALLOC(bytes) arena_alloc(parser->arena, bytes)
#define YYFREE(memory) ((void)0)
#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
  ((whole) = (Span){parser->source, (count) ? YYRHSLOC(parts, 1).begin : YYRHSLOC(parts, 0).end,   \
                    YYRHSLOC(parts, count).end})

#define ADD(KIND, ...) add_statement(parser, (Statement){.kind = STATEMENT_##KIND, __VA_ARGS__})
#define JOIN(head, tail) append_expressions(head, tail)
#define SLICE(a, b, c, span) new_group(parser, AST_SLICE, JOIN(JOIN(a, b), c), span)
#define BINARY(function, a, b, span) new_sign(parser, function, JOIN(a, b), span)
#define MARKER(which, span) new_literal(parser, (Value){.kind = (which)}, span)
#define PRELUDE_ONLY(span, message)                                                                \
  if (!parser->is_prelude) {                                                                       \
    syntax_error(parser, span, message);                                                           \
    parser->is_garbled = true;                                                                     \
  }

static void yyerror(const Span *span, Parser *parser, const char *message);
}

%union {
  Symbol *symbol;
  Value value;
  Name *name;
  Names names;
  Expressions expressions;
  Labelled labelled;
  Statement *statement;
}

%token <symbol> NAME "a name"
%token <value> LITERAL "a number" WORD "a quoted word"
%token END "the end of the statement"
%token DYNAMIC DIM "'dim'" CONST TYPE INPUT OUTPUT DEF RETURN FOR IN "'in'" IF REQUIRE
%token ELLIPSIS FOREIGN ';'

%nonassoc EQ NE '<' LE '>' GE
%left '|'
%left '^'
%left '&'
%left SHL SHR
%left '+' '-'
%left '*' '/' FLOORDIV '%' '@'
%precedence UNARY '~'
%right POW
%precedence '[' '.'

%type <name> name function dtype
%type <names> names name_list
%type <expressions> expression values value_list bound subscript subscripts draw
%type <expressions> item items item_list setting axis
%type <labelled> arguments keywords parameters parameter_list parameter axes axis_list
%type <statement> block

%%

statements:
  statement
| statements END { yyerrok; } statement
;

block: '{' { open_block(parser, @1); yyerrok; } statements '}' { $$ = close_block(parser); } ;

statement:
  %empty
| DIM name '=' expression          { ADD(DIM, @$, .subject = $2, .values = $4); }
| DYNAMIC DIM name '=' expression  { ADD(DYNAMIC_DIM, @$, .subject = $3, .values = $5); }
| CONST name '=' expression        { ADD(CONST, @$, .subject = $2, .values = $4); }
| TYPE name '=' dtype              { ADD(TYPE, @$, .subject = $2, .type = $4); }
| INPUT names ':' dtype axes draw  { ADD(INPUT, @$, .names = $2, .type = $4, .values = $5.values,
                                         .axes = $5.names.first, .draw = $6); }
| OUTPUT names                     { ADD(OUTPUT, @$, .names = $2); }
| OUTPUT names '=' values          { ADD(OUTPUT, @$, .names = $2, .values = $4); }
| names '=' values                 { ADD(BIND, @$, .names = $1, .values = $3); }
| RETURN values                    { ADD(RETURN, @$, .values = $2); }
| REQUIRE values                   { ADD(REQUIRE, @$, .values = $2); }
| IF expression block              { ADD(IF, @$, .values = $2, .body = $3); }
| FOR name IN name '(' values ')' block
    {
      if (strcmp($4->symbol->text, "range") != 0 || $6.count != 1) {
        diag_error(parser->diagnostics, @4, "a loop runs over range(n), with one argument");
        parser->is_garbled = true;
      }
      ADD(FOR, @$, .subject = $2, .values = $6, .body = $8);
    }
| DEF function '(' parameters ')' block
    { ADD(DEF, @$, .subject = $2, .names = $4.names, .values = $4.values, .body = $6); }
| DEF function '(' parameters ')' '=' values
    {
      open_block(parser, @6);
      ADD(RETURN, @7, .values = $7);
      Statement *body = close_block(parser);
      ADD(DEF, @$, .subject = $2, .names = $4.names, .values = $4.values, .body = body);
    }
| DEF function '(' parameters ')' '=' ELLIPSIS
    { ADD(DEF, @$, .subject = $2, .names = $4.names, .values = $4.values); }
| error                            { add_broken_statement(parser); }
| error block                      { parser->is_garbled = true; }
;

comma: %empty | ',' ;

name: NAME { $$ = new_name(parser, $1, @1); } ;
function:
  name
| name '.' name                    { PRELUDE_ONLY(@2, "a function's name has no '.'");
                                     $$ = join_names(parser, $1, $3); }
;
dtype:
  name
| name '.' name                    { $$ = module_named($1->symbol->text)
                                              ? $3 : join_names(parser, $1, $3); }
;
names: name_list comma ;
name_list:
  name                             { $$ = append_name((Names){0}, $1); }
| name_list ',' name               { $$ = append_name($1, $3); }
;

parameters:
  %empty                           { $$ = (Labelled){0}; }
| parameter_list comma
;
parameter_list:
  parameter
| parameter_list ',' parameter     { $$.values = JOIN($1.values, $3.values);
                                     $$.names = append_name($1.names, $3.names.first); }
;
parameter:
  name                             { $$ = (Labelled){.names = append_name((Names){0}, $1)}; }
| name '=' expression              { $1->has_default = true;
                                     $$ = (Labelled){$3, append_name((Names){0}, $1)}; }
| '*' name                         { PRELUDE_ONLY(@1, "a def names each parameter; pass a list");
                                     $2->is_variadic = true;
                                     $$ = (Labelled){.names = append_name((Names){0}, $2)}; }
| '*' ',' parameter                { PRELUDE_ONLY(@1, "a def takes no '*'; drop it");
                                     $3.names.first->is_keyword_only = true;
                                     $$ = $3; }
;

axes:
  %empty                           { $$ = (Labelled){0}; }
| '[' ']'                          { $$ = (Labelled){0}; }
| '[' axis_list comma ']'          { $$ = $2; }
;
axis_list:
  axis                             { $$ = append_axis(parser, (Labelled){0}, $1); }
| axis_list ',' axis               { $$ = append_axis(parser, $1, $3); }
;
axis:
  expression
| ELLIPSIS                         { $$ = MARKER(VALUE_ELLIPSIS, @1); }
;

draw:
  %empty                           { $$ = (Expressions){0}; }
| '~' name '(' arguments ')'       { $$ = new_draw(parser, $2, $4); }
;

values: value_list comma ;
value_list:
  expression
| value_list ',' expression        { $$ = JOIN($1, $3); }
;

item:
  expression
| '*' expression                   { $$ = new_group(parser, AST_SPREAD, $2, @$); }
;
items: item_list comma ;
item_list:
  item
| item_list ',' item               { $$ = JOIN($1, $3); }
;

arguments:
  %empty                           { $$ = (Labelled){0}; }
| items                            { $$ = (Labelled){.values = $1}; }
| keywords comma
| item_list ',' keywords comma     { $$ = (Labelled){JOIN($1, $3.values), $3.names}; }
;
keywords:
  name '=' setting                 { $$ = (Labelled){$3, append_name((Names){0}, $1)}; }
| keywords ',' name '=' setting    { $$ = (Labelled){JOIN($1.values, $5),
                                                     append_name($1.names, $3)}; }
;
setting:
  expression
| WORD                             { $$ = new_literal(parser, $1, @1); }
;

expression:
  LITERAL                          { $$ = new_literal(parser, $1, @1); }
| NAME                             { $$ = new_reference(parser, $1, @1); }
| NAME '(' arguments ')'           { $$ = new_call(parser, $1, $3, @$); }
| expression '.' name              { $$ = new_attribute(parser, $1, $3); }
| expression '.' name '(' arguments ')'
                                   { $$ = new_method(parser, $1, $3, $5, @$); }
| '(' expression ')'               { $$ = $2; }
| '(' ')'                          { $$ = new_group(parser, AST_LIST, (Expressions){0}, @$); }
| '(' item ',' ')'                 { $$ = new_group(parser, AST_LIST, $2, @$); }
| '(' item ',' items ')'           { $$ = new_group(parser, AST_LIST, JOIN($2, $4), @$); }
| '[' ']'                          { $$ = new_group(parser, AST_LIST, (Expressions){0}, @$); }
| '[' items ']'                    { $$ = new_group(parser, AST_LIST, $2, @$); }
| expression '[' subscripts comma ']'
    {
      Span brackets = {@2.source, @2.begin, @5.end};
      $$ = BINARY("_index", $1, new_group(parser, AST_LIST, $3, brackets), brackets);
    }
| '-' expression %prec UNARY       { $$ = new_negation(parser, $2, @1); }
| '+' expression %prec UNARY       { $$ = $2; }
| '~' expression                   { $$ = new_sign(parser, "_not", $2, @1); }
| expression POW expression        { $$ = BINARY("pow", $1, $3, @2); }
| expression '*' expression        { $$ = BINARY("_mul", $1, $3, @2); }
| expression '/' expression        { $$ = BINARY("_div", $1, $3, @2); }
| expression FLOORDIV expression   { $$ = BINARY("_floordiv", $1, $3, @2); }
| expression '%' expression        { $$ = BINARY("_mod", $1, $3, @2); }
| expression '@' expression        { $$ = BINARY("matmul", $1, $3, @2); }
| expression '+' expression        { $$ = BINARY("_add", $1, $3, @2); }
| expression '-' expression        { $$ = BINARY("_sub", $1, $3, @2); }
| expression SHL expression        { $$ = BINARY("_shl", $1, $3, @2); }
| expression SHR expression        { $$ = BINARY("_shr", $1, $3, @2); }
| expression '&' expression        { $$ = BINARY("_and", $1, $3, @2); }
| expression '^' expression        { $$ = BINARY("_xor", $1, $3, @2); }
| expression '|' expression        { $$ = BINARY("_or", $1, $3, @2); }
| expression EQ expression         { $$ = BINARY("_eq", $1, $3, @2); }
| expression NE expression         { $$ = BINARY("_ne", $1, $3, @2); }
| expression '<' expression        { $$ = BINARY("_lt", $1, $3, @2); }
| expression LE expression         { $$ = BINARY("_le", $1, $3, @2); }
| expression '>' expression        { $$ = BINARY("_gt", $1, $3, @2); }
| expression GE expression         { $$ = BINARY("_ge", $1, $3, @2); }
;

subscripts:
  subscript
| subscripts ',' subscript         { $$ = JOIN($1, $3); }
;
subscript:
  expression
| ELLIPSIS                         { $$ = MARKER(VALUE_ELLIPSIS, @1); }
| bound ':' bound                  { $$ = SLICE($1, $3, MARKER(VALUE_NONE, @$), @$); }
| bound ':' bound ':' bound        { $$ = SLICE($1, $3, $5, @$); }
;
bound:
  %empty                           { $$ = MARKER(VALUE_NONE, @$); }
| expression
;

%%

// Says what was expected only where that is short and telling.
static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser) {
  yysymbol_kind_t kinds[YYNTOKENS];
  int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
  Text expected = {.arena = parser->arena};
  for (int i = 0; count <= 4 && i < count; i++)
    if (kinds[i] != YYSYMBOL_YYEOF && yysymbol_name(kinds[i])[1] != '.' &&
        yysymbol_name(kinds[i])[1] != '}')
      text_format(&expected, "%s%s", expected.length ? " or " : "", yysymbol_name(kinds[i]));
  for (int i = 0; count > 4 && i < count; i++)
    if (kinds[i] == YYSYMBOL_LITERAL) text_put(&expected, "an expression");
  report_unexpected(parser, expected.length ? text_string(&expected) : NULL);
  return 0;
}

// Bison calls this only when its stack is full.
static void yyerror(const Span *span, Parser *parser, const char *message) {
  syntax_error(parser, *span, "signs nest more than %d deep here, which is the limit", YYMAXDEPTH);
}
