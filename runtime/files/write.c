// Writes a run's results. The path chooses the form, and the data goes out from where it lies.
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "runtime/files/formats.h"
#include "runtime/files/replace.h"

static bool has_extension(const char *path, const char *extension) {
  struct stat status;
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot + 1, extension) == 0 &&
         !(stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

bool tensor_files_accept(const char *path, int count, Diagnostics *diagnostics) {
  static const char *const foreign[] = {"npz", "pt", "pth", "bin", "json", "csv", "txt"};
  const char *fault = NULL;
  if (has_extension(path, "npy") && count != 1)
    fault = arena_format(diagnostics->arena,
                         "a .npy file holds one tensor, and there are %d outputs", count);
  for (int i = 0; i < COUNT_OF(foreign); i++)
    if (has_extension(path, foreign[i])) fault = "fusec does not write that format";
  if (!*path || strcmp(path, "-") == 0) fault = "tensors go to files";
  if (!fault) return true;
  diag_fail(diagnostics, STATUS_USAGE, "cannot write the outputs to '%s': %s", path, fault);
  diag_help(diagnostics, "name a .safetensors file, or a directory to hold a NAME.npy for each");
  return false;
}

static Replacement *write_npy(Arena *arena, const char *path, const Tensor *tensor,
                              Diagnostics *diagnostics) {
  Text header = {.arena = arena};
  npy_write_header(&header, tensor);
  if (dtype_is_float(tensor->dtype) && dtype_is_narrow(tensor->dtype) && tensor->dtype != DTYPE_F16)
    diag_note(diagnostics, NOWHERE, "NumPy has no %s: view %s as that type from ml_dtypes",
              dtype_name(tensor->dtype), path);
  Bytes pieces[] = {{header.data, header.length}, {tensor->data, tensor_bytes(tensor)}};
  return replacement_write(arena, path, pieces, COUNT_OF(pieces), diagnostics);
}

static Replacement *write_safetensors(Arena *arena, const char *path, const char *const *names,
                                      const Tensor *tensors, int count, Diagnostics *diagnostics) {
  Text header = {.arena = arena};
  int *order = NEW_ARRAY(arena, int, count);
  if (!safetensors_write_header(&header, names, tensors, count, order, diagnostics)) return NULL;
  Bytes *pieces = NEW_ARRAY(arena, Bytes, count + 1);
  pieces[0] = (Bytes){header.data, header.length};
  for (int i = 0; i < count; i++)
    pieces[i + 1] = (Bytes){tensors[order[i]].data, tensor_bytes(&tensors[order[i]])};
  return replacement_write(arena, path, pieces, count + 1, diagnostics);
}

static bool write_directory(Arena *arena, const char *path, const char *const *names,
                            const Tensor *tensors, int count, Diagnostics *diagnostics) {
  if (!make_directory(arena, path, diagnostics)) return false;
  const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
  Replacement **written = NEW_ARRAY(arena, Replacement *, count);
  for (int i = 0; i < count; i++) {
    const char *file = arena_format(arena, "%s%s%s.npy", path, separator, names[i]);
    written[i] = write_npy(arena, file, &tensors[i], diagnostics);
    if (!written[i]) return false;
  }
  for (int i = 0; i < count; i++)
    if (!replacement_commit(written[i], diagnostics)) return false;
  return true;
}

static bool write_all(Arena *arena, const char *path, const char *const *names,
                      const Tensor *tensors, int count, Diagnostics *diagnostics) {
  Replacement *written;
  if (has_extension(path, "safetensors"))
    written = write_safetensors(arena, path, names, tensors, count, diagnostics);
  else if (has_extension(path, "npy"))
    written = write_npy(arena, path, tensors, diagnostics);
  else
    return write_directory(arena, path, names, tensors, count, diagnostics);
  return written && replacement_commit(written, diagnostics);
}

bool tensor_files_write(Arena *arena, const char *path, const char *const *names,
                        const Tensor *tensors, int count, Diagnostics *diagnostics) {
  Arena *scratch = arena_child(arena);
  bool written = tensor_files_accept(path, count, diagnostics) &&
                 write_all(scratch, path, names, tensors, count, diagnostics);
  arena_free(scratch);
  return written;
}
