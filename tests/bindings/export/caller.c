// Calls the code exported from block.ex, on either device, and checks every bit of its results.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "block.h"

#ifdef ON_GPU
void *device_memory(size_t bytes);
void to_device(void *to, const void *from, size_t bytes);
void to_host(void *to, const void *from, size_t bytes);
#else
#define device_memory(bytes) malloc((bytes) + 1)
#define to_device memcpy
#define to_host memcpy
#endif

#define EXPECT(condition)                                                                          \
  ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

enum { D = 256, N = 64, MOST_ROWS = 700 };

static float x[MOST_ROWS][D], w[D][N], new_x[MOST_ROWS][D], y[MOST_ROWS][N];
static const float scale = 1.0f / 3;
static int row[MOST_ROWS], seen[MOST_ROWS], next[MOST_ROWS];

static void *placed(const void *data, size_t bytes, int shift) {
  char *memory = (char *)device_memory(bytes + shift);
  memory += shift;
  to_device(memory, data, bytes);
  return memory;
}

static void check_results(int rows, float top) {
  float largest = -1e9f;
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < D; j++) {
      volatile float product = x[i][j] * scale; // Rounded before it is added.
      EXPECT(new_x[i][j] == product + (x[i][j] - (float)(6 + i % 3)));
      if (new_x[i][j] > largest) largest = new_x[i][j];
    }
    for (int j = 0; j < N; j++) {
      float sum = 0;
      for (int k = 0; row[i] < rows && k < D; k++)
        sum += (x[row[i]][k] - (float)(6 + row[i] % 3)) * w[k][j];
      EXPECT(y[i][j] == sum);
    }
  }
  EXPECT(top == largest);
}

static void run(int rows, int shift, int bad_index) {
  for (int i = 0; i < rows; i++) row[i] = i == 0 && bad_index ? rows : (5 * i + 1) % rows;
  for (int i = 0; i < rows; i++) seen[i] = -1;
  void *in_seen = placed(seen, sizeof *seen * rows, shift),
       *out_seen = rows % 2 ? in_seen : placed(row, sizeof *row * rows, shift);
  void *in_count = placed(row, sizeof *row * rows, shift),
       *out_next = rows % 2 ? in_count : placed(seen, sizeof *seen * rows, shift);
  uint32_t status = 0;
  float top = 0;
  size_t room = block_workspace_bytes(rows);
  char *workspace = (char *)device_memory(room + shift);
  workspace += shift;
  to_device(workspace, &status, sizeof status);
  void *out_y = placed(y, sizeof *y * rows, shift), *out_x = placed(new_x, sizeof *x * rows, shift);
  void *out_top = placed(&top, sizeof top, shift);
  EXPECT(block_launch(placed(x, sizeof *x * rows, shift), placed(w, sizeof w, shift),
                      placed(row, sizeof *row * rows, shift), placed(&scale, sizeof scale, shift),
                      in_seen, in_count, out_y, out_x, out_top, out_seen, out_next, rows, workspace,
                      NULL) == 0);
  to_host(y, out_y, sizeof *y * rows);
  to_host(new_x, out_x, sizeof *x * rows);
  to_host(&top, out_top, sizeof top);
  to_host(&status, workspace, sizeof status);
  to_host(seen, out_seen, sizeof *seen * rows);
  to_host(next, out_next, sizeof *next * rows);
  EXPECT(status == (bad_index ? 2U : 0U)); // Both the take and the put meet it.
  for (int place = 0; place < rows; place++) {
    int wanted = -1;
    for (int i = 0; i < rows; i++) wanted = row[i] == place ? place : wanted;
    EXPECT(seen[place] == wanted && next[place] == row[place] + 1);
  }
  check_results(rows, top);
}

int main(void) {
  for (int k = 0; k < D; k++) {
    for (int i = 0; i < MOST_ROWS; i++) x[i][k] = (float)((i + k) % 7 + i % 3);
    for (int j = 0; j < N; j++) w[k][j] = (float)((k * j) % 5 - 2);
  }
  run(64, 0, 0);
  puts("the declared size is done");
  run(1, 0, 0);
  run(64, 4, 1);
  run(MOST_ROWS, 0, 0);
  run(MOST_ROWS - 1, 12, 0);
  // max(x) needs a row, and a put cannot start from a copy that has overwritten its indices.
  EXPECT(block_launch(x, w, row, &scale, seen, next, y, new_x, y, seen, next, 0, y, NULL) == -1);
  EXPECT(block_launch(x, w, row, &scale, seen, next, y, new_x, y, row, next, 1, y, NULL) == -2);
  return 0;
}
