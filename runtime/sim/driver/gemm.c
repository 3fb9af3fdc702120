// A plain matrix product, as checked as a kernel is. Its sums are kept in the compute type, so it
// is no more accurate than the library that it stands for.
#include "runtime/sim/driver/gemm.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t element_bytes(const Matrix *matrix) {
  return (uint64_t)(1 + matrix->format->exponent_bits + matrix->format->fraction_bits) / 8;
}

static double rounded(const Format *format, double value) {
  return format_decode(format, format_encode(format, value, ROUND_NEAREST));
}

// The column's bytes, or NULL after a fault. Unless it `reads`, they count as written.
static uint8_t *column_of(Card *card, const Matrix *matrix, int batch, int column, bool reads) {
  uint64_t size = element_bytes(matrix), bytes = size * (uint64_t)matrix->rows;
  uint64_t address = matrix->address + size * ((uint64_t)matrix->batch_stride * (uint64_t)batch +
                                               (uint64_t)(matrix->column_stride * column));
  Allocation *allocation = memory_find(&card->memory, address, bytes);
  const char *flaw = !allocation                                        ? "out-of-bounds access"
                     : address % size                                   ? "misaligned access"
                     : reads && !is_written(allocation, address, bytes) ? "read of unwritten memory"
                                                                        : NULL;
  if (flaw) {
    card_fault(card, allocation ? CUDA_ERROR_LAUNCH_FAILED : CUDA_ERROR_ILLEGAL_ADDRESS,
               "%s in a cuBLAS product: column %d of %s in batch %d, at 0x%" PRIx64, flaw, column,
               matrix->name, batch, address);
    return NULL;
  }
  if (!reads) mark_written(allocation, address, bytes);
  return host_pointer(allocation, address);
}

static double element_of(const Matrix *matrix, const uint8_t *column, int row) {
  uint64_t bits = 0;
  memcpy(&bits, column + element_bytes(matrix) * (uint64_t)row, element_bytes(matrix));
  return format_decode(matrix->format, bits);
}

// Makes a dense column-major copy of op(matrix).
static bool unpack(Card *card, const Gemm *gemm, const Matrix *matrix, int batch, double *dense) {
  size_t row_step = matrix->is_transposed ? (size_t)matrix->columns : 1;
  size_t column_step = matrix->is_transposed ? 1 : (size_t)matrix->rows;
  for (int j = 0; j < matrix->columns && matrix->rows; j++) {
    const uint8_t *column = column_of(card, matrix, batch, j, true);
    if (!column) return false;
    for (int i = 0; i < matrix->rows; i++)
      dense[(size_t)i * row_step + (size_t)j * column_step] =
          rounded(gemm->factors, element_of(matrix, column, i));
  }
  return true;
}

static void accumulate(const Gemm *gemm, double *restrict sums, const double *restrict a,
                       double b) {
  int rows = gemm->c.rows;
  if (gemm->sums == &FORMAT_F32)
    for (int i = 0; i < rows; i++) sums[i] = (float)(sums[i] + a[i] * b);
  else
    for (int i = 0; i < rows; i++) sums[i] = rounded(gemm->sums, sums[i] + a[i] * b);
}

static bool write_column(Card *card, const Gemm *gemm, int batch, int j, const double *sums) {
  const Matrix *c = &gemm->c;
  uint8_t *column = column_of(card, c, batch, j, gemm->beta != 0);
  for (int i = 0; column && i < c->rows; i++) {
    double value = gemm->alpha * sums[i];
    if (gemm->beta != 0) value += gemm->beta * element_of(c, column, i);
    uint64_t bits = format_encode(c->format, rounded(gemm->sums, value), ROUND_NEAREST);
    memcpy(column + element_bytes(c) * (uint64_t)i, &bits, element_bytes(c));
  }
  return column;
}

CUresult run_gemm(Card *card, const Work *work) {
  const Gemm *gemm = (const Gemm *)work;
  size_t m = (size_t)gemm->c.rows, n = (size_t)gemm->c.columns;
  size_t k = gemm->alpha != 0 ? (size_t)gemm->depth : 0;
  double *a = calloc(m * k + k * n + m, sizeof *a);
  if (!a) return refuse_for_host_memory();
  double *b = a + m * k, *sums = b + k * n;
  bool is_sound = true;
  for (int batch = 0; batch < gemm->batches && is_sound; batch++) {
    if (k)
      is_sound = unpack(card, gemm, &gemm->a, batch, a) && unpack(card, gemm, &gemm->b, batch, b);
    for (size_t j = 0; j < n && is_sound; j++) {
      memset(sums, 0, m * sizeof *sums);
      for (size_t p = 0; p < k; p++) accumulate(gemm, sums, a + p * m, b[p + j * k]);
      is_sound = write_column(card, gemm, batch, (int)j, sums);
    }
  }
  free(a);
  return CUDA_SUCCESS;
}
