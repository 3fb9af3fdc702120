// Every gain here compares two predictions from the same rates, never a prediction with a
// measurement, and each comes from the real planner on a really changed program.
#include "driver/explain.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/codegen.h"
#include "driver/sweep.h"
#include "passes/passes.h"
#include "runtime/report/values.h"
#include "runtime/report/words.h"

static const double WORTH_SAYING = 1.1;
enum { BATCH_GROWTH = 16, MOST_NODES_FOR_EACH_GPU = 20000 };

typedef struct {
  Arena *arena;
  Job job;
  const Program *program;
  Report *report;
} Advisor;

typedef struct {
  double seconds; // NaN if the program does not allow the job's defines.
  int kernels;
  Bound bound;
} Outcome;

typedef const Graph *Rewrite(const Program *program);

static Outcome outcome_of(Arena *arena, const Plan *plan, const Target *rates) {
  PlanReport report = plan_report(arena, plan, rates);
  return (Outcome){report.predicted_seconds, report.kernels.count, plan_bound(&report)};
}

// Plans live as long as their program, so each alternative gets a program of its own to discard.
static Outcome replan(Arena *arena, Job job, Rewrite *rewrite) {
  Arena *scratch = arena_child(arena);
  Outcome outcome = {.seconds = NAN};
  const Program *program = job_program(scratch, &job, &(Diagnostics){.arena = scratch});
  if (program) {
    PlanOptions options = job_options(&job, program, job.options.fuse);
    const Plan *plan = plan_graph(rewrite ? rewrite(program) : program->graph, &options);
    outcome = outcome_of(scratch, plan, &job.rates);
  }
  arena_free(scratch);
  return outcome;
}

static double predicted_with(const Advisor *advisor, Define define) {
  return replan(advisor->arena, job_with_define(advisor->arena, &advisor->job, define), NULL)
      .seconds;
}

static bool suggest(Advisor *advisor, double seconds, const char *change) {
  double gain = advisor->report->fused.predicted_seconds / seconds;
  if (!(gain >= WORTH_SAYING) || isinf(gain)) return false;
  ARRAY_PUSH(advisor->arena, advisor->report->suggestions, {change, gain});
  return true;
}

static void suggest_flags(Advisor *advisor) {
  Job job = advisor->job;
  job.options.fuse = FUSE_FULL;
  if (advisor->job.options.fuse != FUSE_FULL)
    suggest(advisor, replan(advisor->arena, job, NULL).seconds, "Fusing: --fuse full");
  job = advisor->job;
  job.options.fast_math = true;
  if (!advisor->job.options.fast_math)
    suggest(advisor, replan(advisor->arena, job, NULL).seconds,
            "Cheaper arithmetic, with slightly different results: --math fast");
}

// The float type that most of the inputs' bytes are in.
static DType main_dtype(const Program *program) {
  double bytes[DTYPE_COUNT] = {0};
  DType most = DTYPE_BOOL;
  ARRAY_EACH (input, program->graph->inputs) {
    DType dtype = input->node->dtype;
    if (dtype_is_float(dtype))
      bytes[dtype] += shape_count(input->node->shape, program->dims) * dtype_bytes(dtype);
    if (bytes[dtype] > bytes[most]) most = dtype;
  }
  return most;
}

static DType narrower(DType wide) {
  return wide == DTYPE_F64 ? DTYPE_F32 : wide == DTYPE_F32 ? DTYPE_BF16 : DTYPE_F8E4M3;
}

static const Node *cast_to(Graph *graph, const Node *node, DType dtype, Span span) {
  return graph_add(graph, &(Node){.op = OP_CAST,
                                  .dtype = dtype,
                                  .arg_count = 1,
                                  .args = &node,
                                  .shape = node->shape,
                                  .origin = graph_operator(graph, dtype_name(dtype), span)});
}

// The same arithmetic, on inputs and outputs that are stored in a narrower type.
static const Graph *narrow_ports(const Program *program) {
  const Graph *graph = program->graph;
  DType wide = main_dtype(program), narrow = narrower(wide);
  Graph *next = graph_successor(graph);
  const Node **image = NEW_ARRAY(graph->arena, const Node *, graph->nodes.count);
  ARRAY_EACH (each, graph->nodes) {
    Node node = **each;
    bool narrowed = node.op == OP_INPUT && node.dtype == wide && node.shape->rank > 0;
    if (narrowed) node.dtype = narrow;
    const Node **args = NEW_ARRAY(graph->arena, const Node *, node.arg_count);
    for (int i = 0; i < node.arg_count; i++) args[i] = image[node.args[i]->id];
    node.args = args;
    image[node.id] = graph_add(next, &node);
    if (node.op != OP_INPUT) continue;
    Input *input = &next->inputs.items[node.as.port];
    input->node = image[node.id];
    if (narrowed) image[node.id] = cast_to(next, input->node, wide, input->span);
  }
  ARRAY_EACH (output, graph->outputs) {
    const Node *node = image[output->node->id];
    if (node->dtype == wide) node = cast_to(next, node, narrow, output->span);
    ARRAY_PUSH(next->arena, next->outputs, {output->name, output->span, node});
  }
  return simplify(next);
}

