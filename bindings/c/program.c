// A program, and the versions and builds that it gathers as callers bring it other shapes.
#include <stdlib.h>
#include <string.h>

#include "bindings/c/handles.h"
#include "driver/gpu.h"
#include "driver/tune.h"
#include "passes/passes.h"

// After this many plans for particular dynamic dims, the next one serves them all.
enum { MOST_SPECIAL_BUILDS = 6 };

const char *fusec_version(void) { return FUSEC_VERSION; }

static void find_ports(Arena *arena, Version *version) {
  const Graph *graph = version->program->graph;
  const bool *needed = graph_needed(arena, graph);
  bool *used = NEW_ARRAY(arena, bool, graph->inputs.count);
  ARRAY_EACH (input, graph->inputs) used[input - graph->inputs.items] = needed[input->node->id];
  version->used = used;
}

static Arena *spare_arena(fusec_program *program) {
  if (!program->spare) program->spare = arena_child(&program->arena);
  arena_free(program->spare);
  return program->spare;
}

// The sizes of `...` are dynamic dims, unless the program needs to know them.
static Version *elaborate(Arena *arena, const fusec_program *program, GivenInputs given,
                          Diagnostics *diagnostics) {
  Job job = program->job;
  job.given = given;
  job.given.rules = (DataRules){.is_one_call = true, .dynamic_ellipsis = true};
  Diagnostics before = *diagnostics;
  const Program *made = job_program(arena, &job, diagnostics);
  if (!made) {
    *diagnostics = before;
    job.given.rules.dynamic_ellipsis = false;
    made = job_program(arena, &job, diagnostics);
  }
  if (!made) return NULL;
  Version *version = NEW(arena, Version);
  *version = (Version){.program = made, .given = job.given};
  find_ports(arena, version);
  return version;
}

static GivenInputs given_by(Arena *arena, const Graph *graph, InputTypes inputs) {
  GivenInputs given = {0};
  for (int port = 0; port < graph->inputs.count; port++) {
    const fusec_type *type = &inputs.types[port];
    GivenShape shape = {graph->inputs.items[port].name, .rank = type->rank,
                        .dtype = (DType)type->dtype};
    size_t bytes = sizeof(int64_t) * (size_t)type->rank;
    memcpy(shape.sizes, type->shape, bytes);
    if (strides_of(inputs, port)) shape.strides = arena_copy(arena, inputs.strides[port], bytes);
    ARRAY_PUSH(arena, given.shapes, shape);
  }
  return given;
}

typedef struct {
  fusec_context *context;
  InputTypes inputs;
  Version **found;
} VersionSearch;

static bool find_version(void *subject, Diagnostics *diagnostics) {
  const VersionSearch *search = subject;
  fusec_program *program = search->context->program;
  const Graph *declared = program->declared->program->graph;
  if (!inputs_are_sound(declared, search->inputs, diagnostics)) return false;
  Version **last = &program->declared;
  for (; *last; last = &(*last)->next) {
    *search->found = *last;
    if (fit_inputs((*last)->program, search->inputs, search->context)) return true;
  }

  Arena *arena = spare_arena(program);
  Version *version =
      elaborate(arena, program, given_by(arena, declared, search->inputs), diagnostics);
  if (version && fit_inputs(version->program, search->inputs, search->context)) {
    program->spare = NULL;
    *search->found = *last = version;
    return true;
  }
  if (version) refuse_inputs(version->program, search->inputs, search->context, diagnostics);
  note_inputs(declared, search->inputs, diagnostics);
  return false;
}

static fusec_error *guarded_with_lock(fusec_program *program, Work *work, void *subject) {
  return guarded_by(&program->lock, &program->arena, work, subject);
}

fusec_error *program_version(fusec_context *context, InputTypes inputs, Version **version) {
  return guarded_with_lock(context->program, find_version,
                           &(VersionSearch){context, inputs, version});
}

typedef struct {
  fusec_program *program;
  Version *version;
  const int64_t *dims;
  Needs needs;
  Compiled *found;
} BuildSearch;

