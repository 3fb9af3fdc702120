// The fusec command: the only code that prints, or that knows about terminals and exit statuses.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/cli/command.h"
#include "driver/text_file.h"

static bool is_terminal(FILE *stream) {
  const char *terminal = getenv("TERM");
  return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void show_progress(void *shown, const char *step) {
  *(bool *)shown = true;
  fprintf(stderr, "\r%-72.72s\r", step);
}

static bool compile_and_act(Command *command) {
  const Options *options = &command->options;
  Job *job = &command->job;
  job->defines = options->defines.items;
  job->define_count = options->defines.count;
  job->seed = options->seed;
  job->options.fuse = options->fuse;
  job->options.fast_math = options->fast_math;
  job->check = options->check;
  job->bench = options->bench;
  job->tune = options->tune;
  job->tolerance = options->tolerance;
  job->rate_dim = options->rate;

  job->source = read_text_file(command->arena, command->options.program, command->diagnostics);
  if (!job->source || !inputs_find(command->arena, job->source, options->inputs.items,
                                   options->inputs.count, &job->given, command->diagnostics))
    return false;
  if (!choose_backward(command)) return false;
  if (options->sweep.name) return choose_machine(command) && command_sweep(command);

  const Program *program = job_program(command->arena, job, command->diagnostics);
  if (!program || !choose_machine(command)) return false;
  if (options->emit != EMIT_NOTHING || options->export_folder)
    return command_emit(command, program);
  if (options->run && !command_run(command, program)) return false;
  return (options->run && !options_want_report(options)) || command_report(command, program);
}

typedef struct {
  Command command;
  int count;
  char **arguments;
  bool progress_shown;
} Invocation;

static void act(void *context) {
  Invocation *invocation = context;
  Command *command = &invocation->command;
  Options *options = &command->options;
  if (!options_parse(command->arena, invocation->count, invocation->arguments, options,
                     command->diagnostics))
    return;
  if (is_terminal(stderr) && (options->check || options->bench || options->tune ||
                              options->sweep.name || options->devices)) {
    command->job.progress = show_progress;
    command->job.progress_context = &invocation->progress_shown;
  }
  if (options->help)
    options_help(&command->out);
  else if (options->version)
    text_put(&command->out, "fusec " FUSEC_VERSION "\n");
  else if (options->devices)
    command_devices(command);
  else
    compile_and_act(command);
}

static void print_diagnostics(void *context) {
  Diagnostics *diagnostics = context;
  const char *plain = getenv("NO_COLOR");
  Text text = {.arena = diagnostics->arena};
  diag_render(diagnostics, &text, is_terminal(stderr) && !(plain && *plain));
  fputs(text_string(&text), stderr);
}

static Status complain(const char *what, const char *why) {
  fprintf(stderr, "fusec: error: %s%s\n", what, why);
  return STATUS_ENVIRONMENT;
}

int main(int count, char **arguments) {
  // A limit on the size of files should be an error like a full disk, and not the end.
  signal(SIGXFSZ, SIG_IGN);
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena};
  Invocation invocation = {{&arena, &diagnostics, .out.arena = &arena}, count, arguments, false};
  bool finished = arena_try(&arena, act, &invocation);
  if (invocation.progress_shown) show_progress(&invocation.progress_shown, "");

  const Text *out = &invocation.command.out;
  bool printed = !finished || (fwrite(text_string(out), 1, out->length, stdout) == out->length &&
                               fflush(stdout) == 0);
  int cause = errno;
  finished &= arena_try(&arena, print_diagnostics, &diagnostics);
  Status status = !finished  ? complain("out of memory", "")
                  : !printed ? complain("cannot write to standard output: ", strerror(cause))
                             : diagnostics.status;
  arena_free(&arena);
  return status;
}
