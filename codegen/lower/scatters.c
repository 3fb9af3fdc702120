// Stores to places that may repeat, and loops whose length is data.
#include "codegen/lower/nest.h"

// Integers come to the same in any order.
Instruction *update_atomically(Nest *nest, Instruction *store) {
  Kir *kir = nest->kir;
  const char *callee = arena_format(nest->arena, "atomic_%s_%s", op_info(store->op)->name,
                                    dtype_name(store->narrow));
  Instruction *call =
      KIR_EFFECT_OF(kir, callee, kir_address(kir, store->args[0], store->index), store->args[1]);
  call->tests = store->tests;
  kir_remove(store);
  return call;
}

static const Value *length_of(const Nest *nest, Variables axis) {
  return nest->body->values.items[nest->body->lengths[__builtin_ctz(axis)].value];
}

void cut_ragged_range(Nest *nest, const Point *point, Range *range) {
  Variables axis = axes_set(range->dimension.axes) & nest->body->ragged;
  if (!axis || range->span) return;
  Kir *kir = nest->kir;
  const Value *length = length_of(nest, axis);
  Instruction *count = point->values[length->id];
  if (kir->lanes && length->axes & point->lane_axes) {
    count = KIR_CALL_OF(kir, "largest_lane", DTYPE_I64, kir_cast(kir, count, DTYPE_I64));
    count->scalar = true;
  }
  const Expr *bound = expr_plus(nest->algebra, range->dimension.extent, 1);
  Instruction *terms = kir_index(kir, kir_atom(kir, count, bound));
  terms->name = "terms";
  range->end = kir_atom(kir, terms, bound);
  range->inside = false;
}

bool is_summed(const Point *point, const Value *reduction) {
  ARRAY_EACH (summed, point->summed)
    if (*summed == reduction) return true;
  return false;
}

void sum_ahead(Nest *nest, Point *point, const Value *reduction) {
  Variables nested = axes_set(nest->body->nested);
  if (!(reduction->over & nest->body->ragged) || reduction->axes & nested ||
      !point->values[length_of(nest, reduction->over)->id] || is_summed(point, reduction) ||
      waits_for_scan(nest, point, reduction))
    return;
  ARRAY_EACH (loop, point->pending)
    if (loop->kind < LOOP_UNROLLED && loop->kind != LOOP_LANE && runs_along(loop, ~nested)) return;
  run_nested_reductions(nest, point, (Values){&reduction, 1, 1});
  ARRAY_COPY(nest->arena, point->summed, point->summed);
  ARRAY_PUSH(nest->arena, point->summed, reduction);
}
