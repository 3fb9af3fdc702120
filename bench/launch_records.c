#include "bench/launch_records.h"

#include <math.h>

#include "passes/cost/cpu.h"

void record_launches(Arena *arena, const Run *run, const Target *rates, double best,
                     const char *name, FILE *file) {
  const double seconds = 0.003;
  const Plan *plan = run->compiled.plan;
  PlanTimings timings;
  if (!context_time(arena, run->context, &run->arguments, (TimingOptions){seconds}, &timings,
                    &(Diagnostics){.arena = arena}))
    return;
  Planner planner = {.drafts = arena, .algebra = plan->graph->algebra, .options = &plan->options};
  for (int i = 0; i < plan->launches.count; i++) {
    const Launch *launch = &plan->launches.items[i];
    if (!launch->kernel) continue;
    CpuCounts total = {{0}};
    ARRAY_EACH (part, launch->kernel->parts) {
      CpuCounts counts = count_cpu_operations(&planner, part);
      for (int k = 0; k < CPU_OPERATIONS; k++) total.of[k] += counts.of[k];
    }
    Cost moving = launch->cost;
    moving.instructions = moving.flops = 0;
    double unit = 2 * rates->cpu.lanes / rates->f32_flops_per_second;
    fprintf(file, "%s:%s %d %g %g", name, launch->name, rates->cpu.lanes,
            timings.launches[i].seconds * fmin(1, best / timings.whole.seconds) / unit,
            (predict(rates, &moving).seconds - rates->launch_seconds) / unit);
    for (int k = 0; k < CPU_OPERATIONS; k++) fprintf(file, " %g", total.of[k]);
    fputc('\n', file);
  }
}
