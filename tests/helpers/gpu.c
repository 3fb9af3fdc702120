#include "tests/helpers/gpu.h"

#include <dlfcn.h>
#include <stdio.h>

#define NVRTC(name, ...) ((int (*)(__VA_ARGS__))dlsym(compiler, "nvrtc" name))

void *gpu_open_compiler(Arena *arena) {
  static const char *const folders[] = {"", "/usr/local/cuda/lib64/"};
  for (int i = 0; i < COUNT_OF(folders); i++) {
    for (int major = 12; major <= 13; major++) {
      void *compiler = dlopen(arena_format(arena, "%slibnvrtc.so.%d", folders[i], major), RTLD_NOW);
      if (compiler) return compiler;
    }
  }
  return NULL;
}

bool gpu_can_target(void *compiler, int arch) {
  int count, archs[100];
  if (NVRTC("GetNumSupportedArchs", int *)(&count) || count > COUNT_OF(archs)) return false;
  NVRTC("GetSupportedArchs", int *)(archs);
  for (int i = 0; i < count; i++)
    if (archs[i] == arch) return true;
  return false;
}

const char *gpu_source(Arena *arena, const Contracts *contracts) {
  static const char *const types[DTYPE_COUNT] = {[DTYPE_BOOL] = "bool",
                                                 [DTYPE_I32] = "int",
                                                 [DTYPE_I64] = "long long",
                                                 [DTYPE_F32] = "float",
                                                 [DTYPE_F64] = "double"};
  Text kernels = {.arena = arena}, source = {.arena = arena};
  for (int i = 0; i < contracts->count; i++) {
    const Contract *contract = &contracts->items[i];
    text_open(&kernels,
              "extern \"C\" __global__ void kernel_%d(void *a_, void *b_, void *c_, %s *out)", i,
              types[contract->result]);
    text_line(&kernels, "int i = blockIdx.x * blockDim.x + threadIdx.x;");
    for (int k = 0; k < contract->arity; k++) {
      const char *type = types[contract->operands[k]];
      text_line(&kernels, "%s %c = ((%s *)%c_)[i];", type, 'a' + k, type, 'a' + k);
    }
    text_line(&kernels, "out[i] = %s;", contract->expression);
    text_close(&kernels);
  }
  helpers_write(helpers_open(arena, HELPERS_CUDA), text_string(&kernels), &source);
  text_put(&source, text_string(&kernels));
  return text_string(&source);
}

// The log, the PTX or the cubin.
static const char *product(Arena *arena, void *compiler, void *program, const char *name) {
  int (*get_size)(void *, size_t *) = dlsym(compiler, arena_format(arena, "nvrtcGet%sSize", name));
  int (*get)(void *, char *) = dlsym(compiler, arena_format(arena, "nvrtcGet%s", name));
  size_t bytes = 0;
  get_size(program, &bytes);
  char *data = arena_alloc(arena, bytes + 1);
  get(program, data);
  return data;
}

const char *gpu_compile(Arena *arena, void *compiler, const char *source, int arch, bool ptx) {
  const char *options[] = {arena_format(arena, "-arch=%s_%d", ptx ? "compute" : "sm", arch),
                           "--fmad=false"};
  void *program;
  if (NVRTC("CreateProgram", void **, const char *, const char *, int, void *,
            void *)(&program, source, "helpers.cu", 0, NULL, NULL))
    return NULL;
  int failed =
      NVRTC("CompileProgram", void *, int, const char **)(program, COUNT_OF(options), options);
  const char *log = product(arena, compiler, program, "ProgramLog");
  const char *image =
      failed || *log ? NULL : product(arena, compiler, program, ptx ? "PTX" : "CUBIN");
  fputs(log, stdout);
  NVRTC("DestroyProgram", void **)(&program);
  return image;
}
