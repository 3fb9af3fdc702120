// A block moves its short rows through shared memory, so that each thread can take whole rows while
// a warp still reads and writes whole sectors.
#include "ir/staging.h"
#include "passes/schedule/cuda.h"
#include "passes/schedule/vector_width.h"

enum {
  BROADEST = 33,
  USUAL_ELEMENTS = 16,          // Of a tile, for one thread.
  MOST_TILED_BYTES = 40 << 10, // Static shared memory needs no opting in.
};

Candidate schedule_gpu_staged(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  const Body *body = context->body;
  // A warp that goes down narrow columns covers whole sectors already.
  if (context->shares_launch || schedule.vectors_across_rows ||
      !order_for_staging(planner, body, &schedule, BROADEST))
    return (Candidate){0};
  int64_t breadth = tile_breadth(body, &schedule), bytes = 0;
  ARRAY_EACH (value, body->values)
    if (staged_stride(planner->algebra, body, &schedule, *value))
      bytes += larger(4, dtype_bytes((*value)->type));
  if (!body->scans) choose_vector_width(planner, body, &schedule, false);
  while (schedule.width > 1 && schedule.width * breadth > USUAL_ELEMENTS) schedule.width /= 2;
  int64_t threads = BLOCK / 2, own = bytes * (schedule.width * breadth + 1);
  if (threads * own > MOST_TILED_BYTES) threads /= 2;
  if (!bytes || threads * own > MOST_TILED_BYTES ||
      planned_extent(context, schedule.rows) < threads * schedule.width)
    return (Candidate){0};
  schedule.residence = PLACE_REGISTERS;
  Tiling tiling = {gpu_columns, (int)breadth, .threads = (int)threads,
                   .block_threads = (int)threads};
  return with_gpu_parts(context, (Candidate){0}, body, schedule, tiling, KEEP_WORK);
}
