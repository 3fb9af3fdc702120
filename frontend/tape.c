// The tape lists the calls that a gradient must pass back through. Each float tensor that a call
// gives is a new variable, even if an equal operator gave the same node, so two equal values keep
// their own gradients, and a dry run, which has no graph, can follow them too.
//
// Only the calls of one scope are recorded, and not what they call in turn. That scope is the
// user's program, or a function's body while gradients.c replays it.
#include "frontend/elaborator.h"

enum { STEPS_PER_ENTRY = 4 };

bool calls_grad(const Statement *statement) {
  for (; statement; statement = statement->next) {
    for (const Ast *node = statement->values.first; node; node = node->next)
      if (node->kind >= AST_CALL && strcmp(node->call.symbol->text, "grad") == 0) return true;
    if (calls_grad(statement->body)) return true;
  }
  return false;
}

bool has_variable(Value value) {
  for (int i = 0; i < leaf_count(value); i++)
    if (variable_of_leaf(leaf_of(value, i))) return true;
  return false;
}

Value as_new_variable(Elaborator *e, Value value) {
  if (e->tape.is_on && is_float_tensor(value)) value.variable = ++e->tape.variables;
  return value;
}

// For changing them. A list may be the caller's, or an equal operator's.
static Value *own_leaves(Elaborator *e, Value *value) {
  if (value->kind != VALUE_LIST) return value;
  *value = list_value(e, value->items, value->count);
  return (Value *)value->items;
}

// As in PyTorch, a list's item is the very tensor that was put there, and so is a cast that changes
// nothing. A function with no rule of its own gives whatever its body does.
static bool may_hand_on(const Function *function, const Value *args) {
  if (function->primitive == build_index || function->primitive == build_add)
    return args[0].kind == VALUE_LIST;
  return function->primitive ? function->primitive == build_cast : !function->rules;
}

Value expand_function(Elaborator *e, const Function *function) {
  Value result = run_function(e, function);
  if (!e->tape.is_on || !has_variable(result) || may_hand_on(function, e->slots.items + e->base))
    return result;
  Value *leaves = own_leaves(e, &result);
  for (int i = 0; i < leaf_count(result); i++)
    if (leaves[i].kind == VALUE_TENSOR) leaves[i].variable = 0;
  return result;
}

static bool lacks_variable(Value leaf) { return is_float_tensor(leaf) && !leaf.variable; }

Value record_call(Elaborator *e, const Frame *frame, Value (*run)(Elaborator *, const Frame *)) {
  Tape *tape = &e->tape;
  TapeEntry entry = {frame->function, frame->site, .random_calls = e->random_calls};
  int count = frame->function->parameter_count, pending = tape->pending.count;
  // The body may bind its parameters again.
  for (int i = 0; i < count; i++) ARRAY_PUSH(e->arena, tape->pending, e->slots.items[e->base + i]);
  tape->is_paused = true;
  Value result = run(e, frame);
  tape->is_paused = false;
  tape->pending.count = pending;
  bool is_new = false;
  for (int i = 0; i < leaf_count(result); i++) is_new |= lacks_variable(leaf_of(result, i));
  if (!is_new) return result;

  Value *leaves = own_leaves(e, &result);
  entry.first_variable = tape->variables + 1;
  for (int i = 0; i < leaf_count(result); i++)
    if (lacks_variable(leaves[i])) leaves[i] = as_new_variable(e, leaves[i]);
  entry.args = arena_copy(e->operation ? e->brief : e->arena, tape->pending.items + pending,
                          sizeof(Value) * (size_t)count);
  entry.result = result;
  ARRAY_PUSH(e->arena, tape->entries, entry);
  if (e->operation) return result;
  tape->operators = tape->entries.count;
  e->done.steps += STEPS_PER_ENTRY + count;
  return result;
}

void recover_tape(Tape *tape) {
  tape->entries.count = tape->operators;
  tape->pending.count = 0;
  tape->is_paused = false;
  tape->request = NULL;
}
