#include "tests/random/trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/agreement.h"
#include "driver/bounds/bounds.h"
#include "ir/interpreter.h"
#include "ir/print.h"
#include "passes/passes.h"
#include "tests/random/awkward.h"
#include "tests/random/large.h"
#include "tests/random/staging.h"

enum { MOST_CPU_SECONDS = 300, DYNAMIC_CASES = 4, MOST_DRAWS = 40 };

// One value of the dynamic dims, with its data and its answers.
typedef struct {
  const int64_t *dims;
  const Tensor *inputs;
  RangeArray *bounds;    // By output.
  const Tensor *earlier; // What the last level gave on this device.
} Case;

typedef struct {
  Arena *arena;
  Diagnostics diagnostics;
  Trial trial;
  Verdict *verdict;
  const Program *program;
  PlanOptions options;
  unsigned char alternative;
  DeviceOptions device;
  Pretence pretence;
  bool as_large, used_clusters;
  ARRAY(Case) cases;
} Judge;

#define FAIL(judge, ...) diag_fail(&(judge)->diagnostics, STATUS_MISMATCH, __VA_ARGS__)

const Target *trial_card(uint64_t seed) {
  static const char *const cards[CARDS] = {"t4", "a100", "h100", "b200"};
  return target_named(cards[seed % CARDS]);
}

static void choose_settings(Judge *judge) {
  Chance chance = chance_for(judge->trial.seed, "settings");
  judge->device.model = trial_card(judge->trial.seed);
  judge->device.seed = judge->trial.seed;
  judge->device.threads = 1 + below(&chance, 3);
  judge->options.alternatives = &judge->alternative;
  judge->options.alternative_count = 1;
  if (judge->trial.script) {
    judge->as_large = judge->trial.script->as_large;
    return;
  }
  judge->options.general = one_in(&chance, 6);
  judge->options.unaligned = one_in(&chance, 8);
  judge->options.fast_math = one_in(&chance, 10);
  judge->alternative = one_in(&chance, 3) ? below(&chance, ALTERNATIVE_COUNT) : 0;
  judge->options.spill_backoff = one_in(&chance, 6) ? below(&chance, 4) : 0;
  if (one_in(&chance, 6)) setenv("FUSEC_CPU_LANES", "4", false);
  judge->as_large = one_in(&chance, 2);
}

static void announce(Judge *judge, const char *device, const int64_t *dims) {
  static const char *const levels[] = {"none", "pointwise", "full"};
  const PlanOptions *options = &judge->options;
  const char *lanes = getenv("FUSEC_CPU_LANES");
  Text text = {.arena = judge->arena};
  text_format(&text, "%s, fuse %s, alternative %d, spill back-off %d%s%s%s, lanes %s", device,
              levels[options->fuse], judge->alternative, options->spill_backoff,
              options->general ? ", general" : "", options->unaligned ? ", unaligned" : "",
              options->fast_math ? ", fast math" : "", lanes ? lanes : "native");
  for (int i = 0; dims && i < judge->program->graph->dims.count; i++)
    text_format(&text, ", %s=%" PRId64, judge->program->graph->dims.items[i].name, dims[i]);
  snprintf(judge->verdict->setting, sizeof judge->verdict->setting, "%s", text_string(&text));
}

static const char *spell(Judge *judge, Scalar value, DType dtype) {
  return dtype_is_float(dtype) ? arena_format(judge->arena, "%.17g", value.real)
                               : arena_format(judge->arena, "%" PRId64, value.integer);
}

