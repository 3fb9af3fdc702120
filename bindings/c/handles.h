// What lies behind the library's handles.
//
// A program has a Version for each set of static dims, types and layouts that has been bound, and a
// version has a Build for each plan that a run has needed. Both are made under the program's lock
// and never change after, so a context that has found its build runs without the lock.
#ifndef FUSEC_BINDINGS_C_HANDLES_H
#define FUSEC_BINDINGS_C_HANDLES_H

#include <pthread.h>

#include "bindings/c/fusec.h"
#include "driver/job.h"

// What a run's pointers ask of its plan.
typedef enum { NEEDS_UNALIGNED = 1, NEEDS_OVERWRITES = 2, NEEDS_COUNT = 4 } Needs;

static inline bool plan_meets(const Plan *plan, Needs needs) {
  return plan->options.unaligned == !!(needs & NEEDS_UNALIGNED) &&
         plan->options.overwrites_any == !!(needs & NEEDS_OVERWRITES);
}

// One for each input.
typedef struct {
  const fusec_type *types;
  const int64_t *const *strides; // As the caller gave them.
} InputTypes;

typedef struct Build {
  Compiled compiled;
  struct Build *next;
} Build;

typedef struct Version {
  const Program *program;
  GivenInputs given; // The shapes that it was elaborated for.
  const bool *used;  // By input.
  Build *builds;     // Oldest first. Only this list needs the lock.
  struct Version *next;
} Version;

struct fusec_program {
  Arena arena;
  pthread_mutex_t lock;
  Job job;
  fusec_options options; // A copy, for the programs that are derived from this one.
  const char *device, *warnings;
  Version *declared; // It leads the list of versions.
  Arena *spare;      // For the next version, so that one that fails leaves nothing behind.
};

// A build, with one context's state for running it. It is kept as long as the context, since a
// captured CUDA graph may point into it.
typedef struct Slot {
  const Version *version;
  const Plan *plan;
  Context *context;
  struct Slot *next;
} Slot;

typedef struct {
  Arena *arena;
  void *data;
  size_t bytes;
} Staging;

struct fusec_context {
  Arena arena;
  fusec_program *program;
  Version *version;
  int64_t *dims, *trial_dims;
  int input_count, output_count;
  fusec_port *ports; // The inputs, then the outputs.

  ContextGroup *group;
  Slot *slots;
  Slot *serving[NEEDS_COUNT]; // For these sizes, if known.

  Staging *staging; // By port, for fusec_run_host.
  void **staged;
  Arena *report;
};

// error.c

typedef bool Work(void *subject, Diagnostics *diagnostics);

// Does work that allocates only in `arena` and its children, and makes an error of any failure. A
// fork waits for the work to end, so that no child inherits a held lock, ours or a library's.
fusec_error *guarded(Arena *arena, Work *work, void *subject);
fusec_error *guarded_by(pthread_mutex_t *lock, Arena *arena, Work *work, void *subject);
// For an arena that holds libraries or a device's objects.
void guarded_free(Arena *arena);
fusec_error *out_of_memory(void);

// program.c

// It copies all that it is given. The derivation may be NULL.
fusec_error *program_open(const char *text, size_t length, fusec_options options,
                          const Derivation *derivation, fusec_program **program);

// These two take the lock.

// Finds or makes a version that fits the inputs, and sets the context's trial dims for it.
fusec_error *program_version(fusec_context *context, InputTypes inputs, Version **version);
fusec_error *program_build(fusec_program *program, Version *version, const int64_t *dims,
                           Needs needs, Compiled *compiled);

// shapes.c

fusec_type type_of(const Node *node, const int64_t *dims);
bool types_equal(const fusec_type *a, const fusec_type *b);
bool inputs_are_sound(const Graph *graph, InputTypes inputs, Diagnostics *diagnostics);
// NULL if the input is dense or empty.
const int64_t *strides_of(InputTypes inputs, int port);
// The first input that does not have its type and strides with these dims, or -1.
int first_misfit(const Program *program, InputTypes inputs, const int64_t *dims);
// Sets the context's trial dims from the inputs, and returns whether the program then takes them.
// A dim that they do not decide keeps the context's value.
bool fit_inputs(const Program *program, InputTypes inputs, fusec_context *context);
// Says why a program does not take them, once fit_inputs has found that it does not.
void refuse_inputs(const Program *program, InputTypes inputs, fusec_context *context,
                   Diagnostics *diagnostics);
void note_inputs(const Graph *graph, InputTypes inputs, Diagnostics *diagnostics);
bool program_accepts(const Program *program, const int64_t *dims, Diagnostics *diagnostics);

#endif
