# Only the new rows move, and the norm that makes the keys joins their put.
# kernels: 1
# traffic: 1.01
# sizes: B=2 S=17; B=1 S=1 T=f32
dim B = 32
dim S = 8192
type T = bf16
input keys, values: T[B, 8, S, 128]
input key, value: T[B, 8, 1, 128]
input position: i64[B] ~ uniform(0, S)
at = broadcast(position[:, None, None, None], key.shape)
output keys = put_along(keys, at, rmsnorm(key), axis=2)
output values = put_along(values, at, value, axis=2)
