// What a GPU's schedulers share.
#ifndef FUSEC_PASSES_SCHEDULE_CUDA_H
#define FUSEC_PASSES_SCHEDULE_CUDA_H

#include "passes/schedule/cuda_rating.h"

enum { MOST_UNROLLED = 16 };

static inline const GpuTraits *gpu_of(const SchedulingContext *context) {
  return &context->planner->options->target->gpu;
}

static inline int64_t planned_extent(const SchedulingContext *context, AxisList axes) {
  return planned_value(context->planner,
                       axes_extent(context->planner->algebra, context->body, axes));
}

// What a thread had best keep in its registers.
int64_t usual_held_bytes(const SchedulingContext *context);

// The candidate with its parts laid out and rated.
Candidate with_gpu_parts(SchedulingContext *context, Candidate candidate, const Body *body,
                         Schedule schedule, Tiling tiling, StoragePolicy policy);

// In cuda_staging.c. No parts unless memory runs along short axes.
Candidate schedule_gpu_staged(SchedulingContext *context, Schedule schedule);

// In cuda_scans.c.
Candidate schedule_gpu_scan(SchedulingContext *context, Schedule schedule);

#endif
