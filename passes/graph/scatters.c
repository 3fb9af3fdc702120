// What makes a put hard is that indices repeat. Where they cannot, or a CPU takes them in order, or
// integers are added, it is an UPDATE as it stands. Otherwise the indices alone are worked on
// first: to find the last of each, or to sort them, so that each sum takes its terms in a fixed
// order.
#include "passes/graph/scatters.h"

#include <math.h>

#include "passes/graph/sort.h"

enum {
  WIDE_SLICE = 64,     // Neighbouring elements that share an index.
  FEW_PAIRS = 1 << 18, // Of a value and a place, which it is quickest simply to compare.
  CPU_COPIES = 16,     // Of a small tensor that many values are added to.
  GPU_COPIES = 256,
  VALUES_PER_COPIED = 16, // For each element of those copies.
};

typedef struct {
  GraphBuilder *b;
  const Node *x, *values;
  // Each index plus 1, or 0 if it is out of range. It has size 1 on the axes that it is the same
  // along.
  const Node *slots;
  int axis;
  const Expr *size, *count; // Along the axis, of `x` and of the values.
  Ownership ownership;
  bool gpu;
  bool is_wide; // Whole vectors share an index.
  // Each element of the result may as well be computed from the values that reach it.
  bool is_dense;
} Put;

static int64_t planned(const Put *put, const Expr *size) {
  return expr_value(size, put->b->options->dims);
}

static const Expr *constant(const Put *put, int64_t value) {
  return expr_constant(put->b->graph->algebra, value);
}

static const Node *or_zero(GraphBuilder *b, const Node *condition, const Node *node) {
  return APPLY(b, SELECT, condition, node, graph_number(b, node->dtype, 0));
}

// A gather from a table of trues finds the bad indices, and reports them.
static const Node *slots_of(GraphBuilder *b, const Node *index, int axis, const Expr *size) {
  Attributes as = no_attributes();
  as.gather.axis = axis;
  const Node *args[] = {
      graph_broadcast(b, graph_number(b, DTYPE_BOOL, true), shape_with(*index->shape, axis, size)),
      index};
  const Node *is_valid = graph_node(b, OP_GATHER, DTYPE_BOOL, *index->shape, as, 2, args);
  return or_zero(b, is_valid, graph_plus(b, graph_cast(b, index, counting_type(size)), 1));
}

// Work on the indices alone is done on [lines, length].
static const Node *to_lines(const Put *put, const Node *node) {
  Shape others = shape_with(*node->shape, put->axis, constant(put, 1));
  return graph_reshape(
      put->b, graph_swap_axes(put->b, node, put->axis, (int)others.rank - 1),
      (Shape){2, {shape_elements(put->b->graph->algebra, &others), node->shape->sizes[put->axis]}});
}

// The other axes are those of `like`.
static const Node *from_lines(const Put *put, const Node *lines, const Node *like) {
  int last = (int)like->shape->rank - 1;
  Shape swapped = shape_with(*like->shape, put->axis, like->shape->sizes[last]);
  lines = graph_reshape(put->b, lines, shape_with(swapped, last, lines->shape->sizes[1]));
  return graph_swap_axes(put->b, lines, put->axis, last);
}

static const Node *update_x(const Put *put, const Node *slots, const Node *values, Op op,
                            Slots kind) {
  bool owns = put->ownership >= IN_PLACE || (put->ownership && put->x->op == OP_UPDATE);
  return graph_update(put->b, owns ? put->x : graph_fresh_copy(put->b, put->x), *put->x->shape,
                      slots, values, (Update){op, put->axis, kind});
}

static const Node *update_zeros(GraphBuilder *b, const Node *slots, const Node *values, Op op,
                                int axis, const Expr *size) {
  Shape shape = shape_with(*slots->shape, axis, size);
  const Node *zeros = graph_broadcast(b, graph_number(b, values->dtype, 0), shape);
  const Node *made = graph_update(b, graph_fresh_copy(b, zeros), shape, slots, values,
                                  (Update){op, axis, SLOTS_REPEAT});
  graph_name(b->graph, made, op == OP_ADD ? "partial_sums" : "last_positions");
  return made;
}

static const Node *slot_numbers(const Put *put, Shape shape, int axis) {
  return graph_plus(put->b, graph_positions(put->b, put->slots->dtype, shape, axis), 1);
}

static const Node *value_numbers(const Put *put) {
  return graph_plus(
      put->b, graph_positions(put->b, counting_type(put->count), *put->slots->shape, put->axis), 1);
}

// For each place along the axis, one more than the position of the last index that names it.
static const Node *find_winners(const Put *put) {
  return update_zeros(put->b, put->slots, value_numbers(put), put->gpu ? OP_MAXIMUM : OP_COPY,
                      put->axis, put->size);
}

