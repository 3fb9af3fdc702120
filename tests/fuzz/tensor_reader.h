// What the tensor readers' harnesses share: open some bytes as a file, and read all that it lists.
#ifndef FUSEC_TESTS_FUZZ_TENSOR_READER_H
#define FUSEC_TESTS_FUZZ_TENSOR_READER_H

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/files/elements.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void read_as(Arena *arena, const TensorFile *file, const StoredTensor *stored,
                           DType dtype) {
  Diagnostics diagnostics = {.arena = arena};
  Tensor tensor = {.dtype = dtype, .rank = stored->rank};
  memcpy(tensor.sizes, stored->sizes, sizeof tensor.sizes);
  bool read = tensor_file_suits(file, stored, "x", &tensor, &diagnostics);
  if (read) {
    // No header may talk its reader into more memory than the best compression could fill.
    INVARIANT(tensor_bytes(&tensor) / (size_t)dtype_bytes(dtype) * (size_t)stored_width(stored) <=
              1033 * file->bytes);
    tensor.data = arena_alloc(arena, tensor_bytes(&tensor));
    read = tensor_file_read(arena, file, stored, &tensor, &diagnostics);
  }
  INVARIANT(read == (diagnostics.errors == 0));
}

// The prefix steers the fuzzer's bytes to one format's reader.
static inline int fuzz_tensor_file(const void *prefix, size_t prefix_bytes, const uint8_t *data,
                                   size_t size) {
  int descriptor = memfd_create("tensors", 0);
  INVARIANT(write(descriptor, prefix, prefix_bytes) == (ssize_t)prefix_bytes);
  INVARIANT(write(descriptor, data, size) == (ssize_t)size);

  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena};
  const TensorFile *file =
      tensor_file_open(&arena, arena_format(&arena, "/proc/self/fd/%d", descriptor), &diagnostics);
  INVARIANT((file != NULL) == (diagnostics.errors == 0));
  for (int i = 0; file && i < file->tensors.count; i++) {
    const StoredTensor *stored = file->tensors.items[i];
    if (stored->shard) continue; // An index names other files, which are not the fuzzer's.
    read_as(&arena, file, stored, stored->dtype);
    read_as(&arena, file, stored, DTYPE_F64);
    read_as(&arena, file, stored, dtype_is_float(stored->dtype) ? DTYPE_BF16 : DTYPE_I8);
  }
  arena_free(&arena);
  close(descriptor);
  return 0;
}

#endif
