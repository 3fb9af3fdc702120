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

// `f.x` is the rule for the gradient of the parameter `x`, if there is a function `f`.
static void attach_rule(Elaborator *e, const Symbol *rule) {
  const char *dot = strchr(rule->text, '.');
  if (!dot) return;
  Function *owner =
      symbol_of(&e->symbols, rule->text, (size_t)(dot - rule->text))->library_function;
  if (!owner) return;
  int place = parameter_place(owner, dot + 1);
  INVARIANT(place >= 0);
  if (!owner->rules) owner->rules = NEW_ARRAY(e->arena, const Function *, owner->parameter_count);
  owner->rules[place] = rule->library_function;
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
  for (Statement *each = definitions; each; each = each->next)
    attach_rule(e, each->subject->symbol);
  const Function *cast = symbol_of(&e->symbols, "_cast", strlen("_cast"))->library_function;
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
    ((Function *)e->casts[dtype])->rules = cast->rules;
  e->in_prelude = false;
  e->diagnostics = users;
}
