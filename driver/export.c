// Exported code cannot plan again, so it carries a plan for whatever it may meet.
//
// For a GPU there are two, each in a namespace: the one that fusec itself would run, and a general
// one for when the pointers or the dims do not suit that. A third lets an output lie on an input of
// another name, so that the first can promise the compiler that none does. For the CPU there is a
// general plan for each width of vector, and the flags that the file is built with pick one.
#include "driver/export.h"

#include <ctype.h>
#include <string.h>

#include "codegen/codegen.h"
#include "codegen/helpers/helpers.h"
#include "driver/compile.h"
#include "driver/export_launcher.h"
#include "passes/passes.h"
#include "runtime/files/replace.h"

extern const char export_common_text[], export_cpu_text[], export_cpu_matmul_text[];
extern const char export_cuda_text[], export_cuda_matmul_text[];

// The launcher tests each pair of an input and an output that may coincide.
enum { MOST_PAIRS = 1024 };
enum { TUNED, GENERAL, OVERWRITING }; // A GPU's plans.

typedef struct {
  Arena *arena;
  const Graph *graph;
  const char *name, *kernel_prefix;
  Spelling spelling;
  bool on_cpu;
  ARRAY(const Plan *) plans; // On the CPU, by width from the widest.
} Export;

const char *default_name(Arena *arena, const Graph *graph) {
  const char *path = graph->source->name;
  const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path, *dot = strrchr(file, '.');
  int length = dot ? (int)(dot - file) : (int)strlen(file);
  if (!length || *file == '<') return "graph";
  char *name =
      arena_format(arena, "%s%.*s", isdigit((unsigned char)*file) ? "graph_" : "", length, file);
  for (char *c = name; *c; c++)
    if (!isascii(*c) || !isalnum(*c)) *c = '_';
  return name;
}

// Where there is an NVRTC, it says whether the plan must be relieved of spills.
static const Plan *settled_plan(Arena *arena, const Graph *graph, PlanOptions options) {
  const CudaImage *cubin;
  const Plan *plan =
      compile_to_cubin(arena, graph, options, &cubin, &(Diagnostics){.arena = arena});
  return plan ? plan : plan_graph(graph, &options);
}

static bool joins_namesakes(const Plan *plan, const Overwrite *overwrite) {
  return strcmp(overwrite->input->name, plan->graph->outputs.items[overwrite->output].name) == 0;
}

static void make_gpu_plans(Export *export, PlanOptions general) {
  PlanOptions options = general;
  options.general = options.unaligned = options.overwrites_any = false;
  const Plan *tuned = settled_plan(export->arena, export->graph, options);
  options = tuned->options;
  options.overwrites_any = general.overwrites_any;
  const Plan *overwriting = plan_graph(export->graph, &options);
  bool differs = false;
  ARRAY_EACH (overwrite, overwriting->overwrites)
    differs |= overwrite->is_safe && !joins_namesakes(overwriting, overwrite);
  ARRAY_PUSH(export->arena, export->plans, differs ? tuned : overwriting);
  ARRAY_PUSH(export->arena, export->plans, settled_plan(export->arena, export->graph, general));
  if (differs) ARRAY_PUSH(export->arena, export->plans, overwriting);
}

static void make_plans(Export *export, PlanOptions options) {
  Arena *arena = export->arena;
  options.general = options.unaligned = true;
  options.overwrites_any =
      (int64_t) export->graph->inputs.count * export->graph->outputs.count <= MOST_PAIRS;
  if (!export->on_cpu) make_gpu_plans(export, options);
  for (int lanes = 16; export->on_cpu && lanes >= 4; lanes /= 2) {
    Target *target = arena_copy(arena, options.target, sizeof *target);
    target->cpu.lanes = lanes;
    options.target = target;
    ARRAY_PUSH(arena, export->plans, plan_graph(export->graph, &options));
  }
}

