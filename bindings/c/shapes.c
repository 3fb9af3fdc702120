// From the shapes of a call's arguments back to the dynamic dims that give them.
#include <inttypes.h>
#include <string.h>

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

static const char *type_string(Arena *arena, const fusec_type *type) {
  Text text = {.arena = arena};
  text_format(&text, "%s[", dtype_name((DType)type->dtype));
  for (int axis = 0; axis < type->rank; axis++)
    text_format(&text, "%s%" PRId64, axis ? ", " : "", type->shape[axis]);
  text_put(&text, "]");
  return text_string(&text);
}

static bool type_is_sound(const fusec_type *type) {
  bool sound = (unsigned)type->dtype < DTYPE_COUNT && (unsigned)type->rank <= MAX_RANK;
  for (int axis = 0; sound && axis < type->rank; axis++) sound = type->shape[axis] >= 0;
  return sound;
}

static bool strides_are_sound(const fusec_type *type, const int64_t *strides) {
  double span = 1;
  for (int axis = 0; strides && axis < type->rank; axis++) {
    if (type->shape[axis] == 1) continue;
    if (strides[axis] < 0) return false;
    span += (double)(type->shape[axis] - 1) * (double)strides[axis];
  }
  return span <= MAX_ELEMENTS;
}

bool inputs_are_sound(const Graph *graph, InputTypes inputs, Diagnostics *diagnostics) {
  for (int port = 0; port < graph->inputs.count; port++) {
    const char *name = graph->inputs.items[port].name;
    if (inputs.types[port].rank > MAX_RANK)
      return diag_fail(diagnostics, STATUS_USAGE,
                       "the argument for '%s' has %d axes, but the limit is %d", name,
                       inputs.types[port].rank, MAX_RANK);
    if (!type_is_sound(&inputs.types[port]))
      return diag_fail(diagnostics, STATUS_USAGE,
                       "the type given for '%s' has no valid dtype, rank and shape", name);
    if (!strides_are_sound(&inputs.types[port], strides_of(inputs, port)))
      return diag_fail(diagnostics, STATUS_USAGE,
                       "a stride given for '%s' is negative, or reaches past 2^48 elements", name);
  }
  return true;
}

const int64_t *strides_of(InputTypes inputs, int port) {
  const int64_t *strides = inputs.strides ? inputs.strides[port] : NULL;
  const fusec_type *type = &inputs.types[port];
  if (!strides || !type_is_sound(type)) return NULL;
  bool is_dense = true;
  uint64_t pitch = 1;
  for (int axis = type->rank - 1; axis >= 0; axis--) {
    if (!type->shape[axis]) return NULL;
    is_dense &= type->shape[axis] == 1 || (uint64_t)strides[axis] == pitch;
    pitch *= (uint64_t)type->shape[axis];
  }
  return is_dense ? NULL : strides;
}

static bool input_fits(const Program *program, InputTypes inputs, int port, const int64_t *dims) {
  const fusec_type *type = &inputs.types[port];
  const Node *node = program->written->inputs.items[port].node;
  const Shape *wanted = program->graph->inputs.items[port].strides;
  const int64_t *strides = strides_of(inputs, port);
  if ((DType)type->dtype != node->dtype || type->rank != node->shape->rank || !wanted != !strides)
    return false;
  for (int axis = 0; axis < type->rank; axis++)
    if (expr_value(node->shape->sizes[axis], dims) != type->shape[axis] ||
        (strides && type->shape[axis] > 1 &&
         expr_value(wanted->sizes[axis], dims) != strides[axis]))
      return false;
  return true;
}

int first_misfit(const Program *program, InputTypes inputs, const int64_t *dims) {
  for (int port = 0; port < program->graph->inputs.count; port++)
    if (!input_fits(program, inputs, port, dims)) return port;
  return -1;
}

