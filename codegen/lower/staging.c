// Filling the tiles of staged loads, and draining those of staged stores.
//
// A CPU's tile holds the tensor's own bits, transposed, so its vectors are contiguous. A GPU's is
// in memory's order, with an odd number of words for each thread, so that no two meet in a bank.
#include "ir/staging.h"

#include "codegen/lower/nest.h"

// One block's or task's share of one access: `count` short rows, `stride` apart from `start`.
typedef struct {
  Nest *nest;
  const Value *access;
  Instruction *memory, *tile;
  const Expr *start, *count;
  int64_t stride, breadth, length;
} Share;

static const Expr *tile_origin(Nest *nest) {
  const Loop *loop = tile_loop(nest->schedule);
  return expr_times(nest->algebra, hardware_counter(nest, loop), loop->step);
}

static const Expr *share_start(Nest *nest, const Point *point, const Value *access) {
  Point first = *point;
  range_of(&first, tile_loop(nest->schedule)->dimension)->position = tile_origin(nest);
  const Expr *values[MAX_VARIABLES] = {0};
  for (Variables left = axes_set(staged_axes(nest->schedule)); left; left &= left - 1)
    values[__builtin_ctz(left)] = number(nest, 0);
  return bind_at(nest, &first, expr_substitute(nest->algebra, access->index, values));
}

static Share share_of(Nest *nest, const Point *root, const Value *access) {
  Algebra *algebra = nest->algebra;
  const Loop *loop = tile_loop(nest->schedule);
  const Expr *origin = tile_origin(nest), *length = number(nest, loop->step);
  return (Share){nest,
                 access,
                 parameter_of(nest, access->node, NULL),
                 nest->tiles[access->id],
                 share_start(nest, root, access),
                 expr_divisor(loop->dimension.extent) % loop->step
                     ? kir_min(nest->kir, "rows", expr_sub(algebra, loop->dimension.extent, origin),
                               length, expr_plus(algebra, length, 1))
                     : length,
                 staged_stride(algebra, nest->body, nest->schedule, access),
                 tile_breadth(nest->body, nest->schedule),
                 loop->step};
}

static const Expr *place_in_memory(const Share *share, const Expr *row, const Expr *column) {
  Algebra *algebra = share->nest->algebra;
  return expr_add(algebra, expr_add(algebra, share->start, column),
                  expr_times(algebra, row, share->stride));
}

static const Expr *place_in_tile(const Nest *nest, const Expr *row, const Expr *column) {
  Algebra *algebra = nest->algebra;
  const Schedule *schedule = nest->schedule;
  if (nest->kir->lanes)
    return expr_add(algebra, expr_times(algebra, column, tile_loop(schedule)->step), row);
  int64_t breadth = tile_breadth(nest->body, schedule);
  const Expr *place = expr_add(algebra, expr_times(algebra, row, breadth), column);
  return breadth * schedule->width % 2
             ? place
             : expr_add(algebra, place, expr_div(algebra, row, number(nest, schedule->width)));
}

// A round zips the first half of the vectors with the second. As many rounds as it takes to halve
// their count to 1 transpose each block.
static void zip_rounds(const Share *share, Instruction **vectors, int count) {
  Kir *kir = share->nest->kir;
  int bits = 8 * dtype_bytes(share->access->narrow);
  const char *zips[] = {arena_format(kir->arena, "zip_blocks_low_%d", bits),
                        arena_format(kir->arena, "zip_blocks_high_%d", bits)};
  for (int left = count; left > 1; left /= 2) {
    Instruction *zipped[PIECE_BYTES];
    for (int i = 0; i < count; i++)
      zipped[i] =
          KIR_CALL_OF(kir, zips[i % 2], DTYPE_I32, vectors[i / 2], vectors[(i + count) / 2]);
    for (int i = 0; i < count; i++) vectors[i] = zipped[i];
  }
}

// Moves `columns` from `column` on, of the rows that fill a vector, as the last of `piece`.
static void transpose_pieces(const Share *share, const Expr *row, const Expr *column, int columns,
                             int piece) {
  Nest *nest = share->nest;
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  int size = dtype_bytes(share->access->narrow), side = PIECE_BYTES / size;
  bool loads = share->access->kind == VALUE_LOAD;
  column = expr_plus(algebra, column, columns - piece);
  Instruction *apart = kir_number(kir, side * share->stride * size),
              *bytes = kir_number(kir, piece * size), *vectors[PIECE_BYTES],
              *in_memory[PIECE_BYTES], *in_tile[PIECE_BYTES];
  for (int i = 0; i < side; i++) {
    in_memory[i] =
        kir_address(kir, share->memory, place_in_memory(share, expr_plus(algebra, row, i), column));
    in_tile[i] =
        kir_address(kir, share->tile, place_in_tile(nest, row, expr_plus(algebra, column, i)));
  }
  for (int i = 0; i < (loads ? side : piece); i++)
    vectors[i] = loads ? KIR_CALL_OF(kir, "read_pieces", DTYPE_I32, in_memory[i], apart, bytes)
                       : KIR_CALL_OF(kir, "read_32", DTYPE_I32, in_tile[i]);
  zip_rounds(share, vectors, loads ? side : piece);
  for (int i = piece - columns; loads && i < piece; i++)
    KIR_EFFECT_OF(kir, "write_32", in_tile[i], vectors[i]);
  for (int i = 0; !loads && i < side; i++)
    KIR_EFFECT_OF(kir, "write_pieces", in_memory[i], apart, vectors[i * piece / side],
                  kir_number(kir, i % (side / piece)), bytes);
}

