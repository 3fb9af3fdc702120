// This foresees what codegen/opt/cpu/ will select. What costs most is seldom the arithmetic: it is
// a vector that is masked, gathered or put together lane by lane.
#include "passes/cost/cpu_accesses.h"

#include <math.h>

#include "ir/cuts.h"
#include "ir/quotients.h"
#include "ir/records.h"
#include "ir/staging.h"

// A run that is shorter than a vector spares its other lanes.
static void count_by_lane(Counter *counter, CpuOperation operation, double vectors) {
  double length = run_points(counter);
  count(counter, operation,
        vectors * length / fmax(1, ceil(length / counter->part->schedule.width)));
}

static bool interleaves(const Value *access, int64_t stride) {
  return stride > 1 && stride <= MOST_MEMBERS && dtype_bytes(access->type) == 4;
}

// The shuffles of a pair are few enough to hide behind arithmetic, and those of more are not.
static double shuffle_weight(int64_t members) { return members > 2 ? 9 : 1; }

static HeldQuotients along_run(const Counter *counter) {
  const Schedule *schedule = &counter->part->schedule;
  return (HeldQuotients){counter->planner->algebra,
                         schedule->vectored.slots[schedule->vectored.count - 1],
                         .lanes = schedule->width};
}

int64_t stride_in_run(const Counter *counter, const Expr *index) {
  if (!(index->variables & counter->run)) return 0;
  HeldQuotients held = along_run(counter);
  index = hold_quotients(&held, index);
  const Expr *stride =
      schedule_lane_stride(counter->planner->algebra, &counter->part->schedule, index);
  return stride && expr_is_constant(stride) ? stride->constant : IRREGULAR;
}

typedef struct {
  Counter *counter;
  Trips trips;
} Divisions;

static void count_division(void *context, const Atom *atom) {
  Divisions *divisions = context;
  Counter *counter = divisions->counter;
  if ((atom->kind != ATOM_DIV && atom->kind != ATOM_MOD) || !atom->variables) return;
  (atom->variables & counter->run ? count_by_lane : count)(
      counter, expr_is_constant(atom->extent) ? CPU_INDEX_DIVISION : CPU_INDEX_DYNAMIC_DIVISION,
      divisions->trips.vectors);
}

static void count_index(Counter *counter, const Expr *index, Trips trips) {
  if (stride_in_run(counter, index) == IRREGULAR)
    count_by_lane(counter, CPU_INDEX_OF_LANE, trips.vectors);
  else
    count(counter, CPU_INDEX, trips.vectors);
}

// The interior makes no test that it assumes to hold, or to fail. A run that is cut at a test
// makes it in one vector.
static Trips trips_testing(const Counter *counter, const Expr *test, Trips trips) {
  Algebra *algebra = counter->planner->algebra;
  if (sweep_assumes(counter->sweep, test) ||
      sweep_assumes(counter->sweep, expr_sub(algebra, expr_constant(algebra, -1), test)))
    trips.vectors -= trips.inside;
  if (counter->sweep->cuts_at_tests &&
      turning_point(counter->part, test, &(bool){0}) != NO_TURNING_POINT)
    trips.vectors /= ceil(run_points(counter) / counter->part->schedule.width);
  return trips;
}

// A pair of vectors is widened and narrowed with no shuffles.
static bool is_paired(const Counter *counter) {
  ARRAY_EACH (loop, counter->sweep->loops)
    if (loop->interleaved) return true;
  return false;
}

static bool is_staged(const Counter *counter, const Value *access) {
  return part_stages(counter->planner->algebra, counter->part, access);
}

// Moving a staged access's elements between memory and its tiles.
static void count_staging(Counter *counter, const Value *access) {
  const Part *part = counter->part;
  int64_t breadth = tile_breadth(part->body, &part->schedule);
  double points =
      axes_points(part->body, schedule_axes(&part->schedule), counter->planner->options->dims);
  int bytes = dtype_bytes(access->narrow), piece = piece_elements(breadth, access->narrow);
  count(counter, access->kind == VALUE_LOAD ? CPU_LOAD_PIECE : CPU_STORE_PIECE,
        points / (double)breadth * (double)divide_up(breadth, piece));
  count(counter, CPU_ZIP,
        points * bytes / (4 * part->schedule.width) * log2((double)PIECE_BYTES / bytes));
}

static void count_compacting(Counter *counter, const Value *load) {
  const Part *part = counter->part;
  const Schedule *schedule = &part->schedule;
  int64_t breadth = tile_breadth(part->body, schedule);
  double points = axes_points(part->body, schedule_axes(schedule), counter->planner->options->dims);
  if (!(load->axes & ~axes_set(schedule->flattened)))
    points = fmin(points, (double)tile_loop(schedule)->step);
  count(counter, CPU_COMPACT,
        points / (double)breadth * (double)divide_up(breadth, schedule->width) *
            dtype_bytes(load->type) / 4);
}

