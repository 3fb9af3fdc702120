// The report. Planning adds to a graph, so it works on one of its own, which needs no lock and goes
// when the text has been made.
#include "bindings/c/handles.h"
#include "driver/explain.h"
#include "driver/rates.h"
#include "driver/tune.h"
#include "passes/passes.h"
#include "runtime/report/render.h"

typedef struct {
  fusec_context *context;
  fusec_report_format format;
  Text out;
} Request;

static bool own_program(const fusec_context *context, Job *job, Program *program,
                        Diagnostics *diagnostics) {
  *job = context->program->job;
  job->given = context->version->given;
  const Program *declared = job_program(diagnostics->arena, job, diagnostics);
  if (!declared) return false;
  *program = *declared;
  program->dims = context->dims;
  return true;
}

static bool render(void *subject, Diagnostics *diagnostics) {
  Request *request = subject;
  Arena *arena = diagnostics->arena;
  Job job;
  Program program;
  if (!own_program(request->context, &job, &program, diagnostics) ||
      !device_rates(arena, job.device, false, &job.rates, diagnostics))
    return false;
  Report *report = job_report(arena, &job, &program, diagnostics);
  if (!report) return false;

  Text *out = &request->out;
  switch (request->format) {
  case FUSEC_REPORT_TABLE: render_table(out, report); return true;
  case FUSEC_REPORT_JSON:
    return render_json(out, report) || diag_fail(diagnostics, STATUS_ENVIRONMENT, "out of memory");
  case FUSEC_REPORT_HTML:
    explain_suggest(arena, &job, &program, report);
    explain_illustrate(arena, &job, &program, report);
    render_html(out, report, (Sweep){0});
    return true;
  case FUSEC_REPORT_EXPLANATION:
    explain_suggest(arena, &job, &program, report);
    render_explanation(out, report);
    return true;
  }
  return diag_fail(diagnostics, STATUS_USAGE, "there is no report format %d", (int)request->format);
}

fusec_error *fusec_report(fusec_context *context, fusec_report_format format, const char **text) {
  arena_free(context->report);
  Request request = {context, format, {.arena = context->report}};
  fusec_error *error = guarded(&context->arena, render, &request);
  *text = error ? NULL : text_string(&request.out);
  return error;
}

typedef struct {
  const fusec_context *context;
  int calls;
} Tally;

static bool count_library_calls(void *subject, Diagnostics *diagnostics) {
  Tally *tally = subject;
  Job job;
  Program program;
  if (!own_program(tally->context, &job, &program, diagnostics)) return false;
  PlanOptions options = tuned_options(diagnostics->arena, &job, &program, job.options.fuse);
  const Plan *plan = plan_graph(program.graph, &options);
  ARRAY_EACH (launch, plan->launches) tally->calls += launch->matmul != NULL;
  return true;
}

fusec_error *fusec_library_calls(fusec_context *context, int *count) {
  Tally tally = {context, 0};
  fusec_error *error = guarded(&context->arena, count_library_calls, &tally);
  *count = tally.calls;
  return error;
}
