#include "driver/run.h"

#include "runtime/report/report.h"

bool run_has_room(const Device *device, const Compiled *plans, int count, double input_bytes,
                  double host_bytes, Diagnostics *diagnostics) {
  double resident = 0, outputs = 0, workspace = 0;
  for (int i = 0; i < count; i++) {
    const Plan *plan = plans[i].plan;
    resident += plan_resident_bytes(plan, plan->options.dims);
    ARRAY_EACH (buffer, plan->buffers)
      if ((*buffer)->kind == BUFFER_OUTPUT) outputs += planned_bytes(plan, *buffer);
    workspace += (double)expr_value(plan->workspace_bytes, plan->options.dims);
  }
  host_bytes += input_bytes + outputs;
  switch (device_kind(device)) {
  case DEVICE_CPU: return host_has_room(host_bytes + workspace, diagnostics);
  case DEVICE_SIM: host_bytes += resident; break;
  default: break;
  }
  return device_has_room(device, resident, diagnostics) && host_has_room(host_bytes, diagnostics);
}

bool run_once(Arena *arena, const Device *device, Compiled compiled, const Tensor *inputs, Run *run,
              Diagnostics *diagnostics) {
  const Plan *plan = compiled.plan;
  *run = (Run){compiled, .context = context_new(arena, compiled.executable, diagnostics)};
  if (!run->context || !arguments_stage(arena, device, plan, inputs, plan->options.dims,
                                        &run->arguments, diagnostics))
    return false;
  if (device_kind(device) == DEVICE_SIM) {
    run->counters = context_simulate(arena, run->context, &run->arguments, diagnostics);
    if (!run->counters) return false;
  } else if (!context_run(run->context, &run->arguments, diagnostics) ||
             !context_wait(run->context, diagnostics)) {
    return false;
  }
  run->outputs = arguments_fetch(arena, device, plan, &run->arguments, diagnostics);
  return run->outputs;
}
