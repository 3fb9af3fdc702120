// What is written reads back, and a write that fails leaves the old file whole and no litter.
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/files/replace.h"
#include "tests/files/scratch.h"

static void assert_reads_back(Scratch *scratch, const char *path, const char *name,
                              const Tensor *written) {
  const TensorFile *file = tensor_file_open(&scratch->arena, path, &scratch->diagnostics);
  assert_non_null(file);
  const StoredTensor *stored = name ? tensor_file_find(file, name) : file->tensors.items[0];
  Tensor read = *written;
  read.data = arena_alloc(&scratch->arena, tensor_bytes(written));
  assert_true(tensor_file_suits(file, stored, "x", &read, &scratch->diagnostics));
  assert_true(tensor_file_read(&scratch->arena, file, stored, &read, &scratch->diagnostics));
  assert_memory_equal(read.data, written->data, tensor_bytes(written));
  assert_int_equal(stored->offset % (uint64_t)dtype_bytes(read.dtype), 0);
}

static void every_dtype_reads_back_from_both_formats(void **state) {
  Scratch *scratch = *state;
  Tensor tensors[DTYPE_COUNT];
  const char *names[DTYPE_COUNT];
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    names[dtype] = dtype_name(dtype);
    tensors[dtype] = (Tensor){dtype, (int)dtype % 3, {3, 5}, arena_alloc(&scratch->arena, 120)};
    for (int64_t i = 0; i < tensor_elements(&tensors[dtype]); i++)
      tensor_set(&tensors[dtype], i, scalar_cast((Scalar){.integer = i + 1}, DTYPE_I64, dtype));
  }
  const char *single = scratch_path(scratch, "all.safetensors"),
             *folder = scratch_path(scratch, "new/folder");
  assert_true(tensor_files_write(&scratch->arena, single, names, tensors, DTYPE_COUNT,
                                 &scratch->diagnostics));
  assert_true(tensor_files_write(&scratch->arena, folder, names, tensors, DTYPE_COUNT,
                                 &scratch->diagnostics));
  assert_int_equal(count_entries(folder), DTYPE_COUNT);
  for (int i = 0; i < DTYPE_COUNT; i++) {
    assert_reads_back(scratch, single, names[i], &tensors[i]);
    assert_reads_back(scratch, arena_format(&scratch->arena, "%s/%s.npy", folder, names[i]), NULL,
                      &tensors[i]);
  }
}

// The first output fits under the limit on a file's size, and the second does not.
static bool write_past_the_limit(Scratch *scratch, void (*on_limit)(int)) {
  static char data[1 << 16];
  const Tensor tensors[] = {{DTYPE_U8, 1, {4}, data}, {DTYPE_U8, 1, {sizeof data}, data}};
  struct rlimit old;
  getrlimit(RLIMIT_FSIZE, &old);
  signal(SIGXFSZ, on_limit);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, old.rlim_max});
  bool written = tensor_files_write(&scratch->arena, scratch->folder, (const char *[]){"a", "b"},
                                    tensors + (on_limit != SIG_IGN), on_limit == SIG_IGN ? 2 : 1,
                                    &scratch->diagnostics);
  setrlimit(RLIMIT_FSIZE, &old);
  return written;
}

static void a_full_disk_changes_none_of_the_outputs(void **state) {
  Scratch *scratch = *state;
  const char *a = scratch_file(scratch, "a.npy", "old", 3),
             *b = scratch_file(scratch, "b.npy", "old", 3);
  assert_false(write_past_the_limit(scratch, SIG_IGN));
  assert_refused(scratch, STATUS_ENVIRONMENT, "b.npy");
  assert_string_equal(file_contents(scratch, a).data, "old");
  assert_string_equal(file_contents(scratch, b).data, "old");
  assert_int_equal(count_entries(scratch->folder), 2);
}

static void die(int signal_number) {
  (void)signal_number;
  raise(SIGKILL);
}

static void being_killed_in_mid_write_leaves_the_old_file(void **state) {
  Scratch *scratch = *state;
  const char *path = scratch_file(scratch, "a.npy", "old", 3);
  pid_t child = fork();
  if (child == 0) _exit(write_past_the_limit(scratch, die));
  int status;
  waitpid(child, &status, 0);
  assert_true(WIFSIGNALED(status));
  assert_string_equal(file_contents(scratch, path).data, "old");
}

static void a_link_and_a_mode_survive(void **state) {
  Scratch *scratch = *state;
  const char *real = scratch_file(scratch, "real", "old", 3), *link = scratch_path(scratch, "link");
  assert_true(chmod(real, 0640) == 0 && symlink("real", link) == 0);
  assert_true(replace_file(&scratch->arena, link, "new", 3, &scratch->diagnostics));
  struct stat status;
  assert_true(lstat(link, &status) == 0 && S_ISLNK(status.st_mode));
  assert_true(stat(real, &status) == 0 && (status.st_mode & 0777) == 0640);
  assert_string_equal(file_contents(scratch, real).data, "new");
}

static void a_pipe_is_written_to_and_not_replaced(void **state) {
  Scratch *scratch = *state;
  int ends[2];
  char got[4] = "";
  assert_int_equal(pipe(ends), 0);
  assert_true(replace_file(&scratch->arena,
                           arena_format(&scratch->arena, "/proc/self/fd/%d", ends[1]), "new", 3,
                           &scratch->diagnostics));
  assert_int_equal(read(ends[0], got, 3), 3);
  assert_string_equal(got, "new");
  close(ends[0]);
  close(ends[1]);
}

static void a_missing_folder_is_named(void **state) {
  Scratch *scratch = *state;
  assert_false(replace_file(&scratch->arena, scratch_path(scratch, "absent/file"), "x", 1,
                            &scratch->diagnostics));
  assert_refused(scratch, STATUS_ENVIRONMENT, "absent/file: No such file");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(every_dtype_reads_back_from_both_formats),
      SCRATCH_TEST(a_full_disk_changes_none_of_the_outputs),
      SCRATCH_TEST(being_killed_in_mid_write_leaves_the_old_file),
      SCRATCH_TEST(a_link_and_a_mode_survive),
      SCRATCH_TEST(a_pipe_is_written_to_and_not_replaced),
      SCRATCH_TEST(a_missing_folder_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
