// Where a program's inputs come from: files, numbers on the command line, or a seeded draw.
//
// Data is found before the program is elaborated, because its shapes may give the dims their
// values. It is read only after, once it is known to suit the declarations and to fit in memory.
#ifndef FUSEC_DRIVER_INPUTS_H
#define FUSEC_DRIVER_INPUTS_H

#include "driver/compile.h"
#include "runtime/files/tensor_file.h"

// A zeroed one gives nothing.
typedef struct {
  Map by_input;
  ARRAY(GivenShape) shapes;
  DataRules rules;
} GivenInputs;

// Each specification is FILE, NAME=FILE, NAME=FILE:TENSOR or NAME=NUMBER. Only headers are read.
// A FILE may be a checkpoint's index or folder.
bool inputs_find(Arena *arena, const Source *source, const char *const *specifications, int count,
                 GivenInputs *given, Diagnostics *diagnostics);

// Whether the data suits the declarations and, if `complete`, covers every input that is used.
bool inputs_suit(Arena *arena, const Program *program, const GivenInputs *given, bool complete,
                 Diagnostics *diagnostics);

// What inputs_load will allocate.
double inputs_bytes(Arena *arena, const Graph *graph, const int64_t *dims);

// A tensor for each input, with data if `graph` uses it. What is not given is drawn.
Tensor *inputs_load(Arena *arena, const Graph *graph, const int64_t *dims, const GivenInputs *given,
                    uint64_t seed, Diagnostics *diagnostics);

// After a run has met a bad index, says how to bound the integers that were drawn. Returns false.
bool inputs_hint_ranges(const Graph *graph, const GivenInputs *given, Diagnostics *diagnostics);

#endif
