// A run: check the caller's pointers, find the build that suits them, and hand over to the runtime.
#include <string.h>

#include "bindings/c/handles.h"

_Static_assert((int)FUSEC_WORKSPACE_ALIGNMENT == DEVICE_ALIGNMENT,
               "the header mirrors the runtime");

typedef struct Call {
  bool (*action)(struct Call *call, Context *runner, Diagnostics *diagnostics);
  fusec_context *context;
  const void *const *inputs;
  void *const *outputs;
  void *stream;
  void *workspace;
  size_t workspace_bytes;
  Needs needs;
  bool has_acted;
  Compiled compiled; // For a slot to take in.
} Call;

static uintptr_t address_of(const Call *call, int port) {
  int inputs = call->context->input_count;
  return (uintptr_t)(port < inputs ? call->inputs[port] : call->outputs[port - inputs]);
}

static bool is_touched(const fusec_port *port) { return port->used && port->bytes; }

static const char *role(const Call *call, int port) {
  return port < call->context->input_count ? "input" : "output";
}

static bool overlaps(const Call *call, int index, uintptr_t start, size_t bytes) {
  const fusec_port *port = &call->context->ports[index];
  return is_touched(port) && address_of(call, index) < start + bytes &&
         start < address_of(call, index) + port->bytes;
}

static bool stands_apart(Call *call, int output, Diagnostics *diagnostics) {
  const fusec_context *context = call->context;
  const fusec_port *ports = context->ports;
  uintptr_t start = address_of(call, output);
  for (int other = 0; other < output; other++) {
    if (!overlaps(call, other, start, ports[output].bytes)) continue;
    if (other < context->input_count && address_of(call, other) == start &&
        !context->version->program->graph->inputs.items[other].strides &&
        types_equal(&ports[output].type, &ports[other].type)) {
      if (strcmp(ports[output].name, ports[other].name) != 0) call->needs |= NEEDS_OVERWRITES;
      continue;
    }
    diag_fail(diagnostics, STATUS_USAGE, "the output '%s' overlaps the %s '%s'", ports[output].name,
              role(call, other), ports[other].name);
    diag_help(diagnostics,
              "an output may only lie exactly on a dense input with its dtype and shape");
    return false;
  }
  return true;
}

static bool check_pointers(Call *call, Diagnostics *diagnostics) {
  const fusec_context *context = call->context;
  for (int i = 0; i < context->input_count + context->output_count; i++) {
    const fusec_port *port = &context->ports[i];
    if (!is_touched(port)) continue;
    uintptr_t address = address_of(call, i);
    int element = address % 16 ? dtype_bytes((DType)port->type.dtype) : 1;
    if (!address)
      return diag_fail(diagnostics, STATUS_USAGE, "the %s '%s' is NULL", role(call, i), port->name);
    if (address & (uintptr_t)(element - 1))
      return diag_fail(diagnostics, STATUS_USAGE,
                       "the %s '%s' is not aligned to its elements of %d bytes", role(call, i),
                       port->name, element);
    if (address % 16) call->needs |= NEEDS_UNALIGNED;
    if (i >= context->input_count && !stands_apart(call, i, diagnostics)) return false;
  }
  return true;
}

static Slot *serving_slot(fusec_context *context, Needs needs) {
  Slot **serving = &context->serving[needs];
  for (Slot *slot = context->slots; !*serving && slot; slot = slot->next)
    if (slot->version == context->version && plan_meets(slot->plan, needs) &&
        plan_suits(slot->plan, context->dims))
      *serving = slot;
  return *serving;
}

// Slots stay in the order of their making, so that the one that has served some sizes always will.
static void add_slot(fusec_context *context, Compiled compiled) {
  Slot **last = &context->slots, *slot = NEW(&context->arena, Slot);
  *slot = (Slot){.version = context->version,
                 .plan = compiled.plan,
                 .context = context_new_in(&context->arena, context->group, compiled.executable)};
  while (*last) last = &(*last)->next;
  *last = slot;
}

// Succeeds without acting if there is no build at hand.
static bool try_to_act(void *subject, Diagnostics *diagnostics) {
  Call *call = subject;
  if (!check_pointers(call, diagnostics)) return false;
  if (call->compiled.plan) add_slot(call->context, call->compiled);
  const Slot *slot = serving_slot(call->context, call->needs);
  call->has_acted = slot;
  return !slot || call->action(call, slot->context, diagnostics);
}

static fusec_error *build_and_act(Call *call) {
  fusec_context *context = call->context;
  fusec_error *error = guarded(&context->arena, try_to_act, call);
  if (error || call->has_acted) return error;
  error = program_build(context->program, context->version, context->dims, call->needs,
                        &call->compiled);
  if (!error) error = guarded(&context->arena, try_to_act, call);
  INVARIANT(error || call->has_acted);
  return error;
}

static Arguments arguments_of(const Call *call) {
  return (Arguments){(void *const *)call->inputs, call->outputs, call->context->dims, call->stream,
                     call->workspace};
}

static bool run(Call *call, Context *runner, Diagnostics *diagnostics) {
  Arguments arguments = arguments_of(call);
  return context_run(runner, &arguments, diagnostics);
}

