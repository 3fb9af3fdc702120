#include "tests/helpers/host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MODEL_FLAGS "-include '" AVX512_MODEL "'"

const HostPath host_paths[] = {
#if defined __x86_64__
    {"gcc, portable", "gcc", "", 4, NEEDS_NOTHING},
    {"gcc, AVX2", "gcc", "-march=haswell", 8, NEEDS_AVX2},
    {"gcc, AVX-512", "gcc", "-march=skylake-avx512", 16, NEEDS_AVX512},
    {"gcc, modelled AVX-512", "gcc", MODEL_FLAGS, 16, NEEDS_MODEL},
    {"clang, portable", "clang", "", 4, NEEDS_NOTHING},
    {"clang, AVX2", "clang", "-march=haswell", 8, NEEDS_AVX2},
    {"clang, AVX-512", "clang", "-march=skylake-avx512", 16, NEEDS_AVX512},
    {"clang, modelled AVX-512", "clang", MODEL_FLAGS, 16, NEEDS_MODEL},
#endif
    {"gcc, AArch64", "aarch64-linux-gnu-gcc", "", 4, NEEDS_AARCH64},
    {"clang, AArch64", "clang", "--target=aarch64-linux-gnu", 4, NEEDS_AARCH64},
};

bool host_can_compile(const HostPath *path) {
  char command[100];
  snprintf(command, sizeof command, "command -v %s > /dev/null", path->compiler);
  return system(command) == 0;
}

bool host_can_run(const HostPath *path) {
#if defined __x86_64__
  if (path->needs == NEEDS_AVX2) return __builtin_cpu_supports("avx2");
  if (path->needs == NEEDS_AVX512) return __builtin_cpu_supports("avx512bw");
  return path->needs != NEEDS_AARCH64;
#else
  return path->needs == NEEDS_AARCH64;
#endif
}

static void close_library(void *library) { dlclose(library); }

static bool compile(Arena *arena, const HostPath *path, const char *source, const char *output) {
  // Unoptimised code takes less time where the model's loops stand in for single instructions.
  const char *level = path->needs == NEEDS_MODEL ? "-Og" : "-O2";
  FILE *compiler = popen(arena_format(arena,
                                      "%s %s %s -ffp-contract=off -Wall -Wextra -Werror -Wno-psabi "
                                      "-shared -fPIC -xc - -o '%s' -lm",
                                      path->compiler, level, path->flags, output),
                         "w");
  if (!compiler) return false;
  fputs(source, compiler);
  return pclose(compiler) == 0;
}

// Calls a function whose second argument is a scalar, once for each lane.
static const char by_lane[] =
    "#define by_lane(T, function, a, b) ({ \\\n"
    "  v##T all_ = a; \\\n"
    "  for (int lane_ = 0; lane_ < LANES; lane_++) { \\\n"
    "    long long own_[LANES] = {0}; \\\n"
    "    __builtin_memcpy(own_, (char *)&b + lane_ * (sizeof b / LANES), sizeof b / LANES); \\\n"
    "    v##T got_ = function(a, own_[0]); \\\n"
    "    __builtin_memcpy((char *)&all_ + lane_ * (sizeof b / LANES), \\\n"
    "                     (char *)&got_ + lane_ * (sizeof b / LANES), sizeof b / LANES); \\\n"
    "  } \\\n"
    "  all_; })\n";

bool host_build(Arena *arena, const HostPath *path, const char *kernels, void **library) {
  Text source = {.arena = arena};
  helpers_write(helpers_open(arena, HELPERS_CPU), kernels, &source);
  text_put(&source, by_lane);
  text_format(&source, "_Static_assert(LANES == %d, \"the wrong path\");\n%s", path->lanes,
              kernels);

  char output[] = P_tmpdir "/fusec-helpers-XXXXXX";
  int file = mkstemp(output);
  *library = NULL;
  if (file < 0) return false;
  close(file);
  bool built = compile(arena, path, text_string(&source), output);
  if (built && host_can_run(path)) {
    *library = dlopen(output, RTLD_NOW);
    built = *library != NULL;
    if (built) arena_defer(arena, close_library, *library);
  }
  unlink(output);
  return built;
}

void host_write_kernel(Text *out, const Contract *contract, int number) {
  text_open(out,
            "void kernel_%d(const char *a_, const char *b_, const char *c_, char *out, long count)",
            number);
  text_line(out, "(void)b_, (void)c_;");
  text_open(out, "for (long i = 0; i < count; i += LANES)");
  for (int k = 0; k < contract->arity; k++) {
    const char *type = dtype_name(contract->operands[k]);
    text_line(out, "v%s %c = load_%s(%c_ + i * %d);", type, 'a' + k, type, 'a' + k,
              dtype_bytes(contract->operands[k]));
  }
  text_line(out, "store_%s(out + i * %d, %s);", dtype_name(contract->result),
            dtype_bytes(contract->result), contract->expression);
  text_close(out);
  text_close(out);
}

ContractKernel *host_find_kernel(void *library, int number) {
  char name[32];
  snprintf(name, sizeof name, "kernel_%d", number);
  return (ContractKernel *)dlsym(library, name);
}
