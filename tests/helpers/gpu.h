// Compiles a kernel for each contract of the CUDA helpers.
#ifndef FUSEC_TESTS_HELPERS_GPU_H
#define FUSEC_TESTS_HELPERS_GPU_H

#include "tests/helpers/contract.h"

// NULL if NVRTC is not installed.
void *gpu_open_compiler(Arena *arena);
bool gpu_can_target(void *compiler, int arch);

// Defines kernel_NUMBER(a, b, c, out) for each contract, with a thread for each element.
const char *gpu_source(Arena *arena, const Contracts *contracts);

// A cubin or PTX. NULL, after the compiler's messages, if there is an error or a warning.
const char *gpu_compile(Arena *arena, void *compiler, const char *source, int arch, bool ptx);

#endif
