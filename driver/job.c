// Both plans are always run once and compared before either is timed: a fast wrong answer is no
// result. Data and devices' memory live in a scratch arena, so that a sweep holds one row's at
// most.
#include "driver/job.h"

#include <string.h>

#include "driver/tune.h"
#include "passes/passes.h"

enum { UNFUSED, FUSED, PLANS };

const Program *job_program(Arena *arena, const Job *job, Diagnostics *diagnostics) {
  Bindings bindings = {
      job->defines,    job->define_count, job->given.shapes.items, job->given.shapes.count,
      job->derivation, job->given.rules};
  return compile_program(arena, job->source, &bindings, diagnostics);
}

Derivation *job_derivation(Arena *arena, const Job *job, const Program *program, const bool *wanted,
                           const bool *given, Diagnostics *diagnostics) {
  Derivation *derivation = NEW(arena, Derivation);
  *derivation = (Derivation){job->derivation, program->written->inputs.count,
                             program->written->outputs.count, .wanted = wanted, .given = given};
  Job trial = *job;
  trial.derivation = derivation;
  Arena *scratch = arena_child(arena);
  int messages = diagnostics->list.count;
  const Program *derived = job_program(scratch, &trial, diagnostics);
  if (!derived) return NULL;
  diagnostics->list.count = messages; // The program's warnings have been given once.
  derivation->saved_count = derived->split.savable;
  arena_free(scratch);
  return derivation;
}

const Program *job_turn_forward(Arena *arena, Job *job, Diagnostics *diagnostics) {
  Derivation *derivation = arena_copy(arena, job->derivation, sizeof *derivation);
  derivation->is_forward = true;
  job->derivation = derivation;
  int messages = diagnostics->list.count;
  const Program *forward = job_program(arena, job, diagnostics);
  if (forward) diagnostics->list.count = messages; // It repeats the other half's warnings.
  return forward;
}

// Compiles one level for the job's device, with the schedules that won any earlier tuning.
static bool job_compile(Arena *arena, const Job *job, const Program *program, FuseLevel fuse,
                        Compiled *compiled, Diagnostics *diagnostics) {
  PlanOptions options = tuned_options(arena, job, program, fuse);
  job_announce(job, "compiling");
  return compile_for_device(arena, job->device, program->graph, options, compiled, diagnostics);
}

const Tensor *job_run(Arena *arena, const Job *job, const Program *program,
                      Diagnostics *diagnostics) {
  const Graph *graph = program->graph;
  Compiled compiled;
  Run run;
  if (!inputs_suit(arena, program, &job->given, true, diagnostics) ||
      !job_compile(arena, job, program, job->options.fuse, &compiled, diagnostics) ||
      !run_has_room(job->device, &compiled, 1, inputs_bytes(arena, graph, program->dims), 0,
                    diagnostics))
    return NULL;
  const Tensor *inputs =
      inputs_load(arena, graph, program->dims, &job->given, job->seed, diagnostics);
  if (!inputs || (job->tune && !tune(arena, job, program, inputs, &compiled, diagnostics)))
    return NULL;
  return run_once(arena, job->device, compiled, inputs, &run, diagnostics) ? run.outputs : NULL;
}

// The two plans, side by side on the same data. At --fuse none they are one and the same.
typedef struct {
  Arena *arena, *scratch;
  const Job *job;
  const Program *program;
  Report *report;
  Diagnostics *diagnostics;
  int count;
  const Tensor *inputs;
  Run runs[PLANS];
} Trial;

static PlanReport *side(Report *report, int which) {
  return which == FUSED ? &report->fused : &report->unfused;
}

static void record_run(Trial *trial, const Run *run, PlanReport *plan) {
  *plan = plan_report(trial->arena, run->compiled.plan, &trial->job->rates);
  for (int i = 0; i < plan->kernels.count; i++) {
    KernelReport *kernel = &plan->kernels.items[i];
    const Resources *resources = executable_resources(run->compiled.executable, i);
    if (resources) kernel->resources = arena_copy(trial->arena, resources, sizeof *resources);
    if (run->counters && !kernel->launch->matmul)
      kernel->simulated = arena_copy(trial->arena, &run->counters[i], sizeof *run->counters);
  }
}

static double reference_bytes(const Trial *trial) {
  return bounds_bytes(trial->scratch, trial->program->written, trial->program->dims,
                      trial->job->options.fast_math);
}

