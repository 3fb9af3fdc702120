// Runs one .ex file, whose comments say what is expected of it:
//
//   # sizes: B=3 T=f16; B=1   run once for each list of overrides
//   # given x = 1, nan        an input's elements, repeated to fill it; other inputs are drawn
//   # want y = 1, -0.0        an output's exact elements; others are held to the language's bounds
//   # kernels: 2              at most this many launches on an H100, at the declared sizes
//   # traffic: 1.02           and at most this multiple of the floor's bytes
//   ...  # error: WORDS       compiling fails at this line, with these words
//   ...  # fails: WORDS       running does
//
// On sim, the first sizes run fused as every card, and unfused as an H100. Compiling is slow, so
// the later sizes take one card each, in turn, unless the command names the cards. With
// --large, a GPU also runs each as if its tensors were large, and every kernel is added to LOG.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "passes/passes.h"
#include "tests/random/awkward.h"
#include "tests/random/staging.h"
#include "tests/random/trial.h"

enum { SKIPPED = 77, H100 = 2 };

typedef struct {
  Arena *arena;
  const Source *source;
  DeviceKind device;
  unsigned cards; // A bit for each that the command names.
  const char *large_log;
  Script script;
  char *sizes;
  double kernels, traffic;
  const char *error, *fails; // The words,
  int line;                  // and where.
} Test;

static char *after(char *line, const char *prefix) {
  char *found = strstr(line, prefix);
  return found ? found + strlen(prefix) : NULL;
}

static Stated read_numbers(Arena *arena, char *text) {
  Stated stated = {.name = strtok_r(text, " =", &text)};
  for (char *number; (number = strtok_r(text, " =,", &text));)
    ARRAY_PUSH(arena, stated.numbers, number);
  return stated;
}

static void read_expectations(Test *test) {
  Arena *arena = test->arena;
  char *rest = arena_string(arena, test->source->text, test->source->length), *value;
  for (int number = 1; rest; number++) {
    char *line = strsep(&rest, "\n");
    if ((value = after(line, "# sizes: "))) test->sizes = value;
    if ((value = after(line, "# kernels: "))) test->kernels = strtod(value, NULL);
    if ((value = after(line, "# traffic: "))) test->traffic = strtod(value, NULL);
    if ((value = after(line, "# error: "))) test->error = value;
    if ((value = after(line, "# fails: "))) test->fails = value;
    if (!test->line && (test->error || test->fails)) test->line = number;
    if ((value = after(line, "# given ")))
      ARRAY_PUSH(arena, test->script.given, read_numbers(arena, value));
    else if ((value = after(line, "# want ")))
      ARRAY_PUSH(arena, test->script.wanted, read_numbers(arena, value));
  }
}

static Bindings read_overrides(Arena *arena, char *text) {
  ARRAY(Define) defines = {0};
  for (char *word; (word = strtok_r(text, " ", &text));) {
    const char *name = strsep(&word, "=");
    ARRAY_PUSH(arena, defines, {name, word});
  }
  return (Bindings){.defines = defines.items, .define_count = defines.count};
}

static bool show(const Test *test, const Diagnostics *diagnostics) {
  Text text = {.arena = test->arena};
  diag_render(diagnostics, &text, false);
  fputs(text_string(&text), stdout);
  return false;
}

// The words must be in a message, since the rendered text quotes the comment that holds them.
static bool was_refused(const Test *test, const Diagnostics *diagnostics, const char *words) {
  bool at_line = false, has_words = false;
  ARRAY_EACH (each, diagnostics->list) {
    at_line |= each->span.source == test->source && span_line(each->span) == test->line;
    has_words |= strstr(each->message, words) != NULL;
  }
  if (diagnostics->status == STATUS_PROGRAM && at_line && has_words) return true;
  printf("line %d should be refused with '%s'\n", test->line, words);
  return show(test, diagnostics);
}

static bool run_fails(const Test *test, const Program *program, FuseLevel fuse) {
  Arena *arena = test->arena;
  Diagnostics diagnostics = {.arena = arena};
  const Device *device = device_open(arena, (DeviceOptions){.kind = test->device}, &diagnostics);
  PlanOptions options = {.fuse = fuse, .dims = program->dims};
  Compiled compiled;
  if (device && compile_for_device(arena, device, program->graph, options, &compiled, &diagnostics))
    staged_run(arena, device, compiled, program->dims,
               awkward_inputs(arena, program->written, program->dims, 1, true), &diagnostics);
  return was_refused(test, &diagnostics, test->fails);
}

