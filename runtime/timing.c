// From samples to a figure. Interruptions only ever add time, so the summary is the median and the
// interquartile range, which a few slow samples cannot move.
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "runtime/backend.h"

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static double quantile(const double *sorted, int count, double share) {
  double place = share * (count - 1);
  int below = (int)place, above = below + (below + 1 < count);
  return sorted[below] + (place - below) * (sorted[above] - sorted[below]);
}

Timing timing_of(double *samples, int count) {
  qsort(samples, (size_t)count, sizeof *samples, ascending);
  double median = quantile(samples, count, 0.5);
  double range = quantile(samples, count, 0.75) - quantile(samples, count, 0.25);
  return (Timing){median, median > 0 ? range / median : 0, count};
}

bool timing_collect(Sampler *sample, void *subject, double budget, Timing *timing,
                    Diagnostics *diagnostics) {
  double samples[MOST_SAMPLES];
  *timing = (Timing){0};
  if (!sample(subject, &samples[0], diagnostics)) return false;
  if (isnan(samples[0])) return true;
  int count = 0;
  for (double end = seconds_now() + budget;
       count < FEWEST_SAMPLES || (count < MOST_SAMPLES && seconds_now() < end); count++)
    if (!sample(subject, &samples[count], diagnostics)) return false;
  *timing = timing_of(samples, count);
  return true;
}

bool context_time(Arena *arena, Context *context, const Arguments *arguments, TimingOptions options,
                  PlanTimings *timings, Diagnostics *diagnostics) {
  const Executable *executable = context->executable;
  if (options.seconds <= 0) options.seconds = 0.25;
  *timings = (PlanTimings){0};
  if (!options.whole_only)
    timings->launches = NEW_ARRAY(arena, Timing, executable->plan->launches.count);
  if (!context_run(context, arguments, diagnostics) || !context_wait(context, diagnostics))
    return false;
  Arena *scratch = arena_child(arena);
  // What is planned in place is timed so, which may leave it with the sums of many runs.
  const Plan *plan = executable->plan;
  void **inputs = NEW_ARRAY(scratch, void *, plan->graph->inputs.count);
  for (int port = 0; port < plan->graph->inputs.count; port++)
    inputs[port] = arguments->inputs[port];
  Arguments timed_with = *arguments;
  for (int port = 0; port < plan->graph->outputs.count; port++) {
    if (!plan->updated_inputs[port]) continue;
    inputs[plan->updated_inputs[port]->port] = arguments->outputs[port];
    timed_with.inputs = inputs;
  }
  bool timed = executable->device->backend->time(scratch, context, &timed_with, options, timings,
                                                 diagnostics);
  if (timed && timed_with.inputs == inputs)
    timed = context_run(context, arguments, diagnostics) && context_wait(context, diagnostics);
  arena_free(scratch);
  return timed;
}

bool device_measure(const Device *device, Target *measured, Diagnostics *diagnostics) {
  *measured = device->target;
  Arena *scratch = arena_child(diagnostics->arena);
  bool done = device->backend->measure(scratch, device, measured, diagnostics);
  arena_free(scratch);
  return done;
}
