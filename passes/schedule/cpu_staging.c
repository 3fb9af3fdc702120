// A tile of short rows is transposed in registers, and the sweeps then work on it in L1.
#include "ir/access.h"
#include "ir/staging.h"
#include "passes/schedule/cpu.h"

enum {
  BROADEST = 64,
  BROADEST_COLUMNS = 24,
  BROADEST_CROSSED = 1024,
  BROADEST_FLATTENED = 256,
  MOST_TILES = 8,
  FEWEST_ROWS = 32,
  MOST_ROWS = 128,
};

// The bytes that the tiles hold for one point, or 0 if there are none or too many.
static int64_t tiled_bytes(Algebra *algebra, const Body *body, const Schedule *schedule,
                           int *narrowest) {
  int64_t bytes = 0, tiles = 0;
  ARRAY_EACH (value, body->values) {
    if (!staged_stride(algebra, body, schedule, *value)) continue;
    *narrowest = (int)smaller(*narrowest, dtype_bytes((*value)->narrow));
    bytes += dtype_bytes((*value)->narrow);
    tiles++;
  }
  return tiles <= MOST_TILES ? bytes : 0;
}

// Each step loads and stores the states, and terms that are left over take a step each.
static int terms_in_step(int64_t breadth) {
  enum { MOST_TERMS = 7 };
  int64_t best = 1;
  for (int64_t terms = 2; terms <= MOST_TERMS; terms++)
    if (breadth / terms + breadth % terms < breadth / best + breadth % best) best = terms;
  return (int)best;
}

// Whether some accesses run along a reduction's rows and others across them, as in a norm that also
// changes the layout. Vectors would be put together lane by lane either way, however long the rows.
static bool accesses_cross(Algebra *algebra, const Body *body, const Schedule *schedule) {
  bool along = false, across = false;
  ARRAY_EACH (value, body->values) {
    int axis = value_is_access(*value) && !access_is_broadcast(schedule, *value)
                   ? contiguous_axis(algebra, *value)
                   : -1;
    along |= axis >= 0 && axes_set(schedule->along) & VARIABLE(axis);
    across |= axis >= 0 && axes_set(schedule->rows) & VARIABLE(axis);
  }
  return along && across && !body_is_elementwise(body);
}

Candidate schedule_cpu_staged(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  Algebra *algebra = planner->algebra;
  const Body *body = context->body;
  bool is_crossed = accesses_cross(algebra, body, &schedule);
  if (is_crossed && schedule.vectors_across_rows) schedule = with_vectors_turned(schedule);
  if (!order_for_staging(planner, body, &schedule,
                         is_crossed                     ? BROADEST_CROSSED
                         : schedule.vectors_across_rows ? BROADEST_COLUMNS
                                                        : BROADEST))
    return (Candidate){0};
  bool is_tall = !schedule.vectors_across_rows;
  if (is_tall) body = online_body(context);
  bool has_outer_axes = choose_run(&schedule, longest_run(algebra, body, schedule.vectored)).count;
  int narrowest = 4;
  int64_t bytes = tiled_bytes(algebra, body, &schedule, &narrowest),
          breadth = tile_breadth(body, &schedule),
          l1_bytes = planner->options->target->cpu.l1_bytes;
  int64_t unit = larger(FEWEST_ROWS, CACHE_LINE / narrowest),
          run = planned_value(planner, axes_extent(algebra, body, schedule.vectored));
  if (!bytes || run < unit) return (Candidate){0};
  if (is_tall) {
    // Each tile leaves partial states, so it is long, and may spill from L1.
    int64_t chunk = clamped(2 * l1_bytes / (breadth * bytes) / unit * unit, 8 * unit,
                            LONGEST_SUM * schedule.width);
    if (has_outer_axes || body->scans || run < 4 * chunk) return (Candidate){0};
    return with_cpu_parts(context, (Candidate){0}, body, schedule,
                          (Tiling){cpu_rows, 1, breadth, .chunk = chunk});
  }
  // Beside the tiles, L1 holds what the sweeps keep and the lines that are on their way.
  int64_t fitting = l1_bytes / 2 / (breadth * (bytes + 4)), most = MOST_ROWS;
  // With one sweep, it matters more that the accesses which are not staged move long pieces.
  if (!body->reductions.count) most *= 2, fitting = larger(2 * fitting, 2 * FEWEST_ROWS);
  schedule.residence = PLACE_CACHE;
  bool is_long = breadth > LONGEST_SUM;
  Tiling tiling = {cpu_columns,
                   body->scans ? 1
                   : is_long   ? 4
                               : terms_in_step(breadth),
                   .batch = is_long ? LONGEST_SUM : 0,
                   .strip = clamped(fitting / unit * unit, unit, most)};
  return with_cpu_parts(context, (Candidate){0}, body, schedule, tiling);
}

static bool can_be_compacted(Algebra *algebra, const Schedule *schedule, const Value *value) {
  if (value->kind != VALUE_LOAD || value->arg_count || value->op) return false;
  const Expr *step = schedule_lane_stride(algebra, schedule, value->index);
  return step && (expr_is(step, 0) || expr_is(step, 1));
}

Candidate schedule_cpu_flattened(SchedulingContext *context, Schedule schedule) {
  const Planner *planner = context->planner;
  Algebra *algebra = planner->algebra;
  const Body *body = context->body;
  if (!body_is_elementwise(body) || body->nested.count) return (Candidate){0};
  AxisList all = axes_join(body->parallel, body->reduced);
  int count = longest_run(algebra, body, all);
  AxisList outer = axes_range(all, 0, all.count - count);
  schedule.flattened = axes_range(all, outer.count, count);
  if (!outer.count || !axes_are_short(algebra, body, schedule.flattened, BROADEST_FLATTENED))
    return (Candidate){0};
  schedule.vectored = all;
  schedule.rows = choose_run(&schedule, count + longest_run(algebra, body, outer));
  schedule.along = schedule.vectored;
  int64_t bytes = 0, tiles = 0, breadth = tile_breadth(body, &schedule);
  ARRAY_EACH (value, body->values) {
    if ((*value)->guard_count) return (Candidate){0};
    if (!is_compacted(algebra, body, &schedule, *value)) continue;
    if (!can_be_compacted(algebra, &schedule, *value) || ++tiles > MOST_TILES)
      return (Candidate){0};
    bytes += dtype_bytes(compacted_type(*value));
  }
  if (planned_value(planner, axes_extent(algebra, body, schedule.along)) < FEWEST_ROWS * breadth)
    return (Candidate){0};
  // A task is whole rows, and whole lines of any type.
  int64_t unit = breadth * CACHE_LINE / greatest_common_divisor(breadth, CACHE_LINE),
          fitting = planner->options->target->cpu.l1_bytes / 4 / larger(1, bytes);
  if (breadth > BROADEST && unit > 2 * fitting) return (Candidate){0};
  return with_cpu_parts(context, (Candidate){0}, body, schedule,
                        (Tiling){cpu_rows, 1, 1, .chunk = larger(1, fitting / unit) * unit});
}
