#include "passes/cost/traffic.h"

#include <math.h>

// About what stays in an L1 beside the streams that pass through it.
enum { SMALL_OPERAND_BYTES = 32 << 10 };

static double footprint(const Planner *planner, const Body *body, const Value *access,
                        Variables loops) {
  double bytes =
      axes_points(body, access->axes & loops, planner->options->dims) * dtype_bytes(access->narrow);
  return fmin(bytes, node_bytes(planner, access->node));
}

void mark_large_accesses(const Planner *planner, Body *body) {
  Variables all = axes_set(body->parallel) | axes_set(body->reduced);
  double largest = 0;
  bool contracts = true;
  ARRAY_EACH (value, body->values) {
    if (!value_is_access(*value)) continue;
    largest = fmax(largest, footprint(planner, body, *value, (*value)->axes));
    contracts &= (all & ~(*value)->axes) != 0;
  }
  ARRAY_EACH (value, body->values) {
    if (!value_is_access(*value)) continue;
    double bytes = footprint(planner, body, *value, (*value)->axes);
    ((Value *)*value)->large =
        8 * bytes >= largest && (contracts || bytes > 8 * SMALL_OPERAND_BYTES);
  }
}

// The rows that one block or task walks side by side.
static double rows_in_step(const Schedule *schedule) {
  return schedule->vectors_across_rows ? (double)schedule_rows_per_block(schedule) : 1;
}

// The blocks that a GPU holds at once: their points of the loops, and what they ask for if each
// thread loads one vector. It is empty on a CPU.
typedef struct {
  double points, request_bytes;
} Wave;

// How many times one sweep fetches each of the load's elements into a cache of this size.
static double times_fetched(const Planner *planner, const Body *body, const Schedule *schedule,
                            const Value *load, double cache_bytes, Wave wave) {
  const int64_t *dims = planner->options->dims;
  AxisList loops = axes_join(schedule->rows, schedule->along);
  Variables inside = axes_set(body->nested) | body->weighted;
  double times = 1;
  for (int i = loops.count - 1; i >= 0; inside |= VARIABLE(loops.slots[i--])) {
    Variables axis = VARIABLE(loops.slots[i]);
    if ((load->axes | inside) & axis || !(load->axes & inside)) continue;
    Variables walked = inside & ~body->weighted;
    double inner_rows = axes_points(body, walked & axes_set(schedule->rows), dims);
    double step = i < schedule->rows.count ? fmax(1, rows_in_step(schedule) / inner_rows) : 1;
    // Without a reduction, every axis is spread over the blocks.
    bool is_parallel = i < schedule->rows.count || !body_reduces(body, reduces_row);
    double together =
        is_parallel ? wave.points / axes_points(body, walked & schedule_axes(schedule), dims) : 0;
    if (together < step || wave.request_bytes / together > 2 * cache_bytes) together = step;
    double trips = ceil(axes_points(body, axis, dims) / together), fixed = 0, moving = 0;
    if (trips <= 1) continue;
    ARRAY_EACH (each, body->values) {
      if (value_is_access(*each))
        *((*each)->axes & axis ? &moving : &fixed) += footprint(planner, body, *each, inside);
    }
    // The blocks of a wave read the operand at about one time, so all their rows pass through the
    // cache before it is wanted again.
    if (fixed + moving * step > cache_bytes || fixed + moving * together > 2 * cache_bytes)
      times *= trips;
  }
  return times;
}

// Half of a cache is taken to be usable, since its replacement is not ideal.
static double last_cache_bytes(const Target *target) {
  return (double)(target->kind == TARGET_CUDA ? target->gpu.l2_bytes
                                              : target->cpu.last_cache_bytes) /
         2;
}

// Blocks run on any SM, so no order of rows lets them share an L1.
static double private_cache_bytes(const Target *target) {
  return target->kind == TARGET_CUDA ? 0 : (double)target->cpu.l2_bytes / 2;
}

static double bytes_fetched(const Planner *planner, const Body *body, const Schedule *schedule,
                            double cache_bytes) {
  double bytes = 0;
  ARRAY_EACH (load, body->values) {
    if ((*load)->kind == VALUE_LOAD)
      bytes += footprint(planner, body, *load, (*load)->axes) *
               times_fetched(planner, body, schedule, *load, cache_bytes, (Wave){0});
  }
  return bytes;
}

// A byte from memory costs a CPU several from its last cache.
static double fetching_cost(const Planner *planner, const Body *body, const Schedule *schedule) {
  const Target *target = planner->options->target;
  double missing = bytes_fetched(planner, body, schedule, last_cache_bytes(target));
  if (target->kind == TARGET_CUDA) return missing;
  return 3 * missing + bytes_fetched(planner, body, schedule, private_cache_bytes(target));
}

void order_for_reuse(const Planner *planner, const Body *body, Schedule *schedule, int movable) {
  Variables first = axes_set(axes_range(schedule->rows, 0, movable));
  AxisList rest = axes_range(schedule->rows, movable, schedule->rows.count - movable);
  ARRAY_EACH (load, body->values) {
    if ((*load)->kind != VALUE_LOAD || !(*load)->large || !(first & ~(*load)->axes)) continue;
    AxisList varying = {0}, repeating = {0};
    for (int i = 0; i < movable; i++) {
      AxisList *list = (*load)->axes & VARIABLE(schedule->rows.slots[i]) ? &varying : &repeating;
      list->slots[list->count++] = schedule->rows.slots[i];
    }
    Schedule moved = *schedule;
    moved.rows = axes_join(axes_join(varying, repeating), rest);
    // The order that the stores favour is given up only for a clear gain.
    if (1.25 * fetching_cost(planner, body, &moved) < fetching_cost(planner, body, schedule))
      *schedule = moved;
  }
}

