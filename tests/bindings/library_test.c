// libfusec as a caller sees it, through its header alone.
#include <fusec.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bindings/session.h"

static void ports_describe_the_program(void **state) {
  fusec_context *context =
      open_with(state, "dim N = 4; input x: bf16[N, 3]; input idle: i64\noutput y = sum(f32(x), 1)",
                (fusec_options){.defines = (const char *[]){"N=5", NULL}, .lazy = 1});
  const fusec_program *program = ((Session *)*state)->program;
  assert_string_equal(fusec_device(program), "cpu");
  assert_non_null(strstr(fusec_warnings(program), "idle"));
  assert_true(fusec_input_count(program) == 2 && fusec_output_count(program) == 1);
  const fusec_port *x = fusec_input(context, 0), *y = fusec_output(context, 0);
  assert_string_equal(x->name, "x");
  assert_true(x->type.dtype == FUSEC_BF16 && x->type.rank == 2 && x->bytes == 30 && x->used);
  assert_true(y->type.dtype == FUSEC_F32 && y->type.shape[0] == 5 && y->bytes == 20);
  assert_false(fusec_input(context, 1)->used);
  assert_true(!fusec_input(context, 2) && !fusec_input(context, -1) && !fusec_output(context, 1));
  float sums[5] = {1};
  succeeds(fusec_run_host(context, INPUTS((uint16_t[15]){0x3F80, 0x4000}, NULL), OUTPUTS(sums)));
  assert_true(sums[0] == 3 && sums[4] == 0);
}

static void errors_are_values(void **state) {
  (void)state;
  static const char good[] = "input x: f32[4]; output y = x",
                    bad[] = "input x: f32[4]\noutput y = relu(z)";
  const struct {
    fusec_options options;
    const char *words;
  } misuses[] = {
      {{.device = "gpu"}, "the device is 'gpu'"},
      {{.fuse = "all"}, "fuse is 'all'"},
      {{.math = "quick"}, "math is 'quick'"},
      {{.threads = -1}, "-1 threads"},
      {{.device = "cpu", .gpu = "t4"}, "only the device sim"},
      {{.device = "sim", .gpu = "t5"}, "t5"},
      {{.defines = (const char *[]){"N", NULL}}, "not NAME=VALUE"},
      {{.defines = (const char *[]){"N=1", NULL}}, "N"},
  };
  fusec_program *program;
  for (size_t i = 0; i < sizeof misuses / sizeof *misuses; i++)
    fails(fusec_compile(good, strlen(good), &misuses[i].options, &program), FUSEC_ERROR_USAGE,
          misuses[i].words);
  fails(fusec_compile(bad, strlen(bad), &(fusec_options){.name = "model.ex"}, &program),
        FUSEC_ERROR_PROGRAM, "model.ex:2:17: error:");
  assert_null(program);
  setenv("FUSEC_CC", "no-such-cc", 1);
  fusec_error *error =
      fusec_compile(good, strlen(good), &(fusec_options){.device = "cpu"}, &program);
  unsetenv("FUSEC_CC");
  fails(error, FUSEC_ERROR_ENVIRONMENT, "no C compiler");
}

static void check_row_sums(fusec_context *context, int rows, int columns) {
  float *x = calloc((size_t)rows * columns + 1, sizeof *x), *sums = calloc(rows + 1, sizeof *sums);
  for (int i = 0; i < rows * columns; i++) x[i] = (float)(i / columns % 100);
  succeeds(fusec_bind(context, &MATRIX(rows, columns)));
  assert_int_equal(fusec_output(context, 0)->type.shape[0], rows);
  succeeds(fusec_run_host(context, INPUTS(x), OUTPUTS(sums)));
  for (int row = 0; row < rows; row++) assert_true(sums[row] == (float)(row % 100 * columns));
  free(x);
  free(sums);
}

static void static_dims_bind_from_shapes(void **state) {
  fusec_context *context =
      open_text(state, "dynamic dim B = 64; dim D = 8; input x: f32[B, D]; output s = sum(x, 1)");
  // Ten shapes, and then the first again.
  for (int i = 0; i <= 10; i++) check_row_sums(context, 3 + i, 1 + i % 10);
}