// A saved value that was drawn could be a negative variance or a bad index. So the forward half
// makes them, from the same data.
static bool make_saved_values(const Trial *trial) {
  const Derivation *derivation = trial->job->derivation;
  if (!derivation || derivation->is_forward || !derivation->saved_count) return true;
  Arena *arena = arena_child(trial->scratch);
  Diagnostics *diagnostics = trial->diagnostics;
  Job job = *trial->job;
  const Program *forward = job_turn_forward(arena, &job, diagnostics);
  Compiled compiled;
  if (!forward || !job_compile(arena, &job, forward, job.options.fuse, &compiled, diagnostics))
    return false;
  const Tensor *inputs =
      inputs_load(arena, forward->written, forward->dims, &job.given, job.seed, diagnostics);
  if (!inputs) return false;
  Run run;
  if (!run_once(arena, job.device, compiled, inputs, &run, diagnostics))
    return inputs_hint_ranges(forward->graph, &job.given, diagnostics);
  for (int i = derivation->output_count; i < forward->written->outputs.count; i++) {
    const Tensor *saved = &trial->inputs[derivation->input_count + i];
    if (saved->data) memcpy(saved->data, run.outputs[i].data, tensor_bytes(saved));
  }
  arena_free(arena);
  return true;
}

static bool run_plans(Trial *trial) {
  const Job *job = trial->job;
  const Program *program = trial->program;
  Arena *scratch = trial->scratch;
  Diagnostics *diagnostics = trial->diagnostics;
  Compiled plans[PLANS];
  for (int i = 0; i < trial->count; i++)
    if (!job_compile(scratch, job, program, i == FUSED ? job->options.fuse : FUSE_NONE, &plans[i],
                     diagnostics))
      return false;
  if (!run_has_room(job->device, plans, trial->count,
                    inputs_bytes(scratch, program->written, program->dims),
                    job->check ? reference_bytes(trial) : 0, diagnostics))
    return false;

  job_announce(job, "preparing data");
  trial->inputs =
      inputs_load(scratch, program->written, program->dims, &job->given, job->seed, diagnostics);
  if (!trial->inputs || !make_saved_values(trial)) return false;
  for (int i = 0; i < trial->count; i++) {
    if (job->tune && !tune(scratch, job, program, trial->inputs, &plans[i], diagnostics))
      return false;
    job_announce(job, i == FUSED ? "running the fused plan" : "running the unfused plan");
    if (!run_once(scratch, job->device, plans[i], trial->inputs, &trial->runs[i], diagnostics))
      return inputs_hint_ranges(program->graph, &job->given, diagnostics);
    record_run(trial, &trial->runs[i], side(trial->report, i));
  }
  return true;
}

// False if there is no verdict. A mismatch is one, and leaves an error.
static bool check_plans(Trial *trial) {
  const Job *job = trial->job;
  if (!job->check && !host_has_room(reference_bytes(trial), trial->diagnostics)) return false;
  Checker checker = job_checker(trial->scratch, job, trial->program, trial->inputs);
  Checked checked[PLANS] = {0};
  job_announce(job, "computing the reference");
  for (int i = 0; i < trial->count; i++)
    if (!check_run(trial->arena, &checker, &trial->runs[i], i == FUSED ? &checked[UNFUSED] : NULL,
                   &checked[i], trial->diagnostics))
      return false;
  for (int row = 0; row <= trial->program->written->outputs.count; row++)
    for (int i = 0; i < trial->count; i++) {
      if (row == checked[i].comparisons.count) continue;
      Comparison comparison = checked[i].comparisons.items[row];
      comparison.plan = i == FUSED ? "fused" : "unfused";
      ARRAY_PUSH(trial->arena, trial->report->comparisons, comparison);
      check_diagnose(&comparison, trial->program->dims, trial->diagnostics);
    }
  return true;
}

static bool time_plan(Trial *trial, int which) {
  Run *run = &trial->runs[which];
  PlanReport *plan = side(trial->report, which);
  job_announce(trial->job, which == FUSED ? "timing the fused plan" : "timing the unfused plan");
  if (!context_time(trial->scratch, run->context, &run->arguments, (TimingOptions){0},
                    &plan->measured, trial->diagnostics))
    return false;
  for (int i = 0; plan->measured.launches && i < plan->kernels.count; i++)
    plan->kernels.items[i].measured = plan->measured.launches[i];
  plan->measured.launches = NULL;
  if (plan->measured.method)
    plan->measured.method = arena_format(trial->arena, "%s", plan->measured.method);
  return true;
}