static bool lies_within_bounds(Judge *judge, const Case *with, const Tensor *outputs) {
  for (int port = 0; port < judge->program->written->outputs.count; port++) {
    const Output *output = &judge->program->written->outputs.items[port];
    DType dtype = output->node->dtype;
    int64_t elements = tensor_elements(&outputs[port]), wrong = 0;
    const char *first = NULL;
    for (int64_t i = 0; i < elements; i++) {
      Range range = ranges_get(&with->bounds[port], i);
      bool is_real = dtype_is_float(dtype), is_open = range_is_anything(range, dtype);
      judge->verdict->elements++;
      judge->verdict->exact += range_is_point(range);
      judge->verdict->close += is_real && !range_is_point(range) && !is_open &&
                               range.high.real - range.low.real < 0.02 * fabs(range.low.real);
      Scalar got = tensor_get(&outputs[port], i);
      if (ranges_hold(&with->bounds[port], i, got) || wrong++) continue;
      first = arena_format(judge->arena, "element %" PRId64 " is %s, in no branch of [%s, %s]", i,
                           spell(judge, got, dtype), spell(judge, range.low, dtype),
                           spell(judge, range.high, dtype));
    }
    if (wrong)
      return FAIL(judge, "%" PRId64 " of the %" PRId64 " elements of %s are wrong: %s", wrong,
                  elements, output->name, first);
  }
  return true;
}

static bool fusion_changed_no_bits(Judge *judge, const Tensor *before, const Tensor *after) {
  const Graph *graph = judge->program->written;
  const bool *reordered = graph_may_differ(judge->arena, graph, false);
  for (int port = 0; port < graph->outputs.count; port++) {
    const Output *output = &graph->outputs.items[port];
    DType dtype = output->node->dtype;
    int64_t elements = reordered[output->node->id] ? 0 : tensor_elements(&after[port]);
    for (int64_t i = 0; i < elements; i++) {
      Scalar was = tensor_get(&before[port], i), is = tensor_get(&after[port], i);
      if (!range_holds((Range){was, was}, dtype, is))
        return FAIL(judge, "fusion changed element %" PRId64 " of %s from %s to %s", i,
                    output->name, spell(judge, was, dtype), spell(judge, is, dtype));
    }
  }
  return true;
}

static Scalar stated_element(const Stated *stated, int64_t element, DType dtype) {
  const char *number = stated->numbers.items[element % stated->numbers.count];
  if (!dtype_is_float(dtype)) return (Scalar){.integer = strtoll(number, NULL, 0)};
  Scalar value = {.real = strtod(number, NULL)};
  return isfinite(value.real) ? scalar_cast(value, DTYPE_F64, dtype) : value;
}

static bool put_given(Judge *judge, const Tensor *inputs) {
  const Graph *graph = judge->program->written;
  ARRAY_EACH (given, judge->trial.script->given) {
    const Tensor *tensor = NULL;
    for (int port = 0; port < graph->inputs.count; port++)
      if (strcmp(graph->inputs.items[port].name, given->name) == 0) tensor = &inputs[port];
    if (!tensor) return FAIL(judge, "there is no input '%s'", given->name);
    for (int64_t i = 0, elements = tensor_elements(tensor); i < elements; i++)
      tensor_set(tensor, i, stated_element(given, i, tensor->dtype));
  }
  return true;
}

static bool put_wanted(Judge *judge, Case *with) {
  const Graph *graph = judge->program->written;
  ARRAY_EACH (wanted, judge->trial.script->wanted) {
    int port = graph->outputs.count - 1;
    while (port >= 0 && strcmp(graph->outputs.items[port].name, wanted->name) != 0) port--;
    if (port < 0) return FAIL(judge, "there is no output '%s'", wanted->name);
    Tensor type = tensor_like(graph->outputs.items[port].node, with->dims);
    int64_t elements = tensor_elements(&type);
    if (elements % wanted->numbers.count)
      return FAIL(judge, "'%s' has %" PRId64 " elements", wanted->name, elements);
    with->bounds[port] = ranges_new(judge->arena, NULL, &type);
    for (int64_t i = 0; i < elements; i++)
      ranges_set(&with->bounds[port], i, range_point(stated_element(wanted, i, type.dtype)));
  }
  return true;
}

