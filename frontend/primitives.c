// The table of prelude functions that are written in C, and the small ones among them.
#include "frontend/elaborator.h"

static Value ask_given(Elaborator *e, Call call) {
  (void)e;
  return bool_value(is_given(call.args[0]));
}

static Value ask_kind(Elaborator *e, Call call) {
  (void)e;
  Value x = call.args[0];
  const char *kind = x.kind == VALUE_LIST                   ? "list"
                     : x.kind == VALUE_TENSOR && !x.is_weak ? "tensor"
                     : x.kind == VALUE_NUMBER               ? "number"
                     : x.kind == VALUE_DTYPE                ? "dtype"
                                                            : "other";
  const char *asked = call.args[1].text;
  if (strcmp(asked, "integer") == 0) return bool_value(is_integer_number(x));
  if (strcmp(asked, "float") == 0) return bool_value(dtype_is_float(x.dtype));
  return bool_value(strcmp(asked, kind) == 0);
}

static bool same_value(Elaborator *e, Value a, Value b) {
  if (a.kind != b.kind || a.count != b.count) return false;
  if (a.kind == VALUE_NUMBER) return apply(e, OP_EQ, (Value[]){a, b}, 2).number.integer;
  if (a.kind == VALUE_DTYPE) return a.dtype == b.dtype;
  if (a.kind == VALUE_TEXT) return strcmp(a.text, b.text) == 0;
  if (a.kind != VALUE_LIST) return a.kind == VALUE_SIZE && a.size == b.size;
  for (int i = 0; i < a.count; i++)
    if (!same_value(e, a.items[i], b.items[i])) return false;
  return true;
}

static Value ask_same(Elaborator *e, Call call) {
  return bool_value(same_value(e, call.args[0], call.args[1]));
}

static Value ask_shape(Elaborator *e, Call call) {
  Shape shape = shape_of(e, call.args[0]);
  Value sizes[MAX_RANK];
  for (int axis = 0; axis < shape.rank; axis++) sizes[axis] = size_value(shape.sizes[axis]);
  return list_value(e, sizes, (int)shape.rank);
}

static Value ask_rank(Elaborator *e, Call call) {
  return integer_value(shape_of(e, call.args[0]).rank);
}

static Value ask_size(Elaborator *e, Call call) {
  Shape shape = shape_of(e, call.args[0]);
  return size_value(shape.sizes[as_axis(e, call.args[1], shape.rank)]);
}

static Value ask_axis(Elaborator *e, Call call) {
  return integer_value(as_axis(e, call.args[0], call.args[1].number.integer));
}

static Value ask_axes(Elaborator *e, Call call) {
  unsigned axes = as_axes(e, call.args[1], shape_of(e, call.args[0]).rank);
  Value listed[MAX_RANK];
  int count = 0;
  for (int axis = 0; axes >> axis; axis++)
    if (axes >> axis & 1) listed[count++] = integer_value(axis);
  return list_value(e, listed, count);
}

static Value ask_sizes(Elaborator *e, Call call) {
  Value list = call.args[0], *sizes = NEW_ARRAY(e->brief, Value, list.count);
  for (int i = 0; i < list.count; i++)
    sizes[i] = ask_size(e, (Call){.args = (Value[]){list.items[i], call.args[1]}});
  return list_value(e, sizes, list.count);
}

static Value ask_length(Elaborator *e, Call call) {
  (void)e;
  return integer_value(call.args[0].kind == VALUE_LIST ? call.args[0].count : 0);
}

static Value ask_extent(Elaborator *e, Call call) {
  return size_value(as_extent(e, call.args[0], call.args[1].text));
}

static Value ask_dtype(Elaborator *e, Call call) {
  return dtype_value(as_tensor(e, call.args[0]).dtype);
}

static Value ask_subscripted(Elaborator *e, Call call) {
  (void)call;
  return bool_value(is_subscripted_method(e->operation->site));
}

static Value make_known(Elaborator *e, Call call) {
  (void)e;
  return as_known(call.args[0]);
}

static Value count_along(Elaborator *e, const Shape *shape, unsigned axes) {
  Shape counted = without_axes(shape, ~axes);
  return size_value(checked_size(e, shape_elements(e->algebra, &counted)));
}

static Value ask_count(Elaborator *e, Call call) {
  Shape shape = shape_of(e, call.args[0]);
  return count_along(e, &shape, as_axes(e, call.args[1], shape.rank));
}

static Value ask_count_from(Elaborator *e, Call call) {
  Shape shape = shape_of(e, call.args[0]);
  return count_along(e, &shape, ~0U << call.args[1].number.integer);
}

