// Times the compiler itself: from text to emitted CUDA, for the files given and for four families
// of graphs at growing sizes. Prints Markdown tables.
//
//   cmake --build build --target planning-speed && build/bench/planning-speed examples/*.ex
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "codegen/codegen.h"
#include "frontend/frontend.h"
#include "passes/passes.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

typedef struct {
  double front, back; // Seconds to a simplified graph, and from there to text.
  int kernels;
} Timing;

static Timing compile(const char *name, const char *text) {
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena};
  double start = now();
  const Source *source = frontend_source(&arena, name, text, strlen(text), &diagnostics);
  const Graph *graph =
      source ? frontend_elaborate(&arena, source, &(Bindings){0}, &diagnostics) : NULL;
  if (!graph) {
    Text errors = {.arena = &arena};
    diag_render(&diagnostics, &errors, false);
    fputs(text_string(&errors), stderr);
    exit(1);
  }
  graph = simplify(graph);
  double simplified = now();
  const Plan *plan =
      plan_graph(graph, &(PlanOptions){.target = target_named("h100"), .fuse = FUSE_FULL});
  emit_kernels(&arena, plan, (EmitOptions){0});
  Timing timing = {simplified - start, now() - simplified, plan->launches.count};
  arena_free(&arena);
  return timing;
}

static Timing best_of(int runs, const char *name, const char *text) {
  Timing best = compile(name, text);
  while (--runs) {
    Timing timing = compile(name, text);
    if (timing.back < best.back) best = timing;
  }
  return best;
}

static const char *family_text(Arena *arena, int family, int operators) {
  Text text = {.arena = arena};
  text_put(&text, "input x: f32[4096, 1024]\ninput w: f32[1024]\n");
  if (family == 0)
    text_format(&text, "for i in range(%d) {\nx = tanh(x) * w\n}\noutput x\n", operators / 2);
  for (int i = 0; family == 1 && i < operators; i++)
    text_format(&text, "output y%d = x + %d\n", i, i + 1);
  if (family == 2)
    text_format(&text, "for i in range(%d) {\ne = exp(x)\nx = tanh(e) + sin(e)\n}\noutput x\n",
                operators / 4);
  if (family == 3)
    text_format(&text, "for i in range(%d) {\nx = x + rmsnorm(x, w)\n}\noutput x\n", operators / 2);
  return text_string(&text);
}

static const char *file_text(Arena *arena, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    exit(2);
  }
  Text text = {.arena = arena};
  char block[4096];
  for (size_t length; (length = fread(block, 1, sizeof block, file));)
    text_append(&text, block, length);
  fclose(file);
  return text_string(&text);
}

int main(int argc, char **argv) {
  static const char *const families[] = {"chain", "wide fan", "ladder of diamonds",
                                         "stack of norms"};
  Arena arena = {0};
  if (argc > 1) puts("| Program | Front end, ms | Plan and emit, ms |\n| --- | --- | --- |");
  for (int i = 1; i < argc; i++) {
    Timing timing = best_of(5, argv[i], file_text(&arena, argv[i]));
    printf("| %s | %.2f | %.2f |\n", argv[i], 1e3 * timing.front, 1e3 * timing.back);
  }
  puts("\n| Plan and emit, s | 1,000 operators | 10,000 | 100,000 | Kernels |\n| --- | --- | --- | "
       "--- | --- |");
  for (int family = 0; family < COUNT_OF(families); family++) {
    Timing timing = {0};
    printf("| %s |", families[family]);
    for (int operators = 1000; operators <= 100000; operators *= 10) {
      timing = best_of(operators < 100000 ? 3 : 1, families[family],
                       family_text(&arena, family, operators));
      printf(" %.3f |", timing.back);
      fflush(stdout);
    }
    printf(" %d |\n", timing.kernels);
  }
  arena_free(&arena);
  return 0;
}
