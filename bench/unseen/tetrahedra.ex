# A finite element mesh's cell volumes.
input nodes: f64[200000, 3]
input cells: i64[1000000, 4] ~ uniform(0, 200000)
corners = take(nodes, cells)
a = corners[:, 1] - corners[:, 0]
b = corners[:, 2] - corners[:, 0]
c = corners[:, 3] - corners[:, 0]
x = a[:, 0] * (b[:, 1] * c[:, 2] - b[:, 2] * c[:, 1])
y = a[:, 1] * (b[:, 2] * c[:, 0] - b[:, 0] * c[:, 2])
z = a[:, 2] * (b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0])
output volume = abs(x + y + z) / 6
