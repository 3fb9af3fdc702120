#include "ir/records.h"

#include "ir/staging.h"

int64_t index_distance(const Expr *a, const Expr *b) {
  if (a->term_count != b->term_count) return NO_STRIDE;
  for (int i = 0; i < a->term_count; i++) {
    const Term *ours = &a->terms[i], *theirs = &b->terms[i];
    if (ours->coefficient != theirs->coefficient || ours->degree != theirs->degree)
      return NO_STRIDE;
    for (int j = 0; j < ours->degree; j++)
      if (ours->atoms[j] != theirs->atoms[j]) return NO_STRIDE;
  }
  return b->constant - a->constant;
}

bool is_span_of_words(int64_t stride, int length, DType dtype) {
  int size = dtype_bytes(dtype), bytes = length * size;
  // The other narrow floats are converted from packed vectors, which a word would have to remake.
  bool is_cheap = !dtype_is_float(dtype) || dtype == DTYPE_BF16 || length > MOST_MEMBERS;
  return stride == length && size < WORD_BYTES && bytes % WORD_BYTES == 0 &&
         bytes <= MOST_MEMBERS * WORD_BYTES && is_cheap;
}

bool moves_as_record(int64_t stride, int length, DType dtype) {
  if (length < 2 || length * dtype_bytes(dtype) < WORD_BYTES) return false;
  int widest_span = dtype_bytes(dtype) > WORD_BYTES ? 1 : MOST_MEMBERS;
  return stride > widest_span || stride < -widest_span || is_span_of_words(stride, length, dtype);
}

RecordPiece next_piece(int done, int length, DType dtype) {
  int count = piece_elements(length, dtype), size = dtype_bytes(dtype);
  while (size <= WORD_BYTES && count / 2 >= length - done && count / 2 * size >= WORD_BYTES)
    count /= 2;
  return (RecordPiece){done + count <= length ? done : length - count, count};
}
