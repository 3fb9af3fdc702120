#include "driver/inputs.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "driver/draw.h"

// The data for one input: a number, or a tensor in a file.
typedef struct {
  const char *number;
  const TensorFile *file;
  const StoredTensor *stored;
  bool named; // The user named the input, which outranks a match by name inside a file.
} Given;

typedef struct {
  Arena *arena;
  const char **names;
  Map declared, files;
  GivenInputs *given;
  Diagnostics *diagnostics;
} Finder;

static bool parse_real(const char *text, double *value) {
  char *end;
  bool truth = strcasecmp(text, "true") == 0;
  if (truth || strcasecmp(text, "false") == 0) return *value = truth, true;
  *value = strtod(text, &end);
  return end != text && !*end;
}

// An integer is read as one, since a double would round a large seed.
static bool parse_number(const char *text, DType dtype, Scalar *value) {
  double real;
  if (!parse_real(text, &real)) return false;
  if (dtype_is_float(dtype)) return value->real = real, true;
  char *end;
  errno = 0;
  value->integer = strtoimax(text, &end, strpbrk(text, "xX") ? 16 : 10);
  if (errno == ERANGE || (*end && (real != trunc(real) || fabs(real) > 0x1p53))) return false;
  if (*end) value->integer = (int64_t)real;
  return scalar_cast(*value, DTYPE_I64, dtype).integer == value->integer;
}

static const char *list_names(Arena *arena, const char *const *names, int count) {
  enum { SHOWN = 8 };
  Text text = {.arena = arena};
  for (int i = 0; i < count && i < SHOWN; i++) text_format(&text, "%s%s", i ? ", " : "", names[i]);
  if (count > SHOWN) text_format(&text, " and %d more", count - SHOWN);
  return count ? text_string(&text) : "nothing";
}

static void note_contents(Finder *finder, const TensorFile *file) {
  const char **names = NEW_ARRAY(finder->arena, const char *, file->tensors.count);
  for (int i = 0; i < file->tensors.count; i++)
    names[i] = printable(finder->arena, file->tensors.items[i]->name);
  diag_note(finder->diagnostics, NOWHERE, "it holds %s",
            list_names(finder->arena, names, file->tensors.count));
}

static const TensorFile *open_once(Finder *finder, const char *path) {
  const TensorFile *file = map_get_string(&finder->files, path);
  if (!file) file = tensor_file_open(finder->arena, path, finder->diagnostics);
  if (file) map_put_string(finder->arena, &finder->files, path, (void *)file);
  return file;
}

static bool give(Finder *finder, const char *input, Given data) {
  const Given *earlier = map_get_string(&finder->given->by_input, input);
  if (earlier && earlier->named && !data.named) return true;
  if (earlier && earlier->named == data.named)
    return diag_fail(finder->diagnostics, STATUS_USAGE,
                     "the input '%s' is given twice, by %s and by %s", input,
                     earlier->file ? earlier->file->name : earlier->number,
                     data.file ? data.file->name : data.number);
  map_put_string(finder->arena, &finder->given->by_input, input,
                 arena_copy(finder->arena, &data, sizeof data));
  return true;
}

static bool find_by_name(Finder *finder, const char *path) {
  const TensorFile *file = open_once(finder, path);
  if (!file) return false;
  if (file->format == FORMAT_NPY) {
    diag_fail(finder->diagnostics, STATUS_USAGE, "%s does not say which input it is for", path);
    diag_help(finder->diagnostics, "write --input %s=%s", *finder->names ? *finder->names : "NAME",
              path);
    return false;
  }
  bool matched = false;
  for (const char **name = finder->names; *name; name++) {
    const StoredTensor *stored = tensor_file_find(file, *name);
    if (stored && !give(finder, *name, (Given){.file = file, .stored = stored})) return false;
    matched |= stored != NULL;
  }
  if (!matched && *finder->names) {
    diag_warning(finder->diagnostics, NOWHERE, "no tensor in %s has the name of an input", path);
    note_contents(finder, file);
    diag_help(finder->diagnostics, "choose one with --input NAME=%s:TENSOR", path);
  }
  return true;
}

// Paths and tensors' names may both hold colons, so the file is the longest prefix that exists.
static const char *split_tensor_name(char *path) {
  for (char *colon = path + strlen(path); colon > path && access(path, F_OK) != 0; colon--) {
    if (*colon != ':') continue;
    *colon = '\0';
    if (access(path, F_OK) == 0) return colon + 1;
    *colon = ':';
  }
  return NULL;
}

// Such as 0,5 or 1_000, or one with a typographic minus.
static bool resembles_number(const char *text) {
  for (const char *c = text; *c; c++)
    if (*c == '/' || (isalpha((unsigned char)*c) && tolower(*c) != 'e')) return false;
  return strpbrk(text, "0123456789");
}

static bool find_for_input(Finder *finder, const char *input, char *value) {
  if (parse_real(value, &(double){0}))
    return give(finder, input, (Given){.number = value, .named = true});
  const char *tensor = split_tensor_name(value);
  const TensorFile *file = open_once(finder, value);
  if (!file && resembles_number(value))
    diag_help(finder->diagnostics, "if it is a number, write it as in -0.5, 1e-3 or 1000");
  if (!file) return false;
  const StoredTensor *stored = tensor_file_find(file, tensor ? tensor : input);
  if (!stored && !tensor && file->tensors.count == 1) stored = file->tensors.items[0];
  if (stored) return give(finder, input, (Given){.file = file, .stored = stored, .named = true});
  diag_error(finder->diagnostics, NOWHERE, "%s has no tensor named '%s'", value,
             tensor ? tensor : input);
  if (file->format != FORMAT_NPY) note_contents(finder, file);
  return false;
}

