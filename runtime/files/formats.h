// What the formats give the rest of this folder. Each turns a header into StoredTensors.
#ifndef FUSEC_RUNTIME_FILES_FORMATS_H
#define FUSEC_RUNTIME_FILES_FORMATS_H

#include <string.h>

#include "runtime/files/tensor_file.h"

#define NPY_MAGIC "\x93NUMPY"
enum { HEADER_LIMIT = 100 * 1000 * 1000 };

// Bytes in order, from a file or a member of an archive. It is open until its arena is freed.
typedef struct {
  // False unless all the bytes arrived.
  bool (*read)(void *handle, void *into, size_t bytes);
  // Called after the last byte. False if a checksum says that they were the wrong ones.
  bool (*verify)(void *handle);
  void *handle;
} Stream;

// `where` names the file, or the member, in messages. `bytes` is its whole length.
StoredTensor *npy_read_header(Arena *arena, Stream stream, uint64_t bytes, const char *where,
                              Diagnostics *diagnostics);
void npy_write_header(Text *out, const Tensor *tensor);

bool npz_read_directory(Arena *arena, TensorFile *file, Diagnostics *diagnostics);
// A stream that has reached the tensor's data.
bool npz_open_member(Arena *arena, const TensorFile *file, const StoredTensor *stored,
                     Stream *stream);

bool safetensors_read_header(Arena *arena, Stream stream, TensorFile *file,
                             Diagnostics *diagnostics);
// `order` lists the tensors as their data must follow.
bool safetensors_write_header(Text *out, const char *const *names, const Tensor *tensors, int count,
                              int *order, Diagnostics *diagnostics);

bool checkpoint_read_index(Arena *arena, Arena *scratch, Stream stream, TensorFile *index,
                           Diagnostics *diagnostics);
// The path of the folder's index, or else of its only safetensors file.
const char *checkpoint_in_folder(Arena *scratch, const char *path, Diagnostics *diagnostics);

// Appends an axis, or sets the obstacle if there are too many.
void stored_add_axis(StoredTensor *stored, int64_t size);
// False if the tensor has more elements than fusec allows.
bool stored_bytes(const StoredTensor *stored, uint64_t *bytes);
// False if the name is taken.
bool tensor_file_add(Arena *arena, TensorFile *file, StoredTensor *stored);

static inline bool ends_with(const char *text, const char *suffix) {
  return strlen(text) >= strlen(suffix) && !strcmp(text + strlen(text) - strlen(suffix), suffix);
}

static inline uint64_t little_endian(const unsigned char *bytes, int count) {
  uint64_t value = 0;
  while (count--) value = value << 8 | bytes[count];
  return value;
}

#endif
