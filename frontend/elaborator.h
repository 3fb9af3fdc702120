// Elaboration runs the program at compile time. Numbers are computed, functions and loops are
// expanded, and each operation on tensors leaves its primitives in the graph.
//
// An error abandons the top-level statement that it arose in, by a jump, so no function here
// returns a failure. The names that the statement binds are poisoned, and a statement that reads
// poison is abandoned in silence. That is how one run reports every mistake and no cascade.
#ifndef FUSEC_FRONTEND_ELABORATOR_H
#define FUSEC_FRONTEND_ELABORATOR_H

#include <string.h>

#include "frontend/ast.h"
#include "frontend/frontend.h"
#include "ir/tensor.h"

typedef struct Elaborator Elaborator;

// What a function written in C is called with: an argument for each parameter.
typedef struct {
  Op op;
  DType dtype; // Of a cast.
  const Value *args;
  int count;
  const Function *function;
} Call;

typedef Value Primitive(Elaborator *e, Call call);

struct Function {
  const char *name;
  const Name *parameters;
  int parameter_count, slot_count;
  Value *defaults; // For each parameter, or unset.
  bool is_library; // A call from the user's program is one operator.
  bool is_broken;
  const Function **rules; // For each parameter, its gradient's rule or NULL. NULL if there is none.
  const Function *primal; // What it is the derivative of, or NULL.
  // Either this...
  const Statement *body;
  // ...or these.
  Primitive *primitive;
  Op op;
  DType dtype;
};

// A call that is being expanded, in the user's program.
typedef struct Frame {
  const struct Frame *caller;
  const Function *function;
  const Ast *site;
  int depth;
} Frame;

// How much of the program has been expanded.
typedef struct {
  int64_t operators, steps;
} Work;

// A call that gave float tensors.
typedef struct {
  const Function *function;
  const Ast *site;
  const Value *args;
  Value result;
  int first_variable; // Any earlier one in the result is an argument, handed on.
  int random_calls;   // Before it.
} TapeEntry;

typedef struct {
  bool is_on;     // Only a program that is differentiated pays for a tape.
  bool is_paused; // Inside a call that is being recorded.
  ARRAY(TapeEntry) entries;
  int operators; // How many entries are the top level's. Any others are a replay's.
  int variables;
  ARRAY(Value) pending; // The arguments of the calls that are open.
  Map derivatives;      // By function.
  const Ast *request;   // The call of grad that is running, or NULL.
} Tape;

struct Elaborator {
  Arena *arena; // Freed when elaboration ends.
  Arena *brief; // For what is not needed once an operator ends.
  Graph *graph;
  Algebra *algebra;
  const Bindings *bindings;
  Diagnostics *diagnostics;
  Symbols symbols;
  ARRAY(int64_t) tuned; // Each dynamic dim's value.
  const Function *casts[DTYPE_COUNT];

  // Resolution.
  bool in_prelude;
  int top_slots, scopes, clock;
  ARRAY(const Name *) watched; // The bindings that deserve a warning if nothing reads them.

  // Evaluation.
  ARRAY(Value) stack;
  ARRAY(Value) slots; // The top level's, then each frame's.
  int base;           // Where the current frame's slots start.
  const Frame *frame;
  int open_loops;
  int random_calls;

  // The operator being built, if there is one. It gets an origin with its first node.
  const Frame *operation;
  const Operator *origin;
  bool in_prelude_body;
  Map operations; // The result of each, by function and arguments.
  Arena *operations_arena;
  Text key;
  int operations_run;

  Tape tape;
  ARRAY(Value) inputs, outputs; // By port, with their variables.

  // Errors.
  Span span;      // What is being evaluated, in the user's program.
  Span statement; // The top-level statement that holds it.
  jmp_buf *escape;
  Map reported, requirements;

  // Limits.
  Work done;
  bool is_dry_run;
  bool is_exhausted; // A limit was passed, so nothing more is tried.
};

// frontend.c

// The graph goes in `arena`, and everything else in a child of it.
Elaborator new_elaborator(Arena *arena, const Source *source, const Bindings *bindings,
                          Diagnostics *diagnostics);
bool elaborate(Elaborator *e);

// declarations.c

// Runs the program's statements into e->graph, and returns whether all of them succeeded.
bool run_program(Elaborator *e, Statement *program);
void define_function(Elaborator *e, Function *function, Statement *definition);
Value add_input(Elaborator *e, Input input, DType dtype, const Shape *shape);
void add_output(Elaborator *e, const char *name, Span span, Value value);

// derivations.c

// Does nothing unless the bindings have a derivation. Its errors are put at the last statement.
bool run_derivation(Elaborator *e, Statement *last);

