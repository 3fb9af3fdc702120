#include <string.h>

#include "tests/runtime/fixture.h"

enum { TASK = 64 };

static const Piece cpu_pieces[] = {
    {"void twice(void *const *buffers, const long long *dims, float *scratch, long long first,\n"
     "           long long end) {\n"
     "  float *x = buffers[0], *doubled = buffers[1];\n"
     "  if ((unsigned long)scratch % 64) __builtin_trap();\n"
     "  for (long long at = 64 * first; at < 64 * end; at += 64) {\n"
     "    int count = dims[0] - at < 64 ? dims[0] - at : 64;\n"
     "    for (int i = 0; i < count; i++) ((volatile float *)scratch)[i] = x[at + i];\n"
     "    for (int i = 0; i < count; i++) doubled[at + i] = 2 * ((volatile float *)scratch)[i];\n"
     "  }\n"
     "}\n",
     0, 1},
    {"void pick(void *const *buffers, const long long *dims, void *scratch, long long first,\n"
     "          long long end) {\n"
     "  float *doubled = buffers[0], *x = buffers[2], *out = buffers[3];\n"
     "  unsigned *index = buffers[1], *status = buffers[4];\n"
     "  for (long long i = 64 * first; i < 64 * end && i < dims[0]; i++)\n"
     "    if (index[i] < dims[0]) out[i] = doubled[index[i]] + x[dims[0] - 1 - i];\n"
     "    else out[i] = 0, *status = 1;\n"
     "}\n",
     1, 2},
};

static const Piece cuda_pieces[] = {
    {"extern \"C\" __global__ void twice(const float *x, float *doubled, long long n) {\n"
     "  extern __shared__ float staged[];\n"
     "  long long i = blockIdx.x * 64ll + threadIdx.x;\n"
     "  if (i < n) staged[16000 + threadIdx.x] = x[i];\n"
     "  __syncthreads();\n"
     "  if (i < n) doubled[i] = 2 * staged[16000 + threadIdx.x];\n"
     "}\n",
     0, 1},
    {"extern \"C\" __global__ void pick(const float *doubled, const unsigned *index, const float "
     "*x,\n"
     "                                  float *out, long long n, unsigned *status) {\n"
     "  long long i = blockIdx.x * 64ll + threadIdx.x;\n"
     "  if (i >= n) return;\n"
     "  if (index[i] < n) out[i] = doubled[index[i]] + x[n - 1 - i];\n"
     "  else out[i] = 0, atomicMax(status, 1);\n"
     "}\n",
     1, 2},
};

typedef struct {
  Graph *graph;
  Plan *plan;
  Algebra *algebra;
} Builder;

static Builder builder_new(Arena *arena, const char *text, const Target *target,
                           const int64_t *dims, int dim_count) {
  Graph *graph = graph_new(arena, source_new(arena, "graph.ex", text, strlen(text)));
  for (int i = 0; i < dim_count; i++) ARRAY_PUSH(arena, graph->dims, (DynamicDim){"N", dims[i]});
  Plan *plan = NEW(arena, Plan);
  *plan = (Plan){.graph = graph,
                 .options = {.target = target, .dims = graph_tuned_dims(arena, graph)},
                 .workspace_bytes = expr_constant(graph->algebra, WORKSPACE_ALIGNMENT),
                 .updated_inputs = NEW(arena, const Buffer *)};
  return (Builder){graph, plan, graph->algebra};
}

static Buffer *add_buffer(Builder *b, Buffer wanted) {
  Arena *arena = b->graph->arena;
  Node *node = NEW(arena, Node);
  *node =
      (Node){.dtype = wanted.dtype, .shape = graph_shape(b->graph, (Shape){1, {wanted.elements}})};
  if (wanted.kind == BUFFER_INPUT) {
    wanted.port = b->graph->inputs.count;
    ARRAY_PUSH(arena, b->graph->inputs, (Input){.name = wanted.name, .node = node});
  } else if (wanted.kind == BUFFER_OUTPUT) {
    ARRAY_PUSH(arena, b->graph->outputs, (Output){.name = wanted.name, .node = node});
  }
  ARRAY_PUSH(arena, b->plan->buffers, (Buffer *)arena_copy(arena, &wanted, sizeof wanted));
  return ARRAY_LAST(b->plan->buffers);
}

#define BUFFER(where, called, type, size)                                                          \
  add_buffer(&b, (Buffer){.kind = (where), .name = (called), .dtype = (type), .elements = (size)})