static bool has_matmul(const Export *export) {
  ARRAY_EACH (plan, export->plans)
    ARRAY_EACH (launch, (*plan)->launches)
      if (launch->matmul) return true;
  return false;
}

static void write_build_command(const Export *export, Text *out) {
  const Plan *plan = export->plans.items[0];
  if (export->on_cpu)
    text_put(out, "//   cc -march=native -fopenmp");
  else
    text_format(out, "//   nvcc -arch=sm_%d", plan->options.target->gpu.arch);
  for (const char *const *flag = emit_flags(plan); *flag; flag++) text_format(out, " %s", *flag);
  text_format(out, " -c %s.%s\n", export->name, export->on_cpu ? "c" : "cu");
  if (export->on_cpu || has_matmul(export))
    text_format(out, "//\n// Link with%s%s.\n", export->on_cpu ? " -fopenmp -lm" : "",
                !has_matmul(export) ? ""
                : export->on_cpu    ? " and a CBLAS, such as -lopenblas"
                                    : " -lcublas");
}

static void describe_tensor(const Export *export, const char *name, const Node *node,
                            const char *remark, Text *out) {
  text_line(out, "//   %-18s %s%s%s", name, dtype_name(node->dtype),
            shape_string(export->arena, node->shape), remark);
}

// By output: the inputs that it may lie on, whichever plan serves.
static Text *list_overwrites(const Export *export) {
  Text *lists = NEW_ARRAY(export->arena, Text, export->graph->outputs.count);
  for (int port = 0; port < export->graph->outputs.count; port++) lists[port].arena = export->arena;
  const Plan *last = ARRAY_LAST(export->plans);
  for (int i = 0; i < last->overwrites.count; i++) {
    const Overwrite *overwrite = &last->overwrites.items[i];
    bool is_safe = true;
    ARRAY_EACH (plan, export->plans)
      if ((*plan)->options.overwrites_any == last->options.overwrites_any)
        is_safe &= (*plan)->overwrites.items[i].is_safe;
    Text *list = &lists[overwrite->output];
    if (is_safe)
      text_format(list, "%s%s", list->length ? " or " : "",
                  export->spelling.inputs[overwrite->input->port]);
  }
  return lists;
}

static void describe_parameters(const Export *export, Text *out) {
  const Graph *graph = export->graph;
  const bool *needed = graph_needed(export->arena, graph);
  for (int port = 0; port < graph->inputs.count; port++) {
    const Node *input = graph->inputs.items[port].node;
    describe_tensor(export, export->spelling.inputs[port], input,
                    needed[input->id] ? "" : ", unused", out);
  }
  Text *lists = list_overwrites(export);
  for (int port = 0; port < graph->outputs.count; port++)
    describe_tensor(export, export->spelling.outputs[port], graph->outputs.items[port].node,
                    lists[port].length ? arena_format(export->arena, ", which may be %s itself",
                                                      text_string(&lists[port]))
                                       : "",
                    out);
  for (int i = 0; i < graph->dims.count; i++)
    text_line(out, "//   %-18s tuned for %lld", export->spelling.dims[i],
              (long long)graph->dims.items[i].tuned);
}

