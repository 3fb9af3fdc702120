void cblas_sgemm(int, int, int, int, int, int, float, const void *, int, const void *, int, float,
                 void *, int);
void cblas_dgemm(int, int, int, int, int, int, double, const void *, int, const void *, int, double,
                 void *, int);

static int fusec_matmul(fusec_matrix left, fusec_matrix right, fusec_matrix result, long long batch,
                        long long m, long long n, long long k, int element_bytes) {
  enum { ROW_MAJOR = 101, AS_IT_IS = 111 };
  if ((m | n | k | left.leading | right.leading | result.leading) > INT32_MAX)
    return FUSEC_BLAS_FAILED;
  for (long long i = 0; m && n && i < batch; i++) {
    char *a = (char *)left.buffer + (left.offset + i * left.batch_stride) * element_bytes;
    char *b = (char *)right.buffer + (right.offset + i * right.batch_stride) * element_bytes;
    char *c = (char *)result.buffer + (result.offset + i * result.batch_stride) * element_bytes;
    if (k == 0)
      for (long long row = 0; row < m; row++)
        __builtin_memset(c + row * result.leading * element_bytes, 0, n * element_bytes);
    else if (element_bytes == 4)
      cblas_sgemm(ROW_MAJOR, AS_IT_IS + left.transposed, AS_IT_IS + right.transposed, m, n, k, 1, a,
                  left.leading, b, right.leading, 0, c, result.leading);
    else
      cblas_dgemm(ROW_MAJOR, AS_IT_IS + left.transposed, AS_IT_IS + right.transposed, m, n, k, 1, a,
                  left.leading, b, right.leading, 0, c, result.leading);
  }
  return 0;
}
