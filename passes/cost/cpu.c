#include "passes/cost/cpu.h"

#include <math.h>

#include "passes/cost/cpu_accesses.h"
#include "passes/cost/instructions.h"
#include "passes/cost/selections.h"

enum { INSTRUCTION_WINDOW = 60 };

static double spent(const Counter *counter) {
  int lanes = counter->part->schedule.width;
  return cpu_instructions(&counter->counts, lanes) / lanes;
}

static CpuOperation cast_operation(const Value *cast, int lanes) {
  DType from = cast->args[0]->type, to = cast->type;
  bool needs_avx512 =
      (from == DTYPE_I64 && to == DTYPE_F64) || (to == DTYPE_I64 && dtype_is_float(from));
  if (needs_avx512 && lanes < 16) return CPU_SCALAR_CAST;
  if (dtype_bytes(from) == 8 || dtype_bytes(to) == 8) return CPU_WIDE_CAST;
  if (!dtype_is_float(cast->narrow) || !dtype_is_narrow(cast->narrow)) return CPU_ARITHMETIC;
  return dtype_bytes(cast->narrow) == 1 ? CPU_ROUND_TO_F8 : CPU_ROUND_TO_16_BITS;
}

// A vector of 64-bit lanes is two registers, and its masks are of another width.
static void count_wide_operation(Counter *counter, const Value *value, double vectors) {
  switch (value->op) {
  case OP_DIV:
  case OP_DIV_APPROX:
  case OP_SQRT:
  case OP_RSQRT: count(counter, CPU_WIDE_DIVISION, vectors); break;
  case OP_MOD:
  case OP_FMOD:
  case OP_FLOORDIV: count(counter, CPU_WIDE_MODULO, vectors); break;
  case OP_ERF:
  case OP_NORMAL_CDF: count(counter, CPU_WIDE_FUNCTION, 2 * vectors); break;
  case OP_POW: count(counter, CPU_WIDE_FUNCTION, 4 * vectors); break;
  default: count(counter, value_instructions(value) > 4 ? CPU_WIDE_FUNCTION : CPU_WIDE, vectors);
  }
}

static void count_operation(Counter *counter, const Value *value, double vectors) {
  DType type = value->args[value->arg_count - 1]->type;
  int instructions = value_instructions(value);
  bool is_scalar = !dtype_is_float(value->type) && !dtype_is_float(value->args[0]->type) &&
                   !value->phase && counter->run && !(value->axes & counter->run);
  if (is_scalar) {
    count(counter, CPU_SIMPLE, vectors);
  } else if (value->op == OP_CAST) {
    count(counter, cast_operation(value, counter->part->schedule.width), vectors);
  } else if (dtype_bytes(type) == 8) {
    count_wide_operation(counter, value, vectors);
  } else if (value->op == OP_MOD || value->op == OP_FMOD || value->op == OP_FLOORDIV) {
    count(counter, CPU_MODULO, vectors);
  } else if (value->op == OP_DIV || value->op == OP_SQRT) {
    count(counter, CPU_DIVISION, vectors);
  } else {
    // There are as many units again for work that needs no multiplier.
    bool simple = instructions == 1 && value->op != OP_MUL && value->op != OP_FMA;
    count(counter, simple ? CPU_SIMPLE : CPU_ARITHMETIC, instructions * vectors);
  }
}

// For 64-bit terms, the table's next row applies.
static void count_reducing(Counter *counter, CpuOperation operation, const Value *reduction,
                           double times) {
  count(counter, operation + (dtype_bytes(reduction_type(reduction)) == 8),
        reducer_info(reduction->reducer)->instructions * times);
}

