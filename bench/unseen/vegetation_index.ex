# Remote sensing: a season's greenest cloud-free pixel.
input red, infrared: i32[12, 1000, 1000] ~ uniform(100, 10000)
input cloudy: bool[12, 1000, 1000]
index = f32(infrared - red) / f32(infrared + red)
output greenest = max(where(cloudy, -1.0, index), axis=0)
output clear_days = sum(1 - f32(cloudy), axis=0)
