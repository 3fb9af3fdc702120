// A core overlaps the trips of a short loop, but not those of a long one. So a long chain of
// operations is cut into stages, each a loop over a block of trips that stays in L1.
#include "codegen/opt/passes.h"

static bool has_stages(const Instruction *loop) { return loop->kind == KIR_FOR && loop->stage; }

static void strip_mine(Kir *kir, Instruction *loop, void *unused) {
  (void)unused;
  if (!has_stages(loop)) return;
  Algebra *algebra = kir->algebra;
  int64_t size = loop->constant.integer;
  const Expr *large = expr_constant(algebra, INT32_MAX), *most = expr_constant(algebra, size);
  const Expr *all = expr_sub(algebra, loop->limit, loop->index);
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
  kir_visit(kir, strip_mine, NULL);
  kir_visit(kir, split_stages, NULL);
  // Most of what is carried has no user in a later stage.
  simplify_kir(kir);
}
