// A plan's launches as straight-line calls of the few functions in export_support/, with each size
// spelled out in terms of the dynamic dims.
#include "driver/export_launcher.h"

#include "codegen/codegen.h"

Spelling export_spelling(Arena *arena, const Graph *graph) {
  Spelling spelling = {.inputs = NEW_ARRAY(arena, const char *, graph->inputs.count),
                       .outputs = NEW_ARRAY(arena, const char *, graph->outputs.count),
                       .dims = NEW_ARRAY(arena, const char *, graph->dims.count)};
  Text parameters = {.arena = arena}, arguments = {.arena = arena};
  Text dim_parameters = {.arena = arena}, dim_arguments = {.arena = arena};
  for (int i = 0; i < graph->inputs.count; i++) {
    spelling.inputs[i] = arena_format(arena, "in_%s", graph->inputs.items[i].name);
    text_format(&parameters, "const void *%s, ", spelling.inputs[i]);
    text_format(&arguments, "%s, ", spelling.inputs[i]);
  }
  for (int i = 0; i < graph->outputs.count; i++) {
    spelling.outputs[i] = arena_format(arena, "out_%s", graph->outputs.items[i].name);
    text_format(&parameters, "void *%s, ", spelling.outputs[i]);
    text_format(&arguments, "%s, ", spelling.outputs[i]);
  }
  for (int i = 0; i < graph->dims.count; i++) {
    spelling.dims[i] = arena_format(arena, "dim_%s", graph->dims.items[i].name);
    text_format(&parameters, "int64_t %s, ", spelling.dims[i]);
    text_format(&arguments, "%s, ", spelling.dims[i]);
    text_format(&dim_parameters, "%sint64_t %s", i ? ", " : "", spelling.dims[i]);
    text_format(&dim_arguments, "%s%s", i ? ", " : "", spelling.dims[i]);
  }
  spelling.parameters = text_string(&parameters);
  spelling.arguments = text_string(&arguments);
  spelling.dim_parameters = graph->dims.count ? text_string(&dim_parameters) : "void";
  spelling.dim_arguments = text_string(&dim_arguments);
  return spelling;
}

typedef struct {
  Text *out;
  Arena *arena;
  const Plan *plan;
  const Spelling *spelling;
} Writer;

static const char *size(const Writer *w, const Expr *e) {
  return emit_size(w->arena, e, w->spelling->dims);
}

static const char *address(const Writer *w, const Buffer *buffer) {
  switch (buffer->kind) {
  case BUFFER_INPUT: return arena_format(w->arena, "(void *)%s", w->spelling->inputs[buffer->port]);
  case BUFFER_OUTPUT: return w->spelling->outputs[buffer->port];
  case BUFFER_WORKSPACE:
    return arena_format(w->arena, "fusec_at(workspace, %s)", size(w, buffer->offset));
  }
  UNREACHABLE();
}

static void write_matrix(const Writer *w, const char *name, const MatrixView *view) {
  text_line(w->out, "fusec_matrix %s = {%s, %s, %s, %s, %d};", name, address(w, view->buffer),
            size(w, view->offset), size(w, view->leading), size(w, view->batch_stride),
            view->transposed);
}

static void write_matmul(const Writer *w, const Matmul *matmul) {
  write_matrix(w, "left", &matmul->left);
  write_matrix(w, "right", &matmul->right);
  write_matrix(w, "result", &matmul->result);
  const char *sizes = arena_format(w->arena, "%s, %s, %s, %s", size(w, matmul->batch),
                                   size(w, matmul->m), size(w, matmul->n), size(w, matmul->k));
  DType dtype = matmul->dtype;
  if (w->plan->options.target->kind == TARGET_CPU) {
    text_line(w->out, "error = fusec_matmul(left, right, result, %s, %d);", sizes,
              dtype_bytes(dtype));
    return;
  }
  const char *type = dtype == DTYPE_F16    ? "16F"
                     : dtype == DTYPE_BF16 ? "16BF"
                     : dtype == DTYPE_F32  ? "32F"
                                           : "64F";
  const char *sums = dtype == DTYPE_F64                                 ? "64F"
                     : dtype == DTYPE_F32 && w->plan->options.fast_math ? "32F_FAST_TF32"
                                                                        : "32F";
  text_line(w->out,
            "error = fusec_matmul(left, right, result, %s, %d, CUDA_R_%s, CUBLAS_COMPUTE_%s,",
            sizes, dtype_bytes(dtype), type, sums);
  text_line(w->out, "                     fusec_at(workspace, %s), stream);",
            size(w, w->plan->workspace_bytes));
}

