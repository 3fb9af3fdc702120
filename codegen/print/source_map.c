// Which lines of the program each printed statement serves.
#include "codegen/print/printer.h"

void mark_source(Printer *printer, const Instruction *instruction) {
  if (instruction->line)
    ARRAY_PUSH(printer->arena, printer->map,
               {.line = instruction->line, .offset = printer->out->length});
  for (Instruction *const *arg = instruction->args; *arg; arg++)
    if (printer->inlined[(*arg)->id] && !is_trivial(*arg)) mark_source(printer, *arg);
}

void shift_marks(Printer *printer, int first) {
  for (int i = first; i < printer->map.count; i++)
    printer->map.items[i].offset += printer->out->length;
}
