// The tester is tested: its bounds are tight, and its graphs reach every op and every schedule.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "driver/bounds/bounds.h"
#include "ir/kernel.h"
#include "passes/passes.h"
#include "tests/random/awkward.h"
#include "tests/random/listing.h"

static const Program *compiled(Arena *arena, const char *text) {
  const Program *program = compile_program(arena, source_new(arena, "test.ex", text, strlen(text)),
                                           &(Bindings){0}, &(Diagnostics){.arena = arena});
  assert_non_null(program);
  return program;
}

// Whether no value could pass for the first element of both.
static bool told_apart(const char *input, const char *right, const char *wrong) {
  Arena arena = {0};
  const Program *program =
      compiled(&arena, arena_format(&arena, "input x: %s ~ uniform(1, 2); output a, b = %s, %s",
                                    input, right, wrong));
  const Graph *graph = program->written;
  Bounds bounds;
  BoundsOptions options = {program->dims,
                           .inputs = awkward_inputs(&arena, graph, program->dims, 1, true)};
  assert_true(bounds_compute(&arena, graph, options, &bounds, &(Diagnostics){.arena = &arena}));
  Range a = ranges_get(&bounds.outputs[0], 0), b = ranges_get(&bounds.outputs[1], 0);
  arena_free(&arena);
  return a.high.real < b.low.real || b.high.real < a.low.real;
}

static void a_lost_or_doubled_term_shows(void **state) {
  (void)state;
  assert_true(told_apart("f32[20000]", "sum(x)", "sum(x[1:])"));
  assert_true(told_apart("f32[20000]", "sum(x)", "sum(x) + x[-1]"));
  assert_true(told_apart("f64[300000]", "sum(x)", "sum(x[1:])"));
  assert_true(told_apart("f32[4096]", "softmax(x)", "softmax(x[:-1])"));
  assert_true(told_apart("f32[1024]", "x @ x", "x[1:] @ x[1:]"));
  assert_false(told_apart("f32[20000]", "sum(x)", "sum(x[:7]) + sum(x[7:])"));
}

static void a_skipped_rounding_or_a_poor_function_shows(void **state) {
  (void)state;
  assert_true(told_apart("bf16[1]", "f32(x * 1.001)", "f32(x) * 1.001"));
  assert_true(told_apart("f32[1]", "x", "x + 2 ** -23"));
  assert_true(told_apart("f32[1]", "exp(x)", "exp(x) * (1 + 2e-6)"));
}

enum {
  TILES,
  COLUMNS,
  PEELED,
  CLUSTERED,
  CHUNKED,
  BLOCKS,
  NESTED,
  ACROSS,
  ONLINE,
  SIDE_BY_SIDE,
  STAGED_ON_GPU,
  STAGED_ROWS,
  STAGED_COLUMNS,
  FLATTENED,
  FOLDED,
  FEATURES
};

static void count_features(const Plan *plan, int *counts) {
  ARRAY_EACH (launch, plan->launches) {
    if (launch->matmul) continue;
    counts[SIDE_BY_SIDE] += launch->kernel->parts.count > 1;
    ARRAY_EACH (part, launch->kernel->parts) {
      counts[COLUMNS] += part->schedule.vectors_across_rows;
      counts[PEELED] += part->schedule.peeled_for != NULL;
      counts[!schedule_is_simd(&part->schedule)   ? STAGED_ON_GPU
             : part->schedule.vectors_across_rows ? STAGED_ROWS
                                                  : STAGED_COLUMNS] += part->schedule.staged;
      counts[FLATTENED] += part->schedule.flattened.count != 0;
      counts[FOLDED] += part->body->folded.count != 0;
      counts[CLUSTERED] += launch->cluster > 1;
      counts[BLOCKS] += part->body->block != 0;
      counts[NESTED] += part->body->nested.count != 0;
      counts[ACROSS] += part_reduces(part, reduces_across_rows);
      ARRAY_EACH (value, part->body->values) {
        counts[TILES] += part_transposes(part, *value);
        counts[CHUNKED] +=
            reduces_row(part->body, *value) && part->storage[(*value)->id].partials_out;
        counts[ONLINE] += (*value)->kind == VALUE_REDUCE && reducer_info((*value)->reducer)->online;
      }
    }
  }
}

static void the_graphs_reach_every_op_dtype_and_schedule(void **state) {
  (void)state;
  int ops[OP_COUNT] = {0}, dtypes[DTYPE_COUNT] = {0}, features[FEATURES] = {0};
  for (uint64_t seed = 1; seed <= 1000; seed++) {
    Arena arena = {0};
    const Program *program = compiled(&arena, listing_text(&arena, listing_generate(&arena, seed)));
    PlanOptions options = {target_named("h100"), FUSE_FULL, .dims = program->dims};
    const Plan *plan = plan_graph(program->graph, &options);
    ARRAY_EACH (node, program->written->nodes) ops[(*node)->op]++;
    // Some ops are only made by the planner, and one of those only for a CPU.
    Target cpu = target_cpu(8, 32 << 10, 512 << 10, 32 << 20);
    options.target = &cpu;
    options.fuse = FUSE_NONE;
    const Plan *cpu_plan = seed <= 200 ? plan_graph(program->graph, &options) : plan;
    ARRAY_EACH (node, cpu_plan->graph->nodes) ops[(*node)->op]++;
    count_features(cpu_plan, features);
    ARRAY_EACH (input, program->written->inputs) dtypes[input->node->dtype]++;
    count_features(plan, features);
    arena_free(&arena);
  }
  for (Op op = 0; op < OP_COUNT; op++)
    // A strided view comes from a caller's arguments, and has no spelling.
    if (!ops[op] && op != OP_COPY && op != OP_STRIDED)
      fail_msg("no graph has the op %s", op_info(op)->name);
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) assert_true(dtypes[dtype] > 0);
  for (int feature = 0; feature < FEATURES; feature++) {
    if (!features[feature]) fail_msg("no plan has feature %d", feature);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_lost_or_doubled_term_shows),
      cmocka_unit_test(a_skipped_rounding_or_a_poor_function_shows),
      cmocka_unit_test(the_graphs_reach_every_op_dtype_and_schedule),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
