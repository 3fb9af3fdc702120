# A speech model's quantiser: a relaxed choice among 320 codes, and how often each is used.
input logits: f32[12000, 2, 320]
input u: f32[12000, 2, 320] ~ uniform(0.001, 0.999)
output choice = softmax((logits - log(-log(u))) / 2)
output usage = mean(softmax(logits), axis=0)
