// Text in, graph out.
#ifndef FUSEC_FRONTEND_FRONTEND_H
#define FUSEC_FRONTEND_FRONTEND_H

#include "ir/graph.h"

enum { MAX_SOURCE_BYTES = 16 << 20 };

// An override of a dim, const or type, as -D gives it. A name that the program lacks, or a value
// of the wrong kind, is a usage error.
typedef struct {
  const char *name, *value;
} Define;

// The data that an input will get, from which the dims in its axes take their values. Names that
// are not inputs are ignored.
typedef struct {
  const char *input;
  const char *file; // For messages, or NULL.
  int rank;
  int64_t sizes[MAX_RANK];
  DType dtype;
  const int64_t *strides; // In elements, or NULL if it is dense.
} GivenShape;

// Asks for a program's gradients. The program is the source's own, or else the backward one that
// `earlier` asks for. The front end gives the graph more inputs: a gradient for each of the
// program's outputs, and an empty place for each saved value. It also appends the wanted gradients
// to the outputs twice: as if every output's gradient were given, and then as asked.
typedef struct Derivation {
  const struct Derivation *earlier;
  int input_count, output_count, saved_count;
  const bool *wanted; // By input.
  const bool *given;  // By output, or NULL for all.
  bool is_forward;    // Which half the driver is to keep.
} Derivation;

typedef struct {
  // The data is one call's, of many. It gives aliases their dtypes, and does not tune dynamic dims.
  bool is_one_call;
  bool dynamic_ellipsis;  // The axes that `...` stands for are dynamic dims.
  bool yields_to_defines; // Otherwise it is an error for the data to contradict one.
} DataRules;

typedef struct {
  const Define *defines;
  int define_count;
  const GivenShape *given;
  int given_count;
  const Derivation *derivation; // Or NULL.
  DataRules rules;
} Bindings;

// Decodes a program's bytes as people's editors save them. NULL if they are not text, or too long.
const Source *frontend_source(Arena *arena, const char *name, const char *bytes, size_t length,
                              Diagnostics *diagnostics);

// The names of the program's inputs, ending in NULL, for a caller that must find their data before
// it can give their shapes. NULL if the program does not parse.
const char **frontend_input_names(Arena *arena, const Source *source, Diagnostics *diagnostics);
// The same for its dtype aliases.
const char **frontend_type_names(Arena *arena, const Source *source);

// A dynamic dim's tuned value comes from -D, else from data, else from the program.
Graph *frontend_elaborate(Arena *arena, const Source *source, const Bindings *bindings,
                          Diagnostics *diagnostics);

#endif
