// What a kernel computes, with no word on how: a list of scalar values over a space of axes.
//
// A value is a node of the graph at one index. Views have become arithmetic in addresses, so what
// is left is loads, operations, reductions and stores. Each value knows which axes it varies along,
// and that alone decides whether it is computed for every element, for every row or once.
#ifndef FUSEC_IR_BODY_H
#define FUSEC_IR_BODY_H

#include "ir/graph.h"
#include "ir/reducers.h"

// Axis i is the loop variable in slot i. The slots above are left to schedules.
enum { MAX_AXES = 16 };

// Outermost first.
typedef struct {
  int count;
  signed char slots[MAX_AXES];
} AxisList;

typedef enum {
  VALUE_CONSTANT,
  VALUE_INDEX, // `index`, as an integer.
  VALUE_TEST,  // `index` >= 0
  // Element `index` of `node`, or 0 where a guard is negative. An `op` takes 1 from it first.
  VALUE_LOAD,
  VALUE_RANDOM, // Element `index` of `node`. The first argument is the seed.
  VALUE_OP,     // `op`. A cast converts to `narrow`, and keeps the result in `type`.
  VALUE_CALL,   // The f32 helper `callee`.
  VALUE_REDUCE, // `reducer` along the axes `over`. The arguments are its terms.
  VALUE_SCAN,   // The result so far of its first argument, a carry, whose terms are the others.
  // exp(its argument - the maximum so far of the softmax whose id is `constant`). Sums of products
  // with it are rescaled as that maximum grows.
  VALUE_WEIGHT,
  VALUE_RANKED, // Word `constant` of the key that has rank `index` in its first argument.
  // The first argument becomes element `index` of `node`, unless a guard is negative. Where indices
  // may repeat, `op` joins it to what is there.
  VALUE_STORE,
  VALUE_CHECK, // Reports the gather `node` where the first argument is false and no guard negative.
} ValueKind;

typedef struct Value Value;
struct Value {
  int id; // Its place in body->values.
  ValueKind kind;
  DType type;   // What it is computed in.
  DType narrow; // The narrowest type known to hold it. For a load or a store, the type in memory.
  double magnitude; // A bound on an integer's absolute value.
  Variables axes;
  int phase; // How many sweeps over the row must end before it is known.
  // Any NaN in it has 16 low zero bits, which makes it cheaper to round to bf16.
  bool canonical_nan;
  bool needs_grid_reduction; // It needs a reduction across rows.
  bool large; // An access that is a good share of the body's bytes, even if it lacks an axis.
  // These include the values that `index` and `guards` name.
  int arg_count;
  const Value *const *args;
  const Expr *index;
  int guard_count;
  const Expr *const *guards;
  const Node *node;
  Scalar constant;
  Op op;
  bool coarse; // As in Attributes.
  const char *callee;
  Reducer reducer;
  Variables over;
  const Expr *selected;   // Of a reduction that keeps its best terms, a selection: how many.
  bool is_carry;          // A reduction that takes its terms in order, for a scan.
  const char *name;       // The user's, or NULL.
  const Operator *origin; // The first that needed it, or NULL.
};

typedef ARRAY(const Value *) Values;

// How far a ragged axis runs at one point of the others.
typedef struct {
  int value;     // The id of the count.
  float typical; // For costs.
} Length;

typedef struct {
  const Expr *extents[MAX_AXES];
  AxisList parallel, reduced; // Those of the tensor that it is anchored on.
  AxisList nested;            // Those of the reductions that fit none of these.
  AxisList folded;            // The last few parallel axes, if results span them all the same.
  Variables block;            // The last few reduced axes, if some reduction runs along only those.
  Variables ranks;    // The nested axis along a selection's results, which a row's threads share.
  Variables weighted; // The parallel axis that sums have and the softmax that weights them lacks.
  Variables ragged;   // The nested axes whose extents are only bounds.
  Length lengths[MAX_AXES];
  Variables ordered; // One task must walk these, in row-major order.
  Values values;     // In topological order. Some may be dead.
  Values effects;    // The stores and checks.
  Values reductions; // Those that an effect needs, last first.
  bool could_be_online;
  enum { NO_SCANS, SCANS_FORWARDS, SCANS_BACKWARDS } scans; // Which way rows must be walked.
} Body;

Variables axes_set(AxisList axes);
// `count` of them, from `first` on.
AxisList axes_range(AxisList axes, int first, int count);
AxisList axes_join(AxisList outer, AxisList inner);
const Expr *axes_extent(Algebra *algebra, const Body *body, AxisList axes);
// Row-major, among these axes.
const Expr *axes_position(Algebra *algebra, const Body *body, AxisList axes);
// The number of points that these axes span, given each dynamic dim's value.
double axes_points(const Body *body, Variables axes, const int64_t *dims);

static inline bool value_is_access(const Value *value) {
  return value->kind == VALUE_LOAD || value->kind == VALUE_STORE;
}

static inline bool value_writes(const Value *value) {
  return value->kind == VALUE_STORE || (value->kind == VALUE_LOAD && value->op);
}

static inline bool value_is_effect(const Value *value) {
  return value->kind == VALUE_STORE || value->kind == VALUE_CHECK;
}

// A reduction over the reduced axes ends a sweep.
static inline bool reduces_row(const Body *body, const Value *value) {
  return value->over && value->over == axes_set(body->reduced);
}

// No row sees the result of one over the parallel axes, so that is only stored.
static inline bool reduces_across_rows(const Body *body, const Value *value) {
  return value->over & axes_set(body->parallel);
}

// Any other is a loop inside the loops of its result's axes.
static inline bool reduces_nested(const Body *body, const Value *value) {
  return value->kind == VALUE_REDUCE && !reduces_row(body, value) &&
         !reduces_across_rows(body, value);
}

static inline const Value *softmax_of(const Body *body, const Value *weight) {
  return body->values.items[weight->constant.integer];
}

// The running softmax whose weights a reduction sums products with, or NULL.
static inline const Value *weighted_by(const Body *body, const Value *reduction) {
  return reduction->args[0]->kind == VALUE_WEIGHT ? softmax_of(body, reduction->args[0]) : NULL;
}

int count_weighted_sums(const Body *body);

// A condition that is cheap to find first, and makes a weight's exponent -inf if it is `*hides_if`.
// NULL if there is none.
const Value *weight_mask(const Body *body, const Value *weight, bool *hides_if);

bool body_reduces(const Body *body, bool (*kind)(const Body *, const Value *));
bool body_selects(const Body *body);

// Whether it is the rounding of a sum, difference or product of two values of that same 16-bit
// type.
bool value_is_narrow_arithmetic(const Value *value);

// The type that a reduction accumulates in.
static inline DType reduction_type(const Value *value) { return value->args[0]->type; }
// Its row of the table. A CPU's vectors (`simd`) may have one of their own.
const ReducerInfo *reducer_of(const Value *reduction, bool simd);
// The size of the widest field of its state, and an upper bound on them all, for one lane.
int reduction_field_bytes(const Value *reduction);
int reduction_state_bytes(const Value *reduction, bool simd);

#endif