static void dynamic_dims_serve_every_size(void **state) {
  static const int shapes[][2] = {{64, 256}, {1, 1},     {0, 5},    {7, 0},
                                  {3, 257},  {2, 70001}, {3000, 3}, {64, 256}};
  fusec_context *context = open_text(
      state, "dynamic dim B = 64; dynamic dim D = 256; input x: f32[B, D]; output s = sum(x, 1)");
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
    check_row_sums(context, shapes[i][0], shapes[i][1]);
}

static void sizes_that_do_not_suit_change_nothing(void **state) {
  fusec_context *context = open_with(
      state, "dynamic dim N = 4\ninput a: f32[2 * N + 1]\ninput b: f32[N]\noutput y = max(b) + a",
      (fusec_options){.lazy = 1});
  succeeds(fusec_bind(context, (fusec_type[]){VECTOR(7), VECTOR(3)}));
  fails(fusec_bind(context, (fusec_type[]){VECTOR(7), VECTOR(4)}), FUSEC_ERROR_PROGRAM,
        "'b' is f32[3], but its argument is f32[4]");
  fails(fusec_bind(context, (fusec_type[]){VECTOR(8), VECTOR(3)}), FUSEC_ERROR_PROGRAM,
        "'a' is f32[7]");
  fails(fusec_bind(context, (fusec_type[]){VECTOR(7), {FUSEC_F64, 1, {3}}}), FUSEC_ERROR_PROGRAM,
        "f64[3]");
  fails(fusec_bind(context, (fusec_type[]){VECTOR(7), MATRIX(3, 1)}), FUSEC_ERROR_PROGRAM,
        "f32[3, 1]");
  fails(fusec_bind(context, (fusec_type[]){VECTOR(7), {FUSEC_F32, 9, {3}}}), FUSEC_ERROR_USAGE,
        "'b'");
  fails(fusec_bind(context, (fusec_type[]){VECTOR(7), VECTOR(-3)}), FUSEC_ERROR_USAGE, "'b'");
  fails(fusec_set_dim(context, "N", 0), FUSEC_ERROR_PROGRAM, ":4:");
  fails(fusec_set_dim(context, "N", -1), FUSEC_ERROR_PROGRAM, "cannot be -1");
  fails(fusec_set_dim(context, "N", INT64_MAX), FUSEC_ERROR_PROGRAM, "2^48");
  fails(fusec_set_dim(context, "M", 1), FUSEC_ERROR_USAGE, "no dynamic dim 'M'");
  assert_int_equal(fusec_output(context, 0)->type.shape[0], 7);
  succeeds(fusec_set_dim(context, "N", 10));
  assert_int_equal(fusec_output(context, 0)->type.shape[0], 21);
}

static void any_element_aligned_pointer_gives_the_same_bits(void **state) {
  enum { COUNT = 37 * 1001 };
  fusec_context *context = open_text(state, "input x: f32[37, 1001]; output y = softmax(x)");
  static _Alignas(64) float x[COUNT + 4], y[COUNT + 4], first[COUNT];
  for (int shift = 0; shift < 4; shift++) {
    for (int i = 0; i < COUNT; i++) x[shift + i] = sinf((float)i);
    succeeds(fusec_run(context, INPUTS(x + shift), OUTPUTS(shift ? y + 4 - shift : first), NULL));
    if (shift) assert_memory_equal(y + 4 - shift, first, sizeof first);
  }
  fails(fusec_run(context, INPUTS((char *)x + 2), OUTPUTS(y), NULL), FUSEC_ERROR_USAGE,
        "not aligned");
  fails(fusec_run(context, INPUTS(x), OUTPUTS(NULL), NULL), FUSEC_ERROR_USAGE,
        "output 'y' is NULL");
}

