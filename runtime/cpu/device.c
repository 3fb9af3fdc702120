// The CPU as a device. A launch is one parallel region in which each thread starts on its own
// range of tasks, or a plain call if waking the threads would take longer than they would save.
#include <math.h>
#include <string.h>

#include "runtime/cpu/cpu.h"
#include "runtime/fork.h"
#include "runtime/threads.h"

enum { MOST_THREADS = 1024 };

typedef struct {
  CpuKernel **kernels; // By launch.
  const Blas *blas;
} Loaded;

typedef struct {
  int *threads;  // By launch.
  bool *is_long; // Likewise. It is worth balancing, and even starting new threads.
  size_t scratch_stride;
} Team;

static void *allocate(Arena *arena, const Device *device, size_t bytes, Diagnostics *diagnostics) {
  (void)device;
  return host_alloc(arena, bytes, diagnostics);
}

static bool has_room(const Device *device, double bytes, Diagnostics *diagnostics) {
  (void)device;
  return host_has_room(bytes, diagnostics);
}

static bool transfer(const Device *device, CopyDirection direction, void *to, const void *from,
                     size_t bytes, Diagnostics *diagnostics) {
  (void)device, (void)direction, (void)diagnostics;
  memmove(to, from, bytes);
  return true;
}

static bool fill(Context *context, void *to, const void *from, size_t bytes,
                 Diagnostics *diagnostics) {
  (void)context, (void)diagnostics;
  if (from)
    memcpy(to, from, bytes);
  else
    memset(to, 0, bytes);
  return true;
}

static bool load(Arena *arena, Executable *executable, const Code *code, Diagnostics *diagnostics) {
  const Plan *plan = executable->plan;
  Loaded *loaded = NEW(arena, Loaded);
  executable->own = loaded;
  loaded->kernels = NEW_ARRAY(arena, CpuKernel *, plan->launches.count);
  void **libraries = cpu_compile(arena, executable->device->own, code, diagnostics);
  if (!libraries) return false;
  for (int i = 0; i < plan->launches.count; i++) {
    const Launch *launch = &plan->launches.items[i];
    if (launch->matmul) {
      if (!loaded->blas) loaded->blas = blas_open(arena, diagnostics);
      if (!loaded->blas) return false;
    } else {
      loaded->kernels[i] =
          cpu_kernel_named(libraries[piece_of(code, i)], launch->name, diagnostics);
      if (!loaded->kernels[i]) return false;
    }
  }
  return true;
}

static void attach(Context *context) {
  Team *team = NEW(context->arena, Team);
  team->threads = NEW_ARRAY(context->arena, int, context->executable->plan->launches.count);
  team->is_long = NEW_ARRAY(context->arena, bool, context->executable->plan->launches.count);
  context->own = team;
}

// About how long one core would take, working from its cache. The launch's cost is for the dims
// that were planned for, and is taken to grow with its operands.
static double seconds_alone(const Context *context, int index) {
  const double bytes_per_second = 40e9, vectors_per_second = 6e9;
  const Executable *executable = context->executable;
  const Cost *cost = &executable->plan->launches.items[index].cost;
  double planned = launch_footprint(executable, index, executable->plan->options.dims);
  double footprint = launch_footprint(executable, index, context->dims);
  double vectors = fmax(cost->instructions, cost->flops / 2) / executable->device->target.cpu.lanes;
  return fmax(footprint / bytes_per_second,
              planned > 0 ? footprint / planned * vectors / vectors_per_second : 0);
}

static size_t resize(Context *context) {
  const Plan *plan = context->executable->plan;
  Team *team = context->own;
  // A launch gets all the threads or one, because libgomp ends those that a smaller team leaves
  // out.
  int all = context->executable->device->target.cpu.threads, most = 1;
  double worth_sharing = 4e-6 + 0.2e-6 * all, long_seconds = 100e-6 * all;
  int64_t scratch = 0;
  for (int i = 0; i < plan->launches.count; i++) {
    const Launch *launch = &plan->launches.items[i];
    bool divisible = launch->matmul || context->blocks[i] > 1;
    double seconds =
        context->executable->device->shares_all_work ? INFINITY : seconds_alone(context, i);
    team->threads[i] = divisible && seconds > worth_sharing ? all : 1;
    team->is_long[i] = seconds > long_seconds;
    int64_t wanted = launch->scratch_bytes ? expr_value(launch->scratch_bytes, context->dims) : 0;
    if (wanted > scratch) scratch = wanted;
    // Only the first threads have work when the tasks are few.
    int busy = context->blocks[i] < team->threads[i] ? (int)context->blocks[i] : team->threads[i];
    if (wanted && busy > most) most = busy;
  }
  // A line's gap keeps one thread's prefetches out of the next one's scratch.
  team->scratch_stride = scratch ? ((size_t)scratch / CACHE_LINE + 2) * CACHE_LINE : 0;
  return scratch ? team->scratch_stride * (size_t)most : CACHE_LINE;
}

