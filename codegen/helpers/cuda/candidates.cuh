// The k best of a stream of keys, in shared memory. A key is two or three words, compared from the
// first. No two are equal, so the order in which threads add them changes no result. None ends in
// LOWEST_WORD, which pads.
//
// The keys that reach a bar are gathered. When they are many, bisection raises the bar until few
// more than k are left, and in the end those few are ranked by counting.
//
// The threads that share a row are a team: part of one warp, or the whole block.

#define HIGHEST_WORD 0x7fffffff
#define LOWEST_WORD (-HIGHEST_WORD - 1)

// Each word of the keys has a plane of `capacity` elements. Survivors follow, word beside word.
struct Candidates {
  int count, k, most_survivors, bar[3], unused[10];
};

template <int Team> DEVICE unsigned team_mask() { return group_mask(Team < 32 ? Team : 32); }

template <int Team> DEVICE void team_sync() {
  if (Team > 32)
    __syncthreads();
  else
    __syncwarp(team_mask<Team>());
}

template <int Team, typename Join> DEVICE int over_team(int x, Join join) {
#pragma unroll
  for (int distance = Team < 32 ? Team / 2 : 16; distance; distance /= 2)
    x = join(x, __shfl_xor_sync(team_mask<Team>(), x, distance));
  if (Team <= 32) return x;
  __shared__ int of_warps[(Team + 31) / 32];
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = x;
  __syncthreads();
  x = of_warps[0];
#pragma unroll
  for (int warp = 1; warp * 32 < Team; warp++) x = join(x, of_warps[warp]);
  __syncthreads();
  return x;
}

template <int Words> DEVICE void lower_bar(int *bar) {
#pragma unroll
  for (int w = 0; w < Words; w++) bar[w] = LOWEST_WORD + (w == Words - 1);
}

template <int Words>
DEVICE void copy_key(int *to, int to_stride, const int *from, int from_stride) {
#pragma unroll
  for (int w = 0; w < Words; w++) to[w * to_stride] = from[w * from_stride];
}

// Whether the key, in its first few words, is not below the bar.
DEVICE bool reaches_bar(const int *key, int stride, const int *bar, int words) {
  bool reaches = true;
#pragma unroll
  for (int w = 2; w >= 0; w--)
    if (w < words) reaches = reaches ? key[w * stride] >= bar[w] : key[w * stride] > bar[w];
  return reaches;
}

template <int Words, int Team>
DEVICE void begin_candidates(int *memory, int k, int most_survivors, int count) {
  Candidates *all = (Candidates *)memory;
  team_sync<Team>(); // The last row's results may still be in use.
  if (threadIdx.x % Team == 0) {
    all->count = count;
    all->k = k;
    all->most_survivors = most_survivors;
    lower_bar<Words>(all->bar);
  }
  team_sync<Team>();
}

// Most of a long row fails the first test.
template <int Words, int Team>
DEVICE void offer_candidate(int *memory, int capacity, const int (&key)[Words]) {
  Candidates *all = (Candidates *)memory;
  if (key[0] >= all->bar[0] && reaches_bar(key, 1, all->bar, Words))
    copy_key<Words>((int *)(all + 1) + atomicAdd(&all->count, 1), capacity, key, 1);
}

// Bounds on the kth first word. Of k groups of keys, each has one that reaches the least maximum.
template <int Team>
DEVICE void bracket_kth(const int *keys, int count, int k, int &low, int &high) {
  low = HIGHEST_WORD;
  high = LOWEST_WORD;
  for (int first = threadIdx.x % Team, stride = (k + Team - 1) / Team * Team; first < stride;
       first += Team) {
    int top = LOWEST_WORD;
    for (int i = first; i < count; i += stride) top = max(top, keys[i]);
    low = min(low, top);
    high = max(high, top);
  }
  low = over_team<Team>(low, [](int a, int b) { return min(a, b); });
  high = over_team<Team>(high, [](int a, int b) { return max(a, b); });
}

