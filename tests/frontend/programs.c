#include "tests/frontend/programs.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ir/interpreter.h"
#include "ir/print.h"

int open_arena(void **state) { return !(*state = calloc(1, sizeof(Arena))); }

int close_arena(void **state) {
  arena_free(*state);
  free(*state);
  return 0;
}

static const Graph *verified(Arena *arena, const Graph *graph) {
  const char *problem = graph ? graph_verify(arena, graph) : NULL;
  if (problem) fail_msg("%s in\n%s", problem, graph->source->text);
  return graph;
}

Elaborated elaborate_bytes(Arena *arena, const char *bytes, size_t length, Bindings bindings) {
  Elaborated result = {.diagnostics.arena = arena};
  const Source *source = frontend_source(arena, "t.ex", bytes, length, &result.diagnostics);
  if (source)
    result.graph =
        verified(arena, frontend_elaborate(arena, source, &bindings, &result.diagnostics));
  Text text = {.arena = arena};
  diag_render(&result.diagnostics, &text, false);
  result.messages = text_string(&text);
  return result;
}

Elaborated elaborate_text(Arena *arena, const char *text) {
  return elaborate_bytes(arena, text, strlen(text), (Bindings){0});
}

const Graph *graph_of(Arena *arena, const char *text) {
  Elaborated result = elaborate_text(arena, text);
  if (!result.graph) fail_msg("%s", result.messages);
  return result.graph;
}

const Graph *simplified(Arena *arena, const Graph *graph) {
  return verified(arena, simplify(graph));
}

const char *results_of(Arena *arena, const Graph *graph, const int64_t *dims) {
  Diagnostics diagnostics = {.arena = arena};
  Tensor *outputs = NEW_ARRAY(arena, Tensor, graph->outputs.count);
  if (!dims) dims = graph_tuned_dims(arena, graph);
  if (!interpret(arena, graph, dims, NULL, ROUND_OPERATOR, outputs, &diagnostics))
    return diagnostics.list.items[0].message;
  Text text = {.arena = arena};
  for (int i = 0; i < graph->outputs.count; i++) {
    const Tensor *output = &outputs[i];
    text_format(&text, "%s%s[", i ? "; " : "", dtype_name(graph->outputs.items[i].node->dtype));
    for (int axis = 0; axis < output->rank; axis++)
      text_format(&text, "%s%" PRId64, axis ? ", " : "", output->sizes[axis]);
    text_put(&text, "]");
    for (int64_t at = 0; at < tensor_elements(output); at++) {
      Scalar value = tensor_get(output, at);
      if (output->dtype == DTYPE_F64)
        text_format(&text, " %g", isnan(value.real) ? NAN : value.real);
      else
        text_format(&text, " %" PRId64, value.integer);
    }
  }
  return text_string(&text);
}

void assert_mentions(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("'%s' is not in:\n%s", part, text);
}

const char *read_source_file(Arena *arena, const char *path) {
  FILE *file = fopen(arena_format(arena, "%s/%s", SOURCE_DIR, path), "rb");
  assert_non_null(file);
  Text text = {.arena = arena};
  char chunk[4096];
  for (size_t length; (length = fread(chunk, 1, sizeof chunk, file));)
    text_append(&text, chunk, length);
  fclose(file);
  return text_string(&text);
}