// Whether no later index is the same.
static const Node *find_last(const Put *put, bool by_pairs) {
  GraphBuilder *b = put->b;
  if (!by_pairs)
    return APPLY(b, EQ,
                 graph_gather(b, find_winners(put), graph_plus(b, put->slots, -1), put->axis),
                 value_numbers(put));
  const Node *equals = count_later_equals(b, graph_pin(b, "slots", to_lines(put, put->slots)));
  return from_lines(put, APPLY(b, EQ, equals, graph_number(b, equals->dtype, 1)), put->slots);
}

static const Node *replace(const Put *put) {
  GraphBuilder *b = put->b;
  if (expr_is(put->count, 1) && put->is_dense)
    return APPLY(b, SELECT, APPLY(b, EQ, put->slots, slot_numbers(put, *put->x->shape, put->axis)),
                 put->values, put->x);
  if (expr_is(put->count, 1)) return update_x(put, put->slots, put->values, OP_COPY, SLOTS_DIFFER);
  if (!put->gpu && !put->is_wide)
    return update_x(put, put->slots, put->values, OP_COPY, SLOTS_REPEAT);
  double count = (double)planned(put, put->count), size = (double)planned(put, put->size);
  if (put->is_dense && 8 * count > size) {
    const Node *winners = find_winners(put);
    return APPLY(b, SELECT, APPLY(b, LT, graph_number(b, winners->dtype, 0), winners),
                 graph_gather(b, put->values, graph_plus(b, winners, -1), put->axis), put->x);
  }
  bool by_pairs = count * count <= 16 * (size + count) ||
                  count * shape_count(put->slots->shape, b->options->dims) <= FEW_PAIRS;
  const Node *slots = or_zero(b, find_last(put, by_pairs), put->slots);
  return update_x(put, by_pairs ? graph_pin(b, "last_slots", slots) : slots, put->values, OP_COPY,
                  SLOTS_DIFFER);
}

static DType summing_type(DType dtype) {
  return dtype == DTYPE_BOOL ? DTYPE_I32 : dtype_computed(dtype);
}

static const Node *widened(GraphBuilder *b, const Node *node, DType type) {
  return graph_cast(b, graph_cast(b, node, summing_type(node->dtype)), type);
}

static const Node *narrowed(const Put *put, const Node *node) {
  return graph_cast(put->b, graph_cast(put->b, node, summing_type(put->x->dtype)), put->x->dtype);
}

// Subtracting the negated sums leaves a -0 that nothing was added to as it is.
static const Node *add_to_x(const Put *put, const Node *sums) {
  GraphBuilder *b = put->b;
  const Node *x = widened(b, put->x, sums->dtype);
  return narrowed(put, dtype_is_float(x->dtype)
                           ? APPLY(b, SUB, x, APPLY(b, SUB, graph_number(b, x->dtype, 0), sums))
                           : APPLY(b, ADD, x, sums));
}

static const Node *add_by_comparing(const Put *put, const Node *terms) {
  GraphBuilder *b = put->b;
  Shape before = *terms->shape, after = before;
  for (int axis = 0; axis < before.rank; axis++) {
    if (axis >= put->axis) before.sizes[axis] = constant(put, 1);
    if (axis <= put->axis) after.sizes[axis] = constant(put, 1);
  }
  Shape spread = {4,
                  {shape_elements(b->graph->algebra, &before), constant(put, 1), put->count,
                   shape_elements(b->graph->algebra, &after)}};
  const Node *slots = graph_reshape(b, graph_broadcast(b, put->slots, *terms->shape), spread);
  const Node *lands = APPLY(b, EQ, slots, slot_numbers(put, shape_with(spread, 1, put->size), 1));
  const Node *sums = graph_sum(b, or_zero(b, lands, graph_reshape(b, terms, spread)), 2);
  return add_to_x(put, graph_reshape(b, sums, *put->x->shape));
}

// Copies give a CPU more tasks, each with a stretch of the values. On a GPU they take the values in
// turn, so that equal indices do not queue for one address.
static const Node *add_in_copies(const Put *put, const Node *terms, int64_t copies) {
  GraphBuilder *b = put->b;
  Algebra *algebra = b->graph->algebra;
  const Node *lines[] = {graph_broadcast(b, put->slots, *terms->shape), terms};
  const Expr *share = expr_ceil_div(algebra, put->count, copies);
  int axis = put->gpu ? 1 : 2, copy_axis = 3 - axis;
  for (int i = 0; i < COUNT_OF(lines); i++) {
    const Node *line = graph_pad(b, to_lines(put, lines[i]), 1, expr_times(algebra, share, copies));
    Shape shape = {3, {line->shape->sizes[0], share, share}};
    lines[i] = graph_reshape(b, line, shape_with(shape, copy_axis, constant(put, copies)));
  }
  const Node *sums =
      graph_sum(b, update_zeros(b, lines[0], lines[1], OP_ADD, axis, put->size), copy_axis);
  return add_to_x(put, graph_reshape(b, sums, *put->x->shape));
}

