// One run after another. What depends on the dims is worked out when they change, so a repeated
// run only fills in addresses and launches.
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

Context *context_new(Arena *arena, const Executable *executable, Diagnostics *diagnostics) {
  const Plan *plan = executable->plan;
  Context *context = NEW(arena, Context);
  *context = (Context){
      .arena = arena,
      .executable = executable,
      .workspace.arena = arena_child(arena),
      .spares = NEW_ARRAY(arena, Block, executable->hazards.count),
      .dims = NEW_ARRAY(arena, int64_t, plan->graph->dims.count),
      .blocks = NEW_ARRAY(arena, int64_t, plan->launches.count),
      .offsets = NEW_ARRAY(arena, int64_t, executable->slots.count),
      .inputs = NEW_ARRAY(arena, const void *, plan->graph->inputs.count),
      .addresses = NEW_ARRAY(arena, void *, executable->slots.count),
  };
  for (int i = 0; i < executable->hazards.count; i++) context->spares[i].arena = arena_child(arena);
  if (plan->gathers.count) {
    context->status = device_alloc(arena, executable->device, sizeof(uint32_t), diagnostics);
    if (!context->status || !clear_status(context, diagnostics)) return NULL;
  }
  return backend_of(context)->attach(context, diagnostics) ? context : NULL;
}

bool block_reserve(Context *context, Block *block, size_t bytes, Diagnostics *diagnostics) {
  if (block->data && bytes <= block->bytes) return true;
  if (block->data && context->pending && !backend_of(context)->finish(context, diagnostics))
    return false;
  arena_free(block->arena);
  block->data = NULL;
  block->data = device_alloc(block->arena, context->executable->device, bytes, diagnostics);
  block->bytes = bytes;
  return block->data != NULL;
}

static bool resize(Context *context, const int64_t *dims, Diagnostics *diagnostics) {
  const Executable *executable = context->executable;
  const Plan *plan = executable->plan;
  context->sized = false;
  for (int i = 0; i < plan->graph->dims.count; i++) context->dims[i] = dims[i];
  for (int i = 0; i < plan->launches.count; i++)
    if (!plan->launches.items[i].matmul)
      context->blocks[i] = expr_value(plan->launches.items[i].blocks, dims);
  for (int slot = 0; slot < executable->slots.count; slot++) {
    const Buffer *buffer = executable->slots.items[slot];
    if (buffer && buffer->kind == BUFFER_WORKSPACE)
      context->offsets[slot] = expr_value(buffer->offset, dims);
  }
  size_t workspace = (size_t)expr_value(plan->workspace_bytes, dims);
  const Backend *backend = backend_of(context);
  context->sized = block_reserve(context, &context->workspace, workspace, diagnostics) &&
                   (!backend->resize || backend->resize(context, diagnostics));
  return context->sized;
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

bool context_bind(Context *context, const Arguments *arguments, Diagnostics *diagnostics) {
  const Executable *executable = context->executable;
  const Graph *graph = executable->plan->graph;
  const int64_t *dims = arguments->dims ? arguments->dims : executable->plan->options.dims;
  bool same = context->sized;
  for (int i = 0; i < graph->dims.count; i++) same &= dims[i] == context->dims[i];
  if (!same && !resize(context, dims, diagnostics)) return false;

  for (int i = 0; i < graph->inputs.count; i++) context->inputs[i] = arguments->inputs[i];
  context->stream = arguments->stream;
  context->pending = true;
  for (int i = 0; i < executable->hazards.count; i++) {
    const Hazard *hazard = &executable->hazards.items[i];
    const void **input = &context->inputs[hazard->input->port];
    if (!*input || *input != arguments->outputs[hazard->output]) continue;
    Block *spare = &context->spares[i];
    size_t bytes = buffer_bytes(hazard->input, dims);
    if (!block_reserve(context, spare, bytes, diagnostics)) return false;
    if (bytes && !backend_of(context)->fill(context, spare->data, *input, bytes, diagnostics))
      return false;
    *input = spare->data;
  }
  context_point(context, context->inputs, arguments->outputs, context->workspace.data);
  return true;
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
  if (context->pending && !backend_of(context)->finish(context, diagnostics)) return false;
  context->pending = false;
  uint32_t status = 0;
  if (context->status && !device_download(context->executable->device, &status, context->status,
                                          sizeof status, diagnostics))
    return false;
  if (!status) return true;
  const Plan *plan = context->executable->plan;
  INVARIANT(status <= (uint32_t)plan->gathers.count);
  diag_error(diagnostics, plan->gathers.items[status - 1],
             "an index is out of range for the axis that it picks from");
  diag_help(diagnostics, "indices run from 0 to the size less 1; `fill=` gives the others a value");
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
