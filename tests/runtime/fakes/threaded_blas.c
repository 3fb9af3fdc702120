// A CBLAS with OpenBLAS's thread controls, whose products only call back into the test.
#include <omp.h>
#include <stdatomic.h>

#include "tests/runtime/fakes/threaded_blas.h"

static _Atomic int threads = FAKE_BLAS_THREADS;
void (*during_product)(void);

__attribute__((constructor)) static void start(void) { omp_set_num_threads(FAKE_BLAS_THREADS); }

int openblas_get_parallel(void) { return 1; }
int openblas_get_num_threads(void) { return threads; }
void openblas_set_num_threads(int count) { threads = count; }
void cblas_sgemm(void) { during_product(); }
void cblas_dgemm(void) { during_product(); }