static bool plan_is_good(const Test *test, const Program *program) {
  PlanOptions options = {target_named("h100"), FUSE_FULL, .dims = program->dims};
  const Plan *plan = plan_graph(program->graph, &options);
  double bytes = 0;
  ARRAY_EACH (launch, plan->launches) bytes += launch->cost.bytes_read + launch->cost.bytes_written;
  if ((!test->kernels || plan->launches.count <= test->kernels) &&
      (!test->traffic || bytes <= test->traffic * plan->floor_bytes))
    return true;
  printf("the plan has %d kernels, and moves %.4f times the floor\n", plan->launches.count,
         bytes / plan->floor_bytes);
  return false;
}

static unsigned cards_for(const Test *test, int turn) {
  if (test->cards) return test->cards;
  if (test->device != DEVICE_SIM) return 1U << H100;
  return turn ? 1U << (turn - 1) % CARDS : (1U << CARDS) - 1;
}

static bool trial_passes(Test *test, Trial trial, const char *overrides, bool as_large) {
  test->script.as_large = as_large;
  Verdict verdict = trial_run(trial, test->source->text);
  if (verdict.failed) printf("with '%s' on %s:\n%s", overrides, verdict.setting, verdict.reason);
  return !verdict.failed;
}

static bool values_are_right(Test *test, const char *overrides, int turn) {
  test->script.bindings = read_overrides(test->arena, arena_format(test->arena, "%s", overrides));
  bool on_cpu = test->device == DEVICE_CPU;
  for (int card = 0; card < CARDS; card++) {
    if (!(cards_for(test, turn) >> card & 1)) continue;
    bool unfused = card == H100 && (on_cpu || turn == 0);
    Trial trial = {card, 1U << test->device | on_cpu << INTERPRETER,
                   1U << FUSE_FULL | unfused << FUSE_NONE, &test->script, test->large_log};
    if (!trial_passes(test, trial, overrides, false)) return false;
    trial.devices = 1U << test->device;
    trial.levels = 1U << FUSE_FULL;
    if (on_cpu && !trial_passes(test, trial, overrides, true)) return false;
  }
  return true;
}

static bool passes(Test *test) {
  Diagnostics diagnostics = {.arena = test->arena};
  const Program *program = compile_program(test->arena, test->source, &(Bindings){0}, &diagnostics);
  if (test->error) return was_refused(test, &diagnostics, test->error);
  if (!program) return show(test, &diagnostics);
  if (test->fails)
    return run_fails(test, program, FUSE_NONE) && run_fails(test, program, FUSE_FULL);
  bool passed = plan_is_good(test, program);
  for (int turn = 0; test->sizes; turn++)
    passed &= values_are_right(test, strsep(&test->sizes, ";"), turn);
  return passed;
}

int main(int count, char **words) {
  static Arena arena;
  static char text[1 << 16];
  DeviceOptions device = {0};
  FILE *file = count >= 3 && device_parse(words[1], &device) ? fopen(words[2], "r") : NULL;
  if (!file || device.kind == DEVICE_AUTO) {
    fputs("usage: run-program cpu|sim|cuda FILE.ex [CARD]... [--large LOG]\n", stderr);
    return 2;
  }
  size_t length = fread(text, 1, sizeof text, file);
  fclose(file);
  Test test = {&arena, source_new(&arena, words[2], text, length), .device = device.kind};
  test.sizes = arena_string(&arena, "", 0);
  for (int i = 3; i < count; i++)
    for (int card = 0; card < CARDS; card++)
      if (target_named(words[i]) == trial_card(card)) test.cards |= 1U << card;
  if (count >= 5 && strcmp(words[count - 2], "--large") == 0) test.large_log = words[count - 1];
  read_expectations(&test);
  if (!test.error && !trial_is_possible(1U << test.device)) return SKIPPED;
  bool passed = passes(&test);
  arena_free(&arena);
  return !passed;
}
