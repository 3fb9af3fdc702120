// A core overlaps the trips of a short loop, but not those of a long one. So a long chain of
// operations is cut into stages, each a loop over a block of trips that stays in L1. So is a
// loop over short rows, where each sweep would wait for the last one's result.
#include "codegen/opt/passes.h"

static bool has_stages(const Instruction *loop) { return loop->kind == KIR_FOR && loop->stage; }

// Finds what a value needs from before a cut. Floats are carried across it, but integers may be
// part of an address, and are computed again. Fails if it reaches an array, which the rows share.
static bool find_carried(Kir *kir, Instruction *user, bool *unvisited, bool *carried) {
  Instructions operands = kir_operands(kir, user);
  ARRAY_EACH (each, operands) {
    Instruction *operand = *each;
    if (operand->kind == KIR_CONSTANT || !unvisited[operand->id]) continue;
    unvisited[operand->id] = false;
    if (operand->kind == KIR_VARIABLE || operand->kind == KIR_VIEW) return false;
    carried[operand->id] = dtype_is_float(operand->type) && operand->kind != KIR_ADDRESS;
    if (carried[operand->id]) continue;
    // An output that lies on the input may have been stored by then.
    const Instruction *source = operand->args[0];
    if (source && source->kind == KIR_PARAMETER && source->operand->shared) return false;
    if (!find_carried(kir, operand, unvisited, carried)) return false;
  }
  return true;
}

// Ends a stage at the cut, if it can.
static void mark_stage(Kir *kir, Instruction *cut, void *unused) {
  (void)unused;
  if (cut->kind != KIR_CUT) return;
  Instruction *loop = cut->parent;
  bool *unvisited = NEW_ARRAY(kir->arena, bool, kir->instructions.count),
       *carried = NEW_ARRAY(kir->arena, bool, kir->instructions.count);
  bool can_cut = loop->kind == KIR_FOR;
  // Stages do not nest.
  KIR_EACH (each, loop) can_cut &= !has_stages(each);
  for (Instruction *outer = loop->parent; outer; outer = outer->parent)
    can_cut &= !has_stages(outer);
  for (Instruction *each = loop->first; each != cut; each = kir_next(each, loop))
    unvisited[each->id] = true;
  for (Instruction *each = cut; each && can_cut; each = kir_next(each, loop))
    can_cut = find_carried(kir, each, unvisited, carried);
  if (can_cut) {
    // A sweep's instructions bear its own stages even where no loop is left to be cut by them.
    if (!loop->stage)
      KIR_EACH (each, loop) each->stage = 0;
    int stage = loop->stage ? loop->stage : 1;
    for (Instruction *each = loop->first; each != cut; each = kir_next(each, loop))
      if (!each->stage && (carried[each->id] || kir_is_effect(each))) each->stage = stage;
    loop->stage = stage + 1;
    loop->constant = cut->constant;
  }
  kir_remove(cut);
}

static void strip_mine(Kir *kir, Instruction *loop, void *unused) {
  (void)unused;
  if (!has_stages(loop)) return;
  Algebra *algebra = kir->algebra;
  int64_t size = loop->constant.integer;
  const Expr *large = expr_constant(algebra, INT32_MAX), *most = expr_constant(algebra, size);
  const Expr *all = expr_sub(algebra, loop->limit, loop->index);
  // A part's share of a thread's tasks may end before it begins.
  if (!expr_never_negative(algebra, all))
    all = kir_atom(kir,
                   kir_add(kir, (Instruction){KIR_MAX, .scalar = true, .name = "all_trips",
                                              .index = all, .limit = expr_constant(algebra, 0)}),
                   large);
  const Expr *first = expr_times(
      algebra, kir_open_loop(kir, "block", LOOP_SERIAL, expr_ceil_div(algebra, all, size), large),
      size);
  const Expr *trips = expr_divisor(all) % size
                          ? kir_min(kir, "trips", expr_sub(algebra, all, first), most, large)
                          : most;
  Instruction *inner =
      kir_open(kir, (Instruction){KIR_FOR, .scalar = true, .name = "slot", .loop = LOOP_SERIAL,
                                  .index = expr_constant(algebra, 0), .limit = trips,
                                  .most_trips = (int)size, .stage = loop->stage});
  Instruction *counter = kir_index(
      kir, expr_add(algebra, expr_add(algebra, loop->index, first), kir_atom(kir, inner, most)));
  while (loop->first) kir_move(kir, loop->first);
  kir_replace(loop, counter);
}

static void split_stages(Kir *kir, Instruction *loop, void *unused) {
  (void)unused;
  if (!has_stages(loop)) return;
  int count = loop->stage;
  loop->stage = 0;
  for (int stage = 1; stage < count; stage++) {
    Instructions selected = {0};
    KIR_EACH (instruction, loop)
      if (instruction->stage == stage) ARRAY_PUSH(kir->arena, selected, instruction);
    distribute(kir, loop, selected);
  }
}

void fission(Kir *kir) {
  kir_visit(kir, mark_stage, NULL);
  kir_visit(kir, strip_mine, NULL);
  kir_visit(kir, split_stages, NULL);
  // Most of what is carried has no user in a later stage.
  simplify_kir(kir);
}
