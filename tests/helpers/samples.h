// Inputs that are likely to find mistakes, and the judging of results on them.
#ifndef FUSEC_TESTS_HELPERS_SAMPLES_H
#define FUSEC_TESTS_HELPERS_SAMPLES_H

#include "tests/helpers/contract.h"

enum { SAMPLES = 1 << 15 };

// Operands 0 and 1 begin with every pair of special values. The rest are random in several ways.
Tensor samples_of(Arena *arena, DType dtype, int operand);

// SAMPLES zeros, aligned for any vector.
Tensor samples_blank(Arena *arena, DType dtype);

// Prints the worst result, and returns false, if that breaks the contract.
bool samples_pass(const Contract *contract, const Tensor *operands, const Tensor *results);

// Whether two values have the same bits, or are both NaN.
bool same_scalar(Scalar a, Scalar b, DType dtype);

#endif
