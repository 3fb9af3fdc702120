// The arrays that hold values and states from one nest of loops to another.
#include "codegen/lower/nest.h"

static void add_dimension(const Nest *nest, Indexing *indexing, int range, const Expr *origin,
                          const Expr *size, int divisor) {
  indexing->dimensions[indexing->count].range = range;
  indexing->dimensions[indexing->count].divisor = divisor;
  indexing->dimensions[indexing->count].origin = origin;
  indexing->dimensions[indexing->count++].size = size;
  indexing->elements = expr_mul(nest->algebra, indexing->elements, size);
}

// With `packed`, one element holds a whole vector.
static Indexing register_indexing(const Nest *nest, const Point *point, Variables axes,
                                  bool packed) {
  Indexing indexing = {PLACE_REGISTERS, .elements = number(nest, 1)};
  for (int i = 0; i < point->range_count; i++) {
    int size = 1, divisor = 1;
    ARRAY_EACH (loop, point->pending) {
      if (loop->kind < LOOP_UNROLLED ||
          !dimension_equal(loop->dimension, point->ranges[i].dimension))
        continue;
      bool varies = loop_axes(nest->algebra, nest->body, loop) & axes &&
                    !(packed && loop->kind == LOOP_VECTOR);
      *(varies ? &size : &divisor) *= loop->trips;
    }
    if (size > 1)
      add_dimension(nest, &indexing, i, point->ranges[i].slot, number(nest, size), divisor);
  }
  return indexing;
}

Indexing indexing_at(const Nest *nest, const Point *point, const Value *value, Variables axes,
                     Place place) {
  if (place <= PLACE_REGISTERS) return register_indexing(nest, point, axes, false);
  Indexing indexing = {place, .elements = number(nest, 1)};
  ArrayShape shape = part_array_shape(nest->algebra, nest->part, value);
  for (int i = 0; i < shape.count; i++) {
    const Range *range = range_of(point, shape.dimensions[i]);
    add_dimension(nest, &indexing, (int)(range - point->ranges), range->offset, shape.sizes[i], 1);
  }
  return indexing;
}

const Expr *subscript_at(const Nest *nest, const Point *point, const Indexing *indexing) {
  Algebra *algebra = nest->algebra;
  const Expr *subscript = number(nest, 0);
  for (int i = 0; i < indexing->count; i++) {
    const Range *range = &point->ranges[indexing->dimensions[i].range];
    const Expr *own =
        expr_sub(algebra, indexing->place == PLACE_REGISTERS ? range->slot : range->offset,
                 indexing->dimensions[i].origin);
    subscript = expr_add(algebra, expr_mul(algebra, subscript, indexing->dimensions[i].size),
                         expr_div(algebra, own, number(nest, indexing->dimensions[i].divisor)));
  }
  return subscript;
}

Instruction *declare_array(Nest *nest, const Indexing *indexing, const char *name, DType type,
                           DType narrow) {
  Kir *kir = nest->kir;
  Instruction array = {KIR_VARIABLE,
                       type,
                       narrow,
                       .name = name,
                       .place = indexing->place,
                       .limit = indexing->count ? indexing->elements : NULL};
  if (indexing->place == PLACE_CACHE ||
      (indexing->place == PLACE_SHARED && nest->schedule->shared_bytes)) {
    array.kind = KIR_VIEW;
    array.limit = indexing->elements;
    array.index = nest->bytes_used;
    array.args[0] = kir_symbol(kir, "scratch");
    nest->bytes_used =
        expr_add(nest->algebra, nest->bytes_used,
                 array_bytes(nest->algebra, indexing->elements, dtype_bytes(narrow)));
  }
  return kir_add(kir, array);
}

// A CPU transposes narrow elements two or four to a lane, and its tile keeps them so.
static bool is_narrow_tile(const Nest *nest, const Value *value) {
  return nest->kir->lanes && part_transposes(nest->part, value) && dtype_bytes(value->narrow) < 4;
}

