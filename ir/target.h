// What the planner and the cost model know about a machine.
#ifndef FUSEC_IR_TARGET_H
#define FUSEC_IR_TARGET_H

#include <stdbool.h>
#include <stdint.h>

enum { CACHE_LINE = 64 }; // Bytes, on a CPU.

typedef enum { TARGET_CUDA, TARGET_CPU } TargetKind;

typedef struct {
  int arch; // 90 for sm_90.
  int sm_count;
  int shared_bytes_per_sm, threads_per_sm;
  int bytes_in_flight; // What an SM must have asked of memory to keep it busy.
  int64_t l2_bytes, memory_bytes;
} GpuTraits;

// Only `lanes` and the cache sizes shape a plan. The rest only enters predictions, so that the same
// program gets the same kernels, and the same bits, however busy the machine was when measured.
typedef struct {
  int lanes; // 32-bit elements in a vector register: 4, 8 or 16.
  int64_t l1_bytes, l2_bytes, last_cache_bytes;
  int threads;
  // With all threads: reading memory, streaming to it, and copying within the last cache.
  double read_bytes_per_second, write_bytes_per_second, cache_bytes_per_second;
  int rated_threads; // How many threads all the rates are for.
} CpuTraits;

typedef struct {
  TargetKind kind;
  const char *name;
  double bytes_per_second;
  double f32_flops_per_second, f64_flops_per_second, tensor_flops_per_second;
  // The tensor cores' rates for operands other than 16-bit floats, or 0 where they take none.
  double tf32_flops_per_second, fp8_flops_per_second, int8_ops_per_second;
  // The share of bytes_per_second that a copy gets: 1 if that figure was measured with a copy.
  double copy_efficiency;
  double launch_seconds; // What one more kernel costs, however little it does.
  // Nothing but its rates is known, so it has the plain roofline's times and another GPU's plans.
  bool has_only_rates;
  GpuTraits gpu;
  CpuTraits cpu;
} Target;

// The GPU models, with their vendor's peak figures. NULL past the last, or for an unknown name.
const Target *target_model(int index);
const Target *target_named(const char *name);

// The family of devices that have only rates: no tensor cores, and FP64 at half the FP32 rate.
Target target_of_rates(void);
// The GPU whose plans a target gets, which is itself unless it has only rates.
const Target *target_planned_as(const Target *target);

// Gives a card the model's TF32, FP8 and INT8 rates, in proportion to their 16-bit rates, for the
// types that its architecture has.
void target_borrow_tensor_rates(Target *card, const Target *model);

// A CPU with these vectors and caches, and typical rates.
Target target_cpu(int lanes, int64_t l1_bytes, int64_t l2_bytes, int64_t last_cache_bytes);

#endif
