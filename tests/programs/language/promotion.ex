input h: f16[6]
input b: bf16[6]
input i: i32[6] ~ uniform(1, 50)
input u: u8[6]
input s: i8[6]
input flag: bool[6]
input scalar: f32
output p1, p2, p3, p4, p5, p6 = h + b, b * 2.5, i * 2.5, i / i, u * i + s, h * i
output p7, p8, p9, p10, p11 = b * scalar, flag * h, sum(flag), sum(u), sqrt(i)
