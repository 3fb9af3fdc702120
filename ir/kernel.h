// A kernel is one or more parts, side by side in one launch. A part is a body, its schedule, the
// sweeps into which that sorts its values, and a storage choice for each value.
#ifndef FUSEC_IR_KERNEL_H
#define FUSEC_IR_KERNEL_H

#include "ir/plan.h"
#include "ir/schedule.h"

// One pass over a row.
typedef struct {
  Values before; // Computed once for the row. A reduction over the row is finished here.
  Values each;   // Computed for each element. A reduction over the row takes its terms here.
  Loops loops;   // Its branch of the tree.

  // On a CPU:
  int fetch_from, fetch_to; // It prefetches this range of a coming row, in FETCH_PARTS of it.
  int rows_in_block;        // If not 0, the sweeps before it take so many rows before it begins.
  // Loop fission: each value's stage, or NULL. So many vectors go through one stage at a time.
  const int *stages;
  int stage_count, stage_vectors;
  // Index-set splitting: a test of the position, or NULL. Where its result is `mask_constant`, the
  // sweep computes next to nothing, in a loop of its own.
  const Value *mask;
  bool mask_constant;
  // Indices that are >= 0 except near the edges, as a padded tensor's tests are. Steps that are
  // wholly in the interior have a copy of the code that tests none of them.
  ARRAY(const Expr *) interior;
  // Or the run is cut wherever a test has its turning point, and the steps between two cuts share a
  // copy of the code.
  bool cuts_at_tests;
} Sweep;

static inline bool sweep_assumes(const Sweep *sweep, const Expr *test) {
  ARRAY_EACH (assumed, sweep->interior)
    if (*assumed == test) return true;
  return false;
}

enum {
  FETCH_PARTS = 16,
  FETCH_DISTANCE = 2048,     // Bytes that a core gets through while one fetch is on its way.
  RUN_FETCH_DISTANCE = 4096, // The same along one long run, which it gets through sooner.
  EVERY_STAGE = -1,          // The stage of a value that is made again wherever it is needed.
};

// A reduction that spans launches leaves one state for each chunk in memory, field after field.
typedef struct {
  const Buffer *buffer;
  AxisList results;
  const Expr *count;       // States for each result.
  bool results_contiguous; // Otherwise one result's states are.
} Partials;

// What a part does with one of its body's values.
typedef struct {
  bool live;
  int first_sweep, last_sweep; // Those whose loops use it, or -1.
  bool kept;                   // Computed in the first of those, and held for the others.
  Place place;                 // PLACE_NONE if it is used only in the loops that compute it.
  // A branch of its own, or none: it fills a transposed tile or a table, or merges partials.
  Loops loops;
  bool prefetched;
  bool buffered;                // A store that goes through a write buffer.
  const Partials *partials_in;  // A reduction that is merged from here, and takes no terms.
  const Partials *partials_out; // A reduction whose state goes here.
} Storage;

typedef struct {
  const Body *body;
  Schedule schedule;
  ARRAY(Sweep) sweeps;
  Storage *storage;       // By value.
  const Expr *blocks;     // Or tasks.
  double resident_blocks; // How many a GPU holds at once. 0 on a CPU.
  Cost cost;
} Part;

typedef struct Kernel {
  ARRAY(Part) parts;
  bool wide_indices; // They may not fit in 32 bits.
  // On a CPU, parts that share a tensor advance in step, while its lines are in the cache: there
  // are so many tasks, and each takes a share of every part's. If 0, one part follows another.
  int64_t turns;
} Kernel;

static inline bool part_transposes(const Part *part, const Value *value) {
  return value->kind == VALUE_LOAD && part->storage[value->id].loops.count;
}

// A nested reduction that is the same for all of a block's rows may be a table in shared memory.
static inline bool part_tabulates(const Part *part, const Value *value) {
  return value->kind == VALUE_REDUCE && part->storage[value->id].place == PLACE_SHARED;
}

// Whether its sweeps have a reduction of which `kind` holds.
bool part_reduces(const Part *part, bool (*kind)(const Body *, const Value *));

// Partial states that are alike are merged in one loop, so that a thread waits for them all at
// once. Returns the first of the values whose loop merges this one's, or NULL if it merges none.
const Value *part_merge_leader(const Part *part, Values values, const Value *value);

// A value's array in shared memory or the cache has an element for each position that it takes.
enum { MAX_DIMENSIONS = 10 };
typedef struct {
  int count;
  Dimension dimensions[MAX_DIMENSIONS]; // That of the vectors comes last.
  const Expr *sizes[MAX_DIMENSIONS];
  const Expr *elements;
} ArrayShape;

ArrayShape part_array_shape(Algebra *algebra, const Part *part, const Value *value);
// The bytes of one array, rounded up so that the next is aligned.
const Expr *array_bytes(Algebra *algebra, const Expr *elements, int element_bytes);
// The bytes that the arrays in this place take, on a CPU for each thread.
const Expr *part_array_bytes(Algebra *algebra, const Part *part, Place place);

#endif