static void write_header(const Export *export, Text *out) {
  const char *name = export->name;
  text_format(out, "// Written by fusec " FUSEC_VERSION
                   ". Build the source beside this file with:\n//\n");
  write_build_command(export, out);
  text_format(out, "#ifndef FUSEC_EXPORTED_%s_H\n#define FUSEC_EXPORTED_%s_H\n\n", name, name);
  text_put(
      out,
      "#include <stddef.h>\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
  text_format(out, "size_t %s_workspace_bytes(%s);\n\n", name, export->spelling.dim_parameters);
  text_format(out,
              "// Tensors are dense, row-major, in %s memory and aligned to their elements.\n//\n",
              export->on_cpu ? "the host's" : "the GPU's");
  describe_parameters(export, out);
  text_put(out, "//\n// Except as noted, no output may overlap anything. The workspace is aligned "
                "to 4 bytes. Its first\n"
                "// four are a status word, for the caller to clear and read: a gather that meets "
                "a bad index sets it.\n");
  const Plan *plan = export->plans.items[0];
  for (int i = 0; i < plan->gathers.count; i++)
    text_line(out, "//   %d means the gather or put on line %d", i + 1,
              span_line(plan->gathers.items[i]));
  text_put(out, "//\n// Returns 0, or -1 if the program does not allow these dims, -2 if an output "
                "lies on an input\n"
                "// that it may not, or -3 if a matmul fails. ");
  text_put(out, export->on_cpu ? "The stream is ignored.\n"
                               : "A positive result is a cudaError_t.\n// The work is only "
                                 "submitted to the stream, which is a cudaStream_t.\n");
  text_format(out, "int %s_launch(%svoid *workspace, void *stream);\n\n", name,
              export->spelling.parameters);
  text_put(out, "#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}

// Adds " && size >= 0" to a condition.
static void require(const Export *export, const Expr *size, Text *condition) {
  text_format(condition, " && %s >= 0", emit_size(export->arena, size, export->spelling.dims));
}

static void write_dims_check(const Export *export, Text *out) {
  Text condition = {.arena = export->arena};
  for (int i = 0; i < export->graph->dims.count; i++)
    text_format(&condition, " && %s >= 0", export->spelling.dims[i]);
  ARRAY_EACH (requirement, export->graph->requirements)
    require(export, requirement->size, &condition);
  if (condition.length)
    text_line(out, "if (!(%s)) return FUSEC_BAD_DIMS;", condition.data + strlen(" && "));
}

static void write_choice_of_plan(const Export *export, Text *out) {
  const Plan *tuned = export->plans.items[TUNED];
  text_line(out, "uintptr_t addresses = 0;");
  ARRAY_EACH (buffer, tuned->buffers)
    if ((*buffer)->kind != BUFFER_WORKSPACE)
      text_line(out, "addresses |= (uintptr_t)%s;",
                ((*buffer)->kind == BUFFER_INPUT ? export->spelling.inputs
                                                 : export->spelling.outputs)[(*buffer)->port]);
  Text guards = {.arena = export->arena};
  ARRAY_EACH (guard, tuned->guards) require(export, *guard, &guards);
  text_open(out, "if (addresses %% 16 == 0%s)", text_string(&guards));
  const Spelling *spelling = &export->spelling;
  if (export->plans.count > OVERWRITING) {
    const Plan *plan = export->plans.items[OVERWRITING];
    text_line(out, "bool overwrites = false;");
    ARRAY_EACH (overwrite, plan->overwrites)
      if (!joins_namesakes(plan, overwrite))
        text_line(out, "overwrites |= %s == %s;", spelling->outputs[overwrite->output],
                  spelling->inputs[overwrite->input->port]);
    text_line(out, "if (overwrites) return fusec_run_overwriting(%sworkspace, stream);",
              spelling->arguments);
  }
  text_line(out, "return fusec_run_tuned(%sworkspace, stream);", spelling->arguments);
  text_close(out);
}

static void write_entry_points(const Export *export, Text *out) {
  const Spelling *spelling = &export->spelling;
  text_open(out, "size_t %s_workspace_bytes(%s)", export->name, spelling->dim_parameters);
  text_line(out, "size_t bytes = fusec_room_general(%s);", spelling->dim_arguments);
  if (!export->on_cpu)
    text_line(out, "size_t tuned = fusec_room_tuned(%s);", spelling->dim_arguments);
  text_line(out, "return %s;", export->on_cpu ? "bytes" : "tuned > bytes ? tuned : bytes");
  text_close(out);
  text_put(out, "\n");
  text_open(out, "int %s_launch(%svoid *workspace, void *stream)", export->name,
            spelling->parameters);
  write_dims_check(export, out);
  if (!export->on_cpu) write_choice_of_plan(export, out);
  text_line(out, "return fusec_run_general(%sworkspace, stream);", spelling->arguments);
  text_close(out);
}

static void write_source(const Export *export, Text *out) {
  Arena *arena = export->arena;
  text_format(out, "// Written by fusec " FUSEC_VERSION ". %s.h says how to build and call it.\n",
              export->name);
  text_format(out, "#include \"%s.h\"\n\n%s\n%s\n", export->name, export_common_text,
              export->on_cpu ? export_cpu_text : export_cuda_text);
  if (has_matmul(export))
    text_format(out, "%s\n", export->on_cpu ? export_cpu_matmul_text : export_cuda_matmul_text);
  if (export->on_cpu && !export->plans.items[0]->options.fast_math)
    text_put(out, "// Each operator rounds its own result, whatever the flags.\n"
                  "#ifdef __clang__\n#pragma STDC FP_CONTRACT OFF\n#else\n"
                  "#pragma GCC optimize(\"fp-contract=off\")\n#endif\n\n");
  if (export->on_cpu) helpers_write(helpers_open(arena, HELPERS_CPU), "LANES", out);

  for (int i = 0; i < export->plans.count; i++) {
    const Plan *plan = export->plans.items[i];
    const char *kernels =
        emit_kernels(arena, plan, (EmitOptions){.internal = true, .name = export->kernel_prefix});
    static const char *const names[] = {"tuned", "general", "overwriting"};
    const char *name = names[export->on_cpu ? GENERAL : i];
    if (export->on_cpu)
      text_format(out, "#if LANES == %d\n%s\n", plan->options.target->cpu.lanes, kernels);
    else
      text_format(out, "namespace {\nnamespace %s {\n%s}\n}\n\n", name, kernels);
    const char *prefix = export->kernel_prefix ? arena_format(arena, "%s_", export->name) : "";
    export_launcher(out, plan, &export->spelling, name,
                    export->on_cpu ? prefix : arena_format(arena, "%s::%s", name, prefix));
    text_put(out, export->on_cpu ? "#endif\n\n" : "\n");
  }
  write_entry_points(export, out);
}

enum { FILES_EACH = 2 };

static bool write_files(Arena *arena, Exported program, const char *folder, Replacement **files,
                        Diagnostics *diagnostics) {
  const Graph *graph = program.graph;
  const char *name = program.name;
  PlanOptions options = program.options;
  Export export = {.arena = arena,
                   .graph = graph,
                   .name = name ? name : default_name(arena, graph),
                   .kernel_prefix = name,
                   .spelling = export_spelling(arena, graph),
                   .on_cpu = options.target->kind == TARGET_CPU};
  make_plans(&export, options);
  Text texts[FILES_EACH] = {{.arena = arena}, {.arena = arena}};
  write_header(&export, &texts[0]);
  write_source(&export, &texts[1]);

  if (!make_directory(arena, folder, diagnostics)) return false;
  const char *endings[] = {"h", export.on_cpu ? "c" : "cu"};
  for (int i = 0; i < COUNT_OF(texts); i++) {
    files[i] =
        replacement_write(arena, arena_format(arena, "%s/%s.%s", folder, export.name, endings[i]),
                          &(Bytes){texts[i].data, texts[i].length}, 1, diagnostics);
    if (!files[i]) return false;
  }
  return true;
}

bool export_programs(Arena *arena, const Exported *programs, int count, const char *folder,
                     Diagnostics *diagnostics) {
  Replacement **files = NEW_ARRAY(arena, Replacement *, FILES_EACH * count), **next = files;
  for (int i = 0; i < count; i++, next += FILES_EACH)
    if (!write_files(arena, programs[i], folder, next, diagnostics)) return false;
  for (Replacement **file = files; file < next; file++)
    if (!replacement_commit(*file, diagnostics)) return false;
  return true;
}
