# One forward step of the linear shallow-water equations, on a staggered grid.
input h: f64[1500, 1500]
input u: f64[1501, 1500]
input v: f64[1500, 1501]
output u_next = pad(u[1:-1] - 0.05 * (h[1:] - h[:-1]), 1, 1, 0)
output v_next = pad(v[:, 1:-1] - 0.05 * (h[:, 1:] - h[:, :-1]), 1, 1, 1)
output h_next = h - 0.5 * (u_next[1:] - u_next[:-1] + v_next[:, 1:] - v_next[:, :-1])
