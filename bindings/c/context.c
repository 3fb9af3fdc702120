// A context and its sizes. Whatever follows from them is worked out when they change.
#include <stdlib.h>
#include <string.h>

#include "bindings/c/handles.h"
#include "passes/passes.h"

static size_t dim_bytes(const fusec_context *context) {
  return sizeof(int64_t) * (size_t)context->version->program->graph->dims.count;
}

static fusec_port port_for(const char *name, const Node *written, const Node *stored,
                           const int64_t *dims, bool used) {
  Tensor tensor = tensor_like(stored, dims);
  return (fusec_port){name, type_of(written, dims), tensor_bytes(&tensor), used};
}

typedef struct {
  fusec_context *context;
  Version *version;
} Change;

// Takes on the trial dims, if the version allows them.
static bool adopt(void *subject, Diagnostics *diagnostics) {
  fusec_context *context = ((Change *)subject)->context;
  Version *version = ((Change *)subject)->version;
  const Graph *graph = version->program->graph;
  if (!program_accepts(version->program, context->trial_dims, diagnostics)) return false;
  context->version = version;
  memcpy(context->dims, context->trial_dims, dim_bytes(context));
  memset((void *)context->serving, 0, sizeof context->serving);
  fusec_port *port = context->ports;
  for (int i = 0; i < graph->inputs.count; i++)
    *port++ = port_for(graph->inputs.items[i].name, version->program->written->inputs.items[i].node,
                       graph->inputs.items[i].node, context->dims, version->used[i]);
  ARRAY_EACH (output, graph->outputs)
    *port++ = port_for(output->name, output->node, output->node, context->dims, true);
  return true;
}

static bool set_up(void *subject, Diagnostics *diagnostics) {
  fusec_context *context = subject;
  Arena *arena = &context->arena;
  int ports = context->input_count + context->output_count;
  // Another version may add dims for `...` and for strides.
  int most_dims = context->version->program->graph->dims.count + MAX_RANK + MOST_STRIDE_DIMS;
  context->dims = NEW_ARRAY(arena, int64_t, most_dims);
  context->trial_dims = NEW_ARRAY(arena, int64_t, most_dims);
  memcpy(context->trial_dims, context->version->program->dims, dim_bytes(context));
  context->ports = NEW_ARRAY(arena, fusec_port, ports);
  context->staging = NEW_ARRAY(arena, Staging, ports);
  context->staged = NEW_ARRAY(arena, void *, ports);
  context->report = arena_child(arena);
  context->group = context_group_new(arena);
  return adopt(&(Change){context, context->version}, diagnostics);
}

fusec_error *fusec_context_new(fusec_program *program, fusec_context **context) {
  *context = NULL;
  fusec_context *made = calloc(1, sizeof *made);
  if (!made) return out_of_memory();
  made->program = program;
  made->version = program->declared;
  made->input_count = fusec_input_count(program);
  made->output_count = fusec_output_count(program);
  fusec_error *error = guarded(&made->arena, set_up, made);
  if (error)
    fusec_context_free(made);
  else
    *context = made;
  return error;
}

void fusec_context_free(fusec_context *context) {
  if (context) guarded_free(&context->arena);
  free(context);
}

const fusec_port *fusec_input(const fusec_context *context, int index) {
  return index >= 0 && index < context->input_count ? &context->ports[index] : NULL;
}

const fusec_port *fusec_output(const fusec_context *context, int index) {
  return index >= 0 && index < context->output_count ? &context->ports[context->input_count + index]
                                                     : NULL;
}

fusec_error *fusec_bind_strided(fusec_context *context, const fusec_type *inputs,
                                const int64_t *const *strides) {
  InputTypes given = {inputs, strides};
  Change change = {context, context->version};
  if (first_misfit(change.version->program, given, context->dims) < 0) return NULL;
  fusec_error *error = fit_inputs(change.version->program, given, context)
                           ? NULL
                           : program_version(context, given, &change.version);
  return error ? error : guarded(&context->arena, adopt, &change);
}

fusec_error *fusec_bind(fusec_context *context, const fusec_type *inputs) {
  return fusec_bind_strided(context, inputs, NULL);
}

typedef struct {
  fusec_context *context;
  const char *name;
  int64_t value;
} DimChange;

static bool set_dim(void *subject, Diagnostics *diagnostics) {
  const DimChange *change = subject;
  fusec_context *context = change->context;
  const Graph *graph = context->version->program->graph;
  for (int slot = 0; slot < graph->dims.count; slot++) {
    if (strcmp(graph->dims.items[slot].name, change->name) != 0) continue;
    if (context->dims[slot] == change->value) return true;
    memcpy(context->trial_dims, context->dims, dim_bytes(context));
    context->trial_dims[slot] = change->value;
    return adopt(&(Change){context, context->version}, diagnostics);
  }
  return diag_fail(diagnostics, STATUS_USAGE, "the program has no dynamic dim '%s'", change->name);
}

fusec_error *fusec_set_dim(fusec_context *context, const char *name, int64_t value) {
  return guarded(&context->arena, set_dim, &(DimChange){context, name, value});
}
