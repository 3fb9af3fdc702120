// Reading a value as the kind of thing that an argument must be, or saying why it is not one.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "frontend/elaborator.h"

static const char *describe_number(Elaborator *e, Value value) {
  if (value.dtype == DTYPE_BOOL) return value.number.integer ? "true" : "false";
  if (value.dtype == DTYPE_I64) return arena_format(e->brief, "%" PRId64, value.number.integer);
  const char *digits = arena_format(e->brief, "%.15g", value.number.real);
  return strpbrk(digits, ".,en") ? digits : arena_format(e->brief, "%s.0", digits);
}

static const char *describe_list(Elaborator *e, Value list) {
  Text text = {.arena = e->brief};
  for (int i = 0; i < list.count && i <= MAX_RANK; i++)
    text_format(&text, "%s%s", i ? ", " : "", i < MAX_RANK ? describe(e, list.items[i]) : "...");
  return arena_format(e->brief, "[%s]", text_string(&text));
}

const char *describe(Elaborator *e, Value value) {
  switch (value.kind) {
  case VALUE_NUMBER: return describe_number(e, value);
  case VALUE_SIZE: return expr_string(e->brief, value.size);
  case VALUE_TENSOR:
    if (value.is_weak) return "a number that depends on a dynamic dim";
    return arena_format(e->brief, "%s%s", dtype_name(value.dtype),
                        shape_string(e->brief, value.node->shape));
  case VALUE_LIST: return describe_list(e, value);
  case VALUE_TEXT: return value.text;
  case VALUE_DTYPE: return dtype_name(value.dtype);
  default: return "None";
  }
}

Value list_value(Elaborator *e, const Value *items, int count) {
  for (int i = 0; i < count; i++)
    if (items[i].kind == VALUE_LIST) fail(e, "a list cannot stand in a list or a subscript");
  e->done.steps += count;
  return (Value){.kind = VALUE_LIST,
                 .count = count,
                 .items = arena_copy(e->arena, items, sizeof *items * (size_t)count)};
}

Value as_known(Value value) {
  if (value.kind != VALUE_TENSOR || value.node->op != OP_CONSTANT) return value;
  DType dtype = dtype_is_float(value.dtype) ? DTYPE_F64 : DTYPE_I64;
  return number_value(value.dtype == DTYPE_BOOL ? DTYPE_BOOL : dtype, value.node->as.constant);
}

void need_operand(Elaborator *e, Value value) {
  if (value.kind == VALUE_NUMBER || value.kind == VALUE_SIZE || value.kind == VALUE_TENSOR) return;
  const char *kind = value.kind == VALUE_LIST    ? "the list "
                     : value.kind == VALUE_DTYPE ? "the dtype "
                     : value.kind == VALUE_TEXT  ? "the word "
                                                 : "";
  if (!report(e, "expected a tensor or a number, not %s%s", kind, describe(e, value)) ||
      value.kind != VALUE_LIST)
    abandon(e);
  if (value.count && value.items[0].kind == VALUE_TENSOR)
    diag_help(e->diagnostics, "pick one of its items, as in [0] or .values");
  else
    hint_decimal_comma(e->diagnostics, source_line(e->span.source, span_line(e->span)));
  abandon(e);
}

DType as_dtype(Elaborator *e, Value value) {
  if (value.kind != VALUE_DTYPE)
    fail(e, "expected a dtype, such as f32 or x.dtype, not %s", describe(e, value));
  return value.dtype;
}

bool as_bool(Elaborator *e, Value value, const char *what) {
  if (value.kind != VALUE_NUMBER || value.dtype == DTYPE_F64 || (uint64_t)value.number.integer > 1)
    fail(e, "%s must be true or false, not %s", what, describe(e, value));
  return value.number.integer;
}

