// --emit and --export: a plan's code, at whichever stage was asked for.
#include <unistd.h>

#include "codegen/codegen.h"
#include "driver/cli/command.h"
#include "driver/export.h"
#include "driver/tune.h"
#include "ir/print.h"
#include "passes/passes.h"
#include "runtime/files/replace.h"

static bool put_machine_code(Command *command, const Graph *graph, PlanOptions options, Text *out) {
  Arena *arena = command->arena;
  const CudaImage *image;
  const Plan *plan = compile_to_cubin(arena, graph, options, &image, command->diagnostics);
  if (!plan) return false;
  if (command->options.emit == EMIT_PTX) {
    Piece whole = {.text = emit_kernels(arena, plan, (EmitOptions){0})};
    image =
        cuda_compile(arena, &(Code){&whole, 1, emit_flags(plan)},
                     (CudaOptions){options.target->gpu.arch, .ptx = true}, command->diagnostics);
  }
  if (image) text_append(out, image->data, image->bytes);
  return image;
}

static bool put_code(Command *command, const Graph *graph, PlanOptions options, Text *out) {
  EmitKind kind = command->options.emit;
  if (kind == EMIT_PTX || kind == EMIT_CUBIN) return put_machine_code(command, graph, options, out);
  const Plan *plan = plan_graph(graph, &options);
  if (kind == EMIT_IR) {
    graph_print(plan->graph, out);
    text_put(out, "\n");
    render_launches(out, plan);
  } else if (kind == EMIT_DOT) {
    render_dot(out, plan);
  } else {
    text_put(out, emit_kernels(command->arena, plan, (EmitOptions){0}));
  }
  return true;
}

bool command_emit(Command *command, const Program *program) {
  const Job *job = &command->job;
  const char *path = command->options.output;
  if (path && path[0] == '-' && !path[1]) path = NULL;
  if (!path && command->options.emit == EMIT_CUBIN && isatty(STDOUT_FILENO))
    return diag_fail(command->diagnostics, STATUS_USAGE,
                     "a cubin is binary; write it to a file with -o");
  PlanOptions options = job_options(job, program, job->options.fuse);
  options.variant = tune_recall(command->arena, job, program, options.fuse);
  const char *folder = command->options.export_folder;
  if (folder)
    return export_program(command->arena, program->graph, options, folder, command->diagnostics);

  Text file = {.arena = command->arena};
  return put_code(command, program->graph, options, path ? &file : &command->out) &&
         (!path ||
          replace_file(command->arena, path, file.data, file.length, command->diagnostics));
}
