// A write buffer puts each run where it belongs, at any alignment, and touches nothing else.
#include "tests/helpers/each_path.h"

#include <cmocka.h>
#include <dlfcn.h>
#include <string.h>

#include "ir/streaming.h"

enum { LONGEST = 700, RUNS = 12, BYTES = 1 << 14, OVERRUN = 127 };

// As in a kernel, a run's last vector goes past its end.
static const char kernels[] =
    "void copy_runs(char *buffer, char *to, const char *from, int length, int gap, int runs,\n"
    "               int period, int overrun) {\n"
    "  open_write_buffer(buffer);\n"
    "  for (int run = 0, at = 0; run < runs; at += length + run++ % 3 / 2 * gap) {\n"
    "    begin_buffered_run(buffer, to + at, period);\n"
    "    volatile char *place = buffer + place_in_write_buffer(to + at, period);\n"
    "    for (int i = 0; i < length + overrun; i++) place[i] = i < length ? from[at + i] : -1;\n"
    "    end_buffered_run(buffer, length, period);\n"
    "  }\n"
    "  drain_write_buffer(buffer);\n"
    "  stream_fence();\n"
    "}\n";

typedef void CopyRuns(char *buffer, char *to, const char *from, int length, int gap, int runs,
                      int period, int overrun);

static void check_runs(Arena *arena, void *library, int lanes) {
  (void)arena, (void)lanes;
  CopyRuns *copy_runs = (CopyRuns *)dlsym(library, "copy_runs");
  static _Alignas(64) char buffer[BYTES], from[BYTES], got[BYTES], want[BYTES];
  for (int i = 0; i < BYTES; i++) from[i] = (char)(1 + i % 101);
  for (int length = 0; length <= LONGEST; length += 1 + length / 16)
    for (int first = 0; first < WRITE_PERIOD; first += 1 + first / 8)
      for (int gap = 0; gap <= 70; gap += 35) {
        memset(buffer, 0, BYTES);
        memset(got, 0, BYTES);
        memset(want, 0, BYTES);
        int runs = first % 2 ? RUNS : first / 2 % RUNS;
        for (int run = 0, at = 0; run < runs; at += length + run++ % 3 / 2 * gap)
          memcpy(want + first + at, from + at, (size_t)length);
        copy_runs(buffer, got + first, from, length, gap, runs, WRITE_PERIOD, OVERRUN);
        if (memcmp(got, want, BYTES) != 0 || buffer[length + WRITE_BUFFER_SLACK])
          fail_msg("%d runs of %d bytes from byte %d, with gaps of %d", runs, length, first, gap);
      }
}

int main(void) { return test_each_path(kernels, check_runs); }
