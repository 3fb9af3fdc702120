// The simulator's own declarations against NVIDIA's. A prototype that differs does not compile.
#include <stdio.h>

#ifdef HAS_CUDA_HEADERS

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <cublas_v2.h>
#include <cuda.h>

#include "runtime/sim/driver/abi.h"
// NOLINTNEXTLINE(readability-redundant-declaration)
#include "runtime/sim/driver/exports.h"

#define CHECK_CONSTANT(name, value) assert_int_equal(name, value);
#define CHECK_RESULT(name, value, text) assert_int_equal(name, value);
#define CHECK_FIELD(Own, own, Real, real) assert_int_equal(offsetof(Own, own), offsetof(Real, real))

static void constants_agree(void **state) {
  (void)state;
  SIM_DRIVER_RESULTS(CHECK_RESULT)
  SIM_BLAS_STATUSES(CHECK_RESULT)
  SIM_CONSTANTS(CHECK_CONSTANT)
}

static void layouts_agree(void **state) {
  (void)state;
  assert_int_equal(sizeof(SimLaunchAttribute), sizeof(CUlaunchAttribute));
  CHECK_FIELD(SimLaunchAttribute, value.cluster, CUlaunchAttribute, value.clusterDim);
  assert_int_equal(sizeof(SimLaunchConfig), sizeof(CUlaunchConfig));
  CHECK_FIELD(SimLaunchConfig, block, CUlaunchConfig, blockDimX);
  CHECK_FIELD(SimLaunchConfig, shared_bytes, CUlaunchConfig, sharedMemBytes);
  CHECK_FIELD(SimLaunchConfig, stream, CUlaunchConfig, hStream);
  CHECK_FIELD(SimLaunchConfig, attributes, CUlaunchConfig, attrs);
  CHECK_FIELD(SimLaunchConfig, attribute_count, CUlaunchConfig, numAttrs);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(constants_agree),
                                     cmocka_unit_test(layouts_agree)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) {
  puts("Skipped: the CUDA toolkit's headers are not installed.");
  return 77;
}

#endif
