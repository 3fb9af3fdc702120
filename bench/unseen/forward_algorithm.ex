# One step of a conditional random field's forward pass, over 17 tags.
input alpha, emission: f32[50000, 17]
input transition: f32[17, 17]
output next = logsumexp(alpha[:, :, None] + transition, axis=1) + emission
