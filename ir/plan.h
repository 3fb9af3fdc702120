// A plan is a graph made runnable on one target: the buffers that reach memory, and the launches,
// in order, that fill them. It is all that the runtime and the report need to know.
//
// A CUDA kernel takes its operands' pointers, then every dynamic dim as a long long, then the
// status word's address if it checks indices. Its grid and its blocks have one axis.
//
// A CPU kernel is a CpuKernel. Its `buffers` are the operands, then the status word. Its tasks are
// independent, and any thread may run any range of them.
#ifndef FUSEC_IR_PLAN_H
#define FUSEC_IR_PLAN_H

#include "ir/graph.h"
#include "ir/target.h"

typedef void CpuKernel(void *const *buffers, const int64_t *dims, void *scratch, int64_t first_task,
                       int64_t end_task);

typedef enum { FUSE_NONE, FUSE_POINTWISE, FUSE_FULL } FuseLevel;

// How a group's schedule may differ from the planner's own choice. A tuner tries each.
typedef enum {
  ALTERNATIVE_NONE,
  ALTERNATIVE_MORE_UNROLLED,
  ALTERNATIVE_LESS_UNROLLED,
  ALTERNATIVE_SMALLER_BLOCKS,     // Half the threads, or half a CPU's tile or strip.
  ALTERNATIVE_TURNED,             // Vectors across rows instead of along them, or the reverse.
  ALTERNATIVE_OTHER_CACHE_POLICY, // Non-temporal accesses where there were none, or the reverse.
  ALTERNATIVE_OTHER_PREFETCHING,  // Likewise for prefetches, or a GPU's early loads.
  ALTERNATIVE_COUNT,
} Alternative;

typedef struct {
  const Target *target;
  FuseLevel fuse;
  bool fast_math;
  const int64_t *dims; // The dynamic dims' values to plan and cost for.
  bool general;        // Make a plan with no guards, which serves every value of them.
  bool unaligned;      // Inputs and outputs are aligned to their element, not to 16 bytes.
  bool overwrites_any; // An output may lie on any input of its type, and not only on its namesake.
  // An Alternative for each of the first groups. The last serves for all the others.
  const unsigned char *alternatives;
  int alternative_count;
  int spill_backoff; // How many times to halve what a thread holds, after ptxas spilled.
} PlanOptions;

// The workspace begins with the status word: a uint32_t that is 0, or 1 + the place in
// plan->gathers of a gather or a put that met a bad index.
enum { WORKSPACE_ALIGNMENT = 256 };

typedef struct {
  enum { BUFFER_INPUT, BUFFER_OUTPUT, BUFFER_WORKSPACE } kind;
  int port;           // Which input or output.
  const Expr *offset; // In the workspace, in bytes.
  const char *name;   // As the user wrote it, or made up. Not unique.
  DType dtype;
  const Expr *elements;
  const Node *node; // NULL for a reduction's partial results.
} Buffer;

typedef struct {
  const Buffer *buffer;
  bool written; // Else it is read. Only a put does both to one buffer.
  bool shared;  // The caller may have put an input and an output at this one address.
} Operand;

// An output that the caller may lay exactly on an input.
typedef struct {
  const Buffer *input;
  int output;
  bool is_safe; // Otherwise a runtime that is given such a pair must work from a copy of the input.
} Overwrite;

// Element [b, i, j] lies at offset + b * batch_stride + i * leading + j, counted in elements, or at
// offset + b * batch_stride + j * leading + i if it is transposed. `leading` is legal for BLAS.
typedef struct {
  const Buffer *buffer;
  const Expr *offset, *leading, *batch_stride;
  bool transposed;
} MatrixView;

// result[b] = left[b] @ right[b], where the result is not transposed. On the CPU the dtype is f32
// or f64. Dynamic dims can make any size 0; if k is, the result is zeros.
typedef struct {
  DType dtype;
  const Expr *batch, *m, *n, *k;
  MatrixView left, right, result;
  bool skinny; // It could have been generated instead.
} Matmul;

