// A device's ceilings. Measuring them takes half a second, so they are kept for up to an hour.
#ifndef FUSEC_DRIVER_RATES_H
#define FUSEC_DRIVER_RATES_H

#include "runtime/device.h"

// A benchmark asks for `fresh` ones, so that its times and its ceilings see the same machine.
bool device_rates(Arena *arena, const Device *device, bool fresh, Target *rates,
                  Diagnostics *diagnostics);

#endif
