# A pixel detector: two bits choose the gain, and each row loses its common mode.
input raw: i16[40, 512, 1024] ~ uniform(0, 32768)
input pedestal, gain: f32[2, 512, 1024] ~ uniform(1, 100)
high = (raw >> 14) > 0
signal = (f32(raw & 16383) - where(high, pedestal[1], pedestal[0])) / where(high, gain[1], gain[0])
output energy = signal - mean(signal, axis=-1, keepdims=true)
