// Philox4x32-10 (Salmon and others, 2011).

// The elements from 4 * block to 4 * block + 3.
DEVICE void random_block(long long seed, int call, long long block, float out[4]) {
  unsigned a = (unsigned)block, b = (unsigned)(block >> 32), c = call, d = 0;
  unsigned low_key = (unsigned)seed, high_key = (unsigned)(seed >> 32);
#pragma unroll
  for (int i = 0; i < 10; i++) {
    unsigned long long first = a * 0xd2511f53ull, second = c * 0xcd9e8d57ull;
    a = (unsigned)(second >> 32) ^ b ^ low_key, b = (unsigned)second;
    c = (unsigned)(first >> 32) ^ d ^ high_key, d = (unsigned)first;
    low_key += 0x9e3779b9, high_key += 0xbb67ae85;
  }
  const unsigned words[4] = {a, b, c, d};
#pragma unroll
  for (int i = 0; i < 4; i++) out[i] = (float)(words[i] >> 8) * (1.0f / 16777216);
}

// Any element. It costs a whole block. Selecting, unlike indexing, keeps the block in registers.
DEVICE float random_f32(long long seed, int call, long long element) {
  float block[4];
  random_block(seed, call, (long long)((unsigned long long)element >> 2), block);
  float even = element & 2 ? block[2] : block[0], odd = element & 2 ? block[3] : block[1];
  return element & 1 ? odd : even;
}
