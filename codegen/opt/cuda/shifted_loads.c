// A window's loads are shifted from the alignment that a pack needs, and a pad guards each lane
// alone. Such a load takes its elements from the one or two aligned packs that hold them, which its
// neighbours in the window then share.
#include "codegen/opt/cuda/packs.h"

// A guarded load's elements may lie outside the array, and then so does all of their pack.
static Instruction *load_pack(Kir *kir, const Instruction *load, const Expr *start, int count) {
  Algebra *algebra = kir->algebra;
  Instruction pack = *load;
  pack.pack = count;
  pack.name = pack_name(kir, load->args[0]->name, count);
  pack.index = start;
  pack.alignment = count;
  pack.tests = (Tests){0};
  const Expr *last_start = expr_plus(algebra, load->args[0]->limit, -count);
  const Expr *tests[] = {start, expr_sub(algebra, last_start, start)};
  for (int i = 0; load->tests.count && i < COUNT_OF(tests); i++)
    if (!expr_never_negative(algebra, tests[i])) ARRAY_PUSH(kir->arena, pack.tests, tests[i]);
  return kir_add(kir, pack);
}

static Instruction *select_if(Kir *kir, const Expr *test, Instruction *chosen, Instruction *other) {
  Instruction *holds = kir_add(kir, (Instruction){KIR_TEST, DTYPE_BOOL, DTYPE_BOOL, .index = test});
  return KIR_OP_OF(kir, OP_SELECT, holds, chosen, other);
}

bool widen_shifted_load(Kir *kir, Instruction *load) {
  Algebra *algebra = kir->algebra;
  Instruction *loop = load->parent, *array = load->args[0];
  int count = aligned_span(algebra, load->index, loop->most_trips, array->limit, load->narrow);
  if (!count || !array->operand || array->operand->written) return false;
  const Expr *first = at_first_lane(algebra, load->index), *size = expr_constant(algebra, count);
  const Expr *start = expr_plus(algebra, first, -((first->constant % count + count) % count));
  const Expr *place = expr_sub(algebra, load->index, start);
  // Neighbouring threads want the same packs, so those had better stay in the cache.
  KIR_EACH (other, loop->parent)
    if (other->kind == KIR_LOAD && other->args[0] == array) other->non_temporal = false;

  kir->cursor = kir_before(loop);
  const Expr *beyond = expr_plus(algebra, place, -count);
  Instruction *low = load_pack(kir, load, start, count),
              *high = expr_always_negative(algebra, beyond)
                          ? NULL
                          : load_pack(kir, load, expr_plus(algebra, start, count), count);
  kir->cursor = kir_before(load);
  place = expr_mod(algebra, place, size);
  Instruction *element = kir_extract(kir, low, place);
  if (high) element = select_if(kir, beyond, kir_extract(kir, high, place), element);
  ARRAY_EACH (test, load->tests)
    element = select_if(kir, *test, element, kir_constant(kir, load->type, (Scalar){0}));
  element->name = load->name;
  kir_replace(load, element);
  return true;
}
