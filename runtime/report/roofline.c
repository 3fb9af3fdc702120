// The roofline. A kernel stands at its FLOPs per byte and its FLOPs per second, and cannot rise
// above the slope that memory allows or the roof that arithmetic does. Fusion keeps the FLOPs and
// drops bytes, so it moves kernels to the right, and up the slope.
#include <math.h>

#include "runtime/report/svg.h"
#include "runtime/report/words.h"

static const Box PLOT = {52, 70, 470, 360};

typedef struct {
  const char *name;
  double rate;
} Roof;

typedef struct {
  Canvas canvas;
  const Report *report;
  LogAxis across, up;
  ARRAY(Roof) roofs;
  Map drawn; // A thousand kernels may stand on one spot.
} Chart;

// 0 for a kernel that has no place on logarithmic axes.
static double rate_of(const KernelReport *kernel, bool measured) {
  double seconds = measured ? kernel->measured.seconds : kernel->predicted.seconds;
  return kernel->bytes > 0 && seconds > 0 ? kernel->launch->cost.flops / seconds : 0;
}

static double intensity_of(const KernelReport *kernel) {
  return intensity(kernel->launch->cost.flops, kernel->bytes);
}

static Point place(const Chart *chart, double flops_per_byte, double flops_per_second) {
  return (Point){axis_position(chart->across, flops_per_byte),
                 axis_position(chart->up, flops_per_second)};
}

static Point place_kernel(const Chart *chart, const KernelReport *kernel, bool measured) {
  return place(chart, intensity_of(kernel), rate_of(kernel, measured));
}

static bool is_new(Chart *chart, int kind, Point a, Point b) {
  long key[] = {kind, lround(a.x / 2), lround(a.y / 2), lround(b.x / 2), lround(b.y / 2)};
  void **slot = map_slot(chart->canvas.arena, &chart->drawn, key, sizeof key);
  return !*slot && (*slot = chart);
}

static bool reads_either(const Plan *plan, DType one, DType other) {
  ARRAY_EACH (input, plan->graph->inputs)
    if (input->node->dtype == one || input->node->dtype == other) return true;
  return false;
}

// Roofs of one height share a line and a label.
static void add_roof(Chart *chart, const char *name, double rate) {
  ARRAY_EACH (roof, chart->roofs) {
    if (roof->rate != rate) continue;
    roof->name = arena_format(chart->canvas.arena, "%s, %s", roof->name, name);
    return;
  }
  if (rate > 0) ARRAY_PUSH(chart->canvas.arena, chart->roofs, {name, rate});
}

// All of a card's roofs would crowd the chart, so a type's is drawn only if the program has it.
static void choose_roofs(Chart *chart) {
  const Target *target = &chart->report->target;
  const Plan *plan = chart->report->fused.plan;
  bool doubles = false, tf32 = false;
  ARRAY_EACH (launch, plan->launches) {
    doubles |= launch->cost.unit == UNIT_F64;
    tf32 |= launch->matmul && matmul_unit(&plan->options, launch->matmul->dtype) == UNIT_TF32;
  }
  if (reads_either(plan, DTYPE_I8, DTYPE_U8)) add_roof(chart, "INT8", target->int8_ops_per_second);
  if (reads_either(plan, DTYPE_F8E4M3, DTYPE_F8E5M2))
    add_roof(chart, "FP8", target->fp8_flops_per_second);
  if (target->kind == TARGET_CUDA) add_roof(chart, "tensor", target->tensor_flops_per_second);
  if (tf32) add_roof(chart, "TF32", target->tf32_flops_per_second);
  add_roof(chart, "FP32", target->f32_flops_per_second);
  if (doubles) add_roof(chart, "FP64", target->f64_flops_per_second);
}

