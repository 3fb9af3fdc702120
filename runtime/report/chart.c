#include "runtime/report/chart.h"

#include <math.h>

#include "runtime/report/words.h"

static const Box PLOT = {52, 70, 470, 394};
// The ridge's label and the regions' lie in a strip at the bottom, below every point.
enum { STRIP = 38, ANY_DISTANCE = 300 };
static const char ROOF_LABEL[] = "plain haloed";

static Point place(const Chart *chart, double flops_per_byte, double flops_per_second) {
  return (Point){axis_position(chart->across, flops_per_byte),
                 axis_position(chart->up, flops_per_second)};
}

Point chart_place(const Chart *chart, Work work) {
  return place(chart, work.flops / work.bytes, work.flops / work.seconds);
}

void chart_mark(Chart *chart, Work work, Marker marker, const char *name) {
  Arena *arena = chart->canvas.arena;
  canvas_marker(&chart->canvas, chart_place(chart, work), marker,
                arena_format(arena, "%s: %s FLOP/byte, %s %s", name,
                             show_number(arena, work.flops / work.bytes),
                             show_amount(arena, work.flops / work.seconds, "FLOP/s"),
                             marker.measured ? "measured" : "predicted"));
}

static Work work_of(const Measurement *measurement) {
  return (Work){measurement->flops, measurement->bytes, measurement->seconds};
}

void chart_mark_overlay(Chart *chart, const Report *report) {
  ARRAY_EACH (each, report->overlay)
    if (work_has_a_place(work_of(each)))
      chart_mark(chart, work_of(each), (Marker){each->fused, true}, each->name);
}

// Ceilings of one height share a line and a label.
static void add_ceiling(Arena *arena, Ceilings *ceilings, const char *name, double rate) {
  ARRAY_EACH (ceiling, *ceilings) {
    if (ceiling->rate != rate) continue;
    if (ceiling->name != name) ceiling->name = arena_format(arena, "%s, %s", ceiling->name, name);
    return;
  }
  if (rate > 0) ARRAY_PUSH(arena, *ceilings, {name, rate});
}

// All of a card's ceilings would crowd the chart, so each is drawn only if the program meets it.
static void choose_ceilings(Chart *chart, Sweep reports) {
  Arena *arena = chart->canvas.arena;
  const Target *target = &reports.items[0]->target;
  bool units[UNIT_TF32 + 1] = {0}, dtypes[DTYPE_COUNT] = {0};
  add_ceiling(arena, &chart->slopes, "memory", target->bytes_per_second);
  for (int i = 0; i < 2 * reports.count; i++) {
    const Plan *plan = marked_plan(reports.items[i / 2], (Marker){.fused = i % 2})->plan;
    ARRAY_EACH (input, plan->graph->inputs) dtypes[input->node->dtype] = true;
    ARRAY_EACH (launch, plan->launches) units[launch->cost.unit] = true;
    if (plan->launches.count == 0) continue;
    CacheLevel cache = cache_holding(target, plan->launches.items[0].cost.footprint);
    if (cache.bytes_per_second > target->bytes_per_second)
      add_ceiling(arena, &chart->slopes, cache.name, cache.bytes_per_second);
  }
  Ceilings *roofs = &chart->roofs;
  if (dtypes[DTYPE_I8] || dtypes[DTYPE_U8])
    add_ceiling(arena, roofs, "INT8", target->int8_ops_per_second);
  if (dtypes[DTYPE_F8E4M3] || dtypes[DTYPE_F8E5M2])
    add_ceiling(arena, roofs, "FP8", target->fp8_flops_per_second);
  if (units[UNIT_TENSOR] && target->tensor_flops_per_second != target->f32_flops_per_second)
    add_ceiling(arena, roofs, "tensor", target->tensor_flops_per_second);
  if (units[UNIT_TF32]) add_ceiling(arena, roofs, "TF32", target->tf32_flops_per_second);
  add_ceiling(arena, roofs, "FP32", target->f32_flops_per_second);
  if (units[UNIT_F64]) add_ceiling(arena, roofs, "FP64", target->f64_flops_per_second);
  chart->ridge = plan_ceiling(&ARRAY_LAST(reports)->fused, target) / target->bytes_per_second;
}

static double highest_of(Ceilings ceilings) {
  double highest = 0;
  ARRAY_EACH (ceiling, ceilings) highest = fmax(highest, ceiling->rate);
  return highest;
}

