// A sweep as curves of time against the swept value, before and after fusion.
#include <math.h>
#include <stdlib.h>

#include "runtime/report/svg.h"
#include "runtime/report/words.h"

static const Box PLOT = {72, 34, 470, 290};

static double seconds_of(const Report *report, Marker marker) {
  return plan_seconds(marked_plan(report, marker), marker.measured);
}

// Positive numbers lie on a logarithmic axis. Anything else, such as dtypes, is evenly spaced.
static double *positions(Arena *arena, Sweep sweep) {
  double *at = NEW_ARRAY(arena, double, sweep.count), least = INFINITY, most = -INFINITY;
  bool numbers = true;
  for (int i = 0; i < sweep.count; i++) {
    char *end;
    at[i] = log(strtod(ARRAY_LAST(sweep.items[i]->defines).value, &end));
    numbers &= !*end && isfinite(at[i]);
    least = fmin(least, at[i]);
    most = fmax(most, at[i]);
  }
  for (int i = 0; i < sweep.count; i++) {
    double share =
        numbers && most > least ? (at[i] - least) / (most - least) : (i + 0.5) / sweep.count;
    at[i] = PLOT.left + 20 + share * (PLOT.right - PLOT.left - 40);
  }
  return at;
}

static void draw_series(Canvas *canvas, Sweep sweep, const double *xs, LogAxis up, Marker marker) {
  Arena *arena = canvas->arena;
  const char *class = arena_format(arena, "curve %s", marker_class(arena, marker));
  for (int i = sweep.count - 1; i >= 0; i--) {
    double seconds = seconds_of(sweep.items[i], marker);
    if (seconds == 0) continue;
    Point at = {xs[i], axis_position(up, seconds)};
    double earlier = i ? seconds_of(sweep.items[i - 1], marker) : 0;
    if (earlier > 0) canvas_line(canvas, (Point){xs[i - 1], axis_position(up, earlier)}, at, class);
    canvas_marker(canvas, at, marker,
                  arena_format(arena, "%s: %s %s", ARRAY_LAST(sweep.items[i]->defines).value,
                               show_seconds(arena, seconds),
                               marker.measured ? "measured" : "predicted"));
  }
}

void draw_sweep(Text *out, Sweep sweep) {
  Arena *arena = out->arena;
  bool timed = report_is_timed(sweep.items[0]);
  const char *name = ARRAY_LAST(sweep.items[0]->defines).name;
  double least = 1, most = 0;
  ARRAY_EACH (report, sweep)
    for (int i = 0; i < MARKER_KINDS; i++) {
      double seconds = seconds_of(*report, marker_kind(i));
      if (seconds > 0) least = fmin(least, seconds);
      most = fmax(most, seconds);
    }
  LogAxis up = axis_spanning(least / 1.5, 1.5 * fmax(least, most), PLOT.bottom, PLOT.top);
  const double *xs = positions(arena, sweep);

  Canvas canvas =
      canvas_open(out, 480, timed ? 403 : 383, arena_format(arena, "Time against %s", name), NULL);
  canvas_label(&canvas, (Point){10, PLOT.top - 22}, ALIGN_LEFT, "plain", "time for one run");
  canvas_label(&canvas, (Point){(PLOT.left + PLOT.right) / 2, PLOT.bottom + 55}, ALIGN_CENTRE,
               "plain", clipped(arena, name, 40));
  canvas_y_grid(&canvas, PLOT, up, show_seconds);
  // The last values are the longest, so they choose first. One with no room takes a second row.
  for (int i = sweep.count - 1; i >= 0; i--) {
    canvas_line(&canvas, (Point){xs[i], PLOT.top}, (Point){xs[i], PLOT.bottom}, "grid");
    const char *value = arena_format(arena, " %s", ARRAY_LAST(sweep.items[i]->defines).value);
    for (int row = 1; row <= 2; row++) {
      Point at = {xs[i], PLOT.bottom + 18 * row}, corner = {PLOT.right + 10, at.y};
      if (canvas_label(&canvas, at, ALIGN_CENTRE, "quiet", value) ||
          (i == sweep.count - 1 && canvas_label(&canvas, corner, ALIGN_RIGHT, "quiet", value)))
        break;
    }
  }
  canvas_legend(&canvas, (Point){24, PLOT.bottom + 79}, timed);
  for (int i = 0; i < MARKER_KINDS; i++) draw_series(&canvas, sweep, xs, up, marker_kind(i));
  canvas_close(&canvas);
}
