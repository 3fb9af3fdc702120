#include "runtime/report/svg.h"

#include <math.h>
#include <string.h>

#include "runtime/report/words.h"

// The font is monospaced, so a label's box is known without a browser. Both leave some room.
static const double CHARACTER_WIDTH = 8.1, LINE_HEIGHT = 18, MARKER_RADIUS = 6;

const char *escaped(Arena *arena, const char *text) {
  Text out = {.arena = arena};
  for (const char *at = valid_text(arena, text); *at; at++)
    if (strchr("<>&\"'", *at))
      text_format(&out, "&#%d;", *at);
    else
      text_append(&out, at, 1);
  return text_string(&out);
}

Canvas canvas_open(Text *out, double width, double height, const char *title, const char *style) {
  text_format(out,
              "<svg class=\"picture\" role=\"img\" viewBox=\"0 0 %.0f %.0f\" width=\"%.0f\"%s>\n",
              width, height, width,
              style ? arena_format(out->arena,
                                   " height=\"%.0f\" xmlns=\"http://www.w3.org/2000/svg\"", height)
                    : "");
  text_line(out, "<title>%s</title>", escaped(out->arena, title));
  if (style)
    text_line(out, "<style>\n%s</style>\n<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>",
              style);
  return (Canvas){.out = out, .arena = out->arena, .page = {0, 0, width, height}};
}

void canvas_close(Canvas *canvas) { text_line(canvas->out, "</svg>"); }

