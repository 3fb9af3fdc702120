#include "runtime/report/svg.h"

#include <math.h>
#include <string.h>

#include "runtime/report/words.h"

// The font is monospaced, so a label's box is known without a browser. Both leave some room.
static const double CHARACTER_WIDTH = 8.1, LINE_HEIGHT = 18, MARKER_RADIUS = 7.5;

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

// Clips the segment to the box's extent along each axis in turn, and sees whether any is left.
static bool crosses(Segment segment, Box box) {
  double starts[] = {segment.from.x, segment.from.y}, lows[] = {box.left, box.top};
  double ends[] = {segment.to.x, segment.to.y}, highs[] = {box.right, box.bottom};
  double enter = 0, leave = 1;
  for (int axis = 0; axis < 2; axis++) {
    double span = ends[axis] - starts[axis];
    if (span == 0 && (starts[axis] <= lows[axis] || starts[axis] >= highs[axis])) return false;
    if (span == 0) continue;
    double low = (lows[axis] - starts[axis]) / span, high = (highs[axis] - starts[axis]) / span;
    enter = fmax(enter, fmin(low, high));
    leave = fmin(leave, fmax(low, high));
  }
  return enter < leave;
}

static bool is_free(const Canvas *canvas, Box box) {
  Box page = canvas->page;
  if (box.left < page.left || box.right > page.right || box.top < page.top ||
      box.bottom > page.bottom)
    return false;
  ARRAY_EACH (other, canvas->labels)
    if (overlap(box, *other)) return false;
  // The letters do not fill their line.
  Box ink = {box.left, box.top + 2, box.right, box.bottom - 2};
  ARRAY_EACH (marker, canvas->markers)
    if (overlap(ink, *marker)) return false;
  ARRAY_EACH (stroke, canvas->strokes)
    if (crosses(*stroke, ink)) return false;
  return true;
}

static Box label_box(Point at, Align align, const char *text) {
  double width = text_width(text), left = at.x - width * align / 2;
  return (Box){left, at.y - LINE_HEIGHT / 2, left + width, at.y + LINE_HEIGHT / 2};
}

bool canvas_label(Canvas *canvas, Point at, Align align, const char *class, const char *text) {
  Box box = label_box(at, align, text);
  if (!is_free(canvas, box)) return false;
  ARRAY_PUSH(canvas->arena, canvas->labels, box);
  text_line(canvas->out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>",
            class, at.x, at.y + 4.5, (const char *[]){"start", "middle", "end"}[align],
            escaped(canvas->arena, text));
  return true;
}

static bool crosses_a_label(const Canvas *canvas, Segment segment) {
  ARRAY_EACH (label, canvas->labels)
    if (crosses(segment, *label)) return true;
  return false;
}

// Whether a label for `at` could be taken for that of a marker somewhere else.
static bool is_beside_another(const Canvas *canvas, Point at, Box label) {
  Box around = {label.left - 5, label.top - 5, label.right + 5, label.bottom + 5};
  Box own = {at.x - 4, at.y - 4, at.x + 4, at.y + 4};
  ARRAY_EACH (marker, canvas->markers)
    if (overlap(around, *marker) && !overlap(own, *marker)) return true;
  return false;
}

bool canvas_label_near(Canvas *canvas, Point at, double reach, const char *class,
                       const char *text) {
  enum { NEAREST = 11, STEP = 14 };
  static const struct {
    double x, y;
    Align align;
  } ways[] = {{1, 0, ALIGN_LEFT},      {0.7, 0.7, ALIGN_LEFT},    {0, 1, ALIGN_CENTRE},
              {-1, 0, ALIGN_RIGHT},    {-0.7, -0.7, ALIGN_RIGHT}, {0, -1, ALIGN_CENTRE},
              {0.7, -0.7, ALIGN_LEFT}, {-0.7, 0.7, ALIGN_RIGHT}};
  for (int far = NEAREST; far <= fmax(reach, NEAREST); far += STEP)
    for (int i = 0; i < COUNT_OF(ways); i++) {
      Segment leader = {{at.x + MARKER_RADIUS * ways[i].x, at.y + MARKER_RADIUS * ways[i].y},
                        {at.x + (far - 2) * ways[i].x, at.y + (far - 2) * ways[i].y}};
      Point place = {at.x + far * ways[i].x, at.y + (far + LINE_HEIGHT / 2) * ways[i].y};
      if (far > NEAREST && crosses_a_label(canvas, leader)) continue;
      if (is_beside_another(canvas, at, label_box(place, ways[i].align, text))) continue;
      if (!canvas_label(canvas, place, ways[i].align, class, text)) continue;
      if (far > NEAREST) canvas_stroke(canvas, leader.from, leader.to, "leader");
      return true;
    }
  return false;
}

void canvas_line(Canvas *canvas, Point from, Point to, const char *class) {
  text_line(canvas->out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class, from.x, from.y,
            to.x, to.y);
}

void canvas_stroke(Canvas *canvas, Point from, Point to, const char *class) {
  canvas_line(canvas, from, to, class);
  ARRAY_PUSH(canvas->arena, canvas->strokes, {from, to});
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
  Point middle = {(from.x + 2 * control.x + to.x) / 4, (from.y + 2 * control.y + to.y) / 4};
  ARRAY_PUSH(canvas->arena, canvas->strokes, {from, middle});
  ARRAY_PUSH(canvas->arena, canvas->strokes, {middle, to});
}

const char *marker_class(Arena *arena, Marker marker) {
  return arena_format(arena, "%s %s", marker.fused ? "after" : "before",
                      marker.measured ? "measured" : "predicted");
}

void canvas_marker(Canvas *canvas, Point at, Marker marker, const char *tooltip) {
  const double radius = marker.fused ? MARKER_RADIUS - 2.5 : MARKER_RADIUS;
  text_format(canvas->out, "<g class=\"marker %s\"><title>%s</title>",
              marker_class(canvas->arena, marker), escaped(canvas->arena, tooltip));
  if (marker.fused)
    text_format(canvas->out, "<path d=\"M%.1f %.1fl%g %gl%g %gl%g %gz\"/>", at.x, at.y - radius,
                radius, radius, -radius, radius, -radius, -radius);
  else
    text_format(canvas->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"/>", at.x, at.y, radius);
  text_line(canvas->out, "</g>");
  ARRAY_PUSH(canvas->arena, canvas->markers,
             {at.x - radius, at.y - radius, at.x + radius, at.y + radius});
}

void canvas_legend(Canvas *canvas, Point at, bool measured) {
  for (int row = 0; row <= measured; row++)
    for (int fused = 0; fused < 2; fused++) {
      Point place = {at.x + 230 * fused, at.y + 20 * row};
      const char *name = arena_format(canvas->arena, "%s fusion, %s", fused ? "after" : "before",
                                      row ? "measured" : "predicted");
      canvas_marker(canvas, place, (Marker){fused, row}, name);
      canvas_label(canvas, (Point){place.x + 11, place.y}, ALIGN_LEFT, "plain", name);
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
