// The linker sends the calls through here.
#include "tests/allocations/allocations.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <sys/mman.h>

Allocations allocations;

__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(free) __real_free, __wrap_free;
__typeof__(mmap) __real_mmap, __wrap_mmap;
__typeof__(munmap) __real_munmap, __wrap_munmap;

static bool must_fail(void) {
  if (--allocations.until_failure != 0) return false;
  errno = ENOMEM;
  return true;
}

static void count_taken(size_t bytes) {
  allocations.live++;
  allocations.made++;
  allocations.bytes += (int64_t)bytes;
  allocations.bytes_made += (int64_t)bytes;
  if (allocations.bytes > allocations.peak_bytes) allocations.peak_bytes = allocations.bytes;
}

static void count_returned(size_t bytes) {
  allocations.live--;
  allocations.bytes -= (int64_t)bytes;
}

void *__wrap_calloc(size_t count, size_t size) {
  void *memory = must_fail() ? NULL : __real_calloc(count, size);
  if (memory) count_taken(malloc_usable_size(memory));
  return memory;
}

void __wrap_free(void *memory) {
  if (memory) count_returned(malloc_usable_size(memory));
  __real_free(memory);
}

void *__wrap_mmap(void *at, size_t bytes, int access, int flags, int file, off_t offset) {
  void *memory = must_fail() ? MAP_FAILED : __real_mmap(at, bytes, access, flags, file, offset);
  if (memory != MAP_FAILED) count_taken(bytes);
  return memory;
}

int __wrap_munmap(void *at, size_t bytes) {
  count_returned(bytes);
  return __real_munmap(at, bytes);
}
