// What a random statement may be. A recipe is an expression with holes:
//
//   $x  the operand       $f  it, as a float     $i  it, as an integer    $b  it, as a bool
//   $y  a partner that broadcasts with it        $z  another
//   $a  an axis           $A  a list of axes     $n  the size of axis $a  $S  the operand's shape
//   $:  a subscript that reaches axis $a         $P  a permutation        $k  a divisor of $n
//   $B  the shape with axis $a split into blocks of $k                    $c  a number
//   $T  a dtype           $R  a seed             $w  a vector as long as the last axis
//   $g  a vector as long as axis 1               $m  a matrix to multiply by
//   $I  indices into axis 0                      $J  indices along axis $a
//   $t  a class for each row                     $o  the sign for "or"
//   $u  an input with the last two axes swapped  $K  a few indices into axis $a
//   {one|other}  a choice
#ifndef FUSEC_TESTS_RANDOM_RECIPES_H
#define FUSEC_TESTS_RANDOM_RECIPES_H

typedef struct {
  int weight;
  const char *text;
} Recipe;

static const Recipe recipes[] = {
    // Elementwise.
    {24, "$x {+|-|*} $y"},
    {6, "$x {+|-|*|/|//|%} $c"},
    {3, "$c {-|/|**} $x"},
    {4, "$x {/|/|//|%} $y"},
    {3, "$f * $y + $z"},
    {4, "{maximum|minimum|max|min}($x, $y)"},
    {5, "{-|+|abs|sign|floor|ceil|round|trunc|square|reciprocal|relu}($x)"},
    {5, "{exp|exp2|expm1|sin|cos|tanh|erf|sigmoid}($x)"},
    {3, "{sqrt|rsqrt|log|log2|log1p}({abs($f) + 0.5|abs($f)|$x})"},
    {4, "{gelu|gelu_tanh|silu|softplus|mish|hardswish|leaky_relu|elu}($x)"},
    {3, "{tan|atan|sinh|cosh|asinh|erfc|isfinite|nan_to_num}($x)"},
    {2, "{asin(sin($f))|acos($f / 4)|atanh($f / 8)|acosh(1 + abs($f))|log10(abs($x))}"},
    {3, "{atan2|hypot|copysign|fmod|logaddexp}($x, {$y|$y|$c})"},
    {2, "{logsigmoid($x)|hardsigmoid($x)|relu6($x)|selu($x)|lerp($x, $y, 0.25)|lerp($f, $y, $z)}"},
    {2, "{bitcast(f32($x), i32)|bitcast(bf16($x), i16)|bitcast(f8e4m3($x), i8)}"},
    {1, "{bitcast(i16($i), f16)|bitcast(u8($i), f8e5m2)|bitcast(bitcast(f64($x), i64), f64)}"},
    {2, "{to_fp4($x)|from_fp4($i)|from_fp4(to_fp4($f))}"},
    {1, "{to_fp4|u8}(softmax($f) * 8)[..., 0::2] + u8($x)[..., 1::2]"},
    {1, "{leaky_relu($x, slope=0.2)|elu($x, 0.5)|clip($x, max=$y)}"},
    {2, "{$x ** 2|$x ** 3|$f ** -1|abs($f) ** 0.5|pow(abs($x), $y)|$x ** $y}"},
    {2, "clamp($x, {-1, 2|min=$y|max=$c|$y, $z})"},
    {3, "$x {<|<=|>|>=|==|!=} {$y|$c}"},
    {4, "where({$b|$x > $z|isnan($f)|isinf($f)}, {$x|$y}, {$y|$c})"},
    {2, "where(iota(size($x, -1)) {<|>=} {3|size($x, -1) // 2}, $f, {-inf|-inf|0|0|nan})"},
    {3, "$i {&|$o|^|<<|>>|//|%|*} {3|15|i32($y)|u8($y)}"},
    {2, "{~$b|~$i|$b & bool($y)|$b $o bool($y)|$b ^ bool($y)}"},
    {8, "{$T|$T|$T|Narrow}($x)"},
    {2, "$x {+|*|/} {$n|iota(size($x, -1))}"},
    // Reductions.
    {10, "{sum|sum|mean|max|min}($x, axis=$a, keepdims={true|false})"},
    {6, "{sum|sum|mean|max|amin|var|std|logsumexp}($x, axis=$A, keepdims={true|false})"},
    {3, "sum({$i|f64($x)}, axis=$A, keepdims={true|false})"},
    {2, "{sum|mean|max|min|var|argmax|logsumexp}($x)"},
    {4, "{argmax|argmin}($x, axis=$a, keepdims={true|false})"},
    {2, "{any($f > 2|all($f < 2|any($b|all($b}, axis=$A, keepdims={true|false})"},
    {2, "prod({1 + f32($x) / 1024|$i * 2 + 1|$x}, axis=$A, keepdims={true|false})"},
    {2, "var($x, axis=$A, keepdims={true|false}, correction={0|1})"},
    {8, "$x {-|+|*} {sum|mean|max|min}({$x|$x * $y}, axis={$a|$A}, keepdims=true)"},
    {3, "sum($x * $y, axis=$a, keepdims=true) {+|*} max($x, axis=$a, keepdims=true)"},
    // Norms, from the library and spelled out.
    {5, "{softmax|log_softmax|logsumexp}($x, axis=$a)"},
    {5, "{layernorm($x)|layernorm($x, $w, $w)|rmsnorm($x)|rmsnorm($x, $w)}"},
    {1, "{layer_norm($x, bias=$w|rms_norm($x|group_norm($x, 1}, eps=quarter)"},
    {2, "groupnorm($x, {1|2|4}{|, $g|, $g, $g})"},
    {2, "cross_entropy($x, $t{|, ignore_index=1})"},
    {3, "spelled_{softmax|layernorm}($f, $a)"},
    {2, "$f * rsqrt(mean($f * $f, axis=$A, keepdims=true) + 1e-3)"},
    // Blocks of a row, and rows with columns.
    {5, "reshape({block_scaled|block_centred}(reshape($f, $B), $a + 1), $S)"},
    {3, "{max|sum|argmin}(reshape({$x|rmsnorm($x)}, $B), axis=$a + 1)"},
    {8, "{sum|sum|max}($x * {mean|max}($x, axis=-1, keepdims=true), axis=0, keepdims=true)"},
    // Scans and windows.
    {6, "{cumsum|cumsum|cummax|cummin|logcumsumexp}($x, $a, reverse={false|false|true})"},
    {1, "cumprod({1 + f32($x) / 1024|$i * 2 + 1}, $a, reverse={false|true})"},
    {3, "linear_scan({0.9|sigmoid($f)|tanh($y)}, {$f|$f * $y}, $a, reverse={false|true})"},
    {2, "{cumsum(softmax($f, $a), $a)|softmax(cumsum($f, $a), $a)|sum(cummax($x, $a), $a)}"},
    {2, "windows($x, {1|2|3|$k}, $a, step={1|1|2|3})"},
    {3, "{sum|max|mean}(windows($x, {2|3|5|$k}, $a, step={1|1|2|$k}), axis=-1)"},
    {3, "{sum|max}(windows(pad({$f|exp($f)}, {1|2}, {0|1|3}, $a), 3, $a, {1|2|3}), axis=-1)"},
    // Selection.
    {4, "topk($x, {1|2|3|8|$k|$k}, $a)[{0|0|1}]"},
    {2, "{softmax|cumsum|sum}(topk({$f|$f * $y|softmax($f, $a)}, {2|5|$k}, $a)[0], $a)"},
    {2, "take_along($x + $y, topk($x, {1|4|$k}, $a)[1], $a)"},
    {1, "where($x < topk($x, {2|$k}, $a)[0][$:-1:], 0, $x)"},
    // Views.
    {6, "$x[$:{1:|:-1|::2|1::2|1::3|2::4|3:|4:|:$k|-$k:|:$n // 2|$n // 2:|5:3}]"},
    {4, "$x[$:{::-1|::-1|::-2|-2::-1|:0:-1|$k::-3|$n // 2::-1|:$n // 2:-1|3:5:-1}]"},
    {2, "{flip($x, $A)|$x + flip($x, $a)|flip($x[$:1:], $a)[$:::2]|roll($x, 1, $a)|roll($x, -$k, "
        "$a)}"},
    {2, "$x[$:{0|-1|1|None}]"},
    {2, "{$x[$:1:] - $x[$::-1]|$x[$:0::2] * $x[$:1::2]}"},
    {6, "{transpose($x)|permute($x, $P)|permute($x, $P)}"},
    {1, "{transpose($x, 0, $a)|cat([$x, $x], dim=$a)|sum($x, dim=$a, keepdim=True)}"},
    {5, "$x {+|*} transpose($u)"},
    {5, "reshape($x, {$B|$B|[-1]|[$n, -1]|[-1, $n]|[-1, $k]|[$k, -1]})"},
    {2, "reshape(permute($x, $P), $S)"},
    {2, "broadcast($x{[None]|[$::1]}, $S)"},
    {3, "pad($x, {1, 1|2, 0|0, $k|-1, 3}, $a{|, value=1})"},
    {2, "{chunk($x, 2, $a)[-1]|split($x, [1, $n - 1], $a)[1]|repeat_interleave($x, 2, $a)}"},
    {1, "{tril|triu}($x{|, 1|, -2})"},
    {1, "{flatten($x, $a)|squeeze(unsqueeze($x, $a), $a)|$x + ones_like($x)|one_hot($i & 3, 4)}"},
    {1, "$x[..., None] {+|*} iota({2|3|5})"},
    {5, "concat([{$x, $x + $y|$x[$::1], $x|-$x[$:$k:], $x[$::$k]|$x, $x[$::3] * 2, $x}], $a)"},
    {3, "stack([{$x, $x * $y|$x|$x, -$x, $x + 1}], {$a|-1})"},
    {1, "reshape(stack([u8($x) & 15, u8($x) >> 4], -1), [-1, 2 * size($x, -1)])"},
    // Gathers, scatters, random values and products.
    {4, "take($x, {$I|$I|$I - 2, fill=1|$I * 2, fill=0})"},
    {4, "take_along($x, {$J|$J|argmax($x, $a, true)}, $a)"},
    {3, "{take($x, $K, axis=$a)|$x[$:$K]|take($x, $K - 1, 2, $a)}"},
    {2, "take_along($x, {$J + 1|$i}, $a, fill=3)"},
    {3, "sum({max|sum}(take($x, {$I|$I * 2, fill=0}), axis=1), axis=0)"},
    {4, "put($x, $I, {$c|take($x, $I) * 2|take($x + $y, $I)}, add={false|true})"},
    {4,
     "put_along($x, $J, {$c|take_along($x * $y, $J, $a)|sum($x, $a, true)}, $a, add={false|true})"},
    {2, "put_along($x, {argmax($x, $a, true)|$i % $n|$i % 2 % $n}, {$c|max($x, axis=$a, "
        "keepdims=true)}, $a, add={false|true})"},
    {3, "put({$x|$x * $y|zeros_like($x)}, iota($n) * {0|1|7} // {1|3} % size($x, $a), {$x|$x * "
        "$y}, $a, add={false|true})"},
    {3, "dropout($x, {0.1|0.5}, $R)"},
    {2, "$x {+|*} rand({$S|[size($x, -1)]}, $R)"},
    {5,
     "{$f @ $m|matmul($f, $m)|$f @ $w|$w @ transpose($f)|$f @ transpose($f)|transpose($f) @ $f}"},
    {2, "attention($f, {$f, $f|-$f, $f[..., 1:]}{|, causal=true|, scale=quarter})"},
    {1, "attention({stack([$f, -$f], -3)|$f[..., None, -1:, :]}, $f[..., None, :, :], $f[..., "
        "None, :, :]{|, true|, mask=iota(size($x, -2)) % 3 != 1})"},
    {2, "{softmax($f)|softmax($f * $y)|exp($f - max($f, axis=-1, keepdims=true))|softmax(where($b, "
        "$f, -inf))} @ {$m|transpose($f)}"},
    {2, "{smoothed($f, $y)|swirled($f, $y)|swirled($f, $y, k=2)}"},
};

// What the recipes name, each on one line so that shrinking can drop it.
static const char *const definitions[] = {
    "const quarter = .25",
    "type Narrow = bfloat16",
    "def spelled_softmax(x, a) { e = exp(x - max(x, axis=a, keepdims=true)); "
    "return e / sum(e, a, true) }",
    "def spelled_layernorm(x, a) { d = x - mean(x, a, true); "
    "return d / sqrt(mean(d * d, a, true) + 1e-3) }",
    "def block_scaled(x, a) = x / (max(abs(x), axis=a, keepdims=true) + 1)",
    "def block_centred(x, a) = x - mean(x, a, true)",
    "def smoothed(x, y) { for i in range(2) { x = x * 0.5 + y * i }; return x }",
    "def butterfly(x, y) { return x + y, x - y }",
    "def swirled(x, y, k=1) { for i in range(k) { for j in range(2) { x, y = butterfly(x, y); "
    "x, y = y, x * quarter } }; return x + y }",
};

#endif
