// C = alpha op(A) op(B) + beta C, for each of a batch of column-major matrices in device memory.
#ifndef FUSEC_RUNTIME_SIM_DRIVER_GEMM_H
#define FUSEC_RUNTIME_SIM_DRIVER_GEMM_H

#include "runtime/sim/driver/driver.h"

// As it is stored. Both strides count elements.
typedef struct {
  const char *name;
  uint64_t address;
  const Format *format;
  int rows, columns;
  int64_t column_stride, batch_stride;
  bool is_transposed;
} Matrix;

typedef struct {
  Work work;
  Matrix a, b, c;
  int depth, batches;
  double alpha, beta;
  const Format *factors, *sums; // What A and B are rounded to, and what the sums are kept in.
} Gemm;

CUresult run_gemm(Card *card, const Work *work);

#endif
