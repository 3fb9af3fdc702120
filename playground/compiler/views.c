// A report in each of its forms, all of them from the command's own renderers.
#include <string.h>

#include "playground/compiler/answer.h"
#include "runtime/report/svg.h"
#include "runtime/report/words.h"

// Takes what has been written, and leaves the text empty.
static json_t *taken(Text *text) {
  json_t *json = json_string(text_string(text));
  *text = (Text){.arena = text->arena};
  return json;
}

static json_t *comparison_json(Arena *arena, const char *(*show)(Arena *, double), double before,
                               double after) {
  return json_pack("{s:s, s:s, s:f, s:s}", "before", show(arena, before), "after",
                   show(arena, after), "gain", speed_up(before, after), "gainText",
                   show_number(arena, speed_up(before, after)));
}

static const char *show_whole(Arena *arena, double value) {
  return arena_format(arena, "%.0f", value);
}

static json_t *summary_json(Arena *arena, const Report *report) {
  const PlanReport *before = &report->unfused, *after = &report->fused;
  return json_pack(
      "{s:o, s:o, s:o}", "kernels",
      comparison_json(arena, show_whole, before->kernels.count, after->kernels.count), "bytes",
      comparison_json(arena, show_bytes, before->bytes, after->bytes), "time",
      comparison_json(arena, show_seconds, before->predicted_seconds, after->predicted_seconds));
}

static json_t *kernels_json(Arena *arena, const PlanReport *plan) {
  enum { COLUMNS = 60 };
  json_t *list = json_array();
  ARRAY_EACH (kernel, plan->kernels) {
    json_t *lines = json_array();
    Lines numbers = launch_lines(arena, kernel->launch);
    ARRAY_EACH (line, numbers) json_array_append_new(lines, json_integer(*line));
    json_array_append_new(list,
                          json_pack("{s:s, s:o, s:s, s:s, s:s, s:b}", "operators",
                                    show_operators(arena, kernel->launch, COLUMNS), "lines", lines,
                                    "bytes", show_bytes(arena, kernel->bytes), "predicted",
                                    show_seconds(arena, kernel->predicted.seconds), "bound",
                                    bound_name(kernel->predicted.bound), "isLibraryCall",
                                    kernel->launch->matmul != NULL));
  }
  return list;
}

// Each is a line of the program, a kernel, and a line of the code. All count from 1.
static json_t *marks_json(const char *code, SourceMap map) {
  json_t *list = json_array();
  size_t offset = 0;
  int code_line = 1;
  ARRAY_EACH (mark, map) {
    for (; offset < mark->offset; offset++) code_line += code[offset] == '\n';
    json_array_append_new(list, json_pack("[i, i, i]", mark->line, mark->launch + 1, code_line));
  }
  return list;
}

static json_t *path_json(Arena *arena, Sweep path) {
  json_t *list = json_array();
  ARRAY_EACH (each, path) {
    const Report *report = *each;
    double before = report->unfused.predicted_seconds, after = report->fused.predicted_seconds;
    Setting swept = ARRAY_LAST(report->defines);
    json_array_append_new(
        list, json_pack("{s:s, s:s, s:o, s:s, s:s}", "name", swept.name, "value", swept.value,
                        "time", comparison_json(arena, show_seconds, before, after), "bound",
                        bound_name(plan_bound(&report->fused)), "rate",
                        show_amount(arena, per_second(report->rate_count, after), "")));
  }
  return list;
}

json_t *views_json(Command *command, const Report *report, Sweep sweep, Sweep path) {
  Arena *arena = command->arena;
  Text text = {.arena = arena};
  json_t *views = json_pack("{s:o, s:s, s:o, s:o}", "summary", summary_json(arena, report),
                            "verdict", report_verdict(arena, report), "kernelsBefore",
                            kernels_json(arena, &report->unfused), "kernels",
                            kernels_json(arena, &report->fused));

  SourceMap map = {0};
  const char *code = report->target.has_only_rates
                         ? ""
                         : command_code(command, report->unfused.plan, report->fused.plan, &map);
  json_object_set_new(views, "cuda", json_string(code));
  json_object_set_new(views, "marks", marks_json(code, map));

  render_table(&text, report);
  json_object_set_new(views, "table", taken(&text));
  if (report->suggestions.count) render_explanation(&text, report);
  json_object_set_new(views, "explanation", taken(&text));
  render_json(&text, report);
  json_object_set_new(views, "json", taken(&text));
  if (sweep.count) render_sweep_table(&text, sweep);
  json_object_set_new(views, "sweepTable", taken(&text));
  json_object_set_new(views, "path", path_json(arena, path));

  path.count ? draw_sweep_path(&text, path, NULL) : draw_roofline(&text, report, NULL);
  json_object_set_new(views, "roofline", taken(&text));
  draw_plan(&text, &report->unfused, false);
  json_object_set_new(views, "trafficBefore", taken(&text));
  draw_plan(&text, &report->fused, true);
  json_object_set_new(views, "trafficAfter", taken(&text));
  path.count ? render_sweep_svg(&text, path) : render_svg(&text, report);
  json_object_set_new(views, "rooflineFile", taken(&text));
  render_traffic_svg(&text, report);
  json_object_set_new(views, "trafficFile", taken(&text));
  return views;
}
