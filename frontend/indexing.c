// Picking elements. Subscripts are known at compile time, and become views. Indices that are data
// become a gather, whose table and index are broadcast to the result's shape.
#include <inttypes.h>

#include "frontend/elaborator.h"

// A position that may count from the end. Where dynamic dims leave its sign open, the tuned values
// settle it.
static const Expr *from_start(Elaborator *e, const Expr *position, const Expr *extent) {
  bool from_end = tuned_value(e, position) < 0;
  const Expr *margin = from_end ? expr_sub(e->algebra, constant_size(e, -1), position) : position;
  if (!expr_is_constant(position))
    require_size(e, margin, "the subscript %s must count from the %s for every size",
                 expr_string(e->arena, position), from_end ? "end" : "start");
  return from_end ? expr_add(e->algebra, position, extent) : position;
}

// The position limited to [low, high], as NumPy limits a slice's bounds. A size cannot hold a
// minimum, so the tuned values settle whether it is clipped, and other values must agree with them.
static const Expr *clamp_bound(Elaborator *e, Value bound, const Expr *low, const Expr *extent) {
  const Expr *position = from_start(e, as_size(e, bound, "a slice's bound"), extent);
  if (expr_is_constant(position) && position->constant < 0) return low;
  const Expr *above = expr_sub(e->algebra, position, low),
             *below = expr_sub(e->algebra, extent, position);
  if (expr_always_negative(e->algebra, above)) return low;
  if (expr_always_negative(e->algebra, below)) return extent;
  if (expr_is_constant(above) && expr_is_constant(below)) return position;
  const char *written = describe(e, bound), *size = expr_string(e->arena, extent);
  bool too_low = tuned_value(e, above) < 0;
  if (too_low || tuned_value(e, below) < 0) {
    require_size(e, expr_times(e->algebra, too_low ? above : below, -1),
                 "the slice bound %s lies inside an axis of size %s, but was clipped at the size "
                 "that the program was compiled for; declare the dynamic dim with a larger value",
                 written, size);
    return too_low ? low : extent;
  }
  require_size(e, below, "the slice bound %s is past the end of an axis of size %s", written, size);
  require_size(e, above, "the slice bound %s is before its start, on an axis of size %s", written,
               size);
  return position;
}

static const Node *cut(Elaborator *e, const Node *node, int axis, const Value *bounds) {
  const Expr *extent = node->shape->sizes[axis], *start = constant_size(e, 0), *stop = extent;
  int64_t step = is_given(bounds[2]) ? as_integer(e, bounds[2], "a slice's step") : 1;
  if (step <= 0) fail(e, "a slice's step must be positive, not %" PRId64, step);
  if (is_given(bounds[0])) start = clamp_bound(e, bounds[0], start, extent);
  if (is_given(bounds[1])) stop = clamp_bound(e, bounds[1], start, extent);
  const Expr *length = expr_sub(e->algebra, stop, start);
  if (expr_is_constant(length) && length->constant <= step)
    return slice_node(e, node, axis, start, 1, constant_size(e, length->constant > 0));
  return slice_node(e, node, axis, start, step, expr_ceil_div(e->algebra, length, step));
}

static const Node *pick(Elaborator *e, const Node *node, int axis, Value subscript) {
  subscript = as_known(subscript);
  if (subscript.kind == VALUE_TENSOR && !subscript.is_weak)
    fail(e, "a subscript must be known at compile time; for %s",
         subscript.dtype == DTYPE_BOOL ? "a mask, use where(mask, x, 0)"
                                       : "a tensor of indices, use take(x, index)");
  const Expr *extent = node->shape->sizes[axis];
  const Expr *position = from_start(e, as_size(e, subscript, "a subscript"), extent);
  const Expr *margins[] = {position,
                           expr_plus(e->algebra, expr_sub(e->algebra, extent, position), -1)};
  for (int i = 0; i < COUNT_OF(margins); i++)
    if (!expr_is_constant(margins[i]) || margins[i]->constant < 0)
      require_size(e, margins[i], "index %s is out of range for axis %d, of size %s",
                   describe(e, subscript), axis, expr_string(e->arena, extent));
  return slice_node(e, node, axis, position, 1, constant_size(e, 1));
}

static Value list_item(Elaborator *e, Value list, Value subscripts) {
  if (subscripts.count != 1 || subscripts.items[0].kind == VALUE_SLICE)
    fail(e, "a list takes one integer as its subscript");
  int64_t index = as_integer(e, subscripts.items[0], "a list's subscript");
  if (index < -list.count || index >= list.count)
    fail(e, "index %" PRId64 " is out of range for a list of %d", index, list.count);
  return list.items[index < 0 ? index + list.count : index];
}

// How many axes no subscript names.
static int count_unnamed(Elaborator *e, Value x, Value subscripts) {
  int named = 0, ellipses = 0, rank = (int)x.node->shape->rank;
  for (int i = 0; i < subscripts.count; i++) {
    ValueKind kind = subscripts.items[i].kind;
    ellipses += kind == VALUE_ELLIPSIS;
    named += kind != VALUE_ELLIPSIS && kind != VALUE_NONE;
  }
  if (ellipses > 1) fail(e, "only one '...' may stand among the subscripts");
  if (named > rank) fail(e, "too many subscripts: %d for %s", named, describe(e, x));
  return rank - named;
}

