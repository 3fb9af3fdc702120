// What expressions evaluate to, before and after simplification. Those that PyTorch can express
// have eager PyTorch's answers.
#include "tests/frontend/programs.h"

static void check_program(Arena *arena, const char *text, const char *expected) {
  const Graph *graph = graph_of(arena, text);
  assert_string_equal(results_of(arena, graph, NULL), expected);
  assert_string_equal(results_of(arena, simplified(arena, graph), NULL), expected);
}

// Outputs as many expressions as there are results in `expected`.
static void check(Arena *arena, const char *expressions, const char *expected) {
  Text text = {.arena = arena};
  text_put(&text, "v = f32(iota(3)) - 1\n"
                  "m = reshape(f32(iota(6)), [2, 3])\n"
                  "k = i32(iota(3)) - 1\n"
                  "output y");
  for (const char *at = expected; (at = strchr(at + 1, ';'));)
    text_format(&text, ", y%td", at - expected);
  text_format(&text, " = %s", expressions);
  check_program(arena, text_string(&text), expected);
}

static void elementwise_functions(void **state) {
  check(*state, "abs(v), sign(v), -v, square(v * 3), reciprocal(v)",
        "f32[3] 1 0 1; f32[3] -1 0 1; f32[3] 1 -0 -1; f32[3] 9 0 9; f32[3] -1 inf 1");
  check(*state, "floor(v / 2), ceil(v / 2), round(v + 1.5), trunc(v * 1.5), floor(k)",
        "f32[3] -1 0 0; f32[3] -0 0 1; f32[3] 0 2 2; f32[3] -1 0 1; i32[3] -1 0 1");
  check(*state, "sqrt(v), rsqrt(v + 3), log(v), log2(v + 3), log1p(v)",
        "f32[3] nan 0 1; f32[3] 0.707107 0.57735 0.5; f32[3] nan -inf 0; f32[3] 1 1.58496 2; "
        "f32[3] -inf 0 0.693147");
  check(*state, "exp(v), exp2(v), expm1(v)",
        "f32[3] 0.367879 1 2.71828; f32[3] 0.5 1 2; f32[3] -0.632121 0 1.71828");
  check(*state, "sin(v), cos(v), tanh(v), erf(v)",
        "f32[3] -0.841471 0 0.841471; f32[3] 0.540302 1 0.540302; f32[3] -0.761594 0 0.761594; "
        "f32[3] -0.842701 0 0.842701");
  check(*state, "isnan(log(v)), isinf(log(v)), isnan(k)",
        "bool[3] 1 0 0; bool[3] 0 1 0; bool[3] 0 0 0");
  check(*state, "maximum(log(v), 1), minimum(1, log(v)), max(v, -v), min(v, v * 2)",
        "f32[3] nan 1 1; f32[3] nan -inf 0; f32[3] 1 0 1; f32[3] -2 0 1");
  check(*state, "clamp(m, 1, 4), clip(v, max=0), clamp(k, min=0.5)",
        "f32[2, 3] 1 1 2 3 4 4; f32[3] -1 0 0; f32[3] 0.5 0.5 1");
  check(*state, "where(v > 0, v, 7), where(v < 0, 1, 2), where(k != 0, 0.5, 1)",
        "f32[3] 7 7 1; i64[3] 1 2 2; f32[3] 0.5 1 0.5");
  check(
      *state, "(v + 2) ** 2, (v - 2) ** 3, (v * 2) ** 4, (v * 2) ** -1, (v * 2) ** -2",
      "f32[3] 1 4 9; f32[3] -27 -8 -1; f32[3] 16 0 16; f32[3] -0.5 inf 0.5; f32[3] 0.25 inf 0.25");
  check(*state, "(v + 2) ** 0.5, (v + 2) ** -0.5, 2 ** v, v ** 0, (k * 3) ** 5, k ** 2.0",
        "f32[3] 1 1.41421 1.73205; f32[3] 1 0.707107 0.57735; f32[3] 0.5 1 2; f32[3] 1 1 1; i32[3] "
        "-243 0 243; f32[3] 1 0 1");
  check(*state, "v * 7 // 2, v * 7 % -2.5, k * 7 // 2, k * 7 % 3",
        "f32[3] -4 0 3; f32[3] -2 0 -0.5; i32[3] -4 0 3; i32[3] 2 0 1");
  check(*state, "k << 3, k * 8 >> 1, k & 6, k | 2, k ^ 1, ~k",
        "i32[3] -8 0 8; i32[3] -4 0 4; i32[3] 6 0 0; i32[3] -1 2 3; i32[3] -2 1 0; i32[3] 0 -1 -2");
  check(*state, "v <= 0, v >= 0, v == 0, (v > 0) | (v < 0), ~(v > 0), (v > 0) + (v >= 0)",
        "bool[3] 1 1 0; bool[3] 0 1 1; bool[3] 0 1 0; bool[3] 1 0 1; bool[3] 1 1 0; bool[3] 0 1 1");
}

