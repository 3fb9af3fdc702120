// Moves a stored tensor's elements into the caller's memory. Data that is already as wanted is read
// straight there. The rest passes through one small chunk, so memory never holds a second copy.
#include <inttypes.h>
#include <string.h>

#include "runtime/files/elements.h"
#include "runtime/files/formats.h"
#include "runtime/files/stream.h"

enum { CHUNK_ELEMENTS = 1 << 15 };

static const char *type_string(Arena *arena, const char *element, int rank, const int64_t *sizes) {
  Text text = {.arena = arena};
  text_put(&text, element);
  for (int axis = 0; axis < rank; axis++)
    text_format(&text, "%s%" PRId64, axis ? ", " : "[", sizes[axis]);
  if (rank) text_put(&text, "]");
  return text_string(&text);
}

const char *tensor_type_string(Arena *arena, const Tensor *tensor) {
  return type_string(arena, dtype_name(tensor->dtype), tensor->rank, tensor->sizes);
}

static const char *place_of(Arena *arena, const TensorFile *file, const StoredTensor *stored) {
  if (!stored->name) return file->name;
  return arena_format(arena, "%s:%s", file->name, printable(arena, stored->name));
}

static bool either_fp8(const StoredTensor *stored) {
  return stored->opaque && stored->dtype == DTYPE_F8E4M3;
}

// The dtype that the stored bytes are taken to have.
static DType dtype_for(const StoredTensor *stored, DType wanted) {
  return either_fp8(stored) && wanted == DTYPE_F8E5M2 ? wanted : stored->dtype;
}

static bool needs_conversion(const StoredTensor *stored, DType wanted) {
  return stored->integer || dtype_for(stored, wanted) != wanted;
}

// Why the stored elements cannot become the wanted ones, or NULL.
static const char *why_not_converted(Arena *arena, const StoredTensor *stored, DType wanted) {
  if (!needs_conversion(stored, wanted)) return NULL;
  if (either_fp8(stored))
    return "the file does not say which 8-bit float it holds, so declare the input as f8e4m3 or "
           "f8e5m2, and cast it in the program";
  // These two are what NumPy makes when nobody names a dtype.
  bool narrows = (stored->dtype == DTYPE_F64 && dtype_is_float(wanted)) ||
                 (stored->dtype == DTYPE_I64 && !stored->integer && dtype_is_integer(wanted));
  if (narrows || stored_fits(stored, wanted)) return NULL;
  const char *held = stored_type_name(stored);
  bool declarable = !stored->integer || stored_fits(stored, stored->dtype);
  return arena_format(
      arena, "%s cannot hold every %s value, so %s", dtype_name(wanted), held,
      declarable ? arena_format(arena, "declare the input as %s, and cast it in the program",
                                dtype_name(stored->dtype))
                 : "save the tensor as i64");
}

bool tensor_file_suits(const TensorFile *file, const StoredTensor *stored, const char *input,
                       const Tensor *wanted, Diagnostics *diagnostics) {
  INVARIANT(!stored->shard);
  Arena *arena = diagnostics->arena;
  const char *place = place_of(arena, file, stored), *declared = tensor_type_string(arena, wanted);
  if (stored->obstacle)
    return diag_error(diagnostics, NOWHERE, "the input '%s' is %s, but %s %s", input, declared,
                      place, stored->obstacle);

  bool guessed = dtype_for(stored, wanted->dtype) != stored->dtype;
  const char *held = guessed ? dtype_name(wanted->dtype) : stored_type_name(stored);
  const char *refusal = why_not_converted(arena, stored, wanted->dtype);
  if (refusal || stored->rank != wanted->rank ||
      memcmp(stored->sizes, wanted->sizes, sizeof(int64_t) * (size_t)stored->rank) != 0) {
    diag_error(diagnostics, NOWHERE, "the input '%s' is %s, but %s holds %s", input, declared,
               place, type_string(arena, held, stored->rank, stored->sizes));
    if (refusal) diag_help(diagnostics, "%s", refusal);
    return false;
  }
  if (guessed)
    diag_note(diagnostics, NOWHERE, "%s does not say which 8-bit float it holds; taking it for %s",
              place, held);
  if (needs_conversion(stored, wanted->dtype))
    diag_note(diagnostics, NOWHERE, "converting %s from %s to %s for the input '%s'", place, held,
              dtype_name(wanted->dtype), input);
  return true;
}

static void reverse_bytes(char *element, size_t width, int64_t count) {
  for (; count--; element += width)
    for (size_t low = 0, high = width - 1; low < high; low++, high--) {
      char byte = element[low];
      element[low] = element[high];
      element[high] = byte;
    }
}

