// A program is a graph of a few primitives, in topological order. Nothing in it is implicit:
//
// - The arguments of an elementwise node have its shape; broadcasting is a node.
// - Arithmetic and reductions work in bool, i32, i64, f32 and f64. A narrow type is widened by a
//   CAST before, and rounded by a CAST after, so no pass can lose a rounding. Only INPUT, CONSTANT,
//   CAST, COPY, SELECT, views, CONCAT, GATHER, puts and MATMUL may have a narrow dtype.
// - A reduction keeps its axes, with size 1.
//
// Each node remembers the operator that it is part of, and that is all "before fusion" needs.
#ifndef FUSEC_IR_GRAPH_H
#define FUSEC_IR_GRAPH_H

#include "ir/expr.h"
#include "ir/ops.h"
#include "support/diagnostics.h"

enum { MAX_RANK = 8, MOST_SELECTED = 1024, LONGEST_SELECTED_AXIS = INT32_MAX };
#define MAX_ELEMENTS 0x1p48

// Entries past the rank are NULL, so shapes compare as bytes.
typedef struct {
  int64_t rank;
  const Expr *sizes[MAX_RANK];
} Shape;

// One use of an operator sign, a cast or a library function: one kernel in an eager framework.
typedef struct {
  int id;
  const char *name; // "add", "layernorm", "bf16".
  Span span;        // Always in the user's program.
  bool has_many_results;
  bool saves_values; // For a backward program, beside its own result.
} Operator;

// UPDATE(slots, values, old) writes into the memory of `old`, if there is one. The first two have
// one shape. A value goes to its own index, but along `axis` to its slot less 1; slot 0 skips it.
typedef enum { SLOTS_DIFFER, SLOTS_REPEAT } Slots;
typedef struct {
  // COPY, ADD or MAXIMUM. A CPU takes slots that repeat in order, and a GPU in any order.
  Op op;
  int axis;
  Slots slots;
} Update;

// What an op needs beyond its arguments. Unused bytes are zero, so these compare as bytes.
typedef union {
  int port;         // INPUT: its place among the inputs.
  Scalar constant;  // CONSTANT, of rank 0. It is exact in the node's dtype.
  const Expr *size; // SIZE: an i64 of rank 0 that depends on dynamic dims.
  int call;         // RANDOM: its number. The argument is the seed, an i64 of rank 0.
  bool implicit;    // CAST: an operator rounding its own result, which --math fast may skip.
  bool coarse;      // Other elementwise ops: the operator's result is rounded to 16 bits.
  bool skinny;      // MATMUL, once planned: it could have been generated instead.
  unsigned axes;    // Reductions and selections: a bit for each axis that they run along.
  int axis;         // CONCAT, PUT and PUT_ADD.
  // PERMUTE: axis i of the result is axis order[i] of the argument.
  signed char order[MAX_RANK];
  // SLICE keeps the rank, and cuts one axis: element i is the argument's start + i * step.
  // The step may be negative.
  struct {
    const Expr *start;
    int64_t step;
    int axis;
  } slice;
  // WINDOWS adds a last axis: element [i, j] is the argument's i * step + j along `axis`.
  struct {
    int64_t step;
    int axis;
  } windows;
  // STRIDED views an input of rank 1: element [i, j] is its i * strides[0] + j * strides[1].
  const Shape *strides;
  // A scan's arguments have its shape and its dtype.
  struct {
    int axis;
    bool backwards;
  } scan;
  // GATHER(table, index): the index is i32 or i64 and has the result's shape. The table has the
  // result's sizes on every axis but `axis`; both get there by BROADCAST.
  struct {
    Scalar fill;
    int axis;
    bool has_fill;
  } gather;
  Update update;
  // SEGMENT_SUM(terms, starts, counts): the last two have its shape, and say which terms along
  // `axis` each element sums.
  struct {
    const Expr *longest; // Of the counts.
    float typical;
    int axis;
  } segments;
} Attributes;

