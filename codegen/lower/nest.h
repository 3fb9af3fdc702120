// Lowering walks down a schedule's loops. Before it enters one, it computes each value that no loop
// still to come would change, and it enters only those that its job varies in.
#ifndef FUSEC_CODEGEN_LOWER_NEST_H
#define FUSEC_CODEGEN_LOWER_NEST_H

#include "codegen/lower/lower.h"

// How far the loops that have been entered have come along one dimension, in elements.
typedef struct {
  Dimension dimension;
  const Expr *position, *end;
  int64_t span;       // From `position` on, what the loops to come will cover. 0 is all.
  bool exact, inside; // Whether all of that, or at least its start, is known to be before the end.
  const Expr *shift;  // From a position to the element that it stands for, where a row is peeled.
  const Expr *offset; // The position, as an array in memory counts it.
  const Expr *slot;   // Likewise for an array in registers, which only unrolled loops subscript.
} Range;

// A GPU's row has whole vectors, and perhaps odd elements at its ends, which are walked apart.
typedef enum { WHOLE_VECTORS, ODD_ELEMENTS, PIECES } Piece;

// A place in the tree of loops.
typedef struct Point {
  Loops pending; // Not yet entered.
  int range_count;
  Range ranges[MAX_DIMENSIONS];
  const struct Point *root; // Where its branch began.
  Instruction **values;     // By value: the instruction in scope, or NULL.
  Variables lane_axes;      // Those in which lanes differ.
  Values summed;            // The nested sums whose states are complete, for the loops to come.
  bool in_serial_loop;
  bool cold; // It runs seldom, so no loop is worth a second copy for whole steps.

  // On a GPU:
  Piece piece;
  const Expr *head, *head_modulo_width; // As in LoopMap.
  const Expr *is_real;                  // A test that fails in clamped threads, or NULL.
  bool diverged;                        // Some threads of a warp may be elsewhere.
  Instruction *fence, *outer_fence;     // For early loads, or NULL.

  // On a CPU:
  const Expr *active; // How many lanes are real, or NULL if all are.
  bool whole_steps, peeled, in_interior;
  int64_t segment_start, segment_end; // Positions that the run's steps lie between, or both 0.
  const Value *streamed;              // A store whose steps fill whole cache lines, or NULL.
} Point;

// How a point subscripts an array.
typedef struct {
  Place place;
  int count;
  struct {
    int range, divisor;
    const Expr *origin, *size;
  } dimensions[MAX_DIMENSIONS];
  const Expr *elements;
} Indexing;

// The array of a value that has a place.
typedef struct {
  Instruction *arrays[PIECES];
  Indexing indexings[PIECES];
  bool filled;
} Kept;

// The states of a reduction that is under way.
typedef struct Accumulator {
  State state; // Less its index and its mask.
  Indexing indexing;
  Variables over;
  Loops loops;                       // The branch that it takes its terms in.
  struct Accumulator *total;         // Of which it is a subtotal, or NULL.
  Instruction *partials[MAX_FIELDS]; // The states in memory that it is merging or leaving.
  Instruction **terms;               // While its terms are grouped: an array for each argument.
  Indexing term_indexing;
} Accumulator;

// Where a store's runs wait to be streamed.
typedef struct {
  Instruction *memory; // NULL if they do not.
  Instruction *run;    // The current one's place there,
  const Expr *start;   // and its index in the output.
} WriteBuffer;

typedef struct {
  Arena *arena;
  Algebra *algebra;
  Kir *kir;
  const Plan *plan;
  const Launch *launch;
  const Map *gathers;
  Instruction **parameters; // By operand, and then the status word.

  const Expr *turn; // Where parts take turns, or NULL.

  const Part *part;
  const Body *body;
  const Schedule *schedule;
  const Sweep *sweep;
  const Expr **block_counters; // By outer loop.
  const Expr *bytes_used;      // Of scratch or dynamic shared memory.
  bool awaits_cluster;         // Its other blocks are not yet known to have started.
  // By value:
  Kept *kept;
  Instruction **tiles; // Of a staged or compacted access, or NULL.
  Accumulator **accumulators;
  WriteBuffer *write_buffers;
  const Expr **row_starts, **distances; // Of a prefetched load, and from there to a coming row.
} Nest;

typedef struct Job Job;
struct Job {
  Values goals;      // Effects, and values to compute and to keep if they have a place.
  Values reductions; // To take terms.
  Variables axes;    // It varies in these too, and is called at each of their points.
  void (*at_each_point)(Nest *nest, Point *point, const Job *job);
  const Value *subject;
  const void *context;
  bool is_sweep;
};

