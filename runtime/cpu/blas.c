// Matmuls through a CBLAS, on fusec's threads.
//
// A BLAS with threads of its own would fight OpenMP's, which spin between launches, and may round
// differently for each number of them. So the library is held to one thread while a product
// runs, and the product is cut into tiles that depend only on its shape.
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>

#include "runtime/cpu/cpu.h"
#include "runtime/library.h"
#include "runtime/threads.h"

enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112, OPENBLAS_WITH_PTHREADS = 1 };

struct Blas {
  void (*sgemm)(int layout, int left_form, int right_form, int m, int n, int k, float alpha,
                const void *left, int left_leading, const void *right, int right_leading,
                float beta, void *result, int result_leading);
  void (*dgemm)(int layout, int left_form, int right_form, int m, int n, int k, double alpha,
                const void *left, int left_leading, const void *right, int right_leading,
                double beta, void *result, int result_leading);
  // Only for an OpenBLAS with its own threads. One that uses OpenMP obeys parallel_ranges.
  int (*get_threads)(void);
  void (*set_threads)(int count);
  const char *path;
};

static void find_thread_controls(void *library, Blas *blas) {
  int (*threading)(void) = (int (*)(void))dlsym(library, "openblas_get_parallel");
  if (!threading || threading() != OPENBLAS_WITH_PTHREADS) return;
  blas->get_threads = (int (*)(void))dlsym(library, "openblas_get_num_threads");
  blas->set_threads = (void (*)(int))dlsym(library, "openblas_set_num_threads");
}

// A library that uses OpenMP may set the caller's count to its own as it starts.
static void *open_keeping_threads(Arena *arena, const char *path, const char **why) {
  int threads = omp_get_max_threads();
  void *library = library_open(arena, path, why);
  if (omp_get_max_threads() != threads) omp_set_num_threads(threads);
  return library;
}

const Blas *blas_open(Arena *arena, Diagnostics *diagnostics) {
  static const Symbol symbols[] = {{"cblas_sgemm", offsetof(Blas, sgemm)},
                                   {"cblas_dgemm", offsetof(Blas, dgemm)}};
  const char *in_wheel = arena_format(arena, "%s/libfusec-blas.so", own_folder(arena));
  const char *const usual[] = {in_wheel,         "libopenblas.so.0", "libblis.so.4",
                               "libmkl_rt.so.2", "libcblas.so.3",    "libblas.so.3"};
  const char *chosen = setting("FUSEC_CBLAS"), *why = NULL;
  Blas *blas = NEW(arena, Blas);
  for (int i = 0; i < (chosen ? 1 : COUNT_OF(usual)); i++) {
    void *library = open_keeping_threads(arena, chosen ? chosen : usual[i], &why);
    if (!library) continue;
    const char *missing = library_bind(library, symbols, COUNT_OF(symbols), blas);
    if (missing) {
      why = arena_format(arena, "it has no %s", missing);
      continue;
    }
    find_thread_controls(library, blas);
    blas->path = library_path(arena, library);
    return blas;
  }
  diag_fail(diagnostics, STATUS_ENVIRONMENT, "a matmul on the CPU needs a CBLAS library, and %s",
            chosen ? arena_format(arena, "FUSEC_CBLAS does not name one (%s)", why)
                   : "none was found");
  diag_help(diagnostics,
            "install OpenBLAS (apt install libopenblas0), or name a library in FUSEC_CBLAS");
  return NULL;
}

const char *blas_path(const Blas *blas) { return blas->path; }

typedef struct {
  const Blas *blas;
  const Product *product;
  int64_t rows, columns; // Of a tile.
  int64_t down, across;  // Tiles in one matrix.
} Tiling;

// Each tile packs its own copy of its operands, which costs little beside the arithmetic while its
// sides are long. Smaller ones are worth it only to have a few to share out.
static Tiling cut_into_tiles(const Blas *blas, const Product *product) {
  enum {
    GRAIN = 16,
    FEW = 4,
    SHORT_SIDE = 64,
    SOME = 16,
    MIDDLE_SIDE = 384,
    MANY = 256,
    LONG_SIDE = 1024
  };
  const double least_products = 0.5e6;
  Tiling tiling = {blas, product, product->m, product->n, 1, 1};
  for (;;) {
    int64_t tiles = product->batch * tiling.down * tiling.across;
    int64_t *side = tiling.rows >= tiling.columns ? &tiling.rows : &tiling.columns;
    int64_t half = (*side + 2 * GRAIN - 1) / (2 * GRAIN) * GRAIN;
    int shortest = tiles < FEW ? SHORT_SIDE : tiles < SOME ? MIDDLE_SIDE : LONG_SIDE;
    if (tiles >= MANY || half < shortest ||
        (double)tiling.rows * (double)tiling.columns * product->k < 2 * least_products)
      return tiling;
    *side = half;
    tiling.down = (product->m + tiling.rows - 1) / tiling.rows;
    tiling.across = (product->n + tiling.columns - 1) / tiling.columns;
  }
}

