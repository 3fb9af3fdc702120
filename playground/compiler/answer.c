// The command, for a browser: it reads the same flags and makes the same plans, but runs nothing.
#include "playground/compiler/answer.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "driver/explain.h"
#include "driver/gpu.h"
#include "frontend/declared.h"
#include "runtime/report/words.h"

// Past this, the report and the code would be more than a page can take in without a stall.
enum { MOST_OPERATORS = 10000, MOST_SWEPT_VALUES = 64, MOST_SLIDERS = 64 };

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

static json_t *declared_json(DeclaredNames names) {
  json_t *list = json_array();
  if (names.count > MOST_SLIDERS) names.count = MOST_SLIDERS;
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

static Measurements read_measurements(Arena *arena, const json_t *list) {
  Measurements measurements = {0};
  for (size_t i = 0; i < json_array_size(list); i++) {
    Measurement read;
    int fused;
    if (json_unpack(json_array_get(list, i), "{s:s, s:F, s:F, s:F, s:b}", "name", &read.name,
                    "flops", &read.flops, "bytes", &read.bytes, "seconds", &read.seconds, "fused",
                    &fused) != 0)
      continue;
    read.fused = fused;
    ARRAY_PUSH(arena, measurements, read);
  }
  return measurements;
}

static Report *predict_job(const Exchange *exchange, const Job *job, const Program **program,
                           Diagnostics *diagnostics) {
  Arena *arena = exchange->command.arena;
  if (!(*program = job_program(arena, job, diagnostics))) return NULL;
  int operators = (*program)->graph->operators.count;
  if (operators > MOST_OPERATORS) {
    diag_error(diagnostics, NOWHERE, "this program has %d operators, and the playground takes %d",
               operators, MOST_OPERATORS);
    diag_help(diagnostics, "the fusec command takes larger ones");
    return NULL;
  }
  Report *report = job_predict(arena, job, *program, diagnostics);
  if (report)
    report->overlay = read_measurements(arena, json_object_get(exchange->request, "measured"));
  return report;
}

// A value that the program does not allow is left out, so that a whole slider can be swept.
static Sweep predict_sweep(const Exchange *exchange) {
  const Command *command = &exchange->command;
  Arena *arena = command->arena;
  const SweepValues *swept = &command->options.sweep;
  Sweep sweep = {0};
  for (int i = 0; i < swept->values.count && i < MOST_SWEPT_VALUES; i++) {
    Job row = job_with_define(arena, &command->job, (Define){swept->name, swept->values.items[i]});
    const Program *program;
    const Report *report = predict_job(exchange, &row, &program, &(Diagnostics){.arena = arena});
    if (report) ARRAY_PUSH(arena, sweep, report);
  }
  return sweep;
}

// The sweep, with the report that is shown in its place among the others.
static Sweep path_through(Arena *arena, Sweep sweep, const Report *shown, Setting setting) {
  Sweep path = {0};
  Report *own = arena_copy(arena, shown, sizeof *shown);
  ARRAY_COPY(arena, own->defines, sweep.items[0]->defines);
  ARRAY_LAST(own->defines) = setting;
  ARRAY_EACH (each, sweep)
    if (strcmp(ARRAY_LAST((*each)->defines).value, setting.value) == 0) return sweep;
  ARRAY_EACH (each, sweep) {
    if (own && strtod(ARRAY_LAST((*each)->defines).value, NULL) > strtod(setting.value, NULL)) {
      ARRAY_PUSH(arena, path, own);
      own = NULL;
    }
    ARRAY_PUSH(arena, path, *each);
  }
  if (own) ARRAY_PUSH(arena, path, own);
  return path;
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
  job->rate_dim = options->rate;

  const json_t *text = json_object_get(exchange->request, "text");
  job->source = frontend_source(arena, options->program, json_string_value(text),
                                json_string_length(text), diagnostics);
  if (!job->source) return NULL;
  DeclaredNames names = {0};
  Bindings bindings = {.defines = job->defines, .define_count = job->define_count};
  if (frontend_declared(arena, job->source, &bindings, &names))
    json_object_set_new(exchange->answer, "declared", declared_json(names));
  job->options.target = gpu_named(arena, options->gpu, diagnostics);
  if (!job->options.target || !choose_backward(command)) return NULL;
  job->rates = *job->options.target;

  const Program *program;
  Report *report = predict_job(exchange, job, &program, diagnostics);
  if (!report) return NULL;
  if (json_is_true(json_object_get(exchange->request, "explains")))
    explain_suggest(arena, job, program, report);
  Sweep sweep = predict_sweep(exchange), path = sweep;
  ARRAY_EACH (each, names)
    if (sweep.count && each->value && strcmp(each->name, options->sweep.name) == 0)
      path = path_through(arena, sweep, report, (Setting){each->name, each->value});
  return views_json(command, report, sweep, path);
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
