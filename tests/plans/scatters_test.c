// What a put promises beyond its values: where it writes, what it skips, and that its bits repeat.
#include <string.h>

#include "tests/plans/plans.h"

static const Device *device_for(Arena *arena, DeviceKind kind, int threads) {
  const Device *device =
      device_open(arena, (DeviceOptions){kind, .threads = threads}, &(Diagnostics){.arena = arena});
  if (!device) skip();
  return device;
}

static void an_append_moves_only_its_rows(void **state) {
  const Program *program = program_from(*state, "input cache: f32[100000, 64]\ninput at: i64[1]\n"
                                                "input row: f32[1, 64]\n"
                                                "output cache = put(cache, at, row)");
  const Plan *plan = plan_for(program, "h100", FUSE_FULL);
  Cost cost = total_cost(plan);
  assert_int_equal((int)plan->floor_bytes, 8 + 2 * 256);
  assert_int_equal((int)(cost.bytes_read + cost.bytes_written), 8 + 2 * 256);
  assert_true(plan->overwrites.count == 1 && plan->overwrites.items[0].is_safe);
}

static void only_the_additions_are_flops(void **state) {
  const Program *program =
      program_from(*state, "input x: f32[900, 64]\ninput at: i64[5000]\ninput v: f32[5000, 64]\n"
                           "output y, z = put(x, at, v, add=true), put(x, at, v)");
  for (FuseLevel fuse = FUSE_NONE; fuse <= FUSE_FULL; fuse++)
    assert_int_equal((int)total_cost(plan_for(program, "h100", fuse)).flops, 5000 * 64);
}

enum { SIZE = 400, COUNT = 300 };

// Every third index is bad, and the others name row 1 or row 2.
static void assert_skips(Arena *arena, const Device *device, const char *output, int width,
                         bool adds) {
  static const int64_t bad[] = {-1, SIZE, (int64_t)1 << 32, INT64_MIN, INT64_MAX};
  const Program *program =
      program_from(arena, arena_format(arena,
                                       "input x: f32[%d, %d]\ninput at: i64[%d]\n"
                                       "output %s = put(x, at, 3, add=%s)",
                                       SIZE, width, COUNT, output, adds ? "true" : "false"));
  Tensor inputs[2];
  for (int i = 0; i < COUNT_OF(inputs); i++) {
    inputs[i] = tensor_like(program->graph->inputs.items[i].node, NULL);
    inputs[i].data = arena_alloc(arena, tensor_bytes(&inputs[i]));
  }
  for (int i = 0; i < SIZE * width; i++) ((float *)inputs[0].data)[i] = 7;
  for (int i = 0; i < COUNT; i++) ((int64_t *)inputs[1].data)[i] = i % 3 ? i % 3 : bad[i % 5];

  Diagnostics diagnostics = {.arena = arena};
  Compiled compiled = compile_on(arena, device, program, FUSE_FULL);
  Context *context = context_new(arena, compiled.executable, &diagnostics);
  Arguments arguments;
  assert_succeeded(
      context &&
          arguments_stage(arena, device, compiled.plan, inputs, NULL, &arguments, &diagnostics) &&
          context_run(context, &arguments, &diagnostics),
      &diagnostics);
  assert_false(context_wait(context, &diagnostics));
  const Tensor *result = arguments_fetch(arena, device, compiled.plan, &arguments, &diagnostics);
  assert_non_null(result);
  for (int i = 0; i < SIZE * width; i++) {
    bool is_named = i / width == 1 || i / width == 2;
    assert_int_equal((int)((float *)result->data)[i], !is_named ? 7 : adds ? 7 + COUNT : 3);
    assert_int_equal((int)((float *)inputs[0].data)[i], 7);
  }
}

// An output called x is planned in place, and here is given a buffer of its own.
static void skips_on(Arena *arena, DeviceKind kind) {
  const Device *device = device_for(arena, kind, 2);
  for (int each = 0; each < 8; each++)
    assert_skips(arena, device, each & 1 ? "x" : "y", each & 2 ? 16 : 3, each & 4);
}

static void a_cpu_skips_bad_indices(void **state) { skips_on(*state, DEVICE_CPU); }
static void a_gpu_skips_bad_indices(void **state) { skips_on(*state, DEVICE_SIM); }

static void sums_do_not_depend_on_the_threads(void **state) {
  const Program *program =
      program_from(*state, "input at: i64[200000] ~ uniform(0, 9)\ninput v: f32[200000, 16]\n"
                           "output rows = put(zeros([9, 16]), at, v, add=true)\n"
                           "output weights = put(zeros([9]), at, v[:, 0], add=true)");
  Run one = run_on(*state, device_for(*state, DEVICE_CPU, 1), program, FUSE_FULL);
  Run five = run_on(*state, device_for(*state, DEVICE_CPU, 5), program, FUSE_FULL);
  for (int port = 0; port < 2; port++)
    assert_memory_equal(one.outputs[port].data, five.outputs[port].data,
                        tensor_bytes(&one.outputs[port]));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(an_append_moves_only_its_rows), ARENA_TEST(only_the_additions_are_flops),
      ARENA_TEST(a_cpu_skips_bad_indices), ARENA_TEST(a_gpu_skips_bad_indices),
      ARENA_TEST(sums_do_not_depend_on_the_threads)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
