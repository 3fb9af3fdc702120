// Every elementwise CPU helper keeps its contract.
#include "tests/helpers/each_path.h"
#include "tests/helpers/samples.h"

#include <cmocka.h>
#include <dlfcn.h>

static Contracts contracts;

static const char exact_points[] =
    "int has_exact_points(void) {\n"
    "  vf32 zero = splat_f32(0), one = splat_f32(1);\n"
    "  return exp_f32(zero)[0] == 1 && exp_nonpositive_f32(zero)[0] == 1 &&\n"
    "         exp_coarse(zero)[0] == 1 && lane_f64(exp_f64(splat_f64(0)), 0) == 1 &&\n"
    "         lane_f64(exp_nonpositive_f64(splat_f64(0)), 0) == 1 &&\n"
    "         lane_f64(cos_f64(splat_f64(0)), 0) == 1 &&\n"
    "         lane_f64(pow_f64(splat_f64(10), splat_f64(22)), 0) == 1e22 &&\n"
    "         lane_f64(pow_f64(splat_f64(3), splat_f64(33)), 0) == 5559060566555523 &&\n"
    "         log_f32(one)[0] == 0 && log_coarse(one)[0] == 0 &&\n"
    "         exp_nonpositive_f32(-one / zero)[0] == 0 && exp_f32(-one / zero)[0] == 0;\n"
    "}\n";

static void check_values(Arena *arena, void *library, int lanes) {
  (void)lanes;
  int broken = 0;
  for (int i = 0; i < contracts.count; i++) {
    const Contract *contract = &contracts.items[i];
    Arena *scratch = arena_child(arena);
    Tensor in[MAX_OPERANDS] = {0}, out = samples_blank(scratch, contract->result);
    for (int k = 0; k < contract->arity; k++) in[k] = samples_of(scratch, contract->operands[k], k);
    host_find_kernel(library, i)(in[0].data, in[1].data, in[2].data, out.data, SAMPLES);
    broken += !samples_pass(contract, in, &out);
    arena_free(scratch);
  }
  assert_int_equal(broken, 0);
  assert_true(((int (*)(void))dlsym(library, "has_exact_points"))());
}

int main(void) {
  Arena arena = {0};
  Text kernels = {.arena = &arena};
  contracts = contracts_of(&arena, HELPERS_CPU);
  for (int i = 0; i < contracts.count; i++) host_write_kernel(&kernels, &contracts.items[i], i);
  text_put(&kernels, exact_points);
  int failed = test_each_path(text_string(&kernels), check_values);
  arena_free(&arena);
  return failed;
}
