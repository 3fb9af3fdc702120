// Compares fusec's declarations of NVIDIA's libraries with NVIDIA's headers, while compiling, and
// its occupancy with that of NVIDIA's calculator, while running.
#include <cuda.h>
#include <cuda_occupancy.h>
#include <nvrtc.h>
#include <stdio.h>

#include "runtime/cuda/nvrtc.h"

#define API_TYPE(name, type) _Static_assert(__builtin_types_compatible_p(name, type), #name);
#define API_CONSTANT(name, value) _Static_assert((name) == (value), #name);
#define API_FUNCTION(result, name, ...)                                                            \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), #name);
#include "runtime/cuda/driver.def"
#include "runtime/cuda/nvrtc.def"
#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>

#include "runtime/cuda/cublas.def"
#endif

static int disagreements(const GpuTraits *gpu, const Resources *kernel) {
  int reserved = gpu->arch >= 80 ? 1024 : 0, most_shared = gpu->shared_bytes_per_sm - reserved;
  if (kernel->shared_bytes > most_shared) return 0;
  cudaOccDeviceProp card = {.computeMajor = gpu->arch / 10,
                            .computeMinor = gpu->arch % 10,
                            .maxThreadsPerBlock = 1024,
                            .maxThreadsPerMultiprocessor = gpu->threads_per_sm,
                            .regsPerBlock = 64 << 10,
                            .regsPerMultiprocessor = 64 << 10,
                            .warpSize = 32,
                            .sharedMemPerBlock = 48 << 10,
                            .sharedMemPerMultiprocessor = gpu->shared_bytes_per_sm,
                            .numSms = gpu->sm_count,
                            .sharedMemPerBlockOptin = most_shared,
                            .reservedSharedMemPerBlock = reserved};
  cudaOccFuncAttributes function = {.maxThreadsPerBlock = 1024,
                                    .numRegs = kernel->registers,
                                    .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                    .maxDynamicSharedSizeBytes = most_shared};
  cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
  cudaOccResult result;
  cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &card, &function, &state, kernel->threads_per_block, kernel->shared_bytes);
  if (error == CUDA_OCC_ERROR_UNKNOWN_DEVICE) return 0; // The header is older than the GPU.
  int ours = resident_blocks(gpu, kernel);
  if (!error && ours == result.activeBlocksPerMultiprocessor) return 0;
  printf("sm_%d, %d threads, %d registers, %d bytes: %d blocks, not %d (error %d)\n", gpu->arch,
         kernel->threads_per_block, kernel->registers, kernel->shared_bytes,
         result.activeBlocksPerMultiprocessor, ours, error);
  return 1;
}

int main(void) {
  int wrong = 0;
  for (int i = 0; target_model(i); i++)
    for (int threads = 32; threads <= 1024; threads += 32)
      for (int registers = 8; registers <= 255; registers += 13)
        for (int shared = 0; shared < 230 << 10 && wrong < 10; shared = 2 * shared + 700)
          wrong += disagreements(&target_model(i)->gpu, &(Resources){.registers = registers,
                                                                     .shared_bytes = shared,
                                                                     .threads_per_block = threads});
  return wrong != 0;
}
