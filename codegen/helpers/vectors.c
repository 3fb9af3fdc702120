// CUDA's vectors, and what moves them. Each helper is written from its name, where V is a dtype and
// a count, such as bf16x8:
//
//   V                               neighbouring elements in registers, as narrow as in memory
//   load_V, load_once_V, store_V    with _by2 after V, only two elements to an instruction
//   pack_V                          rounds an array's elements to the dtype
//   add_pairs_V, sub_.., mul_..     16-bit arithmetic, two elements to an instruction
#include <stdlib.h>
#include <string.h>

#include "codegen/helpers/specialise.h"

typedef struct {
  const char *dtype, *stored, *computed;
  int bytes;
  const char *family;  // Of CUDA's own vectors, which move it.
  const char *to_word; // Packs a word of elements that are narrower than one.
} Element;

static const Element elements[] = {
    {"f32", "float", "float", 4, "float", NULL},
    {"f64", "double", "double", 8, "double", NULL},
    {"i32", "int", "int", 4, "int", NULL},
    {"i64", "long long", "long long", 8, "longlong", NULL},
    {"bf16", "bf16", "float", 2, "uint", "pack_bf16"},
    {"f16", "f16", "float", 2, "uint", "pack_f16"},
    {"i16", "i16", "int", 2, "uint", "pack_i16"},
    {"f8e4m3", "f8e4m3", "float", 1, "uint", "word_of_f8e4m3"},
    {"f8e5m2", "f8e5m2", "float", 1, "uint", "word_of_f8e5m2"},
    {"u8", "u8", "int", 1, "uint", "word_of_bytes"},
    {"i8", "i8", "int", 1, "uint", "word_of_bytes"},
    {"bool", "boolean", "bool", 1, "uint", "word_of_bytes"},
};

typedef struct {
  Arena *arena;
  const Element *element;
  const char *name, *type;
  const char *piece;         // The type that one instruction moves.
  int count, fields, pieces; // A field is an element, or a word of narrow ones.
  Text body;
} Vector;

#define FORMAT(vector, ...) arena_format((vector)->arena, __VA_ARGS__)

// Adds to a list in braces, of `count` items.
static void put_item(Vector *vector, int place, int count, const char *item) {
  enum { WIDTH = 96 };
  Text *body = &vector->body;
  size_t column = strlen(strrchr(body->data, '\n'));
  const char *separator = !place ? "{" : column + strlen(item) > WIDTH ? ",\n          " : ", ";
  text_format(body, "%s%s%s", separator, item, place == count - 1 ? "};" : "");
}

static const char *piece_at(Vector *vector, const char *qualifier, const char *pointer, int piece) {
  const char *cast = FORMAT(vector, "(%s%s *)%s", qualifier, vector->piece, pointer);
  return vector->pieces > 1 ? FORMAT(vector, "(%s)[%d]", cast, piece) : FORMAT(vector, "*%s", cast);
}

static const char *write_load(Vector *vector, bool once) {
  int each = vector->fields / vector->pieces;
  for (int piece = 0; piece < vector->pieces; piece++) {
    const char *at = piece_at(vector, "const ", "from", piece);
    text_format(&vector->body, "\n  const %s p%d = %s;", vector->piece, piece,
                !once ? at
                      : FORMAT(vector, "__ldcs(%s%s)", *at == '*' ? "" : "&", at + (*at == '*')));
  }
  text_put(&vector->body, "\n  return ");
  for (int i = 0; i < vector->fields; i++)
    put_item(vector, i, vector->fields,
             each > 1 ? FORMAT(vector, "p%d.%c", i / each, "xyzw"[i % each])
                      : FORMAT(vector, "p%d", i));
  return FORMAT(vector, "%sDEVICE %s %s(const %s *from)",
                once ? "// What is read only once is marked as the first to leave the cache.\n"
                     : "",
                vector->type, vector->name, vector->element->stored);
}

static const char *write_store(Vector *vector) {
  int each = vector->fields / vector->pieces;
  for (int i = 0; i < vector->fields; i++) {
    const char *field = FORMAT(vector, vector->element->to_word ? "x.words[%d]" : "x[%d]", i);
    if (i % each == 0)
      text_format(&vector->body, "\n  %s = ", piece_at(vector, "", "to", i / each));
    if (each > 1)
      put_item(vector, i % each, each, field);
    else
      text_format(&vector->body, "%s;", field);
  }
  return FORMAT(vector, "DEVICE void %s(%s *to, %s x)", vector->name, vector->element->stored,
                vector->type);
}

