// Every CUDA helper keeps its contract in the simulator, which gives the approximate instructions
// their documented errors. Each architecture here takes different fallbacks.
#include "runtime/sim/driver/types.h"
#include "runtime/sim/sim.h"
#include "tests/helpers/gpu.h"
#include "tests/helpers/samples.h"

#include <cmocka.h>

static Arena arena;

static void require(CUresult error) {
  if (error) fail_msg("%s", fusec_sim_last_error());
}

// `memory` has room for each operand, and then the results.
static bool keeps_contract(const Contract *contract, CUfunction kernel, CUdeviceptr *memory) {
  Arena *scratch = arena_child(&arena);
  Tensor in[MAX_OPERANDS], out = samples_blank(scratch, contract->result);
  for (int k = 0; k < contract->arity; k++) {
    in[k] = samples_of(scratch, contract->operands[k], k);
    require(cuMemcpyHtoD_v2(memory[k], in[k].data, tensor_bytes(&in[k])));
  }
  void *arguments[] = {&memory[0], &memory[1], &memory[2], &memory[3]};
  require(cuLaunchKernel(kernel, SAMPLES / 256, 1, 1, 256, 1, 1, 0, NULL, arguments, NULL));
  require(cuMemcpyDtoH_v2(out.data, memory[MAX_OPERANDS], tensor_bytes(&out)));
  bool passed = samples_pass(contract, in, &out);
  arena_free(scratch);
  return passed;
}

static void test_values(void **state) {
  int arch = *(int *)*state, broken = 0;
  Contracts contracts = contracts_of(&arena, HELPERS_CUDA);
  const char *ptx = gpu_compile(&arena, &contracts, arch, true);
  assert_non_null(ptx);

  FusecSimCard card = {"card", arch / 10, arch % 10, 8, 65536, 1024, 1 << 20, 1 << 26, 0};
  int ordinal = fusec_sim_plug(&card);
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr memory[MAX_OPERANDS + 1];
  require(cuInit(0));
  require(cuDevicePrimaryCtxRetain(&context, ordinal));
  require(cuCtxSetCurrent(context));
  require(cuModuleLoadData(&module, ptx));
  for (int i = 0; i < COUNT_OF(memory); i++)
    require(cuMemAlloc_v2(&memory[i], SAMPLES * sizeof(double)));
  for (int i = 0; i < contracts.count; i++) {
    require(cuModuleGetFunction(&kernel, module, arena_format(&arena, "kernel_%d", i)));
    broken += !keeps_contract(&contracts.items[i], kernel, memory);
  }
  fusec_sim_unplug(ordinal);
  assert_int_equal(broken, 0);
}

#define FOR_ARCH(arch)                                                                             \
  {                                                                                                \
    "sm_" #arch, test_values, .initial_state = &(int) { arch }                                     \
  }

int main(void) {
  const struct CMUnitTest tests[] = {FOR_ARCH(75), FOR_ARCH(80), FOR_ARCH(90)};
  int status = gpu_can_target(&arena, 75) ? cmocka_run_group_tests(tests, NULL, NULL) : 77;
  arena_free(&arena);
  return status;
}
