#include "driver/agreement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ir/interpreter.h"

const bool *graph_may_differ(Arena *arena, const Graph *graph, bool fast_math) {
  bool *differs = NEW_ARRAY(arena, bool, graph->nodes.count);
  ARRAY_EACH (each, graph->nodes) {
    const Node *node = *each;
    differs[node->id] =
        dtype_is_float(node->dtype) &&
        (fast_math || op_is(node->op, CLASS_REDUCTION) || op_is(node->op, CLASS_SCAN) ||
         node->op == OP_MATMUL || node->op == OP_PUT_ADD);
    for (int i = 0; i < node->arg_count; i++) differs[node->id] |= differs[node->args[i]->id];
  }
  return differs;
}

// A last-bit change in a scale moves a few of millions of quantised values to the next code.
static bool differ_by_rare_steps(const Tensor *first, const Tensor *second) {
  enum { ELEMENTS_PER_STEP = 20000 };
  int64_t elements = tensor_elements(first), steps = 0;
  const uint8_t *one = first->data, *other = second->data;
  for (int64_t i = 0; i < elements; i++) {
    if (one[i] == other[i]) continue;
    double a = scalar_cast(tensor_get(first, i), first->dtype, DTYPE_F64).real;
    double b = scalar_cast(tensor_get(second, i), first->dtype, DTYPE_F64).real;
    if (abs(one[i] - other[i]) != 1 || !isfinite(a + b) || a * b < 0) return false;
    steps++;
  }
  return steps * ELEMENTS_PER_STEP <= elements;
}

static bool are_within_a_few_ulp(Arena *arena, const Tensor *first, const Tensor *second) {
  enum { SUM_ULPS = 64, NARROW_ULPS = 2 };
  DType dtype = first->dtype;
  if (dtype_bytes(dtype) == 1) return differ_by_rare_steps(first, second);
  if (!dtype_is_float(dtype)) return false;
  double reordering = SUM_ULPS * dtype_epsilon(dtype_computed(dtype));
  double rtol = dtype_is_narrow(dtype) ? NARROW_ULPS * dtype_epsilon(dtype) : reordering;
  return !compare_with_values(first, second, rtol, reordering * median_size(arena, first)).wrong;
}

bool outputs_agree(Arena *arena, const Graph *graph, bool fast_math, const Tensor *first,
                   const Tensor *second) {
  const bool *may_differ = graph_may_differ(arena, graph, fast_math);
  for (int port = 0; port < graph->outputs.count; port++)
    if (memcmp(first[port].data, second[port].data, tensor_bytes(&first[port])) != 0 &&
        !(may_differ[graph->outputs.items[port].node->id] &&
          are_within_a_few_ulp(arena, &first[port], &second[port])))
      return false;
  return true;
}

Comparison compare_roughly(Arena *arena, const Tensor *unrounded, const Tensor *checked,
                           const Tensor *got) {
  const double observed = 1.0 / 16, allowed = 4 * observed, size = median_size(arena, checked);
  if (size == 0 || compare_with_values(unrounded, checked, observed, observed * size).wrong)
    return (Comparison){0};
  return compare_with_values(checked, got, allowed, allowed * size);
}