static void move_by_vectors(const Share *share) {
  Nest *nest = share->nest;
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  bool loads = share->access->kind == VALUE_LOAD;
  int rows = 4 * kir->lanes / dtype_bytes(share->access->narrow),
      piece = piece_elements(share->breadth, share->access->narrow),
      rest = (int)(share->breadth % piece);
  const Expr *length = number(nest, share->length), *breadth = number(nest, share->breadth),
             *whole = expr_div(algebra, share->count, number(nest, rows));
  Cursor outside = kir->cursor;
  const Expr *row = expr_times(algebra, kir_open_loop(kir, "i", LOOP_SERIAL, whole, length), rows);
  Cursor in_rows = kir->cursor;
  int pieces = (int)(share->breadth / piece);
  const Expr *nth = kir_open_loop(kir, "j", pieces <= 2 ? LOOP_UNROLLED : LOOP_SERIAL,
                                  number(nest, pieces), NULL);
  transpose_pieces(share, row, expr_times(algebra, nth, piece), piece, piece);
  kir->cursor = in_rows;
  // The last piece overlaps the one before. A wide one costs no more to load, but does to store.
  while (!loads && piece > 1 && piece / 2 >= rest) piece /= 2;
  if (rest) transpose_pieces(share, row, expr_plus(algebra, breadth, -rest), rest, piece);
  kir->cursor = outside;
  if (expr_divisor(tile_loop(nest->schedule)->dimension.extent) % rows == 0) return;

  const Expr *done = expr_times(algebra, whole, rows);
  row =
      expr_add(algebra, done,
               kir_open_loop(kir, "i", LOOP_SERIAL, expr_sub(algebra, share->count, done), length));
  const Expr *column = kir_open_loop(kir, "j", LOOP_SERIAL, breadth, NULL);
  Instruction *ends[] = {kir_address(kir, share->memory, place_in_memory(share, row, column)),
                         kir_address(kir, share->tile, place_in_tile(nest, row, column))};
  KIR_EFFECT_OF(kir, "COPY_ELEMENT", ends[loads], ends[!loads]);
  kir->cursor = outside;
}

// An output that lies on an input has just been read into the cache, and bypassing that is slower.
static bool is_streamed(const Nest *nest, const Value *access) {
  return part_streams_tile(nest->algebra, nest->part, access) &&
         !parameter_of(nest, access->node, NULL)->operand->shared;
}

// Pieces would leave lines half written, so they are first put together in the cache.
static void move_past_cache(const Share *share) {
  Nest *nest = share->nest;
  Kir *kir = nest->kir;
  const Value *store = share->access;
  Share dense = *share;
  dense.start = number(nest, 0);
  Indexing indexing = {PLACE_CACHE, 1, .elements = share->tile->limit};
  dense.memory =
      declare_array(nest, &indexing, name_of(nest, store, "rows"), store->type, store->narrow);
  move_by_vectors(&dense);
  Instruction *to = kir_address(kir, share->memory, share->start);
  KIR_EFFECT_OF(kir, "stream_bytes", to, dense.memory,
                kir_index(kir, expr_times(nest->algebra, share->count,
                                          share->breadth * dtype_bytes(store->narrow))));
}

// Neighbouring threads take neighbouring elements.
static void move_by_threads(const Share *share, Instruction *fence) {
  Nest *nest = share->nest;
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  const Expr *threads = number(nest, nest->launch->threads),
             *breadth = number(nest, share->breadth);
  Cursor outside = kir->cursor;
  const Expr *thread = kir_let(kir, "thread", thread_number(nest), threads);
  const Expr *t = kir_open_unrolled(kir, "t", (int)share->breadth * nest->schedule->width);
  const Expr *element =
      kir_let(kir, "element", expr_add(algebra, expr_mul(algebra, t, threads), thread),
              number(nest, share->breadth * share->length));
  const Expr *own = number(nest, share->breadth * nest->schedule->width);
  const Expr *in_tile =
      own->constant % 2 ? element : expr_add(algebra, element, expr_div(algebra, element, own));
  const Expr *in_memory = share->stride == share->breadth
                              ? expr_add(algebra, share->start, element)
                              : place_in_memory(share, expr_div(algebra, element, breadth),
                                                expr_mod(algebra, element, breadth));
  Instruction *access;
  if (share->access->kind == VALUE_LOAD) {
    access = kir_load(kir, share->memory, in_memory);
    access->type = share->access->type;
    access->fence = fence;
    kir_store(kir, share->tile, in_tile, access);
  } else {
    access = kir_store(kir, share->memory, in_memory, kir_load(kir, share->tile, in_tile));
  }
  access->narrow = share->access->narrow;
  if (!expr_is(share->count, share->length))
    ARRAY_PUSH(nest->arena, access->tests,
               expr_sub(algebra, expr_mul(algebra, share->count, breadth),
                        expr_plus(algebra, element, 1)));
  kir->cursor = outside;
}