// Visits a row-major tensor's elements in the order in which a file holds them.
typedef struct {
  int rank;
  int64_t sizes[MAX_RANK], strides[MAX_RANK], index[MAX_RANK]; // The fastest axis first.
  int64_t element;
} Walk;

static Walk walk_begin(const Tensor *tensor, bool column_major) {
  Walk walk = {.rank = tensor->rank};
  int64_t stride = 1;
  for (int axis = tensor->rank - 1; axis >= 0; stride *= tensor->sizes[axis--]) {
    int turn = column_major ? axis : tensor->rank - 1 - axis;
    walk.sizes[turn] = tensor->sizes[axis];
    walk.strides[turn] = stride;
  }
  return walk;
}

static void walk_advance(Walk *walk) {
  for (int turn = 0; turn < walk->rank; turn++) {
    walk->element += walk->strides[turn];
    if (++walk->index[turn] < walk->sizes[turn]) return;
    walk->element -= walk->sizes[turn] * walk->strides[turn];
    walk->index[turn] = 0;
  }
}

static const char incomplete[] = "is damaged, or changed while it was being read";

// What went wrong, or NULL.
static const char *rearrange(Arena *arena, Stream stream, const StoredTensor *stored,
                             const Tensor *into) {
  Tensor chunk = {.dtype = dtype_for(stored, into->dtype), .rank = 1, .sizes = {CHUNK_ELEMENTS}};
  chunk.data = arena_alloc(arena, tensor_bytes(&chunk));
  size_t width = (size_t)stored_width(stored);
  bool converts = needs_conversion(stored, into->dtype);
  bool becomes_float = !dtype_is_float(chunk.dtype) && dtype_is_float(into->dtype);
  bool may_not_fit = dtype_is_integer(into->dtype) && !stored_fits(stored, into->dtype);
  Walk walk = walk_begin(into, stored->column_major);
  for (int64_t left = tensor_elements(into); left > 0; left -= CHUNK_ELEMENTS) {
    int64_t count = left < CHUNK_ELEMENTS ? left : CHUNK_ELEMENTS;
    if (!stream.read(stream.handle, chunk.data, (size_t)count * width)) return incomplete;
    if (stored->big_endian) reverse_bytes(chunk.data, width, count);
    for (int64_t i = 0; i < count; i++, walk_advance(&walk)) {
      const unsigned char *element = (unsigned char *)chunk.data + i * width;
      if (!converts) {
        memcpy((char *)into->data + walk.element * width, element, width);
        continue;
      }
      Scalar value = stored->integer
                         ? (Scalar){.integer = file_integer_value(stored->integer, element)}
                         : tensor_get(&chunk, i);
      if (becomes_float) value = (Scalar){.real = (double)value.integer};
      tensor_set(into, walk.element, value);
      if (may_not_fit && tensor_get(into, walk.element).integer != value.integer)
        return arena_format(arena, "holds the i64 value %" PRId64 ", which does not fit %s",
                            value.integer, dtype_name(into->dtype));
    }
  }
  return NULL;
}

static bool open_data(Arena *arena, const TensorFile *file, const StoredTensor *stored,
                      Stream *stream) {
  if (file->format == FORMAT_NPZ) return npz_open_member(arena, file, stored, stream);
  FILE *handle = stream_own(arena, fopen(file->path, "rbe"));
  *stream = stream_of(handle);
  return handle && fseeko(handle, (off_t)stored->offset, SEEK_SET) == 0;
}

static const char *read_data(Arena *arena, const TensorFile *file, const StoredTensor *stored,
                             const Tensor *into) {
  Stream stream;
  size_t bytes = tensor_bytes(into);
  if (bytes == 0) return NULL;
  if (!open_data(arena, file, stored, &stream)) return incomplete;
  if (stored->big_endian || stored->column_major || needs_conversion(stored, into->dtype)) {
    const char *fault = rearrange(arena, stream, stored, into);
    if (fault) return fault;
  } else if (!stream.read(stream.handle, into->data, bytes)) {
    return incomplete;
  }
  // Kernels rely on a bool being 0 or 1, which a view of other bytes is not.
  unsigned char *flags = into->data;
  if (into->dtype == DTYPE_BOOL)
    for (size_t i = 0; i < bytes; i++) flags[i] = flags[i] != 0;
  return !stream.verify || stream.verify(stream.handle) ? NULL : "fails its checksum";
}

bool tensor_file_read(Arena *arena, const TensorFile *file, const StoredTensor *stored,
                      const Tensor *into, Diagnostics *diagnostics) {
  Arena *scratch = arena_child(arena);
  const char *fault = read_data(scratch, file, stored, into);
  if (fault) diag_error(diagnostics, NOWHERE, "%s %s", place_of(scratch, file, stored), fault);
  arena_free(scratch);
  return !fault;
}
