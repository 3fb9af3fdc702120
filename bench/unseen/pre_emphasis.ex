# A speech front end: frames of 400 samples, less their mean, emphasised and windowed.
input audio: f32[24, 160000]
input window: f32[400]
frames = windows(audio, 400, step=160)
centred = frames - mean(frames, axis=-1, keepdims=true)
output y = (centred - 0.97 * concat([centred[:, :, :1], centred[:, :, :-1]], -1)) * window
