// The cache may cost time, and nothing else.
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/cache.h"
#include "tests/runtime/fixture.h"

static CacheKey key_for(int number) { return cache_mix((CacheKey){0}, &number, sizeof number); }

typedef ARRAY(const char *) Paths;

static Paths entries(Bench *bench) {
  assert_int_equal(chdir(bench->folder), 0);
  Paths paths = {0};
  glob_t found;
  if (glob("cache/*/*", 0, NULL, &found) == 0)
    for (size_t i = 0; i < found.gl_pathc; i++)
      ARRAY_PUSH(&bench->arena, paths, arena_format(&bench->arena, "%s", found.gl_pathv[i]));
  globfree(&found);
  return paths;
}

static const char *stored(Bench *bench, CacheKey key) {
  cache_put(&bench->arena, key, (Blob){"kernels", 7});
  assert_string_equal(cache_get(&bench->arena, key).data, "kernels");
  return entries(bench).items[0];
}

static void an_entry_is_private(void **state) {
  struct stat facts;
  stat(stored(*state, key_for(1)), &facts);
  assert_int_equal(facts.st_mode & 0777, 0600);
  stat("cache", &facts);
  assert_int_equal(facts.st_mode & 0777, 0700);
}

static void a_damaged_entry_is_a_miss(void **state) {
  Bench *bench = *state;
  CacheKey key = key_for(1);
  for (int length = 0; length < 7 + (int)sizeof key; length++) {
    assert_int_equal(truncate(stored(bench, key), length), 0);
    assert_null(cache_get(&bench->arena, key).data);
  }
  bench_write(bench, stored(bench, key), "something else of some length", 0600);
  assert_null(cache_get(&bench->arena, key).data);
  chmod(stored(bench, key), 0666);
  assert_null(cache_get(&bench->arena, key).data);

  const char *path = stored(bench, key);
  unlink(path);
  assert_int_equal(mkfifo(path, 0600), 0);
  assert_null(cache_get(&bench->arena, key).data);
  unlink(path);
  assert_int_equal(rename(stored(bench, key_for(2)), path), 0);
  assert_null(cache_get(&bench->arena, key).data);
}

static void the_entries_used_longest_ago_go(void **state) {
  enum { LIMIT = 64000, BYTES = 1000 };
  Bench *bench = *state;
  setenv("FUSEC_CACHE_BYTES", "64000", 1);
  Blob blob = {arena_alloc(&bench->arena, LIMIT), BYTES};
  cache_put(&bench->arena, key_for(0), blob);
  for (int i = 1; i < 300; i++) {
    Paths paths = entries(bench);
    assert_true(paths.count * BYTES <= LIMIT);
    ARRAY_EACH (path, paths) utimensat(AT_FDCWD, *path, (struct timespec[2]){0}, 0);
    assert_non_null(cache_get(&bench->arena, key_for(0)).data);
    cache_put(&bench->arena, key_for(i), blob);
    assert_non_null(cache_get(&bench->arena, key_for(i)).data);
  }
  cache_put(&bench->arena, key_for(-1), (Blob){blob.data, LIMIT});
  assert_null(cache_get(&bench->arena, key_for(-1)).data);
}

static void the_folder_follows_the_environment(void **state) {
  Bench *bench = *state;
  setenv("XDG_CACHE_HOME", "/caches", 1);
  setenv("HOME", "/home/user", 1);
  assert_non_null(strstr(cache_folder(&bench->arena), bench->folder));
  setenv("FUSEC_CACHE_DIR", "", 1);
  assert_string_equal(cache_folder(&bench->arena), "/caches/fusec");
  unsetenv("XDG_CACHE_HOME");
  assert_string_equal(cache_folder(&bench->arena), "/home/user/.cache/fusec");
  unsetenv("HOME");
  assert_null(cache_folder(&bench->arena));
  cache_put(&bench->arena, key_for(1), (Blob){"kernels", 7});
  assert_null(cache_get(&bench->arena, key_for(1)).data);
}