static const char *write_pack(Vector *vector) {
  const Element *element = vector->element;
  int each = element->to_word ? 4 / element->bytes : 1;
  text_put(&vector->body, "\n  return ");
  for (int i = 0; i < vector->fields; i++) {
    const char *list = FORMAT(vector, "x[%d]", i * each);
    for (int k = 1; k < each; k++)
      list = FORMAT(vector, "%s, x[%d]", list, (i * each + k) % vector->count);
    put_item(vector, i, vector->fields,
             each > 1 ? FORMAT(vector, "%s(%s)", element->to_word, list) : list);
  }
  return FORMAT(vector, "DEVICE %s %s(const %s (&x)[%d])", vector->type, vector->name,
                element->computed, vector->count);
}

static const char *write_pairs(Vector *vector) {
  text_format(&vector->body,
              "\n#pragma unroll\n  for (int w = 0; w < %d; w++) a.words[w] = %.3s_%sx2(a.words[w], "
              "b.words[w]);\n  return a;",
              vector->fields, vector->name, vector->element->dtype);
  return FORMAT(vector, "DEVICE %s %s(%s a, %s b)", vector->type, vector->name, vector->type,
                vector->type);
}

static const char *write_type(Vector *vector) {
  const Element *element = vector->element;
  bool narrow = element->to_word;
  return FORMAT(vector,
                "struct %s { %s %s[%d]; __device__ %s operator[](int v) const { return %s; } };",
                vector->type, narrow ? "unsigned" : element->stored, narrow ? "words" : "at",
                vector->fields, strcmp(element->dtype, "u8") == 0 ? "Byte" : element->computed,
                narrow ? FORMAT(vector, "%s_at(words, v)", element->dtype) : "at[v]");
}

static const char *write_helper(Vector *vector, const char *verb) {
  enum { LONGEST_LINE = 92 };
  if (!*verb) return write_type(vector);
  const char *head = strstr(verb, "load")    ? write_load(vector, strstr(verb, "once"))
                     : strstr(verb, "store") ? write_store(vector)
                     : strstr(verb, "pack")  ? write_pack(vector)
                                             : write_pairs(vector);
  const char *body = vector->body.data;
  bool is_short = !strchr(body + 1, '\n') && strlen(head) + strlen(body) <= LONGEST_LINE;
  return is_short ? FORMAT(vector, "%s {%s }", head, body + 2)
                  : FORMAT(vector, "%s {%s\n}", head, body);
}

// Reads "bf16x8" or "bf16x8_by2", with nothing after it.
static bool read_shape(Vector *vector, const char *text) {
  enum { MOST_ELEMENTS = 1024, WIDEST = 16 };
  const Element *element = vector->element;
  size_t length = strlen(element->dtype);
  if (strncmp(text, element->dtype, length) != 0 || text[length] != 'x' || text[length + 1] == '0')
    return false;
  char *end;
  long count = strtol(text + length + 1, &end, 10), each = count;
  vector->type = FORMAT(vector, "%.*s", (int)(end - text), text);
  if (strncmp(end, "_by", 3) == 0) each = strtol(end + 3, &end, 10);
  if (*end || each < 1 || count < each || count > MOST_ELEMENTS) return false;
  int field = element->to_word ? 4 : element->bytes, bytes = (int)each * element->bytes;
  vector->count = (int)count;
  vector->fields = (vector->count * element->bytes + field - 1) / field;
  vector->pieces = (int)(count / each);
  vector->piece = bytes > field       ? FORMAT(vector, "%s%d", element->family, bytes / field)
                  : !element->to_word ? element->stored
                  : bytes == 4        ? "unsigned"
                  : bytes == 2        ? "unsigned short"
                                      : "unsigned char";
  bool moves = strstr(vector->name, "load") || strstr(vector->name, "store");
  return !moves || (bytes <= WIDEST && !(bytes & (bytes - 1)) && count % each == 0 &&
                    (bytes >= 4 || each == count));
}

const char *vector_source(Arena *arena, const char *name) {
  static const char *const verbs[] = {"",      "load_",      "load_once_", "store_",
                                      "pack_", "add_pairs_", "sub_pairs_", "mul_pairs_"};
  for (int verb = 0; verb < COUNT_OF(verbs); verb++) {
    size_t skipped = strlen(verbs[verb]);
    if (strncmp(name, verbs[verb], skipped) != 0) continue;
    Vector vector = {arena, .name = name, .body.arena = arena};
    for (vector.element = elements; vector.element < elements + COUNT_OF(elements);
         vector.element++)
      if (read_shape(&vector, vector.name + skipped)) return write_helper(&vector, verbs[verb]);
  }
  return NULL;
}