static void count_value(Counter *counter, const Value *value, Trips trips) {
  double nested = nested_trips(counter->planner, counter->part, value->axes | value->over);
  trips = (Trips){trips.vectors * nested, trips.masked * nested, nested == 1 ? trips.fours : 0,
                  trips.inside * nested};
  count_indexing(counter, value, trips);
  switch (value->kind) {
  case VALUE_CONSTANT:
  case VALUE_TEST:
  case VALUE_INDEX: break;
  case VALUE_LOAD: count_load(counter, value, trips); break;
  case VALUE_STORE: count_store(counter, value, trips); break;
  case VALUE_RANDOM: {
    double fours = stride_in_run(counter, value->index) == 1 ? trips.fours : 0;
    count(counter, CPU_RANDOM_OF_FOUR, fours);
    // A step that starts within a block of four numbers takes a vector more.
    bool straddles = value->axes & ~counter->run && (int64_t)run_points(counter) % 4;
    count(counter, CPU_RANDOM, trips.vectors - fours + straddles * fours / 4);
    break;
  }
  case VALUE_OP: count_operation(counter, value, trips.vectors); break;
  case VALUE_REDUCE: {
    int terms = value->arg_count / reducer_info(value->reducer)->term_size;
    if (value->is_carry && value->over & counter->run) // A shuffle and a merge for each doubling.
      terms = 2 * __builtin_ctz((unsigned)counter->part->schedule.width);
    count_reducing(counter, CPU_ACCUMULATE, value, terms * trips.vectors);
    count_reducing(counter, CPU_MASKED_ACCUMULATE, value, trips.masked);
    // Down a column, a step's nested sums share a loop and hide each other's waits.
    bool side_by_side = counter->part->schedule.vectors_across_rows &&
                        !counter->part->body->ragged &&
                        loops_find(counter->sweep->loops, LOOP_UNROLLED)->trips > 1 &&
                        counter->part->storage[value->id].first_sweep >= 0;
    if (nested > 1 && !side_by_side)
      count_reducing(counter, CPU_NESTED_ACCUMULATE, value, trips.vectors);
    break;
  }
  default: count(counter, CPU_ARITHMETIC, value_instructions(value) * trips.vectors);
  }
}

// The vectors that the branch takes side by side in one step.
static int vectors_in_step(Loops loops) {
  int vectors = 1;
  for (const Loop *loop = loops.items; loop->kind != LOOP_LANE; loop++)
    if (loop->kind == LOOP_UNROLLED) vectors *= loop->trips;
  return vectors;
}

// Whole steps come first, and what is left goes a vector at a time.
static Trips trips_of(const Schedule *schedule, double runs, int64_t length, int unroll) {
  int64_t width = schedule->width, step = width * unroll;
  int64_t whole = length / step * step / width, rest = (length % step + width - 1) / width;
  return (Trips){runs * (double)(whole + rest), length % width ? runs * (double)rest : 0,
                 step == 4 * width ? runs * (double)whole : 0,
                 runs * fmax(0, (double)whole - 2 * unroll)};
}

static CpuOperation keeping(const Counter *counter) {
  const Part *part = counter->part;
  const PlanOptions *options = counter->planner->options;
  if (part->schedule.vectors_across_rows) return CPU_KEEP_COLUMNS;
  double bytes = 4 * axes_points(part->body, axes_set(part->schedule.along), options->dims);
  return 2 * bytes > (double)options->target->cpu.l1_bytes ? CPU_KEEP_PAST_L1 : CPU_KEEP;
}

// One loop over the run, which computes the values in `needed` and all that they need.
static void count_loop(Counter *counter, const Sweep *sweep, bool *needed, Trips trips,
                       double runs) {
  double before = spent(counter);
  int packing = sweep_packing(sweep);
  if (packing && vectors_in_step(sweep->loops) >= packing && sweep_is_dense(counter))
    trips.vectors = trips.masked + (trips.vectors - trips.masked) / packing;
  for (int i = sweep->each.count - 1; i >= 0; i--) {
    const Value *value = sweep->each.items[i];
    if (!needed[value->id]) continue;
    count_value(counter, value, trips);
    if (counter->part->storage[value->id].kept) {
      count(counter, keeping(counter), trips.vectors);
      if (!counter->part->schedule.vectors_across_rows) count(counter, CPU_KEEP_LATENCY, runs);
    }
    for (int arg = 0; arg < value->arg_count; arg++)
      needed[value->args[arg]->id] |= (value->args[arg]->axes & counter->run) != 0;
  }
  count(counter, CPU_RUN, runs);
  // A core overlaps the trips of a short loop. Those of a long one wait on their own dependencies.
  double alone = sweep->stages || loops_find(sweep->loops, LOOP_UNROLLED)->trips > 1 ||
                         vectors_in_step(sweep->loops) > 1
                     ? trips.masked
                     : trips.vectors;
  double length = (spent(counter) - before) / fmax(1, trips.vectors);
  count(counter, CPU_LATENCY, alone * fmax(0, length - INSTRUCTION_WINDOW));
  // Unrolling and stages hide only part of that, since they run out of registers.
  count(counter, sweep->stages ? CPU_STAGED_LATENCY : CPU_UNROLLED_LATENCY,
        (trips.vectors - alone) * fmax(0, length - INSTRUCTION_WINDOW));
}