static int64_t copies_wanted(const Put *put) {
  enum { FEW_VALUES = 1 << 14 };
  const Shape *shape = put->values->shape;
  int64_t count = planned(put, put->count),
          lines = (int64_t)shape_count(shape, put->b->options->dims) / larger(1, count);
  if (!put->is_dense || put->axis < shape->rank - 1 || count < FEW_VALUES) return 1;
  int64_t affordable = count / VALUES_PER_COPIED / larger(1, planned(put, put->size));
  return power_of_two_above(
      smaller(affordable, put->gpu ? GPU_COPIES : CPU_COPIES / larger(1, lines)));
}

// Floats that are added one after another need more precision, unless they are few.
static DType running_type(const Put *put) {
  bool are_few = expr_is_constant(put->count) && put->count->constant <= LONGEST_SUM;
  return dtype_is_float(put->x->dtype) && !are_few ? DTYPE_F64 : summing_type(put->x->dtype);
}

static const Node *add_directly(Put put) {
  DType type = running_type(&put);
  const Node *terms = widened(put.b, put.values, type), *x = put.x;
  int64_t copies = copies_wanted(&put);
  if (copies > 1) return add_in_copies(&put, terms, copies);
  Put wide = put;
  wide.x = widened(put.b, x, type);
  return narrowed(&put, update_x(&wide, put.slots, terms, OP_ADD, SLOTS_REPEAT));
}

// `starts` and `counts` are lines. `typical` is a count, for the cost model.
static const Node *sum_segments(const Put *put, const Node *terms, const Node *starts,
                                const Node *counts, const Expr *longest, double typical) {
  GraphBuilder *b = put->b;
  Shape shape = shape_with(*terms->shape, put->axis, starts->shape->sizes[1]);
  Attributes as = no_attributes();
  as.segments.longest = longest;
  as.segments.typical = (float)typical;
  as.segments.axis = put->axis;
  const Node *args[] = {terms, graph_broadcast(b, from_lines(put, starts, put->slots), shape),
                        graph_broadcast(b, from_lines(put, counts, put->slots), shape)};
  return graph_node(b, OP_SEGMENT_SUM, terms->dtype, shape, as, 3, args);
}

// A long run of one index is summed in blocks, side by side. Blocks are counted from the start of
// their run, and lie in the place that their own start has, divided by their length.
static const Node *sum_blocks(const Put *put, const Sorted *sorted, const Node *terms, int bits) {
  GraphBuilder *b = put->b;
  DType type = sorted->ends->dtype;
  int64_t length = (int64_t)1 << bits;
  Shape shape = *sorted->order->shape;
  shape.sizes[1] = expr_ceil_div(b->graph->algebra, shape.sizes[1], length);
  const Node *shift = graph_number(b, type, bits),
             *firsts = APPLY(b, SHL, graph_positions(b, type, shape, 1), shift);
  const Node *owners = graph_gather(
      b, sorted->keys, graph_gather(b, sorted->order, graph_plus(b, firsts, length - 1), 1), 1);
  const Node *run_starts = graph_gather(b, sorted->ends, graph_plus(b, owners, -1), 1);
  const Node *starts =
      APPLY(b, ADD, firsts, APPLY(b, AND, run_starts, graph_number(b, type, length - 1)));
  const Node *is_whole =
      APPLY(b, LE, graph_plus(b, starts, length), graph_gather(b, sorted->ends, owners, 1));
  // With indices drawn evenly, blocks hold what the runs' ends do not.
  double run = (double)planned(put, put->count) / fmax(1, (double)planned(put, put->size));
  return graph_pin(
      b, "block_sums",
      sum_segments(put, terms, starts, or_zero(b, is_whole, graph_number(b, type, length)),
                   constant(put, length),
                   (double)length * floor(run / (double)length) * (double)length / fmax(1, run)));
}