// NULL if a gather with no fill may meet a bad index.
static RangeArray *bounds_of(const Judge *judge, const Case *with, bool fast_math) {
  Bounds bounds;
  BoundsOptions options = {with->dims, with->inputs, .fast_math = fast_math};
  bool found = bounds_compute(judge->arena, judge->program->written, options, &bounds,
                              &(Diagnostics){.arena = judge->arena});
  return found && !bounds.may_gather_outside ? bounds.outputs : NULL;
}

// The interpreter does not round inside an operator, which is a liberty of fast math.
static bool judge_interpreter(Judge *judge, Case with) {
  const Graph *graph = judge->program->written;
  with.bounds = bounds_of(judge, &with, true);
  Tensor *outputs = NEW_ARRAY(judge->arena, Tensor, graph->outputs.count);
  return !with.bounds || (interpret(judge->arena, graph, with.dims, with.inputs, ROUND_OPERATOR,
                                    outputs, &judge->diagnostics) &&
                          lies_within_bounds(judge, &with, outputs));
}

static bool add_case(Judge *judge, const int64_t *dims) {
  Arena *arena = judge->arena;
  const Graph *graph = judge->program->written;
  bool scripted = judge->trial.script;
  if (!graph_accepts(graph, dims, &(Diagnostics){.arena = arena})) return true;
  announce(judge, "the interpreter", dims);
  Case with = {dims, .inputs = awkward_inputs(arena, graph, dims, judge->trial.seed, scripted)};
  if (scripted && !put_given(judge, with.inputs)) return false;
  with.bounds = bounds_of(judge, &with, judge->options.fast_math);
  if (!with.bounds) return !scripted || FAIL(judge, "a gather's index may be out of range");
  if (scripted && !put_wanted(judge, &with)) return false;
  ARRAY_PUSH(arena, judge->cases, with);
  return !(judge->trial.devices & 1U << INTERPRETER) || judge_interpreter(judge, with);
}

static double largest_tensor(const Graph *graph, const int64_t *dims) {
  double largest = 0;
  ARRAY_EACH (node, graph->nodes) largest = fmax(largest, shape_count((*node)->shape, dims));
  return largest;
}

static bool add_cases(Judge *judge) {
  const Graph *graph = judge->program->written;
  Chance chance = chance_for(judge->trial.seed, "dims");
  bool passed = add_case(judge, judge->program->dims);
  double allowance = awkward_allowance(largest_tensor(graph, judge->program->dims));
  for (int cases = 1, draws = 0;
       passed && graph->dims.count && cases < DYNAMIC_CASES && draws < MOST_DRAWS; draws++) {
    int64_t *dims = graph_tuned_dims(judge->arena, graph);
    for (int d = 0; d < graph->dims.count; d++) dims[d] = awkward_size_near(&chance, dims[d]);
    if (!judge->trial.script && largest_tensor(graph, dims) > allowance) continue;
    passed = add_case(judge, dims);
    cases++;
  }
  return passed;
}

static bool verify(Judge *judge, const Graph *graph, const char *which) {
  const char *flaw = graph_verify(judge->arena, graph);
  return !flaw || FAIL(judge, "the %s graph is malformed: %s", which, flaw);
}

static double flops_of(const Plan *plan) {
  double flops = 0;
  ARRAY_EACH (launch, plan->launches) flops += launch->cost.flops;
  return flops;
}

