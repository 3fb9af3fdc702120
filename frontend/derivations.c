// Differentiates a whole program, once its statements have run, as if it went on to declare a
// gradient for each output and to call grad.
#include "frontend/elaborator.h"

static const char *unused_name(Elaborator *e, Map *taken, const char *name) {
  while (map_get_string(taken, name)) name = arena_format(e->graph->arena, "%s_", name);
  map_put_string(e->arena, taken, name, e);
  return name;
}

static const char *gradient_name(Elaborator *e, Map *taken, const char *name) {
  return unused_name(e, taken, arena_format(e->graph->arena, "grad_%s", name));
}

// Adds an output for each wanted input. Only the outputs in `y` count, each with its `dy`.
static void add_gradients(Elaborator *e, const Derivation *derivation, const char **names,
                          const Value *y, const Value *dy, const bool *given) {
  ARRAY(Value) ys = {0}, dys = {0}, xs = {0};
  for (int port = 0; port < derivation->output_count; port++) {
    if (!is_float_tensor(y[port]) || (given && !given[port])) continue;
    ARRAY_PUSH(e->arena, ys, y[port]);
    ARRAY_PUSH(e->arena, dys, dy[port]);
  }
  for (int port = 0; port < derivation->input_count; port++)
    if (derivation->wanted[port]) ARRAY_PUSH(e->arena, xs, e->inputs.items[port]);

  Symbol *grad = map_get_string(&e->symbols.by_text, "grad");
  Ast site = {.kind = AST_CALL, .span = e->statement, .call.symbol = grad};
  e->tape.request = arena_copy(e->arena, &site, sizeof site);
  const Value *gradient =
      differentiate(e, list_value(e, ys.items, ys.count), list_value(e, xs.items, xs.count),
                    list_value(e, dys.items, dys.count))
          .items;
  for (int port = 0; port < derivation->input_count; port++)
    if (derivation->wanted[port])
      add_output(e, names[port], e->graph->inputs.items[port].span, *gradient++);
}

// Marks the variables that the marked ones come from. As in PyTorch, only `detach` ends a path: a
// step such as `round` still passes a gradient, which is zero.
static void mark_sources(const Elaborator *e, bool *marked) {
  const Symbol *detach = map_get_string(&e->symbols.by_text, "detach");
  for (int i = e->tape.entries.count - 1; i >= 0; i--) {
    const TapeEntry *entry = &e->tape.entries.items[i];
    if (detach && entry->function == detach->library_function) continue;
    bool is_reached = false;
    for (int leaf = 0; leaf < leaf_count(entry->result); leaf++) {
      int variable = variable_of_leaf(leaf_of(entry->result, leaf));
      is_reached |= variable >= entry->first_variable && marked[variable];
    }
    for (int arg = 0; is_reached && arg < entry->function->parameter_count; arg++)
      for (int leaf = 0; leaf < leaf_count(entry->args[arg]); leaf++)
        marked[variable_of_leaf(leaf_of(entry->args[arg], leaf))] = true;
  }
}

static bool *taped_paths(const Elaborator *e, const Derivation *derivation, const Value *y) {
  size_t inputs = (size_t)derivation->input_count, variables = (size_t)e->tape.variables + 1;
  size_t pairs = inputs * (size_t)derivation->output_count;
  bool *paths = NEW_ARRAY(e->graph->arena, bool, pairs);
  bool *marked = NEW_ARRAY(e->arena, bool, variables), *path = paths;
  for (int output = 0; output < derivation->output_count; output++) {
    memset(marked, 0, variables);
    marked[variable_of_leaf(y[output])] = true;
    mark_sources(e, marked);
    for (size_t input = 0; input < inputs; input++)
      *path++ = derivation->wanted[input] && marked[e->inputs.items[input].variable];
  }
  return paths;
}

static void derive(Elaborator *e, const Derivation *derivation) {
  if (derivation->earlier) derive(e, derivation->earlier);
  Graph *graph = e->graph;
  int first = graph->outputs.count - derivation->output_count;
  Map taken = {0};
  ARRAY_EACH (input, graph->inputs) map_put_string(e->arena, &taken, input->name, e);
  for (int port = first; port < graph->outputs.count; port++)
    map_put_string(e->arena, &taken, graph->outputs.items[port].name, e);

  const char **names = NEW_ARRAY(e->arena, const char *, derivation->input_count);
  for (int port = 0; port < derivation->input_count; port++) {
    if (!derivation->wanted[port]) continue;
    const Input *input = &graph->inputs.items[port];
    e->span = input->span;
    if (!is_float_tensor(e->inputs.items[port]))
      fail(e, "the input '%s' is %s, and only floats have gradients", input->name,
           describe(e, e->inputs.items[port]));
    names[port] = gradient_name(e, &taken, input->name);
  }
  for (int port = first; port < graph->outputs.count; port++) {
    const Output *output = &graph->outputs.items[port];
    add_input(e, (Input){gradient_name(e, &taken, output->name), .span = output->span},
              output->node->dtype, output->node->shape);
  }
  for (int i = 0; i < derivation->saved_count; i++) {
    const char *name = unused_name(e, &taken, arena_format(graph->arena, "saved_%d", i));
    add_input(e, (Input){name, .span = e->statement}, DTYPE_F32,
              &(Shape){1, {constant_size(e, 0)}});
  }
  // What is saved must not depend on which gradients come, so it is chosen for all of them.
  const Value *y = arena_copy(e->arena, e->outputs.items + first,
                              sizeof(Value) * (size_t)derivation->output_count);
  const Value *dy = e->inputs.items + derivation->input_count;
  if (derivation->is_forward && !e->is_dry_run) graph->taped_paths = taped_paths(e, derivation, y);
  add_gradients(e, derivation, names, y, dy, NULL);
  add_gradients(e, derivation, names, y, dy, derivation->given);
}

static void derive_all(Elaborator *e, Statement *last) {
  (void)last;
  derive(e, e->bindings->derivation);
}

bool run_derivation(Elaborator *e, Statement *last) {
  return !e->bindings || !e->bindings->derivation || attempt(e, derive_all, last);
}
