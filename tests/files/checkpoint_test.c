// Sharded checkpoints: which file a folder stands for, and each way in which an index can be wrong.
#include <string.h>
#include <sys/stat.h>

#include "tests/files/scratch.h"

static const char *put_text(Scratch *scratch, const char *name, const char *text) {
  return scratch_file(scratch, name, text, strlen(text));
}

static const char *put_shard(Scratch *scratch, const char *name) {
  const char *path = scratch_path(scratch, name);
  Tensor tensor = {DTYPE_F32, 1, {2}, (float[]){1, 2}};
  assert_true(tensor_files_write(&scratch->arena, path, (const char *[]){"x"}, &tensor, 1,
                                 &scratch->diagnostics));
  return path;
}

static const TensorFile *open_path(Scratch *scratch, const char *path) {
  return tensor_file_open(&scratch->arena, path, &scratch->diagnostics);
}

// The file that holds the tensor's data.
static const TensorFile *locate(Scratch *scratch, const TensorFile *file, const char *name) {
  assert_non_null(file);
  const StoredTensor *stored = tensor_file_find(file, name);
  return tensor_file_locate(&scratch->arena, &file, &stored, &scratch->diagnostics) ? file : NULL;
}

static void a_shard_is_opened_once_and_only_when_needed(void **state) {
  Scratch *scratch = *state;
  // Its ninth byte is where a safetensors header would open.
  const TensorFile *index =
      open_path(scratch, put_text(scratch, "list",
                                  "{\"meta\":{},\"weight_map\":{\"x\":\"a..b/1.safetensors\"}}"));
  assert_int_equal(mkdir(scratch_path(scratch, "a..b"), 0700), 0);
  const char *path = put_shard(scratch, "a..b/1.safetensors");
  const TensorFile *shard = locate(scratch, index, "x");
  assert_non_null(shard);
  assert_string_equal(shard->name, path);
  assert_ptr_equal(locate(scratch, index, "x"), shard);
}

static void a_bad_index_is_refused(void **state) {
  static const char *const cases[][2] = {
      {"{\n\"weight_map\": {\"x\": ", "on line 2"},
      {"<html>", "not a valid index"},
      {"[]", "no \"weight_map\""},
      {"{\"hidden_size\": 8}", "no \"weight_map\""},
      {"{\"weight_map\": [\"a\"]}", "no \"weight_map\""},
      {"{\"weight_map\": {\"x\": 1}}", "names no file for 'x'"},
      {"{\"weight_map\": {\"x\": \"\"}}", "names no file for 'x'"},
      {"{\"weight_map\": {\"x\": \"a\\nb\"}}", "names no file for 'x'"},
      {"{\"weight_map\": {\"x\": \"a\", \"x\": \"b\"}}", "duplicate"},
      {"{\"weight_map\": {\"x\": \"../a\"}}", "'x' in ../a, which leaves its folder"},
      {"{\"weight_map\": {\"x\": \"a/../../b\"}}", "leaves its folder"},
      {"{\"weight_map\": {\"x\": \"..\"}}", "leaves its folder"},
      {"{\"weight_map\": {\"x\": \"/a\"}}", "leaves its folder"},
  };
  Scratch *scratch = *state;
  for (int i = 0; i < COUNT_OF(cases); i++) {
    assert_null(open_path(scratch, put_text(scratch, "index.json", cases[i][0])));
    assert_refused(scratch, STATUS_PROGRAM, cases[i][1]);
  }
}

static void a_bad_shard_is_refused(void **state) {
  static const char *const cases[][2] = {
      {"absent", "absent: No such file"},
      {".", "it is not a file"},
      {"index.json", "is itself an index"},
      {"pointer", "pointer is a Git LFS pointer"},
      {"1.safetensors", "1.safetensors, which has no such tensor"},
  };
  Scratch *scratch = *state;
  put_shard(scratch, "1.safetensors");
  put_text(scratch, "pointer", "version https://git-lfs.github.com/spec/v1\n");
  for (int i = 0; i < COUNT_OF(cases); i++) {
    put_text(scratch, "index.json",
             arena_format(&scratch->arena, "{\"weight_map\": {\"w\": \"%s\"}}", cases[i][0]));
    assert_null(locate(scratch, open_path(scratch, scratch->folder), "w"));
    assert_refused(scratch, STATUS_PROGRAM, cases[i][1]);
  }
}

static void a_folder_stands_for_its_index_or_its_only_file(void **state) {
  static const char index[] = "{\"weight_map\": {\"x\": \"2.safetensors\"}}";
  Scratch *scratch = *state;
  put_text(scratch, "pytorch_model.bin.index.json", index);
  assert_null(open_path(scratch, scratch->folder));
  assert_refused(scratch, STATUS_PROGRAM, "holds no .safetensors file");

  const char *first = put_shard(scratch, "1.safetensors");
  assert_string_equal(locate(scratch, open_path(scratch, scratch->folder), "x")->name, first);
  const char *second = put_shard(scratch, "2.safetensors");
  assert_null(open_path(scratch, scratch->folder));
  assert_refused(scratch, STATUS_PROGRAM, "several safetensors files and no index");

  put_text(scratch, "model.safetensors.index.json", index);
  assert_string_equal(locate(scratch, open_path(scratch, scratch->folder), "x")->name, second);
  put_text(scratch, "model.safetensors.index.fp16.json", index);
  assert_null(open_path(scratch, scratch->folder));
  assert_refused(scratch, STATUS_PROGRAM, "several indexes");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_shard_is_opened_once_and_only_when_needed),
      SCRATCH_TEST(a_bad_index_is_refused),
      SCRATCH_TEST(a_bad_shard_is_refused),
      SCRATCH_TEST(a_folder_stands_for_its_index_or_its_only_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
