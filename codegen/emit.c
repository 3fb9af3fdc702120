// The file as a whole: a header, the types and prototypes that its kernels name, the kernels, and
// last the definitions of their helpers.
#include <string.h>

#include "codegen/codegen.h"
#include "codegen/lower/lower.h"
#include "codegen/opt/passes.h"
#include "codegen/print/print.h"
#include "codegen/structural_hash.h"

// GCC must be asked to interleave the vectors of an unrolled loop, which hides their latency, and
// at -O1 to contract and to clear the vectors' upper halves. Clang does so anyway, and ignores
// both.
#define CPU_FLAGS(level, contraction)                                                              \
  {                                                                                                \
    level, contraction, "-fno-math-errno", "-fno-strict-aliasing", "-Wno-psabi",                   \
        "-fschedule-insns", "-fexpensive-optimizations", "-Wno-ignored-optimization-argument",     \
        NULL                                                                                       \
  }

// -O1 compiles a seventh sooner, and its code is seldom more than a few percent slower. That suits
// a plan that must run hundreds of times before it has taken as long as its compilation.
static bool is_brief(const Plan *plan) {
  const double most_bytes = 16e6;
  double bytes = 0;
  ARRAY_EACH (launch, plan->launches) bytes += launch->cost.bytes_read + launch->cost.bytes_written;
  return !plan->graph->dims.count && bytes < most_bytes;
}

const char *const *emit_flags(const Plan *plan) {
  static const char *const cuda[2][3] = {{"--std=c++17", "--fmad=false", NULL},
                                         {"--std=c++17", "--fmad=true", NULL}};
  static const char *const cpu[2][2][9] = {
      {CPU_FLAGS("-O2", "-ffp-contract=off"), CPU_FLAGS("-O1", "-ffp-contract=off")},
      {CPU_FLAGS("-O2", "-ffp-contract=fast"), CPU_FLAGS("-O1", "-ffp-contract=fast")}};
  bool fast = plan->options.fast_math;
  return plan->options.target->kind == TARGET_CUDA ? cuda[fast] : cpu[fast][is_brief(plan)];
}

const char *emit_size(Arena *arena, const Expr *size, const char *const *dim_names) {
  const char *text = size_text(arena, size, dim_names);
  return expr_is_constant(size) && size->constant >= 0 ? arena_format(arena, "%sLL", text) : text;
}

static PassOptions pass_options(Arena *arena, const Plan *plan, bool internal) {
  const Target *target = plan->options.target;
  bool cuda = target->kind == TARGET_CUDA, fast = plan->options.fast_math;
  // An export is built for whichever GPU its user names.
  Helpers *helpers = cuda && internal ? helpers_open(arena, HELPERS_CUDA)
                     : cuda           ? helpers_open_for(arena, HELPERS_CUDA, target->gpu.arch)
                                      : helpers_open_for(arena, HELPERS_CPU, target->cpu.lanes);
  return (PassOptions){helpers, fast, cuda && internal && !fast};
}

const char *emit_kir(Arena *arena, const Plan *plan) {
  Arena *lasting = arena_child(arena), *scratch = arena_child(lasting);
  PassOptions passes = pass_options(lasting, plan, false);
  Map gathers = index_gathers(lasting, plan);
  Text dump = {.arena = arena};
  ARRAY_EACH (launch, plan->launches) {
    if (launch->kernel) run_passes(lower_launch(scratch, plan, launch, &gathers), &passes, &dump);
    arena_clear(scratch);
  }
  arena_free(lasting);
  return text_string(&dump);
}

const char *emit_kernels(Arena *arena, const Plan *plan, EmitOptions options) {
  Arena *lasting = arena_child(arena), *scratch = arena_child(lasting);
  const Target *target = plan->options.target;
  bool cuda = target->kind == TARGET_CUDA;
  PassOptions passes = pass_options(lasting, plan, options.internal);
  Map gathers = index_gathers(lasting, plan), by_hash = {0};
  // Kernels that differ only in their names are compiled once, unless their lines matter.
  Text kernels = {.arena = lasting}, distinct = kernels;
  for (int i = options.first; i < (options.end ? options.end : plan->launches.count); i++) {
    const Launch *launch = &plan->launches.items[i];
    if (!launch->kernel) continue;
    StructuralHash hash = launch_hash(scratch, launch);
    PrintedKernel **printed = (PrintedKernel **)map_slot(lasting, &by_hash, &hash, sizeof hash);
    if (!*printed || options.map) {
      Kir *kir = lower_launch(scratch, plan, launch, &gathers);
      run_passes(kir, &passes, NULL);
      *printed = NEW(lasting, PrintedKernel);
      **printed = print_kernel(lasting, kir, plan, launch, passes.helpers, options.internal);
      text_put(&distinct, (*printed)->after_name);
    }
    Text origin = {.arena = scratch};
    put_origin(&origin, plan, launch);
    text_format(&kernels, "%s%s%s%s%s%s%s", kernels.length ? "\n" : "", text_string(&origin),
                (*printed)->comment, (*printed)->before_name, options.name ? options.name : "",
                options.name ? "_" : "", launch->name);
    for (int mark = 0; options.map && mark < (*printed)->map.count; mark++) {
      SourceMark own = (*printed)->map.items[mark];
      ARRAY_PUSH(arena, *options.map, {i, own.line, kernels.length + own.offset});
    }
    text_put(&kernels, (*printed)->after_name);
    arena_clear(scratch);
  }

  // C has no namespaces, but its helpers are the same in every program, and are defined only once.
  if (!cuda) text_put(&distinct, "LANES");
  bool pasted = options.name && !options.internal;
  HelperText needed = helpers_needed(passes.helpers, text_string(&distinct), pasted && !cuda);
  Text file = {.arena = arena};
  put_header(&file, plan, emit_flags(plan), options.saving);
  if (pasted && cuda) text_format(&file, "namespace %s_kernels {\n", options.name);
  text_format(&file, "\n%s", needed.declarations);
  if (!cuda && kernels.length)
    text_format(
        &file,
        "_Static_assert(LANES == %d, \"these kernels were planned for another vector width\");\n",
        target->cpu.lanes);
  text_put(&file, "\n");
  if (options.map)
    ARRAY_EACH (mark, *options.map) mark->offset += file.length;
  text_put(&file, text_string(&kernels));
  text_put(&file, needed.definitions);
  if (pasted && cuda) text_format(&file, "} // namespace %s_kernels\n", options.name);
  arena_free(lasting);
  return text_string(&file);
}
