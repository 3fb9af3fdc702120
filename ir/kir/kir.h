// The kernel IR: a tree of instructions, each of which is also the value that it gives.
//
// It is the program of one GPU thread, or of one lane of a CPU's vectors, and all lanes run it in
// step. A value is defined once and seen by what follows it in its block, however deep. Anything
// that changes is an array, and so there are no phis. Indices are Exprs, whose atoms name
// instructions (ATOM_VALUE) or the lane: a CPU's, or the counter of a GPU's LOOP_VECTOR.
#ifndef FUSEC_IR_KIR_KIR_H
#define FUSEC_IR_KIR_KIR_H

#include "ir/access.h"

typedef enum {
  // Blocks.
  KIR_FUNCTION, // Called `text`, and described by `name`. Its parameters come first.
  KIR_FOR,      // Counts from `index` up to `limit`.
  KIR_IF,       // Runs if any active lane passes the tests and its argument, if it has one.
  KIR_ELSE,
  // Arrays, of `limit` elements or, where that is NULL, of one.
  KIR_PARAMETER, // An `operand` of the kernel, or a function's reference to a variable.
  KIR_VARIABLE,  // Its argument, if it has one, is its initial value.
  KIR_VIEW,      // The memory `index` bytes into its argument.
  // Element `index` of the first argument.
  KIR_LOAD,
  KIR_STORE,
  KIR_ADDRESS,
  KIR_PREFETCH,
  // Values.
  KIR_SYMBOL, // What the language calls `text`.
  KIR_CONSTANT,
  KIR_INDEX,
  KIR_MIN, // Of `index` and `limit`.
  KIR_MAX,
  KIR_TEST, // `index` >= 0
  KIR_OP,   // Once it is selected, `text` is its C operator.
  KIR_CALL,
  KIR_RANDOM,   // Element `index` of stream `constant`. Its argument is the seed.
  KIR_EXTRACT,  // Element `index` of a pack, or of a CPU's vector.
  KIR_LIST,     // Its arguments, as an array.
  KIR_EXCHANGE, // The first argument, from the lane whose number is this one's ^ the second.
  KIR_SHUFFLE,  // Likewise, from the lane that the second names.
  // Statements.
  KIR_BARRIER, // For a block's threads.
  KIR_FENCE,   // The loads that name it are to be issued above it.
  KIR_CUT,     // Fission may cut the loop around it here, and take `constant` trips at a time.
  KIR_COMMENT,
} KirKind;

enum { MAX_ARGS = 5 };

typedef struct Instruction Instruction;
typedef ARRAY(Instruction *) Instructions;
typedef ARRAY(const Expr *) Tests;

struct Instruction {
  KirKind kind;
  DType type;   // What it, or an array's element, is computed in.
  DType narrow; // The type in memory or in a pack, or the one that a cast rounds to.
  int pack;     // On a GPU: it is so many neighbouring elements, as narrow as in memory.
  bool scalar;  // It is one integer for all lanes, of the type of indices.
  Instruction *args[MAX_ARGS + 1]; // Ending in NULL.
  const Expr *index, *limit;
  // Unless each test is >= 0, an effect is skipped and a value is 0.
  Tests tests;
  const Expr *active; // On a CPU: only this many lanes are real. NULL is all.
  const char *name;   // What to call it, or NULL if it deserves no line of its own.
  const char *text;
  Scalar constant;
  Op op;              // An access has one, as in Value, if its lanes must go one after another.
  bool coarse;        // As in Attributes.
  bool canonical_nan; // As in Value, of its first argument.
  enum { PURE, READS, WRITES } effect; // Of a call. Reading other lanes counts.

  // Arrays.
  Place place;
  const Operand *operand;
  bool write_once; // Of a load: its element is not written again.
  // Accesses.
  int64_t alignment; // A power of two that divides lane 0's index.
  bool non_temporal;
  bool by_reference; // An address that is passed as the element itself.
  Instruction *fence;
  // Loops.
  LoopKind loop;
  bool interleaved;
  int most_trips; // A bound on them, or 0.
  // What the schedule asks of a CPU's passes: see Sweep.
  int stage; // One more than its stage, or 0 for every stage. A loop has so many, `constant` trips
             // at a time.
  bool splits_loop; // A test whose loop is split where it gives `constant`.

  int line; // Of the program, or 0 if it serves no one line.
  int id;
  Instruction *parent, *previous, *next, *first, *last;
  Instruction *replacement;
};

// Where instructions are added: in `parent`, before `next` or at the end.
typedef struct {
  Instruction *parent, *next;
} Cursor;

typedef struct Kir {
  Arena *arena;
  Algebra *algebra;
  int lanes;                 // Of a CPU's vectors, or 0 on a GPU.
  Instructions instructions; // By id, with those that have been removed.
  Instruction *root;         // Holds the kernel, and then the functions that it calls.
  Cursor cursor;
  int line; // For new instructions.
} Kir;

// Building, in build.c. Whatever opens a block moves the cursor into it, and the caller moves it
// out.