static void choose_axes(Chart *chart) {
  const Report *report = chart->report;
  double bandwidth = report->target.bytes_per_second, highest = 0;
  ARRAY_EACH (roof, chart->roofs) highest = fmax(highest, roof->rate);
  double left = report->target.f32_flops_per_second / bandwidth / 30,
         right = 6 * highest / bandwidth, lowest = left * bandwidth;
  for (int side = 0; side < 4; side++)
    ARRAY_EACH (kernel, (side & 1 ? &report->fused : &report->unfused)->kernels) {
      double rate = rate_of(kernel, side & 2);
      if (rate == 0) continue;
      left = fmin(left, intensity_of(kernel) / 2);
      right = fmax(right, intensity_of(kernel) * 2);
      lowest = fmin(lowest, rate / 3);
      highest = fmax(highest, rate);
    }
  chart->across = axis_spanning(left, right, PLOT.left, PLOT.right);
  chart->up = axis_spanning(lowest, 2.5 * highest, PLOT.bottom, PLOT.top);
}

static void draw_roofs(Chart *chart) {
  double bandwidth = chart->report->target.bytes_per_second;
  double foot = fmax(pow(10, chart->across.low), pow(10, chart->up.low) / bandwidth);
  ARRAY_EACH (roof, chart->roofs) {
    if (roof->rate / bandwidth < foot) continue;
    Point ridge = place(chart, roof->rate / bandwidth, roof->rate);
    canvas_line(&chart->canvas, place(chart, foot, foot * bandwidth), ridge, "roof");
    canvas_line(&chart->canvas, ridge, (Point){PLOT.right, ridge.y}, "roof");
  }
}

// Above the roof if there is room, and otherwise beside the slope, from the ridge down.
static void label_roof(Chart *chart, const char *name, double rate) {
  enum { LIFT = 11, MOST_STEPS = 16 };
  Canvas *canvas = &chart->canvas;
  double bandwidth = chart->report->target.bytes_per_second;
  const char *text =
      arena_format(canvas->arena, "%s %s", name, show_amount(canvas->arena, rate, "FLOP/s"));
  Point above = {PLOT.right - 2, axis_position(chart->up, rate) - LIFT};
  bool has_room = true;
  ARRAY_EACH (roof, chart->roofs)
    has_room &= roof->rate <= rate || axis_position(chart->up, roof->rate) < above.y - LIFT;
  if (has_room && canvas_label(canvas, above, ALIGN_RIGHT, "plain", text)) return;
  for (int step = 0; step < MOST_STEPS; step++) {
    double lower = rate / pow(1.2, step);
    Point on = place(chart, lower / bandwidth, lower);
    if (canvas_label(canvas, (Point){on.x - 12, on.y - 8}, ALIGN_RIGHT, "plain", text)) return;
  }
}

static void label_roofs(Chart *chart) {
  Canvas *canvas = &chart->canvas;
  double bandwidth = chart->report->target.bytes_per_second, lowest = INFINITY;
  ARRAY_EACH (roof, chart->roofs) {
    label_roof(chart, roof->name, roof->rate);
    lowest = fmin(lowest, roof->rate);
  }
  const char *name =
      arena_format(canvas->arena, "memory %s", show_amount(canvas->arena, bandwidth, "B/s"));
  // The corner above the slope is empty, as no kernel can be there.
  for (int step = 3; step >= 0; step--) {
    double rate = lowest / pow(2.5, step);
    Point on = place(chart, rate / bandwidth, rate);
    if (canvas_label(canvas, (Point){on.x - 10, on.y - 10}, ALIGN_RIGHT, "plain", name)) return;
  }
  canvas_label(canvas, (Point){PLOT.right - 4, PLOT.bottom - 12}, ALIGN_RIGHT, "plain",
               arena_format(canvas->arena, "slope: %s", name));
}

// From each unfused kernel to the fused one that took over its operator.
static void draw_arrows(Chart *chart, bool measured) {
  const Report *report = chart->report;
  Map successors = {0};
  ARRAY_EACH (kernel, report->fused.kernels)
    ARRAY_EACH (origin, kernel->launch->operators) {
      void **slot = map_slot(chart->canvas.arena, &successors, &(*origin)->id, sizeof(int));
      if (!*slot) *slot = kernel;
    }
  ARRAY_EACH (before, report->unfused.kernels) {
    if (before->launch->operators.count == 0 || rate_of(before, measured) == 0) continue;
    const KernelReport *after =
        map_get(&successors, &ARRAY_LAST(before->launch->operators)->id, sizeof(int));
    if (!after || rate_of(after, measured) == 0) continue;
    Point from = place_kernel(chart, before, measured), to = place_kernel(chart, after, measured);
    if (hypot(to.x - from.x, to.y - from.y) > 20 && is_new(chart, -1, from, to))
      canvas_bowed_arrow(&chart->canvas, from, to, "move");
  }
}

