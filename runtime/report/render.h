// The forms that a report can take. Each appends to `out`, and works in its arena.
#ifndef FUSEC_RUNTIME_REPORT_RENDER_H
#define FUSEC_RUNTIME_REPORT_RENDER_H

#include "runtime/report/report.h"

// One report for each value of a dim, const or type, which is the last of each one's defines.
typedef ARRAY(const Report *) Sweep;

// Text, in 80 columns.
void render_table(Text *out, const Report *report);
void render_explanation(Text *out, const Report *report);
void render_sweep_table(Text *out, Sweep sweep);

// One plain sentence on why fusion did or did not help.
const char *report_verdict(Arena *arena, const Report *report);

// These fail only if memory runs out.
bool render_json(Text *out, const Report *report);
bool render_sweep_json(Text *out, Sweep sweep);
void render_sweep_csv(Text *out, Sweep sweep);

// Pictures that stand alone: the roofline, with a plan's kernels or a sweep's path, and the traffic
// between the kernels of both plans.
void render_svg(Text *out, const Report *report);
void render_sweep_svg(Text *out, Sweep sweep);
void render_traffic_svg(Text *out, const Report *report);
// The whole page. With a sweep, it shows its curve and its path as well.
void render_html(Text *out, const Report *report, Sweep sweep);

// A plan: its launches as text, and as a Graphviz graph.
void render_launches(Text *out, const Plan *plan);
void render_dot(Text *out, const Plan *plan);

#endif
