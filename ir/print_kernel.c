// A kernel as text: each part's axes, and its tree of loops with the values in each branch.
//
//   %1 = sum %0, %0 over i1 : f32
#include "ir/kernel.h"
#include "ir/print.h"

static const char *axes_string(Arena *arena, Variables axes) {
  Text list = {.arena = arena};
  for (; axes; axes &= axes - 1)
    text_format(&list, "%si%d", list.length ? " " : "", __builtin_ctz(axes));
  return text_string(&list);
}

// Each is indented by the last. Those of one trip are left out.
static void print_loops(Text *out, Loops loops) {
  ARRAY_EACH (loop, loops) {
    const Expr *blocks = loop->blocks;
    if (loop->trips == 1 || (blocks && expr_is(blocks, 1)) ||
        (!loop->trips && !loop->dimension.axes.count))
      continue;
    Text line = {.arena = out->arena};
    Variables axes = axes_set(loop->dimension.axes);
    text_format(&line, "%s %s: ", loop_kind_name(loop->kind),
                axes == VARIABLE(AXIS_OF_PARTIALS) ? "partials" : axes_string(out->arena, axes));
    if (blocks) text_format(&line, "%s ", expr_string(out->arena, blocks));
    if (!blocks && loop->trips) text_format(&line, "%d ", loop->trips);
    text_line(out, "%ssteps of %lld%s%s", text_string(&line), (long long)loop->step,
              loop->subtotal ? ", each summed apart" : "",
              loop->tail == TAIL_REMAINDER ? ", then the rest" : "");
    out->depth++;
  }
}

static const char *verb_of(const Value *value) {
  static const char *const verbs[] = {
      [VALUE_INDEX] = "index",   [VALUE_TEST] = "not_negative", [VALUE_LOAD] = "load",
      [VALUE_RANDOM] = "random", [VALUE_STORE] = "store",       [VALUE_CHECK] = "check",
      [VALUE_RANKED] = "ranked", [VALUE_SCAN] = "scan",         [VALUE_WEIGHT] = "weight"};
  switch (value->kind) {
  case VALUE_OP: return op_info(value->op)->name;
  case VALUE_CALL: return value->callee;
  case VALUE_REDUCE: return reducer_info(value->reducer)->name;
  default: return verbs[value->kind];
  }
}

static const char *tensor_name(const Launch *launch, const Node *node) {
  ARRAY_EACH (operand, launch->operands)
    if (operand->buffer->node == node) return operand->buffer->name;
  return "";
}

static void print_value(Text *out, const Launch *launch, const Part *part, const Value *value) {
  Text line = {.arena = out->arena};
  if (!value_is_effect(value)) text_format(&line, "%%%d = ", value->id);
  text_put(&line, verb_of(value));
  if (value->index)
    text_format(&line, " %s[%s]", tensor_name(launch, value->node),
                expr_string(out->arena, value->index));
  for (int i = 0; i < value->arg_count; i++) {
    const Value *arg = value->args[i];
    text_put(&line, i || value->index ? ", " : " ");
    if (arg->kind == VALUE_CONSTANT)
      scalar_print(&line, arg->type, arg->constant);
    else
      text_format(&line, "%%%d", arg->id);
  }
  if (value->kind == VALUE_RANKED) text_format(&line, ", word %d", (int)value->constant.integer);
  if (value->selected) text_format(&line, ", best %s", expr_string(out->arena, value->selected));
  if (value->over) text_format(&line, " over %s", axes_string(out->arena, value->over));
  text_format(&line, " : %s", dtype_name(value_is_access(value) ? value->narrow : value->type));
  const Storage *storage = &part->storage[value->id];
  if (storage->place) text_format(&line, "  # kept in %s", place_name(storage->place));
  if (storage->partials_out) text_put(&line, "  # leaves partial states");
  text_line(out, "%s", text_string(&line));
}

static void print_sweep(Text *out, const Launch *launch, const Part *part, const Sweep *sweep) {
  int depth = out->depth;
  ARRAY_EACH (each, sweep->before) {
    const Value *value = *each;
    if (value->kind == VALUE_REDUCE && !reduces_nested(part->body, value))
      text_line(out, "finish %%%d%s", value->id,
                part->storage[value->id].partials_in ? "  # from partial states" : "");
    else if (value->kind != VALUE_CONSTANT)
      print_value(out, launch, part, value);
  }
  if (sweep->each.count) print_loops(out, sweep->loops);
  ARRAY_EACH (value, sweep->each) print_value(out, launch, part, *value);
  out->depth = depth;
}

static void print_part(Text *out, const Launch *launch, const Part *part) {
  const Body *body = part->body;
  Text axes = {.arena = out->arena};
  for (Variables left = schedule_axes(&part->schedule) | axes_set(body->nested); left;
       left &= left - 1)
    text_format(&axes, "%si%d < %s", axes.length ? ", " : "", __builtin_ctz(left),
                expr_string(out->arena, body->extents[__builtin_ctz(left)]));
  if (axes.length) text_line(out, "axes %s", text_string(&axes));
  int depth = out->depth;
  print_loops(out, part->schedule.outer);
  ARRAY_EACH (sweep, part->sweeps) print_sweep(out, launch, part, sweep);
  out->depth = depth;
  if (body->nested.count)
    text_line(out, "round each value that varies in %s:",
              axes_string(out->arena, axes_set(body->nested)));
  out->depth++;
  print_loops(out, part->schedule.nested);
  out->depth = depth;
}

void kernel_print(const Launch *launch, Text *out) {
  ARRAY_EACH (part, launch->kernel->parts) {
    text_open(out, "part");
    print_part(out, launch, part);
    text_close(out);
  }
}
