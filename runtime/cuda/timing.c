// Timing a plan on a GPU. The runs rotate through copies of their buffers that add up to three
// times the L2, so each finds its data in memory; where that would take too many copies, the L2 is
// swept before each sample. The simulator does the same at the smallest size.
#include <math.h>

#include "runtime/cuda/stopwatch.h"

enum { L2_MULTIPLE = 3, MOST_COPIES = 256, MOST_GRAPH_NODES = 4096 };

typedef struct {
  const void **inputs;
  void **outputs;
  char *workspace;
} Copy;

typedef struct {
  Context *context;
  Copy *copies; // The first is the caller's own buffers.
  int count, rounds;
  int first, end; // The launches to run.
  char *sweep;
  size_t cold_bytes;
} Rotation;

static bool submit_rotation(void *subject, CUstream stream, Diagnostics *diagnostics) {
  const Rotation *rotation = subject;
  for (int round = 0; round < rotation->rounds; round++) {
    const Copy *copy = &rotation->copies[round % rotation->count];
    context_point(rotation->context, copy->inputs, copy->outputs, copy->workspace);
    if (!gpu_launch(rotation->context, rotation->first, rotation->end, stream, diagnostics))
      return false;
  }
  return true;
}

// Only the inputs are copied. The first run fills in the rest.
static bool make_copy(Arena *arena, Context *context, const Arguments *arguments, Copy *copy,
                      Diagnostics *diagnostics) {
  const Device *device = context->executable->device;
  const Plan *plan = context->executable->plan;
  copy->inputs = NEW_ARRAY(arena, const void *, plan->graph->inputs.count);
  copy->outputs = NEW_ARRAY(arena, void *, plan->graph->outputs.count);
  copy->workspace = device_alloc(arena, device, context->workspace.bytes, diagnostics);
  if (!copy->workspace) return false;
  ARRAY_EACH (each, plan->buffers) {
    const Buffer *buffer = *each;
    if (buffer->kind == BUFFER_WORKSPACE) continue;
    size_t bytes = buffer_bytes(buffer, context->dims);
    void *data = device_alloc(arena, device, bytes, diagnostics);
    if (!data) return false;
    if (buffer->kind == BUFFER_OUTPUT) {
      copy->outputs[buffer->port] = data;
      continue;
    }
    copy->inputs[buffer->port] = data;
    const void *original = arguments->inputs[buffer->port];
    if (bytes && original && !device->backend->fill(context, data, original, bytes, diagnostics))
      return false;
  }
  return true;
}

static bool rotation_init(Arena *arena, Rotation *rotation, Context *context,
                          const Arguments *arguments, Diagnostics *diagnostics) {
  const Device *device = context->executable->device;
  const Plan *plan = context->executable->plan;
  bool simulated = device->kind == DEVICE_SIM;
  double cold_bytes = simulated ? 4096 : L2_MULTIPLE * (double)device->target.gpu.l2_bytes;
  double most = fmin(MOST_COPIES, fmax(1, MOST_GRAPH_NODES / (plan->launches.count + 1.0)));
  int count = (int)fmin(ceil(cold_bytes / (plan_resident_bytes(plan, context->dims) + 1)),
                        simulated ? 2 : most);
  *rotation = (Rotation){.context = context,
                         .copies = NEW_ARRAY(arena, Copy, count),
                         .count = count,
                         .rounds = simulated ? count : (FEWEST_ROUNDS + count - 1) / count * count,
                         .cold_bytes = (size_t)cold_bytes};
  rotation->copies[0] = (Copy){(const void **)arguments->inputs, (void **)arguments->outputs,
                               context->workspace.data};
  for (int i = 1; i < count; i++)
    if (!make_copy(arena, context, arguments, &rotation->copies[i], diagnostics)) return false;
  rotation->sweep = device_alloc(arena, device, rotation->cold_bytes, diagnostics);
  return rotation->sweep &&
         device->backend->fill(context, rotation->sweep, NULL, rotation->cold_bytes, diagnostics) &&
         device->backend->finish(context, diagnostics);
}

static bool time_launches(Stopwatch *watch, Rotation *rotation, int first, int end, bool as_graph,
                          Timing *timing, Diagnostics *diagnostics) {
  const Context *context = rotation->context;
  double bytes = end - first == 1 ? launch_footprint(context->executable, first, context->dims)
                                  : plan_resident_bytes(context->executable->plan, context->dims);
  rotation->first = first;
  rotation->end = end;
  watch->submit = submit_rotation;
  watch->subject = rotation;
  watch->rounds = rotation->rounds;
  watch->sweep =
      bytes * rotation->count < 0.9 * (double)rotation->cold_bytes ? rotation->sweep : NULL;
  watch->sweep_bytes = rotation->cold_bytes;
  return stopwatch_time(watch, as_graph, timing, diagnostics);
}

// Workspace is reused within a plan, so a launch repeated out of turn would read what a later one
// left. Each is therefore timed when those before it, and no others, have just run.
static bool time_each_launch(Stopwatch *watch, Rotation *rotation, Timing *timings,
                             Diagnostics *diagnostics) {
  int launches = rotation->context->executable->plan->launches.count;
  watch->budget /= launches;
  for (int i = 0; i < launches; i++)
    if (!time_launches(watch, rotation, i, i + 1, true, &timings[i], diagnostics)) return false;
  return true;
}

typedef struct {
  const Context *context;
  const Arguments *arguments;
  const Copy *host;
  Direction direction;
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
  Copy host = {NEW_ARRAY(arena, const void *, plan->graph->inputs.count),
               NEW_ARRAY(arena, void *, plan->graph->outputs.count), NULL};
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
  Rotation rotation;
  Stopwatch watch;
  timings->method = "CUDA graph replay with a cold L2";
  if (!rotation_init(arena, &rotation, context, arguments, diagnostics) ||
      !stopwatch_init(arena, &watch, gpu_of(context), options.seconds, diagnostics) ||
      !time_launches(&watch, &rotation, 0, launches, true, &timings->whole, diagnostics))
    return false;
  return options.whole_only ||
         (time_launches(&watch, &rotation, 0, launches, false, &timings->plain, diagnostics) &&
          time_each_launch(&watch, &rotation, timings->launches, diagnostics) &&
          time_transfers(arena, context, arguments, options.seconds / 2, timings, diagnostics));
}
