# A CPU cuts a long chain into legs, which hand on floats, doubles and masks. An output that
# replaces its input must wait until no leg reads that input.
# sizes: R=5 N=1000; R=3 N=2051 T=bf16
dim R = 1024
dim N = 4096
type T = f32
input x: T[R, N]
input seed: i64
gate = sigmoid(x)
large = gate > 0.5
chain = tanh(dropout(erf(gate), 0.25, seed))
wide = exp(f64(chain))
output y = where(large, T(sqrt(wide)), x)
output total = sum(sigmoid(chain * x), axis=-1)
output x = gate
