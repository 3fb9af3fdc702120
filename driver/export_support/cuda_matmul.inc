#include <cublas_v2.h>

enum { FUSEC_BLAS_BYTES = 32 << 20, FUSEC_MOST_GPUS = 64 };

// A thread's first matmul on a GPU makes a cuBLAS handle, which lasts as long as the process.
static cublasHandle_t fusec_blas(void) {
  static thread_local cublasHandle_t handles[FUSEC_MOST_GPUS];
  int gpu;
  if (cudaGetDevice(&gpu) || gpu >= FUSEC_MOST_GPUS) return 0;
  if (!handles[gpu] && cublasCreate(&handles[gpu])) handles[gpu] = 0;
  return handles[gpu];
}

static int fusec_matmul(fusec_matrix left, fusec_matrix right, fusec_matrix result, long long batch,
                        long long m, long long n, long long k, int element_bytes, cudaDataType type,
                        cublasComputeType_t sums, void *workspace, void *stream) {
  if (!batch || !m || !n) return 0;
  if ((batch | m | n | k | left.leading | right.leading | result.leading) > INT32_MAX)
    return FUSEC_BLAS_FAILED;
  char *a = (char *)left.buffer + left.offset * element_bytes;
  char *b = (char *)right.buffer + right.offset * element_bytes;
  char *c = (char *)result.buffer + result.offset * element_bytes;
  if (k == 0) {
    cudaError_t error = cudaSuccess;
    for (long long i = 0; !error && i < batch; i++)
      error = cudaMemset2DAsync(c + i * result.batch_stride * element_bytes, result.leading * element_bytes,
                                0, n * element_bytes, m, (cudaStream_t)stream);
    return error;
  }
  const float floats[] = {0, 1};
  const double doubles[] = {0, 1};
  const void *zero = type == CUDA_R_64F ? (const void *)&doubles[0] : &floats[0];
  const void *one = type == CUDA_R_64F ? (const void *)&doubles[1] : &floats[1];
  cublasHandle_t blas = fusec_blas();
  // cuBLAS is column-major and so sees each matrix transposed: it is asked for right' @ left'.
  bool failed =
      !blas || cublasSetStream(blas, (cudaStream_t)stream) ||
      cublasSetWorkspace(blas, workspace, FUSEC_BLAS_BYTES) ||
      cublasSetMathMode(blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) ||
      cublasGemmStridedBatchedEx(blas, right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                 left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, n, m, k, one, b, type,
                                 right.leading, right.batch_stride, a, type, left.leading,
                                 left.batch_stride, zero, c, type, result.leading,
                                 result.batch_stride, batch, sums, CUBLAS_GEMM_DEFAULT);
  return failed ? FUSEC_BLAS_FAILED : 0;
}
