// Each test gets an arena, a place for errors and an empty folder, and must leave nothing open.
#ifndef FUSEC_TESTS_FILES_SCRATCH_H
#define FUSEC_TESTS_FILES_SCRATCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/files/tensor_file.h"

typedef struct {
  Arena arena;
  Diagnostics diagnostics;
  char folder[32];
  int descriptors;
} Scratch;

int scratch_open(void **state);
int scratch_close(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_open, scratch_close)

const char *scratch_path(Scratch *scratch, const char *name);
const char *scratch_file(Scratch *scratch, const char *name, const void *data, size_t bytes);
Text file_contents(Scratch *scratch, const char *path);
int count_entries(const char *folder);

// Asserts that the first error has this status and says these words, and forgets it.
void assert_refused(Scratch *scratch, Status status, const char *words);

#endif