static void suggest_dtype(Advisor *advisor) {
  Arena *arena = advisor->arena;
  DType wide = main_dtype(advisor->program);
  if (dtype_bytes(wide) < 2) return;
  DType narrow = narrower(wide);
  const char **aliases = frontend_type_names(arena, advisor->job.source);
  // An 8-bit float is for storage only, so no alias can simply become one.
  for (; narrow != DTYPE_F8E4M3 && aliases && *aliases; aliases++)
    if (suggest(advisor, predicted_with(advisor, (Define){*aliases, dtype_name(narrow)}),
                arena_format(arena, "A narrower dtype: -D %s=%s", *aliases, dtype_name(narrow))))
      return;
  suggest(advisor, replan(arena, advisor->job, narrow_ports).seconds,
          arena_format(
              arena,
              "A narrower dtype: store the %s inputs and outputs as %s, and cast them to compute",
              dtype_name(wide), dtype_name(narrow)));
}

// The batch is taken to be the dim that leads the first input to have a dim, if one does.
static void suggest_batch(Advisor *advisor) {
  Arena *arena = advisor->arena;
  ARRAY_EACH (input, advisor->program->written->inputs) {
    const char *dim = input->axis_dims[0];
    for (int axis = 1; !dim && axis < input->node->shape->rank; axis++)
      if (input->axis_dims[axis]) return;
    if (!dim) continue;
    int64_t size = expr_value(input->node->shape->sizes[0], advisor->program->dims);
    const char *value = arena_format(arena, "%" PRId64, size * BATCH_GROWTH);
    double seconds = predicted_with(advisor, (Define){dim, value});
    // A bigger batch that is predicted to take less time in all owes that to another plan.
    if (size > 0 && !isnan(seconds))
      suggest(advisor, fmax(seconds, advisor->report->fused.predicted_seconds) / BATCH_GROWTH,
              arena_format(arena, "A bigger batch, counting the time for each item: -D %s=%s", dim,
                           value));
    return;
  }
}

static void suggest_launches(Advisor *advisor) {
  const PlanReport *plan = &advisor->report->fused;
  if (plan->kernels.count < 2 || advisor->job.options.fuse != FUSE_FULL) return;
  Target free_launches = advisor->job.rates;
  free_launches.launch_seconds = 0;
  suggest(advisor,
          plan_report(advisor->arena, plan->plan, &free_launches).predicted_seconds +
              advisor->job.rates.launch_seconds,
          arena_format(advisor->arena, "Fewer launches: the same work in one instead of %d",
                       plan->kernels.count));
}

static const char *why_nothing(Arena *arena, const PlanReport *plan) {
  switch (plan_bound(plan)) {
  case BOUND_LAUNCH: return "Nothing: the time is that of starting the work";
  case BOUND_MEMORY:
    if (plan->bytes <= WORTH_SAYING * plan->plan->floor_bytes)
      return "Nothing: it moves the fewest bytes it can, at the memory's rate";
    if (plan_crossings(arena, plan->plan).count == 0)
      return "Nothing: there is no boundary left to remove";
    return "Nothing but removing one of the boundaries above";
  default: return "Nothing: the arithmetic units are the limit";
  }
}

static int best_first(const void *a, const void *b) {
  double first = ((const Suggestion *)a)->gain, second = ((const Suggestion *)b)->gain;
  return (first < second) - (first > second);
}

void explain_suggest(Arena *arena, const Job *job, const Program *program, Report *report) {
  Advisor advisor = {arena, *job, program, report};
  advisor.job.given.rules.yields_to_defines = true;
  job_announce(job, "planning alternatives");
  suggest_flags(&advisor);
  suggest_dtype(&advisor);
  suggest_batch(&advisor);
  suggest_launches(&advisor);
  if (report->suggestions.count == 0)
    ARRAY_PUSH(arena, report->suggestions, {why_nothing(arena, &report->fused), 1});
  qsort(report->suggestions.items, (size_t)report->suggestions.count, sizeof(Suggestion),
        best_first);
}

static Outcome replan_for(Arena *arena, Job job, const Target *model, FuseLevel fuse) {
  job.options.target = model;
  job.options.fuse = fuse;
  job.rates = *model;
  return replan(arena, job, NULL);
}

void explain_illustrate(Arena *arena, const Job *job, const Program *program, Report *report) {
  job_announce(job, "planning for each GPU");
  const Plan *fused = report->fused.plan, *unfused = report->unfused.plan;
  if (fused->options.target->kind == TARGET_CPU) {
    report->c_code = emit_kernels(arena, fused, (EmitOptions){0});
    PlanOptions options = job_options(job, program, job->options.fuse);
    options.target = target_named("h100");
    fused = plan_graph(program->graph, &options);
    options.fuse = FUSE_NONE;
    unfused = plan_graph(program->graph, &options);
  }
  report->cuda_code = emit_kernels(arena, fused, (EmitOptions){0});
  report->cuda_target = fused->options.target;
  // Two more plans for every model would be most of the time that a very large page takes.
  report->elsewhere_is_replanned = program->graph->nodes.count <= MOST_NODES_FOR_EACH_GPU;
  for (int i = 0; target_model(i); i++) {
    const Target *model = target_model(i);
    bool again = report->elsewhere_is_replanned;
    Outcome after =
        again ? replan_for(arena, *job, model, job->options.fuse) : outcome_of(arena, fused, model);
    Outcome before =
        again ? replan_for(arena, *job, model, FUSE_NONE) : outcome_of(arena, unfused, model);
    ARRAY_PUSH(arena, report->elsewhere,
               {model, before.seconds, after.seconds, after.kernels, after.bound});
  }
}
