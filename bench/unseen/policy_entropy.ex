# Reinforcement learning: the entropy over 18 actions, of which some are illegal.
input logits: f32[500000, 18]
input is_illegal: bool[500000, 18]
scores = log_softmax(where(is_illegal, -1e8, logits))
output entropy = -sum(where(is_illegal, 0, exp(scores) * scores), axis=-1)
