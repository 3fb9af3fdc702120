// Any bytes give either a message or a valid graph. A valid graph stays valid when simplified, and
// if it is small the interpreter runs it without touching memory that is not its own.
//
//   frontend_fuzz -dict=tests/fuzz/frontend.dict CORPUS examples
#include "frontend/frontend.h"
#include "ir/interpreter.h"
#include "ir/print.h"
#include "passes/passes.h"

enum { MOST_ELEMENTS = 1 << 16 };

static void verify(Arena *arena, const Graph *graph) {
  const char *problem = graph_verify(arena, graph);
  if (problem) invariant_broken(problem, __FILE__, __LINE__);
}

static void run_if_small(Arena *arena, const Graph *graph, Diagnostics *diagnostics) {
  const int64_t *dims = graph_tuned_dims(arena, graph);
  double elements = 0;
  ARRAY_EACH (node, graph->nodes) elements += shape_count((*node)->shape, dims);
  if (elements > MOST_ELEMENTS) return;
  Tensor *inputs = NEW_ARRAY(arena, Tensor, graph->inputs.count);
  for (int i = 0; i < graph->inputs.count; i++) {
    inputs[i] = tensor_like(graph->inputs.items[i].node, dims);
    inputs[i].data = arena_alloc(arena, tensor_bytes(&inputs[i]));
  }
  Tensor *outputs = NEW_ARRAY(arena, Tensor, graph->outputs.count);
  interpret(arena, graph, dims, inputs, ROUND_OPERATOR, outputs, diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena};
  Text text = {.arena = &arena};
  const Source *source = frontend_source(&arena, "fuzz.ex", (const char *)data, size, &diagnostics);
  const Graph *graph =
      source ? frontend_elaborate(&arena, source, &(Bindings){0}, &diagnostics) : NULL;
  INVARIANT(!graph == (diagnostics.errors > 0));
  if (graph) {
    verify(&arena, graph);
    const Graph *simplified = simplify(graph);
    verify(&arena, simplified);
    graph_print(simplified, &text);
    run_if_small(&arena, graph, &diagnostics);
    run_if_small(&arena, simplified, &diagnostics);
  }
  diag_render(&diagnostics, &text, false);
  arena_free(&arena);
  return 0;
}
