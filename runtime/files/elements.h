// The types of a file's elements, which are more than the language's, and which hold which.
#ifndef FUSEC_RUNTIME_FILES_ELEMENTS_H
#define FUSEC_RUNTIME_FILES_ELEMENTS_H

#include "runtime/files/tensor_file.h"

struct FileInteger {
  const char *name, *npy_code, *safetensors_code;
  int bytes;
  bool is_signed;
};

// For a code that names no dtype of the language. False if it names no such integer either.
bool stored_take_integer(StoredTensor *stored, TensorFormat format, const char *code);

const char *stored_type_name(const StoredTensor *stored);
int stored_width(const StoredTensor *stored);

// Whether `wanted` holds every value that the stored type can.
bool stored_fits(const StoredTensor *stored, DType wanted);

// One little-endian element.
int64_t file_integer_value(const FileInteger *type, const unsigned char *bytes);

#endif
