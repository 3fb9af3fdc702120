// A context's shapes in terms of its dynamic dims. Names and arithmetic need no escaping in JSON.
#include <inttypes.h>

#include "bindings/c/handles.h"

typedef struct {
  const fusec_context *context;
  Text out;
} Request;

static void put_formula(Text *out, int place, const Expr *size) {
  text_format(out, "%s\"%s\"", place ? ", " : "", expr_string(out->arena, size));
}

static void put_shape(Text *out, int place, const Node *node) {
  text_put(out, place ? ", [" : "[");
  for (int axis = 0; axis < node->shape->rank; axis++)
    put_formula(out, axis, node->shape->sizes[axis]);
  text_put(out, "]");
}

static bool write_formulas(void *subject, Diagnostics *diagnostics) {
  (void)diagnostics;
  Request *request = subject;
  const Graph *graph = request->context->version->program->written;
  Text *out = &request->out;
  text_put(out, "{\"dims\": {");
  for (int i = 0; i < graph->dims.count; i++)
    text_format(out, "%s\"%s\": %" PRId64, i ? ", " : "", graph->dims.items[i].name,
                request->context->dims[i]);
  text_put(out, "}, \"inputs\": [");
  for (int i = 0; i < graph->inputs.count; i++) put_shape(out, i, graph->inputs.items[i].node);
  text_put(out, "], \"outputs\": [");
  for (int i = 0; i < graph->outputs.count; i++) put_shape(out, i, graph->outputs.items[i].node);
  text_put(out, "], \"requirements\": [");
  for (int i = 0; i < graph->requirements.count; i++)
    put_formula(out, i, graph->requirements.items[i].size);
  text_put(out, "]}");
  return true;
}

fusec_error *fusec_shape_formulas(fusec_context *context, const char **text) {
  arena_free(context->report);
  Request request = {context, {.arena = context->report}};
  fusec_error *error = guarded(&context->arena, write_formulas, &request);
  *text = error ? NULL : text_string(&request.out);
  return error;
}