#define EVERY_LOOP (~(Variables)0) // As a job's axes.

// In loops.c.
Point point_at_start(const Nest *nest);
Point point_with_branch(const Nest *nest, const Point *point, Loops branch);
Range *range_of(const Point *point, Dimension dimension);
void walk(Nest *nest, Point point, Job job);
// Calls the function at each point of these axes.
void for_each_point(Nest *nest, Point point, Variables axes, const Value *subject,
                    void (*at_each_point)(Nest *, Point *, const Job *));
// The point's pending loops, less those on this dimension of which `kinds` has the bit.
Loops pending_without(const Nest *nest, const Point *point, Dimension dimension, unsigned kinds);
// The trips of the pending unrolled and vector loops on this dimension.
int unrolled_trips(const Point *point, Dimension dimension);
const Expr *hardware_counter(Nest *nest, const Loop *loop);
const Expr *thread_number(Nest *nest);

// In serial_loops.c. `loop` is no longer pending.
void enter_serial_loop(Nest *nest, Point point, Loop loop, const Job *job);
// Splits a GPU's row into its pieces, and returns how many there are.
int split_into_pieces(Nest *nest, const Point *point, Point *pieces);

// In values.c.
const Expr *bind_at(const Nest *nest, const Point *point, const Expr *index);
// Computes what the job needs and no pending loop would change. Returns the rest of the job.
Job lower_ready(Nest *nest, Point *point, Job job);
// By value: whether the job needs it, and it is not yet in scope.
const bool *find_needed(const Nest *nest, const Point *point, const Job *job);
Instruction *lower_load(Nest *nest, const Point *point, const Value *load);
Instruction *parameter_of(const Nest *nest, const Node *node, const Buffer *buffer);
// What lets just one of the threads that share a point of `axes` write it. Those in other chunks of
// `chunked` write elsewhere.
Tests writer_tests(Nest *nest, const Point *point, Variables axes, Variables chunked);
const char *name_of(const Nest *nest, const Value *value, const char *role);
// The line of the program that a value comes from, or 0.
int line_of(const Nest *nest, const Value *value);

// In arrays.c. An array has an element for each trip of the pending loops that `axes` vary in.
Indexing indexing_at(const Nest *nest, const Point *point, const Value *value, Variables axes,
                     Place place);
const Expr *subscript_at(const Nest *nest, const Point *point, const Indexing *indexing);
Instruction *declare_array(Nest *nest, const Indexing *indexing, const char *name, DType type,
                           DType narrow);
void declare_kept(Nest *nest, const Point *point, const Value *value);
Instruction *store_kept(Nest *nest, const Point *point, const Value *value);
Instruction *load_kept(Nest *nest, const Point *point, const Value *value);
// Fills the tiles of the transposed loads, and the tables.
void fill_tiles(Nest *nest, const Point *point);

// In staging.c. The first declares all of a block's or task's tiles.
void fill_staged_loads(Nest *nest, const Point *root);
void drain_staged_stores(Nest *nest, const Point *root);
void prefetch_shares(Nest *nest, const Point *point, int64_t step);
Instruction *access_tile(Nest *nest, const Point *point, const Value *access);

// In compaction.c. Those that are the same for every task, or else the others.
void compact_loads(Nest *nest, const Point *point, bool before_tasks);

// In reductions.c.
State state_at(const Nest *nest, const Point *point, const Accumulator *accumulator);
// Where its terms at this point are real, or NULL if all are.
Instruction *real_terms(Nest *nest, const Point *point, const Accumulator *accumulator);
// Which of a row's chunks this block or task has.
const Expr *own_chunk(Nest *nest, Variables over);
const Expr *partial_index(const Nest *nest, const Point *point, const Partials *partials,
                          const Expr *chunk);
void begin_reduction(Nest *nest, const Point *point, const Value *reduction, Loops branch);
void accumulate(Nest *nest, const Point *point, const Value *reduction);
// Merges what threads and lanes hold, and leaves partial states if the storage says so.
void end_reduction(Nest *nest, const Point *point, const Value *reduction);
// Whether a nested reduction reads a scan that has yet to take its step. Within the reduction's
// loop, it would take one on every trip.
bool waits_for_scan(const Nest *nest, const Point *point, const Value *reduction);
// All of it, for each point of the pending loops.
void run_nested_reductions(Nest *nest, const Point *point, Values reductions);
// Takes now the nested sums that the job needs. Those along one axis share its loop, and the
// unrolled loops that are pending lie within that, so that they share their loads.
void sum_together(Nest *nest, Point *point, const Job *job);
Instruction *reduction_result(Nest *nest, const Point *point, const Value *reduction);
// These go round a loop, for the reductions that run along it.
void begin_subtotals(Nest *nest, const Point *point, const Loop *loop, Values reductions);
void end_subtotals(Nest *nest, const Point *point, const Loop *loop, Values reductions);
Values begin_grouping(Nest *nest, const Point *point, const Loop *loop, Values reductions);
void end_grouping(Nest *nest, const Point *point, Values grouped);

