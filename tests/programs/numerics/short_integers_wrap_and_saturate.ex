# sizes: N=4; N=1028
# given s = 32767, -32768, -1, 300
# given b = 255, 1, 0, 200
# given x = 1e9, -1e9, nan, -2.9
# want next = -32768, -32767, 0, 301
# want squared = 1, 0, 1, 24464
# want mixed = -32514, -32767, -1, 500
# want halved = 16383, -16384, -1, 150
# want saturated = 32767, -32768, 0, -2
# want low = 255, 0, 255, 44
# want real = 32767, -32768, -1, 300
# want least = -32768
dim N = 4
input s: i16[N]
input b: u8[N]
input x: f32[N]
output next, squared, mixed, halved = s + 1, s * s, s + b, s >> 1
output saturated, low, real, least = int16(x), u8(s), f32(s), min(s)