static bool find(Finder *finder, const char *specification) {
  char *name = arena_format(finder->arena, "%s", specification), *equals = strchr(name, '=');
  if (!equals) return find_by_name(finder, specification);
  *equals = '\0';
  if (map_get_string(&finder->declared, name)) return find_for_input(finder, name, equals + 1);
  if (strchr(name, '/') || access(specification, F_OK) == 0)
    return find_by_name(finder, specification);
  diag_fail(finder->diagnostics, STATUS_USAGE, "the program has no input named '%s'", name);
  diag_note(finder->diagnostics, NOWHERE, "it takes %s",
            list_names(finder->arena, finder->names, (int)finder->declared.count));
  return false;
}

bool inputs_find(Arena *arena, const Source *source, const char *const *specifications, int count,
                 GivenInputs *given, Diagnostics *diagnostics) {
  if (count == 0) return true;
  Finder finder = {arena, frontend_input_names(arena, source, diagnostics), .given = given,
                   .diagnostics = diagnostics};
  if (!finder.names) return false;
  for (const char **name = finder.names; *name; name++)
    map_put_string(arena, &finder.declared, *name, name);
  for (int i = 0; i < count; i++)
    if (!find(&finder, specifications[i])) return false;

  for (const char **name = finder.names; *name; name++) {
    Given *data = map_get_string(&given->by_input, *name);
    if (!data || !data->stored) continue;
    // Only now, so that a match that was outranked needs no shard.
    if (!tensor_file_locate(arena, &data->file, &data->stored, diagnostics)) return false;
    if (data->stored->obstacle) continue;
    GivenShape shape = {*name, data->file->name, .rank = data->stored->rank};
    memcpy(shape.sizes, data->stored->sizes, sizeof shape.sizes);
    ARRAY_PUSH(arena, given->shapes, shape);
  }
  return true;
}

bool inputs_suit(Arena *arena, const Program *program, const GivenInputs *given, bool complete,
                 Diagnostics *diagnostics) {
  enum { MOST_ERRORS = 10 };
  const bool *needed = graph_needed(arena, program->graph);
  const char *missing = NULL;
  int errors = diagnostics->errors;
  ARRAY_EACH (input, program->graph->inputs) {
    const Given *data = map_get_string(&given->by_input, input->name);
    Tensor wanted = tensor_like(input->node, program->dims);
    if (!data && complete && needed[input->node->id]) {
      diag_error(diagnostics, input->span, "no data is given for the input '%s'", input->name);
      if (!missing) missing = input->name;
    } else if (data && data->file) {
      tensor_file_suits(data->file, data->stored, input->name, &wanted, diagnostics);
    } else if (data && wanted.rank > 0) {
      diag_error(diagnostics, input->span, "the input '%s' is %s, but is given the number %s",
                 input->name, tensor_type_string(arena, &wanted), data->number);
    } else if (data && !parse_number(data->number, wanted.dtype, &(Scalar){0})) {
      diag_error(diagnostics, input->span, "the input '%s' is %s, which cannot hold %s",
                 input->name, dtype_name(wanted.dtype), data->number);
    }
    if (diagnostics->errors - errors == MOST_ERRORS) break;
  }
  if (missing)
    diag_help(diagnostics, "write --input %s=FILE.npy, or use --check or --bench, which draw data",
              missing);
  return diagnostics->errors == errors;
}

double inputs_bytes(Arena *arena, const Graph *graph, const int64_t *dims) {
  const bool *needed = graph_needed(arena, graph);
  double bytes = 0;
  ARRAY_EACH (input, graph->inputs)
    if (needed[input->node->id])
      bytes += shape_count(input->node->shape, dims) * dtype_bytes(input->node->dtype);
  return bytes;
}

Tensor *inputs_load(Arena *arena, const Graph *graph, const int64_t *dims, const GivenInputs *given,
                    uint64_t seed, Diagnostics *diagnostics) {
  const bool *needed = graph_needed(arena, graph);
  Tensor *tensors = NEW_ARRAY(arena, Tensor, graph->inputs.count);
  for (int port = 0; port < graph->inputs.count; port++) {
    const Input *input = &graph->inputs.items[port];
    Tensor *tensor = &tensors[port];
    *tensor = tensor_like(input->node, dims);
    if (!needed[input->node->id]) continue;
    tensor->data = host_alloc(arena, tensor_bytes(tensor), diagnostics);
    if (!tensor->data) return NULL;

    const Given *data = map_get_string(&given->by_input, input->name);
    Scalar number;
    if (!data)
      draw_tensor(arena, tensor, &input->distribution, dims, seed, port);
    else if (data->number && parse_number(data->number, tensor->dtype, &number))
      tensor_set(tensor, 0, number);
    else if (!tensor_file_read(arena, data->file, data->stored, tensor, diagnostics))
      return NULL;
  }
  return tensors;
}

bool inputs_hint_ranges(const Graph *graph, const GivenInputs *given, Diagnostics *diagnostics) {
  ARRAY_EACH (input, graph->inputs) {
    if (diagnostics->status != STATUS_PROGRAM || !dtype_is_integer(input->node->dtype) ||
        input->distribution.kind != DRAW_DEFAULT || map_get_string(&given->by_input, input->name))
      continue;
    diag_note(diagnostics, input->span, "'%s' was drawn from 0 to 99", input->name);
    diag_help(diagnostics, "end its declaration with a range, such as ~ uniform(0, 10)");
    break;
  }
  return false;
}