// The first input to decide a dim has the last word, and a later one that disagrees gets the blame.
static void solve_dims(const Program *program, InputTypes inputs, int64_t *dims) {
  int unknown = program->graph->dims.count;
  for (int slot = 0; slot < unknown; slot++) dims[slot] = UNKNOWN_DIM;
  for (int before = unknown + 1; unknown && unknown < before;) {
    before = unknown;
    for (int port = 0; port < program->graph->inputs.count; port++) {
      const fusec_type *type = &inputs.types[port];
      const Shape *shape = program->written->inputs.items[port].node->shape;
      const Shape *wanted = program->graph->inputs.items[port].strides;
      const int64_t *strides = wanted ? strides_of(inputs, port) : NULL;
      for (int axis = 0; type->rank == shape->rank && axis < shape->rank; axis++) {
        unknown -= expr_solve(shape->sizes[axis], type->shape[axis], dims) >= 0;
        if (strides && type->shape[axis] > 1)
          unknown -= expr_solve(wanted->sizes[axis], strides[axis], dims) >= 0;
      }
    }
  }
}

static int64_t undecided_value(const fusec_context *context, const DynamicDim *dim) {
  const Graph *graph = context->version->program->graph;
  for (int slot = 0; slot < graph->dims.count; slot++)
    if (strcmp(graph->dims.items[slot].name, dim->name) == 0) return context->dims[slot];
  return dim->tuned;
}

bool fit_inputs(const Program *program, InputTypes inputs, fusec_context *context) {
  const Graph *graph = program->graph;
  int64_t *dims = context->trial_dims;
  solve_dims(program, inputs, dims);
  for (int slot = 0; slot < graph->dims.count; slot++)
    if (dims[slot] == UNKNOWN_DIM) dims[slot] = undecided_value(context, &graph->dims.items[slot]);
  ARRAY_EACH (requirement, graph->requirements)
    if (expr_value(requirement->size, dims) < 0) return false;
  return first_misfit(program, inputs, dims) < 0;
}

bool program_accepts(const Program *program, const int64_t *dims, Diagnostics *diagnostics) {
  bool has_strides = false;
  ARRAY_EACH (input, program->graph->inputs) has_strides |= input->strides != NULL;
  return graph_accepts(program->written, dims, diagnostics) &&
         (!has_strides || graph_accepts(program->graph, dims, diagnostics));
}

void note_inputs(const Graph *graph, InputTypes inputs, Diagnostics *diagnostics) {
  enum { LONGEST_LIST = 400 };
  Text list = {.arena = diagnostics->arena};
  for (int port = 0; port < graph->inputs.count; port++) {
    text_put(&list, port ? ", " : "");
    if (list.length > LONGEST_LIST) {
      text_format(&list, "and %d more", graph->inputs.count - port);
      break;
    }
    text_format(&list, "%s: %s", graph->inputs.items[port].name,
                type_string(diagnostics->arena, &inputs.types[port]));
  }
  diag_note(diagnostics, NOWHERE, "the arguments are %s", text_string(&list));
}

// With the sizes that this call decides, and the names of the others.
static const char *wanted_type(Arena *arena, const Input *input, const int64_t *dims) {
  const Node *node = input->node;
  Text text = {.arena = arena};
  text_format(&text, "%s[", dtype_name(node->dtype));
  for (int axis = 0; axis < node->shape->rank; axis++) {
    const Expr *size = node->shape->sizes[axis];
    text_put(&text, axis ? ", " : "");
    if (expr_is_unknown(size, dims))
      text_put(&text, input->ellipsis_axes >> axis & 1 ? "..." : expr_string(arena, size));
    else
      text_format(&text, "%" PRId64, expr_value(size, dims));
  }
  text_put(&text, "]");
  return text_string(&text);
}

void refuse_inputs(const Program *program, InputTypes inputs, fusec_context *context,
                   Diagnostics *diagnostics) {
  int misfit = first_misfit(program, inputs, context->trial_dims);
  if (misfit < 0) {
    program_accepts(program, context->trial_dims, diagnostics);
    return;
  }
  const Input *input = &program->written->inputs.items[misfit];
  const fusec_type *type = &inputs.types[misfit];
  solve_dims(program, inputs, context->trial_dims);
  diag_error(diagnostics, input->span, "the input '%s' is %s, but its argument is %s", input->name,
             wanted_type(diagnostics->arena, input, context->trial_dims),
             type_string(diagnostics->arena, type));
  if ((DType)type->dtype != input->node->dtype)
    diag_help(diagnostics,
              "a dtype binds from its argument only if it is a `type` that no define sets");
  else if (type->rank > input->node->shape->rank)
    diag_help(diagnostics, "a shape such as [..., D] takes any leading axes");
}
