#include "ir/access.h"

void loop_map_add(LoopMap *loop_map, AxisList axes, const Expr *position) {
  INVARIANT(loop_map->count < COUNT_OF(loop_map->lists));
  loop_map->lists[loop_map->count].axes = axes;
  loop_map->lists[loop_map->count++].position = position;
}

bool axes_merge_in(Algebra *algebra, const Body *body, const Expr *index, int outer, int inner) {
  if (!(index->variables & (VARIABLE(outer) | VARIABLE(inner)))) return true;
  const Expr *long_step = expr_stride(algebra, index, outer);
  const Expr *short_step = expr_stride(algebra, index, inner);
  return long_step && short_step &&
         long_step == expr_mul(algebra, short_step, body->extents[inner]);
}

int axes_merged_in(Algebra *algebra, const Body *body, const Expr *index, AxisList axes) {
  int first = axes.count - (axes.count > 0);
  while (first > 0 && axes_merge_in(algebra, body, index, axes.slots[first - 1], axes.slots[first]))
    first--;
  return axes.count - first;
}

bool axes_merge_everywhere(Algebra *algebra, const Body *body, int outer, int inner) {
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    if (value->index && !axes_merge_in(algebra, body, value->index, outer, inner)) return false;
    for (int i = 0; i < value->guard_count; i++)
      if (!axes_merge_in(algebra, body, value->guards[i], outer, inner)) return false;
  }
  return true;
}

// Axes that the index treats as one take their share of the position whole, so that a dense operand
// is addressed by the counter itself and never divided up only to be put together again.
const Expr *bind_index(const LoopMap *loop_map, const Expr *index) {
  Algebra *algebra = loop_map->algebra;
  const Body *body = loop_map->body;
  const Expr *values[MAX_VARIABLES] = {0};
  for (int list = 0; list < loop_map->count; list++) {
    AxisList axes = loop_map->lists[list].axes;
    if (!(index->variables & axes_set(axes))) continue;
    const Expr *below = expr_constant(algebra, 1);
    for (int last = axes.count - 1, first; last >= 0; last = first - 1) {
      const Expr *extent = body->extents[axes.slots[last]];
      for (first = last; first > 0; first--) {
        int outer = (int)axes.slots[first - 1];
        if (!axes_merge_in(algebra, body, index, outer, axes.slots[first])) break;
        values[outer] = expr_constant(algebra, 0);
        extent = expr_mul(algebra, extent, body->extents[outer]);
      }
      if (index->variables & VARIABLE(axes.slots[last])) {
        const Expr *share = expr_div(algebra, loop_map->lists[list].position, below);
        values[axes.slots[last]] = first ? expr_mod(algebra, share, extent) : share;
      }
      below = expr_mul(algebra, below, extent);
    }
  }
  return expr_substitute(algebra, index, values);
}

const Expr *bind_test(const LoopMap *loop_map, const Expr *index) {
  Algebra *algebra = loop_map->algebra;
  const Expr *bound = bind_index(loop_map, index);
  if (!(bound->variables & VARIABLE(SLOT_LANE))) return bound;
  const Expr *coarse = expr_div(algebra, bound, expr_constant(algebra, loop_map->width));
  if (coarse->variables & VARIABLE(SLOT_LANE)) return bound;
  // Generated code cannot divide what may be negative, and a quotient has its dividend's sign.
  const Atom *lone = expr_as_atom(coarse);
  return lone && lone->kind == ATOM_DIV && lone->variables ? lone->inner : coarse;
}

int64_t lane_stride(Algebra *algebra, const Expr *index) {
  const Expr *stride = expr_stride(algebra, index, SLOT_LANE);
  return stride && expr_is_constant(stride) ? stride->constant : NO_STRIDE;
}

const Expr *at_first_lane(Algebra *algebra, const Expr *index) {
  if (!has_lane(index)) return index;
  const Expr *values[MAX_VARIABLES] = {[SLOT_LANE] = expr_constant(algebra, 0)};
  return expr_substitute(algebra, index, values);
}

int64_t index_alignment(const Expr *index) {
  enum { AMPLE = 1024 };
  return greatest_common_divisor(expr_divisor(index), AMPLE);
}

static const Expr *without_head(void *context, const Atom *atom) {
  const LoopMap *loop_map = context;
  return atom == expr_as_atom(loop_map->head) ? expr_constant(loop_map->algebra, 0) : NULL;
}

int64_t vector_alignment(const LoopMap *loop_map, const Expr *index) {
  Algebra *algebra = loop_map->algebra;
  const Expr *base = at_first_lane(algebra, index);
  const Expr *rest =
      loop_map->head ? expr_rewrite(algebra, base, without_head, (void *)loop_map) : base;
  if (rest == base || expr_sub(algebra, base, rest) != loop_map->head) return index_alignment(base);
  return greatest_common_divisor(expr_divisor(expr_add(algebra, rest, loop_map->head_modulo_width)),
                                 loop_map->width);
}

int aligned_span(Algebra *algebra, const Expr *index, int width, const Expr *elements,
                 DType dtype) {
  enum { NARROWEST = 4, WIDEST = 16 };
  int64_t stride = lane_stride(algebra, index);
  if (stride != 1 && stride != 2 && stride != 4) return 0;
  int span = (int)stride * width, bytes = span * dtype_bytes(dtype);
  const Expr *first = at_first_lane(algebra, index);
  bool fits = index_alignment(expr_plus(algebra, first, -first->constant)) % span == 0 &&
              expr_divisor(elements) % span == 0;
  return fits && bytes >= NARROWEST && bytes <= WIDEST ? span : 0;
}
