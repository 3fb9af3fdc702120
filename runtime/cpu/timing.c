// Timing on the CPU: a plan over and over on the same buffers, and probes for the ceilings.
#include <math.h>
#include <string.h>
#include <time.h>

#include "runtime/cpu/cpu.h"
#include "runtime/threads.h"

// Long enough that reading the clock does not show.
static const double SHORTEST_SAMPLE = 50e-6;

typedef struct {
  Context *context;
  const Arguments *arguments;
  int repeats;
} Runs;

static bool sample_runs(void *subject, double *seconds, Diagnostics *diagnostics) {
  const Runs *runs = subject;
  double start = seconds_now();
  for (int i = 0; i < runs->repeats; i++)
    if (!context_run(runs->context, runs->arguments, diagnostics)) return false;
  *seconds = (seconds_now() - start) / runs->repeats;
  return true;
}

// Each launch is timed in its place in a whole run, so that it finds the caches as it would there.
static bool time_launches(Arena *arena, Context *context, int runs, Timing *timings,
                          Diagnostics *diagnostics) {
  int launches = context->executable->plan->launches.count;
  double *samples = NEW_ARRAY(arena, double, (size_t)launches *runs);
  for (int run = 0; run < runs; run++) {
    double start = seconds_now();
    for (int i = 0; i < launches; i++) {
      if (!cpu_launch(context, i, diagnostics)) return false;
      double end = seconds_now();
      samples[(size_t)i * runs + run] = end - start;
      start = end;
    }
  }
  for (int i = 0; i < launches; i++) timings[i] = timing_of(&samples[(size_t)i * runs], runs);
  return true;
}

bool cpu_time(Arena *arena, Context *context, const Arguments *arguments, TimingOptions options,
              PlanTimings *timings, Diagnostics *diagnostics) {
  Runs runs = {context, arguments, 1};
  for (double seconds;; runs.repeats *= 2) {
    if (!sample_runs(&runs, &seconds, diagnostics)) return false;
    if (seconds * runs.repeats >= SHORTEST_SAMPLE) break;
  }
  timings->method = "repeated runs over the same buffers";
  if (!timing_collect(sample_runs, &runs, options.seconds, &timings->whole, diagnostics))
    return false;
  if (options.whole_only) return true;
  if (context->executable->plan->launches.count > 1)
    return time_launches(arena, context, timings->whole.samples, timings->launches, diagnostics);
  if (context->executable->plan->launches.count == 1) timings->launches[0] = timings->whole;
  return true;
}

extern const char cpu_probes_text[];

enum { TASK_BYTES = 4096, ROUNDS = 100000, CHAINS = 12, SCRATCH_STRIDE = 256 };

typedef struct {
  void *library;
  Call call;
  int threads;
  double *busy; // By thread.
  Diagnostics *diagnostics;
} Prober;

