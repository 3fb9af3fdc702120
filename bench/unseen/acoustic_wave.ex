# Seismic modelling: a leapfrog step, of fourth order in space.
input u: f32[204, 204, 204]
input earlier, speed: f32[200, 200, 200]
here = u[2:-2, 2:-2, 2:-2]
near = u[1:-3, 2:-2, 2:-2] + u[3:-1, 2:-2, 2:-2] + u[2:-2, 1:-3, 2:-2] + u[2:-2, 3:-1, 2:-2] + u[2:-2, 2:-2, 1:-3] + u[2:-2, 2:-2, 3:-1]
far = u[:-4, 2:-2, 2:-2] + u[4:, 2:-2, 2:-2] + u[2:-2, :-4, 2:-2] + u[2:-2, 4:, 2:-2] + u[2:-2, 2:-2, :-4] + u[2:-2, 2:-2, 4:]
output later = 2 * here - earlier + 0.01 * speed * speed * (1.3333 * near - 0.0833 * far - 7.5 * here)
