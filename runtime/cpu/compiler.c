// C text to loaded code, through the system's compiler and the cache.
//
// The compiler is started directly, with no shell, in as many copies as there are pieces and cores.
// Its output is read into memory and loaded from there, so nothing that happens to the cache later,
// and no `noexec` mount, can get in the way.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/cpu/cpu.h"
#include "runtime/library.h"
#include "runtime/threads.h"
#include "support/files.h"

static bool is_program(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

static const char *find_program(Arena *arena, const char *name) {
  if (strchr(name, '/')) return is_program(name) ? name : NULL;
  const char *folders = getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin";
  for (const char *folder; (folder = next_in_path(arena, &folders));) {
    const char *path = arena_format(arena, "%s/%s", folder, name);
    if (is_program(path)) return path;
  }
  return NULL;
}

// A setting such as "ccache gcc" is several words, unless the whole of it names a program.
static Words command_from(Arena *arena, const char *text) {
  Words words = {0};
  if (find_program(arena, text)) {
    ARRAY_PUSH(arena, words, find_program(arena, text));
    return words;
  }
  for (size_t length; text += strspn(text, " \t"), (length = strcspn(text, " \t")); text += length)
    ARRAY_PUSH(arena, words, arena_string(arena, text, length));
  if (words.count) words.items[0] = find_program(arena, words.items[0]);
  return words.count && words.items[0] ? words : (Words){0};
}

Words find_compiler(Arena *arena, Diagnostics *diagnostics) {
  static const char *const usual[] = {"cc", "gcc", "clang"};
  const char *variable = setting("FUSEC_CC") ? "FUSEC_CC" : "CC", *chosen = setting(variable);
  Words command = chosen ? command_from(arena, chosen) : (Words){0};
  for (int i = 0; !chosen && !command.count && i < COUNT_OF(usual); i++)
    command = command_from(arena, usual[i]);
  if (command.count) return command;
  if (chosen)
    diag_fail(diagnostics, STATUS_ENVIRONMENT, "no C compiler: %s is '%s', which cannot be run",
              variable, chosen);
  else
    diag_fail(diagnostics, STATUS_ENVIRONMENT,
              "no C compiler: CPU kernels need cc, gcc or clang on the PATH");
  diag_help(diagnostics, "install one (apt install gcc), or name one in FUSEC_CC");
  return command;
}

// Whether the command names GCC, under whatever links. Clang refuses options that it does not know.
static bool is_gcc(Arena *arena, Words command) {
  ARRAY_EACH (word, command) {
    char real[PATH_MAX];
    const char *path = find_program(arena, *word);
    if (path && realpath(path, real) && strstr(strrchr(real, '/'), "gcc")) return true;
  }
  return false;
}

// Kernels come unrolled and in vectors, so most of what -O2 adds finds nothing to do, and so do
// these passes of -O1. Vectors of four lanes leave more to the compiler. Without -fsched-pressure,
// GCC interleaves unrolled vectors until it spills them.
static const char *const *gcc_flags(const Host *host) {
  static const char *const narrow[] = {"-fsched-pressure", NULL};
  static const char *const wide[] = {"-fsched-pressure",
                                     "-O1",
                                     "-fcaller-saves",
                                     "-falign-loops",
                                     "-freorder-blocks-algorithm=stc",
                                     "-fno-thread-jumps",
                                     "-fno-ipa-pure-const",
                                     "-fno-ipa-reference",
                                     "-fno-ipa-profile",
                                     "-fno-tree-sink",
                                     "-fno-tree-slsr",
                                     "-fno-tree-reassoc",
                                     "-fno-cprop-registers",
                                     "-fno-shrink-wrap",
                                     "-fno-split-wide-types",
                                     "-fno-combine-stack-adjustments",
                                     "-fno-tree-builtin-call-dce",
                                     "-fno-ssa-backprop",
                                     "-fno-tree-phiprop",
                                     "-fno-dse",
                                     "-fno-dce",
                                     NULL};
  return host->target.cpu.lanes > 4 ? wide : narrow;
}

// One piece on its way through the compiler.
typedef struct {
  CacheKey key;
  Blob image;
  const char *source, *output, *log;
  pid_t process; // 0 unless it is running.
} Job;

static int wait_for(Job *job) {
  int status = 0; // It stays so in a program that ignores SIGCHLD, where the output must tell.
  while (waitpid(job->process, &status, 0) < 0 && errno == EINTR) continue;
  job->process = 0;
  return status;
}

static void clear_away(void *resource) {
  Job *job = resource;
  if (job->process) wait_for(job);
  unlink(job->source);
  unlink(job->output);
  unlink(job->log);
}

static void remove_folder(void *path) { rmdir(path); }

static const char *make_work_folder(Arena *arena, Diagnostics *diagnostics) {
  const char *places[] = {setting("TMPDIR"), "/tmp", cache_folder(arena)};
  int error = 0;
  for (int i = 0; i < COUNT_OF(places); i++) {
    if (!places[i]) continue;
    char *folder = arena_format(arena, "%s/fusec-XXXXXX", places[i]);
    if (mkdtemp(folder)) {
      arena_defer(arena, remove_folder, folder);
      return folder;
    }
    if (!error) error = errno;
  }
  diag_fail(diagnostics, STATUS_ENVIRONMENT, "cannot make a folder in %s for the C compiler: %s",
            places[0] ? places[0] : places[1], strerror(error));
  return NULL;
}

static bool write_source(const char *path, const char *text, Diagnostics *diagnostics) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  bool written = file >= 0 && write_fully(file, text, strlen(text));
  int error = errno;
  if (file >= 0) close(file);
  return written ||
         diag_fail(diagnostics, STATUS_ENVIRONMENT, "cannot write %s: %s", path, strerror(error));
}

