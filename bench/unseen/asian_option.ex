# Finance: simulated price paths, and each one's average for an Asian option.
input shock: f64[20000, 252]
path = 100 * exp(cumsum(0.0002 + 0.0126 * shock, -1))
output payoff = maximum(mean(path, axis=-1) - 100, 0)
output peak = max(path, axis=-1)
