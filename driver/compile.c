// The stages run in a line, with one loop: only ptxas knows whether a kernel fits its registers, so
// a plan that spills is made again with less held by each thread.
#include "driver/compile.h"

#include <inttypes.h>

#include "codegen/codegen.h"
#include "passes/passes.h"

enum {
  MOST_SPILL_BACKOFF = 3,
  // A compiler takes about as long to start as to compile a few kernels.
  KERNELS_PER_PIECE = 8,
  MOST_PIECES = 64,
};

static const Graph *with_given_strides(Arena *arena, const Graph *graph, const Bindings *bindings) {
  Map strided = {0};
  for (int i = 0; bindings && i < bindings->given_count; i++)
    if (bindings->given[i].strides)
      map_put_string(arena, &strided, bindings->given[i].input, (void *)&bindings->given[i]);
  if (!strided.count) return graph;
  InputLayout *layouts = NEW_ARRAY(arena, InputLayout, graph->inputs.count);
  ARRAY_EACH (input, graph->inputs) {
    const GivenShape *given = map_get_string(&strided, input->name);
    if (given && given->rank == input->node->shape->rank)
      layouts[input->node->as.port] = (InputLayout){given->sizes, given->strides};
  }
  return with_strided_inputs(graph, layouts);
}

const Program *compile_program(Arena *arena, const Source *source, const Bindings *bindings,
                               Diagnostics *diagnostics) {
  Program *program = NEW(arena, Program);
  program->written = frontend_elaborate(arena, source, bindings, diagnostics);
  if (!program->written) return NULL;
  if (bindings && bindings->derivation)
    program->written = derived_graph(program->written, bindings->derivation, &program->split);
  const Graph *laid_out = with_given_strides(arena, program->written, bindings);
  program->dims = graph_tuned_dims(arena, laid_out);
  if (!graph_accepts(program->written, program->dims, diagnostics)) return NULL;
  program->graph = simplify(laid_out);
  return program;
}

static bool note_dims(const Graph *graph, const int64_t *dims, Diagnostics *diagnostics) {
  for (int i = 0; i < graph->dims.count; i++)
    diag_note(diagnostics, NOWHERE, "%s is %" PRId64, graph->dims.items[i].name, dims[i]);
  return false;
}

bool graph_accepts(const Graph *graph, const int64_t *dims, Diagnostics *diagnostics) {
  for (int i = 0; i < graph->dims.count; i++)
    if (dims[i] < 0)
      return diag_error(diagnostics, NOWHERE, "the dim %s cannot be %" PRId64,
                        graph->dims.items[i].name, dims[i]);
  ARRAY_EACH (requirement, graph->requirements)
    if (expr_value(requirement->size, dims) < 0) {
      diag_error(diagnostics, requirement->span, "%s", requirement->message);
      return note_dims(graph, dims, diagnostics);
    }
  // The front end has held the constant shapes to the limit.
  for (int i = 0; graph->dims.count > 0 && i < graph->nodes.count; i++) {
    const Node *node = graph->nodes.items[i];
    if (shape_count(node->shape, dims) <= MAX_ELEMENTS) continue;
    Span span = node->op == OP_INPUT ? graph->inputs.items[node->as.port].span
                : node->origin       ? node->origin->span
                                     : NOWHERE;
    diag_error(diagnostics, span, "this tensor has more elements than the limit of 2^48");
    return note_dims(graph, dims, diagnostics);
  }
  return true;
}

const bool *graph_needed(Arena *arena, const Graph *graph) {
  bool *needed = NEW_ARRAY(arena, bool, graph->nodes.count);
  ARRAY_EACH (output, graph->outputs) needed[output->node->id] = true;
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const Node *node = graph->nodes.items[id];
    for (int i = 0; needed[id] && i < node->arg_count; i++) needed[node->args[i]->id] = true;
  }
  return needed;
}

Code compile_code(Arena *arena, const Plan *plan) {
  int kernels = 0;
  ARRAY_EACH (launch, plan->launches) kernels += !launch->matmul;
  int per_piece = kernels / MOST_PIECES + KERNELS_PER_PIECE;

  ARRAY(Piece) pieces = {0};
  for (int first = 0, end = 0; kernels > 0; first = end) {
    for (int taken = 0; taken < per_piece && kernels > 0; end++)
      if (!plan->launches.items[end].matmul) {
        taken++;
        kernels--;
      }
    const char *text = emit_kernels(arena, plan, (EmitOptions){.first = first, .end = end});
    ARRAY_PUSH(arena, pieces, {text, first, end});
  }
  return (Code){pieces.items, pieces.count, emit_flags(plan)};
}

// One way to compile a plan. It keeps its result in `context`, and adds up the bytes spilled.
typedef bool Builder(Arena *arena, const Plan *plan, void *context, int64_t *spilled,
                     Diagnostics *diagnostics);

static const Plan *build_without_spills(Arena *arena, const Graph *graph, PlanOptions options,
                                        Builder *build, void *context, Diagnostics *diagnostics) {
  const Plan *best = NULL;
  int64_t least = INT64_MAX, spilled = 0;
  for (; options.spill_backoff <= MOST_SPILL_BACKOFF; options.spill_backoff++, spilled = 0) {
    const Plan *plan = plan_graph(graph, &options);
    if (!build(arena, plan, context, &spilled, diagnostics)) return NULL;
    if (spilled == 0) return plan;
    if (spilled < least) {
      best = plan;
      least = spilled;
    }
  }
  // They all spill. The one that spills least is in the cache by now.
  return build(arena, best, context, &spilled, diagnostics) ? best : NULL;
}

typedef struct {
  const Device *device;
  const Executable *executable;
} Loading;

static bool load(Arena *arena, const Plan *plan, void *context, int64_t *spilled,
                 Diagnostics *diagnostics) {
  Loading *loading = context;
  Code code = compile_code(arena, plan);
  loading->executable = device_load(arena, loading->device, plan, &code, diagnostics);
  for (int i = 0; loading->executable && i < plan->launches.count; i++) {
    const Resources *resources = executable_resources(loading->executable, i);
    if (resources) *spilled += resources->spill_bytes;
  }
  return loading->executable;
}

bool compile_for_device(Arena *arena, const Device *device, const Graph *graph, PlanOptions options,
                        Compiled *compiled, Diagnostics *diagnostics) {
  Loading loading = {.device = device};
  options.target = device_target(device);
  compiled->plan = build_without_spills(arena, graph, options, load, &loading, diagnostics);
  compiled->executable = loading.executable;
  return compiled->plan;
}

static bool assemble(Arena *arena, const Plan *plan, void *context, int64_t *spilled,
                     Diagnostics *diagnostics) {
  const CudaImage **cubin = context;
  Piece whole = {.text = emit_kernels(arena, plan, (EmitOptions){0})};
  *cubin = cuda_compile(arena, &(Code){&whole, 1, emit_flags(plan)},
                        (CudaOptions){.arch = plan->options.target->gpu.arch}, diagnostics);
  if (!*cubin) return false;
  Resources resources;
  ARRAY_EACH (launch, plan->launches)
    if (!launch->matmul && cuda_resources(*cubin, plan, launch, &resources))
      *spilled += resources.spill_bytes;
  return true;
}

const Plan *compile_to_cubin(Arena *arena, const Graph *graph, PlanOptions options,
                             const CudaImage **cubin, Diagnostics *diagnostics) {
  return build_without_spills(arena, graph, options, assemble, cubin, diagnostics);
}
