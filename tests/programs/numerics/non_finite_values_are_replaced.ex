# given x = nan, inf, -inf, -0.0
# want finite = 0, 0, 0, 1
# want single = 0, 3.4028234663852886e38, -3.4028234663852886e38, -0.0
# want double = 0, 1.7976931348623157e308, -1.7976931348623157e308, -0.0
# want half = 0, 65504, -65504, -0.0
# want brain = 0, 3.3895313892515355e38, -3.3895313892515355e38, -0.0
# want whole = 0, 127, -128, 0
input x: f32[4]
output finite, single, double = isfinite(x), nan_to_num(x), nan_to_num(f64(x))
output half, brain, whole = nan_to_num(f16(x)), nan_to_num(bf16(x)), nan_to_num(i8(x))
