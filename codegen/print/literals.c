// Numbers as C.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/print/printer.h"

// The shortest decimal that reads back as the same number. The caller's locale may write a comma.
static const char *real_text(const Printer *printer, DType type, double real) {
  const char *suffix = type == DTYPE_F32 ? "f" : "";
  if (!isfinite(real)) {
    const char *special = isnan(real) ? "FUSEC_NAN"
                          : real < 0  ? "-FUSEC_INFINITY"
                                      : "FUSEC_INFINITY";
    return type == DTYPE_F32 ? special : FORMAT(printer, "(double)%s", special);
  }
  if (real == floor(real) && fabs(real) < 1e7) return FORMAT(printer, "%.0f.0%s", real, suffix);
  char *text = NULL;
  for (int digits = 1; digits <= 17; digits++) {
    text = FORMAT(printer, "%.*g", digits, real);
    if ((type == DTYPE_F32 ? strtof(text, NULL) : strtod(text, NULL)) == real) break;
  }
  if (strchr(text, ',')) *strchr(text, ',') = '.';
  return FORMAT(printer, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", suffix);
}

const char *number_text(const Printer *printer, DType type, Scalar constant) {
  if (dtype_is_float(type)) return real_text(printer, type, constant.real);
  const char *suffix = type == DTYPE_I64 ? "LL" : "";
  if (constant.integer == (type == DTYPE_I64 ? INT64_MIN : INT32_MIN))
    return FORMAT(printer, "%" PRId64 "%s - 1", constant.integer + 1, suffix);
  return FORMAT(printer, "%" PRId64 "%s", constant.integer, suffix);
}
