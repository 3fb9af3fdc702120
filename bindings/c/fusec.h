// libfusec compiles a program in fusec's language and runs it on the caller's buffers.
//
//   fusec_compile(text, strlen(text), NULL, &program);
//   fusec_context_new(program, &context);
//   fusec_run(context, inputs, outputs, NULL);
//   fusec_wait(context);
//
// Any number of threads may use one program at once. A context holds the sizes and the workspace
// of a run, and belongs to one thread at a time. The library never prints and never exits.
//
// A fork waits for other threads' calls to end. The child can use CPU programs and contexts.
#ifndef FUSEC_H
#define FUSEC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FUSEC_API __attribute__((visibility("default")))
#define FUSEC_CHECKED FUSEC_API __attribute__((warn_unused_result))

typedef struct fusec_program fusec_program;
typedef struct fusec_context fusec_context;

// Such as "0.1.0".
FUSEC_API const char *fusec_version(void);

// Errors. A call that can fail returns NULL, or else an error for the caller to free.

typedef enum {
  FUSEC_ERROR_PROGRAM = 1,     // The program or its data is wrong.
  FUSEC_ERROR_USAGE = 2,       // An option or an argument of the call is.
  FUSEC_ERROR_ENVIRONMENT = 3, // There is no device, compiler, library or memory for it.
} fusec_status;

typedef struct {
  fusec_status status;
  const char *message; // As the command prints it, with the source line and a caret.
} fusec_error;

// Like every function here that frees, it accepts NULL.
FUSEC_API void fusec_error_free(fusec_error *error);

// Programs

// Each is spelled as on the command line, and zero or NULL is the default.
typedef struct {
  const char *name;           // Of the source, for messages.
  const char *device;         // "auto", "cpu", "cuda", "cuda:N" or "sim".
  const char *gpu;            // The card that "sim" poses as.
  const char *fuse;           // "full", "pointwise" or "none".
  const char *math;           // "strict" or "fast".
  const char *const *defines; // Each "NAME=VALUE", and then NULL.
  int threads;                // On the CPU.
  int lazy; // Build no kernel until a run needs it, as suits a caller that will bind other shapes.
} fusec_options;

// Nothing that is passed in need outlive the call. `options` may be NULL.
FUSEC_CHECKED fusec_error *fusec_compile(const char *text, size_t length,
                                         const fusec_options *options, fusec_program **program);

// Its contexts must have been freed.
FUSEC_API void fusec_program_free(fusec_program *program);

// "cpu", "cuda:N" or "sim".
FUSEC_API const char *fusec_device(const fusec_program *program);
// What the compiler warned of, or "".
FUSEC_API const char *fusec_warnings(const fusec_program *program);

FUSEC_API int fusec_input_count(const fusec_program *program);
FUSEC_API int fusec_output_count(const fusec_program *program);

// Derives the programs that give the gradients of `program`. `wanted` has a flag for each input,
// and `given` one for each output whose gradient will come, or is NULL for all. Either result may
// be NULL. Each is an ordinary lazy program, with the options of `program` and a life of its own.
//
//   forward:   the inputs                                            -> the outputs, saved values
//   backward:  the inputs, each output's gradient, the saved values  -> the wanted gradients
//
// The saved values are small, and depend on `wanted` but not on `given`. Their number is the same
// at all sizes, and some may be empty. A gradient that is not given is an unused input. A backward
// program can be derived from in turn; its saved values are a cache, whose gradients are zero.
FUSEC_CHECKED fusec_error *fusec_derive(const fusec_program *program, const int *wanted,
                                        const int *given, fusec_program **forward,
                                        fusec_program **backward);

// Contexts

// It starts with the sizes that the program declares.
FUSEC_CHECKED fusec_error *fusec_context_new(fusec_program *program, fusec_context **context);

// Work that it has submitted to a GPU must have finished, and no CUDA graph that has captured its
// runs may be launched again. It and its program may be freed during a capture of other work,
// unless it has run a matmul: cuBLAS synchronises the device when it destroys a handle.
FUSEC_API void fusec_context_free(fusec_context *context);

typedef enum {
  FUSEC_BOOL,
  FUSEC_I8,
  FUSEC_U8,
  FUSEC_I32,
  FUSEC_I64,
  FUSEC_F8E4M3,
  FUSEC_F8E5M2,
  FUSEC_F16,
  FUSEC_BF16,
  FUSEC_F32,
  FUSEC_F64,
  FUSEC_I16,
} fusec_dtype;

enum { FUSEC_MAX_RANK = 8 };

// Tensors are dense and row-major, but for the inputs of fusec_bind_strided.
typedef struct {
  fusec_dtype dtype;
  int rank;
  int64_t shape[FUSEC_MAX_RANK];
} fusec_type;

typedef struct {
  const char *name;
  fusec_type type;
  size_t bytes;
  int used; // 0 for an input that no output depends on.
} fusec_port;

