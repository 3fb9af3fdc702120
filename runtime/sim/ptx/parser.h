// The parser reads tokens straight into instructions, with no tree between. A function is kept as
// the place of its first token, and is parsed afresh wherever it is called.
#ifndef FUSEC_RUNTIME_SIM_PTX_PARSER_H
#define FUSEC_RUNTIME_SIM_PTX_PARSER_H

#include "runtime/sim/ptx/program.h"
#include "support/map.h"

// The text is empty at the end of the module.
typedef struct {
  const char *text;
  int line;
} Token;

typedef enum { SYMBOL_REGISTER, SYMBOL_VARIABLE, SYMBOL_LABEL, SYMBOL_FUNCTION } SymbolKind;

typedef struct {
  SymbolKind kind;
  const Token *declaration;
  int index; // A label's instruction, or a register's number.
  int count; // Of the registers that %r<count> declares.
  Space space;
  bool is_extern, is_being_inlined;
  uint64_t address;
  uint32_t bytes, alignment;
  const Type *type;
} Symbol;

typedef struct Scope {
  Map symbols;
  const struct Scope *outer;
} Scope;

typedef struct {
  Arena *arena, *scratch;
  const Target *target;
  Program *program;
  const Token *token;
  Scope *module, *scope;
  Map mnemonics; // To the instruction that each decodes to.

  // For the kernel being parsed. Until flow_finish, its slots are numbered as they first appear.
  Kernel *kernel;
  Map fixed_slots, shared_addresses;
  int carry_slot, frame_top, source_line;

  char *error;
  jmp_buf escape;
} Parser;

// lexer.c
const Token *lex(Arena *arena, const char *text);
_Noreturn void parse_error(Parser *parser, const char *format, ...) PRINTF_LIKE(2);
bool at(const Parser *parser, const char *text);
bool accept(Parser *parser, const char *text);
void expect(Parser *parser, const char *text);
const char *next_token(Parser *parser);
void skip_line(Parser *parser);
void skip_past(Parser *parser, const char *text);
bool at_number(const Parser *parser);
uint64_t parse_literal(Parser *parser, const Type *type);
uint32_t parse_count(Parser *parser);

// mnemonic.c
const Type *type_named(const char *name);
Instruction decode_mnemonic(Parser *parser, const char *mnemonic);

// symbols.c
void open_scope(Parser *parser, const Scope *outer);
void declare(Parser *parser, const char *name, Symbol *symbol);
Symbol *look_up(const Scope *scope, const char *name);
Symbol *parse_variable(Parser *parser, Space space);
void parse_registers(Parser *parser);
uint32_t place_after(Parser *parser, int *top, const Symbol *variable);
uint64_t variable_address(Parser *parser, const Symbol *variable);
int new_slot(Parser *parser);
int literal_slot(Parser *parser, uint64_t bits);
int named_slot(Parser *parser, const char *name);

// body.c
void parse_kernel_body(Parser *parser);

// flow.c
void flow_finish(Arena *scratch, Kernel *kernel);

#endif
