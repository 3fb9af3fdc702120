// The report as one page. It has no script and fetches nothing, and its policy forbids both.
#include <math.h>

#include "runtime/report/svg.h"
#include "runtime/report/values.h"
#include "runtime/report/words.h"

extern const char page_css[];

enum { MOST_ROWS = 60, MOST_LINES = 2000, MOST_CODE_CHARACTERS = 200000 };

static void put_element(Text *out, const char *tag, const char *text) {
  text_line(out, "<%s>%s</%s>", tag, escaped(out->arena, text), tag);
}

// Cells end at the first NULL.
static void put_cells(Text *out, const char *tag, const char *const *cells) {
  text_put(out, "<tr>");
  for (; *cells; cells++) text_format(out, "<%s>%s</%s>", tag, escaped(out->arena, *cells), tag);
}

#define OPEN_TABLE(out, ...)                                                                       \
  (text_put(out, "<div class=\"scroll\"><table>"),                                                 \
   put_cells(out, "th", (const char *[]){__VA_ARGS__, NULL}))
#define ROW(out, ...)                                                                              \
  (text_put(out, "\n"), put_cells(out, "td", (const char *[]){__VA_ARGS__, NULL}))

static void close_table(Text *out) { text_line(out, "</table></div>"); }

static const char *gain(Arena *arena, double before, double after) {
  return arena_format(arena, "%sx", show_number(arena, speed_up(before, after)));
}

static void put_compared(Text *out, const char *label, const char *(*show)(Arena *, double),
                         double before, double after) {
  ROW(out, label, show(out->arena, before), show(out->arena, after),
      gain(out->arena, before, after));
}

static const char *show_whole(Arena *arena, double value) {
  return arena_format(arena, "%.0f", value);
}

static void put_summary(Text *out, const Report *report) {
  const PlanReport *before = &report->unfused, *after = &report->fused;
  text_line(out, "<p class=\"verdict\">%s</p>",
            escaped(out->arena, report_verdict(out->arena, report)));
  OPEN_TABLE(out, "", "before", "after", "gain");
  put_compared(out, "kernels", show_whole, before->kernels.count, after->kernels.count);
  put_compared(out, "bytes moved", show_bytes, before->bytes, after->bytes);
  put_compared(out, "predicted time", show_seconds, before->predicted_seconds,
               after->predicted_seconds);
  if (report_is_timed(report))
    put_compared(out, "measured time", show_seconds, before->measured.whole.seconds,
                 after->measured.whole.seconds);
  close_table(out);
  if (report->comparisons.count)
    put_element(out, "p",
                report_passed(report) ? "Both plans match the float64 reference."
                                      : "The check against the float64 reference FAILED.");
}

static void put_roofline(Text *out, const Report *report) {
  put_element(out, "h2", "Roofline");
  put_element(out, "p",
              arena_format(out->arena,
                           "The ceilings: %s. Left of the ridge, memory is the limit, or a dashed "
                           "cache that holds the data. Each arrow "
                           "leads from an operator's own "
                           "kernel to the one it was fused into. Hollow points are predicted%s. A "
                           "kernel with no FLOPs has no point.",
                           show_ceilings(out->arena, &report->target),
                           report_is_timed(report) ? ", and solid ones are measured"
                                                   : "; nothing here was measured"));
  draw_roofline(out, report, NULL);
}

static void put_graphs(Text *out, const Report *report) {
  put_element(out, "h2", "Kernels and memory traffic");
  put_element(
      out, "p",
      "A box is a kernel, and an arrow is a trip through memory. Grey arrows are inputs and "
      "outputs, which any plan must move. Red ones are intermediates, which fusion can remove.");
  text_line(out, "<div class=\"pair\">");
  for (int fused = 0; fused < 2; fused++) {
    const PlanReport *plan = fused ? &report->fused : &report->unfused;
    text_line(out, "<section>");
    put_element(out, "h3", plan_title(out->arena, plan, fused));
    draw_plan(out, plan, fused);
    text_line(out, "</section>");
  }
  text_line(out, "</div>");
}

static void put_bar(Text *out, const char *text, double share, bool fused, bool predicted) {
  text_format(out,
              "<td class=\"meter\">%s<div class=\"bar %s%s\" style=\"width:%.1f%%\"></div></td>",
              text, fused ? "after" : "before", predicted ? " predicted" : "", 100 * share);
}

// The bars of both plans share their scales.
static void put_kernel_table(Text *out, const Report *report, bool fused) {
  Arena *arena = out->arena;
  const PlanReport *plan = fused ? &report->fused : &report->unfused;
  bool timed = report_is_timed(report);
  double most_bytes = 1, longest = 1e-12;
  for (int side = 0; side < 2; side++)
    ARRAY_EACH (kernel, (side ? &report->fused : &report->unfused)->kernels) {
      most_bytes = fmax(most_bytes, kernel->bytes);
      longest = fmax(longest, fmax(kernel->predicted.seconds, kernel->measured.seconds));
    }
  put_element(out, "h3", plan_title(arena, plan, fused));
  OPEN_TABLE(out, "kernel", "bound", "bytes", "predicted", timed ? "measured" : NULL);
  for (int i = 0; i < plan->kernels.count && i < MOST_ROWS; i++) {
    const KernelReport *kernel = &plan->kernels.items[i];
    double predicted = kernel->predicted.seconds, measured = kernel->measured.seconds;
    ROW(out, arena_format(arena, "%d. %s", i + 1, show_operators(arena, kernel->launch, 48)),
        bound_name(kernel->predicted.bound));
    put_bar(out, show_bytes(arena, kernel->bytes), kernel->bytes / most_bytes, fused, false);
    put_bar(out, show_seconds(arena, predicted), predicted / longest, fused, true);
    if (timed) put_bar(out, show_seconds(arena, measured), measured / longest, fused, false);
  }
  if (plan->kernels.count > MOST_ROWS)
    ROW(out, arena_format(arena, "and %d more", plan->kernels.count - MOST_ROWS));
  close_table(out);
}