static void choose_axes(Chart *chart, Works works) {
  double bandwidth = chart->slopes.items[0].rate, highest = highest_of(chart->roofs);
  double left = INFINITY, right = 6 * highest / bandwidth;
  ARRAY_EACH (roof, chart->roofs) left = fmin(left, roof->rate / highest_of(chart->slopes) / 30);
  double lowest = left * bandwidth;
  ARRAY_EACH (work, works) {
    if (!work_has_a_place(*work)) continue;
    left = fmin(left, work->flops / work->bytes / 2);
    right = fmax(right, work->flops / work->bytes * 2);
    lowest = fmin(lowest, work->flops / work->seconds / 2);
    highest = fmax(highest, work->flops / work->seconds);
  }
  // Each region takes enough of the width for its name.
  const double least_ratio = 0.42;
  right = fmax(right, chart->ridge * pow(chart->ridge / left, least_ratio));
  left = fmin(left, chart->ridge / pow(right / chart->ridge, least_ratio));
  chart->across = axis_spanning(left, right, PLOT.left, PLOT.right);
  highest *= fmax(2.5, pow(highest / lowest, 0.11));
  chart->up = axis_spanning(lowest, highest, PLOT.bottom - STRIP, PLOT.top);
}

// Where a slope enters the chart.
static Point foot_of(const Chart *chart, double bandwidth) {
  double foot = fmax(pow(10, chart->across.low), pow(10, chart->up.low) / bandwidth);
  return place(chart, foot, foot * bandwidth);
}

static Point meeting(const Chart *chart, double bandwidth, double flops_per_second) {
  return place(chart, flops_per_second / bandwidth, flops_per_second);
}

static void draw_ceilings(Chart *chart) {
  Canvas *canvas = &chart->canvas;
  double memory = chart->slopes.items[0].rate, fastest = highest_of(chart->slopes);
  ARRAY_EACH (slope, chart->slopes)
    canvas_stroke(canvas, foot_of(chart, slope->rate),
                  meeting(chart, slope->rate, highest_of(chart->roofs)),
                  slope->rate == memory ? "roof" : "cache");
  ARRAY_EACH (roof, chart->roofs) {
    Point ridge = meeting(chart, memory, roof->rate);
    canvas_stroke(canvas, ridge, (Point){PLOT.right, ridge.y}, "roof");
    if (fastest > memory)
      canvas_stroke(canvas, meeting(chart, fastest, roof->rate), ridge, "cache");
  }
}

static Point ridge_of(const Chart *chart) {
  return place(chart, chart->ridge, chart->ridge * chart->slopes.items[0].rate);
}

static void shade_compute_bound(Chart *chart) {
  Point ridge = ridge_of(chart);
  text_line(chart->canvas.out,
            "<rect class=\"region\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
            ridge.x, ridge.y, PLOT.right - ridge.x, PLOT.bottom - ridge.y);
}

static void draw_ridge(Chart *chart) {
  Canvas *canvas = &chart->canvas;
  Point ridge = ridge_of(chart);
  canvas_line(canvas, ridge, (Point){ridge.x, PLOT.bottom}, "ridge");
  canvas_label(canvas, (Point){ridge.x + 6, PLOT.bottom - 9}, ALIGN_LEFT, "plain",
               arena_format(canvas->arena, "ridge %s", show_number(canvas->arena, chart->ridge)));
  canvas_label(canvas, (Point){ridge.x - 6, PLOT.bottom - 27}, ALIGN_RIGHT, "quiet",
               "memory-bound");
  canvas_label(canvas, (Point){ridge.x + 6, PLOT.bottom - 27}, ALIGN_LEFT, "quiet",
               "compute-bound");
}

// Whether a label at this height would be nearly as close to another roof.
static bool is_near_another(const Chart *chart, const Ceiling *roof, double y) {
  ARRAY_EACH (other, chart->roofs)
    if (other != roof && fabs(axis_position(chart->up, other->rate) - y) < 20) return true;
  return false;
}

// On its line if there is room, and otherwise at the end of a leader from where it starts.
static void label_roof(Chart *chart, const Ceiling *roof) {
  static const int lifts[] = {10, 16, -10};
  Canvas *canvas = &chart->canvas;
  const char *text = arena_format(canvas->arena, "%s %s", roof->name,
                                  show_amount(canvas->arena, roof->rate, "FLOP/s"));
  Point start = meeting(chart, highest_of(chart->slopes), roof->rate);
  for (int i = 0; i < COUNT_OF(lifts); i++) {
    Point at = {PLOT.right - 2, start.y - lifts[i]};
    if (!is_near_another(chart, roof, at.y) &&
        canvas_label(canvas, at, ALIGN_RIGHT, ROOF_LABEL, text))
      return;
  }
  for (int drop = 0; drop < ANY_DISTANCE; drop += 6)
    for (int gap = 18; gap < 90; gap += 14) {
      Point end = {start.x - gap, start.y + drop * (drop % 12 ? 0.5 : -0.5)};
      if (!canvas_label(canvas, (Point){end.x - 3, end.y}, ALIGN_RIGHT, ROOF_LABEL, text)) continue;
      canvas_stroke(canvas, start, end, "leader");
      return;
    }
  canvas_label_near(canvas, (Point){PLOT.right - 12, start.y}, ANY_DISTANCE, ROOF_LABEL, text);
}

