// The CUDA helpers compile to a cubin for each GPU. Only that shows that its instructions exist.
#include "tests/helpers/gpu.h"

#include <cmocka.h>

static Arena arena;

static void test_compiles(void **state) {
  int arch = *(int *)*state;
  if (!gpu_can_target(&arena, arch)) skip();
  Contracts contracts = contracts_of(&arena, HELPERS_CUDA);
  assert_non_null(gpu_compile(&arena, &contracts, arch, false));
}

#define FOR_ARCH(arch)                                                                             \
  {                                                                                                \
    "sm_" #arch, test_compiles, .initial_state = &(int) { arch }                                   \
  }

int main(void) {
  const struct CMUnitTest tests[] = {FOR_ARCH(75), FOR_ARCH(80),  FOR_ARCH(89),
                                     FOR_ARCH(90), FOR_ARCH(100), FOR_ARCH(120)};
  int status = gpu_can_target(&arena, 75) ? cmocka_run_group_tests(tests, NULL, NULL) : 77;
  arena_free(&arena);
  return status;
}
