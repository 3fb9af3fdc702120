// The cuBLAS stand-in, on products small enough to do by hand.
#include "runtime/sim/driver/driver.h"
#include "tests/sim/rig.h"

enum { TRANSPOSED = 1, ANY_ALGORITHM = -1 };

static const float ZERO = 0, ONE = 1, TWO = 2;

static cublasHandle_t new_blas(void) {
  cublasHandle_t blas;
  OK(cublasCreate_v2(&blas));
  return blas;
}

static void *on_device(const void *data, size_t bytes) { return opaque(device_copy(data, bytes)); }

static void assert_holds(void *matrix, const void *want, size_t bytes) {
  assert_memory_equal(host_copy((uintptr_t)matrix, bytes), want, bytes);
}

static void matrices_are_column_major(void **state) {
  (void)state;
  // A is [1 2 3; 4 5 6], stored with a spare row, and B is [1 0; 10 0; 100 1].
  void *a = on_device((float[]){1, 4, -1, 2, 5, -1, 3, 6}, 32);
  void *b = on_device((float[]){1, 10, 100, 0, 0, 1}, 24), *c = on_device(NULL, 16);
  OK(cublasGemmEx(new_blas(), CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 3, &ONE, a, CUDA_R_32F, 3, b,
                  CUDA_R_32F, 3, &ZERO, c, CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, ANY_ALGORITHM));
  assert_holds(c, (float[]){321, 654, 3, 6}, 16);
  OK(cublasGemmEx(new_blas(), TRANSPOSED, TRANSPOSED, 2, 2, 3, &TWO, b, CUDA_R_32F, 3, a,
                  CUDA_R_32F, 3, &ONE, c, CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, ANY_ALGORITHM));
  assert_holds(c, (float[]){963, 660, 1311, 18}, 16);
}

static void batches_may_share_an_operand(void **state) {
  (void)state;
  void *a = on_device((uint16_t[]){0x3f80, 0x4000, 0x4040, 0x4080}, 8); // 1, 2, 3 and 4.
  void *b = on_device((uint16_t[]){0x4000, 0x3f80}, 4), *c = on_device(NULL, 4);
  OK(cublasGemmStridedBatchedEx(new_blas(), CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 2, &ONE, a, CUDA_R_16BF,
                                1, 2, b, CUDA_R_16BF, 2, 0, &ZERO, c, CUDA_R_16BF, 1, 1, 2,
                                CUBLAS_COMPUTE_32F, ANY_ALGORITHM));
  assert_holds(c, (uint16_t[]){0x4080, 0x4120}, 4); // 4 and 10.
}

static cublasStatus_t square(cublasHandle_t blas, int size, void *a, int lda, void *c,
                             int compute) {
  return cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, size, size, size, &ONE, a, CUDA_R_32F, lda, a,
                      CUDA_R_32F, lda, &ZERO, c, CUDA_R_32F, size, compute, ANY_ALGORITHM);
}

static void tf32_loses_digits(void **state) {
  (void)state;
  cublasHandle_t blas = new_blas();
  void *a = on_device(&(float){1 + 0x1p-14F}, 4), *c = on_device(NULL, 4);
  OK(square(blas, 1, a, 1, c, CUBLAS_COMPUTE_32F));
  assert_holds(c, &(float){1 + 0x1p-13F}, 4);
  OK(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH));
  OK(square(blas, 1, a, 1, c, CUBLAS_COMPUTE_32F));
  assert_holds(c, &ONE, 4);
}

static void bad_products_are_caught(void **state) {
  (void)state;
  cublasHandle_t blas = new_blas();
  void *a = opaque(device_zeros(16)), *c = on_device(NULL, 16);
  assert_int_equal(square(blas, 2, a, 1, c, CUBLAS_COMPUTE_32F), CUBLAS_STATUS_INVALID_VALUE);
  assert_int_equal(square(blas, 2, a, 2, c, CUBLAS_COMPUTE_64F), CUBLAS_STATUS_NOT_SUPPORTED);
  OK(square(blas, 2, a, 3, c, CUBLAS_COMPUTE_32F));
  assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  assert_error_says("column 1 of A");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_A_CARD(matrices_are_column_major),
      ON_A_CARD(batches_may_share_an_operand),
      ON_A_CARD(tf32_loses_digits),
      ON_A_CARD(bad_products_are_caught),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
