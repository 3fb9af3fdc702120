#include "passes/graph/matrix.h"

#include "passes/graph/index.h"

// In the tensor behind the views, with the variable in slot i as the operand's axis i.
static const Expr *element_offset(Algebra *algebra, const Node *operand) {
  Index index = {0};
  for (int axis = 0; axis < operand->shape->rank; axis++)
    index.at[axis] = expr_variable(algebra, axis, operand->shape->sizes[axis]);
  for (; op_is(operand->op, CLASS_VIEW); operand = operand->args[0])
    index = index_behind_view(algebra, operand, &index);
  return index_position(algebra, &index, operand->shape);
}

bool matrix_is_shared(Algebra *algebra, const Node *operand) {
  return !(element_offset(algebra, operand)->variables & (VARIABLE(operand->shape->rank - 2) - 1));
}

bool matrix_view(Algebra *algebra, const Node *operand, MatrixView *view) {
  const Shape *shape = operand->shape;
  const Expr *offset = element_offset(algebra, operand), *zero = expr_constant(algebra, 0);
  const Expr *strides[MAX_RANK], *origin[MAX_VARIABLES] = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    if (!(strides[axis] = expr_stride(algebra, offset, axis))) return false;
    origin[axis] = zero;
  }
  int row = (int)shape->rank - 2, column = row + 1;
  *view = (MatrixView){.offset = expr_substitute(algebra, offset, origin),
                       .transposed = !expr_is(strides[column], 1)};
  int dense = view->transposed ? row : column;
  view->leading = strides[row + column - dense];
  if (!expr_is(strides[dense], 1) ||
      !expr_never_negative(algebra, expr_sub(algebra, view->leading, shape->sizes[dense])))
    return false;

  // BLAS promises nothing for a negative stride.
  bool walks_backwards = false;
  for (const Node *node = operand; op_is(node->op, CLASS_VIEW); node = node->args[0])
    walks_backwards |= node->op == OP_SLICE && node->as.slice.step < 0;
  const Expr *expected = NULL;
  view->batch_stride = zero;
  for (int axis = row - 1; axis >= 0; axis--) {
    if (expr_is(shape->sizes[axis], 1)) continue;
    if (!expected)
      view->batch_stride = strides[axis];
    else if (strides[axis] != expected)
      return false;
    expected = expr_mul(algebra, strides[axis], shape->sizes[axis]);
  }
  return !walks_backwards || expr_never_negative(algebra, view->batch_stride);
}