typedef enum { UNIT_F32, UNIT_F64, UNIT_TENSOR, UNIT_TF32 } ArithmeticUnit;

// At the dims that were planned for.
typedef struct {
  double bytes_read, bytes_written;
  double bytes_reread; // Those of bytes_read that an earlier launch or sweep has touched.
  double bytes_cached; // Read again from the last cache, on top of bytes_read.
  double flops;
  ArithmeticUnit unit;
  double instructions, special_instructions; // Estimated, counting each lane.
  double footprint;   // The distinct bytes that the whole plan touches, which decides the cache.
  double efficiency;  // The share of the memory's rate that this launch's shape can draw.
  double parallelism; // The share of the cores that it keeps busy.
} Cost;

typedef enum { BOUND_MEMORY, BOUND_COMPUTE, BOUND_INSTRUCTIONS, BOUND_LAUNCH } Bound;

// The times that a prediction is made of, and what the last three were worked out from.
typedef struct {
  double launching, moving, computing, issuing;
  double instructions; // A special function counts as several.
  double shape_share;  // Of the memory's rate, which the launch's shape can draw.
  double core_share;   // Of the cores, which it keeps busy.
  double thread_share; // Of all the rates: below 1 if a CPU runs it on one thread.
} Working;

typedef struct {
  double seconds;
  Bound bound;
  double flops_per_second; // The ceiling of the unit that the launch computes on.
  Working working;
} Prediction;

// A value that another --fuse level would store, and this launch keeps out of memory.
typedef struct {
  const Node *node;
  double bytes; // Of one copy of it.
} Intermediate;

typedef struct {
  const char *name; // A C identifier, unique in the plan.
  ARRAY(const Operator *) operators;
  ARRAY(Operand) operands;
  ARRAY(Intermediate) intermediates;
  const char *schedule; // In words.
  int group;            // Of fused operators, which may take several launches.
  Cost cost;

  const Matmul *matmul;        // A library call,
  const struct Kernel *kernel; // or a generated kernel.
  bool checks_indices;
  const Expr *blocks; // On the CPU, tasks. A launch with none is skipped.
  int threads;        // CUDA: in a block.
  int cluster;        // CUDA: blocks in a cluster, or 1. The kernel declares it itself.
  int shared_bytes;   // CUDA: dynamic shared memory.
  // CPU: private to each thread, aligned to 64 bytes.
  const Expr *scratch_bytes;
} Launch;

// Why a value that is no output still goes through memory.
typedef struct {
  const Node *node;
  const char *reason;
  const char *advice; // What the user could change, or NULL.
} Boundary;

typedef struct {
  const Graph *graph; // With whatever the target needed rewritten.
  PlanOptions options;
  ARRAY(Buffer *) buffers;
  ARRAY(Launch) launches;
  const Expr *workspace_bytes;
  ARRAY(Span) gathers;
  ARRAY(Boundary) boundaries;
  // Sizes that must all be >= 0 for this plan to serve. Otherwise, plan again for those dims.
  ARRAY(const Expr *) guards;
  ARRAY(Overwrite) overwrites; // In the order of the outputs.
  // For each output: the input that its launches expect it to hold already, or NULL. A runtime that
  // is given two addresses must copy that first.
  const Buffer **updated_inputs;
  double floor_bytes;
} Plan;

bool plan_serves(const Plan *plan, const int64_t *dims);
// Whether it also was tuned for sizes near enough to these.
bool plan_suits(const Plan *plan, const int64_t *dims);

// How many of its groups have another schedule than the planner's own.
int plan_tuned_groups(const Plan *plan);

// Where the library does a matmul's arithmetic.
ArithmeticUnit matmul_unit(const PlanOptions *options, DType dtype);

typedef struct {
  const char *name; // NULL if there is none.
  double bytes_per_second;
} CacheLevel;

// The quickest cache that limits a plan with this footprint, if one holds it.
CacheLevel cache_holding(const Target *target, double footprint);

// `target` is the plan's, perhaps with measured rates in place of the typical ones.
Prediction predict(const Target *target, const Cost *cost);

#endif
