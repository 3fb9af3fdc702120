// NVRTC is a hundred megabytes, so it is loaded only when the cache misses.
#include "runtime/cuda/nvrtc.h"

#include <string.h>

#include "runtime/cache.h"
#include "runtime/cuda/cuda.h"
#include "runtime/threads.h"

typedef struct {
  NvrtcApi api;
  int major, minor;
} Nvrtc;

typedef ARRAY(const char *) Options;

// One piece that the cache did not have.
typedef struct {
  const Nvrtc *nvrtc;
  const Options *options;
  int piece;
  CacheKey key;
  nvrtcProgram program;
  nvrtcResult result;
} Job;

static bool check(const Nvrtc *nvrtc, nvrtcResult result, const char *call,
                  Diagnostics *diagnostics) {
  return !result || diag_fail(diagnostics, STATUS_ENVIRONMENT, "%s failed: %s", call,
                              nvrtc->api.nvrtcGetErrorString(result));
}

#define NVRTC(nvrtc, diagnostics, function, ...)                                                   \
  check(nvrtc, (nvrtc)->api.function(__VA_ARGS__), #function, diagnostics)

static const char *find_nvrtc(Arena *arena, CudaOptions options, Diagnostics *diagnostics) {
  // CUDA 13 dropped the GPUs before sm_75, and a driver loads no cubin from a later release.
  bool needs_oldest =
      options.arch < 75 || (options.newest_major && options.newest_major < NEWEST_CUDA);
  int newest = needs_oldest ? OLDEST_CUDA : NEWEST_CUDA;
  const char *path = find_cuda_library(arena, "nvrtc", newest);
  if (path) return path;
  diag_fail(diagnostics, STATUS_ENVIRONMENT, "NVRTC %s, which compiles CUDA kernels, was not found",
            needs_oldest ? "12" : "12 or 13");
  diag_help(diagnostics,
            "install the CUDA toolkit or the wheel (pip install %s), "
            "or name libnvrtc.so in FUSEC_NVRTC",
            cuda_wheel(arena, "nvidia-cuda-nvrtc", newest));
  return NULL;
}

static const Nvrtc *open_nvrtc(Arena *arena, const char *path, Diagnostics *diagnostics) {
  Nvrtc *nvrtc = NEW(arena, Nvrtc);
  const char *why = NULL;
  void *library = open_cuda_library(arena, path, "libnvrtc-builtins", &why);
  const char *missing = library ? bind_nvrtc(library, &nvrtc->api) : NULL;
  if (missing) why = arena_format(arena, "%s has no %s", path, missing);
  if (!library || missing) {
    diag_fail(diagnostics, STATUS_ENVIRONMENT, "cannot load NVRTC: %s", why);
    return NULL;
  }
  return NVRTC(nvrtc, diagnostics, nvrtcVersion, &nvrtc->major, &nvrtc->minor) ? nvrtc : NULL;
}

const char *nvrtc_describe(Arena *arena, int newest_major, Diagnostics *diagnostics) {
  CudaOptions options = {.arch = 90, .newest_major = newest_major};
  const char *path = find_nvrtc(arena, options, diagnostics);
  const Nvrtc *nvrtc = path ? open_nvrtc(arena, path, diagnostics) : NULL;
  return nvrtc ? arena_format(arena, "%d.%d, %s", nvrtc->major, nvrtc->minor, path) : NULL;
}

static Options options_for(Arena *arena, const Code *code, CudaOptions wanted) {
  Options options = {0};
  for (const char *const *flag = code->flags; *flag; flag++) ARRAY_PUSH(arena, options, *flag);
  ARRAY_PUSH(arena, options,
             arena_format(arena, "-arch=%s_%d", wanted.ptx ? "compute" : "sm", wanted.arch));
  if (!wanted.ptx) ARRAY_PUSH(arena, options, "--ptxas-options=-v");
  if (wanted.line_info) ARRAY_PUSH(arena, options, "-lineinfo");
  return options;
}

static void add_options_for_release(Arena *arena, const Nvrtc *nvrtc, Options *options) {
  int release = 100 * nvrtc->major + nvrtc->minor;
  // This leaves out built-in declarations that no kernel uses, which are slow to read.
  if (release >= 1204) ARRAY_PUSH(arena, *options, "--minimal");
  // A hit in NVRTC's own cache comes without the log of ptxas.
  if (release >= 1209) ARRAY_PUSH(arena, *options, "--no-cache");
}

static void destroy_program(void *resource) {
  Job *job = resource;
  job->nvrtc->api.nvrtcDestroyProgram(&job->program);
}

static void compile_jobs(void *jobs, int thread, int64_t first, int64_t end) {
  (void)thread;
  for (Job *job = (Job *)jobs + first; job < (Job *)jobs + end; job++)
    job->result =
        job->nvrtc->api.nvrtcCompileProgram(job->program, job->options->count, job->options->items);
}

// An entry in the cache is the image, then the log, each followed by a NUL, then the image's size.
static CudaImage image_in(Blob entry) {
  uint64_t bytes;
  memcpy(&bytes, entry.data + entry.bytes - sizeof bytes, sizeof bytes);
  return (CudaImage){entry.data, bytes, entry.data + bytes + 1};
}

static bool report_failure(const Job *job, const char *log, int arch, Diagnostics *diagnostics) {
  const Nvrtc *nvrtc = job->nvrtc;
  diag_fail(diagnostics, STATUS_ENVIRONMENT, "NVRTC %d.%d cannot compile the kernels for sm_%d: %s",
            nvrtc->major, nvrtc->minor, arch, nvrtc->api.nvrtcGetErrorString(job->result));
  size_t length = strnlen(log, 4000);
  while (length && log[length - 1] == '\n') length--;
  if (length) diag_note(diagnostics, NOWHERE, "it said:\n%.*s", (int)length, log);
  if (job->result == NVRTC_ERROR_INVALID_OPTION)
    diag_help(diagnostics, "each release knows only some GPUs; FUSEC_NVRTC names another");
  return false;
}

static bool collect(Arena *arena, Arena *scratch, const Job *job, CudaOptions options, Blob *entry,
                    Diagnostics *diagnostics) {
  const Nvrtc *nvrtc = job->nvrtc;
  size_t log_bytes = 0, bytes = 0;
  if (!NVRTC(nvrtc, diagnostics, nvrtcGetProgramLogSize, job->program, &log_bytes)) return false;
  char *log = arena_alloc(scratch, log_bytes + 1);
  if (!NVRTC(nvrtc, diagnostics, nvrtcGetProgramLog, job->program, log)) return false;
  if (job->result) return report_failure(job, log, options.arch, diagnostics);

  if (!(options.ptx ? NVRTC(nvrtc, diagnostics, nvrtcGetPTXSize, job->program, &bytes)
                    : NVRTC(nvrtc, diagnostics, nvrtcGetCUBINSize, job->program, &bytes)))
    return false;
  char *data = arena_alloc(arena, bytes + 1 + strlen(log) + 1 + sizeof(uint64_t));
  if (!(options.ptx ? NVRTC(nvrtc, diagnostics, nvrtcGetPTX, job->program, data)
                    : NVRTC(nvrtc, diagnostics, nvrtcGetCUBIN, job->program, data)))
    return false;
  uint64_t size = options.ptx ? strlen(data) : bytes;
  char *end = mempcpy(stpcpy(data + size + 1, log) + 1, &size, sizeof size);
  *entry = (Blob){data, (size_t)(end - data)};
  return true;
}

static bool compile(Arena *arena, Arena *scratch, const Code *code, CudaOptions wanted,
                    CudaImage *images, Diagnostics *diagnostics) {
  if (!cache_limit(&(int64_t){0}, diagnostics)) return false;
  const char *path = find_nvrtc(scratch, wanted, diagnostics);
  if (!path) return false;
  Options options = options_for(scratch, code, wanted);
  CacheKey key = cache_mix_file(cache_mix_string((CacheKey){0}, FUSEC_VERSION), path);
  ARRAY_EACH (option, options) key = cache_mix_string(key, *option);

  ARRAY(Job) jobs = {0};
  for (int i = 0; i < code->count; i++) {
    Job job = {.options = &options, .piece = i, .key = cache_mix_string(key, code->pieces[i].text)};
    Blob entry = cache_get(arena, job.key);
    if (entry.data)
      images[i] = image_in(entry);
    else
      ARRAY_PUSH(scratch, jobs, job);
  }
  if (!jobs.count) return true;

  const Nvrtc *nvrtc = open_nvrtc(scratch, path, diagnostics);
  if (!nvrtc) return false;
  add_options_for_release(scratch, nvrtc, &options);
  ARRAY_EACH (job, jobs) {
    job->nvrtc = nvrtc;
    if (!NVRTC(nvrtc, diagnostics, nvrtcCreateProgram, &job->program, code->pieces[job->piece].text,
               "kernels.cu", 0, NULL, NULL))
      return false;
    arena_defer(scratch, destroy_program, job);
  }
  parallel_ranges(jobs.count > 1 ? default_threads() : 1, jobs.count, compile_jobs, jobs.items);
  ARRAY_EACH (job, jobs) {
    Blob entry;
    if (!collect(arena, scratch, job, wanted, &entry, diagnostics)) return false;
    cache_put(scratch, job->key, entry);
    images[job->piece] = image_in(entry);
  }
  return true;
}

CudaImage *cuda_compile(Arena *arena, const Code *code, CudaOptions options,
                        Diagnostics *diagnostics) {
  CudaImage *images = NEW_ARRAY(arena, CudaImage, code->count);
  Arena *scratch = arena_child(arena);
  bool compiled = !code->count || compile(arena, scratch, code, options, images, diagnostics);
  arena_free(scratch);
  return compiled ? images : NULL;
}
