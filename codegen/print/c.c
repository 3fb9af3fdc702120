// The C dialect, in which a value is a vector.
#include "codegen/print/printer.h"

static Phrase literal(Printer *printer, DType type, const char *number) {
  return (Phrase){FORMAT(printer, "splat_%s(%s)", dtype_name(type), number), PRIMARY};
}

static const char *loop_pragma(Printer *printer, const Instruction *loop) {
  return loop->loop == LOOP_SERIAL ? NULL
                                   : FORMAT(printer, "#pragma GCC unroll %d", loop->most_trips);
}

static const char *kernel_head(Printer *printer, bool internal) {
  (void)printer;
  return internal ? "static void " : "void ";
}

static void open_kernel(Printer *printer, const Instruction *kernel) {
  Text *out = printer->out;
  int count = 0;
  text_line(out, "(void *const *buffers, const long long *dims, void *scratch,");
  text_open(out, "    long long first_task, long long end_task)");
  text_line(out, "(void)dims, (void)scratch;");
  for (const Instruction *each = kernel->first; each && each->kind == KIR_PARAMETER;
       each = each->next) {
    const Operand *operand = each->operand;
    text_line(out, "%s%s *const %s%s = buffers[%d];", operand->written ? "" : "const ",
              operand->buffer->node ? c_dialect.element_types[each->narrow] : "void",
              operand->shared ? "" : "restrict ", printer->phrases[each->id].text, count++);
  }
  if (printer->launch->checks_indices) text_line(out, "void *const status = buffers[%d];", count);
  for (int dim = 0; dim < printer->plan->graph->dims.count; dim++)
    if (printer->dims_used[dim])
      text_line(out, "const long long %s = dims[%d];", printer->dim_names[dim], dim);
}

static const char *how_to_launch(Printer *printer) {
  return FORMAT(printer, "Run tasks [0, %s), each thread with %s bytes of scratch aligned to 64.",
                index_phrase(printer, printer->launch->blocks).text,
                index_phrase(printer, printer->launch->scratch_bytes).text);
}

#define BYTE "unsigned char"
#define SHORT "unsigned short"

const Dialect c_dialect = {
    {[DTYPE_BOOL] = "vbool",
     [DTYPE_I32] = "vi32",
     [DTYPE_I64] = "vi64",
     [DTYPE_F32] = "vf32",
     [DTYPE_F64] = "vf64"},
    {BYTE, BYTE, BYTE, "int", "long long", BYTE, BYTE, SHORT, SHORT, "float", "double", SHORT},
    literal,
    loop_pragma,
    kernel_head,
    open_kernel,
    how_to_launch};
