// A CPU counts the keys, and then deals them out in one pass.
//
// A GPU's is a radix sort, lowest digit first. A pass cuts the line into chunks and counts each
// digit in each. A running sum of the counts says where a chunk's run of a digit ends, and a key
// goes as far before that as it has equals after it in its chunk. Nothing depends on the order in
// which threads run.
#include "passes/graph/sort.h"

enum { SHORTEST_CHUNK = 32, FEW_KEYS = 1 << 17 };

const Node *count_later_equals(GraphBuilder *b, const Node *keys) {
  const Expr *lines = keys->shape->sizes[0], *count = keys->shape->sizes[1],
             *one = expr_constant(b->graph->algebra, 1);
  Shape pairs = {3, {lines, count, count}};
  DType type = counting_type(count);
  const Node *equal = APPLY(b, EQ, graph_reshape(b, keys, shape_with(pairs, 2, one)),
                            graph_reshape(b, keys, shape_with(pairs, 1, one)));
  const Node *later =
      APPLY(b, LE, graph_positions(b, type, pairs, 1), graph_positions(b, type, pairs, 2));
  return graph_reshape(b, graph_sum(b, graph_cast(b, APPLY(b, AND, equal, later), type), 2),
                       *keys->shape);
}

typedef struct {
  int passes, digit_bits;
  const Expr *chunk, *chunks;
} Radix;

// Longer chunks mean more comparisons, and wider digits more counts. Few keys spend freely on both,
// to save launches.
static Radix choose_radix(const GraphBuilder *b, const Shape *keys, const Expr *range) {
  Algebra *algebra = b->graph->algebra;
  const Expr *count = keys->sizes[1];
  bool spends = shape_count(keys, b->options->dims) <= FEW_KEYS;
  int64_t longest = spends ? 1024 : 256, counts_per_key = spends ? 16 : 4;
  if (expr_is_constant(count) && count->constant <= longest)
    return (Radix){1, 0, count, expr_constant(algebra, 1)};
  int bits = __builtin_ctzll((uint64_t)power_of_two_above(expr_value(range, b->options->dims))),
      most_bits = __builtin_ctzll((uint64_t)(longest * counts_per_key));
  bool has_one_chunk = expr_value(count, b->options->dims) <= longest;
  int passes = has_one_chunk ? 1 : (int)larger(1, divide_up(bits, most_bits)),
      digit_bits = (int)divide_up(bits, passes);
  int64_t chunk = clamped(((int64_t)1 << digit_bits) / counts_per_key, SHORTEST_CHUNK, longest);
  // A dynamic count may be 0, and the ends are read from the last chunk.
  return (Radix){
      passes, digit_bits, expr_constant(algebra, chunk),
      expr_ceil_div(algebra, expr_plus(algebra, count, !expr_is_constant(count)), chunk)};
}

// The running sum of how often each of `range` cells occurs.
static const Node *count_cells(GraphBuilder *b, const Node *cells, const Expr *range) {
  Shape shape = shape_with(*cells->shape, 1, range);
  DType type = counting_type(cells->shape->sizes[1]);
  const Node *counts = graph_update(
      b, graph_fresh_copy(b, graph_broadcast(b, graph_number(b, type, 0), shape)), shape,
      graph_plus(b, cells, 1), graph_number(b, type, 1), (Update){OP_ADD, 1, SLOTS_REPEAT});
  Attributes as = no_attributes();
  as.scan.axis = 1;
  graph_name(b->graph, counts, "key_counts");
  return graph_pin(b, "key_ends", graph_node(b, OP_CUMSUM, type, shape, as, 1, &counts));
}

static const Node *move_to(GraphBuilder *b, const Node *places, const Node *positions) {
  const Node *order = graph_update(b, NULL, *places->shape, graph_plus(b, places, 1), positions,
                                   (Update){OP_COPY, 1, SLOTS_DIFFER});
  graph_name(b->graph, order, "key_order");
  return order;
}

// Reorders `sorted` by these digits, which lie in [0, range), and gives it their ends.
static void sort_by_digits(GraphBuilder *b, Sorted *sorted, Radix radix, const Node *digits,
                           const Expr *range) {
  Algebra *algebra = b->graph->algebra;
  Shape flat = *digits->shape;
  const Expr *lines = flat.sizes[0], *cell_count = expr_mul(algebra, range, radix.chunks);
  Shape chunked = {3, {lines, radix.chunks, radix.chunk}};
  DType type = counting_type(cell_count);
  const Node *first_cells = APPLY(b, MUL, graph_cast(b, graph_reshape(b, digits, chunked), type),
                                  graph_size(b, type, radix.chunks));
  const Node *cells =
      graph_reshape(b, APPLY(b, ADD, first_cells, graph_positions(b, type, chunked, 1)), flat);
  const Node *ends = count_cells(b, cells, cell_count);

  Shape by_chunk = {2, {expr_mul(algebra, lines, radix.chunks), radix.chunk}};
  const Node *later = count_later_equals(b, graph_reshape(b, digits, by_chunk));
  const Node *places = APPLY(b, SUB, graph_gather(b, ends, cells, 1),
                             graph_cast(b, graph_reshape(b, later, flat), ends->dtype));
  sorted->order = move_to(b, places, sorted->order);
  ends = graph_slice(b, graph_reshape(b, ends, (Shape){3, {lines, range, radix.chunks}}), 2,
                     expr_plus(algebra, radix.chunks, -1), expr_constant(algebra, 1));
  sorted->ends = graph_reshape(b, ends, shape_with(flat, 1, range));
}

static Sorted counting_sort(GraphBuilder *b, const Node *keys, const Expr *range) {
  keys = graph_pin(b, "keys", keys);
  const Node *ends = count_cells(b, keys, range), *args[] = {graph_fresh_copy(b, ends), keys};
  graph_name(b->graph, args[0], "key_cursors");
  const Node *places =
      graph_pin(b, "key_places",
                graph_node(b, OP_COUNTDOWN, ends->dtype, *keys->shape, no_attributes(), 2, args));
  return (Sorted){keys, move_to(b, places, graph_positions(b, ends->dtype, *keys->shape, 1)), ends};
}

Sorted sort_keys(GraphBuilder *b, const Node *keys, const Expr *range) {
  if (b->options->target->kind == TARGET_CPU) return counting_sort(b, keys, range);
  Algebra *algebra = b->graph->algebra;
  Radix radix = choose_radix(b, keys->shape, range);
  const Expr *length = expr_mul(algebra, radix.chunks, radix.chunk);
  keys = graph_pin(b, "keys", graph_pad(b, keys, 1, length));
  Sorted sorted = {keys, .order = graph_positions(b, counting_type(length), *keys->shape, 1)};
  for (int pass = 0; pass < radix.passes; pass++) {
    int shift = pass * radix.digit_bits;
    int64_t base = (int64_t)1 << radix.digit_bits;
    bool is_last = pass == radix.passes - 1;
    const Node *digits = keys;
    if (pass)
      digits = APPLY(b, SHR, graph_gather(b, keys, sorted.order, 1),
                     graph_number(b, keys->dtype, shift));
    if (!is_last) digits = APPLY(b, AND, digits, graph_number(b, keys->dtype, base - 1));
    sort_by_digits(b, &sorted, radix, graph_pin(b, "digits", digits),
                   is_last ? expr_ceil_div(algebra, range, (int64_t)1 << shift)
                           : expr_constant(algebra, base));
  }
  if (radix.passes > 1) sorted.ends = count_cells(b, keys, range);
  return sorted;
}
