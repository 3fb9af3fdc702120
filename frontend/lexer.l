/* Tokens. The INITIAL state is the start of a statement, the one place where `dim`, `input` and
 * their kin are keywords. A character that only looks right is reported, and then read as what was
 * meant, so that the rest of the statement is still checked. */
%option reentrant bison-bridge bison-locations prefix="fusec_yy" extra-type="Parser *"
%option full ecs
%option 8bit never-interactive nodefault noyywrap noinput nounput noyyalloc noyyrealloc noyyfree
%s MIDDLE MEMBER

%{
#include <math.h>

#include "parser.h"

#define YYSTYPE FUSEC_YYSTYPE
#define YYLTYPE Span
#define YY_DECL static int scan(YYSTYPE *yylval_param, YYLTYPE *yylloc_param, void *yyscanner)
#define YY_FATAL_ERROR(message) invariant_broken(message, __FILE__, __LINE__)
#define YY_USER_ACTION                                                                             \
  *yylloc = (Span){yyextra->source, yyextra->offset, yyextra->offset + (uint32_t)yyleng};          \
  yyextra->offset = yylloc->end;

#define SYMBOL() (yyextra->is_survey ? NULL : symbol_of(yyextra->symbols, yytext, (size_t)yyleng))
#define NAMED() (yylval->symbol = SYMBOL(), T_NAME)
#define LITERAL(...) (yylval->value = __VA_ARGS__, T_LITERAL)
#define LOOKALIKE(what, meant, token) (report_lookalike(yyextra, *yylloc, what, meant), token)
#define IF(is_valid, token) ((is_valid) ? (token) : T_FUSEC_YYerror)
#define REFUSED(...) (syntax_error(yyextra, *yylloc, __VA_ARGS__), T_FUSEC_YYerror)
%}

wide_space  \xC2[\xA0\xAD]|\xE2\x80[\x80-\x8F\xAF]|\xE2\x81[\x9F\xA0]|\xE3\x80\x80|\xEF\xBB\xBF
blank       [ \t\f\v\x1A]|{wide_space}
name        [A-Za-z_][A-Za-z0-9_]*
then_name   {blank}+[A-Za-z_]
digits      [0-9]+(_[0-9]+)*
exponent    [eE][+-]?{digits}
integer     {digits}|0[xX](_?[0-9A-Fa-f])+|0[bB](_?[01])+
real        ({digits}\.{digits}?|\.{digits}){exponent}?|{digits}{exponent}
character   [\xC0-\xFF][\x80-\xBF]*
dash        \xE2\x80[\x90-\x95]|\xE2\x88\x92|\xEF\xBC\x8D
times       \xC3\x97|\xC2\xB7|\xE2\x88\x97|\xE2\x8B\x85
comment     "/*"([^*]|"*"+[^*/])*("*"+"/")?
quote       \xE2\x80[\x98-\x9F]|\xC2[\xAB\xBB]

%%

{blank}+|#.*                  ;
\n[ \t\n]*/"{"                ;
\n[ \t\n]*                    if (!yyextra->brackets.count) return T_END;
";"                           return yyextra->brackets.count ? ';' : T_END;

<MEMBER>{name}                return NAMED();
<INITIAL>dynamic/{then_name}  return T_DYNAMIC;
<INITIAL>dim/{then_name}      return T_DIM;
<INITIAL>const/{then_name}    return T_CONST;
<INITIAL>type/{then_name}     return T_TYPE;
<INITIAL>input/{then_name}    return T_INPUT;
<INITIAL>output/{then_name}   return T_OUTPUT;
<INITIAL>require              return yyextra->is_prelude ? T_REQUIRE : NAMED();
def                           return T_DEF;
return                        return T_RETURN;
for                           return T_FOR;
in                            return T_IN;
if                            return yyextra->is_prelude ? T_IF : T_FOREIGN;
else|and|or|not|import        return T_FOREIGN;

