# Leaky integrate-and-fire neurons, with a refractory period and each one's firing rate.
input potential, current: f32[512, 12000]
input resting: u8[512, 12000] ~ uniform(0, 3)
charged = where(resting == 0, 0.9 * potential + current, potential)
output spike = charged >= 1
output potential_next = where(spike, 0, charged)
output resting_next = where(spike, 5, maximum(resting, 1) - 1)
output rate = mean(f32(spike), axis=0)
