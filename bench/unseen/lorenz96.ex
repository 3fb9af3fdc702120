# The tendency of the Lorenz 96 model, for an ensemble, with an Euler step.
input x: f64[150000, 40]
def rolled(x, k) = concat([x[:, k:], x[:, :k]], -1)
output x_next = x + 0.01 * ((rolled(x, 1) - rolled(x, -2)) * rolled(x, -1) - x + 8)
