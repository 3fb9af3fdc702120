// Picking elements by subscripts. Those that are known at compile time become views.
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

static const Expr *mirrored(Elaborator *e, const Expr *position, const Expr *extent) {
  return checked_size(e, expr_sub(e->algebra, expr_plus(e->algebra, extent, -1), position));
}

// The position limited to [low, high], as NumPy limits a slice's bounds. A size cannot hold a
// minimum, so the tuned values settle whether it is clipped, and other values must agree with them.
// A backward slice counts its positions from the axis's last element.
static const Expr *clamp_bound(Elaborator *e, Value bound, bool backward, const Expr *low,
                               const Expr *extent) {
  const Expr *position = from_start(e, as_size(e, bound, "a slice's bound"), extent);
  if (backward) position = mirrored(e, position, extent);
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

typedef struct {
  const Expr *start, *length;
  int64_t step;
} Slice;

static Slice read_slice(Elaborator *e, const Value *bounds, const Expr *extent) {
  const Expr *start = constant_size(e, 0), *stop = extent;
  int64_t step = is_given(bounds[2]) ? as_integer(e, bounds[2], "a slice's step") : 1;
  if (step == 0) fail(e, "a slice's step cannot be 0");
  bool backward = step < 0;
  int64_t stride = step == INT64_MIN ? INT64_MAX : backward ? -step : step;
  if (is_given(bounds[0])) start = clamp_bound(e, bounds[0], backward, start, extent);
  if (is_given(bounds[1])) stop = clamp_bound(e, bounds[1], backward, start, extent);
  const Expr *length = expr_sub(e->algebra, stop, start);
  if (backward && !expr_is(length, 0)) start = mirrored(e, start, extent);
  if (expr_is_constant(length) && length->constant <= stride)
    return (Slice){start, constant_size(e, length->constant > 0), 1};
  return (Slice){start, expr_ceil_div(e->algebra, length, stride), backward ? -stride : stride};
}

static const Node *cut(Elaborator *e, const Node *node, int axis, Slice slice) {
  return slice_node(e, node, axis, slice.start, slice.step, slice.length);
}

static Slice pick(Elaborator *e, const Expr *extent, int axis, Value subscript) {
  const Expr *position = from_start(e, as_size(e, subscript, "a subscript"), extent);
  const Expr *margins[] = {position,
                           expr_plus(e->algebra, expr_sub(e->algebra, extent, position), -1)};
  for (int i = 0; i < COUNT_OF(margins); i++)
    if (!expr_is_constant(margins[i]) || margins[i]->constant < 0)
      require_size(e, margins[i], "index %s is out of range for axis %d, of size %s",
                   describe(e, subscript), axis, expr_string(e->arena, extent));
  return (Slice){position, constant_size(e, 1), 1};
}

static Value list_part(Elaborator *e, Value list, const Value *bounds) {
  Slice slice = read_slice(e, bounds, constant_size(e, list.count));
  int count = (int)as_integer(e, size_value(slice.length), "the length of a list's slice");
  int64_t start = as_integer(e, size_value(slice.start), "the start of a list's slice");
  Value *items = NEW_ARRAY(e->brief, Value, count);
  for (int i = 0; i < count; i++) items[i] = list.items[start + i * slice.step];
  return list_value(e, items, count);
}

static Value list_item(Elaborator *e, Value list, Value subscripts) {
  if (subscripts.count != 1) fail(e, "a list takes one integer or one slice as its subscript");
  if (subscripts.items[0].kind == VALUE_SLICE) return list_part(e, list, subscripts.items[0].items);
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

static bool is_data(Value subscript) {
  return as_known(subscript).kind == VALUE_TENSOR && !subscript.is_weak;
}

// Beside an integer or another tensor, NumPy and PyTorch move a tensor subscript's axes, and
// differ.
static void check_tensor_subscript(Elaborator *e, Value subscripts, int place) {
  if (subscripts.items[place].dtype == DTYPE_BOOL)
    fail(e, "a mask would make the shape depend on the data; write where(mask, x, 0)");
  for (int i = 0; i < subscripts.count; i++) {
    Value other = subscripts.items[i];
    if (i == place || other.kind == VALUE_SLICE || other.kind == VALUE_ELLIPSIS || !is_given(other))
      continue;
    fail(e, is_data(other)
                ? "only one subscript may be a tensor; for one element of each row, "
                  "write take_along(x, index[:, None])"
                : "an integer cannot stand beside a tensor subscript; write x[0][index]");
  }
}

// What the subscripts do to a tensor, in this order.
typedef struct {
  Slice slices[MAX_RANK];
  Shape shape;
  Value index;             // The subscript that is data, if there is one.
  int axis, axis_in_shape; // Which it picks along.
} Indexing;

static Indexing read_subscripts(Elaborator *e, Value x, Value subscripts) {
  const Expr *const *extents = x.node->shape->sizes;
  int unnamed = count_unnamed(e, x, subscripts), axis = 0;
  Indexing read = {0};
  Shape *shape = &read.shape;
  for (int i = 0; i < x.node->shape->rank; i++)
    read.slices[i] = (Slice){constant_size(e, 0), extents[i], 1};
  for (int i = 0; i <= subscripts.count; i++) {
    // Axes that are left over at the end are kept, as if by a last "...".
    Value subscript = i < subscripts.count ? subscripts.items[i] : (Value){.kind = VALUE_ELLIPSIS};
    if (subscript.kind == VALUE_NONE) {
      insert_axis(e, shape, (int)shape->rank, constant_size(e, 1));
    } else if (subscript.kind == VALUE_ELLIPSIS) {
      for (; unnamed > 0; unnamed--) insert_axis(e, shape, (int)shape->rank, extents[axis++]);
    } else if (subscript.kind == VALUE_SLICE) {
      read.slices[axis] = read_slice(e, subscript.items, extents[axis]);
      insert_axis(e, shape, (int)shape->rank, read.slices[axis++].length);
    } else if (is_data(subscript)) {
      check_tensor_subscript(e, subscripts, i);
      read.index = subscript;
      read.axis = axis;
      read.axis_in_shape = (int)shape->rank;
      insert_axis(e, shape, (int)shape->rank, extents[axis++]);
    } else {
      read.slices[axis] = pick(e, extents[axis], axis, subscript);
      axis++;
    }
  }
  return read;
}

Value build_index(Elaborator *e, Call call) {
  if (call.args[0].kind == VALUE_LIST) return list_item(e, call.args[0], call.args[1]);
  Value x = as_tensor(e, call.args[0]);
  Indexing read = read_subscripts(e, x, call.args[1]);
  for (int axis = 0; axis < x.node->shape->rank; axis++)
    x.node = cut(e, x.node, axis, read.slices[axis]);
  x.node = reshape_node(e, x.node, read.shape);
  if (read.index.kind == VALUE_UNSET) return x;
  Value args[] = {x, read.index, {.kind = VALUE_NONE}, integer_value(read.axis_in_shape)};
  return build_take(e, (Call){.args = args, .count = COUNT_OF(args)});
}

Value build_cuts(Elaborator *e, Call call) {
  Indexing read = read_subscripts(e, call.args[0], call.args[1]);
  Value cuts[2 + 3 * MAX_RANK] = {{.kind = VALUE_NONE}, integer_value(read.axis)}, *next = cuts + 2;
  if (read.index.kind != VALUE_UNSET) cuts[0] = read.index;
  for (int axis = 0; axis < call.args[0].node->shape->rank; axis++) {
    *next++ = size_value(read.slices[axis].start);
    *next++ = integer_value(read.slices[axis].step);
    *next++ = size_value(read.slices[axis].length);
  }
  return list_value(e, cuts, (int)(next - cuts));
}

Value build_flip(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  const Value backwards[] = {{.kind = VALUE_NONE}, {.kind = VALUE_NONE}, integer_value(-1)};
  // An empty list means no axis here, unlike in a reduction.
  bool is_empty = call.args[1].kind == VALUE_LIST && call.args[1].count == 0;
  unsigned axes = is_empty ? 0 : as_axes(e, call.args[1], x.node->shape->rank);
  for (int axis = 0; axes >> axis; axis++)
    if (axes >> axis & 1)
      x.node = cut(e, x.node, axis, read_slice(e, backwards, x.node->shape->sizes[axis]));
  return x;
}

// Unlike a slice, it is never clipped.
static Value part_of(Elaborator *e, Value x, int axis, const Expr *start, const Expr *length) {
  const Expr *extent = x.node->shape->sizes[axis];
  const Expr *margins[] = {start, length,
                           expr_sub(e->algebra, extent, expr_add(e->algebra, start, length))};
  for (int i = 0; i < COUNT_OF(margins); i++)
    if (!expr_is_constant(checked_size(e, margins[i])) || margins[i]->constant < 0)
      require_size(e, margins[i], "axis %d of %s has no part of length %s that starts at %s", axis,
                   describe(e, x), expr_string(e->brief, length), expr_string(e->brief, start));
  x.node = slice_node(e, x.node, axis, start, 1, length);
  return x;
}

Value build_part(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]);
  int axis = as_axis(e, call.args[1], x.node->shape->rank);
  const Expr *start = as_size(e, call.args[2], "the start");
  return part_of(e, x, axis, start, as_size(e, call.args[3], "the length"));
}

Value build_split(Elaborator *e, Call call) {
  Value x = as_tensor(e, call.args[0]), sizes = call.args[1];
  int axis = as_axis(e, call.args[2], x.node->shape->rank);
  Value *parts = NEW_ARRAY(e->brief, Value, sizes.count);
  const Expr *total = constant_size(e, 0), *extent = x.node->shape->sizes[axis];
  for (int i = 0; i < sizes.count; i++)
    total = checked_size(e, expr_add(e->algebra, total, as_extent(e, sizes.items[i], "a size")));
  if (!sizes_agree(e, total, extent))
    fail(e, "the sizes %s add up to %s, but axis %d of %s has %s", describe(e, sizes),
         expr_string(e->brief, total), axis, describe(e, x), expr_string(e->brief, extent));
  const Expr *start = constant_size(e, 0);
  for (int i = 0; i < sizes.count; i++) {
    const Expr *length = as_size(e, sizes.items[i], "a size");
    parts[i] = part_of(e, x, axis, start, length);
    start = expr_add(e->algebra, start, length);
  }
  return list_value(e, parts, sizes.count);
}
