#include "tests/helpers/gpu.h"

#include <stdio.h>
#include <string.h>

#include "runtime/cuda/nvrtc.h"

static const char *compile(Arena *arena, const char *source, int arch, bool ptx) {
  Code code = {&(Piece){.text = source}, 1, (const char *[]){"--fmad=false", NULL}};
  Diagnostics diagnostics = {.arena = arena};
  CudaImage *image =
      cuda_compile(arena, &code, (CudaOptions){.arch = arch, .ptx = ptx}, &diagnostics);
  if (image && !strstr(image->log, "warning")) return image->data;
  Text messages = {.arena = arena};
  diag_render(&diagnostics, &messages, false);
  printf("%s%s", text_string(&messages), image ? image->log : "");
  return NULL;
}

bool gpu_can_target(Arena *arena, int arch) {
  return compile(arena, "__global__ void nothing() {}", arch, true) != NULL;
}

static const char *source_for(Arena *arena, const Contracts *contracts) {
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

const char *gpu_compile(Arena *arena, const Contracts *contracts, int arch, bool ptx) {
  return compile(arena, source_for(arena, contracts), arch, ptx);
}
