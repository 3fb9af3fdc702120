# Direct preference optimisation, from each token's log probability under two models.
input policy, reference: f32[2, 1024, 2048] ~ uniform(-4, 0)
input is_answer: bool[2, 1024, 2048]
reward = 0.1 * sum(where(is_answer, policy - reference, 0), axis=-1)
output margin = reward[0] - reward[1]
output loss = mean(softplus(-margin))
