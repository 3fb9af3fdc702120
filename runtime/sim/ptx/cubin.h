// A cubin is an ELF file. With -lineinfo it holds the PTX that it was made from, so the simulator
// can load the very image that a GPU would, and report what ptxas made of each kernel.
#ifndef FUSEC_RUNTIME_SIM_PTX_CUBIN_H
#define FUSEC_RUNTIME_SIM_PTX_CUBIN_H

#include "runtime/sim/ptx/program.h"

// The Driver API passes no size, so the image's own headers are trusted.
bool is_cubin(const void *image);

// NULL if it was compiled without -lineinfo.
const char *cubin_ptx(Arena *arena, const void *image);

// Fills in each kernel's registers and memory sizes, and each instruction's source line.
void cubin_annotate(Arena *scratch, const void *image, Program *program);

typedef struct {
  const uint8_t *next, *end;
} Bytes;

// From the DWARF tables that give each machine instruction's line in the source and in the PTX.
void assign_source_lines(Arena *scratch, Bytes source_table, Bytes ptx_table, Program *program);

// A little-endian number, or zero past the end.
static inline uint32_t take_bytes(Bytes *bytes, int count) {
  uint32_t value = 0;
  for (int i = 0; i < count && bytes->next < bytes->end; i++)
    value |= (uint32_t)*bytes->next++ << 8 * i;
  return value;
}

// Splits off the first bytes, or as many as there are.
static inline Bytes take_part(Bytes *bytes, size_t count) {
  const uint8_t *start = bytes->next;
  bytes->next = count < (size_t)(bytes->end - start) ? start + count : bytes->end;
  return (Bytes){start, bytes->next};
}

#endif
