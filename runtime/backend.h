// What the CPU and CUDA back ends have in common, and the table of what each does its own way.
//
// Binding is common: before a run, every operand of every launch gets its address in one flat
// array, so that all a back end does to launch is point a kernel at its stretch of that array.
#ifndef FUSEC_RUNTIME_BACKEND_H
#define FUSEC_RUNTIME_BACKEND_H

#include "runtime/timing.h"

typedef enum { COPY_UP, COPY_DOWN } CopyDirection;

typedef struct {
  void *(*alloc)(Arena *arena, const Device *device, size_t bytes, Diagnostics *diagnostics);
  bool (*has_room)(const Device *device, double bytes, Diagnostics *diagnostics);
  bool (*transfer)(const Device *device, CopyDirection direction, void *to, const void *from,
                   size_t bytes, Diagnostics *diagnostics);
  bool (*measure)(Arena *arena, const Device *device, Target *measured, Diagnostics *diagnostics);

  // These two fill in `own`.
  bool (*load)(Arena *arena, Executable *executable, const Code *code, Diagnostics *diagnostics);
  void (*attach)(Context *context);

  // Called when a context has been given other dims. Returns the bytes of scratch that it needs.
  size_t (*resize)(Context *context);
  // Makes what a context's first run needs on the device. May be NULL.
  bool (*prepare)(Context *context, Diagnostics *diagnostics);
  // Whether the stream's work is going into a CUDA graph. May be NULL.
  bool (*is_capturing)(const Device *device, void *stream, bool *capturing,
                       Diagnostics *diagnostics);
  // Work that is ordered on the context's stream. A NULL `from` writes zeros.
  bool (*fill)(Context *context, void *to, const void *from, size_t bytes,
               Diagnostics *diagnostics);
  bool (*submit)(Context *context, Diagnostics *diagnostics);
  bool (*replay)(Context *context, Diagnostics *diagnostics);
  bool (*finish)(Context *context, Diagnostics *diagnostics);
  bool (*time)(Arena *arena, Context *context, const Arguments *arguments, TimingOptions options,
               PlanTimings *timings, Diagnostics *diagnostics);
} Backend;

struct Device {
  const Backend *backend;
  DeviceKind kind;
  const char *name;
  Target target;
  const void *own;
  bool shares_all_work; // As in its options.
};

struct Executable {
  const Device *device;
  const Plan *plan;
  // Each launch has a slot for each operand, then a NULL one for the status word. A matmul's
  // operands are its left, its right and its result.
  ARRAY(const Buffer *) slots;
  int *first_slot;          // By launch, and one past the last.
  ARRAY(Overwrite) hazards; // Those that are not safe.
  Resources *resources;     // By launch, or NULL.
  const void *own;
};

typedef struct {
  char *data;
  size_t bytes;
} Block;

struct ContextGroup {
  Arena *arena;
  // For runs that bring no workspace. It only grows.
  Block workspace;
  Arena *workspace_arena;
  bool workspace_is_captured; // Then it is kept when a larger one takes its place.
  Context *workspace_user;    // The latest.
  bool is_captured;
  void *own;
};

struct Context {
  ContextGroup *group;
  Arena *arena;
  const Executable *executable;
  bool is_prepared;
  uint32_t *status; // Apart from the workspace, since it must last from a run until the wait.

  // These follow the dims, but for the blocks' addresses.
  bool sized;
  int64_t *dims;
  int64_t *blocks;          // By launch.
  int64_t *offsets;         // By slot, of those in the workspace.
  Block workspace, scratch; // The plan's part of a run's workspace, and the back end's.

  // These follow the arguments.
  const void **inputs;
  void **addresses; // By slot.
  void *stream;
  bool is_capturing;    // The stream is.
  bool is_captured;     // A graph may replay a run at any time.
  bool pending;         // Something has been submitted since the last wait.
  void *pending_stream; // Of the latest such run. One that was captured is not waited for.
  void *own;
};

Device *cpu_open(Arena *arena, DeviceOptions options, Diagnostics *diagnostics);
Device *cuda_open(Arena *arena, DeviceOptions options, Diagnostics *diagnostics);
void cpu_survey(Arena *arena, Findings *findings);
void cuda_survey(Arena *arena, Findings *findings);

// Adds a finding: `detail` if there is one, or else the reason that `attempt` gives.
void record_finding(Arena *arena, Findings *findings, const char *name, bool is_device,
                    const char *detail, const Diagnostics *attempt);

// "1.5 GB"
const char *bytes_in_words(Arena *arena, double bytes);

// Fails if the context's stream is being captured, when the driver would spoil the capture.
bool context_may_allocate(const Context *context, Diagnostics *diagnostics);

// Sizes the context for the arguments' dims, and gives every slot its address.
bool context_bind(Context *context, const Arguments *arguments, Diagnostics *diagnostics);
// Only the second half, which allocates nothing and submits nothing.
void context_point(Context *context, const void *const *inputs, void *const *outputs,
                   char *workspace);

static inline size_t buffer_bytes(const Buffer *buffer, const int64_t *dims) {
  int64_t elements = expr_value(buffer->elements, dims);
  return elements > PTRDIFF_MAX / 8 ? PTRDIFF_MAX : (size_t)elements * dtype_bytes(buffer->dtype);
}

// The bytes of all a launch's operands.
double launch_footprint(const Executable *executable, int launch, const int64_t *dims);

// The piece of the code that holds a launch's kernel.
int piece_of(const Code *code, int launch);

// A matmul with its sizes evaluated and its operands bound. Strides count elements.
typedef struct {
  char *data;
  int leading;
  int64_t batch_stride;
  bool transposed;
} Matrix;

typedef struct {
  DType dtype;
  int batch, m, n, k;
  Matrix left, right, result;
} Product;

// Leaves `batch` 0 if no library call is needed: the result is empty, or has been set to zeros.
bool product_bind(Context *context, int launch, Product *product, Diagnostics *diagnostics);

// Timing. A sampler gives one figure in seconds, or NaN where there is no clock.
typedef bool Sampler(void *subject, double *seconds, Diagnostics *diagnostics);

enum { FEWEST_SAMPLES = 5, MOST_SAMPLES = 1001 };

double seconds_now(void);
// Sorts the samples.
Timing timing_of(double *samples, int count);
// Samples for about `budget` seconds, after one sample to warm up.
bool timing_collect(Sampler *sample, void *subject, double budget, Timing *timing,
                    Diagnostics *diagnostics);

#endif