static void draw_kernels(Chart *chart, const PlanReport *plan, Marker marker) {
  Arena *arena = chart->canvas.arena;
  ARRAY_EACH (kernel, plan->kernels) {
    double rate = rate_of(kernel, marker.measured);
    if (rate == 0) continue;
    Point at = place_kernel(chart, kernel, marker.measured);
    if (is_new(chart, 2 * marker.fused + marker.measured, at, at))
      canvas_marker(
          &chart->canvas, at, marker,
          arena_format(arena, "%s: %s FLOP/byte, %s %s", show_operators(arena, kernel->launch, 60),
                       show_number(arena, intensity_of(kernel)), show_amount(arena, rate, "FLOP/s"),
                       marker.measured ? "measured" : "predicted"));
  }
}

static void label_kernels(Chart *chart, const PlanReport *plan, bool measured, const char *class) {
  enum { MOST_LABELS = 24 };
  for (int i = 0; i < plan->kernels.count && i < MOST_LABELS; i++) {
    const KernelReport *kernel = &plan->kernels.items[i];
    if (rate_of(kernel, measured) == 0) continue;
    Point at = place_kernel(chart, kernel, measured);
    if (is_new(chart, -2, at, at))
      canvas_label_near(&chart->canvas, at, class,
                        show_operators(chart->canvas.arena, kernel->launch, 22));
  }
}

static const char *plain_tick(Arena *arena, double value) {
  return arena_format(arena, "%g", value);
}

static const char *rate_tick(Arena *arena, double value) {
  int thousands = (int)fmin(5, fmax(0, floor(log10(value) / 3 + 0.01)));
  return arena_format(arena, "%g%.*s", value / pow(1000, thousands), thousands > 0,
                      &" kMGTP"[thousands]);
}

void draw_roofline(Text *out, const Report *report, const char *style) {
  Arena *arena = out->arena;
  bool timed = report_is_timed(report);
  const char *program = show_program(arena, report, report->defines.count);
  Chart chart = {canvas_open(out, 480, timed ? 455 : 435,
                             arena_format(arena, "The roofline of %s", program), style),
                 .report = report};
  Canvas *canvas = &chart.canvas;
  choose_roofs(&chart);
  choose_axes(&chart);
  canvas_label(canvas, (Point){10, 14}, ALIGN_LEFT, "strong", clipped(arena, program, 57));
  canvas_label(canvas, (Point){10, 32}, ALIGN_LEFT, "quiet",
               clipped(arena, show_device(arena, report), 57));
  canvas_label(canvas, (Point){10, PLOT.top - 19}, ALIGN_LEFT, "plain", "FLOP/s");
  canvas_label(canvas, (Point){(PLOT.left + PLOT.right) / 2, PLOT.bottom + 37}, ALIGN_CENTRE,
               "plain", "arithmetic intensity, FLOP/byte");
  canvas_x_grid(canvas, PLOT, chart.across, plain_tick);
  canvas_y_grid(canvas, PLOT, chart.up, rate_tick);
  canvas_legend(canvas, (Point){24, PLOT.bottom + 61}, timed);

  draw_roofs(&chart);
  draw_arrows(&chart, timed);
  for (int measured = 0; measured <= timed; measured++) {
    draw_kernels(&chart, &report->unfused, (Marker){false, measured});
    draw_kernels(&chart, &report->fused, (Marker){true, measured});
  }
  canvas->page = PLOT;
  label_roofs(&chart);
  label_kernels(&chart, &report->fused, timed, "after");
  if (report->unfused.kernels.count <= 6) label_kernels(&chart, &report->unfused, timed, "before");
  canvas_close(canvas);
}

void render_svg(Text *out, const Report *report) { draw_roofline(out, report, picture_css); }
