#include "frontend/declared.h"

#include <inttypes.h>

#include "frontend/elaborator.h"

static const char *value_of(Arena *arena, const Elaborator *e, const Symbol *symbol) {
  if (symbol->declaration->kind == STATEMENT_TYPE) return dtype_name(symbol->cast->dtype);
  ARRAY_EACH (dim, e->graph->dims)
    if (dim->name == symbol->text) return arena_format(arena, "%" PRId64, dim->tuned);
  if (!is_integer_number(*symbol->constant)) return NULL;
  return arena_format(arena, "%" PRId64, symbol->constant->number.integer);
}

bool frontend_declared(Arena *arena, const Source *source, const Bindings *bindings,
                       DeclaredNames *declared) {
  Arena *scratch = arena_child(arena);
  Diagnostics unheard = {.arena = scratch};
  Symbols symbols = {.arena = scratch, .text_arena = arena};
  Statement *statement;
  bool parsed = parse(&symbols, source, false, &unheard, &statement) && !unheard.errors;
  Elaborator e = new_elaborator(scratch, source, bindings, &unheard);
  bool has_values = parsed && elaborate(&e);
  for (; parsed && statement; statement = statement->next) {
    if (statement->kind > STATEMENT_TYPE || statement->kind == STATEMENT_CONST) continue;
    const char *name = statement->subject->symbol->text;
    ARRAY_PUSH(
        arena, *declared,
        {name, statement->span, statement->kind == STATEMENT_TYPE,
         has_values ? value_of(arena, &e, symbol_of(&e.symbols, name, strlen(name))) : NULL});
  }
  arena_free(scratch);
  return parsed;
}
