// The k best of a stream of keys. A key is two or three words, compared from the first. No two are
// equal, and none ends in LOWEST_WORD, which pads.
//
// The keys that reach a bar are gathered. When they are many, bisection raises the bar until few
// more than k are left, and in the end those few are ranked by counting.

#define HIGHEST_WORD 0x7fffffff
#define LOWEST_WORD (-HIGHEST_WORD - 1)

// Each word of the keys has a plane of `capacity` elements. As many planes again take survivors.
typedef struct __attribute__((may_alias)) {
  int count, k, most_survivors, bar[3], unused[10], planes[];
} Candidates;

INLINE void lower_bar(int *bar, int words) {
  for (int w = 0; w < words; w++) bar[w] = LOWEST_WORD + (w == words - 1);
}

INLINE void begin_candidates(void *memory, int words, long long k, long long most_survivors,
                             long long count) {
  Candidates *all = memory;
  all->count = (int)count;
  all->k = (int)k;
  all->most_survivors = (int)most_survivors;
  lower_bar(all->bar, words);
}

// The lanes whose keys, in their first few words, are not below the bar.
INLINE vbool reach_bar(const int *keys, int capacity, const int *bar, int words) {
  vbool reach = le_i32(splat_i32(bar[words - 1]), read_32(keys + (words - 1) * capacity));
  for (int w = words - 2; w >= 0; w--) {
    vi32 word = read_32(keys + w * capacity), least = splat_i32(bar[w]);
    reach = or_bool(lt_i32(least, word), and_bool(eq_i32(least, word), reach));
  }
  return reach;
}

INLINE int count_reaching(const int *keys, int count, int capacity, const int *bar, int words) {
  int reaching = 0;
  for (int i = 0; i < count; i += LANES)
    reaching += __builtin_popcount(lane_bits(reach_bar(keys + i, capacity, bar, words)));
  return reaching;
}

INLINE void pad_keys(int *keys, int words, int capacity) {
  for (int w = 0; w < words; w++) write_32(keys + w * capacity, splat_i32(LOWEST_WORD));
}

// Bounds on the kth first word. Of k groups of keys, each has one that reaches the least maximum.
INLINE void bracket_kth(const Candidates *all, int *low, int *high) {
  int stride = (all->k + LANES - 1) / LANES * LANES;
  vi32 least = splat_i32(HIGHEST_WORD), most = splat_i32(LOWEST_WORD);
  for (int first = 0; first < stride; first += LANES) {
    vi32 top = splat_i32(LOWEST_WORD);
    for (int i = first; i < all->count; i += stride)
      top = maximum_i32(top, read_32(all->planes + i));
    least = minimum_i32(least, top);
    most = maximum_i32(most, top);
  }
#pragma GCC unroll 4
  for (int distance = LANES / 2; distance; distance /= 2) {
    least = minimum_i32(least, lanes_swap_i32(least, distance));
    most = maximum_i32(most, lanes_swap_i32(most, distance));
  }
  *low = least[0];
  *high = most[0];
}

// A later word matters only among the keys that tie with the kth in those before it.
INLINE void raise_bar(const Candidates *all, int words, int capacity, int *bar) {
  int left = all->count;
  lower_bar(bar, words);
#pragma GCC unroll 3
  for (int w = 0; w < words; w++) {
    if (left <= all->most_survivors) break;
    int low = bar[w], high = HIGHEST_WORD;
    if (!w) bracket_kth(all, &low, &high);
    while (low < high && left > all->most_survivors) {
      bar[w] = (int)(((long long)low + high + 1) >> 1);
      int reaching = count_reaching(all->planes, all->count, capacity, bar, w + 1);
      // A branch here would be mispredicted half the time.
      int enough = -(reaching >= all->k);
      left ^= (left ^ reaching) & enough;
      low ^= (low ^ bar[w]) & enough;
      high ^= (high ^ (bar[w] - 1)) & ~enough;
    }
    bar[w] = low;
  }
}

// Returns how many.
INLINE int copy_survivors(Candidates *all, int words, int capacity) {
  int *survivors = all->planes + words * capacity, count = all->count, copied = 0, bar[3];
  pad_keys(all->planes + count, words, capacity);
  raise_bar(all, words, capacity, bar);
  for (int first = 0; first < count; first += 64) {
    unsigned long long left = 0;
    for (int i = 0; i < 64 && first + i < count; i += LANES)
      left |=
          (unsigned long long)lane_bits(reach_bar(all->planes + first + i, capacity, bar, words))
          << i;
    for (; left; left &= left - 1, copied++)
      for (int w = 0; w < words; w++)
        survivors[w * capacity + copied] =
            all->planes[w * capacity + first + __builtin_ctzll(left)];
  }
  for (int w = 0; w < words; w++) all->bar[w] = bar[w];
  return copied;
}

static __attribute__((noinline, unused)) void thin_candidates(Candidates *all, int words,
                                                              int capacity) {
  all->count = words == 2 ? copy_survivors(all, 2, capacity) : copy_survivors(all, 3, capacity);
  for (int w = 0; w < words; w++)
    __builtin_memcpy(all->planes + w * capacity, all->planes + (words + w) * capacity,
                     sizeof(int) * all->count);
}

// The keys of the first `count` lanes. Most of a long row fails the first test.
INLINE void offer_candidate(void *memory, int words, int capacity, const vi32 *key,
                            long long count) {
  Candidates *all = memory;
  if (!SELDOM_ANY_LANE(le_i32(splat_i32(all->bar[0]), key[0]))) return;
  int *end = all->planes + all->count, added = 0;
  for (int w = 0; w < words; w++) write_32(end + w * capacity, key[w]);
  unsigned left =
      lane_bits(and_bool(first_lanes((int)count), reach_bar(end, capacity, all->bar, words)));
  if (left == (1U << LANES) - 1) added = LANES, left = 0;
  for (; left; left &= left - 1, added++)
    for (int w = 0; w < words; w++)
      end[w * capacity + added] = end[w * capacity + __builtin_ctz(left)];
  all->count += added;
  if (all->count > capacity - 2 * LANES) thin_candidates(all, words, capacity);
}

// Afterwards the planes start with the k best in order, and with padding if there were fewer.
INLINE void rank_candidates(void *memory, int words, int capacity) {
  Candidates *all = memory;
  int *survivors = all->planes + words * capacity, count = copy_survivors(all, words, capacity);
  pad_keys(survivors + count, words, capacity);
  for (int i = 0; i < count; i++) {
    int key[3];
    for (int w = 0; w < words; w++) key[w] = survivors[w * capacity + i];
    int rank = count_reaching(survivors, count, capacity, key, words) - 1;
    for (int w = 0; w < words; w++) all->planes[w * capacity + rank] = key[w];
  }
  for (; count < all->k; count += LANES) pad_keys(all->planes + count, words, capacity);
}
