# Four residual streams are mixed for each token, and take in a layer's output.
input streams: bf16[2048, 1, 4, 2048]
input mixing: f32[2048, 4, 4, 1]
input share: f32[2048, 4, 1]
input layer: bf16[2048, 1, 2048]
output y = bf16(sum(softmax(mixing, axis=2) * f32(streams), axis=2) + 2 * sigmoid(share) * f32(layer))
