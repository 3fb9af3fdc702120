// Reverse-mode differentiation. A sweep goes back along the tape, and calls the derivative of each
// entry's function. That is a function too, so at the top level it is one operator, it goes on the
// tape, and it has a derivative in turn.
//
// A derivative takes each parameter's gradient from its rule in the prelude. Where there is none,
// it replays the function's body onto the tape and sweeps that.
#include "frontend/elaborator.h"

enum { HIGHEST_ORDER = 8 };

// A derivative's arguments are its function's, and then these. Its result is a list that has a
// gradient or None for each leaf of the function's arguments, as WANTED has a flag.
enum { RESULT, DY, WANTED, RANDOM_CALLS, EXTRA_ARGUMENTS };

static const Value none = {.kind = VALUE_NONE};

static Value call_named(Elaborator *e, const Ast *site, const char *name, const Value *args) {
  const Symbol *symbol = map_get_string(&e->symbols.by_text, name);
  return call_with(e, symbol->library_function, site, args);
}

static const Function *derivative_of(Elaborator *e, const Function *function);

// The variables from `first` on.
typedef struct {
  Arena *arena;
  int first;
  bool *is_active; // It depends on a source.
  Value *gradients;
} Sweep;

static bool is_active(const Sweep *sweep, Value leaf) {
  return variable_of_leaf(leaf) >= sweep->first && sweep->is_active[leaf.variable - sweep->first];
}

static Value gradient_of(const Sweep *sweep, Value leaf) {
  if (!is_active(sweep, leaf)) return none;
  Value gradient = sweep->gradients[leaf.variable - sweep->first];
  return gradient.kind == VALUE_UNSET ? none : gradient;
}

static void accumulate(Elaborator *e, Sweep *sweep, const Ast *site, Value leaf, Value gradient) {
  if (!is_given(gradient) || !is_active(sweep, leaf)) return;
  Value earlier = gradient_of(sweep, leaf);
  sweep->gradients[leaf.variable - sweep->first] =
      is_given(earlier) ? call_named(e, site, "_accumulate", (Value[]){earlier, gradient})
                        : gradient;
}

// The arguments' tensors and numbers, out of their lists.
static const Value *leaves_of(Arena *arena, const Value *args, int count, int *total) {
  *total = 0;
  for (int i = 0; i < count; i++) *total += leaf_count(args[i]);
  Value *leaves = NEW_ARRAY(arena, Value, *total), *next = leaves;
  for (int i = 0; i < count; i++)
    for (int j = 0; j < leaf_count(args[i]); j++) *next++ = leaf_of(args[i], j);
  return leaves;
}

static void mark_active(Elaborator *e, Sweep *sweep, const TapeEntry *entry) {
  bool depends = false;
  for (const Value *arg = entry->args; arg < entry->args + entry->function->parameter_count; arg++)
    for (int i = 0; i < leaf_count(*arg); i++, e->done.steps += !e->operation)
      depends |= is_active(sweep, leaf_of(*arg, i));
  for (int i = 0; depends && i < leaf_count(entry->result); i++) {
    int variable = variable_of_leaf(leaf_of(entry->result, i));
    if (variable >= entry->first_variable) sweep->is_active[variable - sweep->first] = true;
  }
}

// The gradient of the entry's result, in the result's form, or None if nothing has reached it.
static Value incoming(Elaborator *e, const Sweep *sweep, const TapeEntry *entry) {
  if (entry->result.kind != VALUE_LIST) return gradient_of(sweep, entry->result);
  Value *items = NEW_ARRAY(sweep->arena, Value, entry->result.count);
  bool is_reached = false;
  for (int i = 0; i < entry->result.count; i++) {
    Value item = entry->result.items[i];
    items[i] = variable_of_leaf(item) >= entry->first_variable ? gradient_of(sweep, item) : none;
    is_reached |= is_given(items[i]);
  }
  return is_reached ? list_value(e, items, entry->result.count) : none;
}

