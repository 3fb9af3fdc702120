// Kernels read one buffer as several types.
#ifndef __clang__
#pragma GCC optimize("no-strict-aliasing")
#endif

// Built with -fopenmp, a launch uses up to this many threads. Each has scratch in the workspace.
#ifndef _OPENMP
#undef FUSEC_THREADS
#define FUSEC_THREADS 1
#else
#include <omp.h>
#ifndef FUSEC_THREADS
#define FUSEC_THREADS 64
#endif
#endif

typedef void fusec_kernel(void *const *buffers, const long long *dims, void *scratch,
                          long long first_task, long long end_task);

static inline long long fusec_scratch_bytes(long long each) {
  return (each + 63) / 64 * 64 * FUSEC_THREADS;
}

#ifdef _OPENMP
// GCC's OpenMP hangs in a forked child, whose pool of threads stayed in the parent. A nested region
// gets new threads, which costs more.
static int fusec_is_forked;
static void fusec_note_fork(void) { fusec_is_forked = 1; }
int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void));
__attribute__((constructor)) static void fusec_watch_for_forks(void) {
  pthread_atfork(0, 0, fusec_note_fork);
}

static inline void fusec_run_team(int threads, fusec_kernel *kernel, void *const *buffers,
                                  const long long *dims, long long tasks, void *scratch,
                                  long long scratch_bytes) {
#pragma omp parallel num_threads(threads)
  {
    long long thread = omp_get_thread_num(), team = omp_get_num_threads();
    long long first = tasks * thread / team, end = tasks * (thread + 1) / team;
    char *own = (char *)scratch + fusec_scratch_bytes(scratch_bytes) / FUSEC_THREADS * thread;
    if (first < end) kernel(buffers, dims, own, first, end);
  }
}
#endif

// Each thread takes a contiguous range of the tasks, unless there is too little work to share.
static inline void fusec_share_out(fusec_kernel *kernel, void *const *buffers, const long long *dims,
                                   long long tasks, long long elements, void *scratch,
                                   long long scratch_bytes) {
#ifdef _OPENMP
  int threads = omp_get_max_threads() < FUSEC_THREADS ? omp_get_max_threads() : FUSEC_THREADS;
  if (threads > 1 && tasks > 1 && elements > (fusec_is_forked ? 1000000LL * threads : 50000)) {
    if (fusec_is_forked) {
#pragma omp parallel num_threads(1)
      fusec_run_team(threads, kernel, buffers, dims, tasks, scratch, scratch_bytes);
    } else {
      fusec_run_team(threads, kernel, buffers, dims, tasks, scratch, scratch_bytes);
    }
    return;
  }
#endif
  if (tasks > 0) kernel(buffers, dims, scratch, 0, tasks);
}

// An output that is updated in place must first hold its input.
static inline int fusec_copy(void *to, const void *from, long long elements, int size,
                             void *stream) {
  if (to != from && elements > 0) __builtin_memcpy(to, from, (size_t)elements * size);
  return 0;
}
