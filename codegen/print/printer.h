#ifndef FUSEC_CODEGEN_PRINT_PRINTER_H
#define FUSEC_CODEGEN_PRINT_PRINTER_H

#include "codegen/print/print.h"

// How loosely an expression's outermost operator binds.
typedef enum { PRIMARY, UNARY, MULTIPLICATIVE, ADDITIVE, LOOSER, CONDITIONAL } Precedence;

typedef struct {
  const char *text;
  Precedence precedence;
} Phrase;

typedef struct Printer Printer;

// All that differs between the two languages.
typedef struct {
  const char *value_types[DTYPE_COUNT], *element_types[DTYPE_COUNT];
  Phrase (*literal)(Printer *printer, DType type, const char *number);
  const char *(*loop_pragma)(Printer *printer, const Instruction *loop);
  // What comes before a kernel's name, and what after it, down to the first of its own lines.
  const char *(*kernel_head)(Printer *printer, bool internal);
  void (*open_kernel)(Printer *printer, const Instruction *kernel);
  const char *(*how_to_launch)(Printer *printer);
} Dialect;

extern const Dialect cuda_dialect, c_dialect;

struct Printer {
  Arena *arena;
  const char *const *dim_names;
  bool *dims_used;
  Kir *kir; // NULL while only sizes are printed.
  const Dialect *dialect;
  const Plan *plan;
  const Launch *launch;
  Helpers *helpers;
  Text *out;
  bool wide;        // Indices have 64 bits.
  const char *lane; // Its counter's name.
  Phrase *phrases;  // By instruction: how to refer to it.
  bool *inlined;    // By instruction: it is written where it is used.
  SourceMap map;    // Of `out`.
  Map names;
  ARRAY(struct Name *) in_scope;
};

#define FORMAT(printer, ...) arena_format((printer)->arena, __VA_ARGS__)

static inline const char *index_type(const Printer *printer) {
  return printer->wide ? "long long" : "int";
}

// The text, in brackets if it binds more loosely than `loosest`.
static inline const char *bracketed(const Printer *printer, Phrase phrase, Precedence loosest) {
  return phrase.precedence > loosest ? FORMAT(printer, "(%s)", phrase.text) : phrase.text;
}

// In names.c. A legal identifier, as like the wanted one as can be, that nothing in scope has.
const char *fresh_name(Printer *printer, const char *wanted);
// Frees all but the first `count` names in scope.
void end_scope(Printer *printer, int count);

// In indices.c.
// One lane of a CPU's vector.
const char *lane_text(const Printer *printer, const Instruction *vector, const char *lane);
Phrase index_phrase(const Printer *printer, const Expr *index);
// "i < 7"
const char *test_text(const Printer *printer, const Expr *test);

// In literals.c.
const char *number_text(const Printer *printer, DType type, Scalar constant);

// In inlining.c. Fills in `inlined`.
void choose_inlined(Printer *printer);
// Whether it is so short and so constant that any number of users may repeat it.
bool is_trivial(const Instruction *instruction);

// In source_map.c. The statement that is about to be printed evaluates this instruction.
void mark_source(Printer *printer, const Instruction *instruction);
// The text of the marks from `first` on is about to be copied to the end of `out`.
void shift_marks(Printer *printer, int first);

// In comments.c.
void put_wrapped(Text *out, const char *words);
void put_operands(const Printer *printer, const Instruction *kernel);

#endif