static bool find_build(void *subject, Diagnostics *diagnostics) {
  const BuildSearch *search = subject;
  const Job *job = &search->program->job;
  const Program *program = search->version->program;
  int alike = 0;
  Build **last = &search->version->builds;
  for (; *last; last = &(*last)->next) {
    *search->found = (*last)->compiled;
    if (!plan_meets(search->found->plan, search->needs)) continue;
    if (plan_suits(search->found->plan, search->dims)) return true;
    alike++;
  }

  Arena *arena = program->graph->arena;
  PlanOptions options = tuned_options(diagnostics->arena, job, program, job->options.fuse);
  options.unaligned = search->needs & NEEDS_UNALIGNED;
  options.overwrites_any = search->needs & NEEDS_OVERWRITES;
  options.general = alike >= MOST_SPECIAL_BUILDS;
  // The plan for the declared dims is preferred. Backing off from spills may narrow what it serves.
  Build *build = NEW(arena, Build);
  bool serves =
      !program->graph->dims.count || plan_suits(plan_graph(program->graph, &options), search->dims);
  if (serves && !compile_for_device(arena, job->device, program->graph, options, &build->compiled,
                                    diagnostics))
    return false;
  if (!serves || !plan_suits(build->compiled.plan, search->dims)) {
    options.dims =
        arena_copy(arena, search->dims, sizeof(int64_t) * (size_t)program->graph->dims.count);
    if (!compile_for_device(arena, job->device, program->graph, options, &build->compiled,
                            diagnostics))
      return false;
  }
  *last = build;
  *search->found = build->compiled;
  return true;
}

fusec_error *program_build(fusec_program *program, Version *version, const int64_t *dims,
                           Needs needs, Compiled *compiled) {
  return guarded_with_lock(program, find_build,
                           &(BuildSearch){program, version, dims, needs, compiled});
}

static bool read_defines(Arena *arena, const char *const *texts, Job *job,
                         Diagnostics *diagnostics) {
  ARRAY(Define) defines = {0};
  for (; texts && *texts; texts++) {
    const char *equals = strchr(*texts, '=');
    if (!equals || equals == *texts)
      return diag_fail(diagnostics, STATUS_USAGE, "the define '%s' is not NAME=VALUE", *texts);
    ARRAY_PUSH(arena, defines,
               {arena_string(arena, *texts, (size_t)(equals - *texts)),
                arena_format(arena, "%s", equals + 1)});
  }
  job->defines = defines.items;
  job->define_count = defines.count;
  return true;
}

static bool read_planning_options(const fusec_options *options, PlanOptions *plan,
                                  Diagnostics *diagnostics) {
  const char *fuse = options->fuse ? options->fuse : "full",
             *math = options->math ? options->math : "strict";
  while (plan->fuse < FUSE_FULL && strcmp(fuse, fuse_name(plan->fuse)) != 0) plan->fuse++;
  if (strcmp(fuse, fuse_name(plan->fuse)) != 0)
    return diag_fail(diagnostics, STATUS_USAGE, "fuse is '%s', and must be none, pointwise or full",
                     fuse);
  plan->fast_math = strcmp(math, "fast") == 0;
  return plan->fast_math || strcmp(math, "strict") == 0 ||
         diag_fail(diagnostics, STATUS_USAGE, "math is '%s', and must be strict or fast", math);
}

static bool open_device(fusec_program *program, const fusec_options *options,
                        Diagnostics *diagnostics) {
  Arena *arena = &program->arena;
  DeviceOptions wanted = {.threads = options->threads};
  if (options->device && !device_parse(options->device, &wanted))
    return diag_fail(diagnostics, STATUS_USAGE,
                     "the device is '%s', and must be auto, cpu, cuda, cuda:N or sim",
                     options->device);
  if (options->threads < 0)
    return diag_fail(diagnostics, STATUS_USAGE, "there cannot be %d threads", options->threads);
  if (options->gpu && wanted.kind != DEVICE_SIM)
    return diag_fail(diagnostics, STATUS_USAGE, "only the device sim can pose as the GPU '%s'",
                     options->gpu);
  if (options->gpu) wanted.model = gpu_named(arena, options->gpu, diagnostics);
  const Device *device =
      options->gpu && !wanted.model ? NULL : device_open(arena, wanted, diagnostics);
  if (!device) return false;
  program->job.device = device;
  program->job.options.target = device_target(device);
  program->job.rates = *device_target(device);
  program->device = device_kind(device) == DEVICE_CPU ? "cpu"
                    : device_kind(device) == DEVICE_SIM
                        ? "sim"
                        : arena_format(arena, "cuda:%d", wanted.ordinal);
  return true;
}