static void slices_step_backwards(void **state) {
  check(*state, "v[::-1], v[::-2], v[1::-1], v[:0:-1], v[9:-9:-1], v[0:2:-1], v[:0][::-1]",
        "f32[3] 1 0 -1; f32[2] 1 -1; f32[2] 0 -1; f32[2] 1 0; f32[3] 1 0 -1; f32[0]; f32[0]");
  check(*state, "v[::-1][::-1], v[::-1][1:], v[1:][::-1], flip(m, [0, 1]), v[::-2**62 * 2 + 1]",
        "f32[3] -1 0 1; f32[2] 0 -1; f32[2] 1 0; f32[2, 3] 5 4 3 2 1 0; f32[1] 1");
}

static void more_shapes(void **state) {
  check(*state, "chunk(v, 2)[1], split(m, [1, 2], 1)[1], roll(v, 1, 0), repeat_interleave(v, 2, 0)",
        "f32[1] 1; f32[2, 2] 1 2 4 5; f32[3] 1 -1 0; f32[6] -1 -1 0 0 1 1");
  check(*state, "pad(k, 1, 2, value=7), pad(m, -1, 1, 0), tril(m), triu(m, 2), one_hot(k, 2)",
        "i32[6] 7 -1 0 1 7 7; f32[2, 3] 3 4 5 0 0 0; f32[2, 3] 0 0 0 3 4 0; "
        "f32[2, 3] 0 0 2 0 0 0; i64[3, 2] 0 0 1 0 0 1");
  check(*state, "m[1 - iota(2)], m[:, k[1:]], take(m, k, 9, axis=1), take(m, 2, axis=-1)",
        "f32[2, 3] 3 4 5 0 1 2; f32[2, 2] 0 1 3 4; f32[2, 3] 9 0 1 9 3 4; f32[2] 2 5");
  check(*state, "std(m, 0), amax(m, 1), amin(m), zeros([2]), ones_like(k)",
        "f32[3] 1.5 1.5 1.5; f32[2] 2 5; f32[] 0; f32[2] 0 0; i32[3] 1 1 1");
}

static void a_program_keeps_its_own_names(void **state) {
  check_program(*state, "F = iota(2)\nhalf = 3\noutput a, b = F.maximum(1), half",
                "i64[2] 1 1; i64[] 3");
  check_program(*state,
                "def flip(x) = -x\ndef view(x) = 7\nv = iota(2)\n"
                "output a, b, c = v.flip(), torch.flip(v), v.view()",
                "i64[2] 0 -1; i64[2] 0 -1; i64[] 7");
  check_program(*state,
                "type T = torch.half\ndef f(x, type) = x.to(type)\n"
                "output y = f(iota(2)[None].T, T)",
                "f16[2, 1] 0 1");
}

static void activations(void **state) {
  check(
      *state, "relu(v), leaky_relu(v), leaky_relu(v, 0.5), elu(v), elu(v, alpha=2)",
      "f32[3] 0 0 1; f32[3] -0.01 0 1; f32[3] -0.5 0 1; f32[3] -0.632121 0 1; f32[3] -1.26424 0 1");
  check(*state, "gelu(v), gelu_tanh(v), silu(v)",
        "f32[3] -0.158655 0 0.841345; f32[3] -0.158808 0 0.841192; f32[3] -0.268941 0 0.731059");
  check(*state, "sigmoid(v), softplus(v), mish(v), hardswish(v * 2)",
        "f32[3] 0.268941 0.5 0.731059; f32[3] 0.313262 0.693147 1.31326; f32[3] -0.303401 0 "
        "0.865098; f32[3] -0.333333 0 1.66667");
  check(*state, "softplus(v * 1e30), mish(v * 1e30), silu(v * 1e30), gelu_tanh(v * 1e30)",
        "f32[3] 0 0.693147 1e+30; f32[3] -0 0 1e+30; f32[3] -0 0 1e+30; f32[3] -0 0 1e+30");
}

