// What a roofline is drawn on: its axes, its roofs and slopes, and its ridge.
#ifndef FUSEC_RUNTIME_REPORT_CHART_H
#define FUSEC_RUNTIME_REPORT_CHART_H

#include "runtime/report/svg.h"

// Some work, which stands at its FLOPs per byte and its FLOPs per second.
typedef struct {
  double flops, bytes, seconds;
} Work;
typedef ARRAY(Work) Works;

static inline bool work_has_a_place(Work work) {
  return work.flops > 0 && work.bytes > 0 && work.seconds > 0;
}

// A limit on FLOPs per second, or on bytes per second.
typedef struct {
  const char *name;
  double rate;
} Ceiling;
typedef ARRAY(Ceiling) Ceilings;

typedef struct {
  Canvas canvas;
  LogAxis across, up;
  Ceilings roofs;
  Ceilings slopes; // The memory's is first.
  double ridge;    // In FLOPs per byte.
} Chart;

// A chart with the ceilings that matter to the reports, and with room for all the works.
Chart chart_open(Text *out, Sweep reports, Works works, const char *program, const char *style);

Point chart_place(const Chart *chart, Work work);
void chart_mark(Chart *chart, Work work, Marker marker, const char *name);
void chart_mark_overlay(Chart *chart, const Report *report);

// To be called once the markers are drawn, so that it hides none.
void chart_label_ceilings(Chart *chart);

#endif
