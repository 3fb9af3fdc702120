// A run: check the caller's pointers, find the build that suits them, and hand over to the runtime.
#include "bindings/c/handles.h"

typedef struct {
  fusec_context *context;
  const void *const *inputs;
  void *const *outputs;
  void *stream;
  bool unaligned;
  bool ran;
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

static bool stands_apart(const Call *call, int output, Diagnostics *diagnostics) {
  const fusec_context *context = call->context;
  const fusec_port *ports = context->ports;
  uintptr_t start = address_of(call, output);
  for (int other = 0; other < output; other++) {
    if (!is_touched(&ports[other])) continue;
    uintptr_t there = address_of(call, other);
    if (there >= start + ports[output].bytes || start >= there + ports[other].bytes) continue;
    if (there == start && context->version->twins[output - context->input_count] == other &&
        types_equal(&ports[output].type, &ports[other].type))
      continue;
    diag_fail(diagnostics, STATUS_USAGE, "the output '%s' overlaps the %s '%s'", ports[output].name,
              role(call, other), ports[other].name);
    diag_help(diagnostics,
              "an output may only lie exactly on the input with its name, dtype and shape");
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
    call->unaligned |= address % 16 != 0;
    if (i >= context->input_count && !stands_apart(call, i, diagnostics)) return false;
  }
  return true;
}

static Slot *serving_slot(fusec_context *context, bool unaligned) {
  Slot **serving = &context->serving[unaligned];
  for (Slot *slot = context->slots; !*serving && slot < context->slots + SLOTS; slot++)
    if (slot->context && slot->version == context->version &&
        slot->plan->options.unaligned == unaligned && plan_serves(slot->plan, context->dims))
      *serving = slot;
  return *serving;
}

static bool wait_for_slot(const fusec_context *context, const Slot *slot,
                          Diagnostics *diagnostics) {
  return !slot->context || slot->last_run <= context->last_wait ||
         context_wait(slot->context, diagnostics);
}

// The slot that has been idle longest gives up its memory, once its work is done and found sound.
static bool take_slot(const Call *call, Diagnostics *diagnostics) {
  fusec_context *context = call->context;
  Slot *slot = context->slots;
  for (Slot *other = slot; other < context->slots + SLOTS; other++)
    if (other->last_run < slot->last_run) slot = other;
  if (!wait_for_slot(context, slot, diagnostics)) return false;
  context->serving[false] = context->serving[true] = NULL;
  arena_free(slot->arena);
  *slot = (Slot){.arena = slot->arena, .version = context->version, .plan = call->compiled.plan};
  slot->context = context_new(slot->arena, call->compiled.executable, diagnostics);
  return slot->context;
}

// Succeeds without running if there is no build at hand.
static bool try_to_run(void *subject, Diagnostics *diagnostics) {
  Call *call = subject;
  fusec_context *context = call->context;
  if (!check_pointers(call, diagnostics) || (call->compiled.plan && !take_slot(call, diagnostics)))
    return false;
  Slot *slot = serving_slot(context, call->unaligned);
  if (!slot) return true;
  call->ran = true;
  slot->last_run = ++context->runs;
  Arguments arguments = {(void *const *)call->inputs, call->outputs, context->dims, call->stream};
  return context_run(slot->context, &arguments, diagnostics);
}

fusec_error *fusec_run(fusec_context *context, const void *const *inputs, void *const *outputs,
                       void *stream) {
  Call call = {.context = context, .inputs = inputs, .outputs = outputs, .stream = stream};
  fusec_error *error = guarded(&context->arena, try_to_run, &call);
  if (error || call.ran) return error;
  error = program_build(context->program, context->version, context->dims, call.unaligned,
                        &call.compiled);
  if (!error) error = guarded(&context->arena, try_to_run, &call);
  INVARIANT(error || call.ran);
  return error;
}

static bool wait_for_all(void *subject, Diagnostics *diagnostics) {
  fusec_context *context = subject;
  bool sound = true;
  for (int i = 0; i < SLOTS; i++) sound &= wait_for_slot(context, &context->slots[i], diagnostics);
  context->last_wait = context->runs;
  return sound;
}

fusec_error *fusec_wait(fusec_context *context) {
  return guarded(&context->arena, wait_for_all, context);
}

static bool stage(void *subject, Diagnostics *diagnostics) {
  Call *call = subject;
  fusec_context *context = call->context;
  const Device *device = context->program->job.device;
  if (!check_pointers(call, diagnostics) || !wait_for_all(context, diagnostics)) return false;
  for (int i = 0; i < context->input_count + context->output_count; i++) {
    const fusec_port *port = &context->ports[i];
    Staging *staging = &context->staging[i];
    if (!is_touched(port)) continue;
    if (port->bytes > staging->bytes) {
      if (!staging->arena) staging->arena = arena_child(&context->arena);
      arena_free(staging->arena);
      staging->bytes = 0;
      context->staged[i] = device_alloc(staging->arena, device, port->bytes, diagnostics);
      if (!context->staged[i]) return false;
      staging->bytes = port->bytes;
    }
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