true|True                     return LITERAL(bool_value(true));
false|False                   return LITERAL(bool_value(false));
None                          return LITERAL((Value){.kind = VALUE_NONE});
inf                           return LITERAL(real_value(INFINITY));
nan                           return LITERAL(real_value(NAN));
pi                            return LITERAL(real_value(M_PI));
float\(["']\+?inf["']\)       return LITERAL(real_value(INFINITY));
float\(["']-inf["']\)         return LITERAL(real_value(-INFINITY));
float\(["']nan["']\)          return LITERAL(real_value(NAN));
{name}                        return NAMED();

{integer}                     return IF(read_integer(yyextra, *yylloc, &yylval->value), T_LITERAL);
{real}                        return LITERAL(read_real(yyextra, *yylloc));
({digits}|{real})[eE]{dash}{digits} {
                                return REFUSED("the exponent of '%.40s' has a typographic minus; "
                                               "write '-'", yytext);
                              }
({integer}|{real})[fFuUlL]    {
                                return REFUSED("a number takes no suffix; drop the '%c'",
                                               yytext[yyleng - 1]);
                              }
({integer}|{real}){name}      {
                                return REFUSED("'%.40s' is not a number; a product needs its '*'",
                                               yytext);
                              }
\"[^"\n]*\"|'[^'\n]*'         {
                                char *text = arena_string(yyextra->arena, yytext + 1, yyleng - 2);
                                yylval->value = (Value){.kind = VALUE_TEXT, .text = text};
                                return yyextra->is_prelude ? T_LITERAL : T_WORD;
                              }

"**"                          return T_POW;
"//"                          return T_FLOORDIV;
"<<"                          return T_SHL;
">>"                          return T_SHR;
"=="                          return T_EQ;
"!="                          return T_NE;
"<="                          return T_LE;
">="                          return T_GE;
"..."                         return T_ELLIPSIS;
[-+*/%@&|^~<>=,:{}.]          return yytext[0];
[(\[]                         return IF(open_bracket(yyextra, *yylloc), yytext[0]);
[)\]]                         close_bracket(yyextra); return yytext[0];

<INITIAL>"//".*               report_lookalike(yyextra, *yylloc, "a C comment", "#");
{comment}                     report_lookalike(yyextra, *yylloc, "a C comment", "#");
{dash}                        return LOOKALIKE("a typographic minus or dash", "-", '-');
{times}                       return LOOKALIKE("a typographic times sign", "*", '*');
\xC3\xB7                      return LOOKALIKE("a typographic division sign", "/", '/');
\xE2\x89\xA4|"=<"             return LOOKALIKE("not a comparison", "<=", T_LE);
\xE2\x89\xA5|"=>"             return LOOKALIKE("not a comparison", ">=", T_GE);
\xE2\x89\xA0|"<>"             return LOOKALIKE("not a comparison", "!=", T_NE);
\xE2\x80\xA6                  return LOOKALIKE("a typographic ellipsis", "...", T_ELLIPSIS);
\xEF\xBC\x8C                  return LOOKALIKE("a full-width comma", ",", ',');
\xEF\xBC\x9A                  return LOOKALIKE("a full-width colon", ":", ':');
\xEF\xBC\x9D                  return LOOKALIKE("a full-width equals sign", "=", '=');
\xEF\xBC\x88                  return REFUSED("'%s' is a full-width bracket; write '('", yytext);
\xEF\xBC\x89                  return REFUSED("'%s' is a full-width bracket; write ')'", yytext);
\xC2\xB2                      return REFUSED("'%s' is a superscript; write '** 2'", yytext);
\xCF\x80                      return LOOKALIKE("a Greek letter", "pi", LITERAL(real_value(M_PI)));
"```".*                       return REFUSED("this is Markdown's code fence; remove the line");
{quote}                       {
                                return REFUSED("'%s' is a typographic quote; remove it, since the "
                                               "language has no strings", yytext);
                              }
\x1B\[[0-9;]*m                return REFUSED("this is a terminal's colour code; remove it");
[\x00-\x08\x0E-\x1F\x7F]      return REFUSED("stray control character 0x%02X", yytext[0]);
{character}                   {
                                return REFUSED("'%s' may stand only in a comment; names and signs "
                                               "are ASCII", yytext);
                              }
"&&"|"||"|"->"                return T_FOREIGN;
([-+*/%@&|^]|"**"|"//")"="    return T_FOREIGN;
.                             return T_FOREIGN;

<<EOF>>                       {
                                *yylloc = (Span){yyextra->source, yyextra->offset, yyextra->offset};
                                return T_YYEOF;
                              }

%%

int fusec_yylex(YYSTYPE *value, Span *span, Parser *parser) {
  struct yyguts_t *yyg = parser->scanner;
  // The grammar has finished with a statement by the time that it asks for the next one's token.
  if (parser->current.ends_statement) {
    parser->is_broken = parser->spills_over;
    parser->spills_over = false;
  }
  int kind = scan(value, span, yyg);
  if (parser->is_abandoned || parser->diagnostics->errors >= MAX_ERRORS) return T_YYEOF;
  bool ends = kind == T_END || kind == '{' || kind == T_YYEOF;
  record_token(parser, (Token){*span, kind == T_NAME ? value->symbol : NULL, ends});
  BEGIN(ends || kind == T_DYNAMIC ? INITIAL : kind == '.' ? MEMBER : MIDDLE);
  return kind;
}

static bool is_sign(int kind) {
  switch (kind) {
  case T_EQ: case T_NE: case T_LE: case T_GE: case T_SHL: case T_SHR: case T_FLOORDIV: case T_POW:
    return true;
  default: return kind <= '~' && strchr("-+*/%@&|^<>[", kind);
  }
}

// The count errs low, leaving a doubtful token for the dry run to judge.
bool lexer_survey(Parser *parser) {
  struct yyguts_t *yyg = parser->scanner;
  Map defined = {0};
  YYSTYPE value;
  Span span, last = {0};
  bool is_negated = false;
  int operators = 0, blocks = 0, previous = T_END, first = T_END;
  for (int kind; (kind = scan(&value, &span, yyg)) != T_YYEOF; previous = kind, last = span) {
    if (previous == T_END || previous == '{') first = kind;
    bool follows_operand =
        previous == T_NAME || previous == T_LITERAL || previous == ')' || previous == ']';
    if (kind == '(' && previous == T_NAME) {
      const char *name = span.source->text + last.begin;
      if (first == T_DEF)
        *map_slot(parser->arena, &defined, name, last.end - last.begin) = parser;
      else if (first != T_FOR)
        operators += !map_get(&defined, name, last.end - last.begin);
    } else if (first != T_INPUT) {
      operators += follows_operand && is_sign(kind);
      operators += kind == T_NAME && is_negated;
    }
    is_negated = !follows_operand && (kind == '-' || kind == '~');
    blocks -= kind == '}';
    if (kind == '{') within_nesting(parser, blocks++, span);
    if (parser->is_abandoned) return false;
    if (operators > MAX_OPERATORS)
      return diag_error(parser->diagnostics, span,
                        "the program has more than 1,000,000 operators, which is the limit");
    BEGIN(kind == T_END || kind == '{' ? INITIAL : MIDDLE);
  }
  return true;
}

void lexer_start(Parser *parser) {
  yylex_init_extra(parser, &parser->scanner);
  yy_scan_bytes(parser->source->text, (int)parser->source->length, parser->scanner);
}

void *yyalloc(size_t bytes, void *scanner) {
  return arena_alloc(yyget_extra(scanner)->arena, bytes);
}
void yyfree(void *memory, void *scanner) {}
// The whole text is in one buffer, which never grows.
void *yyrealloc(void *memory, size_t bytes, void *scanner) { UNREACHABLE(); }
