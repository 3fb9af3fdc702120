// Programs, plans and runs for tests that look at the whole compiler. A failure fails the test.
#ifndef FUSEC_TESTS_PLANS_PLANS_H
#define FUSEC_TESTS_PLANS_PLANS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "codegen/codegen.h"
#include "driver/run.h"
#include "passes/passes.h"

enum { SKIPPED = 77 };

// Each test's state is an arena.
int open_arena(void **state);
int close_arena(void **state);
#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, open_arena, close_arena)

void assert_succeeded(bool succeeded, const Diagnostics *diagnostics);

const Program *program_from(Arena *arena, const char *text);

// The files in examples/, ending in NULL.
const Source **example_sources(Arena *arena);
// With its first dims halved until no tensor has more than `most` elements. 0 leaves it whole.
const Program *example_program(Arena *arena, const Source *source, double most);

const Plan *plan_for(const Program *program, const char *card, FuseLevel fuse);
// With 32 kB of L1, 512 kB of L2 and 32 MB of last cache.
const Plan *plan_for_cpu(Arena *arena, int lanes, const char *text);
Cost total_cost(const Plan *plan);

const Device *open_device(Arena *arena, DeviceOptions options);
Compiled compile_on(Arena *arena, const Device *device, const Program *program, FuseLevel fuse);
// On drawn inputs, which are the same each time.
Run run_on(Arena *arena, const Device *device, const Program *program, FuseLevel fuse);
// Plans for the target, runs on the device, and holds the results to the language's bounds.
Run checked_run(Arena *arena, const Device *device, const Target *target, const char *text);

#endif