static bool overlap(Box a, Box b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

// A character outside ASCII may be a wide one.
static double text_width(const char *text) {
  int cells = 0;
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    cells += *at < 0x80 ? 1 : *at >= 0xC0 ? 2 : 0;
  return cells * CHARACTER_WIDTH;
}

bool canvas_label(Canvas *canvas, Point at, Align align, const char *class, const char *text) {
  double width = text_width(text), left = at.x - width * align / 2;
  Box box = {left, at.y - LINE_HEIGHT / 2, left + width, at.y + LINE_HEIGHT / 2},
      page = canvas->page;
  if (box.left < page.left || box.right > page.right || box.top < page.top ||
      box.bottom > page.bottom)
    return false;
  ARRAY_EACH (other, canvas->taken)
    if (overlap(box, *other)) return false;
  ARRAY_PUSH(canvas->arena, canvas->taken, box);
  text_line(canvas->out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>",
            class, at.x, at.y + 4.5, (const char *[]){"start", "middle", "end"}[align],
            escaped(canvas->arena, text));
  return true;
}

bool canvas_label_near(Canvas *canvas, Point at, const char *class, const char *text) {
  static const struct {
    double x, y;
    Align align;
  } places[] = {{10, 0, ALIGN_LEFT},   {8, 16, ALIGN_LEFT},    {0, 16, ALIGN_CENTRE},
                {-10, 0, ALIGN_RIGHT}, {0, -16, ALIGN_CENTRE}, {-8, -16, ALIGN_RIGHT}};
  for (int i = 0; i < COUNT_OF(places); i++)
    if (canvas_label(canvas, (Point){at.x + places[i].x, at.y + places[i].y}, places[i].align,
                     class, text))
      return true;
  return false;
}

void canvas_line(Canvas *canvas, Point from, Point to, const char *class) {
  text_line(canvas->out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class, from.x, from.y,
            to.x, to.y);
}

void canvas_arrow(Canvas *canvas, Point from, Point to, const char *class, double width) {
  double length = hypot(to.x - from.x, to.y - from.y), head = fmin(length, 6 + width);
  if (length == 0) return;
  Point along = {(to.x - from.x) / length, (to.y - from.y) / length};
  Point neck = {to.x - head * along.x, to.y - head * along.y};
  double half = 2.5 + width / 2;
  text_line(canvas->out,
            "<g class=\"%s\"><path stroke-width=\"%.1f\" d=\"M%.1f %.1fL%.1f %.1f\"/>"
            "<path class=\"head\" d=\"M%.1f %.1fL%.1f %.1fL%.1f %.1fz\"/></g>",
            class, width, from.x, from.y, neck.x, neck.y, to.x, to.y, neck.x - half * along.y,
            neck.y + half * along.x, neck.x + half * along.y, neck.y - half * along.x);
}

void canvas_bowed_arrow(Canvas *canvas, Point from, Point to, const char *class) {
  double dx = to.x - from.x, dy = to.y - from.y, bow = dx < 0 ? -0.3 : 0.3;
  Point control = {from.x + dx / 2 - bow * dy, from.y + dy / 2 + bow * dx};
  double reach = hypot(to.x - control.x, to.y - control.y);
  Point step = {(to.x - control.x) / reach, (to.y - control.y) / reach};
  Point tip = {to.x - MARKER_RADIUS * step.x, to.y - MARKER_RADIUS * step.y};
  Point neck = {tip.x - 7 * step.x, tip.y - 7 * step.y};
  text_line(canvas->out, "<path class=\"%s\" d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1f\"/>", class, from.x,
            from.y, control.x, control.y, neck.x, neck.y);
  canvas_arrow(canvas, neck, tip, class, 1);
}

void canvas_marker(Canvas *canvas, Point at, Marker marker, const char *tooltip) {
  const double radius = MARKER_RADIUS;
  text_format(canvas->out, "<g class=\"marker %s %s\"><title>%s</title>",
              marker.fused ? "after" : "before", marker.measured ? "measured" : "predicted",
              escaped(canvas->arena, tooltip));
  if (marker.fused)
    text_format(canvas->out, "<path d=\"M%.1f %.1fl%g %gl%g %gl%g %gz\"/>", at.x, at.y - radius,
                radius, radius, -radius, radius, -radius, -radius);
  else
    text_format(canvas->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"/>", at.x, at.y,
                radius - 1.5);
  text_line(canvas->out, "</g>");
  ARRAY_PUSH(canvas->arena, canvas->taken,
             {at.x - radius, at.y - radius, at.x + radius, at.y + radius});
}

void canvas_legend(Canvas *canvas, Point at, bool measured) {
  for (int row = 0; row <= measured; row++)
    for (int fused = 0; fused < 2; fused++) {
      Point place = {at.x + 230 * fused, at.y + 20 * row};
      const char *name = arena_format(canvas->arena, "%s fusion, %s", fused ? "after" : "before",
                                      row ? "measured" : "predicted");
      canvas_marker(canvas, place, (Marker){fused, row}, name);
      canvas_label_near(canvas, place, "plain", name);
    }
}

LogAxis axis_spanning(double least, double most, double start, double end) {
  // Two decades are sure to hold two grid lines.
  double margin = fmax(0, 2 - log10(most / least)) / 2;
  return (LogAxis){log10(least) - margin, log10(most) + margin, start, end};
}

double axis_position(LogAxis axis, double value) {
  return axis.start + (axis.end - axis.start) * (log10(value) - axis.low) / (axis.high - axis.low);
}

void canvas_x_grid(Canvas *canvas, Box plot, LogAxis axis, TickName *name) {
  for (int power = (int)ceil(axis.low); power <= axis.high; power++) {
    double value = pow(10, power), x = axis_position(axis, value);
    canvas_line(canvas, (Point){x, plot.top}, (Point){x, plot.bottom}, "grid");
    canvas_label(canvas, (Point){x, plot.bottom + 18}, ALIGN_CENTRE, "quiet",
                 name(canvas->arena, value));
  }
}

void canvas_y_grid(Canvas *canvas, Box plot, LogAxis axis, TickName *name) {
  for (int power = (int)ceil(axis.low); power <= axis.high; power++) {
    double value = pow(10, power), y = axis_position(axis, value);
    canvas_line(canvas, (Point){plot.left, y}, (Point){plot.right, y}, "grid");
    canvas_label(canvas, (Point){plot.left - 6, y}, ALIGN_RIGHT, "quiet",
                 name(canvas->arena, value));
  }
}
