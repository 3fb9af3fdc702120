// One run after another. What depends on the dims is worked out when they change, so a repeated
// run only fills in addresses and launches.
//
// A run's workspace is one block: the plan's intermediate tensors, then the back end's scratch,
// then a copy of each input that an output overwrites too early.
#include <limits.h>
#include <string.h>

#include "runtime/backend.h"

static const Backend *backend_of(const Context *context) {
  return context->executable->device->backend;
}

static bool clear_status(Context *context, Diagnostics *diagnostics) {
  return device_upload(context->executable->device, context->status, &(uint32_t){0},
                       sizeof(uint32_t), diagnostics);
}

bool context_may_allocate(const Context *context, Diagnostics *diagnostics) {
  if (!context->is_capturing) return true;
  diag_fail(diagnostics, STATUS_USAGE,
            "this run must allocate on the GPU, but its stream is being captured in a CUDA graph");
  diag_help(diagnostics, "make the same call once before the capture, from the same thread");
  return false;
}

static bool prepare(Context *context, Diagnostics *diagnostics) {
  const Executable *executable = context->executable;
  if (executable->plan->gathers.count) {
    if (!context_may_allocate(context, diagnostics)) return false;
    if (!context->status)
      context->status =
          device_alloc(context->arena, executable->device, sizeof(uint32_t), diagnostics);
    if (!context->status || !clear_status(context, diagnostics)) return false;
  }
  const Backend *backend = backend_of(context);
  context->is_prepared = !backend->prepare || backend->prepare(context, diagnostics);
  return context->is_prepared;
}

ContextGroup *context_group_new(Arena *arena) {
  ContextGroup *group = NEW(arena, ContextGroup);
  *group = (ContextGroup){.arena = arena, .workspace_arena = arena_child(arena)};
  return group;
}

bool context_group_is_captured(const ContextGroup *group) { return group->is_captured; }

Context *context_new_in(Arena *arena, ContextGroup *group, const Executable *executable) {
  const Plan *plan = executable->plan;
  Context *context = NEW(arena, Context);
  *context = (Context){
      .group = group,
      .arena = arena,
      .executable = executable,
      .dims = NEW_ARRAY(arena, int64_t, plan->graph->dims.count),
      .blocks = NEW_ARRAY(arena, int64_t, plan->launches.count),
      .offsets = NEW_ARRAY(arena, int64_t, executable->slots.count),
      .inputs = NEW_ARRAY(arena, const void *, plan->graph->inputs.count),
      .addresses = NEW_ARRAY(arena, void *, executable->slots.count),
  };
  backend_of(context)->attach(context);
  return context;
}

Context *context_new(Arena *arena, const Executable *executable, Diagnostics *diagnostics) {
  Context *context = context_new_in(arena, context_group_new(arena), executable);
  return prepare(context, diagnostics) ? context : NULL;
}

// Gives the workspace's address, unless it has failed. An empty one may be NULL.
static bool reserve_workspace(Context *context, size_t bytes, char **workspace,
                              Diagnostics *diagnostics) {
  ContextGroup *group = context->group;
  if (bytes > group->workspace.bytes) {
    Context *user = group->workspace_user;
    if (!context_may_allocate(context, diagnostics)) return false;
    if (group->workspace_is_captured)
      group->workspace_arena = arena_child(group->arena);
    else if (user && user->pending && !backend_of(user)->finish(user, diagnostics))
      return false;
    arena_free(group->workspace_arena);
    group->workspace = (Block){0};
    group->workspace_is_captured = false;
    char *data =
        device_alloc(group->workspace_arena, context->executable->device, bytes, diagnostics);
    if (!data) return false;
    group->workspace = (Block){data, bytes};
  }
  if (bytes) {
    group->workspace_user = context;
    group->workspace_is_captured |= context->is_capturing;
  }
  *workspace = group->workspace.data;
  return true;
}

static size_t aligned_size(size_t bytes) { return bytes + (-bytes & (DEVICE_ALIGNMENT - 1)); }