static void hint_integer(Elaborator *e, Value real) {
  Span line = source_line(e->span.source, span_line(e->span));
  const char *text = line.source->text + line.begin;
  bool divides = false;
  for (size_t at = 0, end = strcspn(text, "#\n"); at < end; at++)
    if (text[at] == '/') divides |= text[++at] != '/';
  if (!divides && real.kind == VALUE_NUMBER && fabs(real.number.real) < MAX_ELEMENTS &&
      real.number.real == floor(real.number.real))
    diag_help(e->diagnostics, "write %.0f; a point, an exponent or a '/' makes a float",
              real.number.real);
  else if (divides || real.kind != VALUE_NUMBER)
    diag_help(e->diagnostics, "'/' gives a float; '//' divides integers");
}

const Expr *as_size(Elaborator *e, Value value, const char *what) {
  value = as_known(value);
  if (value.kind == VALUE_SIZE) return value.size;
  if (value.is_wrapped) fail(e, "%s overflows, past the limit of 64 bits", what);
  if (is_integer_number(value)) return constant_size(e, value.number.integer);
  if (report(e, "%s must be an integer, not %s", what, describe(e, value)) && value.is_weak) {
    if (dtype_is_float(value.dtype))
      hint_integer(e, value);
    else if (value.kind == VALUE_TENSOR)
      diag_help(e->diagnostics, "a size can use a dynamic dim only with + - * // and %%");
  }
  abandon(e);
}

int64_t as_integer(Elaborator *e, Value value, const char *what) {
  if (is_integer_number(value) && !value.is_wrapped) return value.number.integer;
  const Expr *size = as_size(e, value, what);
  if (!expr_is_constant(size))
    fail(e, "%s must be known at compile time, but %s is dynamic", what, describe(e, value));
  return size->constant;
}

const Expr *as_extent(Elaborator *e, Value value, const char *what) {
  const Expr *size = as_size(e, value, what);
  if (expr_is_constant(size) && size->constant >= 0) return size;
  require_size(e, size, "%s is negative: %s", what, describe(e, value));
  return size;
}

int as_axis(Elaborator *e, Value value, int64_t rank) {
  int64_t axis = as_integer(e, value, "an axis");
  if (axis < -rank || axis >= rank)
    fail(e, "axis %" PRId64 " is out of range for a tensor of rank %" PRId64, axis, rank);
  return (int)(axis < 0 ? axis + rank : axis);
}

// As in PyTorch, an empty list means every axis, and a scalar's axis may be called 0 or -1.
unsigned as_axes(Elaborator *e, Value value, int64_t rank) {
  unsigned all = (1U << rank) - 1, axes = 0;
  bool is_list = value.kind == VALUE_LIST;
  if (!is_given(value) || (is_list && value.count == 0)) return all;
  for (int i = 0; i < (is_list ? value.count : 1); i++) {
    int axis = as_axis(e, is_list ? value.items[i] : value, rank ? rank : 1);
    if (axes >> axis & 1) fail(e, "axis %d is listed twice", axis);
    axes |= 1U << axis;
  }
  return axes & all;
}

Shape as_shape(Elaborator *e, Value value, bool wildcard) {
  if (value.kind != VALUE_LIST)
    fail(e, "a shape is a list of sizes, such as [4, 8], not %s", describe(e, value));
  Shape shape = {0};
  for (int i = 0; i < value.count; i++) {
    Value item = value.items[i];
    bool is_wild = wildcard && is_integer_number(item) && item.number.integer == -1;
    insert_axis(e, &shape, i, is_wild ? NULL : as_extent(e, item, "a size"));
  }
  return shape;
}

Value as_tensor(Elaborator *e, Value value) {
  need_operand(e, value);
  DType dtype = value.is_weak && value.dtype == DTYPE_F64 ? DTYPE_F32 : value.dtype;
  return value.is_weak ? tensor_value(node_as(e, value, dtype), dtype) : value;
}

Shape shape_of(Elaborator *e, Value value) {
  need_operand(e, value);
  return value.kind == VALUE_TENSOR ? *value.node->shape : (Shape){0};
}
