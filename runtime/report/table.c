// The report for a terminal: each plan's kernels, then the two plans side by side, then a verdict.
#include <inttypes.h>
#include <stdlib.h>

#include "runtime/report/render.h"
#include "runtime/report/words.h"

// A longer plan shows its slowest kernels, and sums the rest.
enum { MOST_ROWS = 40, SLOWEST_ROWS = 20 };

static int descending(const void *a, const void *b) {
  return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static const bool *choose_rows(Arena *arena, const PlanReport *plan) {
  int count = plan->kernels.count, room = count <= MOST_ROWS ? count : SLOWEST_ROWS;
  bool *shown = NEW_ARRAY(arena, bool, count);
  double *times = NEW_ARRAY(arena, double, count);
  for (int i = 0; i < count; i++) times[i] = plan->kernels.items[i].predicted.seconds;
  qsort(times, (size_t)count, sizeof *times, descending);
  for (int row = 0; row < room; row++)
    for (int i = 0; i < count; i++)
      if (!shown[i] && plan->kernels.items[i].predicted.seconds == times[row]) {
        shown[i] = true;
        break;
      }
  return shown;
}

static int operator_columns(bool timed) { return timed ? 18 : 28; }

static void put_row(Text *out, const char *number, const char *operators,
                    const char *const cells[6]) {
  text_format(out, "%4s %s %7s %7s %7s %9s", number,
              padded(out->arena, operators, operator_columns(cells[4])), cells[0], cells[1],
              cells[2], cells[3]);
  if (cells[4]) text_format(out, " %9s", cells[4]);
  text_format(out, "%s%s\n", *cells[5] ? " " : "", cells[5]);
}

static void put_work(Text *out, const char *number, const char *operators, double bytes,
                     double flops, double predicted, const Timing *measured, const char *bound) {
  Arena *arena = out->arena;
  const char *time = !measured           ? NULL
                     : measured->samples ? show_seconds(arena, measured->seconds)
                                         : "-";
  put_row(out, number, operators,
          (const char *[]){show_bytes(arena, bytes), show_amount(arena, flops, ""),
                           show_number(arena, intensity(flops, bytes)),
                           show_seconds(arena, predicted), time, bound});
}

static void put_kernels(Text *out, const PlanReport *plan, const bool *shown, bool timed) {
  Arena *arena = out->arena;
  put_row(out, "#", "operators",
          (const char *[]){"bytes", "FLOPs", "FLOP/B", "predicted", timed ? "measured" : NULL,
                           "bound"});
  PlanReport rest = {0};
  for (int i = 0; i < plan->kernels.count; i++) {
    const KernelReport *kernel = &plan->kernels.items[i];
    const Launch *launch = kernel->launch;
    if (shown[i]) {
      Bound bound = kernel->predicted.bound;
      put_work(out, i < 9999 ? arena_format(arena, "%d", i + 1) : "..",
               show_operators(arena, launch, operator_columns(timed)), kernel->bytes,
               launch->cost.flops, kernel->predicted.seconds, timed ? &kernel->measured : NULL,
               bound_name(bound));
      continue;
    }
    rest.kernels.count++;
    rest.bytes += kernel->bytes;
    rest.flops += launch->cost.flops;
    rest.predicted_seconds += kernel->predicted.seconds;
    rest.measured.whole.seconds += kernel->measured.seconds;
    rest.measured.whole.samples |= kernel->measured.samples;
  }
  if (rest.kernels.count)
    put_work(out, "", arena_format(arena, "%d more", rest.kernels.count), rest.bytes, rest.flops,
             rest.predicted_seconds, timed ? &rest.measured.whole : NULL, "");
  if (plan->kernels.count > 1)
    put_work(out, "", "total", plan->bytes, plan->flops, plan->predicted_seconds,
             timed ? &plan->measured.whole : NULL, "");
}

static void put_resources(Text *out, const PlanReport *plan, const bool *shown) {
  Arena *arena = out->arena;
  bool titled = false;
  for (int i = 0; i < plan->kernels.count; i++) {
    const Resources *used = plan->kernels.items[i].resources;
    if (!shown[i] || !used) continue;
    if (!titled)
      text_line(out, "   # compiled     blocks  threads  registers  spilled   shared  occupancy");
    titled = true;
    text_line(out, "%4d %19" PRId64 " %8d %10d %8s %8s %9.0f%%", i + 1, used->blocks,
              used->threads_per_block, used->registers, show_bytes(arena, used->spill_bytes),
              show_bytes(arena, used->shared_bytes), 100 * used->occupancy);
  }
}

static void put_simulated(Text *out, const PlanReport *plan, const bool *shown) {
  Arena *arena = out->arena;
  bool titled = false;
  for (int i = 0; i < plan->kernels.count; i++) {
    const FusecSimCounters *counted = plan->kernels.items[i].simulated;
    if (!shown[i] || !counted) continue;
    if (!titled)
      text_line(out,
                "   # simulated  loaded   stored   memory  instrs  lanes  sectors  wide conflicts");
    titled = true;
    text_line(out, "%4d %17s %8s %8s %7s %6s %8s %5s %9s", i + 1,
              show_bytes(arena, (double)counted->bytes_loaded),
              show_bytes(arena, (double)counted->bytes_stored),
              show_bytes(arena, (double)counted->memory_bytes),
              show_amount(arena, (double)counted->thread_instructions, ""),
              show_share(arena, lane_efficiency(counted)),
              show_share(arena, counted->sector_efficiency),
              show_share(arena, counted->wide_fraction),
              show_amount(arena, (double)counted->bank_conflicts, ""));
  }
}

static void put_plan(Text *out, const char *title, const PlanReport *plan, bool timed) {
  const PlanOptions *options = &plan->plan->options;
  text_line(out, "\n%s (--fuse %s%s): %s", title, fuse_name(options->fuse),
            options->alternative_count ? ", tuned" : "",
            show_count(out->arena, plan->kernels.count, "kernel"));
  if (plan->kernels.count == 0) return;
  const bool *shown = choose_rows(out->arena, plan);
  put_kernels(out, plan, shown, timed);
  put_resources(out, plan, shown);
  put_simulated(out, plan, shown);
}

static void put_pair(Text *out, const char *label, const char *before, const char *after,
                     const char *remark) {
  text_line(out, "%-24s %10s %10s%s%s", label, before, after, *remark ? "   " : "", remark);
}

static const char *factor(Arena *arena, double before, double after, const char *better,
                          const char *worse) {
  double gain = speed_up(before, after);
  if (gain == 1 || gain == 0) return "";
  return arena_format(arena, "%sx %s", show_number(arena, gain > 1 ? gain : 1 / gain),
                      gain > 1 ? better : worse);
}

static void put_times(Text *out, const char *label, double before, double after) {
  Arena *arena = out->arena;
  put_pair(out, label, show_seconds(arena, before), show_seconds(arena, after),
           factor(arena, before, after, "faster", "slower"));
}

static void put_bytes(Text *out, const char *label, double before, double after) {
  Arena *arena = out->arena;
  put_pair(out, label, show_bytes(arena, before), show_bytes(arena, after),
           factor(arena, before, after, "fewer", "more"));
}

static double simulated_bytes(const PlanReport *plan) {
  double bytes = 0;
  ARRAY_EACH (kernel, plan->kernels)
    if (kernel->simulated) bytes += (double)kernel->simulated->memory_bytes;
  return bytes;
}

static void put_rate(Text *out, const Report *report, bool measured) {
  const char *rates[2];
  for (int fused = 0; fused < 2; fused++)
    rates[fused] =
        show_amount(out->arena,
                    per_second(report->rate_count,
                               plan_seconds(fused ? &report->fused : &report->unfused, measured)),
                    "");
  put_pair(out,
           arena_format(out->arena, "  %s a second", clipped(out->arena, report->rate_dim, 12)),
           rates[0], rates[1], "");
}

static void put_measurements(Text *out, const Report *report) {
  Arena *arena = out->arena;
  const PlanTimings *before = &report->unfused.measured, *after = &report->fused.measured;
  put_times(out, "measured time", before->whole.seconds, after->whole.seconds);
  if (report->rate_dim) put_rate(out, report, true);
  put_pair(out, "  spread", arena_format(arena, "%.1f%%", 100 * before->whole.spread),
           arena_format(arena, "%.1f%%", 100 * after->whole.spread),
           "interquartile range over median");
  double rates[] = {per_second(report->unfused.bytes, before->whole.seconds),
                    per_second(report->fused.bytes, after->whole.seconds)};
  double ceiling = report->target.bytes_per_second;
  // A CPU's runs repeat over the same buffers, and the copy was timed far beyond its caches.
  bool cached = report->kind == REPORT_CPU &&
                report->fused.plan->floor_bytes < 2 * (double)report->target.cpu.last_cache_bytes;
  put_pair(out, "  bandwidth", show_amount(arena, rates[0], "B/s"),
           show_amount(arena, rates[1], "B/s"),
           cached ? "partly from the cache"
                  : arena_format(arena, "%.0f%% and %.0f%% of a copy's", 100 * rates[0] / ceiling,
                                 100 * rates[1] / ceiling));
  if (after->plain.samples)
    put_times(out, "  as plain launches", before->plain.seconds, after->plain.seconds);
  if (report->kind == REPORT_CUDA)
    put_pair(out, "  an empty launch", "", show_seconds(arena, report->target.launch_seconds), "");
  if (after->upload.samples)
    put_pair(out, "  inputs from the host", "", show_seconds(arena, after->upload.seconds),
             "not in the times above");
  if (after->download.samples)
    put_pair(out, "  outputs to the host", "", show_seconds(arena, after->download.seconds),
             "not in the times above");
  put_paragraph(out, "  method: ", after->method);
}

static void put_summary(Text *out, const Report *report) {
  Arena *arena = out->arena;
  const PlanReport *before = &report->unfused, *after = &report->fused;
  text_put(out, "\n");
  put_pair(out, "", "before", "after", "");
  put_pair(out, "kernels", arena_format(arena, "%d", before->kernels.count),
           arena_format(arena, "%d", after->kernels.count), "");
  put_bytes(out, "bytes", before->bytes, after->bytes);
  put_pair(out, "  floor", "", show_bytes(arena, after->plan->floor_bytes),
           "each input and output once");
  if (simulated_bytes(before) > 0)
    put_bytes(out, "  simulated", simulated_bytes(before), simulated_bytes(after));
  put_pair(out, "intensity (FLOP/byte)",
           show_number(arena, intensity(before->flops, before->bytes)),
           show_number(arena, intensity(after->flops, after->bytes)), "");
  put_times(out, "predicted time", before->predicted_seconds, after->predicted_seconds);
  if (report->rate_dim) put_rate(out, report, false);
  if (report_is_timed(report)) put_measurements(out, report);
  Shares unfused = outside_matmuls(before), fused = outside_matmuls(after);
  if (unfused.seconds > 0 && unfused.seconds < 1 && fused.seconds < 1)
    put_pair(out, "time outside BLAS calls", show_share(arena, unfused.seconds),
             show_share(arena, fused.seconds),
             arena_format(arena, "for %s of the FLOPs", show_share(arena, fused.flops)));
}

static void put_check(Text *out, const Report *report) {
  Arena *arena = out->arena;
  text_line(out, "Against the float64 reference");
  text_line(out, "  output       plan       rtol     atol  worst   flips  unconstrained  result");
  ARRAY_EACH (each, report->comparisons) {
    text_line(out, "  %s %-7s %7.2g %8.2g %6.2g %7s %14s  %s", padded(arena, each->output, 12),
              each->plan, each->rtol, each->atol, each->largest_error,
              show_amount(arena, (double)each->flips, ""),
              show_amount(arena, (double)each->unconstrained, ""), each->wrong ? "MISMATCH" : "ok");
  }
  text_line(out, "The check %s.", report_passed(report) ? "passed" : "failed");
}

void render_table(Text *out, const Report *report) {
  bool timed = report_is_timed(report);
  put_heading(out, report, report->defines.count);
  put_plan(out, "Before fusion", &report->unfused, timed);
  put_plan(out, "After fusion", &report->fused, timed);
  put_summary(out, report);
  text_put(out, "\n");
  if (report->comparisons.count) {
    put_check(out, report);
    text_put(out, "\n");
  }
  put_paragraph(out, "", report_verdict(out->arena, report));
}
