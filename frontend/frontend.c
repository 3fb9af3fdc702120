// The top level of a program: its declarations, inputs and outputs. The prelude is elaborated
// first, by the same code.
#include "frontend/elaborator.h"

extern const char fusec_prelude[];

static void grow_slots(Elaborator *e) {
  while (e->slots.count < e->top_slots) ARRAY_PUSH(e->arena, e->slots, {0});
}

static void set_top_slot(Elaborator *e, Symbol *symbol, Value value) {
  int slot = top_slot(e, symbol);
  grow_slots(e);
  e->slots.items[slot] = value;
}

static void prepare(Elaborator *e, Statement *statement) {
  Work work = resolve_statement(e, statement);
  grow_slots(e);
  e->span = statement->span;
  check_work(e, work, 1);
}

static void refuse_repeat(Elaborator *e, const Name *name, const Name *first, const char *what) {
  if (!first || first == name) return;
  e->span = name->span;
  if (report(e, "'%s' is already %s", name->symbol->text, what))
    diag_note(e->diagnostics, first->span, "the first one is here");
  abandon(e);
}

static Value new_dynamic_dim(Elaborator *e, const Symbol *symbol, Value value) {
  int64_t tuned = as_integer(e, value, "a dynamic dim's default");
  as_extent(e, value, "a dynamic dim");
  ARRAY_PUSH(e->graph->arena, e->graph->dims, {symbol->text, tuned});
  ARRAY_PUSH(e->arena, e->tuned, tuned);
  return size_value(expr_dim(e->algebra, e->tuned.count - 1, symbol->text));
}

static void declare_constant(Elaborator *e, Statement *statement) {
  Symbol *symbol = statement->subject->symbol;
  prepare(e, statement);
  Value value = as_known(*evaluate(e, statement->values));
  if (statement->kind != STATEMENT_CONST)
    as_size(e, value, "a dim");
  else if (!value.is_weak)
    fail(e, "a const must be a number, not %s; drop 'const' to bind it", describe(e, value));
  value = overridden_value(e, statement, value);
  if (statement->kind == STATEMENT_DYNAMIC_DIM) value = new_dynamic_dim(e, symbol, value);
  symbol->constant = arena_copy(e->arena, &value, sizeof value);
  if (symbol->is_bound) set_top_slot(e, symbol, (Value){0});
}

static const Function *resolve_type(Elaborator *e, const Name *type) {
  const Function *cast = find_cast(e, type->symbol);
  if (cast) return cast;
  e->span = type->span;
  if (!type->symbol->is_excused && report(e, "unknown dtype '%s'", type->symbol->text)) {
    Text known = {.arena = e->arena};
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
      text_format(&known, "%s%s", dtype ? ", " : "", dtype_name(dtype));
    diag_help(e->diagnostics, "the dtypes are %s", text_string(&known));
  }
  abandon(e);
}

static void declare_type(Elaborator *e, const Statement *statement) {
  Symbol *symbol = statement->subject->symbol;
  symbol->function = symbol->cast = overridden_type(symbol, resolve_type(e, statement->type));
}

static Distribution read_distribution(Elaborator *e, Expressions draw) {
  Distribution distribution = {0};
  if (!draw.count) return distribution;
  Ast *call = draw.last;
  const char *name = call->call.symbol->text;
  e->span = call->span;
  if (strcmp(name, "uniform") != 0 && strcmp(name, "normal") != 0)
    fail(e, "unknown distribution '%s'; write uniform(low, high) or normal(mean, std)", name);
  distribution.kind = name[0] == 'u' ? DRAW_UNIFORM : DRAW_NORMAL;
  // Like a sign, it stands for a function that users cannot name.
  const char *hidden = arena_format(e->arena, "_%s", name);
  call->call.symbol = symbol_of(&e->symbols, hidden, strlen(hidden));
  call->kind = AST_SIGN;
  resolve_expressions(e, draw);
  grow_slots(e);
  const Value *parameters = evaluate(e, draw)->items;
  for (int i = 0; i < 2; i++) {
    Value parameter = as_known(parameters[i]);
    if (parameter.kind == VALUE_SIZE)
      distribution.sizes[i] = parameter.size;
    else if (parameter.kind == VALUE_NUMBER)
      distribution.numbers[i] = scalar_cast(parameter.number, parameter.dtype, DTYPE_F64).real;
    else
      fail(e, "%s takes numbers or dims, not %s", name, describe(e, parameter));
  }
  return distribution;
}

// The name of the dim that stands alone as this axis and can take its value from data, or NULL.
static const char *free_dim(const Name *axis, const Expr *size) {
  const Statement *declaration = axis->symbol ? axis->symbol->declaration : NULL;
  if (!declaration || axis->symbol->is_bound) return NULL;
  bool is_free = declaration->kind == STATEMENT_DYNAMIC_DIM ||
                 (declaration->kind == STATEMENT_DIM && expr_is_constant(size));
  return is_free ? axis->symbol->text : NULL;
}

