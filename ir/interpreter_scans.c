// Scans, an element at a time.
#include "ir/interpreter.h"
#include "ir/interpreter_arrays.h"

Strided strided_for_scan(Strided array, const Node *scan) {
  int axis = scan->as.scan.axis, last = array.rank - 1;
  int64_t size = array.sizes[axis], stride = array.strides[axis];
  if (scan->as.scan.backwards && strided_elements(&array)) {
    array.data += (size - 1) * stride;
    stride = -stride;
  }
  array.sizes[axis] = array.sizes[last];
  array.strides[axis] = array.strides[last];
  array.sizes[last] = size;
  array.strides[last] = stride;
  return array;
}

double log_add_exp(double a, double b) {
  if (isinf(a) && a == b) return a;
  return isnan(a + b) && !(isinf(a) && isinf(b)) ? NAN : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

Op scan_step(Op scan) {
  return scan == OP_CUMSUM    ? OP_ADD
         : scan == OP_CUMPROD ? OP_MUL
         : scan == OP_CUMMAX  ? OP_MAXIMUM
                              : OP_MINIMUM;
}

void strided_scan(const Node *node, const Strided *out, const Strided *args) {
  Strided arrays[] = {strided_for_scan(*out, node),
                      strided_for_scan(args[node->arg_count - 1], node),
                      strided_for_scan(args[0], node)};
  int64_t length = out->sizes[node->as.scan.axis];
  Scalar total = {0}, lost = {0};
  EACH_ROW (c, arrays, 3)
    for (int64_t i = 0; i < c.length; i++) {
      Scalar term = AT(c, 1, i);
      if (i % length == 0)
        total = term, lost = (Scalar){0};
      else if (node->op == OP_LINEAR_SCAN)
        total.real = fma(AT(c, 2, i).real, total.real, term.real);
      else if (node->op == OP_LOGCUMSUMEXP)
        total.real = log_add_exp(total.real, term.real);
      else if (node->op == OP_CUMSUM && dtype_is_float(node->dtype))
        add_exactly(&total, &lost, term.real);
      else
        total = evaluate_op(scan_step(node->op), node->dtype, (Scalar[]){total, term});
      AT(c, 0, i) = lost.real != 0 ? (Scalar){.real = total.real + lost.real} : total;
    }
}