static char *corner(const Matrix *matrix, DType dtype, int64_t batch, int64_t row, int64_t column) {
  int64_t within =
      matrix->transposed ? column * matrix->leading + row : row * matrix->leading + column;
  return matrix->data + (batch * matrix->batch_stride + within) * dtype_bytes(dtype);
}

static void multiply_tiles(void *job, int thread, int64_t first, int64_t end) {
  (void)thread;
  const Tiling *tiling = job;
  const Product *p = tiling->product;
  int left_form = p->left.transposed ? TRANSPOSED : AS_IT_IS;
  int right_form = p->right.transposed ? TRANSPOSED : AS_IT_IS;
  for (int64_t tile = first; tile < end; tile++) {
    int64_t batch = tile / tiling->across / tiling->down;
    int64_t row = tile / tiling->across % tiling->down * tiling->rows;
    int64_t column = tile % tiling->across * tiling->columns;
    int m = (int)(p->m - row < tiling->rows ? p->m - row : tiling->rows);
    int n = (int)(p->n - column < tiling->columns ? p->n - column : tiling->columns);
    const char *left = corner(&p->left, p->dtype, batch, row, 0);
    const char *right = corner(&p->right, p->dtype, batch, 0, column);
    char *result = corner(&p->result, p->dtype, batch, row, column);
    if (p->dtype == DTYPE_F32)
      tiling->blas->sgemm(ROW_MAJOR, left_form, right_form, m, n, p->k, 1, left, p->left.leading,
                          right, p->right.leading, 0, result, p->result.leading);
    else
      tiling->blas->dgemm(ROW_MAJOR, left_form, right_form, m, n, p->k, 1, left, p->left.leading,
                          right, p->right.leading, 0, result, p->result.leading);
  }
}

// OpenBLAS has one count for the whole process, so the last product to end gives it back.
typedef struct Hold {
  const Blas *blas;
  int threads_owed; // 0 if the library had only one, or another hold owes them.
  struct Hold *next;
} Hold;

static pthread_mutex_t holds_lock = PTHREAD_MUTEX_INITIALIZER;
static Hold *holds;

static void hold_to_one_thread(Hold *hold) {
  pthread_mutex_lock(&holds_lock);
  int threads = hold->blas->get_threads();
  if (threads > 1) {
    hold->threads_owed = threads;
    hold->blas->set_threads(1);
  }
  hold->next = holds;
  holds = hold;
  pthread_mutex_unlock(&holds_lock);
}

static void release_threads(const Hold *hold) {
  pthread_mutex_lock(&holds_lock);
  Hold **link = &holds;
  while (*link != hold) link = &(*link)->next;
  *link = hold->next;
  Hold *heir = holds;
  while (heir && heir->blas->set_threads != hold->blas->set_threads) heir = heir->next;
  if (heir && !heir->threads_owed) heir->threads_owed = hold->threads_owed;
  // A count that the process has set in the meantime stands.
  if (!heir && hold->threads_owed && hold->blas->get_threads() == 1)
    hold->blas->set_threads(hold->threads_owed);
  pthread_mutex_unlock(&holds_lock);
}

void blas_multiply(const Blas *blas, const Product *product, int threads) {
  INVARIANT(product->dtype == DTYPE_F32 || product->dtype == DTYPE_F64);
  Hold hold = {.blas = blas};
  bool has_own_threads = blas->get_threads && blas->set_threads;
  if (has_own_threads) hold_to_one_thread(&hold);
  Tiling tiling = cut_into_tiles(blas, product);
  int64_t tiles = product->batch * tiling.down * tiling.across;
  parallel_ranges(tiles > 1 ? threads : 1, tiles, multiply_tiles, &tiling);
  if (has_own_threads) release_threads(&hold);
}