static void declare_inputs(Elaborator *e, Statement *statement) {
  prepare(e, statement);
  DType dtype = resolve_type(e, statement->type)->dtype;
  const Value *sizes = evaluate(e, statement->values);
  Input input = {0};
  Shape shape = {0};
  for (const Name *axis = statement->axes; axis; axis = axis->next) {
    int at = (int)shape.rank;
    e->span = axis->span;
    insert_axis(e, &shape, at, as_extent(e, sizes[at], "a size"));
    input.axis_dims[at] = free_dim(axis, shape.sizes[at]);
  }
  input.distribution = read_distribution(e, statement->draw);
  for (const Name *name = statement->names.first; name; name = name->next) {
    refuse_repeat(e, name, name->symbol->input, "an input");
    name->symbol->input = name;
    Attributes as = blank_attributes();
    as.port = e->graph->inputs.count;
    input.name = name->symbol->text;
    input.span = e->span = name->span;
    input.node = add_node(e, OP_INPUT, dtype, &shape, NULL, 0, &as);
    graph_name(e->graph, input.node, input.name);
    ARRAY_PUSH(e->graph->arena, e->graph->inputs, input);
    e->slots.items[name->slot] = tensor_value(input.node, dtype);
  }
}

static void declare_outputs(Elaborator *e, Statement *statement) {
  prepare(e, statement);
  if (statement->values.count) execute(e, statement);
  for (const Name *name = statement->names.first; name; name = name->next) {
    Symbol *symbol = name->symbol;
    refuse_repeat(e, name, symbol->output, "an output");
    symbol->output = name;
    e->span = name->span;
    e->origin = NULL;
    Value value = as_tensor(e, read_name(e, symbol, name->slot, symbol->constant));
    ARRAY_PUSH(e->graph->arena, e->graph->outputs, {symbol->text, name->span, value.node});
  }
}

static void read_defaults(Elaborator *e, Function *function, const Statement *definition) {
  resolve_expressions(e, definition->values);
  grow_slots(e);
  const Value *values = evaluate(e, definition->values);
  Value *fallback = function->defaults = NEW_ARRAY(e->arena, Value, function->parameter_count);
  for (const Name *parameter = function->parameters; parameter; parameter = parameter->next) {
    if (parameter->has_default) *fallback = *values++;
    fallback++;
  }
}

static void define_function(Elaborator *e, Statement *definition) {
  Symbol *symbol = definition->subject->symbol;
  Function *function = NEW(e->arena, Function);
  *function = (Function){.name = symbol->text,
                         .parameters = definition->names.first,
                         .parameter_count = definition->names.count,
                         .is_library = e->in_prelude,
                         .body = definition->body};
  read_defaults(e, function, definition);
  resolve_function(e, function, definition);
  const Statement *last = definition->body;
  while (last && last->next) last = last->next;
  e->span = definition->subject->span;
  if (!last && e->in_prelude)
    bind_primitive(function);
  else if (!last || last->kind != STATEMENT_RETURN)
    fail(e, "'%s' gives no result; end its body with 'return'", symbol->text);
  *(e->in_prelude ? &symbol->library_function : &symbol->function) = function;
}

static void elaborate_statement(Elaborator *e, Statement *statement) {
  if (statement->kind <= STATEMENT_TYPE)
    refuse_repeat(e, statement->subject, statement->subject->symbol->declaration->subject,
                  "declared");
  switch (statement->kind) {
  case STATEMENT_DIM:
  case STATEMENT_DYNAMIC_DIM:
  case STATEMENT_CONST: declare_constant(e, statement); break;
  case STATEMENT_TYPE: declare_type(e, statement); break;
  case STATEMENT_INPUT: declare_inputs(e, statement); break;
  case STATEMENT_OUTPUT: declare_outputs(e, statement); break;
  case STATEMENT_DEF: define_function(e, statement); break;
  default: prepare(e, statement); execute(e, statement);
  }
}

// Spoils whatever a failed statement was to declare or bind, so that its uses stay silent.
static void poison(Elaborator *e, const Statement *statement) {
  static const Value spoiled = {.kind = VALUE_POISON};
  static const Function broken = {.is_broken = true};
  Symbol *subject = statement->subject ? statement->subject->symbol : NULL;
  if (subject) subject->is_excused = true;
  if (statement->kind == STATEMENT_DEF) {
    subject->function = &broken;
    return;
  }
  if (statement->kind <= STATEMENT_CONST) subject->constant = &spoiled;
  if (statement->kind == STATEMENT_FOR) set_top_slot(e, subject, spoiled);
  for (const Name *name = statement->names.first; name; name = name->next)
    set_top_slot(e, name->symbol, spoiled);
  for (const Statement *inner = statement->body; inner; inner = inner->next) poison(e, inner);
}

