// NumPy's .npy: a magic string, a version, a length, and a Python dict literal with three keys.
// The dict is read by a scanner that knows those keys, so nothing in a file is ever evaluated.
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "runtime/files/elements.h"
#include "runtime/files/formats.h"

// NumPy has no narrow floats of its own. ml_dtypes saves its types as "void" elements of the right
// width, except e5m2, which it saves as "f1", a type that NumPy then refuses to load.
static const char *const codes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "b1", [DTYPE_I8] = "i1",     [DTYPE_U8] = "u1",     [DTYPE_I32] = "i4",
    [DTYPE_I64] = "i8",  [DTYPE_F8E4M3] = "V1", [DTYPE_F8E5M2] = "f1", [DTYPE_F16] = "f2",
    [DTYPE_BF16] = "V2", [DTYPE_F32] = "f4",    [DTYPE_F64] = "f8",    [DTYPE_I16] = "i2",
};

typedef struct {
  Arena *arena;
  const char *at;
  StoredTensor *stored;
} Scanner;

static bool accept(Scanner *scanner, const char *token) {
  while (isspace((unsigned char)*scanner->at)) scanner->at++;
  if (strncmp(scanner->at, token, strlen(token)) != 0) return false;
  scanner->at += strlen(token);
  return true;
}

static const char *scan_string(Scanner *scanner) {
  if (!accept(scanner, "'") && !accept(scanner, "\"")) return NULL;
  const char *begin = scanner->at, *end = strchr(begin, begin[-1]);
  if (!end) return NULL;
  scanner->at = end + 1;
  return arena_string(scanner->arena, begin, (size_t)(end - begin));
}

static bool scan_descr(Scanner *scanner) {
  StoredTensor *stored = scanner->stored;
  if (accept(scanner, "[")) {
    stored->obstacle = "is a structured array";
    return true;
  }
  const char *descr = scan_string(scanner);
  if (!descr || !*descr) return false;
  stored->big_endian = descr[0] == '>';
  const char *code = strchr("<>|=", descr[0]) ? descr + 1 : descr;
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
    if (strcmp(code, codes[dtype]) == 0) {
      stored->dtype = dtype;
      stored->opaque = code[0] == 'V';
      return true;
    }
  if (stored_take_integer(stored, FORMAT_NPY, code)) return true;
  stored->obstacle = code[0] == 'O'
                         ? "holds pickled objects, which fusec never loads"
                         : arena_format(scanner->arena, "has NumPy's dtype '%s', which fusec lacks",
                                        printable(scanner->arena, descr));
  return true;
}

static bool scan_shape(Scanner *scanner) {
  if (!accept(scanner, "(")) return false;
  while (!accept(scanner, ")")) {
    if (!isdigit((unsigned char)*scanner->at)) return false;
    char *end;
    // This saturates, and the limit on elements then refuses it.
    stored_add_axis(scanner->stored, strtoimax(scanner->at, &end, 10));
    scanner->at = end + (*end == 'L'); // Python 2 marked its long integers.
    if (!accept(scanner, ",")) return accept(scanner, ")");
  }
  return true;
}

static bool scan_order(Scanner *scanner) {
  scanner->stored->column_major = accept(scanner, "True");
  return scanner->stored->column_major || accept(scanner, "False");
}

static bool scan_dict(Scanner *scanner) {
  static const struct {
    const char *key;
    bool (*scan)(Scanner *);
  } fields[] = {{"descr", scan_descr}, {"fortran_order", scan_order}, {"shape", scan_shape}};
  bool seen[COUNT_OF(fields)] = {0};
  if (!accept(scanner, "{")) return false;
  for (int done = 0; done < COUNT_OF(fields); done++) {
    const char *key = scan_string(scanner);
    if (!key || !accept(scanner, ":")) return false;
    int field = 0;
    while (field < COUNT_OF(fields) && strcmp(key, fields[field].key) != 0) field++;
    if (field == COUNT_OF(fields) || seen[field] || !fields[field].scan(scanner)) return false;
    if (scanner->stored->obstacle) return true;
    seen[field] = true;
    accept(scanner, ",");
  }
  return accept(scanner, "}");
}

// What is wrong with the header, or NULL.
static const char *read_header(Arena *arena, Stream stream, uint64_t bytes, StoredTensor *stored) {
  static const char cut_short[] = "is cut short inside its header";
  unsigned char start[12];
  if (!stream.read(stream.handle, start, 8)) return cut_short;
  if (memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) != 0) return "is not a .npy file";
  if (start[6] < 1 || start[6] > 3)
    return arena_format(arena, "is in version %d of the .npy format; fusec reads 1 to 3", start[6]);
  int length_bytes = start[6] == 1 ? 2 : 4;
  if (!stream.read(stream.handle, start + 8, (size_t)length_bytes)) return cut_short;
  uint64_t length = little_endian(start + 8, length_bytes);
  if (length > HEADER_LIMIT) return "has a header over the limit of 100 MB";
  stored->offset = 8 + (uint64_t)length_bytes + length;
  if (stored->offset > bytes) return cut_short;

  char *header = arena_alloc(arena, length + 1);
  if (!stream.read(stream.handle, header, length)) return cut_short;
  if (!scan_dict(&(Scanner){arena, header, stored})) return "has a malformed .npy header";
  if (stored->obstacle) return NULL;

  uint64_t needed, held = bytes - stored->offset;
  if (!stored_bytes(stored, &needed)) return "claims more elements than the limit of 2^48";
  if (needed <= held) return NULL;
  return arena_format(
      arena, "is cut short: its header promises %" PRIu64 " bytes of data, and %" PRIu64 " follow",
      needed, held);
}

StoredTensor *npy_read_header(Arena *arena, Stream stream, uint64_t bytes, const char *where,
                              Diagnostics *diagnostics) {
  StoredTensor *stored = NEW(arena, StoredTensor);
  Arena *scratch = arena_child(arena);
  const char *fault = read_header(scratch, stream, bytes, stored);
  if (fault) diag_error(diagnostics, NOWHERE, "%s %s", where, fault);
  if (stored->obstacle) stored->obstacle = arena_format(arena, "%s", stored->obstacle);
  arena_free(scratch);
  return fault ? NULL : stored;
}

void npy_write_header(Text *out, const Tensor *tensor) {
  Text dict = {.arena = out->arena};
  const char *code = codes[tensor->dtype == DTYPE_F8E5M2 ? DTYPE_F8E4M3 : tensor->dtype];
  text_format(&dict, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
              dtype_bytes(tensor->dtype) == 1 ? '|' : '<', code);
  for (int axis = 0; axis < tensor->rank; axis++)
    text_format(&dict, "%s%" PRId64, axis ? ", " : "", tensor->sizes[axis]);
  text_put(&dict, tensor->rank == 1 ? ",), }" : "), }");
  // The data starts at a multiple of 64, after ten bytes of preamble and a newline.
  while ((10 + dict.length + 1) % 64) text_put(&dict, " ");
  text_put(&dict, "\n");

  text_put(out, NPY_MAGIC);
  text_append(out, (char[]){1, 0, (char)(dict.length & 0xFF), (char)(dict.length >> 8)}, 4);
  text_append(out, dict.data, dict.length);
}
