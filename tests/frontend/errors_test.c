// Each mistake gets exactly one error, at its place, in words that name the cause or the mend.
#include "tests/frontend/programs.h"

typedef struct {
  const char *program; // It follows a line that declares x.
  const char *place, *words;
} Mistake;

static Elaborated after_input(Arena *arena, const char *program) {
  return elaborate_text(arena, arena_format(arena, "input x: f32[4, 8]\n%s", program));
}

static void check(Arena *arena, const Mistake *mistakes, int count) {
  for (const Mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
    Elaborated result = after_input(arena, mistake->program);
    if (result.graph || result.diagnostics.errors != 1)
      fail_msg("not one error for:\n%s\n%s", mistake->program, result.messages);
    assert_int_equal(result.diagnostics.status, STATUS_PROGRAM);
    assert_mentions(result.messages, arena_format(arena, "t.ex:%s: error", mistake->place));
    assert_mentions(result.messages, mistake->words);
  }
}

static void habits_from_other_languages(void **state) {
  static const Mistake mistakes[] = {
      {"output y = x − 1", "2:14", "typographic minus"},
      {"output y = x * 1e−5", "2:16", "typographic minus"},
      {"output y = x²", "2:13", "write '** 2'"},
      {"output y = x * π", "2:16", "write 'pi'"},
      {"output y＝x", "2:9", "write '='"},
      {"output y = relu（x）", "2:16", "write '('"},
      {"output y = x…", "2:13", "write '...'"},
      {"```python\noutput x", "2:1", "code fence"},
      {"Output y = x\noutput y", "2:8", "lower case"},
      {"input w: f32[8] // weights\noutput w", "2:17", "a comment starts with '#'"},
      {"output y = rmsnorm(x, eps=0,001)", "2:29", "write 0.001"},
      {"input w: f32 ~ normal(0, 0,02)\noutput w", "2:16", "write 0.02"},
      {"output y = x × 2", "2:14", "write '*'"},
      {"output y = x ÷ 2", "2:14", "write '/'"},
      {"output y = x ≥ 2", "2:14", "write '>='"},
      {"output y = x <> 2", "2:14", "write '!='"},
      {"output y = sum(x，0)", "2:17", "write ','"},
      {"output y = x[1：]", "2:15", "write ':'"},
      {"output y = x > 0 && x < 1", "2:18", "write '&'"},
      {"output y = x ≤ 2", "2:14", "write '<='"},
      {"output y = gelu(x, approximate=“tanh”)", "2:32", "typographic quote"},
      {"output y = gelu(x, 'tanh')", "2:20", "no strings"},
      {"output μ = x", "2:8", "ASCII"},
      {"// Doubles x.\noutput y = x * 2", "2:1", "write '#'"},
      {"/* Two\nlines. */\noutput x", "2:1", "write '#'"},
      {"output y = x // the result", "2:21", "a comment starts with '#'"},
      {"output y = x // result", "2:17", "a comment starts with '#'"},
      {"output y = gelu(x, approximate=\"tanh\")", "2:20", "write gelu_tanh(x)"},
      {"output y = randn(1024)", "2:12", "write input x: f32"},
      {"output y = norm(x)", "2:12", "sqrt(sum(x * x))"},
      {"input u: f32[1e6]\noutput u", "2:14", "write 1000000;"},
      {"input u: f32[8 / 2]\noutput u", "2:16", "'//' divides integers"},
      {"input u: f32[N]\noutput u", "2:14", "'dim N = "},
      {"output y = x ^ 2", "2:14", "write '**'"},
      {"output y = x if x > 0 else 0", "2:14", "where(condition, a, b)"},
      {"output y = x > 0 and x < 1", "2:18", "write '&'"},
      {"output y = x > 0 or x < 1", "2:18", "write '|'"},
      {"output y = not x", "2:12", "write '~'"},
      {"output y = 0 < x < 1", "2:18", "do not chain"},
      {"output y = x > (0 & x)", "2:19", "binds tighter"},
      {"output y = x * 0,5", "2:1", "write 0.5"},
      {"const c = 2,5\noutput y = x * c", "2:12", "write 2.5"},
      {"dim N = 1,000\noutput y = x * N", "2:10", "1_000"},
      {"output y = leaky_relu(x, 0,2)", "2:12", "write 0.2"},
      {"output y = x * (0,5)", "2:14", "write 0.5"},
      {"\033[1moutput x", "2:1", "colour code"},
      {"output y = x * 1.0f", "2:16", "drop the 'f'"},
      {"output y = 2x", "2:12", "needs its '*'"},
      {"x += 1\noutput x", "2:3", "x = x + y"},
      {"import torch\noutput x", "2:1", "nothing to import"},
      {"def f(a):\n  return a\noutput y = f(x)", "2:9", "body in { }"},
      {"for i in range(3):\n  x = x + 1\noutput x", "2:18", "loop in { }"},
      {"for i in range(1, 3) {}\noutput x", "2:10", "range(n)"},
      {"output y = arange(3)", "2:12", "iota(n)"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void pasted_lines(void **state) {
  static const Mistake mistakes[] = {
      {"output y = x.max(-1)", "2:14", "x.max(axis=-1) for values"},
      {"output y, z = x.min(axis=1), x.min(axis=1)[0]", "2:32", "x.amin(1)"},
      {"output y = x - torch.max(x, 0)", "2:14", ".values"},
      {"output y = x.amax(0).values", "2:22", "is one tensor"},
      {"output y = x.var(-1)", "2:14", "correction=1"},
      {"output y = x.std(axis=0)", "2:14", "correction=1"},
      {"output y = std(x, dim=0)", "2:12", "correction=1"},
      {"output y = x.repeat(2, 1)", "2:14", "x.tile([2, 1])"},
      {"output y = x.view(torch.int32)", "2:14", "bitcast(x, i32)"},
      {"output y = x.astype(float)", "2:21", "write f64 or f32"},
      {"output y = x.to(3)", "2:14", "expected a dtype"},
      {"output y = x * torch.half", "2:14", "not the dtype f16"},
      {"output y = x.sum(dtype=f64)", "2:18", "x.to(f32)"},
      {"output y = np.max(x, 0, None)", "2:15", "max(x, axis=None, *, keepdims=false)"},
      {"output y = layer_norm(x, (8,), x[0])", "2:12", "put F. first"},
      {"output y = F.layer_norm(x, (4,))", "2:14", "does not end in the shape [4]"},
      {"output y = pad(x, (1, 1))", "2:12", "F.pad(x, [1, 1])"},
      {"output y = F.pad(x, (1, 1), mode='reflect')", "2:14", "the only mode is constant"},
      {"output y = F.softmax(x[None])", "2:14", "state the axis"},
      {"output y = F.dropout(x, 0.1)", "2:14", "dropout(x, p, seed)"},
      {"output y = F.cross_entropy(x[None], 0)", "2:14", "classes are axis 1"},
      {"output y = x.add_(1)", "2:14", "x = x.add(...)"},
      {"output y = x._add(x)", "2:14", "unknown function '_add'"},
      {"output y = torch.einsum(x)", "2:18", "write a @ b"},
      {"output y = outer(x, x)", "2:12", "torch.outer(...)"},
      {"output y = x.grad", "2:14", "unknown attribute 'grad'"},
      {"output y = x.sum", "2:14", "call it"},
      {"output y = x.max", "2:14", "add ()"},
      {"output y = x * math.tau", "2:21", "unknown dtype or constant"},
      {"output y = x * self.weight", "2:16", "declare 'weight'"},
      {"output y = jax.nn.relu(x)", "2:12", "the prefixes are"},
      {"dim F = 2\noutput y = F.leaky_relu(x)", "3:12", "no prefix"},
      {"output y = x.view(*x)", "2:19", "spreads a list"},
      {"s = [1]\nfor i in range(99) { s = [*s, *s] }\noutput x", "3:1", "20,000,000 steps"},
      {"def f(*a) = a\noutput x", "2:7", "pass a list"},
      {"def a.f(x) = x\noutput x", "2:6", "has no '.'"},
      {"input u: x.f32\noutput u", "2:10", "unknown dtype"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void syntax(void **state) {
  static const Mistake mistakes[] = {
      {"y = relu(x\nz = 3\noutput w = z + y", "2:9", "'(' is never closed"},
      {"y = relu(x]\noutput y", "2:9", "closed by a ']'"},
      {"output x\n}", "3:1", "'}' closes nothing"},
      {"dynamic B = 4\noutput x", "2:9", "a dynamic dim reads"},
      {"y = x)\noutput y", "2:6", "closes nothing"},
      {"def f(a) {\n  return a\noutput y = f(x)", "2:10", "'{' is never closed"},
      {"y = x +\n  1\noutput y", "2:8", "put it in parentheses"},
      {"output x + 1", "2:10", "an output needs a name"},
      {"relu(x)\noutput x", "2:5", "binds a name"},
      {"input u f32[3]\noutput u", "2:9", "an input reads"},
      {"pi = 3\noutput x", "2:1", "reserved"},
      {"output y = sum(x, axis=0, 1)", "2:27", "keywords come after"},
      {"input u: f32[3] ~ poisson(1)\noutput u", "2:19", "unknown distribution"},
      {"def f(a) {\n  b = a *\n}\noutput y = f(x)", "3:10", "expected an expression"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void names(void **state) {
  static const Mistake mistakes[] = {
      {"hidden = x\noutput y = hiden * 2", "3:12", "did you mean 'hidden'"},
      {"output y = sofmax(x)", "2:12", "did you mean 'softmax'"},
      {"output y = _add(x, x)", "2:12", "unknown function"},
      {"output y = relu", "2:12", "it is a function"},
      {"output y = x * N\ndim N = 2", "2:16", "declared only here"},
      {"def f(a) = a + x\noutput y = f(x)", "2:16", "pass 'x' to it"},
      {"def f(a) = f(a)\noutput y = f(x)", "2:12", "recursion"},
      {"def f(a) = g(a)\ndef g(a) = f(a)\noutput y = g(x)", "2:12", "recursion"},
      {"def f(a, a) = a\noutput x", "2:10", "two parameters"},
      {"def f(a) { b = a }\noutput y = f(x)", "2:5", "end its body with 'return'"},
      {"return x", "2:1", "only in a def"},
      {"for i in range(2) { output x }", "2:21", "top level"},
      {"for i in range(0) { t = x }\noutput t", "3:8", "never runs"},
      {"output x, x", "2:11", "already an output"},
      {"input x: f32\noutput x", "2:7", "already an input"},
      {"dim N = 1\ndim N = 2\noutput x", "3:5", "already declared"},
      {"input u: f33[3]\noutput u", "2:10", "unknown dtype"},
      {"a, b = x\noutput a", "2:1", "2 names are bound to 1 value"},
      {"y = relu(x)", "2:1", "no output"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void arguments(void **state) {
  static const Mistake mistakes[] = {
      {"output y = layernorm(x, esp=1e-5)", "2:25", "did you mean 'eps'"},
      {"output y = sum(x, 0, dim=1)", "2:22", "given twice"},
      {"output y = reshape(x)", "2:12", "lacks its argument 'shape'"},
      {"output y = max(x, 0)", "2:12", "maximum(x, 0) to compare, or max(x, axis=0)"},
      {"output y = var(x, dim=-1)", "2:12", "correction=1"},
      {"output y = clamp(x)", "2:12", "min, max or both"},
      {"output y = sum(x, axis=2)", "2:12", "axis 2 is out of range"},
      {"output y = sum(x, [1, -1])", "2:12", "listed twice"},
      {"output y = sum(x, 0, keepdims=2)", "2:12", "true or false"},
      {"output y = argmax(x, [0])", "2:12", "one integer"},
      {"output y = dropout(x, 2, 0)", "2:12", "between 0 and 1"},
      {"output y = rand([2], 0.5)", "2:12", "seed"},
      {"output y = groupnorm(x, 3)", "2:12", "8 channels do not divide into 3 groups"},
      {"dim N = 5 / 2\noutput x", "2:11", "'//' divides integers"},
      {"const c = x\noutput x", "2:11", "must be a number"},
      {"input u: f32 ~ uniform(3, 1)\noutput u", "2:16", "above high"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void dtypes(void **state) {
  static const Mistake mistakes[] = {
      {"output y = f8e4m3(x) * 2", "2:22", "f32(x)"},
      {"output y = softmax(f8e5m2(x))", "2:12", "storage type"},
      {"output y = -(x > 0)", "2:12", "'~'"},
      {"output y = where(x, 1, 2)", "2:12", "must be bool"},
      {"output y = i32(x) ** -1", "2:19", "negative powers"},
      {"output y = clamp(u8(x), 0, 300)", "2:12", "does not fit in u8"},
      {"output y = take(x, x)", "2:12", "must hold integers"},
      {"output y = take(u8(x), 0, fill=-1)", "2:12", "does not fit"},
      {"output y = x @ f16(transpose(x))", "2:14", "dtypes differ"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void shapes(void **state) {
  static const Mistake mistakes[] = {
      {"output y = x + x[0, :5]", "2:14", "[4, 8] with [5]"},
      {"output y = x - mean(x, axis=-1)", "2:14", "keepdims=true"},
      {"output y = rmsnorm(x, x[:, 0])", "2:12", "rmsnorm: the weight must have shape [8]"},
      {"output y = reshape(x, [5, 7])", "2:12", "has 32 elements"},
      {"output y = reshape(x, [5, -1])", "2:12", "do not divide by 5"},
      {"output y = reshape(x, [-1, -1])", "2:12", "only one"},
      {"output y = broadcast(x, [8, 8])", "2:12", "cannot stretch"},
      {"output y = permute(x, [0])", "2:12", "all 2 axes"},
      {"output y = concat([x, x[:, 1:]])", "2:12", "f32[4, 8] and f32[4, 7]"},
      {"output y = stack(x)", "2:12", "a list of tensors"},
      {"output y = x @ x", "2:14", "transpose the right side"},
      {"output y = x[4]", "2:13", "index 4 is out of range"},
      {"output y = x[0, 0, 0]", "2:13", "too many subscripts"},
      {"output y = x[::0]", "2:13", "step cannot be 0"},
      {"output y = x[x > 0]", "2:13", "where(mask, x, 0)"},
      {"output y = x[x]", "2:13", "must hold integers"},
      {"output y = x[iota(2), iota(2)]", "2:13", "take_along("},
      {"output y = x[0, iota(2)]", "2:13", "x[0][index]"},
      {"output y = take(x, 0, axis=2)", "2:12", "axis 2 is out of range"},
      {"output y, z = split(x, [3, 4], 1)", "2:15", "add up to 7"},
      {"output y, z = split(x, 2)", "2:15", "torch.split for parts of that size"},
      {"output y, z = chunk(x, 0)", "2:15", "must be positive"},
      {"output y = chunk(x[:0], 2**40)[0]", "2:1", "20,000,000 steps"},
      {"output y = flatten(x, 1, 0)", "2:12", "comes after the end"},
      {"output y = unsqueeze(x, 3)", "2:12", "axis 3 is out of range"},
      {"output y = pad(x, -5, -5)", "2:12", "no part of length -2"},
      {"output y = pad(x, 1, 1, value=x)", "2:12", "a number or a rank-0 tensor"},
      {"output y = roll(x, 0.5, 0)", "2:12", "must be an integer"},
      {"output y = tril(x[0])", "2:12", "rows and columns"},
      {"output y = one_hot(x, 3)", "2:12", "must hold integers"},
      {"output y = repeat_interleave(x, -1, 0)", "2:12", "negative"},
      {"output y = zeros([-1])", "2:12", "negative"},
      {"output y = take_along(x, iota(4))", "2:12", "index[:, None]"},
      {"output y = cross_entropy(x, iota(8))", "2:12", "shape [4]"},
      {"output y = max(x[:, :0], axis=1)", "2:12", "empty"},
      {"input u: f32[4, -8]\noutput u", "2:17", "negative"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void attention(void **state) {
  static const Mistake mistakes[] = {
      {"output y = attention(x[0], x, x)", "2:12", "each need a length and a width"},
      {"output y = attention(x, x, bf16(x))", "2:12", "one float dtype"},
      {"i = i32(x)\noutput y = attention(i, i, i)", "3:12", "one float dtype"},
      {"output y = attention(x, x.T, x.T)", "2:12", "the same width"},
      {"output y = attention(x, x, x[1:])", "2:12", "differ only in their last axis"},
      {"h = x[:, None]\noutput y = attention(h, h[1:], h[1:])", "3:12",
       "4 heads of q do not divide among the 3"},
      {"h = x[:, None]\noutput y = attention(h[2:], h, h)", "3:12",
       "2 heads of q do not divide among the 4"},
      {"h = x[:, None]\noutput y = attention(h, h[4:], h[4:])", "3:12", "among the 0"},
      {"b = x[:, None, None]\noutput y = attention(b, b[2:], b[2:])", "3:12", "before the heads"},
      {"output y = attention(x, x, x, x > 0)", "2:12", "causal must be true or false"},
      {"output y = attention(x, x, x, scale=x[0])", "2:12", "rank-0"},
      {"output y = attention(x, x, x, mask=x @ x.T)", "2:12", "to add a bias"},
      {"output y = attention(x, x, x, mask=x > 0)", "2:12", "broadcast to the scores, [4, 4]"},
      {"output y = attention(x, x, x, mask=x[:, None, :4] > 0)", "2:12", "broadcast to the scores"},
      {"output y = F.scaled_dot_product_attention(x, x, x, dropout_p=0.1)", "2:14", "need a seed"},
      {"output y = F.scaled_dot_product_attention(x, x, x, true, is_causal=true)", "2:14",
       "not both"},
      {"output y = F.scaled_dot_product_attention(x, x, x, iota(4))", "2:14", "must be bool, f32"},
      {"h = x[:, None]\noutput y = F.scaled_dot_product_attention(h, h[2:], h[2:])", "3:14",
       "enable_gqa=True"},
      {"output y = scaled_dot_product_attention(x, x, x)", "2:12", "attention(q, k, v"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void dynamic_dims(void **state) {
  static const Mistake mistakes[] = {
      {"dynamic dim B = 4\nfor i in range(B) { x = x + 1 }\noutput x", "3:16",
       "known at compile time"},
      {"dynamic dim B = 4\noutput y = x + iota(B)[:, None]", "3:14", "matches only itself"},
      {"dynamic dim B = 4\noutput y = iota(B)[6]", "3:19", "when B = 4"},
      {"dynamic dim B = 4\noutput y = reshape(iota(B), [2, 2])", "3:12", "has B elements"},
      {"dynamic dim B = 4\noutput y = iota(maximum(B, 1))", "3:12", "only with + - * //"},
      {"dynamic dim B = 4\noutput y = squeeze(iota(B))", "3:12", "depends on a dynamic dim"},
      {"dynamic dim B = 4\noutput y, z = iota(B).split(2)", "3:23", "number of parts depends"},
      {"dynamic dim B = -1\noutput x", "2:17", "negative"},
  };
  check(*state, mistakes, COUNT_OF(mistakes));
}

static void several_errors_come_in_order_without_cascades(void **state) {
  Elaborated result = after_input(*state, "a = x + q\nb = x +* 2\nc = x + x[0, :3]\n"
                                          "d = a + b + c\noutput e = relu(d)");
  assert_int_equal(result.diagnostics.errors, 3);
  for (int i = 0; i < 3; i++)
    assert_int_equal(span_line(result.diagnostics.list.items[i].span), 2 + i);
}

static void an_error_in_a_function_points_at_its_calls(void **state) {
  Elaborated result = after_input(
      *state, "def f(a) = a + a[:3]\ndef g(a) = f(a)\noutput y = g(x)\noutput z = g(x)");
  assert_int_equal(result.diagnostics.errors, 1);
  assert_mentions(result.messages, "t.ex:2:14: error");
  assert_mentions(result.messages, "t.ex:3:12: note: in this call to 'f'");
  assert_mentions(result.messages, "t.ex:4:12: note: in this call to 'g'");
}

static void errors_stop_at_twenty(void **state) {
  Text text = {.arena = *state};
  for (int i = 0; i < 50; i++) text_put(&text, "a = ?\n");
  Elaborated result = after_input(*state, text_string(&text));
  assert_int_equal(result.diagnostics.errors, 20);
  assert_mentions(result.messages, "stopped after 20 errors");
}

static void warnings(void **state) {
  Elaborated result = after_input(
      *state, "input u, _spare: f32\nt = x\nt = u8(x) < 300\noutput t, z = t, x * 10**20");
  assert_non_null(result.graph);
  assert_int_equal(result.diagnostics.list.count, 4);
  assert_mentions(result.messages, "t.ex:2:7: warning: the input 'u' is never used");
  assert_mentions(result.messages, "t.ex:3:1: warning: this value of 't' is never used");
  assert_mentions(result.messages, "300 does not fit in u8, and wraps to 44");
  assert_mentions(result.messages, "overflowed 64 bits");
}

static void a_source_that_is_newer_than_y_is_suspect(void **state) {
  const char *suspects[] = {"x = x + 1; output g = grad(y, x)", "output g = grad(y, x[0])",
                            "output g, h = grad(y, [x, -x])"};
  for (int i = 0; i < COUNT_OF(suspects); i++) {
    const char *program = arena_format(*state, "y = sum(x); %s", suspects[i]);
    assert_mentions(after_input(*state, program).messages, "x is made after y");
  }
  const char *sound = "y = sum(x); output g, h = grad([y, sum(y * y)], [x, y])";
  assert_string_equal(after_input(*state, sound).messages, "");
}

static void a_caret_between_integers_may_be_a_power(void **state) {
  const char *suspects[] = {"2^10", "10 ^ -6", "i32(x)^2"};
  for (int i = 0; i < COUNT_OF(suspects); i++) {
    const char *program = arena_format(*state, "output y = x * (%s)", suspects[i]);
    assert_mentions(after_input(*state, program).messages, "warning: '^' is exclusive or");
  }
  assert_string_equal(after_input(*state, "output y = i32(x) >> 10 ^ 0x2 ^ 12 ^ 255").messages, "");
}

static void a_loop_may_use_a_binding_on_its_next_turn(void **state) {
  Elaborated result = after_input(
      *state, "step, y = 1, 0\nfor i in range(3) { y = x + step; step = step * 2 }\noutput y");
  assert_string_equal(result.messages, "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(habits_from_other_languages),
      ARENA_TEST(pasted_lines),
      ARENA_TEST(syntax),
      ARENA_TEST(names),
      ARENA_TEST(arguments),
      ARENA_TEST(dtypes),
      ARENA_TEST(shapes),
      ARENA_TEST(attention),
      ARENA_TEST(dynamic_dims),
      ARENA_TEST(several_errors_come_in_order_without_cascades),
      ARENA_TEST(an_error_in_a_function_points_at_its_calls),
      ARENA_TEST(errors_stop_at_twenty),
      ARENA_TEST(warnings),
      ARENA_TEST(a_source_that_is_newer_than_y_is_suspect),
      ARENA_TEST(a_caret_between_integers_may_be_a_power),
      ARENA_TEST(a_loop_may_use_a_binding_on_its_next_turn),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
