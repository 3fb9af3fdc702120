#include "passes/graph/index.h"

const Expr *index_position(Algebra *algebra, const Index *index, const Shape *shape) {
  if (index->flat) return index->flat;
  const Expr *position = expr_constant(algebra, 0);
  for (int axis = 0; axis < shape->rank; axis++)
    position = expr_add(algebra, expr_mul(algebra, position, shape->sizes[axis]), index->at[axis]);
  return expr_recombine(algebra, position);
}

Index index_from_position(Algebra *algebra, const Expr *position, const Shape *shape) {
  Index index = {0};
  int outermost = 0;
  while (outermost < shape->rank && expr_is(shape->sizes[outermost], 1)) outermost++;
  const Expr *rest = position;
  for (int axis = (int)shape->rank - 1; axis >= 0; axis--) {
    index.at[axis] = axis == outermost ? rest : expr_mod(algebra, rest, shape->sizes[axis]);
    if (axis > outermost) rest = expr_div(algebra, rest, shape->sizes[axis]);
  }
  if (shape->rank && index_position(algebra, &index, shape) != position) index.flat = position;
  return index;
}

// Adding and dropping axes of size 1 needs no arithmetic.
static bool match_long_axes(Algebra *algebra, const Index *index, const Shape *from,
                            const Shape *to, Index *matched) {
  int source = 0;
  for (int axis = 0; axis <= to->rank; axis++) {
    while (source < from->rank && expr_is(from->sizes[source], 1)) source++;
    if (axis == to->rank) break;
    if (expr_is(to->sizes[axis], 1))
      matched->at[axis] = expr_constant(algebra, 0);
    else if (source < from->rank && from->sizes[source] == to->sizes[axis])
      matched->at[axis] = index->at[source++];
    else
      return false;
  }
  matched->flat = index->flat;
  return source == from->rank;
}

Index index_reshaped(Algebra *algebra, const Index *index, const Shape *from, const Shape *to) {
  Index matched = {0};
  if (match_long_axes(algebra, index, from, to, &matched)) return matched;
  if (!index_is_whole(index, from)) return (Index){0};
  return index_from_position(algebra, index_position(algebra, index, from), to);
}

bool index_is_whole(const Index *index, const Shape *shape) {
  for (int axis = 0; axis < shape->rank; axis++)
    if (!index->at[axis]) return false;
  return true;
}

static const Expr *strided_position(Algebra *algebra, const Node *view, const Index *index) {
  const Expr *position = expr_constant(algebra, 0);
  for (int axis = 0; axis < view->shape->rank; axis++)
    position = expr_add(algebra, position,
                        expr_mul(algebra, index->at[axis], view->as.strides->sizes[axis]));
  return position;
}

Index index_behind_view(Algebra *algebra, const Node *view, const Index *index) {
  const Shape *behind = view->args[0]->shape;
  if (view->op == OP_RESHAPE) return index_reshaped(algebra, index, view->shape, behind);
  if (view->op == OP_STRIDED) return (Index){.at = {strided_position(algebra, view, index)}};
  Index result = {0};
  for (int axis = 0; axis < behind->rank; axis++) {
    const Expr *at = index->at[axis];
    if (view->op == OP_BROADCAST && expr_is(behind->sizes[axis], 1)) at = expr_constant(algebra, 0);
    if (view->op == OP_SLICE && axis == view->as.slice.axis)
      at = expr_add(algebra, view->as.slice.start, expr_times(algebra, at, view->as.slice.step));
    if (view->op == OP_WINDOWS && axis == view->as.windows.axis)
      at = expr_add(algebra, expr_times(algebra, at, view->as.windows.step),
                    index->at[behind->rank]);
    result.at[view->op == OP_PERMUTE ? view->as.order[axis] : axis] = at;
  }
  return result;
}

Index index_substitute(Algebra *algebra, const Index *index, const Expr *const *values) {
  Index result = {.flat = index->flat ? expr_substitute(algebra, index->flat, values) : NULL};
  for (int axis = 0; axis < MAX_RANK && index->at[axis]; axis++)
    result.at[axis] = expr_substitute(algebra, index->at[axis], values);
  return result;
}

Variables index_variables(const Index *index) {
  Variables variables = 0;
  for (int axis = 0; axis < MAX_RANK; axis++)
    if (index->at[axis]) variables |= index->at[axis]->variables;
  return variables;
}