static void an_output_may_lie_exactly_on_an_input(void **state) {
  enum { SIDE = 100, COUNT = SIDE * SIDE };
  fusec_context *context = open_text(
      state, "input x, m: f32[100, 100]\nt = transpose(x) + m\noutput m = 2 * m\noutput x = t");
  static float x[COUNT + 4], m[COUNT], other[COUNT];
  for (int i = 0; i < COUNT; i++) x[i] = (float)i, m[i] = (float)(i % 7);
  succeeds(fusec_run_host(context, INPUTS(x, m), OUTPUTS(m, x)));
  for (int i = 0; i < COUNT; i++) {
    int mirrored = i % SIDE * SIDE + i / SIDE;
    assert_true(m[i] == (float)(2 * (i % 7)) && x[i] == (float)(mirrored + i % 7));
  }
  // Each output now lies on the other's input.
  for (int i = 0; i < COUNT; i++) x[i] = (float)i, m[i] = (float)(i % 7);
  succeeds(fusec_run_host(context, INPUTS(x, m), OUTPUTS(x, m)));
  for (int i = 0; i < COUNT; i++) {
    int mirrored = i % SIDE * SIDE + i / SIDE;
    assert_true(x[i] == (float)(2 * (i % 7)) && m[i] == (float)(mirrored + i % 7));
  }
  fails(fusec_run_host(context, INPUTS(x, m), OUTPUTS(m, x + 4)), FUSEC_ERROR_USAGE,
        "'x' overlaps the input 'x'");
  fails(fusec_run_host(context, INPUTS(x, m), OUTPUTS(other, other)), FUSEC_ERROR_USAGE,
        "overlaps the output 'm'");
}

static void a_gradient_overwrites_its_logits_with_no_copy(void **state) {
  enum { ROWS = 3, CLASSES = 8192 };
  fusec_context *context =
      open_text(state, "input z: f32[3, 8192]; input target: i64[3]\n"
                       "top = max(z, axis=1, keepdims=true)\n"
                       "output loss = top - take_along(z, target[:, None], 1)\n"
                       "output dz = z - top");
  static _Alignas(16) float z[ROWS][CLASSES], dz[ROWS][CLASSES], loss[ROWS];
  _Alignas(16) int64_t target[] = {0, 4001, CLASSES - 1};
  size_t apart, in_place;
  succeeds(fusec_workspace_bytes(context, INPUTS(z, target), OUTPUTS(loss, dz), &apart));
  succeeds(fusec_workspace_bytes(context, INPUTS(z, target), OUTPUTS(loss, z), &in_place));
  assert_int_equal(in_place, apart);
  for (int row = 0; row < ROWS; row++)
    for (int i = 0; i < CLASSES; i++) z[row][i] = (float)(row + i);
  succeeds(fusec_run_host(context, INPUTS(z, target), OUTPUTS(loss, z)));
  for (int row = 0; row < ROWS; row++) {
    assert_true(loss[row] == (float)(CLASSES - 1 - target[row]));
    for (int i = 0; i < CLASSES; i++) assert_true(z[row][i] == (float)(i - (CLASSES - 1)));
  }
}

static void puts_may_swap_their_tensors(void **state) {
  fusec_context *context = open_text(state, "input a, b: f32[4]; input at: i64[1]\n"
                                            "output a = put(a, at, 9); output b = put(b, at, 0)");
  _Alignas(16) float a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8};
  succeeds(fusec_run_host(context, INPUTS(a, b, (int64_t[]){2}), OUTPUTS(b, a)));
  assert_memory_equal(b, ((float[]){1, 2, 9, 4}), sizeof b);
  assert_memory_equal(a, ((float[]){5, 6, 0, 8}), sizeof a);
}

static void types_and_leading_axes_bind(void **state) {
  fusec_context *context =
      open_with(state,
                "dim D = 4; type T = f32; type U = i8\ninput x: T[..., 2 * D]; input k: U\n"
                "output y = x[..., :D] * k",
                (fusec_options){.defines = (const char *[]){"U=i32", NULL}, .lazy = 1});
  const fusec_program *program = ((Session *)*state)->program;
  assert_string_equal(fusec_input_type_name(program, 0), "T");
  assert_true(!fusec_input_type_name(program, 1) && !fusec_input_type_name(program, 2));
  assert_int_equal(fusec_input(context, 0)->type.shape[0], 1024);
  const fusec_type k = {FUSEC_I32};
  succeeds(fusec_bind(context, (fusec_type[]){{FUSEC_F64, 3, {1, 2, 2}}, k}));
  double y[2];
  succeeds(fusec_run_host(context, INPUTS((double[]){1, 2, 3, 4}, &(int32_t){2}), OUTPUTS(y)));
  assert_true(y[0] == 2 && y[1] == 6);
  const char *text;
  succeeds(fusec_shape_formulas(context, &text));
  assert_non_null(strstr(text, "\"outputs\": [[\"leading_0\", \"leading_1\", \"1\"]]"));
  fails(fusec_bind(context, (fusec_type[]){VECTOR(7), k}), FUSEC_ERROR_PROGRAM,
        "the arguments are x: f32[7], k: i32[]");
  fails(fusec_bind(context, (fusec_type[]){VECTOR(8), {FUSEC_I8}}), FUSEC_ERROR_PROGRAM,
        "'k' is i32[], but its argument is i8[]");
}