static void write_kernel_call(const Writer *w, const Launch *launch, const char *scope) {
  Text buffers = {.arena = w->arena}, elements = {.arena = w->arena};
  ARRAY_EACH (operand, launch->operands) {
    text_format(&buffers, "%s, ", address(w, operand->buffer));
    text_format(&elements, "%s%s", elements.length ? " + " : "",
                size(w, operand->buffer->elements));
  }
  text_line(w->out, "void *buffers[] = {%sworkspace};", text_string(&buffers));
  if (w->plan->options.target->kind == TARGET_CPU) {
    text_line(w->out, "fusec_share_out(%s%s, buffers, dims, %s, %s,", scope, launch->name,
              size(w, launch->blocks), elements.length ? text_string(&elements) : "0");
    text_line(w->out, "                fusec_at(workspace, %s), %s);",
              size(w, w->plan->workspace_bytes),
              launch->scratch_bytes ? size(w, launch->scratch_bytes) : "0");
    return;
  }
  text_line(w->out,
            "error = fusec_submit((const void *)%s%s, buffers, dims, %s, %d, %d, %d, stream);",
            scope, launch->name, size(w, launch->blocks), launch->threads, launch->shared_bytes,
            launch->cluster);
}

// Past the plan's own workspace lie the threads' scratch on the CPU, and that of cuBLAS on a GPU.
static void write_room(const Writer *w, const char *name) {
  const Plan *plan = w->plan;
  bool on_cpu = plan->options.target->kind == TARGET_CPU;
  text_open(w->out, "static size_t fusec_room_%s(%s)", name, w->spelling->dim_parameters);
  text_line(w->out, "long long extra = 0;");
  Map seen = {0};
  ARRAY_EACH (launch, plan->launches) {
    const char *need =
        !on_cpu ? (launch->matmul ? "FUSEC_BLAS_BYTES" : NULL)
        : launch->scratch_bytes && !expr_is(launch->scratch_bytes, 0)
            ? arena_format(w->arena, "fusec_scratch_bytes(%s)", size(w, launch->scratch_bytes))
            : NULL;
    if (!need || map_get_string(&seen, need)) continue;
    map_put_string(w->arena, &seen, need, (void *)need);
    text_line(w->out, "if (extra < %s) extra = %s;", need, need);
  }
  text_line(w->out, "return (size_t)(%s + extra + 2 * FUSEC_ALIGNMENT);",
            size(w, plan->workspace_bytes));
  text_close(w->out);
}

static void refuse_unsafe_overwrites(const Writer *w) {
  ARRAY_EACH (overwrite, w->plan->overwrites)
    if (!overwrite->is_safe)
      text_line(w->out, "if (%s == %s && %s > 0) return FUSEC_OVERLAP;",
                w->spelling->outputs[overwrite->output],
                w->spelling->inputs[overwrite->input->port], size(w, overwrite->input->elements));
}

static void copy_updated_inputs(const Writer *w) {
  for (int port = 0; port < w->plan->graph->outputs.count; port++) {
    const Buffer *input = w->plan->updated_inputs[port];
    if (input)
      text_line(w->out, "if (!error) error = fusec_copy(%s, %s, %s, %d, stream);",
                w->spelling->outputs[port], w->spelling->inputs[input->port],
                size(w, input->elements), dtype_bytes(input->dtype));
  }
}

void export_launcher(Text *out, const Plan *plan, const Spelling *spelling, const char *name,
                     const char *scope) {
  Writer w = {out, out->arena, plan, spelling};
  write_room(&w, name);
  text_put(out, "\n");
  text_open(out, "static int fusec_run_%s(%svoid *workspace, void *stream)", name,
            spelling->parameters);
  // The last one is there because C has no empty arrays.
  text_line(out, "long long dims[] = {%s%s0};", spelling->dim_arguments,
            plan->graph->dims.count ? ", " : "");
  text_line(out, "int error = 0;");
  refuse_unsafe_overwrites(&w);
  copy_updated_inputs(&w);
  ARRAY_EACH (launch, plan->launches) {
    text_open(out, "if (!error)");
    if (launch->matmul)
      write_matmul(&w, launch->matmul);
    else
      write_kernel_call(&w, launch, scope);
    text_close(out);
  }
  text_line(out, "return error;");
  text_close(out);
}
