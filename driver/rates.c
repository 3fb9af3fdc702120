#include "driver/rates.h"

#include <string.h>

#include "runtime/cache.h"
#include "runtime/timing.h"

bool device_rates(Arena *arena, const Device *device, bool fresh, Target *rates,
                  Diagnostics *diagnostics) {
  const Target *typical = device_target(device);
  *rates = *typical;
  if (device_kind(device) == DEVICE_SIM) return true;

  CacheKey key = cache_mix_string(
      (CacheKey){0}, arena_format(arena, "rates " FUSEC_VERSION " %s %d %d %d", device_name(device),
                                  typical->cpu.threads, typical->cpu.lanes, typical->gpu.sm_count));
  Blob kept = fresh ? (Blob){0} : cache_get(arena, key);
  if (kept.bytes == sizeof *rates) {
    memcpy(rates, kept.data, sizeof *rates);
    rates->name = typical->name;
    return true;
  }
  if (!device_measure(device, rates, diagnostics)) return false;
  cache_put(arena, key, (Blob){(const char *)rates, sizeof *rates});
  return true;
}
