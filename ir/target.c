#include "ir/target.h"

#include <stddef.h>
#include <strings.h>

// Dense figures, not sparse. docs/time-model.md says which constants are fitted, and which assumed.
#define GPU(model, sm, sms, gb_s, f32, f64, tensor, l2_mb, shared_kib, threads, flight_kib, gb,    \
            copy_share)                                                                            \
  {                                                                                                \
    .kind = TARGET_CUDA, .name = (model), .bytes_per_second = (gb_s)*1e9,                          \
    .f32_flops_per_second = (f32)*1e9, .f64_flops_per_second = (f64)*1e9,                          \
    .tensor_flops_per_second = (tensor)*1e12, .copy_efficiency = (copy_share),                     \
    .launch_seconds = 1.3e-6,                                                                      \
    .gpu = {sm,                                                                                    \
            sms,                                                                                   \
            (shared_kib) << 10,                                                                    \
            threads,                                                                               \
            (flight_kib) << 10,                                                                    \
            (int64_t)(l2_mb) << 20,                                                                \
            (int64_t)(gb) << 30},                                                                  \
  }

static const Target models[] = {
    GPU("t4", 75, 40, 320, 8100, 250, 65, 4, 64, 1024, 8, 16, 0.75),
    GPU("a100-40gb", 80, 108, 1555, 19500, 9700, 312, 40, 164, 2048, 16, 40, 0.83),
    GPU("a100", 80, 108, 2039, 19500, 9700, 312, 40, 164, 2048, 16, 80, 0.83),
    GPU("rtx4090", 89, 128, 1008, 82600, 1300, 165, 72, 100, 1536, 8, 24, 0.9),
    GPU("h100", 90, 132, 3350, 67000, 34000, 989, 50, 228, 2048, 32, 80, 0.92),
    GPU("h200", 90, 132, 4800, 67000, 34000, 989, 50, 228, 2048, 48, 141, 0.86),
    GPU("b200", 100, 148, 8000, 75000, 37000, 2250, 126, 228, 2048, 64, 180, 0.77),
};

const Target *target_model(int index) {
  return index < (int)(sizeof models / sizeof models[0]) ? &models[index] : NULL;
}

const Target *target_named(const char *name) {
  for (int i = 0; target_model(i); i++)
    if (strcasecmp(models[i].name, name) == 0) return &models[i];
  return NULL;
}

Target target_cpu(int lanes, int64_t l1_bytes, int64_t l2_bytes, int64_t last_cache_bytes) {
  // One core at 3 GHz, which issues two vector FMAs a cycle and has a quarter of the memory's rate.
  // So a plan is chosen for its total work, and suits any number of threads.
  double flops = 3e9 * 2 * 2 * lanes;
  return (Target){
      .kind = TARGET_CPU,
      .name = "cpu",
      .bytes_per_second = 12.5e9,
      .f32_flops_per_second = flops,
      .f64_flops_per_second = flops / 2,
      .tensor_flops_per_second = flops,
      .copy_efficiency = 1,
      .launch_seconds = 10e-9,
      .cpu = {lanes, l1_bytes, l2_bytes, last_cache_bytes, 1, 12.5e9, 12.5e9, 50e9, 1},
  };
}
