// Compiles a kernel for each contract of the CUDA helpers.
#ifndef FUSEC_TESTS_HELPERS_GPU_H
#define FUSEC_TESTS_HELPERS_GPU_H

#include "tests/helpers/contract.h"

// Whether NVRTC is installed and knows the architecture. If not, this says so.
bool gpu_can_target(Arena *arena, int arch);

// A cubin or PTX that has kernel_NUMBER(a, b, c, out) for each contract, with a thread for each
// element. NULL, after the compiler's messages, if there is an error or a warning.
const char *gpu_compile(Arena *arena, const Contracts *contracts, int arch, bool ptx);

#endif
