// What a kernel's loops and its reductions need besides arithmetic.

DEVICE long long least(long long a, long long b) { return a < b ? a : b; }

// An index is not negative, and unsigned division is the cheaper.
DEVICE long long index_quotient(unsigned long long a, long long b) { return a / b; }
DEVICE long long index_remainder(unsigned long long a, long long b) { return a % b; }

// The largest number wins, so that the error does not depend on which thread is first.
DEVICE void report_bad_index(unsigned *status, unsigned number) { atomicMax(status, number); }

DEVICE void atomic_add_i32(int *to, int x) { atomicAdd(to, x); }
DEVICE void atomic_add_i64(long long *to, long long x) { atomicAdd((unsigned long long *)to, x); }
DEVICE void atomic_maximum_i32(int *to, int x) { atomicMax(to, x); }
DEVICE void atomic_maximum_i64(long long *to, long long x) { atomicMax(to, x); }

// These may lose a NaN.
DEVICE float quick_maximum_f32(float a, float b) { return fmaxf(a, b); }
DEVICE double quick_maximum_f64(double a, double b) { return fmax(a, b); }

// This thread's group of lanes, for when the warp's other groups may be elsewhere. A mask that is
// not constant costs a check and a slow path.
DEVICE unsigned group_mask(int lanes) {
  return (0xffffffff >> (32 - lanes)) << (threadIdx.x % 32 / lanes * lanes);
}

// The lanes that share this one's column, where `count` of them go down each.
DEVICE unsigned column_mask(int count) {
  return (unsigned)(0xffffffffULL / ((1ULL << 32 / count) - 1)) << threadIdx.x % (32 / count);
}

// Says that this block has started, which orders no memory and so needs no fence.
DEVICE void cluster_arrive_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

DEVICE void cluster_arrive() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
DEVICE void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Writes to the shared memory of another block of the cluster, which must have started.
DEVICE void store_in_block_i32(int block, void *shared, int x) {
  unsigned remote;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(remote)
      : "r"(unsigned(__cvta_generic_to_shared(shared))), "r"(block));
  asm volatile("st.shared::cluster.u32 [%0], %1;" ::"r"(remote), "r"(x) : "memory");
}

DEVICE void store_in_block_f32(int block, void *shared, float x) {
  store_in_block_i32(block, shared, __float_as_int(x));
}

DEVICE void store_in_block_i64(int block, void *shared, long long x) {
  store_in_block_i32(block, shared, (int)x);
  store_in_block_i32(block, (int *)shared + 1, (int)(x >> 32));
}

DEVICE void store_in_block_f64(int block, void *shared, double x) {
  store_in_block_i64(block, shared, __double_as_longlong(x));
}
