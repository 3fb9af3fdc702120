// A program uses a few of the prelude's functions, and only those are parsed. Each starts a line
// with "def" and runs to the next one, so a glance at the text is enough to find them all.
#include "frontend/elaborator.h"

extern const char fusec_prelude[];

static const char MARK[] = "\ndef ";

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

static void index_prelude(Elaborator *e) {
  for (const char *at = strstr(fusec_prelude, MARK); at; at = strstr(at + 1, MARK)) {
    const char *name = at + strlen(MARK);
    symbol_of(&e->symbols, name, strcspn(name, "("))->library_text = at + 1;
  }
}

static Statement *parse_definition(Elaborator *e, const char *text) {
  const char *end = strstr(text, MARK);
  const Source *source =
      source_new(e->arena, "prelude.ex", text, end ? (size_t)(end - text) : strlen(text));
  Statement *definition;
  parse(&e->symbols, source, true, e->diagnostics, &definition);
  return definition;
}

static void define_library_function(Elaborator *e, Statement *definition) {
  define_function(e, definition->subject->symbol->library_function, definition);
}

void load_library(Elaborator *e) {
  add_casts(e);
  index_prelude(e);
  Diagnostics *users = e->diagnostics, own = {.arena = e->arena};
  e->diagnostics = &own;
  e->in_prelude = true;
  ARRAY(Statement *) definitions = {0};
  // The list grows as each function's own calls are parsed.
  for (int i = 0; i < e->symbols.called.count; i++) {
    Symbol *symbol = e->symbols.called.items[i];
    if (!symbol->library_text) continue;
    symbol->library_function = NEW(e->arena, Function);
    ARRAY_PUSH(e->arena, definitions, parse_definition(e, symbol->library_text));
  }
  ARRAY_EACH (definition, definitions)
    if (!own.errors) attempt(e, define_library_function, *definition);
  if (own.errors) invariant_broken(own.list.items[0].message, __FILE__, __LINE__);
  e->in_prelude = false;
  e->diagnostics = users;
}