static void move_tiles(Nest *nest, const Point *root, ValueKind kind) {
  Kir *kir = nest->kir;
  ARRAY(Share) shares = {0};
  ARRAY_EACH (value, nest->body->values)
    if ((*value)->kind == kind && part_stages(nest->algebra, nest->part, *value))
      ARRAY_PUSH(nest->arena, shares, share_of(nest, root, *value));
  if (kir->lanes || !shares.count) {
    ARRAY_EACH (share, shares)
      (is_streamed(nest, share->access) ? move_past_cache : move_by_vectors)(share);
    return;
  }
  Instruction *before =
      kir_add(kir, (Instruction){.kind = kind == VALUE_LOAD ? KIR_FENCE : KIR_BARRIER});
  ARRAY_EACH (share, shares) move_by_threads(share, before);
  if (kind == VALUE_LOAD) kir_add(kir, (Instruction){.kind = KIR_BARRIER});
}

void fill_staged_loads(Nest *nest, const Point *root) {
  bool simd = nest->kir->lanes;
  ARRAY_EACH (each, nest->body->values) {
    const Value *access = *each;
    if (!part_stages(nest->algebra, nest->part, access)) continue;
    int64_t elements = tile_breadth(nest->body, nest->schedule) * tile_loop(nest->schedule)->step;
    Indexing indexing = {simd ? PLACE_CACHE : PLACE_SHARED, 1,
                         .elements = number(nest, elements + (simd ? 0 : nest->launch->threads))};
    nest->tiles[access->id] = declare_array(nest, &indexing, name_of(nest, access, "tile"),
                                            access->type, simd ? access->narrow : access->type);
  }
  move_tiles(nest, root, VALUE_LOAD);
}

void drain_staged_stores(Nest *nest, const Point *root) { move_tiles(nest, root, VALUE_STORE); }

// A tile has room for the lanes past the end, so they need no mask.
Instruction *access_tile(Nest *nest, const Point *point, const Value *access) {
  Algebra *algebra = nest->algebra;
  const Schedule *schedule = nest->schedule;
  const Expr *row = expr_sub(algebra, range_of(point, tile_loop(schedule)->dimension)->position,
                             tile_origin(nest));
  const Expr *place =
      schedule->flattened.count
          ? row
          : place_in_tile(
                nest, row,
                bind_at(nest, point, axes_position(algebra, nest->body, staged_axes(schedule))));
  Instruction *tile = nest->tiles[access->id];
  return access->kind == VALUE_LOAD
             ? kir_load(nest->kir, tile, place)
             : kir_store(nest->kir, tile, place, point->values[access->args[0]->id]);
}

// Memory would be idle while the sweeps work on the tiles. So as one goes through them, it fetches
// the next share of each load, and the lines that each store will be drained to.
void prefetch_shares(Nest *nest, const Point *point, int64_t step) {
  Algebra *algebra = nest->algebra;
  const Schedule *schedule = nest->schedule;
  const Loop *loop = tile_loop(schedule);
  const Range *across =
      range_of(point, (Dimension){staged_axes(schedule), .swept = !loop->dimension.swept});
  const Expr *row =
      expr_sub(algebra, range_of(point, loop->dimension)->position, tile_origin(nest));
  int64_t columns = across->span ? across->span : 1, breadth = tile_breadth(nest->body, schedule);
  const Expr *done = expr_add(algebra, expr_times(algebra, across->position, loop->step),
                              expr_times(algebra, row, columns));
  ARRAY_EACH (each, nest->body->values) {
    const Value *access = *each;
    // Where the rows have gaps between them, there would be too much to fetch.
    int64_t stride = staged_stride(algebra, nest->body, schedule, access), pace = stride / breadth;
    if (!nest->tiles[access->id] || pace > 2 || is_streamed(nest, access)) continue;
    const Expr *first =
        expr_add(algebra, share_start(nest, point, access), expr_times(algebra, done, pace));
    if (access->kind == VALUE_LOAD) first = expr_plus(algebra, first, loop->step * stride);
    for (int64_t skipped = 0; skipped < step * columns * pace;
         skipped += CACHE_LINE / dtype_bytes(access->narrow))
      prefetch_line(nest, access, expr_plus(algebra, first, skipped));
  }
}
