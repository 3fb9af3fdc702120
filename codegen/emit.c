// The file as a whole: a header, the helpers that its kernels name, and each kernel under a comment
// that says what it fuses and how to launch it.
#include <string.h>

#include "codegen/codegen.h"
#include "codegen/emitter.h"
#include "codegen/likeness.h"

enum { COMMENT_WIDTH = 97, MOST_QUOTED_LINES = 24 };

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

void emitter_enter(Emitter *emitter, const Part *part) {
  emitter->part = part;
  emitter->body = part->body;
  emitter->schedule = &part->schedule;
  emitter->texts = NEW_ARRAY(emitter->arena, const char *, part->body->values.count);
  emitter->names = NEW_ARRAY(emitter->arena, struct Name *, part->body->values.count);
  ARRAY_EACH (value, part->body->values) {
    if ((*value)->kind == VALUE_CONSTANT)
      emitter->texts[(*value)->id] = literal_text(emitter, (*value)->type, (*value)->constant);
  }
}

const Operand *operand_of(const Emitter *emitter, const Node *node) {
  ARRAY_EACH (operand, emitter->launch->operands) {
    if (operand->buffer->node == node) return operand;
  }
  UNREACHABLE();
}

// From each span to the first of the plan's gathers that has it.
static Map index_gathers(Arena *arena, const Plan *plan) {
  Map firsts = {0};
  ARRAY_EACH (span, plan->gathers) {
    void **slot = map_slot(arena, &firsts, span, sizeof *span);
    if (!*slot) *slot = span;
  }
  return firsts;
}

int check_number(const Emitter *emitter, const Value *check) {
  const Span *first = map_get(&emitter->gathers, &check->node->origin->span, sizeof(Span));
  INVARIANT(first);
  return (int)(first - emitter->plan->gathers.items) + 1;
}

// Only plain ASCII is quoted, and nothing that could continue the comment onto the next line.
static void put_quoted(Text *out, const char *text, size_t length) {
  while (length && (*text == ' ' || *text == '\t')) text++, length--;
  char line[COMMENT_WIDTH - 12] = {0};
  size_t shown = length < sizeof line ? length : sizeof line;
  for (size_t i = 0; i < shown; i++) {
    bool plain = text[i] >= ' ' && text[i] <= '~' && text[i] != '\\' && text[i] != '?';
    line[i] = (char)(plain ? text[i] : '.');
  }
  text_append(out, line, shown);
  text_put(out, length > shown ? "...\n" : "\n");
}

static void put_wrapped(Text *out, const char *words) {
  while (*words) {
    size_t length = strlen(words);
    if (length > COMMENT_WIDTH)
      for (length = COMMENT_WIDTH; length > 1 && words[length] != ' ';) length--;
    text_line(out, "// %.*s", (int)length, words);
    words += length + (words[length] == ' ');
  }
}

static void put_source_lines(Emitter *emitter) {
  const Launch *launch = emitter->launch;
  int *lines = NEW_ARRAY(emitter->arena, int, launch->operators.count), quoted = 0;
  for (int i = 0; i < launch->operators.count; i++)
    lines[i] = span_line(launch->operators.items[i]->span);
  for (int last = 0, line;; last = line) {
    line = 0;
    for (int i = 0; i < launch->operators.count; i++)
      if (lines[i] > last && (!line || lines[i] < line)) line = lines[i];
    if (!line) return;
    if (quoted++ == MOST_QUOTED_LINES) break;
    Span text = source_line(emitter->plan->graph->source, line);
    text_format(emitter->out, "// %4d | ", line);
    put_quoted(emitter->out, text.source->text + text.begin, text.end - text.begin);
  }
  text_line(emitter->out, "//      | ...");
}

static void put_kernel_comment(Emitter *emitter) {
  const Launch *launch = emitter->launch;
  put_source_lines(emitter);
  text_line(emitter->out, "//");
  put_wrapped(emitter->out, FORMAT(emitter, "Schedule: %s.", launch->schedule));
  const char *blocks = index_text(emitter, launch->blocks);
  if (emitter->cuda) {
    put_wrapped(emitter->out,
                FORMAT(emitter, "Launch <<<%s, %d%s>>>, with tensors aligned to %s.", blocks,
                       launch->threads,
                       launch->shared_bytes ? FORMAT(emitter, ", %d", launch->shared_bytes) : "",
                       emitter->plan->options.unaligned ? "their element" : "16 bytes"));
  } else {
    put_wrapped(emitter->out,
                FORMAT(emitter,
                       "Run tasks [0, %s), each thread with %s bytes of scratch aligned to 64.",
                       blocks, index_text(emitter, launch->scratch_bytes)));
  }
  ARRAY_EACH (operand, launch->operands) {
    const Buffer *buffer = operand->buffer;
    const char *shape =
        buffer->node ? shape_string(emitter->arena, buffer->node->shape)
                     : FORMAT(emitter, "[%s]", expr_string(emitter->arena, buffer->elements));
    const char *line = FORMAT(emitter, "%s %s: %s%s", operand->written ? "writes" : "reads ",
                              buffer_name(emitter, buffer), dtype_name(buffer->dtype), shape);
    text_put(emitter->out, "//   ");
    put_quoted(emitter->out, line, strlen(line));
  }
}