// A later word matters only among the keys that tie with the kth in those before it.
template <int Words, int Team>
DEVICE void raise_bar(const Candidates *all, int capacity, int *bar) {
  const int *keys = (const int *)(all + 1), count = all->count, k = all->k,
            most_survivors = all->most_survivors;
  int left = count;
  lower_bar<Words>(bar);
#pragma unroll
  for (int w = 0; w < Words; w++) {
    int low = bar[w], high = HIGHEST_WORD;
    if (!w && left > most_survivors) bracket_kth<Team>(keys, count, k, low, high);
    while (low < high && left > most_survivors) {
      bar[w] = ((long long)low + high + 1) >> 1;
      int reaching = 0;
      for (int i = threadIdx.x % Team; i < count; i += Team)
        reaching += reaches_bar(keys + i, capacity, bar, w + 1);
      reaching = over_team<Team>(reaching, [](int a, int b) { return a + b; });
      if (reaching >= k)
        low = bar[w], left = reaching;
      else
        high = bar[w] - 1;
    }
    bar[w] = low;
  }
}

// Returns how many.
template <int Words, int Team> DEVICE int copy_survivors(Candidates *all, int capacity) {
  int *keys = (int *)(all + 1), *survivors = keys + Words * capacity, bar[Words];
  team_sync<Team>();
  const int count = all->count;
  raise_bar<Words, Team>(all, capacity, bar);
  team_sync<Team>();
  if (threadIdx.x % Team == 0) {
    all->count = 0;
    copy_key<Words>(all->bar, 1, bar, 1);
  }
  team_sync<Team>();
  // Unrolled, and with the key loaded again after the atomic, NVRTC 13.0 gets its address wrong.
#pragma unroll 1
  for (int i = threadIdx.x % Team; i < count; i += Team) {
    int key[Words];
    copy_key<Words>(key, 1, keys + i, capacity);
    if (reaches_bar(key, 1, bar, Words))
      copy_key<Words>(survivors + Words * atomicAdd(&all->count, 1), 1, key, 1);
  }
  team_sync<Team>();
  return all->count;
}

template <int Words, int Team>
__device__ __noinline__ void thin_candidates(Candidates *all, int capacity) {
  int *keys = (int *)(all + 1), count = copy_survivors<Words, Team>(all, capacity);
  for (int i = threadIdx.x % Team; i < count; i += Team)
    copy_key<Words>(keys + i, capacity, keys + Words * (capacity + i), 1);
  team_sync<Team>();
}

// Whichever thread added the last key sees the whole count, so one barrier is enough.
template <int Words, int Team> DEVICE void make_room_for(int *memory, int capacity, int more) {
  Candidates *all = (Candidates *)memory;
  bool crowded = *(volatile int *)&all->count > capacity - more;
  if (Team > 32 ? __syncthreads_or(crowded) : __any_sync(team_mask<Team>(), crowded))
    thin_candidates<Words, Team>(all, capacity);
}

// Afterwards the planes start with the k best in order, and with padding if there were fewer.
template <int Words, int Team> DEVICE void rank_candidates(int *memory, int capacity) {
  Candidates *all = (Candidates *)memory;
  int *keys = (int *)(all + 1), count = copy_survivors<Words, Team>(all, capacity);
  const int *survivors = keys + Words * capacity, padding = LOWEST_WORD;
  for (int i = threadIdx.x % Team; i < count; i += Team) {
    int key[Words], rank = -1;
    copy_key<Words>(key, 1, survivors + Words * i, 1);
    for (int j = 0; j < count; j++) rank += reaches_bar(survivors + Words * j, 1, key, Words);
    copy_key<Words>(keys + rank, capacity, key, 1);
  }
  for (int i = count + threadIdx.x % Team; i < all->k; i += Team)
    copy_key<Words>(keys + i, capacity, &padding, 0);
  team_sync<Team>();
}
