# argmax gives the first extreme, or the first NaN, though equals lie in other lanes and threads.
# want at = 5, 70
# given peak = 9, nan
input peak: f32[2, 1]
i = iota(1030)
x = where((i == 70) | (i == 512) | (i == 1029), peak, where(i == 5, 9, 0))
output at = argmax(x, axis=-1)