static void call_range(void *job, int thread, int64_t first, int64_t end) {
  const Call *call = job;
  call->kernel(call->buffers, call->dims, call->scratch + call->scratch_stride * (size_t)thread,
               first, end);
}

void cpu_call(Call *call, int64_t tasks, int threads) {
  if (threads > 1)
    parallel_ranges(threads, tasks, call_range, call);
  else if (tasks > 0)
    call_range(call, 0, 0, tasks);
}

bool cpu_launch(Context *context, int launch, Diagnostics *diagnostics) {
  const Executable *executable = context->executable;
  const Loaded *loaded = executable->own;
  const Team *team = context->own;
  int threads = team->threads[launch];
  if (threads > 1 && !team->is_long[launch] && is_forked_thread()) threads = 1;
  if (loaded->kernels[launch]) {
    Call call = {loaded->kernels[launch], &context->addresses[executable->first_slot[launch]],
                 context->dims, context->scratch.data, team->scratch_stride};
    if (team->is_long[launch] && threads > 1 && context->blocks[launch] > threads)
      parallel_balanced(threads, context->blocks[launch], call_range, &call);
    else
      cpu_call(&call, context->blocks[launch], threads);
    return true;
  }
  Product product;
  if (!product_bind(context, launch, &product, diagnostics)) return false;
  if (product.batch) blas_multiply(loaded->blas, &product, threads);
  return true;
}

static bool submit(Context *context, Diagnostics *diagnostics) {
  for (int i = 0; i < context->executable->plan->launches.count; i++)
    if (!cpu_launch(context, i, diagnostics)) return false;
  return true;
}

static bool finish(Context *context, Diagnostics *diagnostics) {
  (void)context, (void)diagnostics;
  return true;
}

static const Backend backend = {
    .alloc = allocate,
    .has_room = has_room,
    .transfer = transfer,
    .measure = cpu_measure,
    .load = load,
    .attach = attach,
    .resize = resize,
    .fill = fill,
    .submit = submit,
    .replay = submit,
    .finish = finish,
    .time = cpu_time,
};

Device *cpu_open(Arena *arena, DeviceOptions options, Diagnostics *diagnostics) {
  const Host *host = host_describe(arena, diagnostics);
  if (!host) return NULL;
  Device *device = NEW(arena, Device);
  *device = (Device){&backend, DEVICE_CPU, host->name, host->target, host, options.shares_all_work};
  int threads = options.threads > 0 ? options.threads : default_threads();
  device->target.cpu.threads = threads < MOST_THREADS ? threads : MOST_THREADS;
  return device;
}

void cpu_survey(Arena *arena, Findings *findings) {
  Diagnostics attempt = {.arena = arena};
  const Device *cpu = cpu_open(arena, (DeviceOptions){0}, &attempt);
  const char *detail = cpu ? arena_format(arena, "%s, %d threads, %d-bit vectors", cpu->name,
                                          cpu->target.cpu.threads, 32 * cpu->target.cpu.lanes)
                           : NULL;
  record_finding(arena, findings, "cpu", true, detail, &attempt);

  attempt = (Diagnostics){.arena = arena};
  Words compiler = find_compiler(arena, &attempt);
  record_finding(arena, findings, "cc", false, compiler.count ? compiler.items[0] : NULL, &attempt);

  attempt = (Diagnostics){.arena = arena};
  const Blas *blas = blas_open(arena, &attempt);
  record_finding(arena, findings, "cblas", false, blas ? blas_path(blas) : NULL, &attempt);
}