static void pass_back(Elaborator *e, Sweep *sweep, TapeEntry entry) {
  Value dy = incoming(e, sweep, &entry);
  if (!is_given(dy)) return;
  int count = entry.function->parameter_count, total;
  const Value *leaves = leaves_of(sweep->arena, entry.args, count, &total);
  Value *wanted = NEW_ARRAY(sweep->arena, Value, total);
  bool wants_any = false;
  for (int i = 0; i < total; i++) {
    wanted[i] = bool_value(is_active(sweep, leaves[i]));
    wants_any |= is_active(sweep, leaves[i]);
  }
  if (!wants_any) return;

  Value *args = NEW_ARRAY(sweep->arena, Value, count + EXTRA_ARGUMENTS);
  memcpy(args, entry.args, sizeof(Value) * (size_t)count);
  args[count + RESULT] = entry.result;
  args[count + DY] = dy;
  args[count + WANTED] = list_value(e, wanted, total);
  args[count + RANDOM_CALLS] = integer_value(entry.random_calls);
  if (!e->operation) e->span = entry.site->span;
  Value gradients = call_with(e, derivative_of(e, entry.function), entry.site, args);
  for (int i = 0; i < total; i++) accumulate(e, sweep, entry.site, leaves[i], gradients.items[i]);
}

// Puts in `gradients` each source's, or None, given those of the leaves of `y`.
static void sweep_back(Elaborator *e, Arena *arena, const Ast *site, Value y, Value dy,
                       const Value *sources, int count, Value *gradients) {
  const Tape *tape = &e->tape;
  Sweep sweep = {arena, .first = tape->variables + 1};
  for (int i = 0; i < count; i++)
    if (variable_of_leaf(sources[i]) && sources[i].variable < sweep.first)
      sweep.first = sources[i].variable;
  sweep.is_active = NEW_ARRAY(arena, bool, tape->variables + 1 - sweep.first);
  sweep.gradients = NEW_ARRAY(arena, Value, tape->variables + 1 - sweep.first);
  for (int i = 0; i < count; i++)
    if (variable_of_leaf(sources[i])) sweep.is_active[sources[i].variable - sweep.first] = true;

  int end = tape->entries.count, start = end;
  while (start > 0 && tape->entries.items[start - 1].first_variable > sweep.first) start--;
  for (int i = start; i < end; i++) mark_active(e, &sweep, &tape->entries.items[i]);
  check_limits(e);
  for (int i = 0; i < leaf_count(y); i++)
    accumulate(e, &sweep, site, leaf_of(y, i), leaf_of(dy, i));
  for (int i = end - 1; i >= start; i--) pass_back(e, &sweep, tape->entries.items[i]);
  for (int i = 0; i < count; i++) gradients[i] = gradient_of(&sweep, sources[i]);
}

// One call of a derivative.
typedef struct {
  const Function *function; // The one that is differentiated.
  const Ast *site;
  const Value *args, *extra;
  Value *gradients; // By leaf.
} Pullback;

// Rules need not ask which items of a list have a gradient.
static Value with_zeros(Elaborator *e, const Pullback *pullback) {
  Value dy = pullback->extra[DY], result = pullback->extra[RESULT];
  if (dy.kind != VALUE_LIST) return dy;
  dy = list_value(e, dy.items, dy.count);
  for (int i = 0; i < dy.count; i++)
    if (!is_given(dy.items[i]))
      ((Value *)dy.items)[i] = call_named(e, pullback->site, "zeros_like", &result.items[i]);
  return dy;
}

static Value call_rule(Elaborator *e, const Pullback *pullback, const Function *rule) {
  Value *args = NEW_ARRAY(e->brief, Value, rule->parameter_count), *next = args;
  for (const Name *parameter = rule->parameters; parameter; parameter = parameter->next) {
    const char *name = parameter->symbol->text;
    int place = parameter_place(pullback->function, name);
    INVARIANT(place >= 0 || strcmp(name, "dy") == 0 || strcmp(name, "result") == 0);
    *next++ = place >= 0                ? pullback->args[place]
              : strcmp(name, "dy") == 0 ? with_zeros(e, pullback)
                                        : pullback->extra[RESULT];
  }
  e->random_calls = (int)pullback->extra[RANDOM_CALLS].number.integer;
  return call_with(e, rule, pullback->site, args);
}

