// Moving a whole run's tensors between the host and a device.
#include "runtime/backend.h"

double plan_resident_bytes(const Plan *plan, const int64_t *dims) {
  if (!dims) dims = plan->options.dims;
  double bytes = (double)expr_value(plan->workspace_bytes, dims);
  ARRAY_EACH (buffer, plan->buffers)
    if ((*buffer)->kind != BUFFER_WORKSPACE) bytes += (double)buffer_bytes(*buffer, dims);
  return bytes;
}

static bool usable_in_place(const Device *device, const Tensor *tensor) {
  return device->kind == DEVICE_CPU && (uintptr_t)tensor->data % 16 == 0;
}

bool arguments_stage(Arena *arena, const Device *device, const Plan *plan, const Tensor *inputs,
                     const int64_t *dims, Arguments *arguments, Diagnostics *diagnostics) {
  const Graph *graph = plan->graph;
  if (!dims) dims = plan->options.dims;
  void **staged = NEW_ARRAY(arena, void *, graph->inputs.count);
  void **outputs = NEW_ARRAY(arena, void *, graph->outputs.count);
  *arguments = (Arguments){.inputs = staged, .outputs = outputs, .dims = dims};

  double needed = plan_resident_bytes(plan, dims);
  ARRAY_EACH (buffer, plan->buffers)
    if ((*buffer)->kind == BUFFER_INPUT && usable_in_place(device, &inputs[(*buffer)->port]))
      needed -= (double)buffer_bytes(*buffer, dims);
  if (!device_has_room(device, needed, diagnostics)) return false;

  for (int port = 0; port < graph->inputs.count; port++) {
    const Tensor *input = &inputs[port];
    staged[port] = input->data;
    if (!input->data || usable_in_place(device, input)) continue;
    staged[port] = device_alloc(arena, device, tensor_bytes(input), diagnostics);
    if (!staged[port] ||
        !device_upload(device, staged[port], input->data, tensor_bytes(input), diagnostics))
      return false;
  }
  for (int port = 0; port < graph->outputs.count; port++) {
    Tensor output = tensor_like(graph->outputs.items[port].node, dims);
    outputs[port] = device_alloc(arena, device, tensor_bytes(&output), diagnostics);
    if (!outputs[port]) return false;
  }
  return true;
}

Tensor *arguments_fetch(Arena *arena, const Device *device, const Plan *plan,
                        const Arguments *arguments, Diagnostics *diagnostics) {
  const Graph *graph = plan->graph;
  const int64_t *dims = arguments->dims ? arguments->dims : plan->options.dims;
  Tensor *outputs = NEW_ARRAY(arena, Tensor, graph->outputs.count);
  for (int port = 0; port < graph->outputs.count; port++) {
    Tensor *output = &outputs[port];
    *output = tensor_like(graph->outputs.items[port].node, dims);
    output->data = arguments->outputs[port];
    if (device->kind == DEVICE_CPU) continue;
    output->data = host_alloc(arena, tensor_bytes(output), diagnostics);
    if (!output->data || !device_download(device, output->data, arguments->outputs[port],
                                          tensor_bytes(output), diagnostics))
      return NULL;
  }
  return outputs;
}