static void resize(Context *context, const int64_t *dims) {
  const Executable *executable = context->executable;
  const Plan *plan = executable->plan;
  if (!dims) dims = plan->options.dims;
  bool same = context->sized;
  for (int i = 0; i < plan->graph->dims.count; i++) same &= dims[i] == context->dims[i];
  if (same) return;
  for (int i = 0; i < plan->graph->dims.count; i++) context->dims[i] = dims[i];
  for (int i = 0; i < plan->launches.count; i++)
    if (!plan->launches.items[i].matmul)
      context->blocks[i] = expr_value(plan->launches.items[i].blocks, dims);
  bool uses_workspace = false;
  for (int slot = 0; slot < executable->slots.count; slot++) {
    const Buffer *buffer = executable->slots.items[slot];
    if (!buffer || buffer->kind != BUFFER_WORKSPACE) continue;
    context->offsets[slot] = expr_value(buffer->offset, dims);
    uses_workspace = true;
  }
  context->workspace.bytes =
      uses_workspace ? aligned_size((size_t)expr_value(plan->workspace_bytes, dims)) : 0;
  context->scratch.bytes = aligned_size(backend_of(context)->resize(context));
  context->sized = true;
}

// Of the input that must be copied, or 0 if its output lies elsewhere.
static size_t bytes_to_copy(const Context *context, const Overwrite *hazard,
                            const Arguments *arguments) {
  const void *input = arguments->inputs[hazard->input->port];
  return input && input == arguments->outputs[hazard->output]
             ? buffer_bytes(hazard->input, context->dims)
             : 0;
}

size_t context_workspace_bytes(Context *context, const Arguments *arguments) {
  resize(context, arguments->dims);
  size_t bytes = context->workspace.bytes + context->scratch.bytes;
  ARRAY_EACH (hazard, context->executable->hazards)
    bytes += aligned_size(bytes_to_copy(context, hazard, arguments));
  return bytes;
}

// Takes the next part of a workspace.
static char *carve(char **rest, size_t bytes) {
  char *part = *rest;
  if (bytes) *rest += aligned_size(bytes);
  return part;
}

void context_point(Context *context, const void *const *inputs, void *const *outputs,
                   char *workspace) {
  const Executable *executable = context->executable;
  for (int slot = 0; slot < executable->slots.count; slot++) {
    const Buffer *buffer = executable->slots.items[slot];
    context->addresses[slot] = !buffer                         ? (void *)context->status
                               : buffer->kind == BUFFER_INPUT  ? (void *)inputs[buffer->port]
                               : buffer->kind == BUFFER_OUTPUT ? outputs[buffer->port]
                                                               : workspace + context->offsets[slot];
  }
}

// An output that is updated in place must first hold its input.
static bool copy_updated_inputs(Context *context, const Arguments *arguments,
                                Diagnostics *diagnostics) {
  const Plan *plan = context->executable->plan;
  for (int port = 0; port < plan->graph->outputs.count; port++) {
    const Buffer *input = plan->updated_inputs[port];
    if (!input || arguments->inputs[input->port] == arguments->outputs[port]) continue;
    size_t bytes = buffer_bytes(input, context->dims);
    if (bytes && !backend_of(context)->fill(context, arguments->outputs[port],
                                            context->inputs[input->port], bytes, diagnostics))
      return false;
  }
  return true;
}

bool context_bind(Context *context, const Arguments *arguments, Diagnostics *diagnostics) {
  const Executable *executable = context->executable;
  const Backend *backend = backend_of(context);
  size_t needed = context_workspace_bytes(context, arguments);
  char *rest = arguments->workspace;
  if ((backend->is_capturing && !backend->is_capturing(executable->device, arguments->stream,
                                                       &context->is_capturing, diagnostics)) ||
      (!context->is_prepared && !prepare(context, diagnostics)) ||
      (!rest && !reserve_workspace(context, needed, &rest, diagnostics)))
    return false;
  context->workspace.data = carve(&rest, context->workspace.bytes);
  context->scratch.data = carve(&rest, context->scratch.bytes);
  context->stream = arguments->stream;
  if (context->is_capturing) {
    context->is_captured = context->group->is_captured = true;
  } else {
    context->pending = true;
    context->pending_stream = arguments->stream;
  }

  for (int i = 0; i < executable->plan->graph->inputs.count; i++)
    context->inputs[i] = arguments->inputs[i];
  ARRAY_EACH (hazard, executable->hazards) {
    size_t bytes = bytes_to_copy(context, hazard, arguments);
    if (!bytes) continue;
    char *copy = carve(&rest, bytes);
    if (!backend->fill(context, copy, arguments->inputs[hazard->input->port], bytes, diagnostics))
      return false;
    context->inputs[hazard->input->port] = copy;
  }
  context_point(context, context->inputs, arguments->outputs, context->workspace.data);
  return copy_updated_inputs(context, arguments, diagnostics);
}

