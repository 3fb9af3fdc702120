# A finite-difference time-domain update of two magnetic field components.
input ex, ey, ez: f32[161, 161, 161]
input hx, hy: f32[160, 160, 160]
def across(e) = e[:-1, 1:, :-1] - e[:-1, :-1, :-1]
def along(e) = e[:-1, :-1, 1:] - e[:-1, :-1, :-1]
output hx_next = hx - 0.5 * (across(ez) - along(ey))
output hy_next = hy - 0.5 * (along(ex) - (ez[1:, :-1, :-1] - ez[:-1, :-1, :-1]))
