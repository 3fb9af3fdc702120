#include "ir/interpreter.h"
#include "ir/interpreter_arrays.h"

bool strided_put(Arena *scratch, const Node *node, const Strided *out, const Strided *args,
                 int64_t *stray) {
  int axis = node->as.axis;
  bool sums_reals = node->op == OP_PUT_ADD && dtype_is_float(node->dtype);
  int64_t elements = strided_elements(out);
  Scalar *lost = NEW_ARRAY(scratch, Scalar, sums_reals ? elements + 1 : 1);
  strided_copy(out, &args[0]);
  Strided arrays[] = {args[1], args[2], *out};
  arrays[2].strides[axis] = 0;
  EACH_ROW (c, arrays, 3)
    for (int64_t i = 0; i < c.length; i++) {
      int64_t at = *stray = AT(c, 0, i).integer;
      if (at < 0 || at >= out->sizes[axis]) return false;
      Scalar *element = &AT(c, 2, i) + at * out->strides[axis], value = AT(c, 1, i);
      if (node->op == OP_PUT) {
        *element = value;
      } else if (sums_reals) {
        add_exactly(element, &lost[element - out->data], value.real);
      } else {
        Scalar sum = evaluate_op(OP_ADD, DTYPE_I64, (Scalar[]){*element, value});
        *element = scalar_cast(sum, DTYPE_I64, node->dtype);
      }
    }
  for (int64_t i = 0; sums_reals && i < elements; i++)
    if (lost[i].real != 0) out->data[i].real += lost[i].real;
  return true;
}
