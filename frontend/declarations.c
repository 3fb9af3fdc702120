// The top level of a program: its declarations, inputs and outputs.
#include "frontend/elaborator.h"

static void refuse_repeat(Elaborator *e, const Name *name, const Name *first, const char *what) {
  if (!first || first == name) return;
  e->span = name->span;
  if (report(e, "'%s' is already %s", name->symbol->text, what))
    diag_note(e->diagnostics, first->span, "the first one is here");
  abandon(e);
}

static Value new_dynamic_dim(Elaborator *e, const char *name, Value value) {
  int64_t tuned = as_integer(e, value, "a dynamic dim's default");
  as_extent(e, value, "a dynamic dim");
  ARRAY_PUSH(e->graph->arena, e->graph->dims, {name, tuned});
  ARRAY_PUSH(e->arena, e->tuned, tuned);
  return size_value(expr_dim(e->algebra, e->tuned.count - 1, name));
}

static void declare_constant(Elaborator *e, Statement *statement) {
  Symbol *symbol = statement->subject->symbol;
  resolve_statement(e, statement);
  Value value = as_known(*evaluate(e, statement->values));
  if (statement->kind != STATEMENT_CONST)
    as_size(e, value, "a dim");
  else if (!value.is_weak)
    fail(e, "a const must be a number, not %s; drop 'const' to bind it", describe(e, value));
  value = overridden_value(e, statement, value);
  if (statement->kind == STATEMENT_DYNAMIC_DIM) value = new_dynamic_dim(e, symbol->text, value);
  symbol->constant = arena_copy(e->arena, &value, sizeof value);
  set_top_slot(e, symbol, (Value){0});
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
  bool is_uniform = strcmp(draw.last->call.symbol->text, "_uniform") == 0;
  distribution.kind = is_uniform ? DRAW_UNIFORM : DRAW_NORMAL;
  resolve_expressions(e, draw);
  const Value *parameters = evaluate(e, draw)->items;
  for (int i = 0; i < 2; i++) {
    Value parameter = as_known(parameters[i]);
    if (parameter.kind == VALUE_SIZE)
      distribution.sizes[i] = parameter.size;
    else if (parameter.kind == VALUE_NUMBER)
      distribution.numbers[i] = scalar_cast(parameter.number, parameter.dtype, DTYPE_F64).real;
    else
      fail(e, "a distribution takes numbers or dims, not %s", describe(e, parameter));
  }
  return distribution;
}

// The name of the dim that stands alone as this axis and can take its value from data, or NULL.
static const char *free_dim(const Name *axis, const Expr *size) {
  const Statement *declaration = axis->symbol ? axis->symbol->declaration : NULL;
  if (!declaration) return NULL;
  bool is_free = declaration->kind == STATEMENT_DYNAMIC_DIM ||
                 (declaration->kind == STATEMENT_DIM && expr_is_constant(size));
  return is_free ? axis->symbol->text : NULL;
}

// A name for one of the axes of `...` that the program does not use.
static const char *leading_dim(Elaborator *e, int axis) {
  const char *name = arena_format(e->graph->arena, "leading_%d", axis);
  while (map_get(&e->symbols.by_text, name, strlen(name)))
    name = arena_format(e->graph->arena, "%s_", name);
  return name;
}

// The sizes that `...` stands for, in every input.
static const Value *ellipsis_sizes(Elaborator *e, Symbol *ellipsis) {
  enum { WITHOUT_DATA = 1024 };
  if (ellipsis->constant) return ellipsis->constant;
  const Value *given = ellipsis->override ? &ellipsis->override->value : NULL;
  Value *sizes = NEW_ARRAY(e->arena, Value, MAX_RANK);
  Value list = {.kind = VALUE_LIST, .count = given ? given->count : 1, .items = sizes};
  for (int i = 0; i < list.count; i++) {
    sizes[i] = given ? given->items[i] : integer_value(WITHOUT_DATA);
    if (e->bindings && e->bindings->rules.dynamic_ellipsis)
      sizes[i] = new_dynamic_dim(e, leading_dim(e, i), sizes[i]);
  }
  return ellipsis->constant = arena_copy(e->arena, &list, sizeof list);
}

static Shape read_shape(Elaborator *e, const Statement *statement, Input *input) {
  const Value *size = evaluate(e, statement->values);
  Shape shape = {0};
  int ellipses = 0;
  for (const Name *axis = statement->axes; axis; axis = axis->next, size++) {
    e->span = axis->span;
    ellipses += axis->is_variadic;
    if (ellipses > 1) fail(e, "a shape has only one '...'");
    const Value *sizes =
        axis->is_variadic ? ellipsis_sizes(e, axis->symbol) : &(Value){.count = 1, .items = size};
    for (int i = 0; i < sizes->count; i++) {
      int at = (int)shape.rank;
      insert_axis(e, &shape, at, as_extent(e, sizes->items[i], "a size"));
      input->axis_dims[at] = free_dim(axis, shape.sizes[at]);
      input->ellipsis_axes |= (unsigned)axis->is_variadic << at;
    }
  }
  return shape;
}