static void label_slope(Chart *chart, const Ceiling *slope) {
  Canvas *canvas = &chart->canvas;
  const char *text = arena_format(canvas->arena, "%s %s", slope->name,
                                  show_amount(canvas->arena, slope->rate, "B/s"));
  Point foot = foot_of(chart, slope->rate),
        top = meeting(chart, slope->rate, highest_of(chart->roofs));
  // A label above the steepest slope, or below the memory's, lies beside no other.
  bool is_first = slope == chart->slopes.items, is_last = slope->rate == highest_of(chart->slopes);
  const char *class = is_first ? "plain" : "quiet";
  for (int side = -1; side <= 1; side += 2)
    for (int tenths = 5; (side < 0 ? is_last : is_first) && tenths < 15; tenths++) {
      double share = (tenths % 10 + 0.5) / 10;
      Point at = {foot.x + share * (top.x - foot.x) + 10 * side,
                  foot.y + share * (top.y - foot.y) + 8 * side};
      if (canvas_label(canvas, at, side < 0 ? ALIGN_RIGHT : ALIGN_LEFT, class, text)) return;
    }
  canvas_label_near(canvas, (Point){(foot.x + top.x) / 2, (foot.y + top.y) / 2}, ANY_DISTANCE,
                    class, text);
}

void chart_label_ceilings(Chart *chart) {
  ARRAY_EACH (roof, chart->roofs) label_roof(chart, roof);
  // Only a roof's label may cross the ridge's line, as it has nowhere else to go.
  Point ridge = ridge_of(chart);
  ARRAY_PUSH(chart->canvas.arena, chart->canvas.strokes, {ridge, {ridge.x, PLOT.bottom}});
  ARRAY_EACH (slope, chart->slopes) label_slope(chart, slope);
}

static const char *plain_tick(Arena *arena, double value) {
  return arena_format(arena, "%g", value);
}

static const char *rate_tick(Arena *arena, double value) {
  int thousands = (int)fmin(5, fmax(0, floor(log10(value) / 3 + 0.01)));
  return arena_format(arena, "%g%.*s", value / pow(1000, thousands), thousands > 0,
                      &" kMGTP"[thousands]);
}

Chart chart_open(Text *out, Sweep reports, Works works, const char *program, const char *style) {
  Arena *arena = out->arena;
  bool timed = report_is_timed(reports.items[0]) || reports.items[0]->overlay.count;
  ARRAY_EACH (each, reports.items[0]->overlay) ARRAY_PUSH(arena, works, work_of(each));
  Chart chart = {.canvas = canvas_open(out, 480, PLOT.bottom + (timed ? 95 : 75),
                                       arena_format(arena, "The roofline of %s", program), style)};
  Canvas *canvas = &chart.canvas;
  choose_ceilings(&chart, reports);
  choose_axes(&chart, works);
  canvas_label(canvas, (Point){10, 14}, ALIGN_LEFT, "strong", clipped(arena, program, 57));
  canvas_label(canvas, (Point){10, 32}, ALIGN_LEFT, "quiet",
               clipped(arena, show_device(arena, reports.items[0]), 57));
  canvas_label(canvas, (Point){10, PLOT.top - 19}, ALIGN_LEFT, "plain", "FLOP/s");
  canvas_label(canvas, (Point){(PLOT.left + PLOT.right) / 2, PLOT.bottom + 37}, ALIGN_CENTRE,
               "plain", "arithmetic intensity, FLOP/byte");
  shade_compute_bound(&chart);
  canvas_x_grid(canvas, PLOT, chart.across, plain_tick);
  canvas_y_grid(canvas, PLOT, chart.up, rate_tick);
  canvas_legend(canvas, (Point){24, PLOT.bottom + 61}, timed);
  canvas->page = PLOT;
  draw_ridge(&chart);
  draw_ceilings(&chart);
  return chart;
}