static void promotion(void **state) {
  check(*state, "f16(v) + bf16(v), bf16(v) * 2.5, bf16(v) * f64(2), k * 2.5, k / 2",
        "f32[3] -2 0 2; bf16[3] -2.5 0 2.5; bf16[3] -2 0 2; f32[3] -2.5 0 2.5; f32[3] -0.5 0 0.5");
  check(*state, "u8(k) + 2, i8(k) * 200, k * i64(2), k * f16(2), (v > 0) * 3",
        "u8[3] 1 2 3; i8[3] 56 0 -56; i32[3] -2 0 2; f16[3] -2 0 2; i64[3] 0 0 3");
  check(*state, "sum(v > -1), sum(u8(k)), sqrt(k + 1), any(u8(k))",
        "i64[] 2; i64[] 256; f32[3] 0 1 1.41421; u8[] 1");
  check(*state, "(bf16(v) + 256) - 256, i8(v * 1e9), u8(v * 300), i32(log(v)), bool(v)",
        "bf16[3] -1 0 0; i8[3] -128 0 127; u8[3] 0 0 255; i32[3] 0 -2147483648 0; bool[3] 1 0 1");
  check(*state, "f8e4m3(v * 1000), f8e5m2(v * 17), f16(v * 70000)",
        "f8e4m3[3] -448 0 448; f8e5m2[3] -16 0 16; f16[3] -inf 0 inf");
}

static void reductions(void **state) {
  check(*state, "sum(m), sum(m, 0), mean(m, dim=-1, keepdim=true), prod(m + 1, [0, 1])",
        "f32[] 15; f32[3] 3 5 7; f32[2, 1] 1 4; f32[] 720");
  check(*state, "max(m, axis=0), min(m), any(m > 4, 1), all(m > 0, 0), max(k), min(log(v))",
        "f32[3] 3 4 5; f32[] 0; bool[2] 0 1; bool[3] 0 1 1; i32[] 1; f32[] nan");
  check(*state,
        "argmax(m), argmin(-m, 1), argmax(abs(v)), argmax(log(v)), argmax(m, keepdims=true)",
        "i64[] 5; i64[2] 2 2; i64[] 0; i64[] 0; i64[1, 1] 5");
  check(*state, "var(m), var(m, dim=1, correction=1), logsumexp(m, 1)",
        "f32[] 2.91667; f32[2] 1 1; f32[2] 2.40761 5.40761");
  check(*state, "logsumexp(v - inf), logsumexp(v + inf), sum(f32(2)), sum(m[:, :1] * -1, 1)",
        "f32[] -inf; f32[] inf; f32[] 2; f32[2] 0 -3");
  check(*state,
        "sum(m[:, :0], 1), mean(m[:, :0], 1), prod(m[:0], 0), logsumexp(m[:, :0], 1), softmax(m[:, "
        ":0])",
        "f32[2] 0 0; f32[2] nan nan; f32[3] 1 1 1; f32[2] -inf -inf; f32[2, 0]");
}

static void norms(void **state) {
  check(*state, "softmax(v), log_softmax(v), softmax(log(v + 1)), softmax(v - inf)",
        "f32[3] 0.0900306 0.244728 0.665241; f32[3] -2.40761 -1.40761 -0.407606; f32[3] 0 0.333333 "
        "0.666667; f32[3] nan nan nan");
  check(*state, "softmax(m, axis=0)",
        "f32[2, 3] 0.0474259 0.0474259 0.0474259 0.952574 0.952574 0.952574");
  check(*state, "layernorm(v), layer_norm(v, v, v + 2, eps=1), layernorm(v, bias=v)",
        "f32[3] -1.22474 0 1.22474; f32[3] 1.7746 2 3.7746; f32[3] -2.22474 0 2.22474");
  check(*state, "rmsnorm(m[1]), rms_norm(v, v * 2, eps=1)",
        "f32[3] 0.734847 0.979796 1.22474; f32[3] 1.54919 0 1.54919");
  check(*state, "group_norm(reshape(m, [1, 6]), 2, reshape(m + 1, [6]))",
        "f32[1, 6] -1.22474 0 3.67421 -4.89894 0 7.34841");
  check(*state, "cross_entropy(m, iota(2) * 2), cross_entropy(m, iota(2), ignore_index=1)",
        "f32[2] 2.40761 0.407606; f32[2] 2.40761 0");
}