static void declare_inputs(Elaborator *e, Statement *statement) {
  resolve_statement(e, statement);
  DType dtype = resolve_type(e, statement->type)->dtype;
  const Symbol *type = statement->type->symbol;
  bool is_free = type->cast && !(type->override && type->override->is_define);
  Input input = {.type_name = is_free ? type->text : NULL};
  Shape shape = read_shape(e, statement, &input);
  input.distribution = read_distribution(e, statement->draw);
  for (const Name *name = statement->names.first; name; name = name->next) {
    refuse_repeat(e, name, name->symbol->input, "an input");
    name->symbol->input = name;
    input.name = name->symbol->text;
    input.span = name->span;
    e->slots.items[name->slot] = add_input(e, input, dtype, &shape);
  }
}

Value add_input(Elaborator *e, Input input, DType dtype, const Shape *shape) {
  Attributes as = blank_attributes();
  as.port = e->graph->inputs.count;
  e->span = input.span;
  input.node = add_node(e, OP_INPUT, dtype, shape, NULL, 0, &as);
  graph_name(e->graph, input.node, input.name);
  ARRAY_PUSH(e->graph->arena, e->graph->inputs, input);
  ARRAY_PUSH(e->arena, e->inputs, as_new_variable(e, tensor_value(input.node, dtype)));
  return ARRAY_LAST(e->inputs);
}

void add_output(Elaborator *e, const char *name, Span span, Value value) {
  ARRAY_PUSH(e->graph->arena, e->graph->outputs, {name, span, value.node});
  ARRAY_PUSH(e->arena, e->outputs, value);
}

static void declare_outputs(Elaborator *e, Statement *statement) {
  resolve_statement(e, statement);
  if (statement->values.count) execute(e, statement);
  for (const Name *name = statement->names.first; name; name = name->next) {
    Symbol *symbol = name->symbol;
    refuse_repeat(e, name, symbol->output, "an output");
    symbol->output = name;
    e->span = name->span;
    e->origin = NULL;
    Value value = as_tensor(e, read_name(e, symbol, name->slot, symbol->constant));
    add_output(e, symbol->text, name->span, value);
  }
}

static void read_defaults(Elaborator *e, Function *function, const Statement *definition) {
  resolve_expressions(e, definition->values);
  const Value *values = evaluate(e, definition->values);
  Value *fallback = function->defaults = NEW_ARRAY(e->arena, Value, function->parameter_count);
  for (const Name *parameter = function->parameters; parameter; parameter = parameter->next) {
    if (parameter->has_default) *fallback = *values++;
    if (parameter->is_variadic) *fallback = list_value(e, NULL, 0);
    fallback++;
  }
}

void define_function(Elaborator *e, Function *function, Statement *definition) {
  const Symbol *symbol = definition->subject->symbol;
  const char *dot = strchr(symbol->text, '.');
  *function = (Function){.name = dot ? dot + 1 : symbol->text,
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
}

static void declare_function(Elaborator *e, Statement *definition) {
  Function *function = NEW(e->arena, Function);
  define_function(e, function, definition);
  definition->subject->symbol->function = function;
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
  case STATEMENT_DEF: declare_function(e, statement); break;
  default: resolve_statement(e, statement); execute(e, statement);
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
  if (statement->kind <= STATEMENT_CONST && !subject->constant) subject->constant = &spoiled;
  if (statement->kind == STATEMENT_FOR) set_top_slot(e, subject, spoiled);
  for (const Name *name = statement->names.first; name; name = name->next)
    set_top_slot(e, name->symbol, spoiled);
  for (const Statement *inner = statement->body; inner; inner = inner->next) poison(e, inner);
}

bool run_program(Elaborator *e, Statement *program) {
  const Source *source = e->graph->source;
  Statement *last = &(Statement){.span = {source, 0, 0}};
  bool succeeded = true, has_output = false;
  e->tape.is_on = calls_grad(program) || (e->bindings && e->bindings->derivation);
  for (Statement *statement = program; statement; statement = statement->next) {
    if (e->is_exhausted || e->diagnostics->errors >= MAX_ERRORS) return false;
    last = statement;
    has_output |= statement->kind == STATEMENT_OUTPUT;
    if (attempt(e, elaborate_statement, statement)) continue;
    succeeded = false;
    poison(e, statement);
  }
  if (has_output || !succeeded) return succeeded && run_derivation(e, last);
  diag_error(e->diagnostics, last->span, "the program has no output");
  diag_help(e->diagnostics, "name its results, as in 'output y'");
  return false;
}