static bool is_wanted(const Pullback *pullback, int leaf) {
  return pullback->extra[WANTED].items[leaf].number.integer;
}

// Returns whether a wanted parameter has no rule.
static bool apply_rules(Elaborator *e, const Pullback *pullback) {
  const Function *function = pullback->function;
  bool lacks_rule = false;
  for (int place = 0, leaf = 0; place < function->parameter_count; place++) {
    const Function *rule = function->rules ? function->rules[place] : NULL;
    Value arg = pullback->args[place], gradient = {0};
    for (int i = 0; i < leaf_count(arg); i++, leaf++) {
      if (!is_wanted(pullback, leaf)) continue;
      lacks_rule |= !rule;
      if (!rule) continue;
      if (gradient.kind == VALUE_UNSET) gradient = call_rule(e, pullback, rule);
      Value pair[] = {leaf_of(gradient, i), leaf_of(arg, i)};
      pullback->gradients[leaf] =
          is_given(pair[0]) ? call_named(e, pullback->site, "_fitted", pair) : none;
    }
  }
  return lacks_rule;
}

// Each wanted leaf that has no gradient yet gets a variable of its own, so that the two in x * x
// are told apart. If this call is itself being replayed, what it adds stays on the tape.
static void replay(Elaborator *e, const Pullback *pullback) {
  const Function *function = pullback->function;
  if (function->primitive && !function->primal) fail(e, "'%s' has no gradient", function->name);
  Tape *tape = &e->tape;
  bool was_paused = tape->is_paused;
  int entries = tape->entries.count, variables = tape->variables, total;
  tape->is_paused = false;

  Value *leaves = (Value *)leaves_of(e->brief, pullback->args, function->parameter_count, &total);
  Value *sources = NEW_ARRAY(e->brief, Value, total);
  for (int i = 0; i < total; i++)
    if (is_wanted(pullback, i) && pullback->gradients[i].kind == VALUE_UNSET)
      sources[i] = leaves[i] = call_named(e, pullback->site, "_alias", &leaves[i]);
  Value *args = NEW_ARRAY(e->brief, Value, function->parameter_count);
  for (int i = 0; i < function->parameter_count; leaves += leaf_count(args[i++]))
    args[i] = pullback->args[i].kind == VALUE_LIST ? list_value(e, leaves, pullback->args[i].count)
                                                   : *leaves;
  e->random_calls = (int)pullback->extra[RANDOM_CALLS].number.integer;
  Value result = run_body(e, function, args);

  tape->is_paused = was_paused;
  Value *gradients = NEW_ARRAY(e->brief, Value, total);
  sweep_back(e, e->brief, pullback->site, result, pullback->extra[DY], sources, total, gradients);
  for (int i = 0; i < total; i++)
    if (sources[i].kind != VALUE_UNSET) pullback->gradients[i] = gradients[i];
  if (!was_paused) return;
  tape->entries.count = entries;
  tape->variables = variables;
}

static Value run_derivative(Elaborator *e, Call call) {
  const Value *args = arena_copy(e->brief, call.args, sizeof(Value) * (size_t)call.count);
  const Value *extra = args + call.count - EXTRA_ARGUMENTS;
  int total = extra[WANTED].count, random_calls = e->random_calls;
  Pullback pullback = {call.function->primal, e->operation->site, args, extra,
                       NEW_ARRAY(e->brief, Value, total)};
  e->in_prelude_body = true;
  if (apply_rules(e, &pullback)) replay(e, &pullback);
  e->random_calls = random_calls;
  for (int i = 0; i < total; i++)
    if (pullback.gradients[i].kind == VALUE_UNSET) pullback.gradients[i] = none;
  return list_value(e, pullback.gradients, total);
}

