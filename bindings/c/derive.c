// A derived program is the same source, opened again with a derivation.
#include "bindings/c/handles.h"

typedef struct {
  Arena arena;
  const fusec_program *program;
  const int *wanted, *given;
  Derivation *derivation;
} Request;

static const bool *flags_of(Arena *arena, const int *flags, int count) {
  bool *copy = NEW_ARRAY(arena, bool, count);
  for (int i = 0; i < count; i++) copy[i] = flags[i];
  return copy;
}

static bool find_derivation(void *subject, Diagnostics *diagnostics) {
  Request *request = subject;
  const fusec_program *program = request->program;
  if (program->job.derivation && program->job.derivation->is_forward)
    return diag_fail(diagnostics, STATUS_USAGE,
                     "this forward program is itself derived; derive from its original");
  Arena *arena = &request->arena;
  int inputs = fusec_input_count(program), wanted = 0;
  for (int port = 0; request->wanted && port < inputs; port++) wanted |= request->wanted[port];
  if (!wanted) return diag_fail(diagnostics, STATUS_USAGE, "no input's gradient is wanted");
  const bool *given =
      request->given ? flags_of(arena, request->given, fusec_output_count(program)) : NULL;
  request->derivation =
      job_derivation(arena, &program->job, program->declared->program,
                     flags_of(arena, request->wanted, inputs), given, diagnostics);
  return request->derivation;
}

static fusec_error *open_half(const Request *request, bool is_forward, fusec_program **half) {
  const fusec_program *program = request->program;
  fusec_options options = program->options;
  options.device = program->device;
  options.lazy = true;
  request->derivation->is_forward = is_forward;
  return program_open(program->job.source->text, program->job.source->length, options,
                      request->derivation, half);
}

fusec_error *fusec_derive(const fusec_program *program, const int *wanted, const int *given,
                          fusec_program **forward, fusec_program **backward) {
  if (forward) *forward = NULL;
  if (backward) *backward = NULL;
  Request request = {.program = program, .wanted = wanted, .given = given};
  fusec_error *error = guarded(&request.arena, find_derivation, &request);
  if (!error && forward) error = open_half(&request, true, forward);
  if (!error && backward) error = open_half(&request, false, backward);
  if (error && forward) {
    fusec_program_free(*forward);
    *forward = NULL;
  }
  guarded_free(&request.arena);
  return error;
}

int fusec_gradient_reaches(const fusec_context *context, int output, int input) {
  const bool *reaches = context->version->program->split.gradient_reaches;
  return reaches && fusec_input(context, input) && output >= 0 &&
         output < context->program->job.derivation->output_count &&
         reaches[(size_t)output * (size_t)context->input_count + (size_t)input];
}

int fusec_backward_reads(const fusec_context *context, int input) {
  const bool *reads = context->version->program->split.backward_reads;
  return reads && fusec_input(context, input) && reads[input];
}
