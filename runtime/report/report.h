// A report is one program before and after fusion: the planner's own numbers, and whatever was
// learnt by running it. The driver fills it in, and the rest of this folder only renders it.
#ifndef FUSEC_RUNTIME_REPORT_REPORT_H
#define FUSEC_RUNTIME_REPORT_REPORT_H

#include "runtime/timing.h"

typedef struct {
  const Launch *launch;
  double bytes;
  Prediction predicted;
  Timing measured;
  const Resources *resources;        // NULL unless it was compiled for a GPU.
  const FusecSimCounters *simulated; // NULL unless it ran in the simulator.
} KernelReport;

typedef struct {
  const Plan *plan;
  ARRAY(KernelReport) kernels;
  double bytes, flops, predicted_seconds;
  PlanTimings measured;
  Timing repeated; // The whole plan again, after the other was timed. Long runs are not repeated.
} PlanReport;

// One output of one plan, or a value on the way to one, held against the reference.
typedef struct {
  const char *output;
  const Node *node;
  Span span;
  const char *plan; // "unfused" or "fused".
  double rtol, atol;
  int64_t elements, wrong;
  int64_t undecided, flips; // May be on either side of a discontinuity, and are on the other.
  int64_t unconstrained;    // Would have passed with a very different value.
  double largest_error;     // As a multiple of what is allowed.
  int64_t worst;            // The element with that error,
  double got, low, high;    // its value, and what it should lie between.
} Comparison;

// A change that the user could make, and what the planner predicts with it.
typedef struct {
  const char *change;
  double gain;
} Suggestion;

typedef struct {
  const char *name, *value;
} Setting;

typedef struct {
  const Target *target;
  double unfused_seconds, fused_seconds; // Both predicted.
  int kernels;
  Bound bound;
} Elsewhere;

// Work that was timed in some other run, to be laid over the roofline.
typedef struct {
  const char *name;
  double flops, bytes, seconds;
  bool fused;
} Measurement;
typedef ARRAY(Measurement) Measurements;

typedef enum { REPORT_MODEL, REPORT_CPU, REPORT_CUDA, REPORT_SIM } ReportKind;

typedef struct {
  ReportKind kind;
  Target target;        // With the rates that the predictions used.
  const char *hardware; // The real device's own name, or NULL.
  bool ran;             // Else the plans were only made.
  ARRAY(Setting) defines;
  const char *rate_dim; // Or NULL. One run does this many of its items:
  double rate_count;
  PlanReport unfused, fused;
  ARRAY(Comparison) comparisons;
  ARRAY(Suggestion) suggestions;
  Measurements overlay;
  ARRAY(Elsewhere) elsewhere;  // The same program on each known GPU.
  bool elsewhere_is_replanned; // Else each has the plans of `cuda_target`, at its own rates.
  // The fused plan's code. A report on the CPU has both kinds, with its CUDA for a model.
  const char *cuda_code, *c_code;
  const Target *cuda_target;
} Report;

// The plan's figures, with times predicted for these rates.
PlanReport plan_report(Arena *arena, const Plan *plan, const Target *rates);

// What holds the plan back for most of its predicted time.
Bound plan_bound(const PlanReport *plan);

// The shares of the plan's FLOPs and of its time that are not in matmuls. The time is the measured
// one if the kernels were timed.
typedef struct {
  double flops, seconds;
} Shares;
Shares outside_matmuls(const PlanReport *plan);

// The source lines that a launch computes, ascending.
typedef ARRAY(int) Lines;
Lines launch_lines(Arena *arena, const Launch *launch);
// The reverse: for each line, the numbers of its kernels. Both count from 1.
const Lines *kernels_by_line(Arena *arena, const Plan *plan);

// True also if nothing was checked.
bool report_passed(const Report *report);

// Whether each plan's two timings agree. If not, other work was using the device.
bool report_is_steady(const Report *report);

// The rate of the units that a plan does most of its FLOPs on.
double plan_ceiling(const PlanReport *plan, const Target *target);

static inline double planned_bytes(const Plan *plan, const Buffer *buffer) {
  return (double)expr_value(buffer->elements, plan->options.dims) * dtype_bytes(buffer->dtype);
}

static inline double intensity(double flops, double bytes) { return bytes > 0 ? flops / bytes : 0; }
static inline double per_second(double amount, double seconds) {
  return seconds > 0 ? amount / seconds : 0;
}
static inline double plan_seconds(const PlanReport *plan, bool measured) {
  return measured ? plan->measured.whole.seconds : plan->predicted_seconds;
}
static inline double speed_up(double before, double after) {
  return after > 0 ? before / after : 1;
}
// The share of a warp's 32 lanes that an average instruction ran on.
static inline double lane_efficiency(const FusecSimCounters *counters) {
  return counters->warp_instructions
             ? (double)counters->thread_instructions / 32 / (double)counters->warp_instructions
             : 1;
}
static inline bool report_is_timed(const Report *report) {
  return report->fused.measured.whole.samples > 0 && report->unfused.measured.whole.samples > 0;
}

const char *bound_name(Bound bound);
const char *fuse_name(FuseLevel level);

#endif
