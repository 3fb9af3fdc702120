// Every function in the library has a right gradient, and so has that gradient. The functions are
// read from the prelude, so a new one is checked at once, or else fails for want of a call.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "tests/random/gradcheck.h"

extern const char fusec_prelude[];

static const char inputs[] = "input x, y, z: f64[3, 4] ~ uniform(0.1, 0.9)\n"
                             "input cube: f64[2, 4, 3]\n"
                             "input long: f64[2, 70]\n"
                             "input v, w: f64[4]\n"
                             "input s: f64 ~ uniform(0.2, 0.7)\n"
                             "input i: i64[3] ~ uniform(0, 3)\n"
                             "input j: i64[3, 4] ~ uniform(0, 3)\n";

// A function is called with the first of these that it takes, unless it has calls of its own below.
static const char *const usual_arguments[] = {
    "x",          "x, y",    "x, 1",      "x, y, z", "x, [4, 3]", "[x, y]",    "x, i",
    "x, 1, j",    "x, 0, 1", "x, y.T",    "[3, 4]",  "x, f32",    "x, y > z",  "x, 1, j, y",
    "x, 0, i, y", "x, 0, i", "x, [1, 0]", "3",       "f32",       "x, 1, 2, 1"};

// clang-format off
static const char *const calls[] = {
    // Signs, with each kind of operand.
    "-x", "x + v", "s - x", "x * x", "x * i[:, None]", "v / x", "2 / x", "x // 0.3", "x % y",
    "x ** y", "2 ** x", "x ** j", "x ** 0 + x ** 1 + x ** 2 + x ** 3 + x ** 4 + x ** 5",
    "x ** 0.5 + x ** -0.5 + x ** -1 + x ** -2", "bf16(x) * f16(y)", "f32(f8e4m3(x)[i]) * s",
    "x @ v", "v @ w", "v @ cube", "x @ cube", "cube @ x", "cube.mT @ v", "cube @ cube.mT",
    "x[1]", "x[-1, ::2]", "x[None, ::-1, 3:0:-2]", "long[..., 5:61:7]", "x[2:2]", "x[j]", "cube[1:, i]",
    "x.T", "torch.narrow(x, 1, i64(1), i64(2))", "windows(v, i64(2), step=i64(2))", "v[i64(1)]",
    "permute(x, [i64(1), 0])", "flip(x, [])", "cumsum(x, 0, 1)", "softmax(s)", "torch.max(s, 0)[0]",
    "x.max(dim=1).values",
    // Parameters that a rule leaves to the body, or that change what a rule does.
    "clamp(x, 0.3, 0.7)", "clamp(x, y, z)", "clip(x, s)", "leaky_relu(cube, s)", "elu(cube, s)",
    "relu6(9 * x)", "hardswish(3 * cube)", "selu(cube)", "mish(9 * cube)", "abs(cube)", "relu(cube)",
    "acosh(1 + x)", "copysign(cube, cube[::-1])", "where(x > y, x, v)", "dropout(x, s, 1)",
    "dropout(x, 0.5, 1) * dropout(x, 0.5, 1) * rand([3, 4], 1)", "rand([3], 1) * s",
    "sum(cube, [0, 2])", "prod(cube, [0, 2])", "prod(x * (j > 0), 1)", "prod(s)", "max(x, y)",
    "max(cube, axis=1)", "min(x, axis=0, keepdims=true)", "var(cube, 1, correction=1)",
    "logsumexp(long, 1)", "softmax(cube, 1)", "softmax(long)", "log_softmax(long)",
    "layernorm(x, v, w, s)", "layernorm(long)", "rmsnorm(x, v, s)", "rmsnorm(long)",
    "groupnorm(cube, 2, v, w, s)", "cross_entropy(x, i, ignore_index=1)", "cross_entropy(long, i[:2])",
    "cumsum(x, 0, true)", "cumprod(x * (j > 0), 1, true)", "cumprod(x)", "cummax(long)",
    "cummin(long, reverse=true)", "logcumsumexp(x, 0, true)", "logcumsumexp(long)",
    "linear_scan(x, y)", "linear_scan(v, x, reverse=true)", "linear_scan(s, x, 0)", "linear_scan(x, s)",
    "windows(long, 3)", "windows(cube, 2, 1, 2)", "windows(long, 5, step=3)", "windows(long, 2, step=9)",
    "windows(long, 40)", "topk(long, 5)[0]", "topk(cube, 2, 1)[0]",
    "take(cube, j, axis=1)", "take(x, i[0])", "take(x, j - 1, fill=2)", "take_along(x, j)",
    "take_along(x, j[:2, :3], 0)", "take_along(x, 2 * j, fill=0)",
    "put(x, i, y)", "put(x, i[0], v)", "put(cube, j, s, 1)", "put(x, i, v, add=true)",
    "put_along(x, j, y)", "put_along(x, j[:2], v, 0, true)",
    "permute(cube, [1, -1, 0])", "broadcast(v[:, None], [2, 4, 3])", "concat([x, y[:, :1], x], 1)",
    "stack([x, y], 1)", "stack([s, 2.0, s])", "split(x, [1, 3], 1)[1]", "pad(x, 2, -1, 0, s)",
    "roll(x, 1, 1)", "repeat_interleave(x, 2, 0)", "grad(sum(sin(x * v)), v)",
    "attention(x, y, z, scale=s)", "attention(x[1:], y, z, true, mask=iota(3) != 1)",
    "attention(cube.view(4, 2, 3), cube, cube[..., 1:], true)",
    "F.scaled_dot_product_attention(x, y, z, is_causal=true)",
    "F.scaled_dot_product_attention(x, y, z, where(iota(3)[:, None] > 0, v[1:], -inf))",
    // Those that none of the usual arguments suit.
    "bitcast(x, i64)", "from_fp4(j)", "one_hot(i, 3)", "Tensor.expand(v, 3, 4)",
    "Tensor.permute(x, 1, 0)", "Tensor.repeat(x, 2, 2)", "Tensor.reshape(x, 12)", "Tensor.view(x, 12)",
    "Tensor.var(x, correction=1)", "Tensor.std(x, dim=1)", "Tensor.max(x, dim=0)[0]",
    "Tensor.min(x, dim=1)[0]", "Tensor.where(x, y > z, y)", "Tensor.to(x, f32)",
    "torch.max(x, 1)[0]", "torch.min(x, 0, true)[0]", "torch.masked_fill(x, y > z, s)",
    "torch.full([2], s)", "torch.full_like(x, s)", "torch.tensor([s, s])", "torch.narrow(x, 1, 1, 2)",
    "torch.unflatten(x, 1, [2, 2])", "torch.put(x, i, y[:, 0])", "torch.promote_types(f32, f64)",
    "np.full([2], s)", "np.split(x, 2, 1)", "F.embedding(j, x)", "F.linear(x, y, v[:3])",
    "F.layer_norm(x, [4], v, w)", "F.rms_norm(x, [4], v)", "F.dropout(x, 0)",
    "F.pad(x, [1, 2], value=s)", "math.prod([x, y])", "np.broadcast_to(v, [3, 4])",
    "torch.broadcast_to(v, [3, 4])",
};
// clang-format on

