# A duelling Q-network's double-Q target, over 18 actions.
input online, advantage: f32[500000, 18]
input value, reward: f32[500000, 1]
input done: bool[500000, 1]
q = value + advantage - mean(advantage, axis=1, keepdims=true)
best = take_along(q, argmax(online, axis=1, keepdims=true), 1)
output target = reward + 0.99 * best * (1 - f32(done))
