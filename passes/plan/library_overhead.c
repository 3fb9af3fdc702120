#include "passes/plan/library_overhead.h"

#include <math.h>

#include "passes/graph/builder.h"
#include "passes/passes.h"

typedef struct {
  int64_t batch, n, k, dtype, transposed;
} Row;

static const Node *add_input(Graph *graph, DType dtype, int64_t batch, int64_t rows,
                             int64_t columns) {
  Algebra *algebra = graph->algebra;
  Shape shape = {3,
                 {expr_constant(algebra, batch), expr_constant(algebra, rows),
                  expr_constant(algebra, columns)}};
  Node input = {.op = OP_INPUT, .dtype = dtype, .shape = &shape, .as = no_attributes()};
  input.as.port = graph->inputs.count;
  const Node *node = graph_add(graph, &input);
  ARRAY_PUSH(graph->arena, graph->inputs, (Input){.name = "operand", .node = node});
  return node;
}

static const Graph *graph_of(Arena *arena, const Source *source, Row row) {
  Graph *graph = graph_new(arena, source);
  GraphBuilder builder = {.graph = graph, .origin = graph_operator(graph, "matmul", (Span){0})};
  DType dtype = (DType)row.dtype;
  const Node *args[] = {add_input(graph, dtype, row.batch, 1, row.k), NULL};
  args[1] = row.transposed
                ? graph_swap_axes(&builder, add_input(graph, dtype, row.batch, row.n, row.k), 1, 2)
                : add_input(graph, dtype, row.batch, row.k, row.n);
  Shape shape = shape_with(*args[0]->shape, 2, args[1]->shape->sizes[2]);
  ARRAY_PUSH(
      arena, graph->outputs,
      (Output){.name = "result",
               .node = graph_node(&builder, OP_MATMUL, dtype, shape, no_attributes(), 2, args)});
  return graph;
}

static double bytes_lost(Arena *arena, const Planner *planner, Row row) {
  const Target *target = planner->options->target;
  const Plan *plan = plan_graph(graph_of(arena, planner->graph->source, row),
                                &(PlanOptions){.target = target, .fuse = FUSE_FULL});
  Cost ideal = {.bytes_read = plan->floor_bytes, .efficiency = 1, .parallelism = 1};
  double seconds = -target->launch_seconds;
  ARRAY_EACH (launch, plan->launches) seconds += predict(target, &launch->cost).seconds;
  return plan->floor_bytes *
         fmax(0, seconds / (predict(target, &ideal).seconds - target->launch_seconds) - 1);
}

double library_overhead_bytes(const Planner *planner, Arena *arena, Map *known,
                              const Matmul *matmul) {
  Row row = {planned_value(planner, matmul->batch), planned_value(planner, matmul->n),
             planned_value(planner, matmul->k), matmul->dtype, matmul->right.transposed};
  if (!row.batch || !row.n || !row.k) return 0;
  void **slot = map_slot(arena, known, &row, sizeof row);
  if (!*slot) {
    Arena *own = arena_child(arena);
    double bytes = bytes_lost(own, planner, row);
    arena_free(own);
    *slot = arena_copy(arena, &bytes, sizeof bytes);
  }
  return *(double *)*slot;
}