// The members of the record that it belongs to, which may be only itself.
static int record_length(const Counter *counter, const Value *access) {
  bool near[2 * LONGEST_RECORD + 1] = {0}, *own = near + LONGEST_RECORD, *end = own;
  ARRAY_EACH (each, counter->part->body->values) {
    const Value *other = *each;
    if (other->kind != access->kind || other->node != access->node || other->guard_count ||
        other->op || other->phase != access->phase)
      continue;
    int64_t distance = index_distance(access->index, other->index);
    if (distance > -LONGEST_RECORD && distance < LONGEST_RECORD) own[distance] = true;
  }
  while (own[-1]) own--;
  while (*end) end++;
  return (int)(end - own);
}

// Streams that lie whole pages apart share a set of L1, and too many evict each other's lines.
static void count_set_conflicts(Counter *counter, const Value *access, Trips trips) {
  enum { WAYS = 8, WAY_BYTES = 4096 };
  int sharing = 0;
  ARRAY_EACH (other, counter->sweep->each) {
    if (!value_is_access(*other) || (*other)->node != access->node) continue;
    int64_t distance = index_distance(access->index, (*other)->index);
    sharing += distance != NO_STRIDE && distance % (WAY_BYTES / dtype_bytes(access->narrow)) == 0;
  }
  if (sharing > WAYS) count(counter, CPU_SET_CONFLICT, trips.vectors);
}

// Counts a member's share of its record's move, if it is one.
static bool count_as_record(Counter *counter, const Value *access, int64_t stride, Trips trips) {
  if (!stride || stride == 1 || access->guard_count || access->op) return false;
  int length = record_length(counter, access), pieces = 0, bytes = dtype_bytes(access->narrow);
  if (!moves_as_record(stride, length, access->narrow)) return false;
  bool loads = access->kind == VALUE_LOAD;
  double words = trips.vectors * bytes / WORD_BYTES, lanes = counter->part->schedule.width;
  if (bytes < WORD_BYTES) count(counter, CPU_SIMPLE, trips.vectors);
  if (access->narrow != DTYPE_BF16 && dtype_is_float(access->narrow) && bytes < WORD_BYTES)
    count(counter, CPU_ZIP, 3 * trips.vectors);
  for (RecordPiece piece = {0}; piece.first + piece.count < length; pieces++)
    piece = next_piece(piece.first + piece.count, length, access->narrow);
  count(counter, CPU_MASKED_LANE, trips.masked * lanes * pieces / length);
  if (is_span_of_words(stride, length, access->narrow)) {
    count(counter, loads ? CPU_LOAD : CPU_STORE, words);
    if (length * bytes > WORD_BYTES) count(counter, CPU_ZIP, 3 * words);
    return true;
  }
  count(counter, loads ? CPU_LOAD_RECORD : CPU_STORE_RECORD,
        trips.vectors * lanes * pieces / length);
  // Only a gathered record's first piece waits for its address, and for the cache.
  if (stride == IRREGULAR) count(counter, CPU_LOAD_LANE, trips.vectors * lanes / length);
  // A short piece is inserted from a register, where a whole one would be from memory.
  int zips = bytes > WORD_BYTES ? 4 : length * bytes < PIECE_BYTES ? 16 : 8;
  count(counter, CPU_ZIP, trips.vectors * zips * pieces / length);
  return true;
}

void count_load(Counter *counter, const Value *load, Trips trips) {
  if (part_compacts(counter->planner->algebra, counter->part, load)) {
    count(counter, CPU_LOAD, trips.vectors);
    return;
  }
  bool staged = is_staged(counter, load);
  int64_t stride = staged ? 1 : stride_in_run(counter, load->index);
  if (staged) trips.masked = 0;
  if (!part_transposes(counter->part, load) && count_as_record(counter, load, stride, trips))
    return;
  bool falls = stride < 0 && stride >= -MOST_MEMBERS;
  if (falls) stride = -stride;
  int bytes = dtype_bytes(load->narrow);
  double masked = trips.masked;
  for (int i = 0; i < load->guard_count; i++)
    masked = fmax(masked, trips_testing(counter, load->guards[i], trips).vectors);
  if (bytes == 1 && dtype_is_float(load->narrow)) count(counter, CPU_WIDEN_F8, trips.vectors);
  if (part_transposes(counter->part, load)) {
    count(counter, CPU_TRANSPOSE, trips.vectors * fmax(0.5, bytes / 4.0));
  } else if (stride == 0 || stride == 1 || interleaves(load, stride)) {
    count(counter, CPU_LOAD, trips.vectors * fmax(1, bytes / 4.0));
    // The last vector stops short, unless the tensor is known to go on.
    const Expr *elements = shape_elements(counter->planner->algebra, load->node->shape);
    bool stops_short = stride > 1 && (falls || expr_divisor(elements) % stride);
    if (bytes < 4 && !is_paired(counter)) count(counter, CPU_WIDEN, trips.vectors);
    if (stride > 1)
      count(counter, stops_short ? CPU_MASKED_DEINTERLEAVE : CPU_DEINTERLEAVE,
            shuffle_weight(stride) * trips.vectors);
    masked = fmax(masked * (double)stride, stops_short ? trips.vectors : 0);
    if (stride == 1 && !falls && !load->guard_count)
      count(counter, CPU_LOAD_FIRST, masked);
    else if (bytes < 4)
      count(counter, CPU_MASKED_SHORT_LOAD, masked);
  } else {
    count_by_lane(counter, stride == IRREGULAR ? CPU_LOAD_LANE : CPU_STRIDED_LANE, trips.vectors);
    count_by_lane(counter, CPU_MASKED_LANE, masked);
  }
}

