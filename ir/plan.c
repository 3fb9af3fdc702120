// The cost model's last step: from what a launch moves and computes to a time. It is a roofline
// with two more ceilings, instruction issue and the launch itself.
#include "ir/plan.h"

#include <math.h>

bool plan_serves(const Plan *plan, const int64_t *dims) {
  ARRAY_EACH (guard, plan->guards) {
    if (expr_value(*guard, dims) < 0) return false;
  }
  return true;
}

bool plan_suits(const Plan *plan, const int64_t *dims) {
  const double farthest = 16;
  for (int i = 0; i < plan->graph->dims.count; i++) {
    double ratio = (double)dims[i] / fmax(1, (double)plan->options.dims[i]);
    if (dims[i] && fmax(ratio, 1 / ratio) > farthest) return false;
  }
  return plan_serves(plan, dims);
}

// Microbenchmarks of recent cards put L2 at about twice the rate of memory.
static const double l2_speedup = 2;

static double cpu_l2_rate(const Target *target) {
  const double bytes_per_cycle = 32;
  return bytes_per_cycle * (target->f32_flops_per_second / (4 * target->cpu.lanes));
}

CacheLevel cache_holding(const Target *target, double footprint) {
  if (target->has_only_rates) return (CacheLevel){0};
  if (target->kind == TARGET_CUDA && footprint <= (double)target->gpu.l2_bytes / 2)
    return (CacheLevel){"L2", l2_speedup * target->bytes_per_second * target->copy_efficiency};
  if (target->kind == TARGET_CPU && footprint <= (double)target->cpu.l2_bytes)
    return (CacheLevel){"L2", cpu_l2_rate(target)};
  if (target->kind == TARGET_CPU && footprint <= (double)target->cpu.last_cache_bytes)
    return (CacheLevel){"last cache", target->cpu.cache_bytes_per_second};
  return (CacheLevel){0};
}

static double gpu_memory_seconds(const Target *target, const Cost *cost) {
  // Times are for a cold L2, so only what an earlier launch of the plan left there is quicker.
  double cached = cache_holding(target, cost->footprint).name ? cost->bytes_reread : 0;
  double bytes = cost->bytes_read + cost->bytes_written - cached + cached / l2_speedup;
  bytes = fmax(bytes, (cost->bytes_read + cost->bytes_written + cost->bytes_cached) / l2_speedup);
  return bytes / (target->bytes_per_second * target->copy_efficiency);
}

// By Little's law. A CPU's traits give 0, since its model has no such wait.
static double memory_latency(const Target *target) {
  return (double)target->gpu.bytes_in_flight * target->gpu.sm_count /
         (target->bytes_per_second * target->copy_efficiency);
}

// A cache serves all of a footprint up to half its size, and none of one twice its size.
static double with_misses(double seconds, double slower, const Cost *cost, int64_t cache_bytes) {
  double missed = log2(fmax(1, 2 * cost->footprint / (double)cache_bytes)) / 2;
  return seconds + fmin(1, missed) * fmax(0, slower - seconds);
}

static double cpu_memory_seconds(const Target *target, const Cost *cost) {
  const CpuTraits *cpu = &target->cpu;
  double bytes = cost->bytes_read + cost->bytes_written, all = bytes + cost->bytes_cached;
  double uncached = fmax(fmax(cost->bytes_read / cpu->read_bytes_per_second,
                              cost->bytes_written / cpu->write_bytes_per_second),
                         bytes / target->bytes_per_second);
  // What L1 serves costs only its instructions.
  double seconds = with_misses(0, all / cpu_l2_rate(target), cost, cpu->l1_bytes);
  seconds = with_misses(seconds, all / cpu->cache_bytes_per_second, cost, cpu->l2_bytes);
  return with_misses(seconds, uncached, cost, cpu->last_cache_bytes);
}

ArithmeticUnit matmul_unit(const PlanOptions *options, DType dtype) {
  if (dtype == DTYPE_F64) return UNIT_F64;
  if (dtype_is_narrow(dtype)) return UNIT_TENSOR;
  return options->fast_math && options->target->tf32_flops_per_second > 0 ? UNIT_TF32 : UNIT_F32;
}