// These give an error whatever they are given, or a gradient that is not the slope.
static const char *const exempt[] = {"np.put", "F.unfold", "detach"};

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static const Source *program_for(Arena *arena, const char *call, const char *subscript) {
  const char *method = "Tensor.";
  if (starts_with(call, method)) {
    const char *name = call + strlen(method), *first = strchr(call, '(') + 1;
    const char *rest = first + strcspn(first, ",)");
    call = arena_format(arena, "%.*s.%.*s%s", (int)(rest - first), first, (int)(first - name), name,
                        rest + (*rest == ','));
  }
  const char *text = arena_format(arena, "%sr = %s%s\noutput out = r%s\n", inputs,
                                  starts_with(call, "linalg.") ? "torch." : "", call, subscript);
  return source_new(arena, "call.ex", text, strlen(text));
}

static bool elaborates(Arena *arena, const Source *source) {
  return frontend_elaborate(arena, source, NULL, &(Diagnostics){.arena = arena});
}

// Returns false if the call is refused.
static bool check_call(const char *call) {
  static Arena arena;
  arena_free(&arena);
  const Source *source = program_for(&arena, call, "");
  if (!elaborates(&arena, source)) source = program_for(&arena, call, "[0]");
  if (!elaborates(&arena, source)) {
    // What gives a dtype has no gradient.
    return elaborates(&arena, program_for(&arena, arena_format(&arena, "x.to(%s)", call), ""));
  }
  Gradcheck tally = {0};
  Diagnostics diagnostics = {.arena = &arena};
  if (!gradcheck(&arena, source, 2, 1, &tally, &diagnostics)) {
    Text text = {.arena = &arena};
    diag_render(&diagnostics, &text, false);
    fail_msg("%s: %s", call, strstr(text_string(&text), "error"));
  }
  if (tally.unclear || !tally.agreed) fail_msg("%s has no clear, finite gradient", call);
  return true;
}

