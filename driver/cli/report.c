// The report and the sweep, in each of the forms that were asked for.
#include "driver/cli/command.h"
#include "driver/explain.h"
#include "runtime/files/replace.h"

static bool out_of_memory(Command *command) {
  return diag_fail(command->diagnostics, STATUS_ENVIRONMENT, "out of memory");
}

static bool write_page(Command *command, const Job *job, const Program *program, Report *report,
                       Sweep sweep) {
  Text page = {.arena = command->arena};
  if (!report->suggestions.count) explain_suggest(command->arena, job, program, report);
  explain_illustrate(command->arena, job, program, report);
  render_html(&page, report, sweep);
  return replace_file(command->arena, command->options.html, page.data, page.length,
                      command->diagnostics);
}

static bool write_picture(Command *command, const char *path, const Text *picture) {
  return replace_file(command->arena, path, picture->data, picture->length, command->diagnostics);
}

bool command_report(Command *command, const Program *program) {
  const Options *options = &command->options;
  Report *report = job_report(command->arena, &command->job, program, command->diagnostics);
  if (!report) return false;
  if (options->explain) explain_suggest(command->arena, &command->job, program, report);

  Text *out = &command->out;
  if (options->json) {
    if (!render_json(out, report)) return out_of_memory(command);
  } else if (options->csv) {
    render_sweep_csv(out, (Sweep){(const Report *[]){report}, 1, 1});
  } else {
    if (!options->explain || options->check || options->bench || options->rate)
      render_table(out, report);
    if (options->explain && out->length) text_put(out, "\n");
    if (options->explain) render_explanation(out, report);
  }
  Text roofline = {.arena = command->arena}, traffic = roofline;
  if (options->svg) render_svg(&roofline, report);
  if (options->traffic) render_traffic_svg(&traffic, report);
  return (!options->svg || write_picture(command, options->svg, &roofline)) &&
         (!options->traffic || write_picture(command, options->traffic, &traffic)) &&
         (!options->html || write_page(command, &command->job, program, report, (Sweep){0}));
}

bool command_sweep(Command *command) {
  const Options *options = &command->options;
  Sweep sweep = {0};
  if (!sweep_run(command->arena, &command->job, &options->sweep, &sweep, command->diagnostics))
    return false;
  if (options->json && !render_sweep_json(&command->out, sweep)) return out_of_memory(command);
  if (options->csv) render_sweep_csv(&command->out, sweep);
  if (!options->json && !options->csv) render_sweep_table(&command->out, sweep);
  Text roofline = {.arena = command->arena};
  if (options->svg) render_sweep_svg(&roofline, sweep);
  if (options->svg && !write_picture(command, options->svg, &roofline)) return false;
  if (!options->html) return true;

  // Below its curve, the page details the last value.
  Job last = job_with_define(command->arena, &command->job,
                             (Define){options->sweep.name, ARRAY_LAST(options->sweep.values)});
  const Program *program =
      job_program(command->arena, &last, &(Diagnostics){.arena = command->arena});
  Report report = *ARRAY_LAST(sweep);
  return write_page(command, &last, program, &report, sweep);
}
