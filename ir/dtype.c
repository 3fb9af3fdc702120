#include "ir/dtype.h"

static const struct {
  const char *name;
  int bytes;
  DType computed;
} dtypes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = {"bool", 1, DTYPE_BOOL},    [DTYPE_I8] = {"i8", 1, DTYPE_I32},
    [DTYPE_U8] = {"u8", 1, DTYPE_I32},         [DTYPE_I32] = {"i32", 4, DTYPE_I32},
    [DTYPE_I64] = {"i64", 8, DTYPE_I64},       [DTYPE_F8E4M3] = {"f8e4m3", 1, DTYPE_F32},
    [DTYPE_F8E5M2] = {"f8e5m2", 1, DTYPE_F32}, [DTYPE_F16] = {"f16", 2, DTYPE_F32},
    [DTYPE_BF16] = {"bf16", 2, DTYPE_F32},     [DTYPE_F32] = {"f32", 4, DTYPE_F32},
    [DTYPE_F64] = {"f64", 8, DTYPE_F64},       [DTYPE_I16] = {"i16", 2, DTYPE_I32},
};

const char *dtype_name(DType dtype) { return dtypes[dtype].name; }
int dtype_bytes(DType dtype) { return dtypes[dtype].bytes; }
DType dtype_computed(DType dtype) { return dtypes[dtype].computed; }

DType dtype_of_bits(DType dtype) {
  static const DType by_bytes[] = {
      [1] = DTYPE_U8, [2] = DTYPE_I16, [4] = DTYPE_I32, [8] = DTYPE_I64};
  return by_bytes[dtype_bytes(dtype)];
}