static void views_and_gathers(void **state) {
  check(*state, "m[1], m[:, -1], m[..., ::2], m[None, 0, 1:100], m[:, 2:1], m[-100:, 0]",
        "f32[3] 3 4 5; f32[2] 2 5; f32[2, 2] 0 2 3 5; f32[1, 2] 1 2; f32[2, 0]; f32[2] 0 3");
  check(*state, "transpose(m), reshape(transpose(m), [-1]), permute(m[None], [2, 0, 1])[1]",
        "f32[3, 2] 0 3 1 4 2 5; f32[6] 0 3 1 4 2 5; f32[1, 2] 1 4");
  check(*state, "broadcast(v, [2, -1]), broadcast(1.5, [2]), m[:, 1:][:, 1:]",
        "f32[2, 3] -1 0 1 -1 0 1; f32[2] 1.5 1.5; f32[2, 1] 2 5");
  check(*state, "concat([v, v[:0], k]), cat([m, m[:, :1]], dim=1), stack([v, -v], axis=-1)",
        "f32[6] -1 0 1 -1 0 1; f32[2, 4] 0 1 2 0 3 4 5 3; f32[3, 2] -1 1 0 -0 1 -1");
  check(*state,
        "take(m, iota(2) * 0 + 1), take(v, reshape(iota(4) % 3, [2, 2])), take(v, k, fill=9)",
        "f32[2, 3] 3 4 5 3 4 5; f32[2, 2] -1 0 1 -1; f32[3] 9 -1 0");
  check(*state, "take_along(m, (iota(2) * 2)[:, None]), take_along(m, k[None], axis=0, fill=-1)",
        "f32[2, 1] 0 5; f32[1, 3] -1 1 5");
}

static void products(void **state) {
  check(*state, "m @ v, v @ transpose(m), v @ v, m @ transpose(m)",
        "f32[2] 2 2; f32[2] 2 2; f32[] 2; f32[2, 2] 5 14 14 50");
  check(*state,
        "stack([m, -m]) @ v[:, None], k @ k, i8(m * 20) @ i8(k * 50), m[:, :0] @ transpose(m)[:0]",
        "f32[2, 2, 1] 2 2 -2 -2; i32[] 2; i8[2] -48 -48; f32[2, 2] 0 0 0 0");
}

static void random_values(void **state) {
  check(*state, "rand([5], 7), rand([2], 7)",
        "f32[5] 0.954597 0.750152 0.114177 0.0856578 0.40696; f32[2] 0.49504 0.171735");
  check(*state, "dropout(m + 1, 0.5, -1), dropout(m + 1, 0.5, -1)",
        "f32[2, 3] 0 0 6 0 0 0; f32[2, 3] 2 0 0 0 0 12");
}

static void numbers(void **state) {
  check(*state, "-2 ** 2, 2 ** 3 ** 2, 2 ** -1, 7 // -2, 7 / 2",
        "i64[] -4; i64[] 512; f32[] 0.5; i64[] -4; f32[] 3.5");
  check(*state, "1_000 + 0x0F + 0b11, .5e1, 1., true + true, 1 | 2 ^ 3 & 4 << 1 == 3",
        "i64[] 1018; f32[] 5; f32[] 1; i64[] 2; bool[] 1");
  check(*state, "cos(pi), max(2, 3), where(1 > 2, 1.5, 2), gelu(0), [4, 5][-1]",
        "f32[] -1; i64[] 3; f32[] 2; f32[] 0; i64[] 5");
  check(*state, "f64(1e-60 * 1e55), 0xFFFFFFFFFFFFFFFF, -9223372036854775808",
        "f64[] 1e-05; i64[] -1; i64[] -9223372036854775808");
}

