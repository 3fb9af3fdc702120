# Where memory runs along an axis of a few elements, a CPU unrolls it and moves them together.
# sizes: N=3 S=34 C=3; N=2 S=32 C=2 T=bf16; N=1 S=22 C=4 T=f16
dim N = 8
dim S = 224
dim C = 3
type T = f32
input image: u8[N, S, S, C] ~ uniform(0, 256)
input centre: T[C]
input x, z: T[N, S, S, C]
input w: T[N, S, 4 * S]
output planes = permute(T(image) - centre, [0, 3, 1, 2])
output unit = x * rsqrt(sum(x * x, axis=-1, keepdims=true))
output totals = sum(z, axis=[0, 1, 2])
output best = argmax(z * centre, axis=-1)
output pooled = max(reshape(w, [N, S // 2, 2, 2 * S, 2]), axis=[2, 4])
