// Nodes are evaluated in order, each into a whole array. An array's memory is counted by the reads
// of it that are still to come, its views' included, and is freed after the last.
#include "ir/interpreter.h"

#include <inttypes.h>
#include <math.h>

#include "ir/interpreter_arrays.h"

typedef struct {
  Strided array;
  Arena *memory;
  int owner;      // The node whose memory the array is in.
  int reads;      // Of this node, by outputs and live nodes; an owner gains those of its views.
  bool is_result; // Of an operator.
} Slot;

typedef struct {
  Arena *arena, *scratch;
  const int64_t *dims;
  const Tensor *inputs;
  Rounding rounding;
  Diagnostics *diagnostics;
  Slot *slots;
} Interpreter;

static void count_reads(const Graph *graph, Slot *slots) {
  ARRAY_EACH (output, graph->outputs) {
    slots[output->node->id].reads++;
    slots[output->node->id].is_result = true;
  }
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const Node *node = graph->nodes.items[id];
    for (int i = 0; slots[id].reads && i < node->arg_count; i++) {
      Slot *arg = &slots[node->args[i]->id];
      arg->reads++;
      arg->is_result |= node->args[i]->origin != node->origin ||
                        (slots[id].is_result && op_is(node->op, CLASS_VIEW));
    }
  }
}

static void finish_reading(Interpreter *in, const Node *node) {
  Slot *owner = &in->slots[in->slots[node->id].owner];
  if (--owner->reads == 0) arena_free(owner->memory);
}

// Returns false if the node needs elements of its own.
static bool view_argument(const Interpreter *in, const Node *node, Strided *view) {
  if (node->arg_count == 0) return false;
  *view = in->slots[node->args[0]->id].array;
  bool skips_rounding = node->op == OP_CAST && node->as.implicit && in->rounding == ROUND_NEVER;
  return skips_rounding || strided_view(view, node, in->dims);
}

static void concatenate(const Interpreter *in, const Node *node, Strided rest) {
  for (int i = 0; i < node->arg_count && strided_elements(&in->slots[node->id].array); i++) {
    const Strided *part = &in->slots[node->args[i]->id].array;
    rest.sizes[node->as.axis] = part->sizes[node->as.axis];
    strided_copy(&rest, part);
    rest.data += rest.sizes[node->as.axis] * rest.strides[node->as.axis];
  }
}

static bool follow_indices(const Interpreter *in, const Node *node, const Strided *out,
                           const Strided *args) {
  int64_t stray;
  bool gathers = node->op == OP_GATHER;
  if (gathers ? strided_gather(node, out, &args[0], &args[1], &stray)
              : strided_put(in->scratch, node, out, args, &stray))
    return true;
  return diag_error(in->diagnostics, node->origin->span,
                    "index %" PRId64 " is out of range for an axis of size %" PRId64, stray,
                    args[0].sizes[gathers ? node->as.gather.axis : node->as.axis]);
}

static bool compute(const Interpreter *in, const Node *node, const Strided *out) {
  Strided args[3];
  for (int i = 0; i < node->arg_count && i < COUNT_OF(args); i++)
    args[i] = in->slots[node->args[i]->id].array;
  int64_t elements = strided_elements(out);
  switch (node->op) {
  case OP_INPUT:
    for (int64_t i = 0; i < elements; i++) out->data[i] = tensor_get(&in->inputs[node->as.port], i);
    break;
  case OP_IOTA:
    for (int64_t i = 0; i < elements; i++) out->data[i].integer = i;
    break;
  case OP_CONSTANT: *out->data = node->as.constant; break;
  case OP_SIZE: out->data->integer = expr_value(node->as.size, in->dims); break;
  case OP_RANDOM: strided_random(out, args[0].data->integer, node->as.call); break;
  case OP_RESHAPE: strided_copy_densely(out->data, &args[0]); break;
  case OP_CONCAT: concatenate(in, node, *out); break;
  case OP_PUT:
  case OP_PUT_ADD:
  case OP_GATHER: return follow_indices(in, node, out, args);
  case OP_TOPK:
  case OP_ARGTOPK: strided_select(in->scratch, node, out, &args[0]); break;
  case OP_MATMUL: strided_matmul(in->scratch, out, &args[0], &args[1]); break;
  default:
    if (op_is(node->op, CLASS_REDUCTION))
      strided_reduce(in->scratch, node, out, &args[0]);
    else if (op_is(node->op, CLASS_SCAN))
      strided_scan(node, out, args);
    else
      strided_elementwise(node, out, args);
  }
  return true;
}

