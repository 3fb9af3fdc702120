// Any header and data give tensors or an error, and never a crash or a leak. The header ends at the
// first zero byte, so that a mutation which changes its length still reaches the JSON.
// Jansson gives the fuzzer no guidance, so seed it with real files, less their first eight bytes.
#include "tests/fuzz/tensor_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint8_t *end = size ? memchr(data, 0, size) : NULL;
  uint64_t length = end ? (uint64_t)(end - data) : 0;
  return fuzz_tensor_file(&length, end ? sizeof length : 0, data, size);
}
