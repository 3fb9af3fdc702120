// What this processor is: its vectors, its caches and its name.
//
// The planner must know the kernels' lanes before any compiler has run. So the flags name each
// feature that decides them, and do not leave that to -march=native.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/cpu/cpu.h"
#include "runtime/library.h"

#ifdef __x86_64__
#include <cpuid.h>

static int widest_lanes(void) {
  unsigned unused, features = 0;
  __get_cpuid(1, &unused, &unused, &features, &unused);
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !(features & bit_F16C))
    return 4;
  bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return avx512 ? 16 : 8;
}

static const char *const *flags_for(int lanes, int widest) {
  static const char *const avx512[] = {"-march=native",
                                       "-mavx512f",
                                       "-mavx512dq",
                                       "-mavx512bw",
                                       "-mavx512vl",
                                       "-mfma",
                                       "-mf16c",
                                       "-mprefer-vector-width=512",
                                       NULL};
  static const char *const avx2[] = {"-march=native", "-mavx2",       "-mfma",
                                     "-mf16c",        "-mno-avx512f", NULL};
  static const char *const sse[] = {"-march=native", "-mno-avx2", NULL};
  static const char *const baseline[] = {"-march=x86-64", NULL};
  return lanes == 16 ? avx512 : lanes == 8 ? avx2 : widest == 4 ? sse : baseline;
}

static void identify(Arena *arena, Host *host) {
  static const unsigned leaves[][2] = {{0, 0}, {1, 0}, {7, 0}, {7, 1}, {13, 0}, {0x80000001, 0}};
  unsigned words[COUNT_OF(leaves)][4] = {0};
  for (int i = 0; i < COUNT_OF(leaves); i++)
    __get_cpuid_count(leaves[i][0], leaves[i][1], &words[i][0], &words[i][1], &words[i][2],
                      &words[i][3]);
  words[1][1] = 0; // This one says which core answered.
  host->features = cache_mix(host->features, words, sizeof words);

  unsigned brand[13] = {0};
  for (unsigned i = 0, *part = brand; i < 3; i++, part += 4)
    __get_cpuid(0x80000002 + i, &part[0], &part[1], &part[2], &part[3]);
  const char *name = (const char *)brand + strspn((const char *)brand, " ");
  size_t length = strlen(name);
  while (length && name[length - 1] == ' ') length--;
  if (length) host->name = arena_string(arena, name, length);
}
#else
static int widest_lanes(void) { return 4; }

static const char *const *flags_for(int lanes, int widest) {
  static const char *const none[] = {NULL};
  (void)lanes, (void)widest;
  return none;
}

static void identify(Arena *arena, Host *host) {
  const char *platform = (const char *)getauxval(AT_PLATFORM);
  if (platform) host->name = arena_format(arena, "%s CPU", platform);
  host->features = cache_mix_string(host->features, host->name);
}
#endif

static void read_cache_fact(int index, const char *fact, char *line, int capacity) {
  char path[96];
  snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, fact);
  FILE *file = fopen(path, "re");
  if (!file || !fgets(line, capacity, file)) *line = 0;
  if (file) fclose(file);
}

// Linux knows the size of the last cache that one core can reach, where the C library may give the
// sum over a whole socket.
static int64_t cache_bytes(int level, int sysconf_name, int64_t typical) {
  char line[32];
  for (int index = level - 1; index <= level; index++) {
    read_cache_fact(index, "level", line, sizeof line);
    if (strtol(line, NULL, 10) != level) continue;
    read_cache_fact(index, "type", line, sizeof line);
    if (*line == 'I') continue;
    read_cache_fact(index, "size", line, sizeof line);
    int64_t kib = strtoll(line, NULL, 10);
    if (kib > 0) return kib << 10;
  }
  int64_t bytes = sysconf(sysconf_name);
  return bytes > 0 ? bytes : typical;
}

const Host *host_describe(Arena *arena, Diagnostics *diagnostics) {
  int widest = widest_lanes(), lanes = widest;
  const char *wanted = setting("FUSEC_CPU_LANES");
  if (wanted) {
    lanes = !strcmp(wanted, "4") ? 4 : !strcmp(wanted, "8") ? 8 : !strcmp(wanted, "16") ? 16 : 0;
    if (!lanes || lanes > widest) {
      diag_fail(diagnostics, STATUS_ENVIRONMENT, "FUSEC_CPU_LANES is '%s', but this CPU allows %s",
                wanted,
                widest == 16  ? "4, 8 or 16"
                : widest == 8 ? "4 or 8"
                              : "only 4");
      return NULL;
    }
  }
  int64_t l1 = cache_bytes(1, _SC_LEVEL1_DCACHE_SIZE, 32 << 10);
  int64_t l2 = cache_bytes(2, _SC_LEVEL2_CACHE_SIZE, 512 << 10);
  int64_t last = cache_bytes(3, _SC_LEVEL3_CACHE_SIZE, l2);
  Host *host = NEW(arena, Host);
  *host = (Host){"CPU", target_cpu(lanes, l1, l2, last), flags_for(lanes, widest), {0}};
  identify(arena, host);
  return host;
}
