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

// Each thread takes a contiguous range of the tasks, unless there is too little work to share.
static inline void fusec_share_out(fusec_kernel *kernel, void *const *buffers, const long long *dims,
                                   long long tasks, long long elements, void *scratch,
                                   long long scratch_bytes) {
#ifdef _OPENMP
  int threads = omp_get_max_threads() < FUSEC_THREADS ? omp_get_max_threads() : FUSEC_THREADS;
  if (threads > 1 && tasks > 1 && elements > 50000) {
#pragma omp parallel num_threads(threads)
    {
      long long thread = omp_get_thread_num(), team = omp_get_num_threads();
      long long first = tasks * thread / team, end = tasks * (thread + 1) / team;
      char *own = (char *)scratch + fusec_scratch_bytes(scratch_bytes) / FUSEC_THREADS * thread;
      if (first < end) kernel(buffers, dims, own, first, end);
    }
    return;
  }
#endif
  if (tasks > 0) kernel(buffers, dims, scratch, 0, tasks);
}
