// The command, for a browser: it reads the same flags and makes the same plans, but runs nothing.
#include "playground/compiler/answer.h"

#include <getopt.h>

#include "driver/explain.h"
#include "driver/gpu.h"
#include "frontend/declared.h"
#include "runtime/report/words.h"

// Past this, the report and the code would be more than a page can take in without a stall.
enum { MOST_OPERATORS = 10000, MOST_SWEPT_VALUES = 64 };

typedef struct {
  Command command;
  const json_t *request;
  json_t *answer;
} Exchange;

static json_t *place_json(const Source *source, uint32_t offset) {
  Span at = {source, offset, offset};
  return json_pack("[i, i]", span_line(at), span_column(at));
}

static json_t *diagnostics_json(const Command *command) {
  static const char *const severities[] = {"error", "warning", "note", "help"};
  json_t *list = json_array();
  ARRAY_EACH (said, command->diagnostics->list) {
    Span span = said->span;
    bool is_placed = span.source && span.source == command->job.source;
    json_array_append_new(
        list, json_pack("{s:s, s:s, s:o?, s:o?}", "severity", severities[said->severity], "message",
                        valid_text(command->arena, said->message), "from",
                        is_placed ? place_json(span.source, span.begin) : NULL, "to",
                        is_placed ? place_json(span.source, span.end) : NULL));
  }
  return list;
}

// Null if the program does not parse.
static json_t *declared_json(Arena *arena, const Job *job) {
  DeclaredNames names = {0};
  Bindings bindings = {.defines = job->defines, .define_count = job->define_count};
  if (!frontend_declared(arena, job->source, &bindings, &names)) return json_null();
  json_t *list = json_array();
  ARRAY_EACH (each, names) {
    Span span = each->span;
    json_array_append_new(list, json_pack("{s:s, s:b, s:i, s:s%, s:s?}", "name", each->name,
                                          "isType", each->is_type, "line", span_line(span),
                                          "statement", span.source->text + span.begin,
                                          (size_t)(span.end - span.begin), "value", each->value));
  }
  return list;
}

static json_t *choices_json(void) {
  json_t *cards = json_array(), *dtypes = json_array();
  for (int i = 0; target_model(i); i++)
    json_array_append_new(cards, json_string(target_model(i)->name));
  for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
    json_array_append_new(dtypes, json_string(dtype_name(dtype)));
  return json_pack("{s:o, s:o}", "cards", cards, "dtypes", dtypes);
}

static bool read_arguments(Command *command, const json_t *list) {
  int count = (int)json_array_size(list);
  char **arguments = NEW_ARRAY(command->arena, char *, count + 2);
  arguments[0] = "fusec";
  for (int i = 0; i < count; i++)
    arguments[i + 1] = (char *)json_string_value(json_array_get(list, (size_t)i));
  optind = 0;
  return options_parse(command->arena, count + 1, arguments, &command->options,
                       command->diagnostics);
}

static const Program *modest_program(Arena *arena, const Job *job, Diagnostics *diagnostics) {
  const Program *program = job_program(arena, job, diagnostics);
  if (!program || program->graph->operators.count <= MOST_OPERATORS) return program;
  diag_error(diagnostics, NOWHERE, "this program has %d operators, and the playground takes %d",
             program->graph->operators.count, MOST_OPERATORS);
  diag_help(diagnostics, "the fusec command takes larger ones");
  return NULL;
}

// A value that the program does not allow is left out, so that a whole slider can be swept.
static Sweep predict_sweep(Command *command) {
  Arena *arena = command->arena;
  const SweepValues *swept = &command->options.sweep;
  Sweep sweep = {0};
  for (int i = 0; i < swept->values.count && i < MOST_SWEPT_VALUES; i++) {
    Job row = job_with_define(arena, &command->job, (Define){swept->name, swept->values.items[i]});
    const Program *program = modest_program(arena, &row, &(Diagnostics){.arena = arena});
    if (program) ARRAY_PUSH(arena, sweep, job_predict(arena, &row, program));
  }
  return sweep;
}

static json_t *compile(Exchange *exchange) {
  Command *command = &exchange->command;
  Arena *arena = command->arena;
  Diagnostics *diagnostics = command->diagnostics;
  const Options *options = &command->options;
  Job *job = &command->job;
  if (!read_arguments(command, json_object_get(exchange->request, "arguments"))) return NULL;
  job->defines = options->defines.items;
  job->define_count = options->defines.count;
  job->options.fuse = options->fuse;
  job->options.fast_math = options->fast_math;

  const json_t *text = json_object_get(exchange->request, "text");
  job->source = frontend_source(arena, options->program, json_string_value(text),
                                json_string_length(text), diagnostics);
  if (!job->source) return NULL;
  json_object_set_new(exchange->answer, "declared", declared_json(arena, job));
  job->options.target = gpu_named(arena, options->gpu, diagnostics);
  if (!job->options.target || !choose_backward(command)) return NULL;
  job->rates = *job->options.target;

  const Program *program = modest_program(arena, job, diagnostics);
  if (!program) return NULL;
  Report *report = job_predict(arena, job, program);
  explain_suggest(arena, job, program, report);
  return views_json(command, report, predict_sweep(command));
}

static void respond(void *context) {
  Exchange *exchange = context;
  json_t *views = compile(exchange);
  json_object_set_new(exchange->answer, "views", views ? views : json_null());
  json_object_set_new(exchange->answer, "diagnostics", diagnostics_json(&exchange->command));
  json_object_set_new(exchange->answer, "choices", choices_json());
}

char *playground_answer(const char *request) {
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena};
  json_t *parsed = json_loads(request, JSON_ALLOW_NUL, NULL);
  Exchange exchange = {{&arena, .diagnostics = &diagnostics}, parsed, json_object()};
  bool finished = parsed && arena_try(&arena, respond, &exchange);
  arena_free(&arena);
  char *text = finished ? json_dumps(exchange.answer, JSON_COMPACT) : NULL;
  json_decref(exchange.answer);
  json_decref(parsed);
  return text;
}
