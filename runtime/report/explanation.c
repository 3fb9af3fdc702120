// --explain: the source beside its kernels, what each kernel keeps out of memory, why each boundary
// is there, and what would help next. Every reason is the planner's own.
#include <string.h>

#include "runtime/report/render.h"
#include "runtime/report/words.h"

// A generated program is summarised, not listed.
enum { MOST_LINES = 400, MOST_KERNELS = 60, MOST_VALUES = 12 };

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

// A value with no name is known by the kernel that wrote it.
static const char *operand_name(Arena *arena, const Plan *plan, const Launch *launch,
                                const Operand *operand) {
  const Buffer *buffer = operand->buffer;
  if (buffer->kind != BUFFER_WORKSPACE || !buffer->node || buffer->node->name) return buffer->name;
  for (int i = (int)(launch - plan->launches.items) - 1; i >= 0; i--)
    ARRAY_EACH (earlier, plan->launches.items[i].operands)
      if (earlier->buffer == buffer && earlier->written)
        return arena_format(arena, "kernel %d's result", i + 1);
  return value_name(arena, buffer->node);
}

static const char *list_operands(Arena *arena, const Plan *plan, const Launch *launch,
                                 bool written) {
  Text names = {.arena = arena};
  int count = 0;
  ARRAY_EACH (operand, launch->operands)
    if (operand->written == written && count++ < MOST_VALUES)
      text_format(&names, "%s%s", names.length ? ", " : "",
                  operand_name(arena, plan, launch, operand));
  if (count > MOST_VALUES) text_format(&names, " and %d more", count - MOST_VALUES);
  return arena_format(
      arena, "%s (%s)", count ? text_string(&names) : "nothing",
      show_bytes(arena, written ? launch->cost.bytes_written : launch->cost.bytes_read));
}

static void put_kernel(Text *out, const Report *report, int index) {
  Arena *arena = out->arena;
  const KernelReport *kernel = &report->fused.kernels.items[index];
  const Launch *launch = kernel->launch;
  const char *kept = show_intermediates(arena, launch);
  text_put(out, "\n");
  put_paragraph(out, arena_format(arena, "Kernel %d: ", index + 1),
                show_operators(arena, launch, 300));
  if (launch->schedule) put_paragraph(out, "  schedule     ", launch->schedule);
  put_paragraph(out, "  reads        ", list_operands(arena, report->fused.plan, launch, false));
  put_paragraph(out, "  writes       ", list_operands(arena, report->fused.plan, launch, true));
  if (kept) put_paragraph(out, "  never stores ", kept);
  text_line(out, "  predicted    %s, bound by %s", show_seconds(arena, kernel->predicted.seconds),
            bound_name(kernel->predicted.bound));
}

static void put_boundaries(Text *out, const Plan *plan) {
  Arena *arena = out->arena;
  if (plan->boundaries.count == 0) {
    text_line(out, "\nThere is no boundary: no intermediate value goes through memory.");
    return;
  }
  text_line(out, "\nBoundaries, where a value goes through memory");
  for (int i = 0; i < plan->boundaries.count && i < MOST_KERNELS; i++) {
    const Boundary *boundary = &plan->boundaries.items[i];
    put_paragraph(out, "  ", show_value(arena, plan, boundary->node));
    if (i + 1 < MOST_KERNELS && same_cause_follows(plan, boundary)) continue;
    put_paragraph(out, "    why: ", boundary->reason);
    if (boundary->advice) put_paragraph(out, "    try: ", boundary->advice);
  }
  if (plan->boundaries.count > MOST_KERNELS)
    text_line(out, "  and %d more, which --json lists", plan->boundaries.count - MOST_KERNELS);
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
