// Seeded test data, from the distribution that an input declares.
#ifndef FUSEC_DRIVER_DRAW_H
#define FUSEC_DRIVER_DRAW_H

#include "ir/tensor.h"

// Fills the tensor. Each port has a sequence of its own, so giving one input changes no other.
void draw_tensor(Arena *arena, const Tensor *tensor, const Distribution *distribution,
                 const int64_t *dims, uint64_t seed, int port);

#endif
