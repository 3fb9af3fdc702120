// What can be said about sizes. A fact about dynamic dims that cannot be proven now becomes a
// requirement, which is checked against the tuned values at once and the real ones at each run.
#include <inttypes.h>

#include "frontend/elaborator.h"

enum { MAX_ATOMS = 256 };

const Expr *constant_size(Elaborator *e, int64_t value) { return expr_constant(e->algebra, value); }

int64_t tuned_value(const Elaborator *e, const Expr *size) {
  return expr_value(size, e->tuned.items);
}

// Divisions nest, and share their operands, so a short program could make a vast expression.
static bool fits_budget(const Expr *size, int *budget) {
  for (const Term *term = size->terms; term < size->terms + size->term_count; term++)
    for (int i = 0; i < term->degree; i++) {
      const Atom *atom = term->atoms[i];
      if (--*budget < 0) return false;
      if (atom->inner && !(fits_budget(atom->inner, budget) && fits_budget(atom->extent, budget)))
        return false;
    }
  return true;
}

const Expr *checked_size(Elaborator *e, const Expr *size) {
  if (e->algebra->overflowed || !fits_budget(size, &(int){MAX_ATOMS}))
    fail(e, "this size is past the limit: it overflows 64 bits, or has too many terms (over 64)");
  return size;
}

// An empty tensor's other axes count too, since its strides are their products.
void check_elements(Elaborator *e, const Shape *shape) {
  double elements = 1;
  bool is_dynamic = false;
  for (int axis = 0; axis < shape->rank; axis++) {
    int64_t size = tuned_value(e, checked_size(e, shape->sizes[axis]));
    elements *= size ? (double)size : 1;
    is_dynamic |= !expr_is_constant(shape->sizes[axis]);
  }
  if (elements > MAX_ELEMENTS)
    fail(e, "the shape %s is past the limit of 2^48 elements", shape_string(e->arena, shape));
  if (is_dynamic) checked_size(e, shape_elements(e->algebra, shape));
}

static const char *tuned_dims(Elaborator *e) {
  Text text = {.arena = e->arena};
  ARRAY_EACH (dim, e->graph->dims)
    text_format(&text, "%s%s = %" PRId64, text.length ? ", " : "", dim->name, dim->tuned);
  return text_string(&text);
}

void require_size(Elaborator *e, const Expr *size, const char *format, ...) {
  if (expr_never_negative(e->algebra, checked_size(e, size))) return;
  if (map_get(&e->requirements, &size->id, sizeof size->id)) return;
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_vformat(e->graph->arena, format, arguments);
  va_end(arguments);
  if (expr_is_constant(size)) fail(e, "%s", message);
  if (tuned_value(e, size) < 0) fail(e, "%s, when %s", message, tuned_dims(e));
  *map_slot(e->arena, &e->requirements, &size->id, sizeof size->id) = e;
  ARRAY_PUSH(e->graph->arena, e->graph->requirements, {size, e->span, message});
}

bool sizes_agree(Elaborator *e, const Expr *a, const Expr *b) {
  if (a == b) return true;
  const Expr *excess = checked_size(e, expr_sub(e->algebra, a, b));
  bool divides = expr_has(excess, ATOM_DIV) || expr_has(excess, ATOM_MOD);
  if (!divides || tuned_value(e, excess) != 0) return false;
  const char *first = expr_string(e->arena, a), *second = expr_string(e->arena, b);
  require_size(e, excess, "the sizes %s and %s differ", first, second);
  require_size(e, expr_sub(e->algebra, b, a), "the sizes %s and %s differ", first, second);
  return true;
}
