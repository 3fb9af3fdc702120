// Keeps docs/language.md true: its examples compile, and its FLOP counts are the graph's.
#include <stdlib.h>

#include "tests/frontend/programs.h"

enum { ROWS = 3, COLUMNS = 7 };

// The text from just after `start` up to `end`.
static char *between(Arena *arena, const char *text, const char *start, const char *end) {
  const char *from = strstr(text, start);
  assert_non_null(from);
  from += strlen(start);
  return arena_string(arena, from, (size_t)(strstr(from, end) - from));
}

static char *flop_table(Arena *arena) {
  return between(arena, read_source_file(arena, "docs/language.md"), "| FLOPs |\n| --- | --- |\n",
                 "\n\n");
}

// "4n + r"
static long formula_value(const char *formula) {
  long total = 0;
  for (char *end; formula; formula = strchr(formula + 1, '+')) {
    formula += strspn(formula, "+ ");
    long factor = strtol(formula, &end, 10);
    if (end == formula) factor = 1;
    total += factor * (*end == 'n'   ? ROWS * COLUMNS
                       : *end == 'r' ? ROWS
                       : *end == 's' ? ROWS * ROWS
                                     : ROWS * ROWS * COLUMNS);
  }
  return total;
}

static long flops_of(Arena *arena, const char *call) {
  const Graph *graph = graph_of(
      arena, arena_format(
                 arena,
                 "dim R = %d; dim C = %d\ninput x, y: f32[R, C]\ninput mask: bool[R, C]\n"
                 "input weight, bias: f32[C]\ninput target: i64[R]\ninput seed: i64\noutput z = %s",
                 ROWS, COLUMNS, call));
  double flops = 0;
  graph = simplified(arena, graph);
  ARRAY_EACH (node, graph->nodes) flops += node_flops(*node, NULL);
  return (long)flops;
}

static void flop_counts_are_true(void **state) {
  char *rows = flop_table(*state);
  for (char *row; (row = strsep(&rows, "\n"));) {
    char *calls = row + 1, *formula = strchr(calls, '|');
    *formula++ = 0;
    while (strsep(&calls, "`") && calls) {
      const char *call = strsep(&calls, "`");
      long flops = flops_of(*state, call);
      if (flops != formula_value(formula)) fail_msg("%s takes %ld, not%s", call, flops, formula);
    }
  }
}

extern const char fusec_prelude[];

static void every_library_function_has_a_count(void **state) {
  const char *table = flop_table(*state), *at = fusec_prelude;
  const char *aliases = read_source_file(*state, "frontend/prelude/spellings.ex");
  while ((at = strstr(at + 1, "\ndef "))) {
    const char *name = between(*state, at, "def ", "(");
    if (strstr(aliases, arena_format(*state, "def %s(", name))) continue;
    if (name[0] != '_' && !strchr(name, '.'))
      assert_mentions(table, arena_format(*state, "%s(", name));
  }
}

static void the_examples_compile(void **state) {
  for (const char *at = read_source_file(*state, "docs/language.md");
       (at = strstr(at, "\n\n```\n")); at++)
    assert_string_equal(elaborate_text(*state, between(*state, at, "```\n", "```")).messages, "");
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(flop_counts_are_true),
                                     ARENA_TEST(every_library_function_has_a_count),
                                     ARENA_TEST(the_examples_compile)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