static int stores_to(const Body *body, const Node *node) {
  int stores = 0;
  ARRAY_EACH (effect, body->effects) stores += (*effect)->node == node;
  return stores;
}

void count_store(Counter *counter, const Value *store, Trips trips) {
  bool staged = is_staged(counter, store);
  int64_t stride = staged ? 1 : stride_in_run(counter, store->index);
  if (staged) trips.masked = 0;
  if (count_as_record(counter, store, stride, trips)) return;
  int bytes = dtype_bytes(store->narrow);
  if (store->op) count(counter, CPU_UPDATE, trips.vectors * fmax(1, bytes / 4.0));
  if (!stride) {
    count(counter, CPU_STORE, trips.vectors);
  } else if (stride == 1 || (interleaves(store, stride) &&
                             stores_to(counter->part->body, store->node) >= stride)) {
    count(counter, CPU_STORE, trips.vectors * fmax(1, bytes / 4.0));
    if (bytes < 4 && !is_paired(counter)) count(counter, CPU_NARROW, trips.vectors);
    if (stride > 1) count(counter, CPU_INTERLEAVE, shuffle_weight(stride) * trips.vectors);
    // The first lanes are stored as a piece for each bit of their number.
    int pieces = __builtin_popcountll((uint64_t)run_points(counter) %
                                      (uint64_t)counter->part->schedule.width);
    if (stride == 1)
      count(counter, CPU_STORE_FIRST, trips.masked * pieces);
    else
      count(counter, bytes == 1 ? CPU_MASKED_BYTES : CPU_MASKED_STORE, trips.masked);
  } else {
    count_by_lane(counter, CPU_STORE_LANE, trips.vectors);
    count_by_lane(counter, CPU_MASKED_LANE, trips.masked);
  }
}

// A vector in which a quotient changes goes lane by lane, which costs about as much as such a load.
static void count_quotients(Counter *counter, const Expr *index, Trips trips) {
  if (index->variables & counter->run) {
    HeldQuotients held = along_run(counter);
    index = hold_quotients(&held, index);
    count_by_lane(counter, CPU_LOAD_LANE, trips.vectors * fmin(1, held.changes_per_vector));
  }
  expr_each_atom(index, count_division, &(Divisions){counter, trips});
}

void count_indexing(Counter *counter, const Value *value, Trips trips) {
  if (value->index) count_quotients(counter, value->index, trips);
  for (int i = 0; i < value->guard_count; i++)
    count_index(counter, value->guards[i], trips_testing(counter, value->guards[i], trips));
  if (value_is_access(value)) count_set_conflicts(counter, value, trips);
  if (value->kind == VALUE_TEST)
    count_index(counter, value->index, trips_testing(counter, value->index, trips));
  if (value->kind != VALUE_INDEX) return;
  count_index(counter, value->index, trips);
  if (value->type == DTYPE_I64) count(counter, CPU_WIDE_INDEX, trips.vectors);
}

void count_tiles(Counter *counter) {
  ARRAY_EACH (value, counter->part->body->values) {
    if (is_staged(counter, *value)) count_staging(counter, *value);
    if (part_compacts(counter->planner->algebra, counter->part, *value))
      count_compacting(counter, *value);
  }
}

bool sweep_is_dense(const Counter *counter) {
  ARRAY_EACH (value, counter->sweep->each)
    if (value_is_access(*value) && !is_staged(counter, *value) &&
        !part_compacts(counter->planner->algebra, counter->part, *value) &&
        stride_in_run(counter, (*value)->index) != 1)
      return false;
  return true;
}