static void put_explanation(Text *out, const Report *report) {
  Arena *arena = out->arena;
  Crossings crossings = plan_crossings(arena, report->fused.plan);
  if (crossings.count) put_element(out, "h2", "Why each boundary is there");
  for (int i = 0; i < crossings.count && i < MOST_ROWS; i++) {
    const Crossing *crossing = &crossings.items[i];
    text_line(out, "<div><code>%s</code></div>", escaped(arena, show_crossing(arena, crossing)));
    if (i + 1 < MOST_ROWS && crossing->same_cause_follows) continue;
    put_element(out, "p", arena_format(arena, "Why: %s.", crossing->reason));
    if (crossing->advice) put_element(out, "p", arena_format(arena, "Try: %s.", crossing->advice));
  }
  put_element(out, "h2", "What would help next");
  ARRAY_EACH (suggestion, report->suggestions)
    put_element(out, "p",
                suggestion->gain > 1
                    ? arena_format(arena, "%s (a predicted gain of %s).", suggestion->change,
                                   gain(arena, suggestion->gain, 1))
                    : arena_format(arena, "%s.", suggestion->change));
}

static void put_code(Text *out, const char *title, const char *code) {
  put_element(out, "h3", title);
  text_line(out, "<pre class=\"tall\">%s</pre>",
            escaped(out->arena, clipped(out->arena, code, MOST_CODE_CHARACTERS)));
}

static void put_sources(Text *out, const Report *report) {
  Arena *arena = out->arena;
  const Source *source = report->fused.plan->graph->source;
  const Lines *kernels = kernels_by_line(arena, report->fused.plan);
  put_element(out, "h2", "Source and emitted code");
  text_put(out, "<div class=\"pair\"><section><h3>The program, with each line's kernels</h3><pre "
                "class=\"tall\">");
  for (int line = 1; line <= source_lines(source) && line <= MOST_LINES; line++)
    text_line(out, "<span class=\"gutter\">%3d <b>%s</b></span> %s", line,
              padded(arena, show_lines(arena, kernels[line]), 5),
              escaped(arena, clipped(arena, line_text(arena, source, line), 1000)));
  text_line(out, "%s</pre></section><section>", source_lines(source) > MOST_LINES ? ".." : "");
  put_code(out, arena_format(arena, "CUDA for %s", report->cuda_target->name), report->cuda_code);
  if (report->c_code) put_code(out, "C for this CPU", report->c_code);
  text_line(out, "</section></div>");
}

static void put_elsewhere(Text *out, const Report *report) {
  Arena *arena = out->arena;
  put_element(out, "h2", "On each known GPU");
  put_element(out, "p",
              report->elsewhere_is_replanned
                  ? "Planned for each model, and predicted from its peak figures."
                  : arena_format(arena,
                                 "Planned only for %s, since the program is so large, and "
                                 "predicted from each model's peak figures.",
                                 report->cuda_target->name));
  OPEN_TABLE(out, "GPU", "bandwidth", "FP32 ridge", "kernels", "before", "after", "gain", "bound");
  ARRAY_EACH (row, report->elsewhere)
    ROW(out, row->target->name, show_amount(arena, row->target->bytes_per_second, "B/s"),
        show_number(arena, row->target->f32_flops_per_second / row->target->bytes_per_second),
        show_whole(arena, row->kernels), show_seconds(arena, row->unfused_seconds),
        show_seconds(arena, row->fused_seconds),
        gain(arena, row->unfused_seconds, row->fused_seconds), bound_name(row->bound));
  close_table(out);
}

static void put_sweep(Text *out, Sweep sweep) {
  Setting last = ARRAY_LAST(ARRAY_LAST(sweep)->defines);
  Text table = {.arena = out->arena};
  render_sweep_table(&table, sweep);
  put_element(out, "h2", arena_format(out->arena, "Time against %s", last.name));
  draw_sweep(out, sweep);
  put_element(out, "pre", text_string(&table));
  put_element(out, "h2", "Its path on the roofline");
  draw_sweep_path(out, sweep, NULL);
  put_element(out, "h2", arena_format(out->arena, "In detail, at %s=%s", last.name, last.value));
}

void render_html(Text *out, const Report *report, Sweep sweep) {
  Arena *arena = out->arena;
  const char *program = show_program(arena, report, report->defines.count - (sweep.count > 0));
  text_put(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" "
                "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
                "<link rel=\"icon\" href=\"data:,\">\n");
  put_element(out, "title", arena_format(arena, "fusec: %s", program));
  text_line(out, "<style>\n%s%s</style>\n<main>", picture_css, page_css);
  put_element(out, "h1", program);
  text_line(out, "<p class=\"quiet\">On %s</p>", escaped(arena, show_device(arena, report)));
  if (sweep.count) put_sweep(out, sweep);
  put_summary(out, report);
  put_roofline(out, report);
  put_graphs(out, report);
  put_element(out, "h2", "Bytes and time for each kernel");
  put_kernel_table(out, report, false);
  put_kernel_table(out, report, true);
  put_explanation(out, report);
  put_sources(out, report);
  put_elsewhere(out, report);
  text_line(out, "</main>\n</html>");
}
