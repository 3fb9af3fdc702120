// The shortcuts that keep long programs quick must not show in any result.
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "ir/graph.h"
#include "support/format.h"

PRINTF_LIKE(1) static void assert_formats_as_printf(const char *format, ...) {
  enum { MOST = 80 };
  for (size_t room = 1; room < MOST; room++) {
    char got[MOST], wanted[MOST];
    memset(got, '#', MOST);
    va_list arguments;
    va_start(arguments, format);
    size_t length = format_into(got, room, format, arguments);
    assert_int_equal(length, vsnprintf(wanted, room, format, arguments));
    va_end(arguments);
    assert_string_equal(got, wanted);
    assert_int_equal(got[room], '#');
  }
}

static void formatting_agrees_with_printf_in_any_room(void **state) {
  (void)state;
  assert_formats_as_printf("%s", "");
  assert_formats_as_printf("no conversions in this one at all");
  assert_formats_as_printf("%d %d %d %d %d%d", 0, 9, 10, -1, INT_MAX, INT_MIN);
  assert_formats_as_printf("const %s %s = %s[%d];", "float", "a_name_of_some_length", "x", 100);
  assert_formats_as_printf("%s %% %d, %4d %.*s %lld", "i", 32, 7, 2, "abc", LLONG_MIN);
}

static void count_cleanup(void *count) { ++*(int *)count; }

static void a_cleared_arena_is_as_good_as_new(void **state) {
  (void)state;
  static const size_t sizes[] = {100, 100, 40000, 16, 5 << 20, 5 << 20, 40 << 20, 100};
  Arena arena = {0};
  int cleanups = 0;
  for (int round = 0; round < COUNT_OF(sizes); round++) {
    char *bytes = arena_alloc(&arena, sizes[round]);
    assert_true(bytes[0] == 0 && memcmp(bytes, bytes + 1, sizes[round] - 1) == 0);
    memset(bytes, 0xFF, sizes[round]);
    arena_defer(&arena, count_cleanup, &cleanups);
    arena_clear(&arena);
    assert_int_equal(cleanups, round + 1);
  }
  arena_free(&arena);
  assert_int_equal(cleanups, COUNT_OF(sizes));
}

static void equal_nodes_are_one_however_many_an_operator_has(void **state) {
  (void)state;
  enum { LENGTH = 100 };
  Arena arena = {0};
  Graph *graph = graph_new(&arena, NULL);
  const Operator *origins[] = {graph_operator(graph, "a", NOWHERE),
                               graph_operator(graph, "b", NOWHERE)};
  for (int round = 0; round < 2 * COUNT_OF(origins); round++) {
    Node wanted = {.op = OP_INPUT, .dtype = DTYPE_F32, .shape = &(Shape){0}, .as.slice = {0}};
    const Node *node = graph_add(graph, &wanted);
    wanted.op = OP_NEG;
    wanted.arg_count = 1;
    wanted.args = &node;
    wanted.origin = origins[round % 2];
    for (int i = 1; i <= LENGTH; i++) {
      node = graph_add(graph, &wanted);
      assert_int_equal(node->id, round % 2 * LENGTH + i);
    }
  }
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(formatting_agrees_with_printf_in_any_room),
      cmocka_unit_test(a_cleared_arena_is_as_good_as_new),
      cmocka_unit_test(equal_nodes_are_one_however_many_an_operator_has),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
