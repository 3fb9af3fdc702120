// A stack machine for expressions, and the statements that may stand inside a def or a loop.
#include "frontend/elaborator.h"

enum { MAX_OPEN_LOOPS = 1024 };

Value read_name(Elaborator *e, const Symbol *symbol, int slot, const Value *constant) {
  Value value = e->slots.items[e->base + slot];
  if (value.kind == VALUE_UNSET && constant) value = *constant;
  if (value.kind == VALUE_POISON) abandon(e);
  if (value.kind == VALUE_UNSET)
    fail(e, "'%s' has no value: only a loop that never runs binds it", symbol->text);
  return value;
}

static Value mark_spread(Elaborator *e, Value list) {
  if (list.kind != VALUE_LIST) fail(e, "'*' spreads a list, not %s", describe(e, list));
  list.kind = VALUE_SPREAD;
  return list;
}

static Value make_list(Elaborator *e, const Ast *node) {
  int count = node->count;
  const Value *items =
      spread_out(e, count ? &e->stack.items[e->stack.count - count] : NULL, &count);
  Value list = list_value(e, items, count);
  if (node->kind == AST_SLICE) list.kind = VALUE_SLICE;
  return list;
}

static Value evaluate_node(Elaborator *e, const Ast *node) {
  switch (node->kind) {
  case AST_LITERAL: return node->literal;
  case AST_NAME: return read_name(e, node->name.symbol, node->name.slot, node->name.constant);
  case AST_LIST:
  case AST_SLICE: return make_list(e, node);
  case AST_SPREAD: return mark_spread(e, ARRAY_LAST(e->stack));
  default: return call_function(e, node);
  }
}

const Value *evaluate(Elaborator *e, Expressions expressions) {
  for (const Ast *node = expressions.first; node; node = node->next) {
    if (!e->operation) {
      e->span = node->span;
      e->done.steps++;
    }
    Value value = evaluate_node(e, node);
    e->stack.count -= node->count;
    ARRAY_PUSH(e->arena, e->stack, value);
  }
  e->stack.count -= expressions.count;
  return expressions.count ? &e->stack.items[e->stack.count] : NULL;
}

static void assign(Elaborator *e, const Name *name, Value value) {
  e->slots.items[e->base + name->slot] = value;
  if (e->operation || value.kind != VALUE_TENSOR || value.node->op == OP_CONSTANT) return;
  graph_name(e->graph, value.node, name->symbol->text);
}

static void execute_binding(Elaborator *e, const Statement *binding) {
  const Value *values = evaluate(e, binding->values);
  int count = binding->values.count, wanted = binding->names.count;
  if (count == 1 && wanted > 1 && values->kind == VALUE_LIST) {
    count = values->count;
    values = values->items;
  }
  if (count != wanted) {
    e->span = binding->span;
    if (report(e, "%d name%s bound to %d value%s", wanted, wanted == 1 ? " is" : "s are", count,
               count == 1 ? "" : "s") &&
        count > wanted)
      hint_decimal_comma(e->diagnostics, binding->span);
    abandon(e);
  }
  if (!e->operation) e->done.steps += count;
  for (const Name *name = binding->names.first; name; name = name->next) assign(e, name, *values++);
}

static void execute_loop(Elaborator *e, const Statement *loop) {
  int64_t turns = as_integer(e, *evaluate(e, loop->values), "a loop's range");
  check_loop(e, loop, turns);
  if (++e->open_loops > MAX_OPEN_LOOPS)
    fail(e, "loops nest more than %d deep through calls, which is the limit", MAX_OPEN_LOOPS);
  for (int64_t turn = 0; turn < turns; turn++) {
    if (!e->operation) e->done.steps++;
    check_limits(e);
    assign(e, loop->subject, integer_value(turn));
    for (const Statement *statement = loop->body; statement; statement = statement->next)
      execute(e, statement);
  }
  e->open_loops--;
}

static void execute_requirement(Elaborator *e, const Statement *requirement) {
  const Value *values = evaluate(e, requirement->values), *filling = values + 2;
  if (as_bool(e, values[0], "a requirement")) return;
  Text message = {.arena = e->arena};
  const char *rest = values[1].text;
  for (const char *gap; (gap = strstr(rest, "{}")); rest = gap + 2)
    text_format(&message, "%.*s%s", (int)(gap - rest), rest, describe(e, *filling++));
  fail(e, "%s%s", text_string(&message), rest);
}

void execute(Elaborator *e, const Statement *statement) {
  switch (statement->kind) {
  case STATEMENT_FOR: execute_loop(e, statement); break;
  case STATEMENT_REQUIRE: execute_requirement(e, statement); break;
  default: execute_binding(e, statement);
  }
}

// What the block returns, or unset.
static Value run_block(Elaborator *e, const Statement *statement) {
  for (; statement; statement = statement->next) {
    if (statement->kind == STATEMENT_RETURN) {
      const Value *values = evaluate(e, statement->values);
      int count = statement->values.count;
      return count == 1 ? *values : list_value(e, values, count);
    }
    if (statement->kind != STATEMENT_IF) {
      execute(e, statement);
    } else if (as_bool(e, *evaluate(e, statement->values), "a condition")) {
      Value result = run_block(e, statement->body);
      if (result.kind != VALUE_UNSET) return result;
    }
  }
  return (Value){0};
}

Value run_function(Elaborator *e, const Function *function) {
  if (!function->primitive) return run_block(e, function->body);
  return function->primitive(e, (Call){function->op, function->dtype, e->slots.items + e->base,
                                       function->parameter_count, function});
}
