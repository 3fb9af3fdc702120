// The prelude, parsed and resolved as a program is, and the casts, one for each dtype.
#include "frontend/elaborator.h"

extern const char fusec_prelude[];

static void add_casts(Elaborator *e) {
  Name *parameter = NEW(e->arena, Name);
  parameter->symbol = symbol_of(&e->symbols, "x", 1);
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    Function cast = {.name = dtype_name(dtype),
                     .parameters = parameter,
                     .parameter_count = 1,
                     .slot_count = 1,
                     .defaults = NEW(e->arena, Value),
                     .is_library = true,
                     .primitive = build_cast,
                     .dtype = dtype};
    e->casts[dtype] = arena_copy(e->arena, &cast, sizeof cast);
  }
}

static void define_library_function(Elaborator *e, Statement *definition) {
  define_function(e, definition->subject->symbol->library_function, definition);
}

void load_library(Elaborator *e) {
  add_casts(e);
  Diagnostics *users = e->diagnostics, own = {.arena = e->arena};
  e->diagnostics = &own;
  e->in_prelude = true;
  const Source *source = source_new(e->arena, "prelude.ex", fusec_prelude, strlen(fusec_prelude));
  Statement *definitions;
  parse(&e->symbols, source, true, &own, &definitions);
  // A function may call one that is defined below it.
  for (Statement *each = definitions; each && !own.errors; each = each->next) {
    Symbol *symbol = each->subject->symbol;
    if (symbol->library_function) diag_error(&own, NOWHERE, "'%s' is defined twice", symbol->text);
    symbol->library_function = NEW(e->arena, Function);
  }
  for (Statement *each = definitions; each && !own.errors; each = each->next)
    attempt(e, define_library_function, each);
  if (own.errors) invariant_broken(own.list.items[0].message, __FILE__, __LINE__);
  e->in_prelude = false;
  e->diagnostics = users;
}
