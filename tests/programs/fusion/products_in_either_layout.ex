# sizes: B=3 N=70 K=100; B=12 N=200 K=67
dim B = 4
dim N = 4096
dim K = 4096
input x: bf16[B, K]
input gate, up: bf16[N, K]
input other: bf16[K, N]
output gated = silu(x @ transpose(gate)) * (x @ transpose(up))
output best = argmax(f32(x) @ f32(other), -1)
output tall = gate @ transpose(x)