static const Node *sum_runs(const Put *put, const Sorted *sorted, const Node *terms,
                            const Node *starts, const Node *ends) {
  GraphBuilder *b = put->b;
  const Node *counts = APPLY(b, SUB, ends, starts);
  double count = (double)planned(put, put->count),
         run = count / fmax(1, (double)planned(put, starts->shape->sizes[1]));
  // A GPU's thread waits for each term, so its two loops should be about as long. A CPU follows
  // only so many rows at once.
  int bits = put->gpu ? (int)clamped((int64_t)log2(fmax(1, count)) / 2, 5, 8) : 5;
  int64_t length = (int64_t)1 << bits;
  terms = graph_gather(b, terms, from_lines(put, sorted->order, put->slots), put->axis);
  if (expr_is_constant(put->count) && put->count->constant <= 2 * length)
    return sum_segments(put, terms, starts, counts, put->count, run);
  const Node *blocks = sum_blocks(put, sorted, terms, bits),
             *shift = graph_number(b, counts->dtype, bits),
             *rest = APPLY(b, AND, counts, graph_number(b, counts->dtype, length - 1));
  return APPLY(b, ADD,
               sum_segments(put, blocks, APPLY(b, SHR, starts, shift), APPLY(b, SHR, counts, shift),
                            blocks->shape->sizes[put->axis], floor(run / (double)length)),
               sum_segments(put, terms, APPLY(b, SUB, ends, rest), rest, constant(put, length),
                            fmod(run, (double)length)));
}

static const Node *add_sorted(const Put *put, const Node *terms) {
  GraphBuilder *b = put->b;
  Sorted sorted =
      sort_keys(b, to_lines(put, put->slots), expr_plus(b->graph->algebra, put->size, 1));
  if (put->is_dense)
    return add_to_x(put, sum_runs(put, &sorted, terms,
                                  graph_slice(b, sorted.ends, 1, constant(put, 0), put->size),
                                  graph_slice(b, sorted.ends, 1, constant(put, 1), put->size)));
  // The first of equal indices adds for them all.
  const Node *slots = graph_slice(b, sorted.keys, 1, constant(put, 0), put->count),
             *firsts = graph_gather(b, sorted.order,
                                    graph_gather(b, sorted.ends, graph_plus(b, slots, -1), 1), 1);
  slots = graph_pin(
      b, "first_slots",
      or_zero(b, APPLY(b, EQ, firsts, graph_positions(b, firsts->dtype, *slots->shape, 1)), slots));
  const Node *starts = graph_gather(b, sorted.ends, graph_plus(b, slots, -1), 1),
             *ends = or_zero(b, graph_cast(b, slots, DTYPE_BOOL),
                             graph_gather(b, sorted.ends, slots, 1));
  return update_x(put, from_lines(put, slots, put->slots),
                  sum_runs(put, &sorted, terms, starts, ends), OP_ADD, SLOTS_DIFFER);
}

static const Node *add(const Put *put) {
  GraphBuilder *b = put->b;
  DType dtype = put->x->dtype;
  const Node *terms = widened(b, put->values, summing_type(dtype));
  if (expr_is(put->count, 1) && !put->is_dense)
    return update_x(put, put->slots, terms, OP_ADD, SLOTS_DIFFER);
  if (expr_is(put->count, 1))
    return add_to_x(
        put,
        or_zero(b, APPLY(b, EQ, put->slots, slot_numbers(put, *put->x->shape, put->axis)), terms));
  const Expr *elements = shape_elements(b->graph->algebra, terms->shape);
  if (put->is_dense && expr_is_constant(elements) && expr_is_constant(put->size) &&
      (double)elements->constant * (double)put->size->constant <= FEW_PAIRS)
    return add_by_comparing(put, terms);
  bool is_direct = put->gpu ? !dtype_is_float(dtype) : !put->is_wide;
  if (is_direct && (put->ownership < IN_PLACE || running_type(put) == dtype))
    return add_directly(*put);
  return add_sorted(put, terms);
}

const Node *expand_put(GraphBuilder *b, const Node *node, Ownership ownership) {
  int axis = node->as.axis;
  const Node *index = node->args[1], *values = node->args[2];
  Put put = {b,
             node->args[0],
             values,
             .axis = axis,
             .size = node->shape->sizes[axis],
             .count = index->shape->sizes[axis],
             .ownership = ownership,
             .gpu = b->options->target->kind == TARGET_CUDA};
  Shape covered = shape_with(*index->shape, axis, put.size);
  put.is_dense = ownership < IN_PLACE && graph_shape(b->graph, covered) == node->args[0]->shape;
  if (index->op == OP_BROADCAST)
    index = graph_broadcast(b, index->args[0], shape_with(*index->args[0]->shape, axis, put.count));
  double slice = 1;
  for (int last = (int)covered.rank - 1; last > axis && expr_is(index->shape->sizes[last], 1);
       last--)
    slice *= (double)planned(&put, covered.sizes[last]);
  put.is_wide = slice >= WIDE_SLICE;
  put.slots = slots_of(b, index, axis, put.size);
  // They may be made from the very elements that are about to change.
  if (ownership == IN_PLACE_OF_READ_INPUT) {
    put.slots = graph_pin(b, "slots", put.slots);
    put.values = graph_fresh_copy(b, values);
  }
  return node->op == OP_PUT ? replace(&put) : add(&put);
}
