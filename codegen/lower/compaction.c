// Filling the dense tiles of a flattened run's loads. Each row's last vector spills into the place
// of the next row, which is written after it.
#include "codegen/lower/nest.h"
#include "ir/staging.h"

// With `whole`, the load is the same for every row, and the tile then serves every task.
static void compact(Nest *nest, const Point *point, const Value *load, bool whole) {
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  const Schedule *schedule = nest->schedule;
  const Loop *tiles = tile_loop(schedule);
  AxisList run = schedule->vectored;
  int64_t breadth = tile_breadth(nest->body, schedule);
  Indexing indexing = {PLACE_CACHE, 1,
                       .elements = number(nest, cpu_tile_bytes(algebra, nest->part, load) /
                                                    dtype_bytes(compacted_type(load)))};
  Instruction *tile =
      declare_array(nest, &indexing, name_of(nest, load, "tile"), load->type, compacted_type(load));

  Cursor outside = kir->cursor;
  const Expr *most = number(nest, tiles->step / breadth),
             *first =
                 whole ? number(nest, 0) : expr_mul(algebra, hardware_counter(nest, tiles), most),
             *all = axes_extent(algebra, nest->body,
                                axes_range(run, 0, run.count - schedule->flattened.count));
  const Expr *rows =
      kir_min(kir, "rows", expr_sub(algebra, all, first), most, expr_plus(algebra, most, 1));
  const Expr *row = kir_open_loop(kir, "k", LOOP_SERIAL, rows, most);
  Point own = *point;
  range_of(&own, tiles->dimension)->position =
      expr_times(algebra, expr_add(algebra, first, row), breadth);
  const Expr *start = bind_at(nest, &own, load->index),
             *step = schedule_lane_stride(algebra, schedule, load->index),
             *lane = expr_variable(algebra, SLOT_LANE, number(nest, kir->lanes));
  for (int64_t done = 0; done < breadth; done += kir->lanes) {
    const Expr *column = expr_plus(algebra, lane, done);
    Instruction *vector = kir_load(kir, parameter_of(nest, load->node, NULL),
                                   expr_add(algebra, start, expr_mul(algebra, column, step)));
    vector->type = load->type;
    vector->narrow = load->narrow;
    if (breadth - done < kir->lanes) vector->active = number(nest, breadth - done);
    const Expr *place = expr_add(algebra, expr_times(algebra, row, breadth), column);
    // A whole vector would cross from one line into the next far more often.
    if (2 * (breadth - done) <= kir->lanes && compacted_type(load) == DTYPE_F32)
      KIR_EFFECT_OF(kir, "store_low_half_f32",
                    kir_address(kir, tile, at_first_lane(algebra, place)), vector);
    else
      kir_store(kir, tile, place, vector);
  }
  kir->cursor = outside;
  nest->tiles[load->id] = tile;
}

void compact_loads(Nest *nest, const Point *point, bool before_tasks) {
  ARRAY_EACH (load, nest->body->values) {
    bool whole = !((*load)->axes & ~axes_set(nest->schedule->flattened));
    if (whole == before_tasks && part_compacts(nest->algebra, nest->part, *load))
      compact(nest, point, *load, whole);
  }
}
