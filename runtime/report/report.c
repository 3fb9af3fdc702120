#include "runtime/report/report.h"

#include <math.h>
#include <stdlib.h>

PlanReport plan_report(Arena *arena, const Plan *plan, const Target *rates) {
  PlanReport report = {.plan = plan};
  ARRAY_EACH (launch, plan->launches) {
    KernelReport kernel = {launch, launch->cost.bytes_read + launch->cost.bytes_written,
                           .predicted = predict(rates, &launch->cost)};
    report.bytes += kernel.bytes;
    report.flops += launch->cost.flops;
    report.predicted_seconds += kernel.predicted.seconds;
    ARRAY_PUSH(arena, report.kernels, kernel);
  }
  return report;
}

Bound plan_bound(const PlanReport *plan) {
  double seconds[BOUND_LAUNCH + 1] = {0};
  ARRAY_EACH (kernel, plan->kernels) seconds[kernel->predicted.bound] += kernel->predicted.seconds;
  Bound longest = BOUND_LAUNCH;
  for (Bound bound = 0; bound < BOUND_LAUNCH; bound++)
    if (seconds[bound] > seconds[longest]) longest = bound;
  return longest;
}

double plan_ceiling(const PlanReport *plan, const Target *target) {
  double most = 0, ceiling = target->f32_flops_per_second;
  ARRAY_EACH (kernel, plan->kernels)
    if (kernel->launch->cost.flops > most) {
      most = kernel->launch->cost.flops;
      ceiling = kernel->predicted.flops_per_second;
    }
  return ceiling;
}

Shares outside_matmuls(const PlanReport *plan) {
  Shares outside = {0}, whole = {0};
  ARRAY_EACH (kernel, plan->kernels) {
    double seconds =
        plan->measured.whole.samples ? kernel->measured.seconds : kernel->predicted.seconds;
    whole.flops += kernel->launch->cost.flops;
    whole.seconds += seconds;
    if (kernel->launch->matmul) continue;
    outside.flops += kernel->launch->cost.flops;
    outside.seconds += seconds;
  }
  return (Shares){whole.flops > 0 ? outside.flops / whole.flops : 1,
                  whole.seconds > 0 ? outside.seconds / whole.seconds : 1};
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

Lines launch_lines(Arena *arena, const Launch *launch) {
  Lines lines = {0};
  ARRAY_EACH (origin, launch->operators)
    if ((*origin)->span.source) ARRAY_PUSH(arena, lines, span_line((*origin)->span));
  if (lines.count == 0) return lines;
  qsort(lines.items, (size_t)lines.count, sizeof(int), ascending);
  int distinct = 1;
  ARRAY_EACH (line, lines)
    if (*line != lines.items[distinct - 1]) lines.items[distinct++] = *line;
  lines.count = distinct;
  return lines;
}

const Lines *kernels_by_line(Arena *arena, const Plan *plan) {
  Lines *kernels = NEW_ARRAY(arena, Lines, plan->graph->source->line_starts.count + 1);
  for (int i = 0; i < plan->launches.count; i++) {
    Lines lines = launch_lines(arena, &plan->launches.items[i]);
    ARRAY_EACH (line, lines) ARRAY_PUSH(arena, kernels[*line], i + 1);
  }
  return kernels;
}

bool report_passed(const Report *report) {
  ARRAY_EACH (comparison, report->comparisons)
    if (comparison->wrong) return false;
  return true;
}

static bool timings_agree(const PlanReport *plan) {
  const double most_apart = 1.5;
  double first = plan->measured.whole.seconds, second = plan->repeated.seconds;
  return !plan->repeated.samples || fmax(first, second) <= most_apart * fmin(first, second);
}

bool report_is_steady(const Report *report) {
  return timings_agree(&report->unfused) && timings_agree(&report->fused);
}

const char *bound_name(Bound bound) {
  return (const char *[]){"memory", "compute", "instructions", "launch"}[bound];
}

const char *fuse_name(FuseLevel level) {
  return (const char *[]){"none", "pointwise", "full"}[level];
}
