// The graphs that are swept. N is the length that varies, R makes up the rest of the elements, and
// T is the dtype.
#ifndef FUSEC_BENCH_CLIFFS_FAMILIES_H
#define FUSEC_BENCH_CLIFFS_FAMILIES_H

#include "bench/cliffs/measure.h"

static const Family families[] = {
    {"gated", "f32 bf16", "input x: T[R, 2 * N]; output o = silu(x[:, :N]) * x[:, N:]",
     "silu(x) * y"},
    {"row_bias", "f32 bf16 f64 u8", "input x: T[R, N]; input b: T[N]; output o = x + b", "x + y"},
    {"row_scale", "f32 bf16", "input x: T[R, N]; input s: T[R, 1]; output o = x * s", "x * y"},
    {"stencil", "f32",
     "input x: T[R + 2, N + 2]; m = x[1:-1]\n"
     "output o = x[2:, 1:-1] + x[:-2, 1:-1] + m[:, 2:] + m[:, :-2] - 4 * m[:, 1:-1]",
     "x + y + z + x + y - 4 * z"},
    {"transpose", "f32 bf16 f64 u8", "input x: T[R, N]; output o = transpose(x)", "x + y"},
    {"row_sum", "f32 bf16 f64 i32", "input x: T[R, N]; output o = sum(x, -1)", "sum(x, -1)"},
    {"argmax", "f32", "input x: T[R, N]; output o = argmax(x, -1)", "argmax(x, -1)"},
    {"softmax", "f32 bf16 f64", "input x: T[R, N]; output o = softmax(x)", "softmax(x)"},
    {"layernorm", "f32 bf16", "input x: T[R, N]; input w, b: T[N]; output o = layernorm(x, w, b)",
     "layernorm(x, y[0], z[0])"},
    {"loss_gradient", "f32",
     "input x: T[R, N]; input t: i64[R] ~ uniform(0, N)\n"
     "output loss = cross_entropy(x, t); output dx = grad(sum(loss), x)",
     "(softmax(x) - y) * z"},
    {"column_sum", "f32 bf16 f64", "input x: T[R, N]; output o = sum(x, 0)", "sum(x, -1)"},
    {"column_softmax", "f32 bf16", "input x: T[R, N]; output o = softmax(x, 0)", "softmax(x)"},
    {"batch_norm", "f32 bf16",
     "input x: T[R, N]; output o = (x - mean(x, 0)) * rsqrt(var(x, 0) + 1e-5)",
     "(x - mean(x, -1, true)) * rsqrt(var(x, -1, true) + 1e-5)"},
    {"group_norm", "f32 bf16",
     "dim G = minimum(R, 8); input x: T[1, R // G, G * N]; input w, b: T[G * N]\n"
     "output o = permute(groupnorm(permute(x, [0, 2, 1]), G, w, b), [0, 2, 1])",
     "layernorm(x, y[0], z[0])"},
    {"bias_gradient", "f32 bf16",
     "input x, dy: T[R, N]; output dx = dy * sigmoid(x); output db = sum(dx, 0)",
     "sum(y * sigmoid(x), -1)"},
    {"row_scan", "f32 bf16", "input x: T[R, N]; output o = cumsum(x)", "cumsum(x)"},
    {"column_scan", "f32", "input x: T[R, N]; output o = cumsum(x, 0)", "cumsum(x)"},
    {"gather", "f32 bf16", "input x: T[R, N]; input i: i32[R] ~ uniform(0, R); output o = x[i]",
     "x + y"},
    {"scatter", "f32",
     "dim K = (R + 15) // 16; input x: T[R, N]; input i: i32[R] ~ uniform(0, K)\n"
     "output o = put(zeros([K, N]), i, x, add=true)",
     "x + y"},
    {"matrix_vector", "f32 bf16", "input x: T[R, N]; input v: T[N]; output o = x @ v",
     "sum(x * y, -1)"},
    {"vector_matrix", "f32", "input x: T[R, N]; input v: T[R]; output o = v @ x", "sum(x * y, -1)"},
};

static const int64_t lengths[] = {1,  2,  3,  4,   5,   7,    8,    10,    15,     16,     17,
                                  24, 33, 64, 100, 255, 1024, 4099, 32768, 131101, 1048576};

#endif
