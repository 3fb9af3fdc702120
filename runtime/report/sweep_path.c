// A sweep on the roofline. Each value gives a point for the whole of each plan, and a line joins
// them in order.
#include <math.h>

#include "runtime/report/chart.h"
#include "runtime/report/words.h"

enum { LABEL_REACH = 56, LEAST_LABEL_GAP = 12 };

static Work work_of(const Report *report, Marker marker) {
  const PlanReport *plan = marked_plan(report, marker);
  return (Work){plan->flops, plan->bytes, plan_seconds(plan, marker.measured)};
}

static const char *value_of(Arena *arena, const Report *report) {
  return valid_text(arena, ARRAY_LAST(report->defines).value);
}

static const char *setting_of(Arena *arena, const Report *report) {
  return arena_format(arena, "%s=%s", ARRAY_LAST(report->defines).name, value_of(arena, report));
}

static void draw_line(Chart *chart, Sweep sweep, Marker marker) {
  Arena *arena = chart->canvas.arena;
  for (int i = 1; i < sweep.count; i++) {
    Work from = work_of(sweep.items[i - 1], marker), to = work_of(sweep.items[i], marker);
    if (work_has_a_place(from) && work_has_a_place(to))
      canvas_stroke(&chart->canvas, chart_place(chart, from), chart_place(chart, to),
                    arena_format(arena, "curve %s", marker_class(arena, marker)));
  }
}

typedef ARRAY(Point) Points;

static bool are_apart(Point a, Point b) { return hypot(a.x - b.x, a.y - b.y) > LEAST_LABEL_GAP; }

static bool stays_at(const Chart *chart, Sweep sweep, Marker marker, Point at) {
  ARRAY_EACH (report, sweep) {
    Work work = work_of(*report, marker);
    if (!work_has_a_place(work) || are_apart(at, chart_place(chart, work))) return false;
  }
  return sweep.count > 1;
}

// The ends of the path come first, and say what is swept. Points that coincide get one label.
static void label_path(Chart *chart, Sweep sweep, Marker marker, Points *labelled) {
  Arena *arena = chart->canvas.arena;
  for (int turn = 0; turn < sweep.count; turn++) {
    const Report *report = sweep.items[turn == 0 ? 0 : turn == 1 ? sweep.count - 1 : turn - 1];
    if (!work_has_a_place(work_of(report, marker))) continue;
    Point at = chart_place(chart, work_of(report, marker));
    bool is_apart = true;
    ARRAY_EACH (other, *labelled) is_apart &= are_apart(*other, at);
    const char *text = turn < 2 ? setting_of(arena, report) : value_of(arena, report);
    if (stays_at(chart, sweep, marker, at))
      text = arena_format(arena, "any %s", ARRAY_LAST(report->defines).name);
    if (is_apart && canvas_label_near(&chart->canvas, at, turn < 2 ? 2 * LABEL_REACH : LABEL_REACH,
                                      marker.fused ? "after" : "before", clipped(arena, text, 22)))
      ARRAY_PUSH(arena, *labelled, at);
  }
}

void draw_sweep_path(Text *out, Sweep sweep, const char *style) {
  Arena *arena = out->arena;
  const Report *first = sweep.items[0];
  Works works = {0};
  for (int i = 0; i < MARKER_KINDS; i++)
    ARRAY_EACH (report, sweep) ARRAY_PUSH(arena, works, work_of(*report, marker_kind(i)));
  Chart chart = chart_open(out, sweep, works,
                           arena_format(arena, "%s, for each %s",
                                        show_program(arena, first, first->defines.count - 1),
                                        ARRAY_LAST(first->defines).name),
                           style);
  for (int i = 0; i < MARKER_KINDS; i++) draw_line(&chart, sweep, marker_kind(i));
  for (int i = 0; i < MARKER_KINDS; i++)
    ARRAY_EACH (report, sweep)
      if (work_has_a_place(work_of(*report, marker_kind(i))))
        chart_mark(&chart, work_of(*report, marker_kind(i)), marker_kind(i),
                   setting_of(arena, *report));
  chart_mark_overlay(&chart, first);
  chart_label_ceilings(&chart);
  Points labelled = {0};
  label_path(&chart, sweep, (Marker){true, report_is_timed(first)}, &labelled);
  label_path(&chart, sweep, (Marker){false, report_is_timed(first)}, &labelled);
  canvas_close(&chart.canvas);
}

void render_sweep_svg(Text *out, Sweep sweep) { draw_sweep_path(out, sweep, picture_css); }
