# Dense detection: the sigmoid focal loss of each anchor over 80 classes.
input logits: f32[160000, 80]
input label: i64[160000] ~ uniform(0, 80)
hit = label[:, None] == iota(80)
margin = where(hit, logits, -logits)
miss = sigmoid(-margin)
output loss = sum(where(hit, 0.25, 0.75) * miss * miss * softplus(-margin), axis=-1)