bool context_run(Context *context, const Arguments *arguments, Diagnostics *diagnostics) {
  return context_bind(context, arguments, diagnostics) &&
         backend_of(context)->submit(context, diagnostics);
}

bool context_replay(Context *context, const Arguments *arguments, Diagnostics *diagnostics) {
  return context_bind(context, arguments, diagnostics) &&
         backend_of(context)->replay(context, diagnostics);
}

bool context_wait(Context *context, Diagnostics *diagnostics) {
  if (!context->pending && !context->is_captured) return true;
  if (context->pending && !backend_of(context)->finish(context, diagnostics)) return false;
  context->pending = false;
  uint32_t status = 0;
  if (context->status && !device_download(context->executable->device, &status, context->status,
                                          sizeof status, diagnostics))
    return false;
  if (!status) return true;
  const Plan *plan = context->executable->plan;
  INVARIANT(status <= (uint32_t)plan->gathers.count);
  diag_error(diagnostics, plan->gathers.items[status - 1], "an index is out of range for its axis");
  diag_help(diagnostics,
            "indices run from 0 to the size less 1; in a gather, `fill=` gives the others a value");
  clear_status(context, diagnostics);
  return false;
}

static bool fits_int(int64_t size, int *narrow) {
  *narrow = (int)size;
  return size <= INT_MAX;
}

static bool bind_matrix(const MatrixView *view, char *buffer, DType dtype, const int64_t *dims,
                        Matrix *matrix) {
  matrix->data = buffer + expr_value(view->offset, dims) * dtype_bytes(dtype);
  matrix->batch_stride = expr_value(view->batch_stride, dims);
  matrix->transposed = view->transposed;
  return fits_int(expr_value(view->leading, dims), &matrix->leading);
}

// Libraries disagree on whether a product over no terms writes its result.
static bool zero_result(Context *context, const Product *product, Diagnostics *diagnostics) {
  const Matrix *result = &product->result;
  size_t element = (size_t)dtype_bytes(product->dtype);
  int rows_at_once = result->leading == product->n ? product->m : 1;
  for (int64_t b = 0; b < product->batch; b++)
    for (int64_t row = 0; row < product->m; row += rows_at_once) {
      char *start = result->data + (b * result->batch_stride + row * result->leading) * element;
      if (!backend_of(context)->fill(context, start, NULL, element * rows_at_once * product->n,
                                     diagnostics))
        return false;
    }
  return true;
}

bool product_bind(Context *context, int launch, Product *product, Diagnostics *diagnostics) {
  const Launch *call = &context->executable->plan->launches.items[launch];
  const Matmul *matmul = call->matmul;
  const int64_t *dims = context->dims;
  void *const *buffers = &context->addresses[context->executable->first_slot[launch]];
  int64_t batch = expr_value(matmul->batch, dims);
  int64_t m = expr_value(matmul->m, dims), n = expr_value(matmul->n, dims);
  *product = (Product){.dtype = matmul->dtype};
  if (!batch || !m || !n) return true;

  if (!fits_int(batch, &product->batch) || !fits_int(m, &product->m) || !fits_int(n, &product->n) ||
      !fits_int(expr_value(matmul->k, dims), &product->k) ||
      !bind_matrix(&matmul->left, buffers[0], matmul->dtype, dims, &product->left) ||
      !bind_matrix(&matmul->right, buffers[1], matmul->dtype, dims, &product->right) ||
      !bind_matrix(&matmul->result, buffers[2], matmul->dtype, dims, &product->result))
    return diag_error(diagnostics, call->operators.count ? call->operators.items[0]->span : NOWHERE,
                      "a size or stride of this matmul is past the limit of BLAS, which is %d",
                      INT_MAX);
  if (product->k) return true;
  bool zeroed = zero_result(context, product, diagnostics);
  product->batch = 0;
  return zeroed;
}