static void round_result(const Node *node, const Strided *array) {
  // Whatever a source or a cast gives is exact in its dtype already.
  if (!dtype_is_float(node->dtype) || node->op == OP_CAST || op_is(node->op, CLASS_SOURCE)) return;
  int64_t elements = strided_elements(array);
  bool only_moves = op_is(node->op, CLASS_MOVEMENT) || op_is(node->op, CLASS_VIEW) ||
                    node->op == OP_SELECT || node->op == OP_BITCAST || node->op == OP_PUT;
  if (only_moves && dtype_is_narrow(node->dtype)) return; // An 8-bit infinity would saturate.
  for (int64_t i = 0; i < elements; i++)
    if (!isnan(array->data[i].real)) // A signalling one would become quiet.
      array->data[i] = scalar_cast(array->data[i], DTYPE_F64, node->dtype);
}

static bool evaluate_node(Interpreter *in, const Node *node) {
  Slot *slot = &in->slots[node->id];
  Tensor shape = tensor_like(node, in->dims);
  if (view_argument(in, node, &slot->array)) {
    slot->owner = in->slots[node->args[0]->id].owner;
    in->slots[slot->owner].reads += slot->reads;
  } else {
    slot->owner = node->id;
    slot->memory = arena_child(in->arena);
    slot->array = strided_new(slot->memory, shape.rank, shape.sizes);
    if (!compute(in, node, &slot->array)) return false;
    if (slot->is_result && in->rounding == ROUND_OPERATOR) round_result(node, &slot->array);
    arena_free(in->scratch);
  }
  for (int i = 0; i < node->arg_count; i++) finish_reading(in, node->args[i]);
  return true;
}

static Tensor collect_output(Interpreter *in, Arena *arena, const Node *node) {
  Tensor tensor = tensor_like(node, in->dims);
  if (dtype_is_float(tensor.dtype)) tensor.dtype = DTYPE_F64;
  tensor.data = arena_alloc(arena, tensor_bytes(&tensor));
  int64_t elements = tensor_elements(&tensor);
  bool holds_scalars = dtype_bytes(tensor.dtype) == sizeof(Scalar);
  Scalar *dense = holds_scalars ? tensor.data : NEW_ARRAY(in->scratch, Scalar, elements);
  strided_copy_densely(dense, &in->slots[node->id].array);
  for (int64_t i = 0; !holds_scalars && i < elements; i++) tensor_set(&tensor, i, dense[i]);
  arena_free(in->scratch);
  finish_reading(in, node);
  return tensor;
}

bool interpret(Arena *arena, const Graph *graph, const int64_t *dims, const Tensor *inputs,
               Rounding rounding, Tensor *outputs, Diagnostics *diagnostics) {
  Arena *own = arena_child(arena);
  Interpreter in = {own,
                    arena_child(own),
                    dims,
                    inputs,
                    rounding,
                    diagnostics,
                    NEW_ARRAY(own, Slot, graph->nodes.count)};
  count_reads(graph, in.slots);
  bool succeeded = true;
  for (int id = 0; succeeded && id < graph->nodes.count; id++)
    if (in.slots[id].reads) succeeded = evaluate_node(&in, graph->nodes.items[id]);
  for (int i = 0; succeeded && i < graph->outputs.count; i++)
    outputs[i] = collect_output(&in, arena, graph->outputs.items[i].node);
  arena_free(own);
  return succeeded;
}