Kir *kir_new(Arena *arena, Algebra *algebra, int lanes);
Instruction *kir_add(Kir *kir, Instruction instruction);
Instruction *kir_open(Kir *kir, Instruction block);
// Returns the counter, which is below `bound`. A loop of one trip is left out.
const Expr *kir_open_loop(Kir *kir, const char *name, LoopKind kind, const Expr *trips,
                          const Expr *bound);
const Expr *kir_open_unrolled(Kir *kir, const char *name, int trips);
void kir_open_if(Kir *kir, const Expr *test);
// Opens a block that changes nothing where the condition is false, as it mostly is, so that a CPU
// may branch round it. Returns the cursor after it.
Cursor kir_skip_unless(Kir *kir, Instruction *condition);

static inline Cursor kir_before(Instruction *next) { return (Cursor){next->parent, next}; }
static inline Cursor kir_after(Instruction *last) { return (Cursor){last->parent, last->next}; }

// An integer instruction as an index, which is known to be below `bound` wherever it is used.
const Expr *kir_atom(Kir *kir, const Instruction *integer, const Expr *bound);
// Gives an index a name, unless it is as short as one.
const Expr *kir_let(Kir *kir, const char *name, const Expr *index, const Expr *bound);
const Expr *kir_min(Kir *kir, const char *name, const Expr *a, const Expr *b, const Expr *bound);
// An index as an argument.
Instruction *kir_index(Kir *kir, const Expr *index);
Instruction *kir_number(Kir *kir, int64_t number);
Instruction *kir_symbol(Kir *kir, const char *text);

Instruction *kir_constant(Kir *kir, DType type, Scalar constant);
Instruction *kir_real(Kir *kir, DType type, double real);
Instruction *kir_cast(Kir *kir, Instruction *value, DType computed);
Instruction *kir_op(Kir *kir, Op op, Instruction *const *args);
Instruction *kir_call(Kir *kir, const char *callee, DType type, Instruction *const *args);
Instruction *kir_effect(Kir *kir, const char *callee, Instruction *const *args);
#define KIR_ARGS(...) ((Instruction *[]){__VA_ARGS__, NULL})
#define KIR_OP_OF(kir, op, ...) kir_op(kir, op, KIR_ARGS(__VA_ARGS__))
#define KIR_CALL_OF(kir, callee, type, ...) kir_call(kir, callee, type, KIR_ARGS(__VA_ARGS__))
#define KIR_EFFECT_OF(kir, callee, ...) kir_effect(kir, callee, KIR_ARGS(__VA_ARGS__))

// In registers.
Instruction *kir_variable(Kir *kir, const char *name, DType type, int64_t length);
Instruction *kir_load(Kir *kir, Instruction *array, const Expr *index);
Instruction *kir_store(Kir *kir, Instruction *array, const Expr *index, Instruction *value);
Instruction *kir_address(Kir *kir, Instruction *array, const Expr *index);
Instruction *kir_extract(Kir *kir, Instruction *pack, const Expr *index);

// Rewriting, in rewrite.c.

// The next instruction in program order that lies within `block`, or NULL.
Instruction *kir_next(const Instruction *instruction, const Instruction *block);
// NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot be parenthesised.
#define KIR_EACH(each, block)                                                                      \
  for (Instruction *each = (block)->first; each; each = kir_next(each, block))
// NOLINTEND(bugprone-macro-parentheses)
// Calls `visit` on each instruction that there is now, with the cursor before it and its operands'
// replacements made.
void kir_visit(Kir *kir, void (*visit)(Kir *, Instruction *, void *), void *context);

bool kir_is_within(const Instruction *instruction, const Instruction *block);
static inline bool kir_is_block(const Instruction *instruction) {
  return instruction->kind <= KIR_ELSE;
}
static inline bool kir_is_array(const Instruction *instruction) {
  return instruction->kind >= KIR_PARAMETER && instruction->kind <= KIR_VIEW;
}
// Whether it is a statement that gives no value.
bool kir_is_effect(const Instruction *instruction);
// Whether its value depends on when it is computed.
bool kir_reads_mutable(const Instruction *instruction);

// Its arguments, and the instructions that its indices name.
Instructions kir_operands(Kir *kir, const Instruction *instruction);
bool kir_names_lane(const Instruction *instruction);

void kir_remove(Instruction *instruction);
// To the cursor.
void kir_move(Kir *kir, Instruction *instruction);
// Removes `old`. Its users get `replacement` when they are next visited.
void kir_replace(Instruction *old, Instruction *replacement);
// Copies, to the cursor, the marked instructions from `first` to `last` and within them, or all if
// `marked` is NULL. Returns the copies by their originals' ids.
Instruction **kir_copy(Kir *kir, Instruction *first, const Instruction *last, const bool *marked);

// The index with a value for a loop's counter.
const Expr *kir_substitute(Kir *kir, const Expr *index, const Instruction *loop, const Expr *value);
// How much the index grows with each trip of the loop, or NO_STRIDE if that is not a constant.
int64_t kir_stride(Kir *kir, const Expr *index, const Instruction *loop);

// In verify.c. What is wrong with it, or NULL.
const char *kir_verify(Kir *kir);
// In dump.c.
void kir_dump(Kir *kir, Text *out);

#endif
