// Compiles a fused kernel, and runs it on this program's own arrays.
//
//   cc softmax.c $(pkg-config --cflags --libs fusec) -o softmax
#include <fusec.h>
#include <stdio.h>
#include <stdlib.h>

static const char text[] = "dynamic dim ROWS = 1024\n"
                           "input x: f32[ROWS, 3]\n"
                           "input temperature: f32\n"
                           "output p = softmax(x / temperature)\n";

static void check(fusec_error *error) {
  if (!error) return;
  fputs(error->message, stderr);
  exit(error->status);
}

int main(void) {
  fusec_program *program;
  fusec_context *context;
  check(fusec_compile(text, sizeof text - 1, NULL, &program));
  check(fusec_context_new(program, &context));

  float x[2][3] = {{2, 4, 6}, {5, 5, 5}}, temperature = 2, p[2][3];
  check(fusec_set_dim(context, "ROWS", 2));
  check(fusec_run_host(context, (const void *[]){x, &temperature}, (void *[]){p}));
  for (int row = 0; row < 2; row++) printf("%.3f %.3f %.3f\n", p[row][0], p[row][1], p[row][2]);

  fusec_context_free(context);
  fusec_program_free(program);
}