void declare_kept(Nest *nest, const Point *point, const Value *value) {
  const Storage *storage = storage_of(nest, value);
  const Loop *vector = loops_find(point->pending, LOOP_VECTOR);
  Kept *kept = &nest->kept[value->id];
  Place place = point->piece == ODD_ELEMENTS ? PLACE_REGISTERS : storage->place;
  // A row in a GPU's registers or shared memory is as narrow as its values allow. Rounding to
  // f8e5m2 saturates, so that one type is held wide.
  bool packed = place == PLACE_REGISTERS && storage->kept && vector &&
                loop_axes(nest->algebra, nest->body, vector) & value->axes;
  bool is_narrow =
      (packed || (place == PLACE_SHARED && !storage->loops.count)) && value->narrow != DTYPE_F8E5M2;
  is_narrow |= is_narrow_tile(nest, value);
  Indexing *indexing = &kept->indexings[point->piece];
  *indexing = packed ? register_indexing(nest, point, value->axes, true)
                     : indexing_at(nest, point, value, value->axes, place);
  const char *name = name_of(nest, value,
                             storage->loops.count && value->kind == VALUE_LOAD ? "tile"
                             : point->piece                                    ? "odd"
                                                                               : "kept");
  Instruction *array = kept->arrays[point->piece] =
      declare_array(nest, indexing, name, value->type, is_narrow ? value->narrow : value->type);
  array->pack = packed ? vector->trips : 0;
  array->write_once = place == PLACE_REGISTERS;
}

static Piece piece_of(const Nest *nest, const Point *point, const Value *value) {
  return nest->kept[value->id].arrays[point->piece] ? point->piece : WHOLE_VECTORS;
}

Instruction *store_kept(Nest *nest, const Point *point, const Value *value) {
  const Kept *kept = &nest->kept[value->id];
  Piece piece = piece_of(nest, point, value);
  return kir_store(nest->kir, kept->arrays[piece],
                   subscript_at(nest, point, &kept->indexings[piece]), point->values[value->id]);
}

Instruction *load_kept(Nest *nest, const Point *point, const Value *value) {
  const Kept *kept = &nest->kept[value->id];
  Piece piece = piece_of(nest, point, value);
  Point own = *point;
  // Such a tile is in order, even for a loop that takes even and odd elements apart.
  for (int i = 0; is_narrow_tile(nest, value) && i < own.range_count; i++)
    own.ranges[i].offset = own.ranges[i].position;
  Instruction *load =
      kir_load(nest->kir, kept->arrays[piece], subscript_at(nest, &own, &kept->indexings[piece]));
  load->name = value_is_access(value) ? name_of(nest, value, "value") : value->name;
  if (!load->pack) return load;
  return kir_extract(nest->kir, load,
                     expr_variable(nest->algebra, SLOT_LANE, number(nest, load->pack)));
}

// The vector that lies `ahead` elements along the row. Past the end, the last stands in.
static Instruction *load_for_square(Nest *nest, Point point, const Value *load, const Expr *ahead) {
  Range *along = range_of(&point, storage_of(nest, load)->loops.items[0].dimension);
  along->position = expr_add(nest->algebra, along->position, ahead);
  if (!along->exact)
    along->position = kir_min(nest->kir, "at", along->position,
                              expr_plus(nest->algebra, along->end, -1), along->dimension.extent);
  return lower_load(nest, &point, load);
}

