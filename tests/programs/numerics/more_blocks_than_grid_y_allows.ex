input x: f32[70000, 3]
input wide: u8[2, 4200000]
output rows = sum(x, axis=-1)
output tall = transpose(wide, 0, 1) + 1