static double thread_seconds(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

enum { BUSY_REPEATS = 4 };

static void run_and_note_time(void *job, int thread, int64_t first, int64_t end) {
  Prober *prober = job;
  const Call *call = &prober->call;
  double start = thread_seconds();
  for (int i = 0; i < BUSY_REPEATS; i++)
    call->kernel(call->buffers, NULL, call->scratch + call->scratch_stride * (size_t)thread, first,
                 end);
  prober->busy[thread] = (thread_seconds() - start) / BUSY_REPEATS;
}

// The longest that any thread spent on its core. On a busy machine, a short probe would otherwise
// time little but the wait for a thread that had lost its turn.
static double time_on_cores(Prober *prober, int64_t tasks) {
  parallel_ranges(prober->threads, tasks, run_and_note_time, prober);
  double longest = 0;
  for (int i = 0; i < prober->threads; i++) longest = fmax(longest, prober->busy[i]);
  return longest;
}

static double time_on_clock(Prober *prober, int64_t tasks) {
  double start = seconds_now();
  cpu_call(&prober->call, tasks, prober->threads);
  return seconds_now() - start;
}

// A ceiling is the best of several tries. NaN if the probe is missing.
static double shortest(Prober *prober, double (*time)(Prober *, int64_t), const char *name,
                       int64_t tasks) {
  const double budget = 0.04;
  prober->call.kernel = cpu_kernel_named(prober->library, name, prober->diagnostics);
  double best = NAN, end = seconds_now() + budget;
  for (int try = 0; prober->call.kernel && (try < FEWEST_SAMPLES || seconds_now() < end); try++)
    best = fmin(best, time(prober, tasks));
  return best;
}

static void *load_probes(Arena *arena, const Device *device, Diagnostics *diagnostics) {
  const char *flags[] = {"-O2",
                         "-ffp-contract=fast",
                         arena_format(arena, "-DVECTOR_BYTES=%d", 4 * device->target.cpu.lanes),
                         arena_format(arena, "-DTASK_BYTES=%d", TASK_BYTES),
                         arena_format(arena, "-DROUNDS=%d", ROUNDS),
                         arena_format(arena, "-DCHAINS=%d", CHAINS),
                         NULL};
  Code code = {&(Piece){.text = cpu_probes_text}, 1, flags};
  void **libraries = cpu_compile(arena, device->own, &code, diagnostics);
  return libraries ? libraries[0] : NULL;
}

bool cpu_measure(Arena *arena, const Device *device, Target *measured, Diagnostics *diagnostics) {
  CpuTraits *cpu = &measured->cpu;
  // Far past the caches, of which a large machine has one for every few cores.
  double past_caches = (double)cpu->last_cache_bytes * fmax(4, cpu->threads / 2.0);
  int64_t tasks = (int64_t)fmin(fmax(past_caches, 128 << 20), 1 << 30) / TASK_BYTES;
  // Well past the private caches, and no further, since other programs share the last one.
  double in_last_cache = fmin((double)cpu->last_cache_bytes / 4,
                              fmax(4 << 20, 4.0 * (double)cpu->l2_bytes * cpu->threads));
  int64_t cached_tasks = (int64_t)fmin(in_last_cache, 16 << 20) / TASK_BYTES;
  size_t bytes = (size_t)tasks * TASK_BYTES;

  void *buffers[2];
  Prober prober = {load_probes(arena, device, diagnostics),
                   {.buffers = buffers, .scratch_stride = SCRATCH_STRIDE},
                   cpu->threads,
                   NEW_ARRAY(arena, double, cpu->threads),
                   diagnostics};
  if (!prober.library) return false;
  for (int i = 0; i < COUNT_OF(buffers); i++) {
    buffers[i] = host_alloc(arena, bytes, diagnostics);
    if (!buffers[i]) return false;
  }
  memset(buffers[0], 1, bytes);
  size_t scratch_bytes = (size_t)cpu->threads * SCRATCH_STRIDE;
  prober.call.scratch = host_alloc(arena, scratch_bytes, diagnostics);
  if (!prober.call.scratch) return false;

  int errors = diagnostics->errors;
  double flops = 2.0 * CHAINS * ROUNDS * cpu->lanes * cpu->threads;
  measured->f32_flops_per_second =
      flops / shortest(&prober, time_on_cores, "probe_f32", cpu->threads);
  memset(prober.call.scratch, 0, scratch_bytes);
  measured->f64_flops_per_second =
      flops / 2 / shortest(&prober, time_on_cores, "probe_f64", cpu->threads);
  measured->tensor_flops_per_second = measured->f32_flops_per_second;
  cpu->read_bytes_per_second =
      (double)bytes / shortest(&prober, time_on_clock, "probe_read", tasks);
  cpu->write_bytes_per_second =
      (double)bytes / shortest(&prober, time_on_clock, "probe_write", tasks);
  static const struct {
    const char *name;
    double buffers_moved;
  } copies[] = {{"probe_copy", 2}, {"probe_copy_two_streams", 2}, {"probe_copy_two_sources", 1.5}};
  measured->bytes_per_second = fmax(cpu->read_bytes_per_second, cpu->write_bytes_per_second);
  for (int i = 0; i < COUNT_OF(copies); i++)
    measured->bytes_per_second = fmax(measured->bytes_per_second,
                                      copies[i].buffers_moved * (double)bytes /
                                          shortest(&prober, time_on_clock, copies[i].name, tasks));
  measured->copy_efficiency = 1;
  cpu->rated_threads = cpu->threads;
  cpu->cache_bytes_per_second = 2.0 * (double)cached_tasks * TASK_BYTES /
                                shortest(&prober, time_on_cores, "probe_cached_copy", cached_tasks);
  // Any longer, and the threads were taking turns on one core, which is no fact about the machine.
  const double longest_launch = 20e-6;
  measured->launch_seconds =
      fmin(longest_launch, shortest(&prober, time_on_clock, "probe_nothing", cpu->threads));
  return diagnostics->errors == errors;
}
