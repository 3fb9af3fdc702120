// Tensors as NumPy and PyTorch save them: .npy, .npz and safetensors, whole or in shards.
//
// Opening a file reads its headers alone and holds them against its length, so a caller knows every
// shape, and that the data is there, before it allocates. Reading then fills the caller's memory.
#ifndef FUSEC_RUNTIME_FILES_TENSOR_FILE_H
#define FUSEC_RUNTIME_FILES_TENSOR_FILE_H

#include "ir/tensor.h"

typedef struct FileInteger FileInteger;
typedef struct Shard Shard;

typedef enum { FORMAT_NPY, FORMAT_NPZ, FORMAT_SAFETENSORS, FORMAT_INDEX } TensorFormat;

typedef struct {
  const char *name; // NULL for the one tensor of a .npy file.
  Shard *shard;     // In an index, which knows only this and the name: see tensor_file_locate.
  // Why it cannot be read, or NULL. Such a tensor is no error until someone asks for it.
  const char *obstacle;
  DType dtype;
  const FileInteger *integer; // Its type, if the language lacks that. `dtype` is then i64.
  bool opaque; // Its elements have a width but no type, as ml_dtypes saves bf16 and fp8.
  bool big_endian, column_major;
  int rank;
  int64_t sizes[MAX_RANK];
  uint64_t offset;    // Of its data, in the file or in its member of an archive.
  uint64_t member[2]; // Where an archive's directory lists it.
} StoredTensor;

typedef struct {
  const char *name; // For messages.
  const char *path; // Of a copy, if the name is a pipe's.
  uint64_t bytes;
  TensorFormat format;
  ARRAY(StoredTensor *) tensors;
  Map by_name;
} TensorFile;

// The format is told from the contents. No descriptor stays open, so there may be thousands.
// A directory stands for the checkpoint in it.
const TensorFile *tensor_file_open(Arena *arena, const char *path, Diagnostics *diagnostics);

// NULL if there is none of that name.
const StoredTensor *tensor_file_find(const TensorFile *file, const char *name);

// Follows an entry of an index to its shard, which is opened the first time, in the index's arena.
// Any other tensor stays as it is. The two functions below take only what this has given.
bool tensor_file_locate(Arena *arena, const TensorFile **file, const StoredTensor **stored,
                        Diagnostics *diagnostics);

// Whether `stored` can fill the input with this name, dtype and shape. Notes a conversion.
bool tensor_file_suits(const TensorFile *file, const StoredTensor *stored, const char *input,
                       const Tensor *wanted, Diagnostics *diagnostics);

// Fills a tensor that `stored` suits.
bool tensor_file_read(Arena *arena, const TensorFile *file, const StoredTensor *stored,
                      const Tensor *into, Diagnostics *diagnostics);

// Whether `path` can name this many tensors: it ends in .safetensors, or in .npy if there is one,
// or is a directory, which will be made and get a NAME.npy for each.
bool tensor_files_accept(const char *path, int count, Diagnostics *diagnostics);

// Whatever was at `path` stays whole until all the new data has been written.
bool tensor_files_write(Arena *arena, const char *path, const char *const *names,
                        const Tensor *tensors, int count, Diagnostics *diagnostics);

// Text from a file, made safe to show: short, and with no control characters.
const char *printable(Arena *arena, const char *text);

// "f32[4, 8]"
const char *tensor_type_string(Arena *arena, const Tensor *tensor);

#endif