// On a busy machine a short run can be slow for a whole timing, with a small spread. A long one
// spans many turns on a core, so both plans lose alike.
static bool time_plan_again(Trial *trial, int which) {
  const double longest_run = 0.02, budget = 0.05;
  Run *run = &trial->runs[which];
  PlanReport *plan = side(trial->report, which);
  if (!plan->measured.whole.samples || plan->predicted_seconds > longest_run) return true;
  PlanTimings again;
  if (!context_time(trial->scratch, run->context, &run->arguments, (TimingOptions){budget, true},
                    &again, trial->diagnostics))
    return false;
  plan->repeated = again.whole;
  return true;
}

static bool try_plans(Trial *trial) {
  const Job *job = trial->job;
  int errors = trial->diagnostics->errors;
  if (!run_plans(trial)) return false;
  bool agree = !job->check &&
               outputs_agree(trial->scratch, trial->program->written, job->options.fast_math,
                             trial->runs[UNFUSED].outputs, trial->runs[trial->count - 1].outputs);
  if (!agree && !check_plans(trial)) return false;
  if (!job->bench || device_kind(job->device) == DEVICE_SIM || trial->diagnostics->errors > errors)
    return true;
  for (int i = 0; i < trial->count; i++)
    if (!time_plan(trial, i)) return false;
  for (int i = 0; i < trial->count; i++)
    if (!time_plan_again(trial, i)) return false;
  return true;
}

static Report *report_new(Arena *arena, const Job *job) {
  static const ReportKind kinds[] = {
      [DEVICE_CPU] = REPORT_CPU, [DEVICE_CUDA] = REPORT_CUDA, [DEVICE_SIM] = REPORT_SIM};
  Report *report = NEW(arena, Report);
  report->kind = job->device ? kinds[device_kind(job->device)] : REPORT_MODEL;
  report->target = job->rates;
  if (report->kind == REPORT_CPU || report->kind == REPORT_CUDA)
    report->hardware = device_name(job->device);
  for (int i = 0; i < job->define_count; i++)
    ARRAY_PUSH(arena, report->defines, {job->defines[i].name, job->defines[i].value});
  return report;
}

static bool count_items(Report *report, const char *dim, const Program *program,
                        Diagnostics *diagnostics) {
  ARRAY_EACH (input, program->written->inputs)
    for (int axis = 0; axis < input->node->shape->rank; axis++) {
      if (!input->axis_dims[axis] || strcmp(input->axis_dims[axis], dim) != 0) continue;
      report->rate_dim = dim;
      report->rate_count = (double)expr_value(input->node->shape->sizes[axis], program->dims);
      return true;
    }
  return diag_fail(diagnostics, STATUS_USAGE,
                   "--rate takes a dim that is a whole axis of an input, and '%s' is none", dim);
}

Report *job_predict(Arena *arena, const Job *job, const Program *program,
                    Diagnostics *diagnostics) {
  Report *report = report_new(arena, job);
  if (job->rate_dim && !count_items(report, job->rate_dim, program, diagnostics)) return NULL;
  int count = job->options.fuse == FUSE_NONE ? 1 : PLANS;
  // Terms are printed in the order that they were first made, so this goes in --emit's order.
  for (int i = count - 1; i >= 0; i--) {
    PlanOptions options = job_options(job, program, i == FUSED ? job->options.fuse : FUSE_NONE);
    *side(report, i) = plan_report(arena, plan_graph(program->graph, &options), &job->rates);
  }
  if (count == 1) report->fused = report->unfused;
  return report;
}

Report *job_report(Arena *arena, const Job *job, const Program *program, Diagnostics *diagnostics) {
  if (!inputs_suit(arena, program, &job->given, false, diagnostics)) return NULL;
  if (!job->check && !job->bench && !job->tune)
    return job_predict(arena, job, program, diagnostics);
  Report *report = report_new(arena, job);
  if (job->rate_dim && !count_items(report, job->rate_dim, program, diagnostics)) return NULL;
  int count = job->options.fuse == FUSE_NONE ? 1 : PLANS;
  report->ran = true;
  Trial trial = {arena, arena_child(arena), job, program, report, diagnostics, .count = count};
  bool tried = try_plans(&trial);
  arena_free(trial.scratch);
  if (count == 1) report->fused = report->unfused;
  return tried ? report : NULL;
}
