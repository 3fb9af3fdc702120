// Index-set splitting. A test of the position, such as a causal mask, changes at most once along a
// row. The loop becomes two, and in one of them the test is a constant.
#include "codegen/opt/passes.h"

// An index that is >= 0 where the test gives its constant in every lane of a whole trip, or NULL.
static const Expr *holds_throughout(Kir *kir, const Instruction *test, const Instruction *loop) {
  Algebra *algebra = kir->algebra;
  const Expr *index = test->constant.integer
                          ? test->index
                          : expr_plus(algebra, expr_times(algebra, test->index, -1), -1);
  int64_t stride = lane_stride(algebra, index);
  if (stride == NO_STRIDE) return NULL;
  index =
      expr_plus(algebra, at_first_lane(algebra, index), stride < 0 ? stride * (kir->lanes - 1) : 0);
  for (const Instruction *inner = test->parent; inner != loop; inner = inner->parent) {
    if ((stride = kir_stride(kir, index, inner)) == NO_STRIDE) return NULL;
    index = kir_substitute(kir, index, inner,
                           expr_constant(algebra, stride < 0 ? inner->most_trips - 1 : 0));
  }
  return index;
}

static bool is_vanishing(const Instruction *value) {
  return value->kind == KIR_CONSTANT && dtype_is_float(value->type) &&
         value->constant.real <= VANISHING_EXPONENT;
}

// It is computed only if some lane needs it, as one with a NaN does.
static void skip_if_vanishing(Kir *kir, Instruction *exponential) {
  Instruction *x = exponential->args[0];
  const Expr *zero = expr_constant(kir->algebra, 0);
  kir->cursor = kir_before(exponential);
  Instruction *nothing = kir_real(kir, x->type, 0),
              *limit = kir_real(kir, x->type, VANISHING_EXPONENT);
  Instruction *result = kir_variable(kir, "power", x->type, 1);
  result->args[0] = nothing;
  Cursor outside = kir_skip_unless(kir, KIR_OP_OF(kir, OP_NOT, KIR_OP_OF(kir, OP_LT, x, limit)));
  kir_store(kir, result, zero, kir_add(kir, *exponential));
  kir->cursor = outside;
  kir_replace(exponential, kir_load(kir, result, zero));
}

// A mask that is added leaves the elements low, but not constant.
static void skip_masked_exponentials(Kir *kir, Instruction *loop) {
  bool *low = NEW_ARRAY(kir->arena, bool, kir->instructions.count);
  Instructions exponentials = {0};
  KIR_EACH (each, loop) {
    Instruction *const *args = each->args;
    if (each->kind == KIR_STORE) low[args[0]->id] |= low[args[1]->id];
    if (each->kind == KIR_LOAD) low[each->id] = low[args[0]->id];
    if (each->kind != KIR_OP) continue;
    if (each->op == OP_SELECT)
      low[each->id] = args[1]->kind == KIR_CONSTANT && args[2]->kind == KIR_CONSTANT &&
                      (is_vanishing(args[1]) || is_vanishing(args[2]));
    else if ((each->op == OP_EXP || each->op == OP_EXP_NONPOSITIVE) && low[args[0]->id])
      ARRAY_PUSH(kir->arena, exponentials, each);
    else
      low[each->id] = low[args[0]->id] || (each->op == OP_ADD && low[args[1]->id]);
  }
  ARRAY_EACH (exponential, exponentials) skip_if_vanishing(kir, *exponential);
}

void split_at_masks(Kir *kir, Instruction *test, void *unused) {
  (void)unused;
  Algebra *algebra = kir->algebra;
  if (!test->splits_loop) return;
  Instruction *loop = test->parent;
  while (loop->kind == KIR_FOR && loop->loop == LOOP_UNROLLED) loop = loop->parent;
  const Expr *holds =
      loop->kind == KIR_FOR && expr_is(loop->index, 0) ? holds_throughout(kir, test, loop) : NULL;
  int64_t stride = holds ? kir_stride(kir, holds, loop) : 0;
  if (!stride || stride == NO_STRIDE) return;

  // Falling, it holds for the first few trips. Rising, it fails for them.
  const Expr *zero = expr_constant(algebra, 0), *large = expr_constant(algebra, INT32_MAX);
  const Expr *start = kir_substitute(kir, holds, loop, zero),
             *step = expr_constant(algebra, stride < 0 ? -stride : stride);
  const Expr *distance = expr_add(
      algebra, stride < 0 ? start : expr_plus(algebra, expr_times(algebra, start, -1), -1), step);
  kir->cursor = kir_before(loop);
  Instruction *reach = kir_add(kir, (Instruction){KIR_MAX, .scalar = true, .name = "reach",
                                                  .index = distance, .limit = zero});
  const Expr *turn = kir_min(
      kir, "turn", expr_div(algebra, kir_atom(kir, reach, expr_mul(algebra, large, large)), step),
      loop->limit, large);
  Instruction **copies = kir_copy(kir, loop, loop, NULL);
  copies[loop->id]->limit = loop->index = turn;
  Instruction *settled = stride < 0 ? copies[test->id] : test;
  settled->kind = KIR_CONSTANT;
  settled->index = NULL;
  skip_masked_exponentials(kir, stride < 0 ? copies[loop->id] : loop);
}
