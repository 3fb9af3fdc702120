// An access or a test whose quotients are the same in every lane needs no work for each lane. So it
// gets a version for that case, and goes lane by lane only where one changes.
#include "codegen/opt/passes.h"
#include "ir/quotients.h"

// Fills the block that is open, and closes it.
static void add_version(Kir *kir, Instruction version, Instruction *result) {
  Instruction *added = kir_add(kir, version);
  if (result) kir_store(kir, result, expr_constant(kir->algebra, 0), added);
  kir->cursor = kir_after(kir->cursor.parent);
}

void version_at_quotients(Kir *kir, Instruction *general, void *unused) {
  (void)unused;
  Algebra *algebra = kir->algebra;
  bool is_access = general->kind == KIR_LOAD || general->kind == KIR_STORE;
  if (general->scalar || general->op || (!is_access && general->kind != KIR_TEST)) return;
  HeldQuotients held = {algebra, SLOT_LANE, .lanes = kir->lanes};
  Instruction within_row = *general;
  within_row.index = hold_quotients(&held, general->index);
  within_row.tests = (Tests){0};
  ARRAY_EACH (test, general->tests)
    ARRAY_PUSH(kir->arena, within_row.tests, hold_quotients(&held, *test));
  if (!held.changes || expr_is_constant(held.changes) ||
      lane_stride(algebra, within_row.index) == NO_STRIDE)
    return;
  Instruction *result =
      general->kind == KIR_STORE ? NULL : kir_variable(kir, "version", general->type, 1);
  kir_open_if(kir, expr_times(algebra, held.changes, -1)); // At least 0 only if there are none.
  add_version(kir, within_row, result);
  kir_open(kir, (Instruction){.kind = KIR_ELSE});
  add_version(kir, *general, result);
  if (result)
    kir_replace(general, kir_load(kir, result, expr_constant(algebra, 0)));
  else
    kir_remove(general);
}