Value build_index(Elaborator *e, Call call) {
  Value subscripts = call.args[1];
  if (call.args[0].kind == VALUE_LIST) return list_item(e, call.args[0], subscripts);
  Value x = as_tensor(e, call.args[0]);
  int unnamed = count_unnamed(e, x, subscripts), axis = 0;
  Shape shape = {0};
  for (int i = 0; i <= subscripts.count; i++) {
    // Axes that are left over at the end are kept, as if by a last "...".
    Value subscript = i < subscripts.count ? subscripts.items[i] : (Value){.kind = VALUE_ELLIPSIS};
    if (subscript.kind == VALUE_NONE) {
      insert_axis(e, &shape, (int)shape.rank, constant_size(e, 1));
    } else if (subscript.kind == VALUE_ELLIPSIS) {
      for (; unnamed > 0; unnamed--)
        insert_axis(e, &shape, (int)shape.rank, x.node->shape->sizes[axis++]);
    } else if (subscript.kind == VALUE_SLICE) {
      x.node = cut(e, x.node, axis, subscript.items);
      insert_axis(e, &shape, (int)shape.rank, x.node->shape->sizes[axis++]);
    } else {
      x.node = pick(e, x.node, axis++, subscript);
    }
  }
  x.node = reshape_node(e, x.node, shape);
  return x;
}

static const Node *index_node(Elaborator *e, Value index) {
  need_operand(e, index);
  if (!dtype_is_integer(index.dtype))
    fail(e, "the index must hold integers, but it is %s", describe(e, index));
  return node_as(e, index, dtype_computed(index.dtype));
}

// The table, converted if the fill is of a higher category, and the fill in the table's dtype.
static Value filled_table(Elaborator *e, Value table, Value fill, Attributes *as) {
  table = as_tensor(e, table);
  if (table.node->shape->rank == 0)
    fail(e, "there is no axis to pick along in %s", describe(e, table));
  if (!is_given(fill)) return table;
  fill = as_known(fill);
  if (fill.kind != VALUE_NUMBER)
    fail(e, "fill must be a number known at compile time, not %s", describe(e, fill));
  DType dtype = promote((Value[]){table, fill}, 2);
  as->gather.has_fill = true;
  as->gather.fill = scalar_cast(fill.number, fill.dtype, dtype);
  if (!dtype_is_float(dtype) && as->gather.fill.integer != fill.number.integer)
    fail(e, "the fill %s does not fit in %s", describe(e, fill), dtype_name(dtype));
  return tensor_value(node_as(e, table, dtype), dtype);
}

static const Node *gather(Elaborator *e, const Node *table, const Node *index,
                          const Attributes *as) {
  return add_node(e, OP_GATHER, table->dtype, index->shape, (const Node *[]){table, index}, 2, as);
}

Value build_take(Elaborator *e, Call call) {
  Attributes as = blank_attributes();
  Value table = filled_table(e, call.args[0], call.args[2], &as);
  const Node *index = index_node(e, call.args[1]);
  bool is_scalar = index->shape->rank == 0;
  // The gather runs along the index's last axis. The table's rows trail it.
  Shape padded = is_scalar ? (Shape){1, {constant_size(e, 1)}} : *index->shape, shape = padded;
  as.gather.axis = (int)shape.rank - 1;
  for (int axis = 1; axis < table.node->shape->rank; axis++) {
    insert_axis(e, &padded, (int)padded.rank, constant_size(e, 1));
    insert_axis(e, &shape, (int)shape.rank, table.node->shape->sizes[axis]);
  }
  index = broadcast_node(e, reshape_node(e, index, padded), shape);
  Shape stretched = shape;
  stretched.sizes[as.gather.axis] = table.node->shape->sizes[0];
  const Node *picked = gather(e, broadcast_node(e, table.node, stretched), index, &as);
  return tensor_value(reshape_node(e, picked, without_axes(&shape, is_scalar)), table.dtype);
}

Value build_take_along(Elaborator *e, Call call) {
  Attributes as = blank_attributes();
  Value x = filled_table(e, call.args[0], call.args[3], &as);
  const Node *index = index_node(e, call.args[1]), *table = x.node;
  if (index->shape->rank != table->shape->rank)
    fail(e, "the index must have the rank of %s, but it is %s; add an axis as in index[:, None]",
         describe(e, x), describe(e, call.args[1]));
  as.gather.axis = as_axis(e, call.args[2], table->shape->rank);
  // On the other axes the index may be shorter than the table, as in torch.gather.
  for (int axis = 0; axis < index->shape->rank; axis++) {
    const Expr *size = index->shape->sizes[axis], *extent = table->shape->sizes[axis];
    if (axis == as.gather.axis || size == extent) continue;
    require_size(e, expr_sub(e->algebra, extent, size),
                 "the index, %s, is longer than %s on axis %d", describe(e, call.args[1]),
                 describe(e, x), axis);
    table = slice_node(e, table, axis, constant_size(e, 0), 1, size);
  }
  return tensor_value(gather(e, table, index, &as), x.dtype);
}