// Returns an errno. The compiler's messages go to the log, and it reads nothing.
static int spawn(Job *job, const char *const *words) {
  posix_spawn_file_actions_t files;
  int error = posix_spawn_file_actions_init(&files);
  if (error) return error;
  error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!error)
    error =
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, job->log, O_WRONLY | O_CREAT, 0600);
  if (!error) error = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  if (!error) error = posix_spawn(&job->process, words[0], &files, NULL, (char **)words, environ);
  posix_spawn_file_actions_destroy(&files);
  if (error) job->process = 0;
  return error;
}

static bool start(Arena *arena, Job *job, Words command, const char *stem, const char *text,
                  Diagnostics *diagnostics) {
  job->source = arena_format(arena, "%s.c", stem);
  job->output = arena_format(arena, "%s.so", stem);
  job->log = arena_format(arena, "%s.log", stem);
  arena_defer(arena, clear_away, job);
  // The C and maths libraries are in the process already. Linking them takes a fourth of a small
  // build.
  const char *rest[] = {job->source, "-o", job->output, "-nostdlib", "-lgcc", NULL};
  Words words = {0};
  ARRAY_EACH (word, command) ARRAY_PUSH(arena, words, *word);
  for (int i = 0; i < COUNT_OF(rest); i++) ARRAY_PUSH(arena, words, rest[i]);
  if (!write_source(job->source, text, diagnostics)) return false;
  int error = spawn(job, words.items);
  return !error || diag_fail(diagnostics, STATUS_ENVIRONMENT, "cannot start the C compiler, %s: %s",
                             command.items[0], strerror(error));
}

static bool collect(Arena *arena, Job *job, const char *compiler, Diagnostics *diagnostics) {
  int status = wait_for(job);
  chmod(job->output, 0600);
  if (status == 0) job->image = read_own_file(arena, job->output);
  if (job->image.bytes) return true;
  const char *outcome = WIFSIGNALED(status)
                            ? arena_format(arena, "was killed by signal %d", WTERMSIG(status))
                        : status ? arena_format(arena, "failed with status %d", WEXITSTATUS(status))
                                 : "wrote no library";
  diag_fail(diagnostics, STATUS_ENVIRONMENT, "the C compiler, %s, %s", compiler, outcome);
  Blob log = read_own_file(arena, job->log);
  while (log.bytes && log.data[log.bytes - 1] == '\n') log.bytes--;
  if (log.bytes)
    diag_note(diagnostics, NOWHERE, "it said:\n%.*s", log.bytes < 4000 ? (int)log.bytes : 4000,
              log.data);
  diag_help(diagnostics, "kernels need GCC or Clang, with binutils; FUSEC_CC names the compiler");
  return false;
}

