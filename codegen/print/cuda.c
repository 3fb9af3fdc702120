// The CUDA dialect, in which a value is a scalar.
#include <string.h>

#include "codegen/print/printer.h"

static Phrase literal(Printer *printer, DType type, const char *number) {
  (void)printer;
  if (type == DTYPE_BOOL) return (Phrase){*number == '0' ? "false" : "true", PRIMARY};
  return (Phrase){number, strchr(number, ' ') ? ADDITIVE : strchr("-(", *number) ? UNARY : PRIMARY};
}

static const char *loop_pragma(Printer *printer, const Instruction *loop) {
  (void)printer;
  return loop->loop == LOOP_SERIAL ? "#pragma unroll 1" : "#pragma unroll";
}

static const char *kernel_head(Printer *printer, bool internal) {
  const Launch *launch = printer->launch;
  int min_blocks =
      launch->kernel->parts.count == 1 ? launch->kernel->parts.items[0].schedule.min_blocks : 0;
  return FORMAT(
      printer, "%s __global__ void __launch_bounds__(%d%s) %s",
      internal ? "static" : "extern \"C\"", launch->threads,
      min_blocks ? FORMAT(printer, ", %d", min_blocks) : "",
      launch->cluster > 1 ? FORMAT(printer, "__cluster_dims__(%d, 1, 1) ", launch->cluster) : "");
}

// `column` is 0 before the first.
static void put_parameter(Printer *printer, size_t *column, const char *text) {
  enum { INDENT = 4, WIDTH = 97 };
  bool fits = *column && *column + strlen(text) + 2 <= WIDTH;
  text_format(printer->out, "%s%s%s", *column ? "," : "", fits ? " " : "\n    ", text);
  *column = (fits ? *column + 2 : INDENT) + strlen(text);
}

static void open_kernel(Printer *printer, const Instruction *kernel) {
  size_t column = 0;
  text_put(printer->out, "(");
  for (const Instruction *each = kernel->first; each && each->kind == KIR_PARAMETER;
       each = each->next) {
    const Operand *operand = each->operand;
    put_parameter(printer, &column,
                  FORMAT(printer, "%s%s *%s%s", operand->written ? "" : "const ",
                         operand->buffer->node ? cuda_dialect.element_types[each->narrow] : "void",
                         operand->shared ? "" : "__restrict__ ", printer->phrases[each->id].text));
  }
  Text narrowings = {.arena = printer->arena, .depth = 1};
  for (int dim = 0; dim < printer->plan->graph->dims.count; dim++) {
    const char *name = printer->dim_names[dim];
    if (!printer->wide && printer->dims_used[dim]) {
      name = fresh_name(printer, FORMAT(printer, "%s_wide", name));
      text_line(&narrowings, "const int %s = %s;", printer->dim_names[dim], name);
    }
    put_parameter(printer, &column, FORMAT(printer, "long long %s", name));
  }
  if (printer->launch->checks_indices) put_parameter(printer, &column, "unsigned *status");
  text_open(printer->out, ")");
  if (printer->launch->shared_bytes)
    text_line(printer->out, "extern __shared__ __align__(16) char scratch[];");
  text_put(printer->out, text_string(&narrowings));
}

static const char *how_to_launch(Printer *printer) {
  const Launch *launch = printer->launch;
  return FORMAT(printer, "Launch <<<%s, %d%s>>>, with tensors aligned to %s.",
                index_phrase(printer, launch->blocks).text, launch->threads,
                launch->shared_bytes ? FORMAT(printer, ", %d", launch->shared_bytes) : "",
                printer->plan->options.unaligned ? "their element" : "16 bytes");
}

const Dialect cuda_dialect = {{[DTYPE_BOOL] = "bool",
                               [DTYPE_I32] = "int",
                               [DTYPE_I64] = "long long",
                               [DTYPE_F32] = "float",
                               [DTYPE_F64] = "double"},
                              {"boolean", "i8", "u8", "int", "long long", "f8e4m3", "f8e5m2", "f16",
                               "bf16", "float", "double", "i16"},
                              literal,
                              loop_pragma,
                              kernel_head,
                              open_kernel,
                              how_to_launch};
