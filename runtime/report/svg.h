// What the pictures share: escaping, logarithmic axes, markers, and labels that never collide.
#ifndef FUSEC_RUNTIME_REPORT_SVG_H
#define FUSEC_RUNTIME_REPORT_SVG_H

#include "runtime/report/render.h"

// Safe as the text of an element and as the value of an attribute, in HTML and in XML.
const char *escaped(Arena *arena, const char *text);

typedef struct {
  double x, y;
} Point;

typedef struct {
  double left, top, right, bottom;
} Box;

typedef struct {
  Point from, to;
} Segment;

typedef struct {
  Text *out;
  Arena *arena;
  Box page;
  ARRAY(Box) labels, markers; // Where no further label may go,
  ARRAY(Segment) strokes;     // nor across these.
} Canvas;

// `style` is the picture's own style sheet if it stands alone, and NULL inside a page.
Canvas canvas_open(Text *out, double width, double height, const char *title, const char *style);
void canvas_close(Canvas *canvas);

typedef enum { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT } Align;

// Draws the label, centred vertically on `at`, unless it would hide something or leave the page.
bool canvas_label(Canvas *canvas, Point at, Align align, const char *class, const char *text);
// The same, at the nearest free place within `reach`. A dotted line leads to one that is far.
bool canvas_label_near(Canvas *canvas, Point at, double reach, const char *class, const char *text);

void canvas_line(Canvas *canvas, Point from, Point to, const char *class);
// A line that labels must keep off.
void canvas_stroke(Canvas *canvas, Point from, Point to, const char *class);
// The head is drawn at `to`.
void canvas_arrow(Canvas *canvas, Point from, Point to, const char *class, double width);

// From one marker to another, sagging so that it stays clear of a line through both.
void canvas_bowed_arrow(Canvas *canvas, Point from, Point to, const char *class);

// Shape and colour tell before from after, and the one fits inside the other. A prediction is
// hollow, and a measurement is solid.
typedef struct {
  bool fused, measured;
} Marker;

// The four kinds, in the order that they are drawn in.
enum { MARKER_KINDS = 4 };
static inline Marker marker_kind(int index) { return (Marker){index & 2, index & 1}; }
static inline const PlanReport *marked_plan(const Report *report, Marker marker) {
  return marker.fused ? &report->fused : &report->unfused;
}
// "after measured"
const char *marker_class(Arena *arena, Marker marker);

void canvas_marker(Canvas *canvas, Point at, Marker marker, const char *tooltip);
// Two rows, from `at` downwards. The second is for measurements.
void canvas_legend(Canvas *canvas, Point at, bool measured);

// A range of values, mapped to a range of pixels.
typedef struct {
  double low, high; // Exponents.
  double start, end;
} LogAxis;

LogAxis axis_spanning(double least, double most, double start, double end);
double axis_position(LogAxis axis, double value);

// Grid lines across `plot` at each decade, with their values beside it.
typedef const char *TickName(Arena *arena, double value);
void canvas_x_grid(Canvas *canvas, Box plot, LogAxis axis, TickName *name);
void canvas_y_grid(Canvas *canvas, Box plot, LogAxis axis, TickName *name);

void draw_roofline(Text *out, const Report *report, const char *style);
void draw_sweep_path(Text *out, Sweep sweep, const char *style);
const char *plan_title(Arena *arena, const PlanReport *plan, bool fused);
void draw_plan(Text *out, const PlanReport *plan, bool fused);
void draw_sweep(Text *out, Sweep sweep);

extern const char picture_css[];

#endif