typedef struct {
  fusec_program *program;
  const char *text;
  size_t length;
  fusec_options options;
  const Derivation *derivation;
} Opening;

static const char *copy_text(Arena *arena, const char *text) {
  return text ? arena_format(arena, "%s", text) : NULL;
}

static fusec_options copy_options(Arena *arena, fusec_options options) {
  ARRAY(const char *) defines = {0};
  for (const char *const *text = options.defines; text && *text; text++)
    ARRAY_PUSH(arena, defines, copy_text(arena, *text));
  ARRAY_PUSH(arena, defines, NULL);
  options.defines = defines.items;
  const char **texts[] = {&options.name, &options.device, &options.gpu, &options.fuse,
                          &options.math};
  for (int i = 0; i < COUNT_OF(texts); i++) *texts[i] = copy_text(arena, *texts[i]);
  return options;
}

static const Derivation *copy_derivation(Arena *arena, const Derivation *derivation) {
  if (!derivation) return NULL;
  Derivation *copy = arena_copy(arena, derivation, sizeof *derivation);
  copy->earlier = copy_derivation(arena, copy->earlier);
  copy->wanted = arena_copy(arena, copy->wanted, (size_t)copy->input_count);
  if (copy->given) copy->given = arena_copy(arena, copy->given, (size_t)copy->output_count);
  return copy;
}

static bool open_program(void *subject, Diagnostics *diagnostics) {
  const Opening *opening = subject;
  const fusec_options *options = &opening->options;
  fusec_program *program = opening->program;
  Arena *arena = &program->arena;
  Job *job = &program->job;
  program->options = copy_options(arena, *options);
  job->derivation = copy_derivation(arena, opening->derivation);
  if (!read_planning_options(options, &job->options, diagnostics) ||
      !read_defines(arena, options->defines, job, diagnostics) ||
      !open_device(program, options, diagnostics))
    return false;
  job->source = frontend_source(arena, options->name ? options->name : "<text>", opening->text,
                                opening->length, diagnostics);
  program->declared = job->source ? elaborate(arena, program, (GivenInputs){0}, diagnostics) : NULL;
  if (!program->declared) return false;
  Text warnings = {.arena = arena};
  diag_render(diagnostics, &warnings, false);
  program->warnings = text_string(&warnings);
  return true;
}

fusec_error *program_open(const char *text, size_t length, fusec_options options,
                          const Derivation *derivation, fusec_program **program) {
  *program = NULL;
  fusec_program *made = calloc(1, sizeof *made);
  if (!made) return out_of_memory();
  made->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  Opening opening = {made, text, length, options, derivation};
  fusec_error *error = guarded(&made->arena, open_program, &opening);
  if (!error && !opening.options.lazy)
    error = program_build(made, made->declared, made->declared->program->dims, 0, &(Compiled){0});
  if (error)
    fusec_program_free(made);
  else
    *program = made;
  return error;
}

fusec_error *fusec_compile(const char *text, size_t length, const fusec_options *options,
                           fusec_program **program) {
  return program_open(text ? text : "", text ? length : 0, options ? *options : (fusec_options){0},
                      NULL, program);
}

void fusec_program_free(fusec_program *program) {
  if (!program) return;
  guarded_free(&program->arena);
  pthread_mutex_destroy(&program->lock);
  free(program);
}

const char *fusec_device(const fusec_program *program) { return program->device; }
const char *fusec_warnings(const fusec_program *program) { return program->warnings; }

int fusec_input_count(const fusec_program *program) {
  return program->declared->program->graph->inputs.count;
}
int fusec_output_count(const fusec_program *program) {
  return program->declared->program->graph->outputs.count;
}

const char *fusec_input_type_name(const fusec_program *program, int index) {
  const Graph *graph = program->declared->program->graph;
  return index >= 0 && index < graph->inputs.count ? graph->inputs.items[index].type_name : NULL;
}
