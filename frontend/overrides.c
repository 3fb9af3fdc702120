// A dim, const or type has the value that the program gives it, unless -D or an input's data says
// otherwise. Those two are collected, and checked against each other, before the program runs.
#include <stdlib.h>

#include "frontend/elaborator.h"

static Symbol *symbol_named(Elaborator *e, const char *name) {
  return symbol_of(&e->symbols, name, strlen(name));
}

// Reads a number as the language does, so 1_000, 0x10, -inf and 4*1024 all serve. It is unset if
// the text is no number. The text is parsed apart, so that it leaves no trace on the program.
static Value read_number(const Elaborator *e, const char *text) {
  // Most are a few digits, and need not wait for the library to be loaded again.
  enum { SAFE_DIGITS = 18 };
  size_t digits = strspn(text, "0123456789");
  if (*text > '0' && !text[digits] && digits <= SAFE_DIGITS)
    return integer_value(strtoll(text, NULL, 10));
  Arena *arena = arena_child(e->arena);
  Diagnostics unheard = {.arena = arena};
  const char *lines = arena_format(arena, "const value = %s\noutput value", text);
  Elaborator apart =
      new_elaborator(arena, source_new(arena, "-D", lines, strlen(lines)), NULL, &unheard);
  Value value = {0};
  if (!strpbrk(text, ";#\n") && elaborate(&apart)) value = *symbol_named(&apart, "value")->constant;
  arena_free(arena);
  return value;
}

static bool refuse_unknown(Elaborator *e, const Statement *program, const Define *define) {
  diag_fail(e->diagnostics, STATUS_USAGE, "-D %s=%s: %s has no dim, const or type named '%s'",
            define->name, define->value, e->graph->source->name, define->name);
  Text known = {.arena = e->arena};
  enum { LONGEST_LIST = 200 };
  for (const Statement *s = program; s && known.length < LONGEST_LIST; s = s->next)
    if (s->kind <= STATEMENT_TYPE)
      text_format(&known, "%s%s", known.length ? ", " : "", s->subject->symbol->text);
  if (known.length) diag_help(e->diagnostics, "it declares %s", text_string(&known));
  return false;
}

static bool apply_define(Elaborator *e, const Statement *program, const Define *define) {
  Symbol *symbol = symbol_named(e, define->name);
  if (!symbol->declaration) return symbol->is_excused || refuse_unknown(e, program, define);
  Override *override = NEW(e->arena, Override);
  override->authority = arena_format(e->arena, "-D %s=%s", define->name, define->value);
  override->is_define = true;
  StatementKind kind = symbol->declaration->kind;
  const char *wanted = NULL;
  if (kind == STATEMENT_TYPE) {
    override->cast = find_cast(e, symbol_named(e, define->value));
    if (!override->cast) wanted = "a type, so it takes a dtype such as f32 or bf16";
  } else {
    Value value = override->value = read_number(e, define->value);
    if (kind == STATEMENT_CONST && value.kind != VALUE_NUMBER)
      wanted = "a const, so it takes a number such as 0.5";
    else if (kind != STATEMENT_CONST && (!is_integer_number(value) || value.is_wrapped))
      wanted = "a dim, so it takes an integer of at most 64 bits";
  }
  if (wanted)
    return diag_fail(e->diagnostics, STATUS_USAGE, "%s: '%s' is %s", override->authority,
                     define->name, wanted);
  symbol->override = override;
  return true;
}

bool gather_overrides(Elaborator *e, const Statement *program) {
  const Bindings *bindings = e->bindings;
  if (!bindings) return true;
  for (int i = 0; i < bindings->define_count; i++)
    if (!apply_define(e, program, &bindings->defines[i])) return false;
  return bind_to_data(e, program);
}

Value overridden_value(Elaborator *e, const Statement *declaration, Value declared) {
  const Override *override = declaration->subject->symbol->override;
  if (!override) return declared;
  // A dim computed from dynamic ones must go on following them, whatever size today's data has.
  if (declared.kind == VALUE_SIZE && !override->is_define) return declared;
  if (declared.dtype != DTYPE_F64) return override->value;
  return apply(e, OP_MUL, (Value[]){override->value, real_value(1)}, 2);
}

const Function *overridden_type(const Symbol *symbol, const Function *declared) {
  return symbol->override ? symbol->override->cast : declared;
}
