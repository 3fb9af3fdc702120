#include "passes/body/domain.h"

#include <string.h>

Domain domain_of(Algebra *algebra, const int64_t *dims, const Shape *anchor,
                 unsigned reduced_axes) {
  Domain domain = {.algebra = algebra, .dims = dims, .anchor = anchor};
  for (int axis = 0; axis < anchor->rank; axis++)
    if (!expr_is(anchor->sizes[axis], 1))
      domain.axes[domain.count++] =
          (Axis){anchor->sizes[axis], axis, .reduced = reduced_axes >> axis & 1};
  return domain;
}

Variables domain_ranks(const Domain *domain) {
  bool needed = domain->selected && !expr_is(domain->selected, 1) && domain->count < MAX_AXES;
  return needed ? VARIABLE(domain->count) : 0;
}

Domain domain_of_results(const Domain *domain) {
  Domain results = *domain;
  for (Axis *axis = results.axes; axis < results.axes + results.count; axis++)
    if (axis->reduced) axis->extent = expr_constant(domain->algebra, 1);
  results.axes[results.count++] = (Axis){.extent = domain->selected};
  return results;
}

bool domain_grant_request(Domain *domain) {
  Axis *axis = &domain->axes[domain->request.slot];
  if (domain->request.kind == REQUEST_NOTHING) return false;
  if (domain->request.kind == REQUEST_UNROLL) {
    axis->unrolled = true;
  } else {
    memmove(axis + 1, axis, sizeof *axis * (size_t)(domain->count++ - domain->request.slot));
    axis[0].extent = expr_exact_div(domain->algebra, axis->extent, domain->request.inner);
    axis[1].extent = domain->request.inner;
  }
  domain->request.kind = REQUEST_NOTHING;
  return true;
}

static void request_split_for_atom(void *context, const Atom *atom) {
  Domain *domain = context;
  if (atom->kind != ATOM_DIV && atom->kind != ATOM_MOD) return;
  for (int slot = 0; slot < domain->count && !domain->request.kind && domain->count < MAX_AXES;
       slot++) {
    if (!(atom->variables & VARIABLE(slot))) continue;
    const Expr *stride = expr_stride(domain->algebra, atom->inner, slot);
    // A stride is a step times some sizes, so the planned dims give its sign for all.
    int64_t planned = stride ? expr_value(stride, domain->dims) : 0;
    if (planned < 0) stride = expr_times(domain->algebra, stride, -1);
    const Expr *inner = planned ? expr_exact_div(domain->algebra, atom->extent, stride) : NULL;
    if (!inner || expr_is(inner, 1)) continue;
    const Expr *outer = expr_exact_div(domain->algebra, domain->axes[slot].extent, inner);
    if (!outer || expr_is(outer, 1) || expr_is(outer, 0)) continue;
    domain->request.kind = REQUEST_SPLIT;
    domain->request.slot = slot;
    domain->request.inner = inner;
  }
}

bool domain_request_split(Domain *domain, const Expr *index) {
  if (index->variables && (expr_has(index, ATOM_DIV) || expr_has(index, ATOM_MOD)))
    expr_each_atom(index, request_split_for_atom, domain);
  return domain->request.kind;
}

bool domain_request_unroll(Domain *domain, const Expr *index) {
  if (domain_request_split(domain, index)) return true;
  if (!index->variables || index->variables >> domain->count || index->kinds != 1U << ATOM_VARIABLE)
    return false;
  if (domain->selected && index->variables & domain_reduced(domain)) return false;
  const Expr *copies = domain_extent(domain, index->variables | domain_unrolled(domain));
  if (!expr_is_constant(copies) || copies->constant > MOST_COPIES || copies->constant < 2)
    return false;
  domain->request.kind = REQUEST_UNROLL;
  domain->request.slot = __builtin_ctz(index->variables);
  return true;
}

Variables domain_reduced(const Domain *domain) {
  Variables set = 0;
  for (int slot = 0; slot < domain->count; slot++)
    if (domain->axes[slot].reduced) set |= VARIABLE(slot);
  return set;
}

Variables domain_parallel(const Domain *domain) {
  return (VARIABLE(domain->count) - 1) & ~domain_reduced(domain);
}

Variables domain_unrolled(const Domain *domain) {
  Variables set = 0;
  for (int slot = 0; slot < domain->count; slot++)
    if (domain->axes[slot].unrolled) set |= VARIABLE(slot);
  return set;
}

const Expr *domain_extent(const Domain *domain, Variables axes) {
  const Expr *extent = expr_constant(domain->algebra, 1);
  for (; axes; axes &= axes - 1)
    extent = expr_mul(domain->algebra, extent, domain->axes[__builtin_ctz(axes)].extent);
  return extent;
}

const Expr *domain_position(const Domain *domain, Variables axes) {
  Algebra *algebra = domain->algebra;
  const Expr *position = expr_constant(algebra, 0);
  for (; axes; axes &= axes - 1) {
    int slot = __builtin_ctz(axes);
    const Expr *extent = domain->axes[slot].extent;
    position = expr_add(algebra, expr_mul(algebra, position, extent),
                        expr_variable(algebra, slot, extent));
  }
  return position;
}

Index domain_anchor_index(const Domain *domain) {
  Index index = {0};
  for (int axis = 0; axis < domain->anchor->rank; axis++) {
    Variables axes = 0;
    for (int slot = 0; slot < domain->count; slot++)
      if (domain->axes[slot].anchor_axis == axis) axes |= VARIABLE(slot);
    index.at[axis] = domain_position(domain, axes);
  }
  return index;
}

int domain_copies(const Domain *domain, Variables axes) {
  return (int)domain_extent(domain, axes & domain_unrolled(domain))->constant;
}

Index domain_copy(const Domain *domain, Variables axes, int nth, const Index *index) {
  axes &= domain_unrolled(domain);
  if (!axes) return *index;
  const Expr *values[MAX_VARIABLES] = {0};
  for (int slot = domain->count - 1; slot >= 0; slot--) {
    if (!(axes & VARIABLE(slot))) continue;
    int extent = (int)domain->axes[slot].extent->constant;
    values[slot] = expr_constant(domain->algebra, nth % extent);
    nth /= extent;
  }
  return index_substitute(domain->algebra, index, values);
}
