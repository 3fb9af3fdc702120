// One interface to everything that can run a plan: the CPU, a CUDA GPU, or the simulator.
//
//   Device *device = device_open(arena, options, diagnostics);
//   const Executable *executable = device_load(arena, device, plan, &code, diagnostics);
//   Context *context = context_new(arena, executable, diagnostics);
//   context_run(context, &arguments, diagnostics) && context_wait(context, diagnostics);
//
// Each object lives until the arena that it was made in is freed, and must go before the object
// that it was made from. Threads may share a Device and an Executable, but not a Context.
#ifndef FUSEC_RUNTIME_DEVICE_H
#define FUSEC_RUNTIME_DEVICE_H

#include "ir/plan.h"
#include "ir/tensor.h"

typedef struct Device Device;
typedef struct Executable Executable;
typedef struct Context Context;
typedef struct ContextGroup ContextGroup;

// Devices

typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_SIM } DeviceKind;

typedef struct {
  DeviceKind kind;     // DEVICE_AUTO takes a GPU if there is one, else the CPU.
  int ordinal;         // Which GPU.
  int threads;         // The CPU's. 0 means $OMP_NUM_THREADS, else one for each core.
  const Target *model; // The card that the simulator poses as. NULL means h100.
  uint64_t seed;       // Of the order in which the simulator runs blocks.
  // A CPU shares out even the launches that are too short to gain by it.
  bool shares_all_work;
} DeviceOptions;

// Sets `kind` and `ordinal` from "auto", "cpu", "cuda", "cuda:N" or "sim".
bool device_parse(const char *name, DeviceOptions *options);

// Cheap for the CPU: it loads no library, starts no thread and measures nothing.
Device *device_open(Arena *arena, DeviceOptions options, Diagnostics *diagnostics);

DeviceKind device_kind(const Device *device);  // Never DEVICE_AUTO.
const char *device_name(const Device *device); // "AMD EPYC", "NVIDIA H100 80GB HBM3".

// What to plan for, with typical or peak rates. A GPU's target has the name of the model that it
// matches, or else the card's own. runtime/timing.h measures the rates.
const Target *device_target(const Device *device);

// The first GPU's target, found without making a context on it. NULL if there is no GPU.
const Target *installed_gpu(Arena *arena);

// A device, a compiler or a library that fusec can use.
typedef struct {
  const char *name; // "cpu", "cuda:0", "sim", "cc", "cblas", "driver", "nvrtc", "cublas".
  bool is_device, found;
  const char *detail; // What and where it is, or why it is missing and how to get it.
} Finding;

typedef ARRAY(Finding) Findings;
Findings device_survey(Arena *arena);

// Memory. On the CPU, device memory is host memory.

enum { DEVICE_ALIGNMENT = 256 };

// Zeroed, aligned to 256 bytes, on huge pages if it is large, and already faulted in.
void *host_alloc(Arena *arena, size_t bytes, Diagnostics *diagnostics);
// Aligned to 256 bytes, with unspecified contents. NULL only on failure, even for 0 bytes.
void *device_alloc(Arena *arena, const Device *device, size_t bytes, Diagnostics *diagnostics);

// Both return when the copy is done.
bool device_upload(const Device *device, void *to, const void *from, size_t bytes,
                   Diagnostics *diagnostics);
bool device_download(const Device *device, void *to, const void *from, size_t bytes,
                     Diagnostics *diagnostics);

// What a run keeps on its device: the inputs that it reads, its outputs and its workspace.
double plan_resident_bytes(const Plan *plan, const int64_t *dims);

// These fail, naming both sizes, unless that many more bytes are free.
bool host_has_room(double bytes, Diagnostics *diagnostics);
bool device_has_room(const Device *device, double bytes, Diagnostics *diagnostics);

// Compiling

// The source text of the generated kernels among launches [first, end). All if `end` is 0.
typedef struct {
  const char *text;
  int first, end;
} Piece;

// Pieces are compiled in parallel and cached apart. A plan with no generated kernel needs none.
typedef struct {
  const Piece *pieces;
  int count;
  const char *const *flags; // Ending in NULL. The device adds the architecture.
} Code;

// Compiles the code, or finds it in the cache, and loads the libraries that the plan calls.
const Executable *device_load(Arena *arena, const Device *device, const Plan *plan,
                              const Code *code, Diagnostics *diagnostics);

// What ptxas gave a kernel, and how it fills the GPU at the dims that were planned for.
typedef struct {
  int registers;
  int spill_bytes;  // Stored plus loaded.
  int stack_bytes;  // Local memory, spills included.
  int shared_bytes; // Static plus dynamic.
  int threads_per_block;
  int64_t blocks;
  double occupancy; // The share of an SM's threads that can be resident.
} Resources;

// NULL on the CPU, and for a library call.
const Resources *executable_resources(const Executable *executable, int launch);

// Running

// Addresses are the device's, by port. An input that the plan does not read may be NULL. An output
// may lie at the address of the input with its name, dtype and shape; no other overlap is checked.
typedef struct {
  void *const *inputs, *const *outputs;
  const int64_t *dims; // The plan must serve them. NULL means those that it was planned for.
  void *stream;        // A CUstream. NULL is the default stream.
  void *workspace;     // The caller's, of context_workspace_bytes. NULL means the group's own.
} Arguments;

// Contexts that take turns on one device and one thread. They share a workspace and a cuBLAS
// handle, so their memory does not grow with their number.
ContextGroup *context_group_new(Arena *arena);
// Whether a CUDA graph has captured a run, and so points into the group and its executables.
bool context_group_is_captured(const ContextGroup *group);

// The first run allocates on the device, and after it only a run that needs a larger workspace. A
// run that would allocate while its stream is being captured fails, and leaves the capture valid.
Context *context_new_in(Arena *arena, ContextGroup *group, const Executable *executable);
// In a group of its own.
Context *context_new(Arena *arena, const Executable *executable, Diagnostics *diagnostics);

// For intermediate tensors, the back end's scratch, and copies of inputs that outputs overwrite.
size_t context_workspace_bytes(Context *context, const Arguments *arguments);

// On a GPU these only submit the work. A replay submits it as one CUDA graph, which is recorded
// whenever the arguments differ from the last replay's. On the CPU the two are the same.
bool context_run(Context *context, const Arguments *arguments, Diagnostics *diagnostics);
bool context_replay(Context *context, const Arguments *arguments, Diagnostics *diagnostics);

// Waits for the latest run, and reports a bad gather index that any run since the last wait met.
// The caller waits for the replays of a graph that it has captured.
bool context_wait(Context *context, Diagnostics *diagnostics);

// Puts the host's inputs on the device, and allocates the outputs there. `inputs` has a tensor for
// each port, whose data is NULL if it is unused. The CPU reads aligned inputs where they lie.
bool arguments_stage(Arena *arena, const Device *device, const Plan *plan, const Tensor *inputs,
                     const int64_t *dims, Arguments *arguments, Diagnostics *diagnostics);

// The outputs, on the host. From the CPU they are the arguments' own memory.
Tensor *arguments_fetch(Arena *arena, const Device *device, const Plan *plan,
                        const Arguments *arguments, Diagnostics *diagnostics);

#endif