// Planning needs no compiler, so it can afford every card and every width of vector.
static bool judge_plans(Judge *judge) {
  double flops = -1;
  for (int i = 0; i < CARDS + 3; i++) {
    Target target =
        i < CARDS ? *trial_card(i) : target_cpu(4 << (i - CARDS), 32 << 10, 1 << 20, 8 << 20);
    for (FuseLevel fuse = FUSE_NONE; fuse <= FUSE_FULL; fuse++) {
      judge->options.fuse = fuse;
      announce(judge, arena_format(judge->arena, "the planner for %s", target.name), NULL);
      PlanOptions options = judge->options;
      options.target = &target;
      const Plan *plan = plan_graph(judge->program->graph, &options);
      compile_code(judge->arena, plan);
      if (!verify(judge, plan->graph, "planned")) return false;
      if (!plan_serves(plan, options.dims)) return FAIL(judge, "the plan fails its own guards");
      if (flops < 0) flops = flops_of(plan);
      if (fabs(flops_of(plan) - flops) > 1e-9 * flops)
        return FAIL(judge, "the FLOPs went from %.0f to %.0f", flops, flops_of(plan));
    }
  }
  return true;
}

static bool compile_level(Judge *judge, const Device *device, PlanOptions options, Compiled *made) {
  if (!compile_pretending(judge->arena, device, judge->program->graph, options, judge->pretence,
                          judge->trial.large_log, made, &judge->diagnostics))
    return false;
  ARRAY_EACH (launch, made->plan->launches) judge->used_clusters |= launch->cluster > 1;
  return true;
}

static bool judge_level(Judge *judge, const Device *device, const char *name) {
  Arena *arena = judge->arena;
  PlanOptions options = judge->options;
  Compiled tuned, general = {0};
  announce(judge, name, NULL);
  if (!compile_level(judge, device, options, &tuned)) return false;
  judge->verdict->kernels += tuned.plan->launches.count;

  options.general = true;
  ARRAY_EACH (with, judge->cases) {
    announce(judge, name, with->dims);
    bool served = plan_serves(tuned.plan, with->dims);
    if (!served && !general.plan && !compile_level(judge, device, options, &general)) return false;
    const Tensor *outputs = staged_run(arena, device, served ? tuned : general, with->dims,
                                       with->inputs, &judge->diagnostics);
    if (!outputs || !lies_within_bounds(judge, with, outputs)) return false;
    if (with->earlier && !options.fast_math) {
      judge->verdict->least.levels = judge->trial.levels & ((2U << options.fuse) - 1);
      if (!fusion_changed_no_bits(judge, with->earlier, outputs)) return false;
      judge->verdict->least.levels = 1U << options.fuse;
    }
    with->earlier = outputs;
  }
  return true;
}

static bool judge_device(Judge *judge, DeviceKind kind) {
  judge->device.kind = kind;
  bool as_large = kind == DEVICE_CPU && judge->as_large;
  // Large work is shared, so each thread's tasks begin and end anywhere.
  DeviceOptions options = judge->device;
  options.shares_all_work = as_large;
  options.threads += as_large;
  const Device *device = device_open(judge->arena, options, &judge->diagnostics);
  if (!device) return false;
  const char *name = as_large             ? "cpu, as large"
                     : kind == DEVICE_CPU ? "cpu"
                                          : device_target(device)->name;
  ARRAY_EACH (with, judge->cases) with->earlier = NULL;
  for (FuseLevel fuse = FUSE_NONE; fuse <= FUSE_FULL; fuse++) {
    if (!(judge->trial.levels >> fuse & 1)) continue;
    judge->options.fuse = fuse;
    judge->verdict->least = judge->trial;
    judge->verdict->least.devices = 1U << kind;
    judge->verdict->least.levels = 1U << fuse;
    judge->pretence = as_large ? AS_LARGE : AS_IT_IS;
    if (!judge_level(judge, device, name)) return false;
  }
  if (!judge->trial.large_log || kind == DEVICE_CPU) return true;
  judge->pretence = AS_LARGE;
  if (!judge_level(judge, device, arena_format(judge->arena, "%s, as large", name))) return false;
  judge->pretence = AS_LARGE_WITHOUT_CLUSTERS;
  return !judge->used_clusters ||
         judge_level(judge, device, arena_format(judge->arena, "%s, as large, no clusters", name));
}

