// A plan as a column of boxes, in launch order. Every arrow is memory traffic, as thick as its
// bytes: inputs and outputs on the left, and intermediates below or, if they skip a kernel, on the
// right. Each label has a row of its own, so the layout holds for any graph.
#include <math.h>
#include <string.h>

#include "runtime/report/svg.h"
#include "runtime/report/words.h"

enum {
  MOST_BOXES = 25,
  WIDTH = 460,
  BOX_LEFT = 176,
  BOX_RIGHT = 392,
  BOX_HEIGHT = 46,
  PITCH = 76,
  OPERATOR_COLUMNS = 21,
  PORT_COLUMNS = 18,
  TRAFFIC_COLUMNS = 26,
  TOOLTIP_COLUMNS = 200,
  ROW_HEIGHT = 18,
};

typedef struct {
  Canvas canvas;
  const PlanReport *plan;
  double largest; // Of the buffers, in bytes.
  Map writers;    // From a buffer to its latest KernelReport.
} Diagram;

static double top_of(int index) { return 16 + PITCH * index; }

static double thickness(const Diagram *diagram, double bytes) {
  return 1 + 6 * fmin(1, bytes / fmax(1, diagram->largest));
}

// Some operands, as one arrow.
typedef struct {
  const char *first;
  int count;
  double bytes;
} Flow;

static void flow_add(Flow *flow, const Plan *plan, const Buffer *buffer) {
  if (flow->count++ == 0) flow->first = buffer->name;
  flow->bytes += planned_bytes(plan, buffer);
}

static const char *flow_name(Arena *arena, Flow flow) {
  return flow.count > 1 ? show_count(arena, flow.count, "tensor") : flow.first;
}

static const char *flow_label(Arena *arena, Flow flow, int columns) {
  const char *bytes = show_bytes(arena, flow.bytes);
  return arena_format(arena, "%s %s",
                      clipped(arena, flow_name(arena, flow), columns - 1 - (int)strlen(bytes)),
                      bytes);
}

// What is drawn until the group closes shows the whole name when pointed at.
static void open_flow(Canvas *canvas, Flow flow) {
  text_line(canvas->out, "<g><title>%s</title>",
            escaped(canvas->arena, flow_label(canvas->arena, flow, TOOLTIP_COLUMNS)));
}

static void close_flow(Canvas *canvas) { text_line(canvas->out, "</g>"); }

// A label that is too long for one row takes a second, away from the box's other port.
static void draw_port(Diagram *diagram, Flow flow, double y, bool inward) {
  if (flow.count == 0) return;
  Canvas *canvas = &diagram->canvas;
  Arena *arena = canvas->arena;
  Point outside = {BOX_LEFT - 24, y}, edge = {BOX_LEFT, y}, at = {outside.x - 2, y};
  open_flow(canvas, flow);
  canvas_arrow(canvas, inward ? outside : edge, inward ? edge : outside, "port",
               thickness(diagram, flow.bytes));
  const char *label = flow_label(arena, flow, TOOLTIP_COLUMNS);
  if (strlen(label) > PORT_COLUMNS) {
    if (inward) at.y -= ROW_HEIGHT;
    canvas_label(canvas, at, ALIGN_RIGHT, "quiet",
                 clipped(arena, flow_name(arena, flow), PORT_COLUMNS));
    at.y += ROW_HEIGHT;
    label = show_bytes(arena, flow.bytes);
  }
  canvas_label(canvas, at, ALIGN_RIGHT, "quiet", label);
  close_flow(canvas);
}

static void draw_skip(Diagram *diagram, int from, int to, Flow flow) {
  double start = top_of(from) + BOX_HEIGHT - 12, end = top_of(to) + 12;
  double reach = BOX_RIGHT + fmin(80, 24 + 7 * (to - from)), width = thickness(diagram, flow.bytes);
  open_flow(&diagram->canvas, flow);
  text_line(
      diagram->canvas.out,
      "<path class=\"traffic\" stroke-width=\"%.1f\" d=\"M%d %.1fC%.1f %.1f %.1f %.1f %d %.1f\"/>",
      width, BOX_RIGHT, start, reach, start, reach, end, BOX_RIGHT + 12, end);
  canvas_arrow(&diagram->canvas, (Point){BOX_RIGHT + 12, end}, (Point){BOX_RIGHT, end}, "traffic",
               width);
  close_flow(&diagram->canvas);
}

