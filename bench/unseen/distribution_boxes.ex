# YOLOv8's head: each side of a box is the mean of a softmax over 16 bins.
input bins: f32[24, 4, 16, 8400]
input anchor: f32[2, 8400] ~ uniform(0, 80)
side = sum(softmax(bins, axis=2) * f32(iota(16))[:, None], axis=2)
output boxes = concat([anchor - side[:, :2], anchor + side[:, 2:]], 1) * 8
