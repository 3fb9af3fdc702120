// A card's global memory. Device addresses are never reused and allocations lie far apart, so a
// stale or overrun pointer names no memory at all. Each byte knows whether it has been written.
#ifndef FUSEC_RUNTIME_SIM_MACHINE_MEMORY_H
#define FUSEC_RUNTIME_SIM_MACHINE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t address, bytes;
  uint8_t *data;
  uint8_t *written; // A flag for each byte. NULL once all are set.
  uint64_t unwritten_bytes;
  const void *module; // Whose variable it is, if it is one.

  struct Line *lines; // Who has touched it during this launch. See conflicts.c.
} Allocation;

typedef struct {
  Allocation *allocations; // In order of address.
  int count, capacity;
  uint64_t next_address, used_bytes, total_bytes;
} Memory;

// NULL if the card or the host is full. An Allocation moves whenever another is made or freed.
Allocation *memory_allocate(Memory *memory, uint64_t bytes);
void memory_free(Memory *memory, Allocation *allocation);

// The last allocation that starts at or before the address, or NULL.
Allocation *memory_before(const Memory *memory, uint64_t address);
// The allocation that holds the whole range, or NULL.
Allocation *memory_find(const Memory *memory, uint64_t address, uint64_t bytes);

static inline bool range_holds(uint64_t start, uint64_t size, uint64_t address, uint64_t bytes) {
  return address - start < size && bytes <= size - (address - start);
}

static inline uint8_t *host_pointer(const Allocation *allocation, uint64_t address) {
  return allocation->data + (address - allocation->address);
}

bool is_written(const Allocation *allocation, uint64_t address, uint64_t bytes);
void mark_written(Allocation *allocation, uint64_t address, uint64_t bytes);

// Copies bytes along with whether they were written. False if the host is out of memory.
bool memory_copy(Allocation *to, uint64_t to_address, const Allocation *from, uint64_t from_address,
                 uint64_t bytes);

#endif