fusec_error *fusec_run(fusec_context *context, const void *const *inputs, void *const *outputs,
                       void *stream) {
  return build_and_act(&(Call){run, context, inputs, outputs, .stream = stream});
}

static bool size_workspace(Call *call, Context *runner, Diagnostics *diagnostics) {
  (void)diagnostics;
  Arguments arguments = arguments_of(call);
  call->workspace_bytes = context_workspace_bytes(runner, &arguments);
  return true;
}

fusec_error *fusec_workspace_bytes(fusec_context *context, const void *const *inputs,
                                   void *const *outputs, size_t *bytes) {
  Call call = {size_workspace, context, inputs, outputs, .workspace_bytes = 0};
  fusec_error *error = build_and_act(&call);
  *bytes = call.workspace_bytes;
  return error;
}

static bool check_workspace(const Call *call, size_t needed, Diagnostics *diagnostics) {
  const fusec_context *context = call->context;
  uintptr_t start = (uintptr_t)call->workspace;
  size_t given = start ? call->workspace_bytes : 0;
  if (given < needed)
    return diag_fail(diagnostics, STATUS_USAGE,
                     "the workspace has %zu bytes, and this run needs %zu", given, needed);
  if (start % DEVICE_ALIGNMENT)
    return diag_fail(diagnostics, STATUS_USAGE, "the workspace is not aligned to %d bytes",
                     DEVICE_ALIGNMENT);
  for (int i = 0; i < context->input_count + context->output_count; i++)
    if (overlaps(call, i, start, needed))
      return diag_fail(diagnostics, STATUS_USAGE, "the workspace overlaps the %s '%s'",
                       role(call, i), context->ports[i].name);
  return true;
}

static bool run_with_workspace(Call *call, Context *runner, Diagnostics *diagnostics) {
  Arguments arguments = arguments_of(call);
  size_t needed = context_workspace_bytes(runner, &arguments);
  return (!needed || check_workspace(call, needed, diagnostics)) &&
         context_run(runner, &arguments, diagnostics);
}

fusec_error *fusec_run_with_workspace(fusec_context *context, const void *const *inputs,
                                      void *const *outputs, void *workspace, size_t bytes,
                                      void *stream) {
  return build_and_act(&(Call){run_with_workspace, context, inputs, outputs, stream, workspace,
                               .workspace_bytes = bytes});
}

int fusec_is_captured(const fusec_context *context) {
  return context_group_is_captured(context->group);
}

static bool wait_for_all(void *subject, Diagnostics *diagnostics) {
  const fusec_context *context = subject;
  bool sound = true;
  for (const Slot *slot = context->slots; slot; slot = slot->next)
    sound &= context_wait(slot->context, diagnostics);
  return sound;
}

fusec_error *fusec_wait(fusec_context *context) {
  return guarded(&context->arena, wait_for_all, context);
}

// The input that an output lies on, and so may lie on in the device's memory too, or -1.
static int input_under(const Call *call, int output) {
  for (int input = 0; input < call->context->input_count; input++)
    if (overlaps(call, input, address_of(call, output), 1)) return input;
  return -1;
}

static bool stage(void *subject, Diagnostics *diagnostics) {
  Call *call = subject;
  fusec_context *context = call->context;
  const Device *device = context->program->job.device;
  if (!check_pointers(call, diagnostics) || !wait_for_all(context, diagnostics)) return false;
  for (int i = 0; i < context->input_count + context->output_count; i++) {
    const fusec_port *port = &context->ports[i];
    Staging *staging = &context->staging[i];
    context->staged[i] = NULL;
    if (!is_touched(port)) continue;
    int under = i < context->input_count ? -1 : input_under(call, i);
    if (under >= 0) {
      context->staged[i] = context->staged[under];
      continue;
    }
    if (port->bytes > staging->bytes) {
      if (!staging->arena) staging->arena = arena_child(&context->arena);
      arena_free(staging->arena);
      staging->bytes = 0;
      staging->data = device_alloc(staging->arena, device, port->bytes, diagnostics);
      if (!staging->data) return false;
      staging->bytes = port->bytes;
    }
    context->staged[i] = staging->data;
    if (i < context->input_count &&
        !device_upload(device, context->staged[i], call->inputs[i], port->bytes, diagnostics))
      return false;
  }
  return true;
}

static bool fetch(void *subject, Diagnostics *diagnostics) {
  const Call *call = subject;
  fusec_context *context = call->context;
  bool fetched = wait_for_all(context, diagnostics);
  for (int i = 0, port = context->input_count; fetched && i < context->output_count; i++, port++)
    fetched = device_download(context->program->job.device, call->outputs[i], context->staged[port],
                              context->ports[port].bytes, diagnostics);
  return fetched;
}

fusec_error *fusec_run_host(fusec_context *context, const void *const *inputs,
                            void *const *outputs) {
  if (device_kind(context->program->job.device) == DEVICE_CPU) {
    fusec_error *error = fusec_run(context, inputs, outputs, NULL);
    return error ? error : fusec_wait(context);
  }
  Call call = {.context = context, .inputs = inputs, .outputs = outputs};
  fusec_error *error = guarded(&context->arena, stage, &call);
  if (!error)
    error = fusec_run(context, (const void *const *)context->staged,
                      context->staged + context->input_count, NULL);
  return error ? error : guarded(&context->arena, fetch, &call);
}
