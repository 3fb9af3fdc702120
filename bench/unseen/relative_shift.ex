# A conformer's attention: scores of relative positions are skewed into place and added.
input content: f32[64, 300, 300]
input relative: f32[64, 300, 599]
skewed = reshape(reshape(pad(relative, 1, 0), [64, 600, 300])[:, 1:], [64, 300, 599])[:, :, :300]
output p = softmax((content + skewed) * 0.125)
