// A kernel takes its buffers, then the dims, then the status word, which ends `buffers` here.
template <int BUFFERS, int DIMS>
static int fusec_submit(const void *kernel, void *(&buffers)[BUFFERS], long long (&dims)[DIMS],
                        long long blocks, int threads, int shared_bytes, int cluster, void *stream) {
  if (blocks <= 0) return 0;
  if (blocks > INT32_MAX) return FUSEC_BAD_DIMS;
  void *parameters[BUFFERS + DIMS], **next = parameters;
  for (int i = 0; i < BUFFERS - 1; i++) *next++ = &buffers[i];
  for (int i = 0; i < DIMS - 1; i++) *next++ = &dims[i];
  *next = &buffers[BUFFERS - 1];
  cudaError_t error = cudaSuccess;
  if (shared_bytes)
    error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  if (!error && cluster > 8)
    error = cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  return error ? error
               : cudaLaunchKernel(kernel, dim3((unsigned)blocks), dim3(threads), parameters,
                                  shared_bytes, (cudaStream_t)stream);
}

// An output that is updated in place must first hold its input.
static inline int fusec_copy(void *to, const void *from, long long elements, int size,
                             void *stream) {
  if (to == from || elements <= 0) return 0;
  return cudaMemcpyAsync(to, from, (size_t)elements * size, cudaMemcpyDeviceToDevice,
                         (cudaStream_t)stream);
}
