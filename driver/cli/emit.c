// --emit and --export: a plan's code, at whichever stage was asked for.
#include <unistd.h>

#include "codegen/codegen.h"
#include "driver/cli/command.h"
#include "driver/export.h"
#include "driver/tune.h"
#include "ir/print.h"
#include "passes/passes.h"
#include "runtime/files/replace.h"
#include "runtime/report/words.h"

static bool put_machine_code(Command *command, const Graph *graph, PlanOptions options, Text *out) {
  Arena *arena = command->arena;
  const CudaImage *image;
  const Plan *plan = compile_to_cubin(arena, graph, options, &image, command->diagnostics);
  if (!plan) return false;
  bool ptx = command->options.emit == EMIT_PTX;
  if (ptx || command->options.name) {
    Piece whole = {.text = emit_kernels(arena, plan, (EmitOptions){.name = command->options.name})};
    image = cuda_compile(arena, &(Code){&whole, 1, emit_flags(plan)},
                         (CudaOptions){options.target->gpu.arch, .ptx = ptx}, command->diagnostics);
  }
  if (image) text_append(out, image->data, image->bytes);
  return image;
}

static const char *show_traffic(Arena *arena, const Plan *plan) {
  double bytes = 0;
  ARRAY_EACH (launch, plan->launches) bytes += launch->cost.bytes_read + launch->cost.bytes_written;
  return arena_format(arena, "%s and %s", show_count(arena, plan->launches.count, "kernel"),
                      show_bytes(arena, bytes));
}

const char *command_code(const Command *command, const Plan *unfused, const Plan *plan,
                         SourceMap *map) {
  Arena *arena = command->arena;
  const char *name = command->options.name;
  EmitOptions how = {.name = name ? name : default_name(arena, plan->graph), .map = map};
  if (plan != unfused)
    how.saving = arena_format(arena, "%s of memory traffic become %s.",
                              show_traffic(arena, unfused), show_traffic(arena, plan));
  return emit_kernels(arena, plan, how);
}

static bool put_code(Command *command, const Graph *graph, PlanOptions options, Text *out) {
  EmitKind kind = command->options.emit;
  if (kind == EMIT_PTX || kind == EMIT_CUBIN) return put_machine_code(command, graph, options, out);
  const Plan *plan = plan_graph(graph, &options);
  if (kind == EMIT_IR) {
    graph_print(plan->graph, out);
    text_put(out, "\n");
    render_launches(out, plan);
  } else if (kind == EMIT_KIR) {
    text_put(out, emit_kir(command->arena, plan));
  } else if (kind == EMIT_DOT) {
    render_dot(out, plan);
  } else {
    options.fuse = FUSE_NONE;
    options.alternative_count = 0;
    const Plan *unfused = plan->options.fuse == FUSE_NONE ? plan : plan_graph(graph, &options);
    text_put(out, command_code(command, unfused, plan, NULL));
  }
  return true;
}

static Exported to_export(Arena *arena, const Job *job, const Program *program, const char *name) {
  return (Exported){program->graph, tuned_options(arena, job, program, job->options.fuse), name};
}

// A backward program needs the forward one that saves values for it.
static bool write_export(Command *command, const Program *program) {
  Arena *arena = command->arena;
  const char *name = command->options.name, *folder = command->options.export_folder;
  Job job = command->job;
  Exported programs[2] = {to_export(arena, &job, program, name)};
  if (!job.derivation) return export_programs(arena, programs, 1, folder, command->diagnostics);

  programs[0].name =
      arena_format(arena, "%s_backward", name ? name : default_name(arena, program->graph));
  const Program *forward = job_turn_forward(arena, &job, command->diagnostics);
  if (!forward) return false;
  programs[1] = to_export(arena, &job, forward, name);
  return export_programs(arena, programs, 2, folder, command->diagnostics);
}

bool command_emit(Command *command, const Program *program) {
  const Job *job = &command->job;
  const char *path = command->options.output;
  if (path && path[0] == '-' && !path[1]) path = NULL;
  if (!path && command->options.emit == EMIT_CUBIN && isatty(STDOUT_FILENO))
    return diag_fail(command->diagnostics, STATUS_USAGE,
                     "a cubin is binary; write it to a file with -o");
  if (command->options.export_folder) return write_export(command, program);

  PlanOptions options = tuned_options(command->arena, job, program, job->options.fuse);
  Text file = {.arena = command->arena};
  return put_code(command, program->graph, options, path ? &file : &command->out) &&
         (!path ||
          replace_file(command->arena, path, file.data, file.length, command->diagnostics));
}