static void put_header(Text *out, const Plan *plan) {
  const char *name = plan->graph->source->name, *slash = strrchr(name, '/');
  text_format(out, "// Generated by fusec for %s from ",
              plan->options.target->kind == TARGET_CUDA ? "CUDA" : "the CPU");
  put_quoted(out, slash ? slash + 1 : name, strlen(slash ? slash + 1 : name));
  text_put(out, "// Compile with:");
  for (const char *const *flag = emit_flags(plan); *flag; flag++) text_format(out, " %s", *flag);
  if (plan->options.target->kind == TARGET_CUDA)
    text_format(out, " -arch=sm_%d\n", plan->options.target->gpu.arch);
  else
    text_put(out, " -march=native\n");
  text_put(out, "// The helpers come first, and the kernels last.\n");
  ARRAY_EACH (guard, plan->guards) {
    const char *condition = arena_format(out->arena, "%s >= 0", expr_string(out->arena, *guard));
    text_put(out, "// Valid only where ");
    put_quoted(out, condition, strlen(condition));
  }
  text_put(out, "\n");
}

// Where a kernel's code lies among the definitions, on either side of its name.
typedef struct {
  size_t start, name, after_name, end;
} Definition;

typedef struct {
  const char *comment, *name;
  const Definition *definition;
} Entry;

// The kernels of a file, before they are put in order.
typedef struct {
  Arena *arena;
  bool internal;
  Text definitions; // Each distinct one once.
  Text states;      // Of the CPU's reductions.
  Map by_likeness, defined_states;
  ARRAY(Entry) entries;
} Contents;

static const Definition *define_kernel(Contents *contents, Emitter *emitter) {
  Likeness likeness = launch_likeness(emitter->arena, emitter->launch);
  void **slot = map_slot(contents->arena, &contents->by_likeness, &likeness, sizeof likeness);
  if (*slot) return *slot;
  Text *out = emitter->out = &contents->definitions;
  size_t start = out->length;
  if (emitter->cuda)
    emit_cuda_kernel(emitter, contents->internal);
  else
    emit_cpu_kernel(emitter, contents->internal, &contents->states, &contents->defined_states);
  const char *name = emitter->launch->name;
  size_t at = (size_t)(strstr(out->data + start, FORMAT(emitter, " %s(", name)) + 1 - out->data);
  Definition definition = {start, at, at + strlen(name), out->length};
  return *slot = arena_copy(contents->arena, &definition, sizeof definition);
}

static void add_kernel(Contents *contents, Emitter emitter, const Launch *launch) {
  const Graph *graph = emitter.plan->graph;
  Text comment = {.arena = emitter.arena};
  emitter.out = &comment;
  emitter.launch = launch;
  emitter.index_type = launch->kernel->wide_indices ? "long long" : "int";
  emitter.dim_names = NEW_ARRAY(emitter.arena, const char *, graph->dims.count + 1);
  for (int dim = 0; dim < graph->dims.count; dim++)
    emitter.dim_names[dim] = fresh_name(&emitter, graph->dims.items[dim].name);
  if (contents->entries.count) text_put(&comment, "\n");
  put_kernel_comment(&emitter);
  ARRAY_PUSH(contents->arena, contents->entries,
             (Entry){arena_string(contents->arena, comment.data, comment.length), launch->name,
                     define_kernel(contents, &emitter)});
  arena_clear(emitter.arena);
}

static void put_kernels(Text *out, const Contents *contents) {
  size_t length = 0;
  ARRAY_EACH (entry, contents->entries)
    length += strlen(entry->comment) + strlen(entry->name) + entry->definition->end -
              entry->definition->start;
  text_reserve(out, length);
  ARRAY_EACH (entry, contents->entries) {
    const Definition *at = entry->definition;
    text_put(out, entry->comment);
    text_append(out, contents->definitions.data + at->start, at->name - at->start);
    text_put(out, entry->name);
    text_append(out, contents->definitions.data + at->after_name, at->end - at->after_name);
  }
}

const char *emit_kernels(Arena *arena, const Plan *plan, EmitOptions options) {
  Arena *lasting = arena_child(arena);
  bool cuda = plan->options.target->kind == TARGET_CUDA;
  Emitter common = {.arena = arena_child(lasting),
                    .plan = plan,
                    .algebra = plan->graph->algebra,
                    .helpers = helpers_open(lasting, cuda ? HELPERS_CUDA : HELPERS_CPU),
                    .gathers = index_gathers(lasting, plan),
                    .cuda = cuda,
                    .named_rounding = cuda && options.internal && !plan->options.fast_math};
  Contents contents = {lasting, options.internal, .definitions.arena = lasting,
                       .states.arena = lasting};
  for (int i = options.first; i < (options.end ? options.end : plan->launches.count); i++)
    if (plan->launches.items[i].kernel) add_kernel(&contents, common, &plan->launches.items[i]);

  Text file = {.arena = arena};
  Text all = contents.states;
  if (all.length) text_put(&all, text_string(&contents.definitions));
  const char *code = text_string(all.length ? &all : &contents.definitions);
  put_header(&file, plan);
  helpers_write(common.helpers, code, &file);
  if (!cuda && contents.entries.count)
    text_format(
        &file,
        "_Static_assert(LANES == %d, \"these kernels were planned for another vector width\");\n\n",
        plan->options.target->cpu.lanes);
  text_append(&file, contents.states.data, contents.states.length);
  put_kernels(&file, &contents);
  arena_free(lasting);
  return text_string(&file);
}