// From here on, the program under trial is the one that gives all the gradients.
static bool judge_gradients(Judge *judge) {
  Arena *arena = judge->arena;
  const Source *source = judge->program->written->source;
  announce(judge, "finite differences", NULL);
  judge->verdict->least.devices = 1U << INTERPRETER;
  int order = 1 + (int)(judge->trial.seed % 4 == 0);
  if (judge->trial.devices >> INTERPRETER & 1 &&
      !gradcheck(arena, source, order, judge->trial.seed, &judge->verdict->gradients,
                 &judge->diagnostics))
    return false;
  judge->verdict->least.devices = 1U << PLANNER;
  Bindings bindings = {.derivation = every_gradient(arena, judge->program->written)};
  return (judge->program = compile_program(arena, source, &bindings, &judge->diagnostics));
}

static bool judge_program(Judge *judge, const char *text) {
  Arena *arena = judge->arena;
  choose_settings(judge);
  const Script *script = judge->trial.script;
  judge->program =
      compile_program(arena, source_new(arena, "random.ex", text, strlen(text)),
                      script ? &script->bindings : &(Bindings){0}, &judge->diagnostics);
  if (!judge->program || (judge->trial.gradcheck && !judge_gradients(judge)) ||
      !verify(judge, judge->program->written, "written") ||
      !verify(judge, judge->program->graph, "simplified"))
    return false;
  judge->options.dims = judge->program->dims;
  if (judge->trial.devices >> PLANNER & 1 && !judge_plans(judge)) return false;
  if (judge->trial.devices == 1U << PLANNER) return true;
  judge->verdict->least.devices = 1U << INTERPRETER;
  if (!add_cases(judge)) return false;
  for (DeviceKind kind = DEVICE_CPU; kind <= DEVICE_SIM; kind++)
    if (judge->trial.devices >> kind & 1 && !judge_device(judge, kind)) return false;
  return true;
}

static _Noreturn void run_in_child(Trial trial, const char *text, Verdict *verdict) {
  setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS});
  Arena arena = {0};
  Judge judge = {&arena, {.arena = &arena}, trial, verdict, .program = NULL};
  verdict->failed = !judge_program(&judge, text);
  Text reason = {.arena = &arena};
  if (verdict->failed) diag_render(&judge.diagnostics, &reason, false);
  snprintf(verdict->reason, sizeof verdict->reason, "%s", text_string(&reason));
  arena_free(&arena);
  exit(0);
}

Verdict trial_run(Trial trial, const char *text) {
  Verdict *shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  INVARIANT(shared != MAP_FAILED);
  shared->least = trial;
  shared->least.devices = 1U << PLANNER;
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) run_in_child(trial, text, shared);
  int status = 0;
  INVARIANT(child > 0 && waitpid(child, &status, 0) == child);
  Verdict verdict = *shared;
  munmap(shared, sizeof *shared);
  if (status != 0) {
    verdict.failed = true;
    snprintf(verdict.reason, sizeof verdict.reason, "crashed: %s\n",
             WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "a sanitizer stopped it");
  }
  return verdict;
}

static bool has_what_it_needs(Arena *arena, unsigned wanted) {
  Findings findings = device_survey(arena);
  ARRAY_EACH (finding, findings) {
    bool needed =
        (strcmp(finding->name, "nvrtc") == 0 && wanted & (1U << DEVICE_CUDA | 1U << DEVICE_SIM)) ||
        (strcmp(finding->name, "cblas") == 0 && wanted >> DEVICE_CPU & 1);
    if (!needed || finding->found) continue;
    printf("skipped: %s: %s\n", finding->name, finding->detail);
    return false;
  }
  return true;
}

// The survey starts threads in the libraries that it loads, which a later fork would lose.
bool trial_is_possible(unsigned devices) {
  static Arena arena;
  pid_t child = fork();
  if (child == 0) exit(!has_what_it_needs(&arena, devices));
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}
