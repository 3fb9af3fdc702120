#include "tests/random/large.h"

#include <stdio.h>

#include "codegen/codegen.h"
#include "ir/kernel.h"
#include "passes/passes.h"

enum { LAST_ARCH_WITHOUT_CLUSTERS = 89 };

static bool compile_as_large(Arena *arena, const Device *device, const Graph *graph,
                             PlanOptions options, Pretence pretence, Compiled *compiled,
                             Diagnostics *diagnostics) {
  Target *target = arena_copy(arena, device_target(device), sizeof *target);
  *(target->kind == TARGET_CPU ? &target->cpu.last_cache_bytes : &target->gpu.l2_bytes) = 1;
  if (pretence == AS_LARGE_WITHOUT_CLUSTERS && target->gpu.arch > LAST_ARCH_WITHOUT_CLUSTERS)
    target->gpu.arch = LAST_ARCH_WITHOUT_CLUSTERS;
  options.target = target;
  compiled->plan = plan_graph(graph, &options);
  ARRAY_EACH (launch, compiled->plan->launches)
    if (launch->kernel) ((Kernel *)launch->kernel)->wide_indices = true;
  Code code = compile_code(arena, compiled->plan);
  compiled->executable = device_load(arena, device, compiled->plan, &code, diagnostics);
  return compiled->executable;
}

bool compile_pretending(Arena *arena, const Device *device, const Graph *graph, PlanOptions options,
                        Pretence pretence, const char *log, Compiled *compiled,
                        Diagnostics *diagnostics) {
  if (!(pretence == AS_IT_IS
            ? compile_for_device(arena, device, graph, options, compiled, diagnostics)
            : compile_as_large(arena, device, graph, options, pretence, compiled, diagnostics)))
    return false;
  if (!log) return true;
  const char *source = emit_kernels(arena, compiled->plan, (EmitOptions){0});
  FILE *file = fopen(log, "a");
  bool written = file && fputs(source, file) >= 0;
  if (file) written &= fclose(file) == 0;
  return written || diag_fail(diagnostics, STATUS_ENVIRONMENT, "cannot write %s", log);
}