// library.c

// Defines each library function that the program calls, directly or not.
void load_library(Elaborator *e);

// dry_run.c

void check_limits(Elaborator *e);
// Refuses at once a loop that is sure to pass a limit.
void check_loop(Elaborator *e, const Statement *loop, int64_t turns);
// A copy with no arguments, which lasts until the operator ends.
const Node *dry_run_node(Elaborator *e, const Node *node);
// What outlasts the operator, in place of its result.
Value abstract_value(Elaborator *e, Value value);

// errors.c

// Reports at e->span. Returns false if the same error was reported before.
bool report(Elaborator *e, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void abandon(Elaborator *e);
_Noreturn void fail(Elaborator *e, const char *format, ...) PRINTF_LIKE(2);
void report_warning(Elaborator *e, const char *format, ...) PRINTF_LIKE(2);
// Runs `work`, and returns false if it was abandoned.
bool attempt(Elaborator *e, void (*work)(Elaborator *, Statement *), Statement *statement);
// Puts the diagnostics from `first` on in the order of the source.
void sort_diagnostics(Arena *arena, Diagnostics *diagnostics, int first);

// Finds the candidate nearest to a misspelt word. Start from `{.word = w}`.
typedef struct {
  const char *word, *best;
  int distance;
} Suggestion;
void suggestion_offer(Suggestion *suggestion, const char *candidate);

// value.c. `what` names the value in the error.

// "f32[4, 8]", "2.5", "[1, B]"
const char *describe(Elaborator *e, Value value);
Value list_value(Elaborator *e, const Value *items, int count);
// A constant of rank 0, such as i64(2.5), as a number. Anything else is unchanged.
Value as_known(Value value);
// A number, a size or a tensor.
void need_operand(Elaborator *e, Value value);
DType as_dtype(Elaborator *e, Value value);
bool as_bool(Elaborator *e, Value value, const char *what);
int64_t as_integer(Elaborator *e, Value value, const char *what);
// An integer that may depend on dynamic dims.
const Expr *as_size(Elaborator *e, Value value, const char *what);
// A size that is not negative.
const Expr *as_extent(Elaborator *e, Value value, const char *what);
int as_axis(Elaborator *e, Value value, int64_t rank);
// A bit for each axis, from None, an integer or a list.
unsigned as_axes(Elaborator *e, Value value, int64_t rank);
// A list of at most MAX_RANK sizes. With `wildcard`, -1 is allowed and gives NULL.
Shape as_shape(Elaborator *e, Value value, bool wildcard);
// Numbers become constants of rank 0.
Value as_tensor(Elaborator *e, Value value);
Shape shape_of(Elaborator *e, Value value);

// nodes.c. The views give their argument back where they would change nothing.

// Attributes compare as bytes, and an initialiser clears only the member that it names.
static inline Attributes blank_attributes(void) {
  Attributes as;
  memset(&as, 0, sizeof as);
  return as;
}

const Node *add_node(Elaborator *e, Op op, DType dtype, const Shape *shape, const Node *const *args,
                     int arg_count, const Attributes *as);
// The value as a node of this dtype, by as many casts as it takes.
const Node *node_as(Elaborator *e, Value value, DType dtype);
// Rounds an operator's result to its dtype.
Value rounded(Elaborator *e, Value value);
const Node *reshape_node(Elaborator *e, const Node *node, Shape shape);
const Node *permute_node(Elaborator *e, const Node *node, const int *order);
const Node *slice_node(Elaborator *e, const Node *node, int axis, const Expr *start, int64_t step,
                       const Expr *length);
// By NumPy's rules. The shape must have come from broadcast_shapes or sizes_agree.
const Node *broadcast_node(Elaborator *e, const Node *node, Shape shape);
Shape broadcast_shapes(Elaborator *e, const Shape *a, const Shape *b);
void insert_axis(Elaborator *e, Shape *shape, int axis, const Expr *size);
Shape without_axes(const Shape *shape, unsigned axes);

// sizes.c

const Expr *constant_size(Elaborator *e, int64_t value);
int64_t tuned_value(const Elaborator *e, const Expr *size);
// Fails if arithmetic on sizes has overflowed or grown unreasonable.
const Expr *checked_size(Elaborator *e, const Expr *size);
void check_elements(Elaborator *e, const Shape *shape);
// `size` >= 0: proven now, or checked when the program runs. The message says what is wrong if not.
void require_size(Elaborator *e, const Expr *size, const char *format, ...) PRINTF_LIKE(3);
// Whether the sizes are equal, or may be required to be, as S // 2 and S - S // 2 may.
bool sizes_agree(Elaborator *e, const Expr *a, const Expr *b);

// resolve.c: gives each name its slot and each call its function.

void resolve_expressions(Elaborator *e, Expressions expressions);
void resolve_statement(Elaborator *e, Statement *statement);
void resolve_function(Elaborator *e, Function *function, Statement *definition);
void set_top_slot(Elaborator *e, Symbol *symbol, Value value);
// The cast that a dtype's spelling or alias names, or NULL.
const Function *find_cast(const Elaborator *e, const Symbol *symbol);
void warn_of_unused(Elaborator *e);

// members.c

// The prelude's `owner.member`, or NULL.
const Function *find_qualified(const Elaborator *e, const char *owner, const Symbol *member);
// What a method or an attribute means, or NULL if that is not special to its place after a dot.
const Function *find_variant(const Elaborator *e, const Ast *site);
// As in x.max(axis=1)[0].
bool is_subscripted_method(const Ast *site);

// substitutes.c: what to write instead, or NULL.

const char *substitute_for_function(const char *name);
const char *substitute_for_keyword(const char *name);

// evaluate.c

Value read_name(Elaborator *e, const Symbol *symbol, int slot, const Value *constant);
// The values last until the next evaluation.
const Value *evaluate(Elaborator *e, Expressions expressions);
void execute(Elaborator *e, const Statement *statement);
Value run_function(Elaborator *e, const Function *function);

// calls.c

// The arguments are the top of the stack.
Value call_function(Elaborator *e, const Ast *site);
// The same, with an argument for each parameter.
Value call_with(Elaborator *e, const Function *function, const Ast *site, const Value *args);
// As if the function's statements stood here, so that it is their calls that go on the tape.
Value run_body(Elaborator *e, const Function *function, const Value *args);
// -1 if it has none of that name.
int parameter_place(const Function *function, const char *name);

// tape.c

bool calls_grad(const Statement *program);
bool has_variable(Value value);
// Anything but a float tensor is unchanged.
Value as_new_variable(Elaborator *e, Value value);
// Runs a library function. Its result has a variable only where it is one of the arguments.
Value expand_function(Elaborator *e, const Function *function);
// Runs the call in `frame` by way of `run`, and records it.
Value record_call(Elaborator *e, const Frame *frame, Value (*run)(Elaborator *, const Frame *));
// After an error.
void recover_tape(Tape *tape);

// gradients.c

// grad(y, x, dy), as if called at e->tape.request.
Value differentiate(Elaborator *e, Value y, Value x, Value dy);
Primitive build_grad;

// overrides.c: what -D and the data say about dims, consts, types and `...`.

typedef struct Override {
  Value value; // For `...`, a list of sizes.
  const Function *cast;
  const char *authority; // Who says so: "-D N=4", or an axis of some data.
  bool is_define;
} Override;

bool gather_overrides(Elaborator *e, const Statement *program);
Value overridden_value(Elaborator *e, const Statement *declaration, Value declared);
const Function *overridden_type(const Symbol *symbol, const Function *declared);

// arguments.c

// Overrides the dims, types and `...` that the inputs' data decides.
bool bind_to_data(Elaborator *e, const Statement *program);

// The functions written in C.

// Fills in the primitive and its op, given the function's name.
void bind_primitive(Function *function);

// elementwise.c and numbers.c
DType promote(const Value *values, int count);
void refuse_storage_type(Elaborator *e, Value value);
Value apply(Elaborator *e, Op op, const Value *args, int count);
// Unset unless the result is a number or a size.
Value fold_numbers(Elaborator *e, Op op, DType dtype, const Value *args, int count);
Primitive build_elementwise, build_where, build_cast;
// reductions.c
Primitive build_reduction, build_peak, build_squeeze, build_fitted;
// shapes.c
Primitive build_reshape, build_transpose, build_permute, build_broadcast, build_concat, build_stack,
    build_along;
// indexing.c
Primitive build_index, build_cuts, build_flip, build_part, build_split;
// lists.c
// The values, with each `*list` replaced by its items. It updates the count.
const Value *spread_out(Elaborator *e, const Value *values, int *count);
Primitive build_add, build_copies;
// gathers.c
Primitive build_take, build_take_along;
// The index as an i32 or an i64.
const Node *index_node(Elaborator *e, Value index);
// It must have the rank of `x`, and be no longer on any axis but this one.
void require_index_along(Elaborator *e, Value x, Value index, int axis);
// scatters.c
Primitive build_put, build_put_along;
// sequences.c
Primitive build_scan, build_windows;
// selection.c
Primitive build_topk;
// matmul.c
Primitive build_matmul;

#endif