static void arithmetic_on_dynamic_dims_gives_sizes(void **state) {
  check_program(*state,
                "dynamic dim B = 3\n"
                "output a, b, c = iota(B ** 2 % 5), iota(4 + -B), size(iota(B ** 0), 0)\n"
                "output d, e = B ** 9, iota(i64(2.5))",
                "i64[4] 0 1 2 3; i64[1] 0; i64[] 1; i64[] 19683; i64[2] 0 1");
}

static void where_the_language_departs_from_pytorch(void **state) {
  check(*state, "u8(k) + i8(k), mean(k), bf16(v * 0 - 205 / 2048) + 0.1",
        "i32[3] 254 0 2; f32[] 0; bf16[3] -9.77516e-05 -9.77516e-05 -9.77516e-05");
  check(*state, "k // 0, k % 0, k << 32, k >> -1, u8(k) >> 256",
        "i32[3] 0 0 0; i32[3] 0 0 0; i32[3] 0 0 0; i32[3] -1 0 0; u8[3] 0 0 0");
  check(*state, "(v / 0) ** 0.5, (v * 0) ** 0.5, (v / 0) ** -0.5, (v * 0) ** -0.5",
        "f32[3] inf nan inf; f32[3] 0 0 0; f32[3] 0 nan 0; f32[3] inf inf inf");
  check(*state, "layernorm(bf16(v), f64(v)), take(v, 2), dropout(v, 1, 0)",
        "bf16[3] 1.22656 0 1.22656; f32[] 1; f32[3] 0 0 0");
  check(*state, "take(v, k)", "index -1 is out of range for an axis of size 3");
}

static void statements(void **state) {
  check_program(*state, "a, b = 1, 2; a, b = b, a\noutput a\na = 5\noutput b, c = b, a",
                "i64[] 2; i64[] 1; i64[] 5");
  check_program(*state,
                "const c = 2\ndef f(x, by=c) {\n y = x * by\n return y, y + c\n}\nc = 10\n"
                "a, b = f(3)\noutput a, b, c\noutput d = f(by=4, x=1)[0]",
                "i64[] 6; i64[] 8; i64[] 10; i64[] 4");
  check_program(*state, "t = 0\nfor i in range(4) { for j in range(i) { t = t + j } }\noutput t",
                "i64[] 4");
  check_program(*state, "a = relu(-1)\ndef relu(x) = relu(x) + 7\noutput a, relu = a, relu(-1)",
                "i64[] 0; i64[] 7");
  check_program(
      *state, "type T = Half\ninput = T(1,)\noutput = (\n input +\n 1\n)\ndim = output\noutput dim",
      "f16[] 2");
}

static void one_graph_serves_every_dynamic_size(void **state) {
  const Graph *graph = simplified(
      *state,
      graph_of(*state, "dynamic dim S = 4\ndim HALF = S // 2\nx = f32(iota(S))\n"
                       "output a, b, c = x[:HALF] + x[HALF:], sum(x[1::2]) / sqrt(S), x[-1]\n"
                       "output d, e = var(x, correction=1), reshape(x, [-1, 2])[:, 1]"));
  assert_string_equal(results_of(*state, graph, NULL),
                      "f32[2] 2 4; f32[] 2; f32[] 3; f32[] 1.66667; f32[2] 1 3");
  assert_string_equal(results_of(*state, graph, (int64_t[]){2}),
                      "f32[1] 1; f32[] 0.707107; f32[] 1; f32[] 0.5; f32[1] 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(elementwise_functions),
      ARENA_TEST(slices_step_backwards),
      ARENA_TEST(more_shapes),
      ARENA_TEST(a_program_keeps_its_own_names),
      ARENA_TEST(activations),
      ARENA_TEST(promotion),
      ARENA_TEST(reductions),
      ARENA_TEST(norms),
      ARENA_TEST(views_and_gathers),
      ARENA_TEST(products),
      ARENA_TEST(random_values),
      ARENA_TEST(numbers),
      ARENA_TEST(arithmetic_on_dynamic_dims_gives_sizes),
      ARENA_TEST(where_the_language_departs_from_pytorch),
      ARENA_TEST(statements),
      ARENA_TEST(one_graph_serves_every_dynamic_size),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
