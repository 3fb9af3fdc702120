#include "driver/rates.h"

#include <string.h>
#include <time.h>

#include "runtime/cache.h"
#include "runtime/report/words.h"

// An empty launch takes microseconds, unless it waits for a turn on a core.
static const double CONTENDED_LAUNCH_SECONDS = 2e-4;

bool device_rates(Arena *arena, const Device *device, bool fresh, Target *rates,
                  Diagnostics *diagnostics) {
  const Target *typical = device_target(device);
  *rates = *typical;
  if (device_kind(device) == DEVICE_SIM) return true;
  if (!cache_limit(&(int64_t){0}, diagnostics)) return false;

  CacheKey key = cache_mix_string(
      (CacheKey){0}, arena_format(arena, "rates " FUSEC_VERSION " %s %ld %d %d %d",
                                  device_name(device), (long)(time(NULL) / 3600),
                                  typical->cpu.threads, typical->cpu.lanes, typical->gpu.sm_count));
  Blob kept = fresh ? (Blob){0} : cache_get(arena, key);
  if (kept.bytes == sizeof *rates) {
    memcpy(rates, kept.data, sizeof *rates);
    rates->name = typical->name;
    return true;
  }
  if (!device_measure(device, rates, diagnostics)) return false;
  if (rates->launch_seconds < CONTENDED_LAUNCH_SECONDS)
    cache_put(arena, key, (Blob){(const char *)rates, sizeof *rates});
  else
    diag_warning(
        diagnostics, NOWHERE,
        "an empty launch took %s, so other work is using this device, and its times mean little",
        show_seconds(arena, rates->launch_seconds));
  return true;
}
