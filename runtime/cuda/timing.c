// Timing a plan on a GPU: whole, a launch at a time, and its copies to and from the host.
#include <math.h>

#include "runtime/cuda/rotation.h"

// Replayed from a graph, and if `plain` is given, also as plain launches.
static bool time_launches(Arena *arena, Stopwatch *watch, Context *context, Sweep *sweep, int first,
                          int end, Timing *replayed, Timing *plain, Diagnostics *diagnostics) {
  Arena *copies = arena_child(arena);
  TimedWork work;
  bool timed = rotate_launches(copies, context, sweep, first, end, &work, diagnostics) &&
               stopwatch_time(watch, work, true, replayed, diagnostics) &&
               (!plain || stopwatch_time(watch, work, false, plain, diagnostics));
  arena_free(copies);
  return timed;
}

// Workspace is reused within a plan, so a launch repeated out of turn would read what a later one
// left. Each is therefore timed when those before it, and no others, have just run.
static bool time_each_launch(Arena *arena, Stopwatch *watch, Context *context, Sweep *sweep,
                             Timing *timings, Diagnostics *diagnostics) {
  int launches = context->executable->plan->launches.count;
  watch->budget /= launches;
  for (int i = 0; i < launches; i++)
    if (!time_launches(arena, watch, context, sweep, i, i + 1, &timings[i], NULL, diagnostics))
      return false;
  return true;
}

typedef struct {
  const void **inputs;
  void **outputs;
} HostTensors;

typedef struct {
  const Context *context;
  const Arguments *arguments;
  const HostTensors *host;
  CopyDirection direction;
} Transfer;

static bool sample_transfer(void *subject, double *seconds, Diagnostics *diagnostics) {
  const Transfer *transfer = subject;
  const Executable *executable = transfer->context->executable;
  double start = seconds_now();
  ARRAY_EACH (each, executable->plan->buffers) {
    const Buffer *buffer = *each;
    size_t bytes = buffer_bytes(buffer, transfer->context->dims);
    int port = buffer->port;
    bool copied = true;
    if (transfer->direction == COPY_UP && buffer->kind == BUFFER_INPUT &&
        transfer->arguments->inputs[port])
      copied = device_upload(executable->device, transfer->arguments->inputs[port],
                             transfer->host->inputs[port], bytes, diagnostics);
    if (transfer->direction == COPY_DOWN && buffer->kind == BUFFER_OUTPUT)
      copied = device_download(executable->device, transfer->host->outputs[port],
                               transfer->arguments->outputs[port], bytes, diagnostics);
    if (!copied) return false;
  }
  *seconds = executable->device->kind == DEVICE_SIM ? NAN : seconds_now() - start;
  return true;
}

// From and to pageable memory, as a program that calls cudaMemcpy does. The inputs are fetched
// first, so that uploading them changes nothing.
static bool time_transfers(Arena *arena, Context *context, const Arguments *arguments,
                           double budget, PlanTimings *timings, Diagnostics *diagnostics) {
  const Plan *plan = context->executable->plan;
  HostTensors host = {NEW_ARRAY(arena, const void *, plan->graph->inputs.count),
                      NEW_ARRAY(arena, void *, plan->graph->outputs.count)};
  ARRAY_EACH (each, plan->buffers) {
    const Buffer *buffer = *each;
    if (buffer->kind == BUFFER_WORKSPACE) continue;
    size_t bytes = buffer_bytes(buffer, context->dims);
    void *data = host_alloc(arena, bytes, diagnostics);
    if (!data) return false;
    if (buffer->kind == BUFFER_OUTPUT)
      host.outputs[buffer->port] = data;
    else
      host.inputs[buffer->port] = data;
    if (buffer->kind == BUFFER_INPUT && arguments->inputs[buffer->port] &&
        !device_download(context->executable->device, data, arguments->inputs[buffer->port], bytes,
                         diagnostics))
      return false;
  }
  Transfer up = {context, arguments, &host, COPY_UP}, down = {context, arguments, &host, COPY_DOWN};
  return timing_collect(sample_transfer, &up, budget, &timings->upload, diagnostics) &&
         timing_collect(sample_transfer, &down, budget, &timings->download, diagnostics);
}

bool cuda_time(Arena *arena, Context *context, const Arguments *arguments, TimingOptions options,
               PlanTimings *timings, Diagnostics *diagnostics) {
  int launches = context->executable->plan->launches.count;
  Sweep sweep;
  Stopwatch watch;
  timings->method = "CUDA graph replay with a cold L2";
  if (!sweep_init(arena, &sweep, context, diagnostics) ||
      !stopwatch_init(arena, &watch, gpu_of(context), options.seconds, diagnostics) ||
      !time_launches(arena, &watch, context, &sweep, 0, launches, &timings->whole,
                     options.whole_only ? NULL : &timings->plain, diagnostics))
    return false;
  return options.whole_only ||
         (time_each_launch(arena, &watch, context, &sweep, timings->launches, diagnostics) &&
          time_transfers(arena, context, arguments, options.seconds / 2, timings, diagnostics));
}
