#include "tests/plans/plans.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check.h"
#include "driver/inputs.h"

int open_arena(void **state) {
  *state = calloc(1, sizeof(Arena));
  return !*state;
}

int close_arena(void **state) {
  arena_free(*state);
  free(*state);
  return 0;
}

void assert_succeeded(bool succeeded, const Diagnostics *diagnostics) {
  if (succeeded) return;
  Text text = {.arena = diagnostics->arena};
  diag_render(diagnostics, &text, false);
  fail_msg("%s", text_string(&text));
}

static const Program *compiled(Arena *arena, const Source *source, Bindings bindings) {
  Diagnostics diagnostics = {.arena = arena};
  const Program *program = compile_program(arena, source, &bindings, &diagnostics);
  assert_succeeded(program, &diagnostics);
  return program;
}

const Program *program_from(Arena *arena, const char *text) {
  return compiled(arena, source_new(arena, "test.ex", text, strlen(text)), (Bindings){0});
}

const Source **example_sources(Arena *arena) {
  glob_t paths;
  assert_int_equal(glob(EXAMPLES "/*.ex", 0, NULL, &paths), 0);
  const Source **sources = NEW_ARRAY(arena, const Source *, paths.gl_pathc + 1);
  for (size_t i = 0; i < paths.gl_pathc; i++) {
    char text[8192];
    FILE *file = fopen(paths.gl_pathv[i], "r");
    assert_non_null(file);
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    sources[i] = source_new(arena, strrchr(paths.gl_pathv[i], '/') + 1, text, length);
  }
  globfree(&paths);
  return sources;
}

// The elements by which its tensors exceed the limit.
static double excess(const Program *program, double most) {
  double total = 0;
  ARRAY_EACH (node, program->graph->nodes) {
    double elements = shape_count((*node)->shape, program->dims);
    if (elements > most && (*node)->op != OP_BROADCAST) total += elements - most;
  }
  return total;
}

const Program *example_program(Arena *arena, const Source *source, double most) {
  const Program *program = compiled(arena, source, (Bindings){0});
  ARRAY(Define) defines = {0};
  for (const char *at = source->text; most && (at = strstr(at, "\ndim ")); at++) {
    const char *name = at + strlen("\ndim "), *number = strchr(name, '=') + 1;
    ARRAY_PUSH(arena, defines, {arena_string(arena, name, strcspn(name, " ="))});
    for (long size = strtol(number, NULL, 10) / 2; size >= 2 && excess(program, most) > 0;
         size /= 2) {
      Define *define = &ARRAY_LAST(defines), before = *define;
      define->value = arena_format(arena, "%ld", size);
      Bindings bindings = {.defines = defines.items, .define_count = defines.count};
      const Program *smaller =
          compile_program(arena, source, &bindings, &(Diagnostics){.arena = arena});
      if (smaller && excess(smaller, most) < excess(program, most))
        program = smaller;
      else
        *define = before;
    }
    defines.count -= !ARRAY_LAST(defines).value;
  }
  return program;
}

const Plan *plan_for_cpu(Arena *arena, int lanes, const char *text) {
  const Program *program = program_from(arena, text);
  Target target = target_cpu(lanes, 32 << 10, 512 << 10, 32 << 20);
  return plan_graph(program->graph, &(PlanOptions){arena_copy(arena, &target, sizeof target),
                                                   FUSE_FULL, .dims = program->dims});
}

const Plan *plan_for(const Program *program, const char *card, FuseLevel fuse) {
  return plan_graph(program->graph,
                    &(PlanOptions){target_named(card), fuse, .dims = program->dims});
}

Cost total_cost(const Plan *plan) {
  Cost total = {0};
  ARRAY_EACH (launch, plan->launches) {
    total.bytes_read += launch->cost.bytes_read;
    total.bytes_written += launch->cost.bytes_written;
    total.flops += launch->cost.flops;
  }
  return total;
}

const Device *open_device(Arena *arena, DeviceOptions options) {
  Diagnostics diagnostics = {.arena = arena};
  const Device *device = device_open(arena, options, &diagnostics);
  assert_succeeded(device, &diagnostics);
  return device;
}

Compiled compile_on(Arena *arena, const Device *device, const Program *program, FuseLevel fuse) {
  Diagnostics diagnostics = {.arena = arena};
  Compiled result;
  PlanOptions options = {.fuse = fuse, .dims = program->dims};
  assert_succeeded(
      compile_for_device(arena, device, program->graph, options, &result, &diagnostics),
      &diagnostics);
  return result;
}

Run run_on(Arena *arena, const Device *device, const Program *program, FuseLevel fuse) {
  Diagnostics diagnostics = {.arena = arena};
  const Tensor *inputs =
      inputs_load(arena, program->graph, program->dims, &(GivenInputs){0}, 1, &diagnostics);
  Run run = {0};
  assert_succeeded(inputs && run_once(arena, device, compile_on(arena, device, program, fuse),
                                      inputs, &run, &diagnostics),
                   &diagnostics);
  return run;
}

Run checked_run(Arena *arena, const Device *device, const Target *target, const char *text) {
  Diagnostics diagnostics = {.arena = arena};
  const Program *program = program_from(arena, text);
  const Tensor *inputs =
      inputs_load(arena, program->graph, program->dims, &(GivenInputs){0}, 1, &diagnostics);
  PlanOptions options = {target, FUSE_FULL, .dims = program->dims};
  Compiled compiled = {.plan =
                           plan_graph(program->graph, arena_copy(arena, &options, sizeof options))};
  Code code = compile_code(arena, compiled.plan);
  compiled.executable = device_load(arena, device, compiled.plan, &code, &diagnostics);
  Run run;
  Checked checked;
  Checker checker = {arena, device, program, .inputs = inputs};
  assert_succeeded(inputs && compiled.executable &&
                       run_once(arena, device, compiled, inputs, &run, &diagnostics) &&
                       check_run(arena, &checker, &run, NULL, &checked, &diagnostics),
                   &diagnostics);
  assert_true(check_is_convincing(&checked));
  return run;
}
