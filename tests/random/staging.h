// A run whose buffers lie as awkwardly as the plan allows.
#ifndef FUSEC_TESTS_RANDOM_STAGING_H
#define FUSEC_TESTS_RANDOM_STAGING_H

#include "driver/compile.h"

// An output with an input's name, dtype and shape is written over that input. The rest start as
// rubbish. On the CPU each buffer ends at a page that faults.
const Tensor *staged_run(Arena *arena, const Device *device, Compiled compiled, const int64_t *dims,
                         const Tensor *inputs, Diagnostics *diagnostics);

#endif
