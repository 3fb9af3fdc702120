# Classifier-free guidance of a video's latents, rescaled to the guided branch's deviation.
input plain, guided: f16[4, 16, 21, 60, 104]
mixed = f32(plain) + 7.5 * (f32(guided) - f32(plain))
wanted = sqrt(var(f32(guided), axis=[1, 2, 3, 4], keepdims=true))
found = sqrt(var(mixed, axis=[1, 2, 3, 4], keepdims=true))
output noise = f16(0.7 * mixed * (wanted / found) + 0.3 * mixed)
