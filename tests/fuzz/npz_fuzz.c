// Any bytes after the zip signature give tensors or an error, and never a crash or a leak.
#include "tests/fuzz/tensor_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  return fuzz_tensor_file("PK", 2, data, size);
}