// The states of columns wait in the cache, and in a narrow strip each step waits for the last's.
static void count_column_steps(Counter *counter, const Sweep *sweep, Trips trips, double runs) {
  enum { OVERLAPPED_VECTORS = 3 };
  const Part *part = counter->part;
  double height =
      axes_points(part->body, axes_set(part->schedule.along), counter->planner->options->dims);
  double terms = loops_find(sweep->loops, LOOP_UNROLLED)->trips,
         share = (floor(height / terms) + fmod(height, terms)) / fmax(1, height);
  int fields = 0;
  ARRAY_EACH (value, sweep->each)
    if (reduces_row(part->body, *value) && part->storage[(*value)->id].place == PLACE_CACHE)
      fields += reducer_of(*value, true)->field_count;
  count(counter, CPU_COLUMN_STEP, share * fields * trips.vectors);
  if (fields && trips.vectors <= OVERLAPPED_VECTORS * runs)
    count(counter, CPU_COLUMN_LATENCY, share * runs);
}

// Each reduction of a block has a loop of its own, and the rest share the last.
static void count_sweep(Counter *counter, const Sweep *sweep, Trips trips, double runs) {
  Arena *arena = counter->planner->drafts;
  int values = counter->part->body->values.count;
  bool *rest = NEW_ARRAY(arena, bool, values);
  ARRAY_EACH (each, sweep->each) {
    const Value *value = *each;
    if (value->over && value->over == counter->part->body->block) {
      bool *block = NEW_ARRAY(arena, bool, values);
      block[value->id] = true;
      count_loop(counter, sweep, block, trips, runs);
      count_reducing(counter, CPU_MERGE_LANES, value, runs);
      count(counter, CPU_ROW_LATENCY, runs);
    } else if (!((value->axes | value->over) & counter->run) &&
               !reduces_row(counter->part->body, value)) {
      // A column's own loop is the innermost, so each vector of columns computes this afresh.
      bool columns = counter->part->schedule.vectors_across_rows;
      count_value(counter, value, (Trips){.vectors = columns ? trips.vectors : runs});
    } else {
      rest[value->id] = value->kind == VALUE_REDUCE || value_is_effect(value) ||
                        counter->part->storage[value->id].kept;
    }
  }
  count_loop(counter, sweep, rest, trips, runs);
  if (counter->part->schedule.vectors_across_rows) count_column_steps(counter, sweep, trips, runs);
}

// Each value is computed only in the loops that it varies in. A step's sums hide each other's
// waits.
static void count_weighted_sweep(Counter *counter, const Sweep *sweep) {
  const Part *part = counter->part;
  const Body *body = part->body;
  const int64_t *dims = counter->planner->options->dims;
  bool is_masked = false;
  ARRAY_EACH (value, sweep->each) {
    const Value *mask =
        (*value)->kind == VALUE_WEIGHT ? weight_mask(body, *value, &(bool){0}) : NULL;
    is_masked |= mask && mask->kind == VALUE_TEST && mask->axes & axes_set(body->parallel);
  }
  ARRAY_EACH (each, sweep->each) {
    const Value *value = *each;
    Variables loops = schedule_axes(&part->schedule) & ~(body->weighted & ~value->axes);
    double vectors = axes_points(body, loops & ~counter->run, dims);
    if (loops & counter->run) vectors *= ceil(run_points(counter) / part->schedule.width);
    // A mask of positions is taken to spare half of the weights.
    if (is_masked && !(value->axes & body->weighted)) vectors /= 2;
    if (value->kind != VALUE_REDUCE) {
      Counter own = *counter;
      if (value->axes & axes_set(body->nested) && loops_find(part->schedule.nested, LOOP_LANE))
        own.run = 0;
      count_value(&own, value, (Trips){.vectors = vectors});
      counter->counts = own.counts;
      continue;
    }
    count_reducing(counter, CPU_ACCUMULATE, value,
                   vectors * nested_trips(counter->planner, part, value->axes | value->over));
    if (reduces_nested(body, value) && loops_find(part->schedule.nested, LOOP_LANE))
      count_reducing(counter, CPU_MERGE_LANES, value, vectors);
  }
}