static void load_prelude(Elaborator *e) {
  Name *parameter = NEW(e->arena, Name);
  parameter->symbol = symbol_of(&e->symbols, "x", 1);
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    Function cast = {dtype_name(dtype),
                     parameter,
                     .parameter_count = 1,
                     .slot_count = 1,
                     .defaults = NEW(e->arena, Value),
                     .is_library = true,
                     .primitive = build_cast,
                     .dtype = dtype};
    e->casts[dtype] = arena_copy(e->arena, &cast, sizeof cast);
  }
  Diagnostics *users = e->diagnostics, own = {.arena = e->arena};
  e->diagnostics = &own;
  e->in_prelude = true;
  const Source *source = source_new(e->arena, "prelude.ex", fusec_prelude, strlen(fusec_prelude));
  Statement *statement;
  parse(&e->symbols, source, true, &own, &statement);
  for (; statement && !own.errors; statement = statement->next)
    attempt(e, define_function, statement);
  if (own.errors)
    invariant_broken(own.list.items[0].message, source->name, span_line(own.list.items[0].span));
  e->in_prelude = false;
  e->diagnostics = users;
  e->done = (Work){0};
}

// Returns whether every statement succeeded.
static bool elaborate_program(Elaborator *e, Statement *program) {
  const Source *source = e->graph->source;
  Span last = {source, 0, 0};
  bool succeeded = true, has_output = false;
  for (Statement *statement = program; statement; statement = statement->next) {
    if (e->is_exhausted || e->diagnostics->errors >= MAX_ERRORS) return false;
    last = statement->span;
    has_output |= statement->kind == STATEMENT_OUTPUT;
    if (attempt(e, elaborate_statement, statement)) continue;
    succeeded = false;
    poison(e, statement);
  }
  if (has_output || !succeeded) return succeeded;
  diag_error(e->diagnostics, last, "the program has no output");
  diag_help(e->diagnostics, "name its results, as in 'output y'");
  return false;
}

Graph *frontend_elaborate(Arena *arena, const Source *source, const Bindings *bindings,
                          Diagnostics *diagnostics) {
  Arena *scratch = arena_child(arena);
  Graph *graph = graph_new(arena, source);
  Elaborator e = {.arena = scratch,
                  .graph = graph,
                  .algebra = graph->algebra,
                  .diagnostics = diagnostics,
                  .symbols = {.arena = scratch, .text_arena = arena},
                  .key.arena = scratch};
  int earlier_errors = diagnostics->errors, earlier_count = diagnostics->list.count;
  load_prelude(&e);
  Statement *program;
  bool succeeded = parse(&e.symbols, source, false, diagnostics, &program) &&
                   gather_overrides(&e, program, bindings ? bindings : &(Bindings){0}) &&
                   elaborate_program(&e, program) && diagnostics->errors == earlier_errors;
  if (succeeded) warn_of_unused(&e);
  INVARIANT(succeeded || diagnostics->errors > earlier_errors);
  if (!succeeded) sort_diagnostics(scratch, diagnostics, earlier_count);
  if (diagnostics->errors >= MAX_ERRORS)
    diag_note(diagnostics, NOWHERE, "stopped after %d errors", MAX_ERRORS);
  arena_free(scratch);
  return succeeded ? graph : NULL;
}

static const char **declared_names(Arena *arena, const Source *source, StatementKind kind) {
  Symbols symbols = {.arena = arena_child(arena), .text_arena = arena};
  Diagnostics quiet = {.arena = symbols.arena};
  Statement *statement;
  bool parsed = parse(&symbols, source, false, &quiet, &statement) && !quiet.errors;
  ARRAY(const char *) names = {0};
  for (; statement; statement = statement->next) {
    if (statement->kind != kind) continue;
    if (statement->subject) ARRAY_PUSH(arena, names, statement->subject->symbol->text);
    for (const Name *name = statement->names.first; name; name = name->next)
      ARRAY_PUSH(arena, names, name->symbol->text);
  }
  ARRAY_PUSH(arena, names, NULL);
  arena_free(symbols.arena);
  return parsed ? names.items : NULL;
}

const char **frontend_input_names(Arena *arena, const Source *source, Diagnostics *diagnostics) {
  const char **names = declared_names(arena, source, STATEMENT_INPUT);
  // The caller will stop here, so this is the moment to report all that is wrong.
  if (!names) frontend_elaborate(arena, source, NULL, diagnostics);
  return names;
}

const char **frontend_type_names(Arena *arena, const Source *source) {
  return declared_names(arena, source, STATEMENT_TYPE);
}
