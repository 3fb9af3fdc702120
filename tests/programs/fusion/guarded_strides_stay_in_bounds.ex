# Lanes lie across the rows, so a pad's test is the same for them all. It must guard every vector
# of a strided or a reversed load.
input x: f32[100, 3]
input z: f32[5, 100]
input w: f32[2, 96]
output y = cummin(pad(x, 1, 1, 1, value=1), 1, reverse=true) + transpose(z)
output turned = pad(flip(w, 1), 2, 2, 0) * 2