// IOTA is an i64 of rank 1. BROADCAST keeps the rank, and stretches axes of size 1.
// PUT(x, index, values) and PUT_ADD: the last two have one shape, which on the axes but `axis` is
// no larger than that of `x`. The values have its dtype, and a sum is rounded to that once.
// COUNTDOWN(counters, keys) is for a CPU, and has rank 2. Each key in turn takes 1 from its counter
// in its own row, and gives what is left. Nothing else may read the counters.
// MATMUL takes [batch..., M, K] and [batch..., K, N], with the same batch sizes, in one dtype.
typedef struct Node Node;
struct Node {
  int id; // Its place in graph->nodes.
  Op op;
  DType dtype;
  int arg_count;
  const Node *const *args;
  const Shape *shape; // Interned in the graph.
  Attributes as;
  const Operator *origin; // NULL for inputs, constants and sizes.
  const char *name;       // The first name that the user bound to it, or NULL.
  const Node *sibling;    // For graph_add: the next node with this origin.
};

typedef struct {
  enum { DRAW_DEFAULT, DRAW_UNIFORM, DRAW_NORMAL } kind;
  // Low and high, or mean and deviation. Each is its number plus its size, if it has one.
  double numbers[2];
  const Expr *sizes[2];
} Distribution;

typedef struct {
  const char *name;
  Span span;
  const Node *node; // Every declared input has one, used or not.
  Distribution distribution;
  // For each axis, the dim that stands alone there and so may take its value from data, or NULL.
  const char *axis_dims[MAX_RANK];
  const char *type_name;  // The alias that is its dtype and may take its value from data, or NULL.
  unsigned ellipsis_axes; // A bit for each axis that `...` stands for.
  const Shape *strides;   // Those of the view through which a flat `node` is read, or NULL.
} Input;

typedef struct {
  const char *name;
  Span span;
  const Node *node;
} Output;

typedef struct {
  const char *name;
  int64_t tuned; // The size to tune for, and the default.
} DynamicDim;

// What the dynamic dims must satisfy when the program runs: `size` >= 0.
typedef struct {
  const Expr *size;
  Span span;
  const char *message;
} Requirement;

typedef struct {
  Arena *arena;
  Algebra *algebra;
  const Source *source;
  ARRAY(const Node *) nodes;
  ARRAY(const Operator *) operators;
  ARRAY(Input) inputs;
  ARRAY(Output) outputs;
  ARRAY(DynamicDim) dims; // Indexed by an ATOM_DIM's slot.
  ARRAY(Requirement) requirements;
  ARRAY(const Node *) first_nodes; // By operator.
  Map interned_nodes, interned_shapes;
  // For the forward half of a derivation, by output and then input: does the tape lead back there?
  bool *taped_paths;
} Graph;

Graph *graph_new(Arena *arena, const Source *source);

// A graph with the same inputs' declarations, dims, operators and algebra, but no nodes or outputs.
// A pass fills it in, and points each input at its new node.
Graph *graph_successor(const Graph *graph);

const Operator *graph_operator(Graph *graph, const char *name, Span span);
const Shape *graph_shape(Graph *graph, Shape shape);

// Appends a copy of `node`, unless an equal one with the same origin is there already.
const Node *graph_add(Graph *graph, const Node *node);

// Gives the node a name, unless it has one.
void graph_name(Graph *graph, const Node *node, const char *name);

const Expr *shape_elements(Algebra *algebra, const Shape *shape);
// The same number, given each dynamic dim's value.
double shape_count(const Shape *shape, const int64_t *dims);
// "[4, S + 1]"
const char *shape_string(Arena *arena, const Shape *shape);

// The node's share of the program's FLOPs.
double node_flops(const Node *node, const int64_t *dims);

// Each dynamic dim's tuned value.
int64_t *graph_tuned_dims(Arena *arena, const Graph *graph);

enum { UPDATE_SLOTS, UPDATE_VALUES, UPDATE_OLD }; // An UPDATE's arguments.

// The tensor whose memory this node writes into, or NULL.
static inline const Node *updated_by(const Node *node) {
  return node->op == OP_UPDATE && node->arg_count > UPDATE_OLD ? node->args[UPDATE_OLD] : NULL;
}

#endif
