#include "tests/helpers/each_path.h"

#include <cmocka.h>

typedef struct {
  Arena arena;
  const HostPath *path;
  const char *kernels;
  void (*check)(Arena *, void *, int);
} PathTest;

static void test_path(void **state) {
  PathTest *test = *state;
  void *library;
  if (!host_can_compile(test->path)) skip();
  assert_true(host_build(&test->arena, test->path, test->kernels, &library));
  if (library)
    test->check(&test->arena, library, test->path->lanes);
  else
    print_message("Compiled only: this host cannot run it.\n");
}

static int free_path(void **state) {
  arena_free(&((PathTest *)*state)->arena);
  return 0;
}

int test_each_path(const char *kernels, void (*check)(Arena *, void *library, int lanes)) {
  PathTest states[HOST_PATHS];
  struct CMUnitTest tests[HOST_PATHS];
  for (int i = 0; i < HOST_PATHS; i++) {
    states[i] = (PathTest){.path = &host_paths[i], .kernels = kernels, .check = check};
    tests[i] = (struct CMUnitTest){host_paths[i].name, test_path, NULL, free_path, &states[i]};
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}
