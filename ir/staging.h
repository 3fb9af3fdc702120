// Where memory runs along a short axis, vectors or threads that followed it would be half empty. So
// they lie along a long axis, and an access that is then strided is *staged*: a block or task moves
// its whole share between memory and a tile at once, in memory's order, and works on the tile.
//
// With nothing to reduce, a CPU may instead *flatten* the short axis into the long one. A load that
// is not dense along both, such as a bias, is then *compacted*: copied row by row into a dense
// tile.
#ifndef FUSEC_IR_STAGING_H
#define FUSEC_IR_STAGING_H

#include "ir/kernel.h"

// The short axes, all of which a tile spans.
static inline AxisList staged_axes(const Schedule *schedule) {
  if (schedule->flattened.count) return schedule->flattened;
  return schedule->vectors_across_rows ? schedule->along : schedule->rows;
}

// The elements between an access's neighbouring lanes if it is staged, and otherwise 0.
int64_t staged_stride(Algebra *algebra, const Body *body, const Schedule *schedule,
                      const Value *access);

static inline bool part_stages(Algebra *algebra, const Part *part, const Value *value) {
  return part->storage[value->id].live &&
         staged_stride(algebra, part->body, &part->schedule, value);
}

bool is_compacted(Algebra *algebra, const Body *body, const Schedule *schedule, const Value *value);

static inline bool part_compacts(Algebra *algebra, const Part *part, const Value *value) {
  return part->storage[value->id].live && is_compacted(algebra, part->body, &part->schedule, value);
}

// Floats are widened as they are compacted. Integers stay narrow, so that their loop can be packed.
static inline DType compacted_type(const Value *load) {
  return dtype_is_float(load->type) ? load->type : load->narrow;
}

// Whether a CPU's staged store is transposed into a second tile, to bypass the cache from there.
bool part_streams_tile(Algebra *algebra, const Part *part, const Value *value);

// The bytes of a CPU's tiles for this value, or 0 if it has none.
int64_t cpu_tile_bytes(Algebra *algebra, const Part *part, const Value *value);

// A tile's sides: the points of the short axes, and the grid loop whose step is the other, or
// for a flattened run, the whole tile.
int64_t tile_breadth(const Body *body, const Schedule *schedule);
const Loop *tile_loop(const Schedule *schedule);

// A CPU transposes within blocks of this many bytes, which each take a piece of one short row.
enum { PIECE_BYTES = 16 };

// The elements in a piece of a row of `breadth`: a power of two.
int piece_elements(int64_t breadth, DType dtype);

#endif