static void strided_inputs_are_read_where_they_lie(void **state) {
  enum { ROWS = 5, COLUMNS = 24, ROOM = 1000 };
  static const int64_t layouts[][2] = {{72, 1}, {88, 1}, {1, 5}, {0, 1}, {1, 0}, {1, 1}, {24, 1}};
  fusec_context *context =
      open_with(state, "dynamic dim B = 8; input x: f32[B, 24]; output y = x + sum(x, 1, true)",
                (fusec_options){.lazy = 1});
  static float x[ROOM], y[ROWS][COLUMNS];
  for (int i = 0; i < ROOM; i++) x[i] = (float)i;
  for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
    const int64_t *strides = layouts[i];
    succeeds(fusec_bind_strided(context, &MATRIX(ROWS, COLUMNS), &strides));
    int64_t last = (ROWS - 1) * strides[0] + (COLUMNS - 1) * strides[1];
    assert_int_equal(fusec_input(context, 0)->bytes, sizeof *x * (last + 1));
    succeeds(fusec_run_host(context, INPUTS(x), OUTPUTS(y)));
    for (int row = 0; row < ROWS; row++) {
      int64_t sum = COLUMNS * row * strides[0] + COLUMNS * (COLUMNS - 1) / 2 * strides[1];
      for (int column = 0; column < COLUMNS; column++)
        assert_true(y[row][column] == (float)(row * strides[0] + column * strides[1] + sum));
    }
  }
  succeeds(fusec_bind_strided(context, &MATRIX(ROWS, COLUMNS), (const int64_t *[]){layouts[2]}));
  fails(fusec_run_host(context, INPUTS(x), OUTPUTS(x)), FUSEC_ERROR_USAGE, "on a dense input");
  fails(fusec_set_dim(context, "B", 0), FUSEC_ERROR_PROGRAM, "cannot be empty");
  fails(fusec_bind_strided(context, &MATRIX(2, COLUMNS), (const int64_t *[]){(int64_t[]){-24, 1}}),
        FUSEC_ERROR_USAGE, "a stride given for 'x'");
}

static void the_caller_may_supply_the_workspace(void **state) {
  enum { SIDE = 16, COUNT = SIDE * SIDE, UNTOUCHED = 0x5A };
  fusec_context *context = open_with(state, "input x: f32[16, 16]; output x = transpose(x) + 2 * x",
                                     (fusec_options){.fuse = "none"});
  static _Alignas(FUSEC_WORKSPACE_ALIGNMENT) char memory[1 << 20];
  static _Alignas(16) float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; i++) x[i] = (float)i;
  size_t bytes = 0;
  for (int in_place = 0; in_place < 2; in_place++) {
    const void *inputs[] = {x};
    void *outputs[] = {in_place ? x : y};
    size_t least = bytes + sizeof x; // For 2 * x, and in place for a copy of x too.
    succeeds(fusec_workspace_bytes(context, inputs, outputs, &bytes));
    assert_in_range(bytes, least, sizeof memory - 1);
    fails(fusec_run_with_workspace(context, inputs, outputs, memory, bytes - 1, NULL),
          FUSEC_ERROR_USAGE, "this run needs");
    fails(fusec_run_with_workspace(context, inputs, outputs, NULL, bytes, NULL), FUSEC_ERROR_USAGE,
          "has 0 bytes");
    fails(fusec_run_with_workspace(context, inputs, outputs, memory + 16, bytes, NULL),
          FUSEC_ERROR_USAGE, "not aligned to 256");
    fails(fusec_run_with_workspace(context, INPUTS(memory), OUTPUTS(y), memory, bytes, NULL),
          FUSEC_ERROR_USAGE, "workspace overlaps the input 'x'");
    memset(memory, UNTOUCHED, sizeof memory);
    succeeds(fusec_run_with_workspace(context, inputs, outputs, memory, bytes, NULL));
    for (int i = 0; i < COUNT; i++) {
      int mirrored = i % SIDE * SIDE + i / SIDE;
      assert_true(((float *)outputs[0])[i] == (float)(mirrored + 2 * i));
    }
    size_t end = sizeof memory;
    while (end && memory[end - 1] == UNTOUCHED) end--;
    assert_in_range(end, sizeof x, bytes);
  }
}

