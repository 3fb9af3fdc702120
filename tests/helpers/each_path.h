// Runs one cmocka test on each CPU path.
#ifndef FUSEC_TESTS_HELPERS_EACH_PATH_H
#define FUSEC_TESTS_HELPERS_EACH_PATH_H

#include "tests/helpers/host.h"

// A path is skipped if its compiler is missing, and only compiled if the host cannot run it.
int test_each_path(const char *kernels, void (*check)(Arena *, void *library, int lanes));

#endif
