#include "codegen/opt/passes.h"

static AccessSpan own_span(Kir *kir, const Instruction *access) {
  int64_t stride = lane_stride(kir->algebra, access->index);
  if (stride < 1 || stride > MOST_MEMBERS) return (AccessSpan){0};
  const Expr *base = at_first_lane(kir->algebra, access->index);
  AccessSpan span = {(int)stride, (int)((base->constant % stride + stride) % stride),
                     .is_last = true};
  span.start = expr_plus(kir->algebra, base, -span.member);
  // It must end within the array, and a guard says nothing of the other members.
  bool fits = expr_divisor(span.start) % stride == 0 &&
              expr_divisor(access->args[0]->limit) % stride == 0 &&
              (access->kind == KIR_STORE || !access->tests.count);
  return stride == 1 || fits ? span : (AccessSpan){0};
}

AccessSpan span_of(Kir *kir, Instruction *access) {
  AccessSpan span = own_span(kir, access);
  span.stores[span.member] = access;
  if (access->kind == KIR_LOAD || span.count <= 1) return span;
  int found = 1;
  bool is_later = false;
  for (Instruction *other = access->parent->first; other; other = other->next) {
    is_later |= other == access;
    if (other->kind != KIR_STORE || other->args[0] != access->args[0] ||
        other->narrow != access->narrow)
      continue;
    AccessSpan theirs = own_span(kir, other);
    if (theirs.count != span.count || theirs.start != span.start || span.stores[theirs.member])
      continue;
    span.stores[theirs.member] = other;
    span.is_last &= !is_later;
    found++;
  }
  return found == span.count ? span : (AccessSpan){0};
}
