// Kernels that each press on one of a GPU's ceilings. All take the same parameters.
extern "C" __global__ void probe_nothing(void *to, const void *from, int rounds) {}

extern "C" __global__ void probe_copy(int4 *to, const int4 *from, int rounds) {
  long long first = (long long)blockIdx.x * blockDim.x * COPY_VECTORS + threadIdx.x;
  int4 held[COPY_VECTORS];
  for (int i = 0; i < COPY_VECTORS; i++) held[i] = from[first + i * blockDim.x];
  for (int i = 0; i < COPY_VECTORS; i++) to[first + i * blockDim.x] = held[i];
}

// Bits that look random, since a GPU moves zeros faster than data.
extern "C" __global__ void probe_fill(int4 *to, const void *from, int rounds) {
  long long first = (long long)blockIdx.x * blockDim.x * COPY_VECTORS + threadIdx.x;
  for (int i = 0; i < COPY_VECTORS; i++) {
    unsigned bits = (unsigned)(first * COPY_VECTORS + i) * 2654435761u;
    to[first + i * blockDim.x] = {(int)bits, (int)(bits * 40503u), (int)~bits, (int)(bits * bits)};
  }
}

// CHAINS independent sums hide the latency of an FMA. They approach 2, so nothing is ever stored.
template <typename Real> __device__ void multiply_and_add(Real *to, int rounds) {
  Real scale = (Real)rounds / (2 * rounds), step = 2 * scale, sums[CHAINS], total = 0;
  for (int j = 0; j < CHAINS; j++) sums[j] = threadIdx.x + j;
#pragma unroll 16
  for (int i = 0; i < rounds; i++)
    for (int j = 0; j < CHAINS; j++) sums[j] = sums[j] * scale + step;
  for (int j = 0; j < CHAINS; j++) total += sums[j];
  if (total < 0) *to = total;
}

extern "C" __global__ void probe_f32(float *to, const void *from, int rounds) {
  multiply_and_add(to, rounds);
}

extern "C" __global__ void probe_f64(double *to, const void *from, int rounds) {
  multiply_and_add(to, rounds);
}
