// safetensors: a 64-bit length, that many bytes of JSON that name each tensor's dtype, shape and
// range of bytes, and then the data, little-endian and row-major.
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "runtime/files/elements.h"
#include "runtime/files/formats.h"

#define METADATA_KEY "__metadata__"

static const char *const codes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "BOOL",      [DTYPE_I8] = "I8",   [DTYPE_U8] = "U8",
    [DTYPE_I32] = "I32",        [DTYPE_I64] = "I64", [DTYPE_F8E4M3] = "F8_E4M3",
    [DTYPE_F8E5M2] = "F8_E5M2", [DTYPE_F16] = "F16", [DTYPE_BF16] = "BF16",
    [DTYPE_F32] = "F32",        [DTYPE_F64] = "F64", [DTYPE_I16] = "I16",
};

static void release(void *json) { json_decref(json); }

// Jansson reports most failures to allocate as bad input, so only errno tells them apart.
static bool out_of_memory(Diagnostics *diagnostics) {
  return diag_fail(diagnostics, STATUS_ENVIRONMENT, "out of memory for a safetensors header");
}

// What is wrong with the entry, or NULL. On entry, the offset is where the file's data begins.
static const char *read_entry(Arena *arena, json_t *entry, uint64_t data_bytes,
                              StoredTensor *stored) {
  const char *code;
  json_t *shape;
  json_int_t begin, end;
  if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &code, "shape", &shape, "data_offsets",
                  &begin, &end) != 0 ||
      !json_is_array(shape))
    return "lacks a dtype, a shape or data_offsets";
  if (begin < 0 || end < begin) return "has impossible data_offsets";
  if ((uint64_t)end > data_bytes) return "lies past the end of the file, which is cut short";
  stored->offset += (uint64_t)begin;

  for (size_t axis = 0; axis < json_array_size(shape); axis++) {
    json_t *size = json_array_get(shape, axis);
    if (!json_is_integer(size) || json_integer_value(size) < 0) return "has an impossible shape";
    stored_add_axis(stored, json_integer_value(size));
  }
  DType dtype = 0;
  while (dtype < DTYPE_COUNT && strcmp(code, codes[dtype]) != 0) dtype++;
  if (dtype < DTYPE_COUNT)
    stored->dtype = dtype;
  else if (!stored_take_integer(stored, FORMAT_SAFETENSORS, code))
    stored->obstacle =
        arena_format(arena, "has the dtype %s, which fusec lacks", printable(arena, code));
  if (stored->obstacle) return NULL;

  uint64_t needed;
  if (!stored_bytes(stored, &needed)) return "claims more elements than the limit of 2^48";
  if (needed == (uint64_t)(end - begin)) return NULL;
  return arena_format(arena, "needs %" PRIu64 " bytes for its shape, but is given %lld", needed,
                      end - begin);
}

static bool read_entries(Arena *arena, Arena *scratch, Stream stream, TensorFile *file,
                         Diagnostics *diagnostics) {
  unsigned char start[8];
  uint64_t length = stream.read(stream.handle, start, 8) ? little_endian(start, 8) : file->bytes;
  if (length > HEADER_LIMIT)
    return diag_error(diagnostics, NOWHERE, "%s has a header over the limit of 100 MB", file->name);
  char *text = 8 + length <= file->bytes ? arena_alloc(scratch, length + 1) : NULL;
  if (!text || !stream.read(stream.handle, text, length))
    return diag_error(diagnostics, NOWHERE, "%s is cut short inside its header", file->name);

  json_error_t error;
  errno = 0;
  json_t *header = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
  if (!header && errno == ENOMEM) return out_of_memory(diagnostics);
  arena_defer(scratch, release, header);
  if (!json_is_object(header))
    return diag_error(diagnostics, NOWHERE, "%s has a malformed safetensors header: %s", file->name,
                      header ? "it is no JSON object" : printable(arena, error.text));

  for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
    const char *name = json_object_iter_key(at);
    if (strcmp(name, METADATA_KEY) == 0) continue;
    StoredTensor *stored = NEW(arena, StoredTensor);
    stored->name = arena_string(arena, name, strlen(name));
    stored->offset = 8 + length;
    const char *fault =
        read_entry(arena, json_object_iter_value(at), file->bytes - stored->offset, stored);
    if (fault && errno == ENOMEM) return out_of_memory(diagnostics);
    if (fault)
      return diag_error(diagnostics, NOWHERE, "%s: the tensor '%s' %s", file->name,
                        printable(arena, name), fault);
    tensor_file_add(arena, file, stored);
  }
  return true;
}

bool safetensors_read_header(Arena *arena, Stream stream, TensorFile *file,
                             Diagnostics *diagnostics) {
  Arena *scratch = arena_child(arena);
  bool read = read_entries(arena, scratch, stream, file, diagnostics);
  arena_free(scratch);
  return read;
}

static json_t *describe(const Tensor *tensor, size_t begin) {
  size_t end = begin + tensor_bytes(tensor);
  json_t *shape = json_array();
  for (int axis = 0; axis < tensor->rank; axis++)
    if (json_array_append_new(shape, json_integer(tensor->sizes[axis])) != 0) {
      json_decref(shape);
      return NULL;
    }
  return json_pack("{s:s, s:o, s:[II]}", "dtype", codes[tensor->dtype], "shape", shape,
                   "data_offsets", (json_int_t)begin, (json_int_t)end);
}

bool safetensors_write_header(Text *out, const char *const *names, const Tensor *tensors, int count,
                              int *order, Diagnostics *diagnostics) {
  json_t *header = json_object();
  arena_defer(out->arena, release, header);
  // The format allows no padding, so the widest elements go first, which keeps all of them aligned.
  size_t offset = 0;
  for (int width = 8; width > 0; width /= 2)
    for (int i = 0; i < count; i++) {
      if (dtype_bytes(tensors[i].dtype) != width) continue;
      if (strcmp(names[i], METADATA_KEY) == 0)
        return diag_error(diagnostics, NOWHERE, "safetensors reserves the name " METADATA_KEY);
      if (json_object_set_new(header, names[i], describe(&tensors[i], offset)) != 0)
        return out_of_memory(diagnostics);
      offset += tensor_bytes(&tensors[i]);
      *order++ = i;
    }

  size_t length = json_dumpb(header, NULL, 0, JSON_COMPACT), padded = (length + 7) / 8 * 8;
  char *text = memset(arena_alloc(out->arena, padded), ' ', padded);
  if (length == 0 || json_dumpb(header, text, length, JSON_COMPACT) != length)
    return out_of_memory(diagnostics);
  for (int byte = 0; byte < 8; byte++) text_append(out, &(char){(char)(padded >> 8 * byte)}, 1);
  text_append(out, text, padded);
  return true;
}