static Value make_wide(Elaborator *e, Call call) {
  Value x = call.args[0];
  refuse_storage_type(e, x);
  if (!dtype_is_narrow(x.dtype)) return x;
  // It may be wide already, or wider, and is not to be rounded now.
  const Node *node = node_as(e, x, dtype_computed(x.node->dtype));
  return tensor_value(node, node->dtype);
}

// The value, promoted as it would be beside `other`, a number.
static Value promoted_by(Elaborator *e, Value x, Value other) {
  refuse_storage_type(e, x);
  DType dtype = promote((Value[]){x, other}, 2);
  if (dtype == x.dtype) return x;
  if (x.kind == VALUE_NUMBER) return number_value(dtype, scalar_cast(x.number, x.dtype, dtype));
  Value promoted = tensor_value(node_as(e, x, dtype), dtype);
  promoted.is_weak = x.is_weak;
  return promoted;
}

static Value make_real(Elaborator *e, Call call) {
  return promoted_by(e, call.args[0], real_value(0));
}

static Value make_promoted(Elaborator *e, Call call) {
  return promoted_by(e, call.args[0], call.args[1]);
}

static Value make_like(Elaborator *e, Call call) {
  (void)e;
  Value x = call.args[0], model = call.args[1];
  if (!x.is_weak && !model.is_weak) x.dtype = model.dtype;
  return x;
}

// A `where` that is all of its operator's work on the choices, and so need not widen them.
static Value build_choice(Elaborator *e, Call call) {
  e->in_prelude_body = false;
  Value chosen = build_where(e, call);
  e->in_prelude_body = true;
  return chosen;
}

static Value build_iota(Elaborator *e, Call call) {
  Shape shape = {1, {as_extent(e, call.args[0], "the length")}};
  return tensor_value(add_node(e, OP_IOTA, DTYPE_I64, &shape, NULL, 0, NULL), DTYPE_I64);
}

static Value build_random(Elaborator *e, Call call) {
  Attributes as = blank_attributes();
  as.call = e->random_calls++;
  Shape shape = as_shape(e, call.args[0], false);
  Value seed = call.args[1];
  if (shape_of(e, seed).rank != 0 || !dtype_is_integer(seed.dtype))
    fail(e, "the seed must be an integer or a rank-0 i64, not %s", describe(e, seed));
  const Node *key = node_as(e, seed, DTYPE_I64);
  return tensor_value(add_node(e, OP_RANDOM, DTYPE_F32, &shape, &key, 1, &as), DTYPE_F32);
}

static const struct {
  const char *name;
  Primitive *primitive;
} primitives[] = {
    {"given", ask_given},
    {"is", ask_kind},
    {"same", ask_same},
    {"shape", ask_shape},
    {"rank", ask_rank},
    {"size", ask_size},
    {"count", ask_count},
    {"count_from", ask_count_from},
    {"axis", ask_axis},
    {"axes", ask_axes},
    {"sizes", ask_sizes},
    {"length", ask_length},
    {"extent", ask_extent},
    {"dtype", ask_dtype},
    {"subscripted", ask_subscripted},
    {"known", make_known},
    {"cast", build_cast},
    {"copies", build_copies},
    {"add", build_add},
    {"wide", make_wide},
    {"real", make_real},
    {"promoted", make_promoted},
    {"like", make_like},
    {"where", build_where},
    {"choice", build_choice},
    {"peak", build_peak},
    {"squeeze", build_squeeze},
    {"reshape", build_reshape},
    {"transpose", build_transpose},
    {"permute", build_permute},
    {"broadcast", build_broadcast},
    {"concat", build_concat},
    {"stack", build_stack},
    {"along", build_along},
    {"index", build_index},
    {"cuts", build_cuts},
    {"flip", build_flip},
    {"part", build_part},
    {"split", build_split},
    {"take", build_take},
    {"take_along", build_take_along},
    {"put", build_put},
    {"put_along", build_put_along},
    {"windows", build_windows},
    {"topk", build_topk},
    {"matmul", build_matmul},
    {"iota", build_iota},
    {"rand", build_random},
    {"fitted", build_fitted},
    {"grad", build_grad},
};

// A function that is not in the table is the op of its name, so a new op needs no code here.
void bind_primitive(Function *function) {
  const char *name = function->name + (function->name[0] == '_');
  for (int i = 0; i < COUNT_OF(primitives); i++)
    if (strcmp(name, primitives[i].name) == 0) {
      function->primitive = primitives[i].primitive;
      return;
    }
  while (function->op < OP_COUNT && strcmp(name, op_info(function->op)->name) != 0) function->op++;
  INVARIANT(function->op < OP_COUNT);
  function->primitive = op_is(function->op, CLASS_REDUCTION) ? build_reduction
                        : op_is(function->op, CLASS_SCAN)    ? build_scan
                                                             : build_elementwise;
}