static void listed_calls_have_right_gradients(void **state) {
  (void)state;
  for (int i = 0; i < COUNT_OF(calls); i++)
    if (!check_call(calls[i])) fail_msg("%s is refused", calls[i]);
}

static bool is_public_function(const char *name) {
  static const char *const owners[] = {"torch.", "F.", "np.", "math.", "linalg.", "Tensor."};
  for (int i = 0; i < COUNT_OF(owners); i++)
    if (starts_with(name, owners[i])) return true;
  return name[0] != '_' && !strchr(name, '.');
}

static bool is_covered(Arena *arena, const char *name) {
  for (int i = 0; i < COUNT_OF(exempt); i++)
    if (strcmp(name, exempt[i]) == 0) return true;
  for (int i = 0; i < COUNT_OF(calls); i++)
    if (starts_with(calls[i], arena_format(arena, "%s(", name))) return true;
  for (int i = 0; i < COUNT_OF(usual_arguments); i++)
    if (check_call(arena_format(arena, "%s(%s)", name, usual_arguments[i]))) return true;
  return false;
}

static void every_function_has_a_right_gradient(void **state) {
  (void)state;
  static Arena arena;
  Text missing = {.arena = &arena};
  int functions = 0;
  for (const char *at = fusec_prelude; (at = strstr(at, "\ndef "));) {
    at += strlen("\ndef ");
    const char *name = arena_string(&arena, at, strcspn(at, "("));
    if (!is_public_function(name)) continue;
    functions++;
    if (!is_covered(&arena, name)) text_format(&missing, " %s", name);
  }
  assert_in_range(functions, 200, 2000);
  if (missing.length) fail_msg("list a call of each of these:%s", text_string(&missing));
}

static void dynamic_dims_keep_their_range(void **state) {
  (void)state;
  static Arena arena;
  static const char text[] =
      "dynamic dim B = 7; input x: f64[B, 2]; input i: i64[3] ~ uniform(-1, 3)\n"
      "output a, b, c, d = x[::2], x[::-3], x[B // 2:], concat([x, x * x])\n"
      "output e, f = windows(pad(x, 1, 2, 0), 3, 0, 2), windows(pad(x, 0, 1, 0), B + 1, 0)\n"
      "output g, h, k, m = prod(x, 0), cummax(x, 0), linear_scan(x, x, 0), take(x, i, 0)";
  const Source *source = source_new(&arena, "dynamic.ex", text, strlen(text));
  for (uint64_t seed = 0; seed < 24; seed++) {
    Gradcheck tally = {0};
    Diagnostics diagnostics = {.arena = &arena};
    if (!gradcheck(&arena, source, 1, seed, &tally, &diagnostics))
      fail_msg("%s", diagnostics.list.items[0].message);
    assert_int_equal(tally.agreed, 1);
  }
}

static void a_wrong_gradient_is_noticed(void **state) {
  (void)state;
  static Arena arena;
  const char *const wrong[] = {"x * detach(x)", "x + 0.001 * detach(x)",
                               "x * detach(x) * 2 - detach(x * x)"}; // Only its second is.
  for (int i = 0; i < COUNT_OF(wrong); i++) {
    const Source *source = program_for(&arena, wrong[i], "");
    Diagnostics diagnostics = {.arena = &arena};
    if (i == 2) assert_true(gradcheck(&arena, source, 1, 1, &(Gradcheck){0}, &diagnostics));
    assert_false(gradcheck(&arena, source, 2, 1, &(Gradcheck){0}, &diagnostics));
    assert_int_equal(diagnostics.status, STATUS_MISMATCH);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(listed_calls_have_right_gradients),
                                     cmocka_unit_test(every_function_has_a_right_gradient),
                                     cmocka_unit_test(dynamic_dims_keep_their_range),
                                     cmocka_unit_test(a_wrong_gradient_is_noticed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
