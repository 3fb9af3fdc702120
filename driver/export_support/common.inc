// A program may need only some of the names in this file.
#ifdef __CUDACC__
#pragma nv_diag_suppress declared_but_not_referenced, set_but_not_used
#endif
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"

enum { FUSEC_BAD_DIMS = -1, FUSEC_OVERLAP = -2, FUSEC_BLAS_FAILED = -3, FUSEC_ALIGNMENT = 256 };

// The workspace begins with the status word. Its buffers are counted from its first aligned address.
static inline void *fusec_at(void *workspace, long long offset) {
  char *start = (char *)workspace + (-(uintptr_t)workspace & (FUSEC_ALIGNMENT - 1));
  return start + (offset + FUSEC_ALIGNMENT - 1) / FUSEC_ALIGNMENT * FUSEC_ALIGNMENT;
}

// Element [b, i, j] lies at offset + b * batch_stride + i * leading + j; if it is transposed, i and
// j change places.
typedef struct {
  void *buffer;
  long long offset, leading, batch_stride;
  int transposed;
} fusec_matrix;
