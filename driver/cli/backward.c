// --backward: the job turns to the program that gives the named inputs' gradients.
#include <string.h>

#include "driver/cli/command.h"

static bool want(Command *command, const Graph *graph, const char *name, bool *wanted) {
  Text known = {.arena = command->arena};
  ARRAY_EACH (input, graph->inputs) {
    if (strcmp(input->name, name) == 0) return wanted[input - graph->inputs.items] = true;
    text_format(&known, "%s%s", known.length ? "," : "", input->name);
  }
  diag_fail(command->diagnostics, STATUS_USAGE, "--backward names '%s', which is no input", name);
  if (known.length) diag_help(command->diagnostics, "the inputs are %s", text_string(&known));
  return false;
}

bool choose_backward(Command *command) {
  if (!command->options.backward) return true;
  Arena *arena = command->arena;
  Diagnostics *diagnostics = command->diagnostics;
  int messages = diagnostics->list.count;
  const Program *program = job_program(arena, &command->job, diagnostics);
  if (!program) return false;
  diagnostics->list.count = messages; // The derived program repeats the warnings.
  bool *wanted = NEW_ARRAY(arena, bool, program->written->inputs.count);
  for (char *rest = arena_format(arena, "%s", command->options.backward); rest;)
    if (!want(command, program->written, strsep(&rest, ","), wanted)) return false;
  command->job.derivation =
      job_derivation(arena, &command->job, program, wanted, NULL, diagnostics);
  return command->job.derivation;
}
