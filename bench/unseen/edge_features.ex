# An equivariant graph network's message input: both ends' features, and their squared distance.
input h: f32[20000, 32]
input position: f32[20000, 3]
input source, target: i64[200000] ~ uniform(0, 20000)
offset = take(position, source) - take(position, target)
output message = concat([take(h, source), take(h, target), sum(offset * offset, axis=-1, keepdims=true)], -1)