static bool runs(Bench *bench) {
  const Device *device = bench_device(bench, 1);
  const Tensor *inputs = pick_inputs(&bench->arena, 100);
  const Tensor *outputs =
      run_example(&bench->arena, device, pick_example(&bench->arena, device_target(device), 100),
                  inputs, &bench->diagnostics);
  if (outputs) assert_picked(inputs, outputs->data);
  return outputs;
}

static void a_warm_run_starts_no_compiler_until_it_changes(void **state) {
  static const char script[] = "#!/bin/sh\nprintf . >> \"$0.calls\"\nexec cc \"$@\"\n";
  Bench *bench = *state;
  const char *compiler = bench_write(bench, "counting cc", script, 0700);
  const char *calls = bench_write(bench, "counting cc.calls", "", 0600);
  setenv("FUSEC_CC", compiler, 1);
  for (int i = 0; i < 2; i++) {
    assert_fine(bench, runs(bench));
    assert_string_equal(read_own_file(&bench->arena, calls).data, "..");
  }
  bench_write(bench, "counting cc", arena_format(&bench->arena, "%s# A later version.\n", script),
              0700);
  assert_fine(bench, runs(bench));
  assert_string_equal(read_own_file(&bench->arena, calls).data, "....");
}

static void a_cache_that_cannot_be_written_only_costs_time(void **state) {
  Bench *bench = *state;
  bench_write(bench, "cache", "a file where the folder should be", 0400);
  assert_fine(bench, runs(bench));
}

static void the_limit_may_have_a_unit(void **state) {
  static const struct {
    const char *text;
    int64_t bytes;
  } cases[] = {{"", 512 << 20},     {"0", 0},
               {" +64000 ", 64000}, {"100B", 100},
               {"4k", 4096},        {"4kB", 4000},
               {"500M", 500 << 20}, {"500Mi", 500 << 20},
               {"2G", 2LL << 30},   {"2 gib", 2LL << 30},
               {"2GB", 2000000000}, {"1.5G", 3 << 29},
               {"1T", 1LL << 40},   {"99999999999999999999T", INT64_MAX}};
  Bench *bench = *state;
  for (int i = 0; i < COUNT_OF(cases); i++) {
    int64_t bytes;
    setenv("FUSEC_CACHE_BYTES", cases[i].text, 1);
    assert_true(cache_limit(&bytes, &bench->diagnostics));
    assert_int_equal(bytes, cases[i].bytes);
  }
  setenv("FUSEC_CACHE_BYTES", "2G", 1);
  stored(bench, key_for(1));
}

static void a_limit_that_is_no_size_is_an_error(void **state) {
  static const char *const cases[] = {"lots", "-1",  "G",     "2X",  "2GG",
                                      "2G B", "2iB", "1,000", "1e9", " "};
  Bench *bench = *state;
  for (int i = 0; i < COUNT_OF(cases); i++) {
    setenv("FUSEC_CACHE_BYTES", cases[i], 1);
    assert_false(runs(bench));
    assert_int_equal(bench->diagnostics.status, STATUS_ENVIRONMENT);
    assert_non_null(strstr(bench->diagnostics.list.items[0].message, "FUSEC_CACHE_BYTES"));
    bench->diagnostics = (Diagnostics){.arena = &bench->arena};
  }
  unsetenv("FUSEC_CACHE_BYTES");
}

static void sixteen_processes_share_an_empty_cache(void **state) {
  Bench *bench = *state;
  for (int i = 0; i < 16; i++)
    if (fork() == 0) _exit(!runs(bench));
  for (int i = 0, status; i < 16; i++) {
    assert_true(wait(&status) > 0);
    assert_int_equal(status, 0);
  }
  assert_int_equal(entries(bench).count, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BENCH_TEST(an_entry_is_private),
      BENCH_TEST(a_damaged_entry_is_a_miss),
      BENCH_TEST(the_entries_used_longest_ago_go),
      BENCH_TEST(the_folder_follows_the_environment),
      BENCH_TEST(a_warm_run_starts_no_compiler_until_it_changes),
      BENCH_TEST(a_cache_that_cannot_be_written_only_costs_time),
      BENCH_TEST(the_limit_may_have_a_unit),
      BENCH_TEST(a_limit_that_is_no_size_is_an_error),
      BENCH_TEST(sixteen_processes_share_an_empty_cache),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
