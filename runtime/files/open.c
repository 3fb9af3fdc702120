// Opens a tensor file: tells its format from its first bytes, and has that format list its tensors.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/files/elements.h"
#include "runtime/files/formats.h"
#include "runtime/files/stream.h"

void stored_add_axis(StoredTensor *stored, int64_t size) {
  if (stored->rank == MAX_RANK)
    stored->obstacle = "has more axes than the limit of rank 8";
  else
    stored->sizes[stored->rank++] = size;
}

bool stored_bytes(const StoredTensor *stored, uint64_t *bytes) {
  // Even an empty tensor's other axes get multiplied together.
  double product = 1;
  bool empty = false;
  for (int axis = 0; axis < stored->rank; axis++) {
    empty |= stored->sizes[axis] == 0;
    if (stored->sizes[axis] > 0) product *= (double)stored->sizes[axis];
  }
  if (product > MAX_ELEMENTS) return false;
  *bytes = empty ? 0 : (uint64_t)product * (uint64_t)stored_width(stored);
  return true;
}

bool tensor_file_add(Arena *arena, TensorFile *file, StoredTensor *stored) {
  if (stored->name) {
    if (tensor_file_find(file, stored->name)) return false;
    map_put_string(arena, &file->by_name, stored->name, stored);
  }
  ARRAY_PUSH(arena, file->tensors, stored);
  return true;
}

const StoredTensor *tensor_file_find(const TensorFile *file, const char *name) {
  return map_get_string(&file->by_name, name);
}

const char *printable(Arena *arena, const char *text) {
  char *copy = arena_format(arena, "%.80s", text);
  for (char *c = copy; *c; c++)
    if ((unsigned char)*c < ' ' || *c == 0x7F) *c = '?';
  return copy;
}

// Headers and data are read at different times, which a pipe does not allow.
static bool copy_pipe(Arena *arena, FILE *pipe, TensorFile *file, Diagnostics *diagnostics) {
  FILE *copy = stream_own(arena, tmpfile());
  char chunk[1 << 16];
  bool copied = copy;
  for (size_t got; copied && (got = fread(chunk, 1, sizeof chunk, pipe)) > 0; file->bytes += got)
    copied = fwrite(chunk, 1, got, copy) == got;
  if (!copied || ferror(pipe) || fflush(copy) != 0)
    return diag_fail(diagnostics, STATUS_ENVIRONMENT, "cannot copy %s to a temporary file: %s",
                     file->name, strerror(errno));
  file->path = arena_format(arena, "/proc/self/fd/%d", fileno(copy));
  return true;
}

static bool read_headers(Arena *arena, Arena *scratch, FILE *handle, TensorFile *file,
                         Diagnostics *diagnostics) {
  static const char lfs_pointer[] = "version https://git-lfs.github.com/spec/";
  unsigned char start[sizeof lfs_pointer] = {0};
  size_t got = fread(start, 1, sizeof start - 1, handle);
  rewind(handle);
  if (got == 0) return diag_error(diagnostics, NOWHERE, "%s is empty", file->name);

  if (memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) == 0) {
    file->format = FORMAT_NPY;
    StoredTensor *stored =
        npy_read_header(arena, stream_of(handle), file->bytes, file->name, diagnostics);
    return stored && tensor_file_add(arena, file, stored);
  }
  const char *text = (const char *)start;
  if (strcmp(text, lfs_pointer) == 0) {
    diag_error(diagnostics, NOWHERE, "%s is a Git LFS pointer, not the data that it stands for",
               file->name);
    diag_help(
        diagnostics,
        "run 'git lfs install' and 'git lfs pull' in its repository, or download the file itself");
    return false;
  }
  // JSON has no zero byte, and the start of a safetensors file or an archive always has one.
  if (strlen(text) == got &&
      (text[strspn(text, " \t\r\n")] == '{' || ends_with(file->name, ".json"))) {
    file->format = FORMAT_INDEX;
    return checkpoint_read_index(arena, scratch, stream_of(handle), file, diagnostics);
  }
  // A safetensors file starts with a length, which could spell any other format's signature.
  if (start[8] == '{' || (start[8] == ' ' && little_endian(start, 8) < file->bytes)) {
    file->format = FORMAT_SAFETENSORS;
    return safetensors_read_header(arena, stream_of(handle), file, diagnostics);
  }
  if (memcmp(start, "PK", 2) == 0) {
    file->format = FORMAT_NPZ;
    return npz_read_directory(arena, file, diagnostics);
  }
  bool pickle = start[0] == 0x80 && start[1] >= 2 && start[1] <= 5;
  diag_error(diagnostics, NOWHERE, "%s %s", file->name,
             pickle ? "holds pickled data, which fusec never loads"
                    : "is not a .npy, .npz or safetensors file");
  diag_help(diagnostics, "save tensors with numpy.save or safetensors.torch.save_file");
  return false;
}

static bool open_file(Arena *arena, Arena *scratch, TensorFile *file, Diagnostics *diagnostics) {
  struct stat status;
  FILE *handle = stream_own(scratch, fopen(file->path, "rbe"));
  if (!handle || fstat(fileno(handle), &status) != 0)
    return diag_error(diagnostics, NOWHERE, "cannot read %s: %s", file->name, strerror(errno));
  if (S_ISREG(status.st_mode)) {
    file->bytes = (uint64_t)status.st_size;
    return read_headers(arena, scratch, handle, file, diagnostics);
  }
  if (!S_ISFIFO(status.st_mode))
    return diag_error(diagnostics, NOWHERE, "cannot read %s: it is %s", file->name,
                      S_ISDIR(status.st_mode) ? "a directory" : "not a file");
  return copy_pipe(arena, handle, file, diagnostics) &&
         open_file(arena, scratch, file, diagnostics);
}

const TensorFile *tensor_file_open(Arena *arena, const char *path, Diagnostics *diagnostics) {
  TensorFile *file = NEW(arena, TensorFile);
  Arena *scratch = arena_child(arena);
  struct stat status;
  if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
    path = checkpoint_in_folder(scratch, path, diagnostics);
  if (path) file->name = file->path = arena_string(arena, path, strlen(path));
  bool opened = path && open_file(arena, scratch, file, diagnostics);
  arena_free(scratch);
  return opened ? file : NULL;
}
