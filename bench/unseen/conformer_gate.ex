# A speech encoder's gated linear unit, with padded frames zeroed.
input x: f16[32, 1024, 750]
input is_real: bool[32, 1, 750]
output y = x[:, :512] * sigmoid(x[:, 512:]) * f16(is_real)