static void a_bad_index_is_an_error_of_the_wait(void **state) {
  fusec_context *context =
      open_text(state, "input table: f32[3]; input i: i64[2]\noutput y = take(table, i)");
  _Alignas(16) float table[] = {5, 6, 7}, y[2];
  _Alignas(16) int64_t bad[] = {2, 3}, good[] = {2, 0};
  fails(fusec_run_host(context, INPUTS(table, bad), OUTPUTS(y)), FUSEC_ERROR_PROGRAM,
        ":2:12: error:");
  succeeds(fusec_run_host(context, INPUTS(table, good), OUTPUTS(y)));
  assert_true(y[0] == 7 && y[1] == 5);
  if (strcmp(((Session *)*state)->device, "cpu") != 0) return;
  succeeds(fusec_run(context, INPUTS(table, bad), OUTPUTS(y), NULL));
  succeeds(fusec_run(context, INPUTS(table, good), OUTPUTS(y), NULL));
  fails(fusec_wait(context), FUSEC_ERROR_PROGRAM, "out of range");
  succeeds(fusec_wait(context));
}

static void library_calls_follow_the_sizes(void **state) {
  fusec_context *context = open_with(
      state, "dynamic dim M = 512; input a: f32[M, 512]; input b: f32[512, 512]; output y = a @ b",
      (fusec_options){.lazy = 1});
  int calls = -1;
  succeeds(fusec_library_calls(context, &calls));
  assert_int_equal(calls, 1);
  succeeds(fusec_set_dim(context, "M", 1));
  succeeds(fusec_library_calls(context, &calls));
  assert_int_equal(calls, 0);
}

static void the_report_follows_the_sizes(void **state) {
  static const char *const marks[] = {"h100", "\"floor_bytes\": 12000000", "<html", "kernel"};
  fusec_context *context =
      open_with(state, "dynamic dim N = 8; input a, b: f32[N]; output y = relu(a + b)",
                (fusec_options){.lazy = 1});
  succeeds(fusec_set_dim(context, "N", 1000000));
  const char *text;
  for (int format = FUSEC_REPORT_TABLE; format <= FUSEC_REPORT_EXPLANATION; format++) {
    succeeds(fusec_report(context, (fusec_report_format)format, &text));
    if (!strcasestr(text, marks[format])) fail_msg("no '%s' in:\n%s", marks[format], text);
  }
  fails(fusec_report(context, (fusec_report_format)9, &text), FUSEC_ERROR_USAGE, "format 9");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON("cpu", ports_describe_the_program),
      cmocka_unit_test(errors_are_values),
      ON("cpu", static_dims_bind_from_shapes),
      ON("cpu", dynamic_dims_serve_every_size),
      ON("sim", dynamic_dims_serve_every_size),
      ON("cpu", sizes_that_do_not_suit_change_nothing),
      ON("cpu", any_element_aligned_pointer_gives_the_same_bits),
      ON("cpu", an_output_may_lie_exactly_on_an_input),
      ON("sim", an_output_may_lie_exactly_on_an_input),
      ON("cpu", a_gradient_overwrites_its_logits_with_no_copy),
      ON("sim", a_gradient_overwrites_its_logits_with_no_copy),
      ON("cpu", puts_may_swap_their_tensors),
      ON("cpu", types_and_leading_axes_bind),
      ON("cpu", strided_inputs_are_read_where_they_lie),
      ON("sim", strided_inputs_are_read_where_they_lie),
      ON("cpu", the_caller_may_supply_the_workspace),
      ON("cpu", a_bad_index_is_an_error_of_the_wait),
      ON("sim", a_bad_index_is_an_error_of_the_wait),
      ON("sim", the_report_follows_the_sizes),
      ON("cpu", library_calls_follow_the_sizes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