static void draw_traffic(Diagram *diagram, int index) {
  const PlanReport *plan = diagram->plan;
  KernelReport *kernel = &plan->kernels.items[index];
  Flow inputs = {0}, outputs = {0}, earlier[MOST_BOXES] = {0};
  ARRAY_EACH (operand, kernel->launch->operands) {
    const Buffer *buffer = operand->buffer;
    KernelReport **writer =
        (KernelReport **)map_slot(diagram->canvas.arena, &diagram->writers, &buffer, sizeof buffer);
    if (operand->written) *writer = kernel;
    if (!operand->written)
      flow_add(*writer ? &earlier[*writer - plan->kernels.items] : &inputs, plan->plan, buffer);
    else if (buffer->kind == BUFFER_OUTPUT)
      flow_add(&outputs, plan->plan, buffer);
  }
  double top = top_of(index);
  draw_port(diagram, inputs, top + 12, true);
  draw_port(diagram, outputs, top + BOX_HEIGHT - 12, false);
  for (int from = 0; from < index - 1; from++)
    if (earlier[from].count) draw_skip(diagram, from, index, earlier[from]);
  if (index == 0 || earlier[index - 1].count == 0) return;
  double x = BOX_LEFT + 12, above = top_of(index - 1) + BOX_HEIGHT;
  open_flow(&diagram->canvas, earlier[index - 1]);
  canvas_arrow(&diagram->canvas, (Point){x, above}, (Point){x, top}, "traffic",
               thickness(diagram, earlier[index - 1].bytes));
  canvas_label(&diagram->canvas, (Point){x + 10, (above + top) / 2}, ALIGN_LEFT, "quiet",
               flow_label(diagram->canvas.arena, earlier[index - 1], TRAFFIC_COLUMNS));
  close_flow(&diagram->canvas);
}

static void draw_box(Diagram *diagram, int index, bool fused) {
  Canvas *canvas = &diagram->canvas;
  Arena *arena = canvas->arena;
  const KernelReport *kernel = &diagram->plan->kernels.items[index];
  double top = top_of(index);
  text_line(canvas->out,
            "<rect class=\"box %s\" x=\"%d\" y=\"%.0f\" width=\"%d\" height=\"%d\" "
            "rx=\"6\"><title>%s</title></rect>",
            fused ? "after" : "before", BOX_LEFT, top, BOX_RIGHT - BOX_LEFT, BOX_HEIGHT,
            escaped(arena, show_operators(arena, kernel->launch, TOOLTIP_COLUMNS)));
  canvas_label(canvas, (Point){BOX_LEFT + 8, top + 14}, ALIGN_LEFT, "strong",
               arena_format(arena, "%d: %s", index + 1,
                            show_operators(arena, kernel->launch, OPERATOR_COLUMNS)));
  canvas_label(canvas, (Point){BOX_LEFT + 8, top + 33}, ALIGN_LEFT, "quiet",
               arena_format(arena, "moves %s", show_bytes(arena, kernel->bytes)));
}

const char *plan_title(Arena *arena, const PlanReport *plan, bool fused) {
  return arena_format(arena, "%s: %s, %s", fused ? "After" : "Before",
                      show_count(arena, plan->kernels.count, "kernel"),
                      show_bytes(arena, plan->bytes));
}

static int boxes_of(const PlanReport *plan) {
  return plan->kernels.count < MOST_BOXES ? plan->kernels.count : MOST_BOXES;
}

static double height_of(const PlanReport *plan) {
  int boxes = boxes_of(plan);
  return top_of(boxes) + (boxes < plan->kernels.count || !boxes ? 20 : -12);
}

static void draw_column(Text *out, const PlanReport *plan, bool fused) {
  int boxes = boxes_of(plan), rest = plan->kernels.count - boxes;
  Diagram diagram = {{out, out->arena, .page = {0, 0, WIDTH, height_of(plan)}}, .plan = plan};
  ARRAY_EACH (buffer, plan->plan->buffers)
    diagram.largest = fmax(diagram.largest, planned_bytes(plan->plan, *buffer));
  for (int i = 0; i < boxes; i++) {
    draw_box(&diagram, i, fused);
    draw_traffic(&diagram, i);
  }
  if (rest)
    canvas_label(&diagram.canvas, (Point){BOX_LEFT + 8, top_of(boxes)}, ALIGN_LEFT, "plain",
                 arena_format(out->arena, "and %d more", rest));
}

void draw_plan(Text *out, const PlanReport *plan, bool fused) {
  Canvas canvas =
      canvas_open(out, WIDTH, height_of(plan),
                  fused ? "The kernels after fusion" : "The kernels before fusion", NULL);
  draw_column(out, plan, fused);
  canvas_close(&canvas);
}

void render_traffic_svg(Text *out, const Report *report) {
  enum { HEADING = 76, TITLE_COLUMNS = 110 };
  Arena *arena = out->arena;
  const char *program = show_program(arena, report, report->defines.count);
  Canvas canvas = canvas_open(
      out, 2 * WIDTH, HEADING + fmax(height_of(&report->unfused), height_of(&report->fused)),
      arena_format(arena, "The memory traffic of %s", program), picture_css);
  canvas_label(&canvas, (Point){10, 14}, ALIGN_LEFT, "strong",
               clipped(arena, arena_format(arena, "%s on %s", program, show_device(arena, report)),
                       TITLE_COLUMNS));
  canvas_label(
      &canvas, (Point){10, 32}, ALIGN_LEFT, "quiet",
      "A box is a kernel. Grey arrows are inputs and outputs, and red ones are intermediates.");
  for (int fused = 0; fused < 2; fused++) {
    const PlanReport *plan = fused ? &report->fused : &report->unfused;
    canvas_label(&canvas, (Point){fused * WIDTH + BOX_LEFT, HEADING - 6}, ALIGN_LEFT, "strong",
                 plan_title(arena, plan, fused));
    text_line(out, "<g transform=\"translate(%d %d)\">", fused * WIDTH, HEADING);
    draw_column(out, plan, fused);
    text_line(out, "</g>");
  }
  canvas_close(&canvas);
}
