// The verifier accepts a sound kernel, and names each way of breaking it.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "ir/kir/kir.h"

// for (t < 4) array[t] = 1 + 1, and then a load of array[0].
typedef struct {
  Arena arena;
  Algebra algebra;
  Kir *kir;
  Instruction *array, *one, *loop, *sum, *store, *load;
} Sample;

static int build(void **state) {
  Sample *sample = *state = test_calloc(1, sizeof *sample);
  sample->algebra.arena = &sample->arena;
  Kir *kir = sample->kir = kir_new(&sample->arena, &sample->algebra, 0);
  kir_open(kir, (Instruction){KIR_FUNCTION, .text = "sample"});
  sample->array = kir_variable(kir, "array", DTYPE_F32, 4);
  sample->one = kir_real(kir, DTYPE_F32, 1);
  const Expr *counter = kir_open_unrolled(kir, "t", 4);
  sample->loop = kir->cursor.parent;
  sample->sum = KIR_OP_OF(kir, OP_ADD, sample->one, sample->one);
  sample->store = kir_store(kir, sample->array, counter, sample->sum);
  kir->cursor = kir_after(sample->loop);
  sample->load = kir_load(kir, sample->array, expr_constant(kir->algebra, 0));
  assert_null(kir_verify(kir));
  return 0;
}

static int release(void **state) {
  arena_free(&((Sample *)*state)->arena);
  test_free(*state);
  return 0;
}

static void assert_blames(Sample *sample, const Instruction *culprit, const char *problem) {
  const char *said = kir_verify(sample->kir);
  assert_non_null(said);
  assert_string_equal(said, arena_format(&sample->arena, "%%%d: %s", culprit->id, problem));
}

static void a_use_before_the_definition(void **state) {
  Sample *sample = *state;
  kir_move(sample->kir, sample->one);
  assert_blames(sample, sample->sum, "an operand is not defined before it");
}

static void a_value_outside_its_loop(void **state) {
  Sample *sample = *state;
  assert_blames(sample, KIR_OP_OF(sample->kir, OP_NEG, sample->sum), "an operand is out of scope");
}

static void a_counter_outside_its_loop(void **state) {
  Sample *sample = *state;
  sample->load->index = sample->store->index;
  assert_blames(sample, sample->load, "an operand is out of scope");
}

static void a_subscript_past_the_end(void **state) {
  Sample *sample = *state;
  sample->store->index = expr_plus(&sample->algebra, sample->store->index, 1);
  assert_blames(sample, sample->store, "its subscript may be out of bounds");
}

static void mixed_types(void **state) {
  Sample *sample = *state;
  Instruction *wide = kir_real(sample->kir, DTYPE_F64, 1);
  assert_blames(sample, KIR_OP_OF(sample->kir, OP_ADD, sample->one, wide),
                "its arguments differ in type");
}

static void a_loop_of_one_trip(void **state) {
  Sample *sample = *state;
  sample->loop->limit = expr_constant(&sample->algebra, 1);
  assert_blames(sample, sample->loop, "the loop has one trip");
}

static void a_copied_loop_has_its_own_counter_and_values(void **state) {
  Sample *sample = *state;
  Instruction **copies = kir_copy(sample->kir, sample->loop, sample->loop, NULL);
  assert_null(kir_verify(sample->kir));
  const Instruction *store = copies[sample->store->id];
  assert_ptr_equal(store->args[0], sample->array);
  assert_ptr_equal(store->args[1], copies[sample->sum->id]);
  assert_int_equal(kir_stride(sample->kir, store->index, copies[sample->loop->id]), 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, build, release)

int main(void) {
  const struct CMUnitTest tests[] = {TEST(a_use_before_the_definition),
                                     TEST(a_value_outside_its_loop),
                                     TEST(a_counter_outside_its_loop),
                                     TEST(a_subscript_past_the_end),
                                     TEST(mixed_types),
                                     TEST(a_loop_of_one_trip),
                                     TEST(a_copied_loop_has_its_own_counter_and_values)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
