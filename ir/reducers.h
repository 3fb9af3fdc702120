// Every kind of reduction, once for both targets. A reducer is a state of a few fields that starts
// as an identity, takes terms, merges with a later state and gives its results. Its functions
// build kernel IR.
#ifndef FUSEC_IR_REDUCERS_H
#define FUSEC_IR_REDUCERS_H

#include "ir/expr.h"
#include "ir/ops.h"

typedef enum {
  REDUCER_SUM,
  REDUCER_PRODUCT,
  REDUCER_MAX,
  REDUCER_MIN,
  REDUCER_ANY,
  REDUCER_ALL,
  REDUCER_COMMON,  // The value that every term has. Infinite if they differ, and NaN for none.
  REDUCER_DOT,     // Terms are pairs, to be multiplied and summed.
  REDUCER_ARGMAX,  // Terms are pairs of a value and its position.
  REDUCER_ARGMIN,  //
  REDUCER_SOFTMAX, // sum(exp(x - max(x))) in one sweep, rescaling as the maximum grows.
  REDUCER_MOMENTS, // sum((x - mean(x))^2) in one sweep, after Welford.
  REDUCER_LOG_SUM, // log(sum(exp(x))), in the same way as a softmax's sum.
  REDUCER_LINEAR,  // Terms are pairs of a and b, and each turns h into a * h + b.
  // Selections. A term is a key of two or three words, and the state is in ir/candidates.h.
  REDUCER_TOP,
  REDUCER_WIDE_TOP,
} Reducer;

enum { MAX_FIELDS = 3 };

typedef struct {
  const char *name;
  enum { ZERO, ONE, LOWEST, HIGHEST, LOWEST_FINITE, NOT_A_NUMBER } identity;
  bool is_position; // Otherwise it has the terms' type.
  bool inherited;   // A subtotal starts from the total's value of it.
} Field;

struct Instruction;
typedef struct ReducerInfo ReducerInfo;

// One state, in the kernel being built: element `index` of each field's array.
typedef struct {
  struct Kir *kir;
  const ReducerInfo *reducer;
  DType term_type, result_type;
  struct Instruction *fields[MAX_FIELDS];
  const Expr *index;
  struct Instruction *mask;          // The lanes that may change, or NULL for all.
  bool in_order;                     // Each term that it takes lies after the last.
  struct Instruction **exponentials; // Where a softmax leaves those of its terms, or NULL.
} State;

struct ReducerInfo {
  const char *name;
  int term_size; // Arguments to a term.
  int field_count;
  Field fields[MAX_FIELDS];
  // Takes `count` terms, whose arguments lie one after another. NULL if a term is itself a state.
  void (*accumulate)(const State *state, struct Instruction *const *terms, int count);
  // `later` has the fields of a state whose terms come after this one's. Only a scan keeps to
  // that order. Otherwise the other way round must give the same bits, so that threads end alike.
  void (*merge)(const State *state, struct Instruction *const *later);
  // NULL if the result is the last field.
  struct Instruction *(*finish)(const State *state);
  Op step;                     // What joins two terms, if one op does.
  int instructions, special;   // For each term, as in ops.def.
  bool prefers_groups;         // Several terms at once cost it far less than one at a time.
  bool online;                 // It does the work of two sweeps in one.
  const ReducerInfo *simd_f32; // A row that suits a CPU's vectors of f32 better, or NULL.
};

const ReducerInfo *reducer_info(Reducer reducer);

DType state_field_type(const State *state, int field);
struct Instruction *state_identity(const State *state, int field);
struct Instruction *state_get(const State *state, int field);
void state_set(const State *state, int field, struct Instruction *value);
// `count` is of all the terms' arguments.
void state_accumulate(const State *state, struct Instruction *const *terms, int count);
struct Instruction *state_result(const State *state);

#endif
