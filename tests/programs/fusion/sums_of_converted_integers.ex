# These are added as integers, but for those that a float would round, or whose zeros have a sign.
# sizes: T=f32; T=f64; T=bf16
# given level = 0, 1
# given sample = 32767
# given count = 1000000001
# want rounded = 0, 0
# want large = 0, 0
# want signed = -0.0, -3
# want fraction = 0, 2.5
type T = f32
input image: u8[5, 45] ~ uniform(0, 256)
input level: i8[2]
input sample: i16[2]
input count: i32[2]
x = T(image)
output blurred = x[:, :-2] + 6 * x[:, 1:-1] * 2 - x[:, 2:]
output wrapped = T(image + image) - T(i8(image))
output rounded = f32(sample) * 4099 + f32(level) - f32(sample) * 4099
output large = f32(count) + f32(level) - f32(count)
output signed = T(level) * -2 - T(level)
output fraction = T(level) * 1.5 + T(level)
