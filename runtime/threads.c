// The one parallel region.
#include "runtime/threads.h"

#include <omp.h>

// ThreadSanitizer cannot see the barriers inside libgomp, so they are described to it.
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define HAPPENS_BEFORE(token) __tsan_release(token)
#define HAPPENS_AFTER(token) __tsan_acquire(token)
#else
#define HAPPENS_BEFORE(token) ((void)0)
#define HAPPENS_AFTER(token) ((void)0)
#endif

int default_threads(void) { return omp_get_max_threads(); }

__attribute__((no_sanitize("thread"))) void parallel_ranges(int threads, int64_t count,
                                                            RangeWork *work, void *job) {
  HAPPENS_BEFORE(job);
#pragma omp parallel num_threads(threads)
  {
    HAPPENS_AFTER(job);
    omp_set_num_threads(1);
    int thread = omp_get_thread_num(), team = omp_get_num_threads();
    int64_t share = count / team, left_over = count % team;
    int64_t first = thread * share + (thread < left_over ? thread : left_over);
    int64_t end = first + share + (thread < left_over);
    if (first < end) work(job, thread, first, end);
    HAPPENS_BEFORE(job);
  }
  HAPPENS_AFTER(job);
}