static bool compile_missing(Arena *arena, Words command, const Code *code, Job *jobs,
                            Diagnostics *diagnostics) {
  const char *folder = NULL;
  int running = 0, most = default_threads();
  for (int started = 0, done = 0; done < code->count; done++) {
    for (; started < code->count && running < most; started++) {
      if (jobs[started].image.data) continue;
      if (!folder) folder = make_work_folder(arena, diagnostics);
      if (!folder || !start(arena, &jobs[started], command,
                            arena_format(arena, "%s/kernels%d", folder, started),
                            code->pieces[started].text, diagnostics))
        return false;
      running++;
    }
    if (!jobs[done].process) continue;
    running--;
    if (!collect(arena, &jobs[done], command.items[0], diagnostics)) return false;
  }
  return true;
}

// The loader takes a path that it has seen before for the library that it loaded then, and a file
// descriptor's number comes round again. So the file's inode number is spelled into its path, in
// binary, with "/" and "./", which change nothing else.
static void *open_through_proc(int file) {
  struct stat facts;
  if (fstat(file, &facts) != 0) return NULL;
  char path[192] = "/proc/self/fd/", *end = path + strlen(path);
  for (uint64_t bits = facts.st_ino; bits; bits >>= 1) end = stpcpy(end, bits & 1 ? "./" : "/");
  snprintf(end, 16, "%d", file);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library) return library;
  // A program that loaded fusec as a plug-in may have kept the maths library private to it.
  Dl_info maths;
  if (dladdr((void *)erfc, &maths)) dlopen(maths.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void unload(void *library) { dlclose(library); }

static void *load_image(Arena *arena, Blob image, Diagnostics *diagnostics) {
  dlerror();
  int file = memfd_create("fusec-kernels", MFD_CLOEXEC);
  void *library =
      file >= 0 && write_fully(file, image.data, image.bytes) ? open_through_proc(file) : NULL;
  int error = errno;
  if (file >= 0) close(file);
  if (library) {
    arena_defer(arena, unload, library);
    return library;
  }
  const char *why = dlerror();
  diag_fail(diagnostics, STATUS_ENVIRONMENT, "cannot load the compiled kernels: %s",
            why ? why : strerror(error));
  return NULL;
}

static bool build(Arena *arena, Arena *scratch, const Host *host, const Code *code,
                  void **libraries, Diagnostics *diagnostics) {
  static const char *const library_flags[] = {
      "-shared", "-fPIC", "-pipe", "-fno-stack-protector", "-fno-asynchronous-unwind-tables", NULL};
  if (!cache_limit(&(int64_t){0}, diagnostics)) return false;
  Words command = find_compiler(scratch, diagnostics);
  if (!command.count) return false;
  const char *const *lists[] = {code->flags, host->flags, library_flags,
                                is_gcc(scratch, command) ? gcc_flags(host) : NULL};
  for (int i = 0; i < COUNT_OF(lists) && lists[i]; i++)
    for (const char *const *flag = lists[i]; *flag; flag++) ARRAY_PUSH(scratch, command, *flag);

  CacheKey key = cache_mix_file(cache_mix_string(host->features, FUSEC_VERSION), command.items[0]);
  ARRAY_EACH (word, command) key = cache_mix_string(key, *word);
  Job *jobs = NEW_ARRAY(scratch, Job, code->count);
  for (int i = 0; i < code->count; i++) {
    jobs[i].key = cache_mix_string(key, code->pieces[i].text);
    jobs[i].image = cache_get(scratch, jobs[i].key);
  }
  if (!compile_missing(scratch, command, code, jobs, diagnostics)) return false;
  for (int i = 0; i < code->count; i++) {
    libraries[i] = load_image(arena, jobs[i].image, diagnostics);
    if (!libraries[i]) return false;
    if (jobs[i].source) cache_put(scratch, jobs[i].key, jobs[i].image);
  }
  return true;
}

void **cpu_compile(Arena *arena, const Host *host, const Code *code, Diagnostics *diagnostics) {
  void **libraries = NEW_ARRAY(arena, void *, code->count);
  Arena *scratch = arena_child(arena);
  bool built = !code->count || build(arena, scratch, host, code, libraries, diagnostics);
  arena_free(scratch);
  return built ? libraries : NULL;
}

CpuKernel *cpu_kernel_named(void *library, const char *name, Diagnostics *diagnostics) {
  CpuKernel *kernel = (CpuKernel *)dlsym(library, name);
  if (!kernel)
    diag_fail(diagnostics, STATUS_ENVIRONMENT, "the compiled code has no kernel '%s'", name);
  return kernel;
}