static const Function *derivative_of(Elaborator *e, const Function *function) {
  Function *derivative = map_get(&e->tape.derivatives, &function, sizeof function);
  if (derivative) return derivative;
  // The work of a replay multiplies with each order.
  int order = 1;
  for (const Function *inner = function; inner->primal; inner = inner->primal) order++;
  if (order > HIGHEST_ORDER)
    fail(e, "this is differentiated more than %d times, which is the limit", HIGHEST_ORDER);
  int count = function->parameter_count + EXTRA_ARGUMENTS;
  derivative = NEW(e->arena, Function);
  *derivative = (Function){.name = arena_format(e->graph->arena, "%s_backward", function->name),
                           .parameter_count = count,
                           .slot_count = count,
                           .is_library = true,
                           .primitive = run_derivative,
                           .primal = function};
  return *map_slot(e->arena, &e->tape.derivatives, &function, sizeof function) = derivative;
}

static void need_float_tensors(Elaborator *e, Value value, const char *name) {
  for (int i = 0; i < leaf_count(value); i++) {
    Value leaf = leaf_of(value, i);
    if (!is_float_tensor(leaf) || leaf.is_weak)
      fail(e, "grad: %s must be a float tensor, or a list of them, not %s", name,
           describe(e, leaf));
  }
}

// The gradient that `y` starts with.
static Value seed(Elaborator *e, const Ast *site, Value y, Value dy) {
  const Shape *shape = y.node->shape;
  if (!is_given(dy) && shape->rank) {
    if (report(e, "grad: y is %s, so it needs a dy of that shape", describe(e, y)))
      diag_help(e->diagnostics, "write grad(y, x, dy), or reduce y, as in grad(sum(y), x)");
    abandon(e);
  }
  if (!is_given(dy)) dy = integer_value(1);
  Shape given = shape_of(e, dy);
  bool fits = given.rank == shape->rank;
  for (int axis = 0; fits && axis < shape->rank; axis++)
    fits = sizes_agree(e, given.sizes[axis], shape->sizes[axis]);
  if (!fits)
    fail(e, "grad: dy must have the shape of y, %s, but it is %s", describe(e, y), describe(e, dy));
  return call_with(e, e->casts[y.dtype], site, &dy);
}

Value differentiate(Elaborator *e, Value y, Value x, Value dy) {
  const Ast *site = e->tape.request;
  e->done.operators++;
  need_float_tensors(e, y, "y");
  need_float_tensors(e, x, "x");
  if (is_given(dy) && leaf_count(dy) != leaf_count(y))
    fail(e, "grad: y has %d tensor%s, but dy has %d", leaf_count(y), leaf_count(y) == 1 ? "" : "s",
         leaf_count(dy));
  Arena *arena = arena_child(e->arena);
  Value *seeds = NEW_ARRAY(arena, Value, leaf_count(y));
  for (int i = 0; i < leaf_count(y); i++)
    seeds[i] = seed(e, site, leaf_of(y, i), is_given(dy) ? leaf_of(dy, i) : none);

  int count;
  const Value *sources = leaves_of(arena, &x, 1, &count);
  Value *gradients = NEW_ARRAY(arena, Value, count);
  sweep_back(e, arena, site, y, list_value(e, seeds, leaf_count(y)), sources, count, gradients);
  e->span = site->span;
  for (int i = 0; i < count; i++)
    if (!is_given(gradients[i])) gradients[i] = call_named(e, site, "zeros_like", &sources[i]);
  Value result = x.kind == VALUE_LIST ? list_value(e, gradients, count) : *gradients;
  arena_free(arena);
  e->tape.request = NULL;
  return result;
}

// It is easy to bind a name again, or to take a view, and to expect the gradient of the original.
static void warn_of_later_sources(Elaborator *e, Value y, Value x) {
  int latest = 0;
  for (int i = 0; i < leaf_count(y); i++)
    if (variable_of_leaf(leaf_of(y, i)) > latest) latest = leaf_of(y, i).variable;
  for (int i = 0; latest && i < leaf_count(x); i++)
    if (variable_of_leaf(leaf_of(x, i)) > latest)
      report_warning(e,
                     "grad: %sx is made after y, so its gradient is zero; "
                     "give the value that y was computed from",
                     x.kind == VALUE_LIST ? "an item of " : "");
}

Value build_grad(Elaborator *e, Call call) {
  warn_of_later_sources(e, call.args[0], call.args[1]);
  return differentiate(e, call.args[0], call.args[1], call.args[2]);
}
