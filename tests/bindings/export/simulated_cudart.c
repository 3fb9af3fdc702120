// Stands between nvcc's host code and the CUDA runtime, by the linker's --wrap, and sends what an
// exported launcher asks for to the simulator. It prints the shape of each launch.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/sim/sim.h"

static struct {
  const void *stub;
  const char *name;
} kernels[100];
static int kernel_count;
static CUmodule module;

static void check(CUresult result) {
  if (!result) return;
  printf("the simulator: %s\n", fusec_sim_last_error());
  exit(1);
}

static void start(void) {
  static char ptx[8 << 20];
  FILE *file = fopen("block.ptx", "r");
  if (!file || !fread(ptx, 1, sizeof ptx - 1, file)) exit(1);
  fclose(file);
  CUcontext context;
  int card =
      fusec_sim_plug(&(FusecSimCard){"h100", 9, 0, 132, 228 << 10, 2048, 50 << 20, 80ll << 30, 0});
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, card));
  check(cuCtxSetCurrent(context));
  check(cuModuleLoadData(&module, ptx));
}

void *device_memory(size_t bytes) {
  if (!module) start();
  CUdeviceptr memory;
  check(cuMemAlloc(&memory, bytes));
  return (void *)memory;
}

void to_device(void *to, const void *from, size_t bytes) {
  check(cuMemcpyHtoD((CUdeviceptr)to, from, bytes));
}
void to_host(void *to, const void *from, size_t bytes) {
  check(cuMemcpyDtoH(to, (CUdeviceptr)from, bytes));
}

void __wrap___cudaRegisterFunction(void **binary, const void *stub, const char *name) {
  (void)binary;
  kernels[kernel_count].stub = stub;
  kernels[kernel_count++].name = name;
}

static CUfunction function_for(const void *stub) {
  int i = 0;
  while (kernels[i].stub != stub) i++;
  CUfunction function;
  check(cuModuleGetFunction(&function, module, kernels[i].name));
  return function;
}

cudaError_t __wrap_cudaGetDevice(int *device) { return *device = 0; }

cudaError_t __wrap_cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind,
                                   cudaStream_t stream) {
  (void)kind;
  check(cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream));
  return cudaSuccess;
}

cudaError_t __wrap_cudaFuncSetAttribute(const void *stub, int attribute, int value) {
  check(cuFuncSetAttribute(function_for(stub), attribute, value));
  return cudaSuccess;
}

cudaError_t __wrap_cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **parameters,
                                    size_t shared_bytes, cudaStream_t stream) {
  printf("%u\n%u\n", block.x, grid.x);
  check(cuLaunchKernel(function_for(stub), grid.x, 1, 1, block.x, 1, 1, shared_bytes, stream,
                       parameters, NULL));
  return cudaSuccess;
}
