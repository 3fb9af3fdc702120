# Exported C builds with nothing of fusec, however plain or wide the flags, and gives the right bits.
. "$(dirname "$0")/prologue.sh"

blas=
for library in -l:libopenblas.so.0 -l:libblas.so.3; do
  echo 'void cblas_sgemm(void); int main(void) { cblas_sgemm(); }' |
    cc -x c - $library -o probe 2>/dev/null && blas=$library && break
done
[ "$blas" ] || skip "no CBLAS"

"$build/fusec" "$here/export/block.ex" --device cpu --export "new folder/code"
mv "new folder/code"/* .
check() {
  "$@" -Wall -Werror -c block.c
  test "$(defined_symbols block.o)" = "block_launch block_workspace_bytes "
  "$@" -I. "$here/export/caller.c" block.o $blas -lm -o caller
  ./caller
}
check cc
check cc -O2 -march=native -fopenmp
if command -v clang >/dev/null; then check clang -O2 -march=native; fi
if [ "$(uname -m)" = x86_64 ]; then cc -march=skylake-avx512 -fsyntax-only block.c; fi

# A child that is forked after a threaded launch does not wait for its parent's threads.
printf 'dynamic dim N = 8\ninput x: f32[N]\noutput y = x + 1' >next.ex
"$build/fusec" next.ex --device cpu --export .
cat >forker.c <<'END'
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include "next.h"
static int is_right(int64_t n) {
  float *x = calloc(n, sizeof *x), *y = calloc(n, sizeof *y);
  int right = next_launch(x, y, n, malloc(next_workspace_bytes(n)), NULL) == 0;
  while (n--) right &= y[n] == 1;
  return right;
}
int main(void) {
  int status = !is_right(1 << 22);
  if (!status && !fork()) return alarm(20), !(is_right(1 << 17) && is_right(1 << 22));
  wait(&status);
  return status != 0;
}
END
cc -fopenmp forker.c next.c -lm -o forker
OMP_NUM_THREADS=2 ./forker

# The two halves of a gradient link together, and the second reads what the first saved.
printf 'input x: f32[2, 32]\noutput y = var(x, -1)' >spread.ex
"$build/fusec" spread.ex --device cpu --export . --backward x
cat >trainer.c <<'END'
#include <stdlib.h>
#include "spread.h"
#include "spread_backward.h"
int main(void) {
  float x[64], y[2], mean[2], dy[2] = {1, 2}, dx[64];
  for (int i = 0; i < 64; i++) x[i] = i;
  return spread_launch(x, y, mean, malloc(spread_workspace_bytes()), NULL) ||
         spread_backward_launch(x, dy, mean, dx, malloc(spread_backward_workspace_bytes()), NULL) ||
         y[0] != 85.25f || dx[0] != -15.5f / 16 || dx[63] != 15.5f / 8;
}
END
cc trainer.c spread.c spread_backward.c -lm -o trainer
./trainer

# Names that C does not allow are mended, in the files and in the parameters.
printf 'input int: f32[4]\noutput int = int + 1\noutput stream = int' >'2 wörds.ex'
"$build/fusec" '2 wörds.ex' --device cpu --export .
cc -c graph_2_w__rds.c
