// What to write for a function or a keyword that other libraries have and this one lacks.
#include "frontend/elaborator.h"

typedef const char *const Row[2];

static const char *look_up(Row *rows, int count, const char *name) {
  for (int i = 0; i < count; i++)
    if (strcmp(name, rows[i][0]) == 0) return rows[i][1];
  return NULL;
}

const char *substitute_for_function(const char *name) {
  static const char drawn[] = "input x: f32[...], which --check and --bench draw from normal(0, 1)";
  static Row rows[] = {
      {"arange", "iota(n)"},
      {"range", "iota(n) for a tensor, or the list itself, as in [1, 2]"},
      {"list", "the list itself, as in [1, 2] or x.shape"},
      {"tuple", "the list itself, as in [1, 2] or x.shape"},
      {"randn", drawn},
      {"randn_like", drawn},
      {"randint", "input x: i64[...] ~ uniform(low, high)"},
      {"empty", "zeros(shape)"},
      {"norm", "sqrt(sum(x * x))"},
      {"swish", "silu(x)"},
      {"ln", "log(x)"},
      {"arcsin", "asin(x)"},
      {"arccos", "acos(x)"},
      {"arctan", "atan(x)"},
      {"arctan2", "atan2(y, x)"},
      {"dot", "a @ b"},
      {"einsum", "a @ b, or sum(a * b, axis)"},
      {"linear", "x @ transpose(weight) + bias"},
      {"scaled_dot_product_attention", "attention(q, k, v, causal, scale, mask)"},
      {"gather", "take_along(x, index, axis)"},
      {"take_along_axis", "take_along(x, index, axis), with an index as long as x on other axes"},
      {"take_along_dim", "take_along(x, index, axis), with an index as long as x on other axes"},
      {"put_along_axis", "x = put_along(x, index, values, axis)"},
      {"index_fill", "put(x, index, value, axis)"},
      {"index_put", "put(x, index, values, axis), for one index"},
      {"sort", "topk(x, size(x, -1)), which puts the largest first"},
      {"argsort", "topk(x, size(x, -1))[1], which puts the largest first"},
      {"max_pool1d", "max(windows(x, size, step=stride), axis=-1)"},
      {"avg_pool1d", "mean(windows(x, size, step=stride), axis=-1)"},
      {"max_pool2d", "max(windows(windows(x, size, 2, stride), size, 3, stride), axis=[4, 5])"},
      {"avg_pool2d", "mean(windows(windows(x, size, 2, stride), size, 3, stride), axis=[4, 5])"},
      {"embedding", "take(table, index)"},
      {"view", "reshape(x, shape)"},
      {"concatenate", "concat(list, axis)"},
      {"masked_fill", "where(mask, value, x)"},
      {"item", "the tensor itself, without .item()"},
      {"cpu", "the tensor itself; --device says where it is"},
      {"cuda", "the tensor itself; --device says where it is"},
      {"autograd", "grad(y, x, dy), with no prefix"},
      {"backward", "dx = grad(y, x, dy)"},
      {"print", "output x"},
  };
  return look_up(rows, COUNT_OF(rows), name);
}

const char *substitute_for_keyword(const char *name) {
  static Row rows[] = {
      {"approximate", "for the tanh approximation, write gelu_tanh(x)"},
      {"dtype", "cast the argument or the result, as in x.to(f32)"},
      {"device", "drop it; --device says where the whole program runs"},
      {"inplace", "drop it, and bind the result to a name"},
      {"out", "drop it, and bind the result to a name"},
      {"unbiased", "write correction=1 for true, or correction=0 for false"},
      {"ddof", "it is called correction"},
  };
  return look_up(rows, COUNT_OF(rows), name);
}
