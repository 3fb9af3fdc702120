// The element types. Arithmetic happens in five of them; the rest only describe memory.
#ifndef FUSEC_IR_DTYPE_H
#define FUSEC_IR_DTYPE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  DTYPE_BOOL,
  DTYPE_I8,
  DTYPE_U8,
  DTYPE_I32,
  DTYPE_I64,
  DTYPE_F8E4M3,
  DTYPE_F8E5M2,
  DTYPE_F16,
  DTYPE_BF16,
  DTYPE_F32,
  DTYPE_F64,
  DTYPE_I16, // The C API has the same numbers, so a new dtype goes last.
  DTYPE_COUNT,
} DType;

// One element: `real` for the floats, and `integer` for the integers and bool.
typedef union {
  double real;
  int64_t integer;
} Scalar;

const char *dtype_name(DType dtype);
int dtype_bytes(DType dtype);

static inline bool dtype_is_float(DType dtype) {
  return dtype >= DTYPE_F8E4M3 && dtype <= DTYPE_F64;
}
static inline bool dtype_is_half(DType dtype) { return dtype == DTYPE_F16 || dtype == DTYPE_BF16; }
static inline bool dtype_is_integer(DType dtype) {
  return dtype != DTYPE_BOOL && !dtype_is_float(dtype);
}

// The type that holds this one during arithmetic: bool, i32, i64, f32 or f64.
DType dtype_computed(DType dtype);
static inline bool dtype_is_narrow(DType dtype) { return dtype_computed(dtype) != dtype; }

// The integer type that holds the bits of this one.
DType dtype_of_bits(DType dtype);

#endif
