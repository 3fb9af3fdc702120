// --explain: the source beside its kernels, what each kernel keeps out of memory, why each boundary
// is there, and what would help next. Every reason is the planner's own.
#include <string.h>

#include "runtime/report/render.h"
#include "runtime/report/values.h"
#include "runtime/report/words.h"
#include "runtime/report/working.h"

// A generated program is summarised, not listed.
enum { MOST_LINES = 400, MOST_KERNELS = 60 };

static void put_source(Text *out, const Plan *plan) {
  Arena *arena = out->arena;
  const Source *source = plan->graph->source;
  const Lines *kernels = kernels_by_line(arena, plan);
  int lines = source_lines(source);
  text_line(out, "\nline  kernels  source");
  for (int line = 1; line <= lines && line <= MOST_LINES; line++) {
    const char *row =
        arena_format(arena, "%4d  %s %s", line, padded(arena, show_lines(arena, kernels[line]), 8),
                     clipped(arena, line_text(arena, source, line), PAGE_COLUMNS - 15));
    size_t length = strlen(row);
    while (row[length - 1] == ' ') length--;
    text_line(out, "%.*s", (int)length, row);
  }
  if (lines > MOST_LINES) text_line(out, "      and %d more lines", lines - MOST_LINES);
}

// Operators that take several launches are listed under the first.
static const char *kernel_title(Arena *arena, const Plan *plan, int index) {
  const Launch *launches = plan->launches.items;
  int first = index;
  while (first > 0 && launches[first - 1].group == launches[index].group) first--;
  return first < index ? arena_format(arena, "continues the operators of kernel %d", first + 1)
                       : show_operators(arena, &launches[index], 300);
}

static void put_kernel(Text *out, const Report *report, int index) {
  Arena *arena = out->arena;
  const KernelReport *kernel = &report->fused.kernels.items[index];
  const Launch *launch = kernel->launch;
  const char *kept = show_intermediates(arena, launch);
  text_put(out, "\n");
  put_paragraph(out, arena_format(arena, "Kernel %d: ", index + 1),
                kernel_title(arena, report->fused.plan, index));
  if (launch->schedule) put_paragraph(out, "  schedule     ", launch->schedule);
  put_paragraph(out, "  reads        ", show_operands(arena, report->fused.plan, launch, false));
  put_paragraph(out, "  writes       ", show_operands(arena, report->fused.plan, launch, true));
  if (kept) put_paragraph(out, "  never stores ", kept);
  put_working(out, &report->target, kernel);
}

static void put_boundaries(Text *out, const Plan *plan) {
  Arena *arena = out->arena;
  Crossings crossings = plan_crossings(arena, plan);
  if (crossings.count == 0) {
    text_line(out, "\nThere is no boundary: no intermediate value goes through memory.");
    return;
  }
  text_line(out, "\nBoundaries, where a value goes through memory");
  for (int i = 0; i < crossings.count && i < MOST_KERNELS; i++) {
    const Crossing *crossing = &crossings.items[i];
    put_paragraph(out, "  ", show_crossing(arena, crossing));
    if (i + 1 < MOST_KERNELS && crossing->same_cause_follows) continue;
    put_paragraph(out, "    why: ", crossing->reason);
    if (crossing->advice) put_paragraph(out, "    try: ", crossing->advice);
  }
  if (crossings.count > MOST_KERNELS)
    text_line(out, "  and %d more; --json lists every value", crossings.count - MOST_KERNELS);
}

void render_explanation(Text *out, const Report *report) {
  Arena *arena = out->arena;
  const PlanReport *before = &report->unfused, *after = &report->fused;
  put_heading(out, report, report->defines.count);
  put_source(out, after->plan);
  for (int i = 0; i < after->kernels.count && i < MOST_KERNELS; i++) put_kernel(out, report, i);
  if (after->kernels.count > MOST_KERNELS)
    text_line(out, "\nThere are %d more, which --json lists.", after->kernels.count - MOST_KERNELS);
  put_boundaries(out, after->plan);

  text_put(out, "\n");
  put_paragraph(
      out, "",
      arena_format(arena,
                   "In all, the plan moves %s, against %s before fusion and a floor of %s. %s",
                   show_bytes(arena, after->bytes), show_bytes(arena, before->bytes),
                   show_bytes(arena, after->plan->floor_bytes), report_verdict(arena, report)));
  text_line(out, "\nWhat would help next, and the predicted gain");
  ARRAY_EACH (suggestion, report->suggestions)
    put_paragraph(out,
                  suggestion->gain > 1
                      ? arena_format(arena, "%6sx  ", show_number(arena, suggestion->gain))
                      : "  ",
                  suggestion->change);
}
