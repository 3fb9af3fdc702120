# given a = 256
# given b = 0.5
# given x = 1.001953125, 70000
# want lost = 0
# want through_bf16 = 1, 70144
# want through_f16 = 1.001953125, inf
input a, b: bf16[4]
input x: f32[2]
output lost = (a + b) - a
output through_bf16 = f32(bf16(x))
output through_f16 = f32(f16(x))
