// Elaborating and running programs that are given as strings.
#ifndef FUSEC_TESTS_FRONTEND_PROGRAMS_H
#define FUSEC_TESTS_FRONTEND_PROGRAMS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "frontend/frontend.h"
#include "passes/passes.h"

typedef struct {
  const Graph *graph; // Verified, or NULL.
  Diagnostics diagnostics;
  const char *messages;
} Elaborated;

// Each test's state is an arena.
int open_arena(void **state);
int close_arena(void **state);
#define ARENA_TEST(name) cmocka_unit_test_setup_teardown(name, open_arena, close_arena)

Elaborated elaborate_bytes(Arena *arena, const char *bytes, size_t length, Bindings bindings);
Elaborated elaborate_text(Arena *arena, const char *text);
// Fails the test if the program has an error.
const Graph *graph_of(Arena *arena, const char *text);
const Graph *simplified(Arena *arena, const Graph *graph);

// The outputs of a program without inputs: "f32[2] 1.5 -0; i64[] 3". Floats have 6 digits.
const char *results_of(Arena *arena, const Graph *graph, const int64_t *dims);

void assert_mentions(const char *text, const char *part);
const char *read_source_file(Arena *arena, const char *path);

#endif