// In the order of their declarations, and NULL past the last. A port lives as long as its context,
// and changes with the context's sizes.
FUSEC_API const fusec_port *fusec_input(const fusec_context *context, int index);
FUSEC_API const fusec_port *fusec_output(const fusec_context *context, int index);

// Gives the dims, the types and `...` the values that make the inputs have these types, one for
// each input. A dynamic dim changes for free, as do the sizes of `...` where the program allows;
// for new values of anything else, the next run compiles the program once more. If any of these
// three calls fails, the context keeps its sizes.
FUSEC_CHECKED fusec_error *fusec_bind(fusec_context *context, const fusec_type *inputs);

// The same for inputs that are read where they lie. `strides` has an entry for each input: NULL if
// it is dense, or else a stride for each axis, counted in elements and not negative. The input's
// pointer is then to its first element, and its port's `bytes` reach to the end of its last.
FUSEC_CHECKED fusec_error *fusec_bind_strided(fusec_context *context, const fusec_type *inputs,
                                              const int64_t *const *strides);

// Sets one dynamic dim.
FUSEC_CHECKED fusec_error *fusec_set_dim(fusec_context *context, const char *name, int64_t value);

// The `type` that an input's dtype binds, or NULL if the program or a define fixes that dtype.
FUSEC_API const char *fusec_input_type_name(const fusec_program *program, int index);

// The context's shapes as formulas in its dynamic dims, for a caller that traces with symbolic
// sizes. They hold wherever no requirement is negative. The text is JSON, and lasts as a report's
// does:
//
//   {"dims": {"B": 8}, "inputs": [["B", "64"]], "outputs": [["B - 1"]], "requirements": ["B - 1"]}
FUSEC_CHECKED fusec_error *fusec_shape_formulas(fusec_context *context, const char **text);

// For a forward program of fusec_derive's, with the context's types and sizes; otherwise 0. The
// first says whether this output's gradient has a share in that of this wanted input. The second
// says whether the input must be kept for the backward program, or one that is derived from that.
FUSEC_API int fusec_gradient_reaches(const fusec_context *context, int output, int input);
FUSEC_API int fusec_backward_reads(const fusec_context *context, int input);

// Runs on the device's own memory: a pointer for each input and each output, aligned to its
// element. One that is unused or empty may be NULL. An output may lie exactly on a dense input of
// its type; any other overlap of an output is refused.
//
// On a GPU it only submits the work to `stream`, which is a cudaStream_t or NULL. The runs of one
// context share its workspace, so they must be on one stream or be ordered by the caller.
//
// The first run with given sizes, alignment and overlaps may compile and allocate. Later ones do
// neither, on any stream, so a CUDA graph can capture them. The graph is valid until the context is
// freed.
FUSEC_CHECKED fusec_error *fusec_run(fusec_context *context, const void *const *inputs,
                                     void *const *outputs, void *stream);

enum { FUSEC_WORKSPACE_ALIGNMENT = 256 };

// The workspace that a run needs with these pointers and the context's sizes. It may be 0. Only the
// pointers' alignment and overlap matter. This compiles what the run would.
FUSEC_CHECKED fusec_error *fusec_workspace_bytes(fusec_context *context, const void *const *inputs,
                                                 void *const *outputs, size_t *bytes);

// fusec_run, with device memory of the caller's as the workspace. Its contents matter neither
// before the run nor after it. Runs with different workspaces need no ordering.
FUSEC_CHECKED fusec_error *fusec_run_with_workspace(fusec_context *context,
                                                    const void *const *inputs, void *const *outputs,
                                                    void *workspace, size_t bytes, void *stream);

// Whether a CUDA graph has captured any of the context's runs.
FUSEC_API int fusec_is_captured(const fusec_context *context);

// Waits for the latest run. A gather that has met a bad index since the last wait is an error here.
// That includes a captured graph's replays, for which the caller must wait first.
FUSEC_CHECKED fusec_error *fusec_wait(fusec_context *context);

// Runs on the host's memory, whatever the device, copying if need be, and waits.
FUSEC_CHECKED fusec_error *fusec_run_host(fusec_context *context, const void *const *inputs,
                                          void *const *outputs);

typedef enum {
  FUSEC_REPORT_TABLE,
  FUSEC_REPORT_JSON,
  FUSEC_REPORT_HTML,
  FUSEC_REPORT_EXPLANATION,
} fusec_report_format;

// The command's report, before and after fusion, for the context's sizes. Its times are predicted.
// The text lasts until the context's next report.
FUSEC_CHECKED fusec_error *fusec_report(fusec_context *context, fusec_report_format format,
                                        const char **text);

// How many matmuls the plan for the context's sizes leaves to BLAS. It compiles and times nothing.
FUSEC_CHECKED fusec_error *fusec_library_calls(fusec_context *context, int *count);

#ifdef __cplusplus
}
#endif

#endif
