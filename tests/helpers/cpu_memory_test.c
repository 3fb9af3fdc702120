// The CPU's loads and stores convert as casts do, and touch nothing outside their masks.
#include "tests/helpers/each_path.h"
#include "tests/helpers/samples.h"

#include <cmocka.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Moves one vector between `memory` and `values`, which holds the computed type.
typedef void Access(void *memory, void *values, const int *mask, const int *offsets);

typedef enum { LOAD, LOAD_ONE, LOAD_SOME, GATHER, STORE, STORE_SOME, STREAM, ACCESSES } Kind;
static const char *const names[] = {"load",  "load_one",   "load_some", "lanes",
                                    "store", "store_some", "stream"};

static void write_access(Text *out, DType dtype, Kind kind) {
  const char *name = names[kind], *stored = dtype_name(dtype),
             *held = dtype_name(dtype_computed(dtype));
  const char *mask = kind == LOAD_SOME || kind == GATHER || kind == STORE_SOME
                         ? ", bool_from_i32(load_i32(mask))"
                         : "";
  text_open(out, "void do_%s_%s(void *memory, void *values, int *mask, int *offsets)", name,
            stored);
  text_line(out, "(void)mask, (void)offsets;");
  static const char *const units[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long long"};
  if (kind == GATHER)
    text_line(out,
              "store_%s(values, LOAD_LANES(load_%s, (%s *)memory, offsets[lane], lane_bits(%s)));",
              held, stored, units[dtype_bytes(dtype)], mask + 1);
  else if (kind < STORE)
    text_line(out, "store_%s(values, %s_%s(memory%s));", held, name, stored, mask);
  else
    text_line(out, "%s_%s(memory, load_%s(values)%s), stream_fence();", name, stored, held, mask);
  text_close(out);
}

static Access *find(Arena *arena, void *library, DType dtype, Kind kind) {
  return (Access *)dlsym(library, arena_format(arena, "do_%s_%s", names[kind], dtype_name(dtype)));
}

static void *element(const Tensor *tensor, int i) {
  return (char *)tensor->data + i * dtype_bytes(tensor->dtype);
}

// The mask of the vector at `first`, and gather offsets that are wild outside it.
static void pattern(int first, int lanes, Kind kind, int *mask, int *offsets) {
  bool masked = kind == LOAD_SOME || kind == GATHER || kind == STORE_SOME;
  for (int lane = 0; lane < lanes; lane++) {
    mask[lane] = !masked || (first * 2654435761u >> (lane + 12) & 1);
    offsets[lane] = kind == LOAD_ONE ? 0
                    : kind == GATHER ? (first + lane) * 97 % SAMPLES - first
                                     : lane;
    if (!mask[lane]) offsets[lane] = INT32_MIN / 16;
  }
}

static void check_loads(Arena *arena, Access *access, DType dtype, Kind kind, int lanes) {
  Tensor memory = samples_of(arena, dtype, 0), got = samples_blank(arena, dtype_computed(dtype));
  // Every byte, and each 16-bit number up to its sign.
  for (int i = 0; i < SAMPLES && dtype_bytes(dtype) <= 2; i++)
    memcpy(element(&memory, i), &(int){i | i % 3 << 15}, dtype_bytes(dtype));
  for (int first = 1, mask[16], offsets[16]; first + lanes <= SAMPLES; first += lanes) {
    pattern(first, lanes, kind, mask, offsets);
    access(element(&memory, first), got.data, mask, offsets);
    for (int lane = 0; lane < lanes; lane++) {
      Scalar want = mask[lane] ? tensor_get(&memory, first + offsets[lane]) : (Scalar){0};
      if (!same_scalar(tensor_get(&got, lane), want, dtype))
        fail_msg("%s_%s: element %d", names[kind], dtype_name(dtype), first + lane);
    }
  }
}

static void check_stores(Arena *arena, Access *access, DType dtype, Kind kind, int lanes) {
  Tensor values = samples_of(arena, dtype_computed(dtype), 0);
  Tensor got = samples_of(arena, dtype, 2), want = samples_of(arena, dtype, 2);
  for (int first = kind != STREAM, mask[16], offsets[16]; first + lanes <= SAMPLES;
       first += lanes) {
    pattern(first, lanes, kind, mask, offsets);
    access(element(&got, first), element(&values, first), mask, offsets);
    for (int i = first; i < first + lanes; i++)
      if (mask[i - first]) tensor_set(&want, i, tensor_get(&values, i));
  }
  for (int i = 0; i < SAMPLES; i++)
    if (!same_scalar(tensor_get(&got, i), tensor_get(&want, i), dtype))
      fail_msg("%s_%s: element %d", names[kind], dtype_name(dtype), i);
}

// Going past the last live element would fault.
static void check_edge(Access *access, DType dtype, Kind kind, int lanes) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_true(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
  int least = kind == LOAD_ONE ? 1 : kind == LOAD || kind == STORE || kind == STREAM ? lanes : 0;
  for (int live = least; live <= lanes; live++) {
    int mask[16], offsets[16];
    for (int lane = 0; lane < lanes; lane++) mask[lane] = lane < live, offsets[lane] = lane;
    access(pages + page - live * dtype_bytes(dtype), (int64_t[16]){0}, mask, offsets);
  }
  munmap(pages, 2 * page);
}

static void check_memory(Arena *arena, void *library, int lanes) {
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    for (Kind kind = 0; kind < ACCESSES; kind++) {
      Access *access = find(arena, library, dtype, kind);
      (kind < STORE ? check_loads : check_stores)(arena, access, dtype, kind, lanes);
      check_edge(access, dtype, kind, lanes);
    }
  }
}

int main(void) {
  Arena arena = {0};
  Text kernels = {.arena = &arena};
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
    for (Kind kind = 0; kind < ACCESSES; kind++) write_access(&kernels, dtype, kind);
  int failed = test_each_path(text_string(&kernels), check_memory);
  arena_free(&arena);
  return failed;
}
