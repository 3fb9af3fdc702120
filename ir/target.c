#include "ir/target.h"

#include <stddef.h>
#include <strings.h>

// Dense figures, not sparse, and for floats with FP32 accumulation. docs/time-model.md says which
// constants are fitted, and which assumed.
#define GPU(model, sm, sms, gb_s, f32, f64, tensor, tf32, fp8, int8, l2_mb, shared_kib, threads,   \
            flight_kib, gb, copy_share)                                                            \
  {                                                                                                \
    .kind = TARGET_CUDA, .name = (model), .bytes_per_second = (gb_s)*1e9,                          \
    .f32_flops_per_second = (f32)*1e9, .f64_flops_per_second = (f64)*1e9,                          \
    .tensor_flops_per_second = (tensor)*1e12, .tf32_flops_per_second = (tf32)*1e12,                \
    .fp8_flops_per_second = (fp8)*1e12, .int8_ops_per_second = (int8)*1e12,                        \
    .copy_efficiency = (copy_share), .launch_seconds = 1.3e-6,                                     \
    .gpu = {sm,                                                                                    \
            sms,                                                                                   \
            (shared_kib) << 10,                                                                    \
            threads,                                                                               \
            (flight_kib) << 10,                                                                    \
            (int64_t)(l2_mb) << 20,                                                                \
            (int64_t)(gb) << 30},                                                                  \
  }

static const Target models[] = {
    GPU("t4", 75, 40, 320, 8100, 250, 65, 0, 0, 130, 4, 64, 1024, 8, 16, 0.75),
    GPU("a100-40gb", 80, 108, 1555, 19500, 9700, 312, 156, 0, 624, 40, 164, 2048, 16, 40, 0.83),
    GPU("a100", 80, 108, 2039, 19500, 9700, 312, 156, 0, 624, 40, 164, 2048, 16, 80, 0.83),
    GPU("rtx4090", 89, 128, 1008, 82600, 1300, 165, 82.6, 330, 661, 72, 100, 1536, 8, 24, 0.9),
    GPU("h100", 90, 132, 3350, 67000, 34000, 989, 495, 1979, 1979, 50, 228, 2048, 32, 80, 0.92),
    GPU("h200", 90, 132, 4800, 67000, 34000, 989, 495, 1979, 1979, 50, 228, 2048, 48, 141, 0.86),
    GPU("b200", 100, 148, 8000, 75000, 37000, 2250, 1100, 4500, 4500, 126, 228, 2048, 64, 180,
        0.77),
};

const Target *target_model(int index) {
  return index < (int)(sizeof models / sizeof models[0]) ? &models[index] : NULL;
}

const Target *target_named(const char *name) {
  for (int i = 0; target_model(i); i++)
    if (strcasecmp(models[i].name, name) == 0) return &models[i];
  return NULL;
}

static const char *const STAND_IN = "h100";

Target target_of_rates(void) {
  return (Target){.kind = TARGET_CUDA,
                  .f32_flops_per_second = 1,
                  .f64_flops_per_second = 0.5,
                  .tensor_flops_per_second = 1,
                  .copy_efficiency = 1,
                  .has_only_rates = true,
                  .gpu = target_named(STAND_IN)->gpu};
}

const Target *target_planned_as(const Target *target) {
  return target && target->has_only_rates ? target_named(STAND_IN) : target;
}

void target_borrow_tensor_rates(Target *card, const Target *model) {
  enum { FIRST_WITH_TF32 = 80, FIRST_WITH_FP8 = 89 };
  double scale = card->tensor_flops_per_second / model->tensor_flops_per_second;
  int arch = card->gpu.arch;
  card->tf32_flops_per_second = arch >= FIRST_WITH_TF32 ? scale * model->tf32_flops_per_second : 0;
  card->fp8_flops_per_second = arch >= FIRST_WITH_FP8 ? scale * model->fp8_flops_per_second : 0;
  card->int8_ops_per_second = scale * model->int8_ops_per_second;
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