static Prediction plain_roofline(const Target *target, const Cost *cost, double flops_per_second) {
  double moving = (cost->bytes_read + cost->bytes_written) / target->bytes_per_second;
  double computing = cost->flops / flops_per_second, launching = target->launch_seconds;
  Bound bound = fmax(moving, computing) < launching ? BOUND_LAUNCH
                : computing > moving                ? BOUND_COMPUTE
                                                    : BOUND_MEMORY;
  return (Prediction){
      launching + fmax(moving, computing),
      bound,
      flops_per_second,
      {launching, moving, computing, .shape_share = 1, .core_share = 1, .thread_share = 1}};
}

Prediction predict(const Target *target, const Cost *cost) {
  bool gpu = target->kind == TARGET_CUDA;
  Prediction prediction = {
      .flops_per_second = cost->unit == UNIT_TENSOR ? target->tensor_flops_per_second
                          : cost->unit == UNIT_TF32 ? target->tf32_flops_per_second
                          : cost->unit == UNIT_F64  ? target->f64_flops_per_second
                                                    : target->f32_flops_per_second,
  };
  if (target->has_only_rates) return plain_roofline(target, cost, prediction.flops_per_second);
  // The FP32 ceiling counts an FMA as two. A special function or a division has an eighth of that
  // rate on a GPU, and about the same on a CPU.
  double issue_rate = target->f32_flops_per_second / 2;
  double instructions = fmax(cost->instructions, 8 * cost->special_instructions);
  double issuing = instructions / issue_rate;
  double computing = cost->flops / prediction.flops_per_second;
  double moving = gpu ? gpu_memory_seconds(target, cost) : cpu_memory_seconds(target, cost);
  double intensity = cost->flops / fmax(1, cost->bytes_read + cost->bytes_written);

  // Every kernel waits once for memory, however little it reads, so that wait is no sign of a
  // bound.
  double moving_after_wait = fmax(moving, moving / cost->efficiency - memory_latency(target));
  moving /= cost->efficiency;
  issuing /= cost->parallelism;
  double working = fmax(moving, fmax(issuing, computing));
  if (fmax(moving_after_wait, fmax(issuing, computing)) < target->launch_seconds)
    prediction.bound = BOUND_LAUNCH;
  else if (intensity > prediction.flops_per_second / target->bytes_per_second)
    prediction.bound = BOUND_COMPUTE;
  else
    prediction.bound = moving >= issuing ? BOUND_MEMORY : BOUND_INSTRUCTIONS;
  prediction.seconds = target->launch_seconds + working;
  prediction.working =
      (Working){target->launch_seconds, moving,           computing,         issuing,
                instructions,           cost->efficiency, cost->parallelism, 1};
  if (gpu) return prediction;
  // A CPU core hides most of its arithmetic behind its misses, but not all. A launch that is not
  // worth waking the threads for is a plain call.
  const double call_seconds = 10e-9;
  int threads = target->cpu.rated_threads;
  double shared = cbrt(pow(moving, 3) + pow(fmax(issuing, computing), 3));
  double alone =
      threads * cbrt(pow(moving, 3) + pow(fmax(issuing * cost->parallelism, computing), 3));
  prediction.seconds = target->launch_seconds + shared;
  if (threads <= 1 || prediction.seconds <= call_seconds + alone) return prediction;
  prediction.seconds = call_seconds + alone;
  prediction.working = (Working){call_seconds,
                                 threads * moving,
                                 threads * computing,
                                 threads * instructions / issue_rate,
                                 instructions,
                                 cost->efficiency,
                                 1,
                                 1.0 / threads};
  return prediction;
}

int plan_tuned_groups(const Plan *plan) {
  int count = 0;
  for (int i = 0; i < plan->options.alternative_count; i++)
    count += plan->options.alternatives[i] != ALTERNATIVE_NONE;
  return count;
}
