// The roofline. A kernel stands at its FLOPs per byte and its FLOPs per second, and cannot rise
// above the slope that memory allows or the roof that arithmetic does. Fusion keeps the FLOPs and
// drops bytes, so it moves kernels to the right, and up the slope.
#include <math.h>
#include <stdlib.h>

#include "runtime/report/chart.h"
#include "runtime/report/words.h"

enum { MOST_LABELS = 16, LABEL_COLUMNS = 22, LABEL_REACH = 70 };

typedef struct {
  Chart chart;
  const Report *report;
  Map drawn; // A thousand kernels may stand on one spot.
} Roofline;

static Work work_of(const KernelReport *kernel, bool measured) {
  return (Work){kernel->launch->cost.flops, kernel->bytes,
                measured ? kernel->measured.seconds : kernel->predicted.seconds};
}

static bool is_new(Roofline *roofline, const char *what, Point a, Point b) {
  Arena *arena = roofline->chart.canvas.arena;
  Text key = {.arena = arena};
  text_format(&key, "%.0f %.0f %.0f %.0f %s", a.x / 2, a.y / 2, b.x / 2, b.y / 2, what);
  void **slot = map_slot(arena, &roofline->drawn, key.data, key.length);
  return !*slot && (*slot = roofline);
}

// From each unfused kernel to the fused one that took over its operator.
static void draw_arrows(Roofline *roofline, bool measured) {
  const Report *report = roofline->report;
  Chart *chart = &roofline->chart;
  Map successors = {0};
  ARRAY_EACH (kernel, report->fused.kernels)
    ARRAY_EACH (origin, kernel->launch->operators) {
      void **slot = map_slot(chart->canvas.arena, &successors, &(*origin)->id, sizeof(int));
      if (!*slot) *slot = kernel;
    }
  ARRAY_EACH (before, report->unfused.kernels) {
    if (before->launch->operators.count == 0 || !work_has_a_place(work_of(before, measured)))
      continue;
    const KernelReport *after =
        map_get(&successors, &ARRAY_LAST(before->launch->operators)->id, sizeof(int));
    if (!after || !work_has_a_place(work_of(after, measured))) continue;
    Point from = chart_place(chart, work_of(before, measured)),
          to = chart_place(chart, work_of(after, measured));
    if (hypot(to.x - from.x, to.y - from.y) > 24 && is_new(roofline, "", from, to))
      canvas_bowed_arrow(&chart->canvas, from, to, "move");
  }
}

static void draw_kernels(Roofline *roofline, Marker marker) {
  Arena *arena = roofline->chart.canvas.arena;
  ARRAY_EACH (kernel, marked_plan(roofline->report, marker)->kernels) {
    Work work = work_of(kernel, marker.measured);
    if (!work_has_a_place(work)) continue;
    Point at = chart_place(&roofline->chart, work);
    if (is_new(roofline, marker_class(arena, marker), at, at))
      chart_mark(&roofline->chart, work, marker, show_operators(arena, kernel->launch, 60));
  }
}

static int slowest_first(const void *a, const void *b) {
  const KernelReport *one = *(const KernelReport *const *)a,
                     *other = *(const KernelReport *const *)b;
  double first = one->predicted.seconds, second = other->predicted.seconds;
  return first != second ? (first < second) - (first > second) : (one > other) - (one < other);
}

typedef ARRAY(const KernelReport *) Kernels;

static Kernels by_time(Arena *arena, const PlanReport *plan) {
  Kernels kernels = {0};
  ARRAY_EACH (kernel, plan->kernels) ARRAY_PUSH(arena, kernels, kernel);
  if (kernels.count)
    qsort(kernels.items, (size_t)kernels.count, sizeof *kernels.items, slowest_first);
  return kernels;
}

// There may not be room for all, so the plans take turns, each with its slowest kernels first.
static void label_kernels(Roofline *roofline, bool measured) {
  Canvas *canvas = &roofline->chart.canvas;
  Kernels plans[] = {by_time(canvas->arena, &roofline->report->fused),
                     by_time(canvas->arena, &roofline->report->unfused)};
  for (int turn = 0, labels = 0; turn < 8 * MOST_LABELS && labels < MOST_LABELS; turn++) {
    if (turn / 2 >= plans[turn % 2].count) continue;
    const KernelReport *kernel = plans[turn % 2].items[turn / 2];
    if (!work_has_a_place(work_of(kernel, measured))) continue;
    Point at = chart_place(&roofline->chart, work_of(kernel, measured));
    const char *name = show_operators(canvas->arena, kernel->launch, LABEL_COLUMNS);
    // Kernels of one name that stand close together share a label.
    Point roughly = {at.x / 16, at.y / 16};
    if (is_new(roofline, name, roughly, (Point){0}))
      labels += canvas_label_near(canvas, at, LABEL_REACH, turn % 2 ? "before" : "after", name);
  }
}

void draw_roofline(Text *out, const Report *report, const char *style) {
  Arena *arena = out->arena;
  bool timed = report_is_timed(report);
  Works works = {0};
  for (int i = 0; i < MARKER_KINDS; i++)
    ARRAY_EACH (kernel, marked_plan(report, marker_kind(i))->kernels)
      ARRAY_PUSH(arena, works, work_of(kernel, marker_kind(i).measured));
  Roofline roofline = {chart_open(out, (Sweep){&report, 1, 1}, works,
                                  show_program(arena, report, report->defines.count), style),
                       .report = report};
  draw_arrows(&roofline, timed);
  for (int i = 0; i < MARKER_KINDS; i++) draw_kernels(&roofline, marker_kind(i));
  chart_mark_overlay(&roofline.chart, report);
  chart_label_ceilings(&roofline.chart);
  label_kernels(&roofline, timed);
  canvas_close(&roofline.chart.canvas);
}

void render_svg(Text *out, const Report *report) { draw_roofline(out, report, picture_css); }
