// A program with no maths library of its own loads libfusec privately, as a plug-in. A kernel that
// calls that library must still load.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "bindings/c/fusec.h"

#define FIND(library, name) ((__typeof__(name) *)dlsym(library, #name))

int main(int argc, char **argv) {
  static const char text[] = "input x: f64[9]; output y = erf(x)";
  void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (!library) return 2;
  fusec_program *program;
  fusec_error *error =
      FIND(library, fusec_compile)(text, strlen(text), &(fusec_options){.device = "cpu"}, &program);
  if (error) {
    fputs(error->message, stderr);
    return 1;
  }
  FIND(library, fusec_program_free)(program);
  return 0;
}
