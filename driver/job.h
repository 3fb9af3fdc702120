// A job is a question about one program: what does fusion do for it, on this machine or that one?
// The answer is a Report, which holds as much as the job asked to have run.
#ifndef FUSEC_DRIVER_JOB_H
#define FUSEC_DRIVER_JOB_H

#include "driver/check.h"
#include "driver/inputs.h"
#include "driver/run.h"

typedef struct {
  const Source *source;
  const Define *defines;
  int define_count;
  GivenInputs given;
  const Derivation *derivation; // Or NULL for the program as it is written.
  uint64_t seed;

  PlanOptions options;  // The dims are filled in for each program.
  const Device *device; // NULL if the target is only a model.
  Target rates;         // The target, with measured ceilings if it is real hardware.

  bool check, bench, tune; // These need a device.
  Tolerance tolerance;
  const char *rate_dim; // The dim whose items the report counts for each second, or NULL.

  // Told what is about to take a while. May be NULL.
  void (*progress)(void *context, const char *step);
  void *progress_context;
} Job;

const Program *job_program(Arena *arena, const Job *job, Diagnostics *diagnostics);

// The backward program of the job's `program`, with a flag for each input and, unless `given` is
// NULL, for each output. Setting `is_forward` turns it into the forward one that goes with it.
Derivation *job_derivation(Arena *arena, const Job *job, const Program *program, const bool *wanted,
                           const bool *given, Diagnostics *diagnostics);

// Turns a job for a backward program into the one for its forward half, and returns that program.
const Program *job_turn_forward(Arena *arena, Job *job, Diagnostics *diagnostics);

// Runs the job's level once, on the data given, and returns the outputs.
const Tensor *job_run(Arena *arena, const Job *job, const Program *program,
                      Diagnostics *diagnostics);

// The report of a job that runs nothing. A program that calls only this needs no device's code.
Report *job_predict(Arena *arena, const Job *job, const Program *program, Diagnostics *diagnostics);

// A check that finds a mismatch says so in `diagnostics`, and still gives its report.
Report *job_report(Arena *arena, const Job *job, const Program *program, Diagnostics *diagnostics);

static inline void job_announce(const Job *job, const char *step) {
  if (job->progress) job->progress(job->progress_context, step);
}

static inline Checker job_checker(Arena *arena, const Job *job, const Program *program,
                                  const Tensor *inputs) {
  return (Checker){
      arena, job->device, program, inputs, job->options.fast_math, .tolerance = job->tolerance};
}

static inline PlanOptions job_options(const Job *job, const Program *program, FuseLevel fuse) {
  PlanOptions options = job->options;
  options.target = target_planned_as(options.target);
  options.dims = program->dims;
  options.fuse = fuse;
  return options;
}

#endif