// In scans.c. These take one more state or term into a carry, and return the result so far.
Instruction *advance_scan(Nest *nest, const Point *point, const Value *carry, Instruction **own);
Instruction *scan_term(Nest *nest, const Point *point, const Value *carry);

// In weighted_sums.c. If a step's weights can be found here, finds them, keeps them and returns
// them. Their softmaxes have then taken the step's terms, and leave the job.
Values find_weights(Nest *nest, const Point *point, Job *job);
Instruction *running_maximum(const Nest *nest, const Point *point, const Accumulator *softmax);
// With `totals`, it is the maximum and the sums outside the current subtotal that have changed.
void rescale_weighted_sums(Nest *nest, const Point *point, const Value *softmax,
                           Instruction *old_maximum, bool totals);
// On a CPU, a step's loads stride across a few terms, which the hardware does not foresee.
void prefetch_coming_terms(Nest *nest, const Value *load, const Instruction *made);
// A chunk's sum, relative to the whole row's maximum.
Instruction *rescaled_partial(Nest *nest, const Point *point, const Value *softmax,
                              const Expr *chunk, Instruction *partial);

// In selections.c.
void begin_selection(Nest *nest, const Value *selection);
void offer_key(Nest *nest, const Point *point, const Value *selection, Instruction *const *words);
// On a GPU, after each thread has offered a vector to the selections among these.
void make_room(Nest *nest, Values reductions);
void end_selection(Nest *nest, const Point *point, const Value *selection);
Instruction *load_ranked(Nest *nest, const Point *point, const Value *selection, int word,
                         const Expr *rank);

// In scatters.c. For a GPU, replaces a store that has an op.
Instruction *update_atomically(Nest *nest, Instruction *store);
// Ends a ragged axis where its count says, before its first loop.
void cut_ragged_range(Nest *nest, const Point *point, Range *range);
// Takes a ragged sum now, if only the elements of one step are left and they share its count. Its
// loop then lies outside theirs, and finds each term's place once for them all.
void sum_ahead(Nest *nest, Point *point, const Value *reduction);
bool is_summed(const Point *point, const Value *reduction);

// In merges.c. Afterwards each of `count` neighbouring trips of a hardware loop has all their
// terms.
void merge_trips(Nest *nest, const Point *point, const Value *reduction, const State *state,
                 const Loop *loop, int count);

// The number of a state among its result's, where each folded column of a chunk leaves one.
const Expr *folded_chunk(const Nest *nest, const Point *point, const Expr *chunk);

// In write_buffers.c, for a CPU. The first and the last go round a thread's tasks.
void open_write_buffers(Nest *nest);
void begin_buffered_runs(Nest *nest, const Point *point, const Job *job, const Expr *length);
Instruction *store_in_buffer(Nest *nest, const Point *point, const Value *store);
void end_buffered_runs(Nest *nest, const Job *job, const Expr *length);
void drain_write_buffers(Nest *nest);

// In cache_hints.c, for a CPU.
void find_prefetch_distances(Nest *nest, const Point *point);
void prefetch_line(Nest *nest, const Value *access, const Expr *index);
void prefetch_for_step(Nest *nest, const Point *point, int64_t elements);
// A value that is kept in pairs lies in pairs, so all sweeps must cut the run in the same places.
bool sweeps_cut_alike(const Nest *nest);
// Sets point->streamed, and returns how many elements must be peeled to align it, or NULL.
const Expr *choose_streamed_store(Nest *nest, Point *point, const Job *job, const Expr *length,
                                  int64_t span);
// The elements that whole steps must come in.
int64_t whole_step_unit(const Nest *nest, const Point *point, int64_t step);
bool bypasses_cache(const Nest *nest, const Point *point, const Value *store);

static inline const Storage *storage_of(const Nest *nest, const Value *value) {
  return &nest->part->storage[value->id];
}

static inline const Expr *number(const Nest *nest, int64_t value) {
  return expr_constant(nest->algebra, value);
}

static inline bool runs_along(const Loop *loop, Variables axes) {
  return axes_set(loop->dimension.axes) & axes;
}

#endif
