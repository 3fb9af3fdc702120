// From what the driver says of a card to a target. Its sizes are always the card's own. Its rates
// are a known model's if it is one, and otherwise follow from its clocks and the nearest model.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/cuda/cuda.h"

const char *gpu_name(Arena *arena, const Gpu *gpu, Diagnostics *diagnostics) {
  enum { LONGEST = 255 };
  char *name = arena_alloc(arena, LONGEST + 1);
  return CUDA(gpu, diagnostics, cuDeviceGetName, name, LONGEST, gpu->device) ? name : NULL;
}

// The architecture matters most, then the number of SMs, then the memory.
static const Target *nearest_model(const GpuTraits *card) {
  const Target *nearest = NULL;
  double least = INFINITY;
  for (int i = 0; target_model(i); i++) {
    const GpuTraits *model = &target_model(i)->gpu;
    double distance = 1e9 * (model->threads_per_sm != card->threads_per_sm) +
                      1e6 * abs(model->arch - card->arch) +
                      1e3 * abs(model->sm_count - card->sm_count) +
                      fabs((double)(model->memory_bytes - card->memory_bytes)) * 1e-9;
    if (distance >= least) continue;
    least = distance;
    nearest = target_model(i);
  }
  return nearest;
}

bool gpu_describe(const Gpu *gpu, const char *name, Target *target, Diagnostics *diagnostics) {
  GpuTraits card = {0};
  int major, minor, l2_bytes, khz, memory_khz, bus_bits;
  const struct {
    unsigned attribute;
    int *value;
  } questions[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &card.sm_count},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &card.shared_bytes_per_sm},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &card.threads_per_sm},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &l2_bytes},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &khz},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, &memory_khz},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, &bus_bits},
  };
  for (int i = 0; i < COUNT_OF(questions); i++)
    if (!CUDA(gpu, diagnostics, cuDeviceGetAttribute, questions[i].value, questions[i].attribute,
              gpu->device))
      return false;
  size_t memory_bytes;
  if (!CUDA(gpu, diagnostics, cuDeviceTotalMem_v2, &memory_bytes, gpu->device)) return false;
  card.arch = 10 * major + minor;
  card.l2_bytes = l2_bytes;
  card.memory_bytes = (int64_t)memory_bytes;

  const Target *model = nearest_model(&card);
  *target = *model;
  card.bytes_in_flight = model->gpu.bytes_in_flight;
  target->gpu = card;
  double memory_ratio = (double)card.memory_bytes / (double)model->gpu.memory_bytes;
  if (model->gpu.arch == card.arch && model->gpu.sm_count == card.sm_count &&
      fabs(memory_ratio - 1) < 0.1)
    return true;

  target->name = name;
  // Memory moves data on both edges of its clock.
  if (memory_khz > 0 && bus_bits > 0) target->bytes_per_second = 2e3 * memory_khz * bus_bits / 8;
  int lanes = card.arch <= 80 ? 64 : 128;
  double scale = khz > 0 ? 2e3 * khz * lanes * card.sm_count / model->f32_flops_per_second
                         : (double)card.sm_count / model->gpu.sm_count;
  target->f32_flops_per_second *= scale;
  target->f64_flops_per_second *= scale;
  target->tensor_flops_per_second *= scale;
  target_borrow_tensor_rates(target, model);
  return true;
}

const Target *installed_gpu(Arena *arena) {
  Diagnostics unheard = {.arena = arena};
  Target *target = NEW(arena, Target);
  const Gpu *gpu = gpu_find(arena, (DeviceOptions){.kind = DEVICE_CUDA}, &unheard);
  const char *name = gpu ? gpu_name(arena, gpu, &unheard) : NULL;
  return name && gpu_describe(gpu, name, target, &unheard) ? target : NULL;
}
