// Prints how fast the simulator runs some typical kernels, with all its checks. It is not a test.
#include <stdio.h>
#include <time.h>

#include "tests/sim/rig.h"

enum { FLOATS = 1 << 22, BYTES = 4 * FLOATS, THREADS = 256, TRIES = 5 };

#define EACH_VECTOR KERNEL(float4) "int i = blockIdx.x * 256 + t; float4 v = a[i]; float *x = &v.x;"
#define EACH_ELEMENT "for (int j = 0; j < 4; j++) "

static const struct {
  const char *name;
  unsigned floats_per_thread;
  const char *source;
} KERNELS[] = {
    {"add", 1, KERNEL(float) "int i = blockIdx.x * 256 + t; b[i] = a[i] + 1; }"},
    {"vector scale", 4, EACH_VECTOR EACH_ELEMENT "x[j] = 2 * x[j] + 1; b[i] = v; }"},
    {"gelu", 4, EACH_VECTOR EACH_ELEMENT "x[j] *= (1 + erff(x[j] * 0.7071f)) / 2; b[i] = v; }"},
    {"fast silu", 4,
     EACH_VECTOR EACH_ELEMENT "x[j] = __fdividef(x[j], 1 + __expf(-x[j])); b[i] = v; }"},
    {"normalised exp", 4,
     EACH_VECTOR
     "__shared__ float parts[8]; float sum = 0;" EACH_ELEMENT "sum += x[j] = expf(x[j]);"
     "for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);"
     "if (t % 32 == 0) parts[t / 32] = sum; __syncthreads(); sum = 0;"
     "for (int w = 0; w < 8; w++) sum += parts[w];" EACH_ELEMENT "x[j] /= sum; b[i] = v; }"},
    {"transpose", 4,
     KERNEL(
         float) "__shared__ float tile[32][33]; int x = blockIdx.x % 64 * 32, c = t % 32;"
                "int y = blockIdx.x / 64 * 32;"
                "for (int r = t / 32; r < 32; r += 8) tile[r][c] = a[(y + r) * 2048 + x + c];"
                "__syncthreads();"
                "for (int r = t / 32; r < 32; r += 8) b[(x + r) * 2048 + y + c] = tile[c][r]; }"},
    {"f64 sin", 2, KERNEL(double) "int i = blockIdx.x * 256 + t; b[i] = sin(a[i]); }"},
};

static double instructions_per_second(CUfunction kernel, unsigned blocks, CUdeviceptr in) {
  CUdeviceptr out = device_copy(NULL, BYTES);
  clock_t start = clock();
  OK(run(kernel, blocks, THREADS, in, out));
  double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  OK(cuMemFree_v2(out));
  FusecSimCounters counters;
  fusec_sim_counters(rig_card, &counters);
  return (double)counters.thread_instructions / seconds;
}

int main(void) {
  if (!open_nvrtc()) return SKIPPED;
  rig_set_up(NULL);
  float *data = NEW_ARRAY(&rig_arena, float, FLOATS);
  for (uint32_t i = 0; i < FLOATS; i++) data[i] = (float)(i * 2654435761U) * 0x1p-30F - 2;
  CUdeviceptr in = device_copy(data, BYTES);
  for (int i = 0; i < COUNT_OF(KERNELS); i++) {
    CUfunction kernel = cuda_kernel(KERNELS[i].source);
    double best = 0;
    for (int try = 0; try < TRIES; try++) {
      double rate =
          instructions_per_second(kernel, FLOATS / THREADS / KERNELS[i].floats_per_thread, in);
      if (rate > best) best = rate;
    }
    printf("%-16s %4.0f million thread-instructions a second\n", KERNELS[i].name, best / 1e6);
  }
  return rig_tear_down(NULL);
}