CpuCounts count_cpu_operations(const Planner *planner, const Part *part) {
  const Schedule *schedule = &part->schedule;
  const Body *body = part->body;
  const int64_t *dims = planner->options->dims;
  Counter counter = {planner, part, .run = axes_set(schedule->vectored)};
  bool columns = schedule->vectors_across_rows;
  int64_t length = (int64_t)run_points(&counter);
  double runs = axes_points(body, schedule_axes(schedule) & ~counter.run, dims);
  double chunks =
      (double)planned_value(planner, schedule_blocks(planner->algebra, schedule, ALONG_ROWS));
  double all_rows = axes_points(body, axes_set(schedule->rows) & ~counter.run, dims) * chunks;
  count_tiles(&counter);
  double between_sweeps = 0;
  for (int number = 0; number < part->sweeps.count; number++) {
    const Sweep *sweep = counter.sweep = &part->sweeps.items[number];
    double before = spent(&counter);
    ARRAY_EACH (each, sweep->before) {
      const Value *value = *each;
      const Partials *partials = part->storage[value->id].partials_in;
      double rows =
          all_rows / fmax(1, axes_points(body, body->weighted & ~value->axes & ~counter.run, dims));
      Trips each_row = columns ? trips_of(schedule, rows, length, 1) : (Trips){.vectors = rows};
      if (partials)
        count_reducing(&counter, CPU_PARTIAL, value,
                       each_row.vectors * (double)planned_value(planner, partials->count));
      if (is_recomputed_in_sweeps(part, value) && !body->weighted)
        count_value(&counter, value, trips_of(schedule, runs, length, 1));
      else if (value->kind == VALUE_REDUCE && !reduces_nested(body, value))
        count_reducing(&counter, columns ? CPU_COLUMN_STATE : CPU_MERGE_LANES, value,
                       each_row.vectors);
      else if (value->axes || value->phase)
        count_value(&counter, value,
                    value->axes & counter.run ? each_row : (Trips){.vectors = rows});
    }
    if (number) between_sweeps += spent(&counter) - before;
    if (!sweep->each.count) continue;
    if (body->weighted) {
      count_weighted_sweep(&counter, sweep);
      continue;
    }
    // Where a mask is settled, a sweep does next to nothing. That is taken to be half of each row.
    count_sweep(
        &counter, sweep,
        trips_of(schedule, sweep->mask ? runs / 2 : runs, length, vectors_in_step(sweep->loops)),
        runs);
    // The other rows of a block hide much of the wait.
    if (number && !columns)
      count(&counter, CPU_ROW_LATENCY, sweep->rows_in_block ? all_rows / 2 : all_rows);
  }
  // A row's merges and scalars wait on each other, unless it is so short that the next overlaps it.
  double exposed = spent(&counter) / fmax(1, all_rows) / INSTRUCTION_WINDOW - 1;
  if (!columns) count(&counter, CPU_ROW_CHAIN, between_sweeps * fmin(1, fmax(0, exposed / 2)));
  return counter.counts;
}

double cpu_instructions(const CpuCounts *counts, int lanes) {
  static const double costs[][2] = {
#define COST(name, narrower, avx512) {narrower, avx512},
#include "passes/cost/cpu.def"
#undef COST
  };
  double total = 0;
  for (int i = 0; i < CPU_OPERATIONS; i++) total += counts->of[i] * costs[i][lanes == 16];
  return total * lanes;
}
