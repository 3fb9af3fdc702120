// Allocations, kept in a sorted array. Since addresses only grow, a new one goes at the end.
#include "runtime/sim/machine/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// The driver promises no more alignment than this, so no more is given.
enum { ALIGNMENT = 256, GAP = 1 << 20, HUGE_PAGE = 2 << 20 };

// With small pages, faulting in a large output takes longer than the kernel that fills it.
static uint8_t *zeroed(uint64_t bytes) {
  uint8_t *data = calloc(bytes, 1);
  uint64_t head = -(uintptr_t)data % HUGE_PAGE;
  if (data && bytes >= head + HUGE_PAGE)
    madvise(data + head, (bytes - head) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return data;
}

Allocation *memory_allocate(Memory *memory, uint64_t bytes) {
  if (bytes > memory->total_bytes - memory->used_bytes) return NULL;
  if (memory->count == memory->capacity) {
    int capacity = 2 * memory->capacity + 16;
    Allocation *grown = realloc(memory->allocations, (size_t)capacity * sizeof *grown);
    if (!grown) return NULL;
    memory->allocations = grown;
    memory->capacity = capacity;
  }
  Allocation made = {memory->next_address + ALIGNMENT, bytes, zeroed(bytes), zeroed(bytes),
                     .unwritten_bytes = bytes};
  if (!made.data || !made.written) {
    free(made.data);
    free(made.written);
    return NULL;
  }
  memory->next_address += (bytes / GAP + 2) * GAP;
  memory->used_bytes += bytes;
  memory->allocations[memory->count] = made;
  return &memory->allocations[memory->count++];
}

void memory_free(Memory *memory, Allocation *allocation) {
  memory->used_bytes -= allocation->bytes;
  free(allocation->data);
  free(allocation->written);
  const Allocation *last = &memory->allocations[--memory->count];
  memmove(allocation, allocation + 1, (size_t)(last - allocation) * sizeof *allocation);
}

Allocation *memory_before(const Memory *memory, uint64_t address) {
  int low = 0, high = memory->count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (memory->allocations[middle].address <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? &memory->allocations[low - 1] : NULL;
}

Allocation *memory_find(const Memory *memory, uint64_t address, uint64_t bytes) {
  Allocation *found = memory_before(memory, address);
  return found && range_holds(found->address, found->bytes, address, bytes) ? found : NULL;
}

bool is_written(const Allocation *allocation, uint64_t address, uint64_t bytes) {
  return !allocation->written ||
         !memchr(allocation->written + (address - allocation->address), 0, bytes);
}

void mark_written(Allocation *allocation, uint64_t address, uint64_t bytes) {
  if (!allocation->written) return;
  uint64_t fresh = allocation->unwritten_bytes;
  if (bytes < allocation->bytes) {
    uint8_t *flags = allocation->written + (address - allocation->address);
    fresh = bytes;
    if (memchr(flags, 1, bytes))
      for (uint64_t i = 0; i < bytes; i++) fresh -= flags[i];
    memset(flags, 1, bytes);
  }
  allocation->unwritten_bytes -= fresh;
  if (allocation->unwritten_bytes) return;
  free(allocation->written);
  allocation->written = NULL;
}

bool memory_copy(Allocation *to, uint64_t to_address, const Allocation *from, uint64_t from_address,
                 uint64_t bytes) {
  memmove(host_pointer(to, to_address), host_pointer(from, from_address), bytes);
  if (is_written(from, from_address, bytes)) {
    mark_written(to, to_address, bytes);
    return true;
  }
  if (!to->written) {
    to->written = malloc(to->bytes);
    if (!to->written) return false;
    memset(to->written, 1, to->bytes);
  }
  uint8_t *flags = to->written + (to_address - to->address);
  for (uint64_t i = 0; i < bytes; i++) to->unwritten_bytes += flags[i];
  memmove(flags, from->written + (from_address - from->address), bytes);
  for (uint64_t i = 0; i < bytes; i++) to->unwritten_bytes -= flags[i];
  return true;
}
