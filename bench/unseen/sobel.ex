# Edge strength of grey images.
input image: u8[12, 1080, 1920] ~ uniform(0, 256)
x = f32(image)
down = x[:, :-2] + 2 * x[:, 1:-1] + x[:, 2:]
across = x[:, :, :-2] + 2 * x[:, :, 1:-1] + x[:, :, 2:]
gx = down[:, :, 2:] - down[:, :, :-2]
gy = across[:, 2:] - across[:, :-2]
output edges = u8(minimum(sqrt(gx * gx + gy * gy), 255.0))
