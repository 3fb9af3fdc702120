# Generalised advantage estimation: a recurrence that runs backwards in time, for each environment.
dim T = 2048
dim E = 4096

input reward, value, next_value: f32[T, E]
input done: bool[T, E]

going = 1 - f32(done)
delta = reward + 0.99 * next_value * going - value
output advantage = linear_scan(0.99 * 0.95 * going, delta, axis=0, reverse=true)
output returns = advantage + value