// The bits of two vectors of 16-bit elements, or four of bytes, with one of each in every lane.
static Instruction *zip_loads(Kir *kir, Instruction **loads, int count) {
  Instruction *addresses[5] = {0};
  bool are_whole = true;
  for (int i = 0; i < count; i++) {
    loads[i]->type = DTYPE_I32;
    loads[i]->narrow = count == 2 ? DTYPE_I16 : DTYPE_U8;
    addresses[i] =
        kir_address(kir, loads[i]->args[0], at_first_lane(kir->algebra, loads[i]->index));
    are_whole &= !loads[i]->active && !loads[i]->tests.count &&
                 lane_stride(kir->algebra, loads[i]->index) == 1;
  }
  if (are_whole)
    return kir_call(kir, count == 2 ? "read_zipped_16" : "read_zipped_8", DTYPE_I32, addresses);
  for (; count > 1; count /= 2)
    for (int i = 0; i < count / 2; i++)
      loads[i] = KIR_CALL_OF(kir, "join_low", DTYPE_I32, loads[2 * i], loads[2 * i + 1],
                             kir_number(kir, 32 / count));
  return loads[0];
}

static Instruction *same_bits_as(Kir *kir, Instruction *vector, DType type) {
  if (vector->type == type) return vector;
  const char *callee = dtype_is_float(type)
                           ? arena_format(kir->arena, "%s_of_bits", dtype_name(type))
                           : arena_format(kir->arena, "bits_of_%s", dtype_name(vector->type));
  return KIR_CALL_OF(kir, callee, type, vector);
}

// A CPU loads a square of vectors along the rows, and turns it in its registers.
static void transpose_square(Nest *nest, Point *point, const Job *job) {
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  const Value *load = job->subject;
  const Loops loops = storage_of(nest, load)->loops;
  const Expr *lane = expr_variable(algebra, SLOT_LANE, number(nest, kir->lanes));
  bool is_wide = dtype_bytes(load->type) == 8;
  int in_lane = (int)loops.items[0].step / kir->lanes;
  Instruction *square =
      kir_variable(kir, name_of(nest, load, "square"), is_wide ? DTYPE_I64 : DTYPE_F32, kir->lanes);
  Cursor outside = kir->cursor;
  const Expr *j = kir_open_unrolled(kir, "j", kir->lanes);
  Instruction *loads[4];
  for (int i = 0; i < in_lane; i++)
    loads[i] =
        load_for_square(nest, *point, load, expr_plus(algebra, expr_times(algebra, j, in_lane), i));
  Instruction *vector = in_lane > 1 ? zip_loads(kir, loads, in_lane) : loads[0];
  kir_store(kir, square, j, same_bits_as(kir, vector, square->type));
  kir->cursor = outside;
  KIR_EFFECT_OF(kir, is_wide ? "transpose_i64" : "transpose_f32", square);

  j = kir_open_unrolled(kir, "j", kir->lanes);
  Point own = *point;
  Range *along = range_of(&own, loops.items[0].dimension),
        *across = range_of(&own, loops.items[1].dimension);
  along->offset = expr_add(algebra, along->offset, lane);
  across->offset = expr_add(algebra, expr_sub(algebra, across->offset, lane), j);
  vector = kir_load(kir, square, j);
  own.values[load->id] = same_bits_as(kir, vector, in_lane > 1 ? DTYPE_I32 : load->type);
  Instruction *store = store_kept(nest, &own, load);
  if (in_lane > 1) store->narrow = DTYPE_I32;
  kir->cursor = outside;
}

void fill_tiles(Nest *nest, const Point *point) {
  bool any = false;
  ARRAY_EACH (value, nest->body->values) {
    if (!part_transposes(nest->part, *value) && !part_tabulates(nest->part, *value)) continue;
    Point own = point_with_branch(nest, point, storage_of(nest, *value)->loops);
    declare_kept(nest, &own, *value);
    if (nest->kir->lanes)
      walk(nest, own,
           (Job){.axes = (*value)->axes, .at_each_point = transpose_square, .subject = *value});
    else
      walk(nest, own, (Job){.goals = {value, 1, 1}});
    any = nest->kept[(*value)->id].filled = true;
  }
  if (any && !nest->kir->lanes) kir_add(nest->kir, (Instruction){.kind = KIR_BARRIER});
}
