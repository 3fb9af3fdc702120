#ifndef FUSEC_TESTS_RUNTIME_FAKES_THREADED_BLAS_H
#define FUSEC_TESTS_RUNTIME_FAKES_THREADED_BLAS_H

enum { FAKE_BLAS_THREADS = 7 };

extern void (*during_product)(void);

int openblas_get_parallel(void);
int openblas_get_num_threads(void);
void openblas_set_num_threads(int count);
void cblas_sgemm(void);
void cblas_dgemm(void);

#endif