Example pick_example(Arena *arena, const Target *target, int64_t planned) {
  static const char *const cpu_flags[] = {"-O1", NULL}, *const cuda_flags[] = {NULL};
  Builder b =
      builder_new(arena, "doubled = 2 * x\nx = take(doubled, index)\n", target, &planned, 1);
  const Expr *n = expr_dim(b.algebra, 0, "N");
  Buffer *x = BUFFER(BUFFER_INPUT, "x", DTYPE_F32, n),
         *index = BUFFER(BUFFER_INPUT, "index", DTYPE_I32, n);
  Buffer *doubled = BUFFER(BUFFER_WORKSPACE, "doubled", DTYPE_F32, n);
  Buffer *out = BUFFER(BUFFER_OUTPUT, "x", DTYPE_F32, n);
  doubled->offset = b.plan->workspace_bytes;
  b.plan->workspace_bytes = expr_plus(b.algebra, expr_times(b.algebra, n, 4), WORKSPACE_ALIGNMENT);
  ARRAY_PUSH(arena, b.plan->gathers, (Span){b.graph->source, 20, 40});
  ARRAY_PUSH(arena, b.plan->overwrites, {x, out->port, .is_safe = false});

  Launch pick = {
      .name = "pick", .blocks = expr_ceil_div(b.algebra, n, TASK), .threads = TASK, .cluster = 1};
  Launch twice = pick;
  twice.name = "twice";
  twice.shared_bytes = 64 << 10;
  twice.scratch_bytes = expr_constant(b.algebra, 4 * TASK);
  pick.checks_indices = true;
  ARRAY_PUSH(arena, twice.operands, (Operand){.buffer = x});
  ARRAY_PUSH(arena, twice.operands, (Operand){.buffer = doubled, .written = true});
  ARRAY_PUSH(arena, pick.operands, (Operand){.buffer = doubled});
  ARRAY_PUSH(arena, pick.operands, (Operand){.buffer = index});
  ARRAY_PUSH(arena, pick.operands, (Operand){.buffer = x});
  ARRAY_PUSH(arena, pick.operands, (Operand){.buffer = out, .written = true});
  ARRAY_PUSH(arena, b.plan->launches, twice);
  ARRAY_PUSH(arena, b.plan->launches, pick);
  return (Example){b.plan, target->kind == TARGET_CPU ? (Code){cpu_pieces, 2, cpu_flags}
                                                      : (Code){cuda_pieces, 2, cuda_flags}};
}

Tensor *pick_inputs(Arena *arena, int64_t count) {
  float *x = NEW_ARRAY(arena, float, count);
  int32_t *index = NEW_ARRAY(arena, int32_t, count);
  for (int64_t i = 0; i < count; i++) {
    x[i] = (float)(i % 1009);
    index[i] = (int32_t)((i * 7919 + 3) % count);
  }
  Tensor inputs[] = {{DTYPE_F32, 1, {count}, x}, {DTYPE_I32, 1, {count}, index}};
  return arena_copy(arena, inputs, sizeof inputs);
}

void assert_picked(const Tensor *inputs, const float *output) {
  const float *x = inputs[0].data;
  const int32_t *index = inputs[1].data;
  int64_t count = inputs[0].sizes[0];
  for (int64_t i = 0; i < count; i++) assert_true(output[i] == 2 * x[index[i]] + x[count - 1 - i]);
}

static MatrixView add_matrix(Builder b, int kind, DType dtype, const Expr *rows,
                             const Expr *columns, bool transposed) {
  const Expr *area = expr_mul(b.algebra, rows, columns);
  const char *name = kind == BUFFER_OUTPUT ? "c" : b.graph->inputs.count ? "b" : "a";
  Buffer *buffer =
      BUFFER(kind, name, dtype, expr_mul(b.algebra, expr_dim(b.algebra, 0, "B"), area));
  return (MatrixView){buffer, expr_constant(b.algebra, 0), transposed ? rows : columns, area,
                      transposed};
}

Example matmul_example(Arena *arena, const Target *target, DType dtype, bool left_transposed,
                       bool right_transposed, const int64_t *dims) {
  Builder b = builder_new(arena, "c = a @ b\n", target, dims, 4);
  Matmul *matmul = NEW(arena, Matmul);
  *matmul = (Matmul){.dtype = dtype,
                     .batch = expr_dim(b.algebra, 0, "B"),
                     .m = expr_dim(b.algebra, 1, "M"),
                     .n = expr_dim(b.algebra, 2, "N"),
                     .k = expr_dim(b.algebra, 3, "K")};
  matmul->left = add_matrix(b, BUFFER_INPUT, dtype, matmul->m, matmul->k, left_transposed);
  matmul->right = add_matrix(b, BUFFER_INPUT, dtype, matmul->k, matmul->n, right_transposed);
  matmul->result = add_matrix(b, BUFFER_OUTPUT, dtype, matmul->m, matmul->n, false);
  ARRAY_PUSH(arena, b.plan->launches, (Launch){.name = "matmul", .matmul = matmul});
  return (Example){.plan = b.plan};
}
