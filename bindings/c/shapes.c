// From the shapes of a call's arguments back to the dynamic dims that give them.
#include <inttypes.h>

#include "bindings/c/handles.h"

_Static_assert((int)FUSEC_MAX_RANK == MAX_RANK && (int)FUSEC_BOOL == DTYPE_BOOL &&
                   (int)FUSEC_I64 == DTYPE_I64 && (int)FUSEC_BF16 == DTYPE_BF16 &&
                   (int)FUSEC_F64 == DTYPE_F64 && (int)FUSEC_I16 == DTYPE_COUNT - 1,
               "the public types mirror the compiler's");

fusec_type type_of(const Node *node, const int64_t *dims) {
  fusec_type type = {.dtype = (fusec_dtype)node->dtype, .rank = (int)node->shape->rank};
  for (int axis = 0; axis < type.rank; axis++)
    type.shape[axis] = expr_value(node->shape->sizes[axis], dims);
  return type;
}

bool types_equal(const fusec_type *a, const fusec_type *b) {
  bool equal = a->dtype == b->dtype && a->rank == b->rank;
  for (int axis = 0; equal && axis < a->rank; axis++) equal = a->shape[axis] == b->shape[axis];
  return equal;
}

const char *type_string(Arena *arena, const fusec_type *type) {
  Text text = {.arena = arena};
  text_format(&text, "%s[", dtype_name((DType)type->dtype));
  for (int axis = 0; axis < type->rank; axis++)
    text_format(&text, "%s%" PRId64, axis ? ", " : "", type->shape[axis]);
  text_put(&text, "]");
  return text_string(&text);
}

// The dim, if the size is a multiple of one dim plus a constant.
static const Atom *sole_dim(const Expr *size) {
  bool linear = size->term_count == 1 && size->terms[0].degree == 1;
  return linear && size->terms[0].atoms[0]->kind == ATOM_DIM ? size->terms[0].atoms[0] : NULL;
}

int fit_inputs(const Graph *graph, const fusec_type *inputs, int64_t *dims) {
  // Backwards, so that the first input to speak of a dim has the last word, and a later one that
  // disagrees gets the blame.
  for (int port = graph->inputs.count - 1; port >= 0; port--) {
    const Shape *shape = graph->inputs.items[port].node->shape;
    for (int axis = 0; inputs[port].rank == shape->rank && axis < shape->rank; axis++) {
      const Expr *size = shape->sizes[axis];
      int64_t multiple;
      if (sole_dim(size) &&
          !__builtin_sub_overflow(inputs[port].shape[axis], size->constant, &multiple) &&
          multiple != INT64_MIN)
        dims[sole_dim(size)->slot] = multiple / size->terms[0].coefficient;
    }
  }
  for (int port = 0; port < graph->inputs.count; port++) {
    fusec_type declared = type_of(graph->inputs.items[port].node, dims);
    if (!types_equal(&declared, &inputs[port])) return port;
  }
  return -1;
}
