// Making lists from lists. Each item costs a step, so the limit on steps bounds their length.
#include "frontend/elaborator.h"

const Value *spread_out(Elaborator *e, const Value *values, int *count) {
  int64_t total = 0;
  bool spreads = false;
  for (int i = 0; i < *count; i++) {
    spreads |= values[i].kind == VALUE_SPREAD;
    total += values[i].kind == VALUE_SPREAD ? values[i].count : 1;
  }
  if (!spreads) return values;
  // A list can double at each turn of a loop.
  e->done.steps += total;
  check_limits(e);
  Value *all = NEW_ARRAY(e->brief, Value, total), *next = all;
  for (const Value *value = values; value < values + *count; value++) {
    if (value->kind != VALUE_SPREAD) *next++ = *value;
    for (int i = 0; value->kind == VALUE_SPREAD && i < value->count; i++) *next++ = value->items[i];
  }
  *count = (int)total;
  return all;
}

Value build_copies(Elaborator *e, Call call) {
  int64_t count = as_integer(e, call.args[1], "the number of parts");
  e->done.steps += count < INT32_MAX ? count : INT32_MAX;
  check_limits(e);
  Value *items = NEW_ARRAY(e->brief, Value, count);
  for (int i = 0; i < count; i++) items[i] = call.args[0];
  return list_value(e, items, (int)count);
}

// As in Python, '+' joins lists.
Value build_add(Elaborator *e, Call call) {
  Value lists[] = {call.args[0], call.args[1]};
  if (lists[0].kind != VALUE_LIST || lists[1].kind != VALUE_LIST) return apply(e, OP_ADD, lists, 2);
  lists[0].kind = lists[1].kind = VALUE_SPREAD;
  const Value *items = spread_out(e, lists, &call.count);
  return list_value(e, items, call.count);
}
