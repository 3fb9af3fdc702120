dim N = 12
dim HALF = N // 2
const gain = 1.5
input x: f32[3, N]
def scaled(a, by=gain) = a * by
def moments(a) {
  mean = mean(a, dim=-1, keepdim=True)
  return mean, mean(square(a - mean), axis=-1, keepdims=true)
}
mu, var = moments(
  x
)
x = scaled(x - mu); x = scaled(x, by=rsqrt(var))
output x
output left = x[:, :HALF] / size(x, -1)
