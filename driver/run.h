// One run of a compiled plan on the host's tensors, from upload to download.
#ifndef FUSEC_DRIVER_RUN_H
#define FUSEC_DRIVER_RUN_H

#include "driver/compile.h"
#include "runtime/timing.h"

// The context and its arguments stay ready, for timing.
typedef struct {
  Compiled compiled;
  Context *context;
  Arguments arguments;
  const Tensor *outputs;
  const FusecSimCounters *counters; // On the simulator, for each launch.
} Run;

// Whether the plans can all be resident at once, with `host_bytes` of the caller's beside them.
bool run_has_room(const Device *device, const Compiled *plans, int count, double input_bytes,
                  double host_bytes, Diagnostics *diagnostics);

bool run_once(Arena *arena, const Device *device, Compiled compiled, const Tensor *inputs, Run *run,
              Diagnostics *diagnostics);

#endif
