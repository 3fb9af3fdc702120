// Each allocation made in writing and reading a file fails in turn. The result is "out of memory",
// never a claim that the file is damaged, and nothing is left behind.
#include <jansson.h>
#include <stdlib.h>

#include "tests/allocations/allocations.h"
#include "tests/files/scratch.h"

typedef struct {
  const char *path;
  Arena arena;
  Diagnostics diagnostics;
  bool succeeded;
} Trial;

static void write_and_read(void *context) {
  Trial *trial = context;
  Arena *arena = &trial->arena;
  Diagnostics *diagnostics = &trial->diagnostics;
  double wide[] = {1, 2, 3};
  float narrow[3];
  Tensor written = {DTYPE_F64, 1, {3}, wide}, read = {DTYPE_F32, 1, {3}, narrow};
  if (!tensor_files_write(arena, trial->path, (const char *[]){"x"}, &written, 1, diagnostics))
    return;
  const TensorFile *file = tensor_file_open(arena, trial->path, diagnostics);
  trial->succeeded = file &&
                     tensor_file_suits(file, file->tensors.items[0], "x", &read, diagnostics) &&
                     tensor_file_read(arena, file, file->tensors.items[0], &read, diagnostics);
  if (trial->succeeded) assert_true(narrow[2] == 3);
}

static void fail_each_allocation(Scratch *scratch, const char *name) {
  const char *path = scratch_path(scratch, name);
  int live = allocations.live, refused = 0;
  for (int nth = 1; allocations.until_failure <= 0; nth++) {
    Trial trial = {path, .diagnostics.arena = &trial.arena};
    allocations.until_failure = nth;
    if (arena_try(&trial.arena, write_and_read, &trial) && !trial.succeeded)
      assert_int_equal(trial.diagnostics.status, STATUS_ENVIRONMENT);
    refused += !trial.succeeded;
    arena_free(&trial.arena);
    assert_int_equal(allocations.live, live);
    assert_in_range(count_entries(scratch->folder), 0, 1);
  }
  allocations.until_failure = 0;
  assert_true(refused > 0);
}

static void *counted_malloc(size_t bytes) { return calloc(1, bytes); }
static void counted_free(void *memory) { free(memory); }

static void with_npy(void **state) { fail_each_allocation(*state, "x.npy"); }

static void with_safetensors(void **state) {
  json_set_alloc_funcs(counted_malloc, counted_free);
  fail_each_allocation(*state, "x.safetensors");
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(with_npy), SCRATCH_TEST(with_safetensors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