// What a part's loads ask of one tensor in one sweep.
typedef struct {
  const Node *node;
  int sweep; // -1 for all sweeps at once.
  double bytes, times, times_privately;
} Reading;

typedef struct {
  const Planner *planner;
  Arena *arena;
  Part *part;
  ARRAY(Reading) readings;
} Counter;

static Reading *reading_of(Counter *counter, const Node *node, int sweep) {
  ARRAY_EACH (reading, counter->readings)
    if (reading->node == node && reading->sweep == sweep) return reading;
  ARRAY_PUSH(counter->arena, counter->readings, (Reading){node, sweep, 0, 1, 1});
  return &ARRAY_LAST(counter->readings);
}

static Wave wave_of(const Planner *planner, const Part *part) {
  enum { VECTOR_BYTES = 16 };
  const Schedule *schedule = &part->schedule;
  if (!part->resident_blocks) return (Wave){0};
  // A serial loop takes its rows in turn. A row's chunks are neighbours in the grid, unlike a
  // column's.
  double rows = loops_find(schedule->outer, LOOP_SERIAL)
                    ? schedule_trips(schedule, LOOP_THREAD, ACROSS_ROWS)
                    : (double)schedule_rows_per_block(schedule);
  if (!schedule->vectors_across_rows)
    rows /= fmax(
        1, (double)planned_value(planner, schedule_blocks(planner->algebra, schedule, ALONG_ROWS)));
  double length = axes_points(part->body, axes_set(schedule->along), planner->options->dims);
  return (Wave){part->resident_blocks * rows * length,
                part->resident_blocks * schedule_trips(schedule, LOOP_THREAD, EITHER_WAY) *
                    VECTOR_BYTES};
}

// A gather's indices are taken to be random. Once they have filled the cache, they hit in the share
// of the table that it holds.
static double times_gathered(double bytes, double table_bytes, double cache_bytes) {
  if (bytes <= table_bytes || table_bytes <= cache_bytes) return 1;
  double missing = 1 - cache_bytes / table_bytes, filling_bytes = -table_bytes * log(missing);
  return fmax(1, (cache_bytes + (bytes - filling_bytes) * missing) / table_bytes);
}

static void count_access(Counter *counter, const Value *value, int sweep, bool first_use) {
  const Planner *planner = counter->planner;
  const Target *target = planner->options->target;
  Part *part = counter->part;
  const Schedule *schedule = &part->schedule;
  if (!value_is_access(value)) return;
  double bytes =
      axes_points(part->body, value->axes, planner->options->dims) * dtype_bytes(value->narrow);
  if (value->kind == VALUE_STORE) {
    bytes = fmin(bytes, node_bytes(planner, value->node));
    if (value->op == OP_ADD || value->op == OP_MAXIMUM) part->cost.bytes_read += bytes;
    part->cost.bytes_written += bytes;
    return;
  }
  bool in_each_sweep = !schedule->residence && access_is_streamed(schedule, value);
  if (!first_use && !in_each_sweep) return;
  Reading *reading = reading_of(counter, value->node, in_each_sweep ? sweep : -1);
  reading->bytes += bytes;
  double cache_bytes = last_cache_bytes(target);
  if (expr_has(value->index, ATOM_VALUE))
    reading->times =
        fmax(reading->times, times_gathered(bytes, node_bytes(planner, value->node), cache_bytes));
  // A cache's worth of traffic passes between two fetches, so a 64th of that hardly adds to it.
  bool held_along_rows = part->storage[value->id].place &&
                         !(axes_set(schedule->rows) & ~value->axes & ~part->body->weighted);
  if (!access_is_broadcast(schedule, value) || held_along_rows ||
      bytes <= fmin(SMALL_OPERAND_BYTES, cache_bytes / 64))
    return;
  reading->times = fmax(reading->times, times_fetched(planner, part->body, schedule, value,
                                                      cache_bytes, wave_of(planner, part)));
  if (value->large && bytes > SMALL_OPERAND_BYTES)
    reading->times_privately =
        fmax(reading->times_privately, times_fetched(planner, part->body, schedule, value,
                                                     private_cache_bytes(target), (Wave){0}));
}

static double state_bytes(const Planner *planner, const Partials *partials) {
  return partials ? (double)planned_value(planner, partials->buffer->elements) : 0;
}

void count_traffic(const Planner *planner, Arena *arena, Part *part) {
  Counter counter = {planner, arena, part, {0}};
  Cost *cost = &part->cost;
  bool *seen = NEW_ARRAY(arena, bool, part->body->values.count);
  for (int sweep = 0; sweep < part->sweeps.count; sweep++) {
    ARRAY_EACH (value, part->sweeps.items[sweep].before)
      count_access(&counter, *value, sweep, true);
    ARRAY_EACH (value, part->sweeps.items[sweep].each) {
      count_access(&counter, *value, sweep, !seen[(*value)->id]);
      seen[(*value)->id] = true;
    }
  }
  ARRAY_EACH (value, part->body->values) {
    const Storage *storage = &part->storage[(*value)->id];
    if (!storage->live) continue;
    cost->bytes_read += state_bytes(planner, storage->partials_in);
    cost->bytes_written += state_bytes(planner, storage->partials_out);
  }
  ARRAY_EACH (reading, counter.readings) {
    // Loads of one tensor that overlap, as a stencil's do, meet in the cache.
    double distinct = fmin(reading->bytes, node_bytes(planner, reading->node));
    cost->bytes_read += distinct * reading->times;
    cost->bytes_cached += distinct * fmax(0, reading->times_privately - reading->times);
  }
}
