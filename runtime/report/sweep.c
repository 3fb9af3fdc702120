// A sweep as a table and as CSV: one row of totals for each report.
#include <math.h>
#include <string.h>

#include "runtime/report/render.h"
#include "runtime/report/words.h"

static void put_row(Text *out, const char *value, const char *const cells[7]) {
  // Long counts of kernels borrow from the value's column.
  int overflow = (int)fmin(4, fmax(0, (double)strlen(cells[0]) - 9));
  text_line(out, "%s %9s %8s %7s %9s %9s %7s  %s", padded(out->arena, value, 11 - overflow),
            cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6]);
}

static void put_predicted(Text *out, const Report *report) {
  Arena *arena = out->arena;
  const PlanReport *before = &report->unfused, *after = &report->fused;
  put_row(
      out, valid_text(arena, ARRAY_LAST(report->defines).value),
      (const char *[]){arena_format(arena, "%d > %d", before->kernels.count, after->kernels.count),
                       show_bytes(arena, after->bytes),
                       show_number(arena, intensity(after->flops, after->bytes)),
                       show_seconds(arena, before->predicted_seconds),
                       show_seconds(arena, after->predicted_seconds),
                       arena_format(arena, "%sx",
                                    show_number(arena, speed_up(before->predicted_seconds,
                                                                after->predicted_seconds))),
                       bound_name(plan_bound(after))});
}

static void put_measured(Text *out, const Report *report) {
  Arena *arena = out->arena;
  const PlanReport *after = &report->fused;
  Timing unfused = report->unfused.measured.whole, fused = after->measured.whole;
  text_line(out, "%s %12s %13s %9s %9s %6sx  %.1f%%%s",
            padded(arena, valid_text(arena, ARRAY_LAST(report->defines).value), 11),
            show_amount(arena, per_second(after->bytes, fused.seconds), "B/s"),
            show_amount(arena, per_second(after->flops, fused.seconds), "FLOP/s"),
            show_seconds(arena, unfused.seconds), show_seconds(arena, fused.seconds),
            show_number(arena, speed_up(unfused.seconds, fused.seconds)), 100 * fused.spread,
            report_is_steady(report) ? "" : " *");
}

static void put_rates(Text *out, Sweep sweep, bool measured) {
  Arena *arena = out->arena;
  const Report *first = sweep.items[0];
  text_line(out, "\n%s %s a second, with the shares of the ceilings that the fused plan uses",
            measured ? "Measured" : "Predicted", clipped(arena, first->rate_dim, 6));
  text_line(out, "%s %9s %9s %10s %11s", padded(arena, ARRAY_LAST(first->defines).name, 11),
            "before", "after", "bandwidth", "arithmetic");
  ARRAY_EACH (each, sweep) {
    const Report *report = *each;
    const PlanReport *after = &report->fused;
    if (measured && !report_is_timed(report)) continue;
    double seconds = plan_seconds(after, measured), count = report->rate_count;
    text_line(
        out, "%s %9s %9s %10s %11s",
        padded(arena, valid_text(arena, ARRAY_LAST(report->defines).value), 11),
        show_amount(arena, per_second(count, plan_seconds(&report->unfused, measured)), ""),
        show_amount(arena, per_second(count, seconds), ""),
        show_share(arena, per_second(after->bytes, seconds) / report->target.bytes_per_second),
        show_share(arena,
                   per_second(after->flops, seconds) / plan_ceiling(after, &report->target)));
  }
}

// The counters of the kernel that moves most, and how it fills the GPU.
static void put_simulated(Text *out, const Report *report) {
  Arena *arena = out->arena;
  const KernelReport *largest = NULL;
  ARRAY_EACH (kernel, report->fused.kernels)
    if (kernel->simulated && kernel->resources && (!largest || kernel->bytes > largest->bytes))
      largest = kernel;
  if (!largest) return;
  const FusecSimCounters *counted = largest->simulated;
  text_line(out, "%s %7s %8s %7s %6s %8s %5s %10d %10s",
            padded(arena, valid_text(arena, ARRAY_LAST(report->defines).value), 11),
            show_bytes(arena, (double)(counted->bytes_loaded + counted->bytes_stored)),
            show_bytes(arena, (double)counted->memory_bytes),
            show_amount(arena, (double)counted->warp_instructions, ""),
            show_share(arena, lane_efficiency(counted)),
            show_share(arena, counted->sector_efficiency),
            show_share(arena, counted->wide_fraction), largest->resources->registers,
            show_share(arena, largest->resources->occupancy));
}

void render_sweep_table(Text *out, Sweep sweep) {
  Arena *arena = out->arena;
  const Report *first = sweep.items[0];
  const char *name = ARRAY_LAST(first->defines).name;
  put_heading(out, ARRAY_LAST(sweep), first->defines.count - 1);

  text_line(out,
            "\nPredicted times before and after fusion, with the fused plan's bytes and bound");
  put_row(out, name,
          (const char *[]){"kernels", "bytes", "FLOP/B", "before", "after", "gain", "bound"});
  int checked = 0, failed = 0, timed = 0, unsteady = 0;
  ARRAY_EACH (report, sweep) {
    put_predicted(out, *report);
    timed += report_is_timed(*report);
    unsteady += !report_is_steady(*report);
    checked += (*report)->comparisons.count > 0;
    failed += !report_passed(*report);
  }
  if (first->rate_dim) put_rates(out, sweep, false);
  if (timed) {
    text_line(out,
              "\nMeasured times before and after fusion, with the fused plan's rates and spread");
    text_line(out, "%s %12s %13s %9s %9s %7s  %s", padded(arena, name, 11), "bandwidth",
              "arithmetic", "before", "after", "gain", "spread");
    ARRAY_EACH (report, sweep)
      if (report_is_timed(*report)) put_measured(out, *report);
    if (unsteady) put_paragraph(out, "* ", unsteady_times);
    if (first->rate_dim) put_rates(out, sweep, true);
  }
  if (first->kind == REPORT_SIM && first->ran) {
    text_line(out, "\nSimulated, the largest kernel after fusion");
    text_line(out, "%s   asked   memory  issued  lanes  sectors  wide  registers  occupancy",
              padded(arena, name, 11));
    ARRAY_EACH (report, sweep) put_simulated(out, *report);
  }
  if (checked)
    text_line(out, "\nThe check %s for %s.", failed ? "failed" : "passed",
              show_count(arena, failed ? failed : checked, "value"));
}

// Names and values are those that the front end accepted, so none needs quoting.
void render_sweep_csv(Text *out, Sweep sweep) {
  static const char *const sides[] = {"unfused", "fused"};
  static const char *const columns[] = {
      "kernels", "bytes", "flops", "intensity", "predicted_seconds", "measured_seconds", "bound"};
  ARRAY_EACH (define, sweep.items[0]->defines) text_format(out, "%s,", define->name);
  text_put(out, "floor_bytes");
  for (int side = 0; side < COUNT_OF(sides); side++)
    for (int i = 0; i < COUNT_OF(columns); i++) text_format(out, ",%s_%s", sides[side], columns[i]);
  if (sweep.items[0]->rate_dim) text_put(out, ",fused_predicted_rate,fused_measured_rate");
  text_put(out, "\n");

  ARRAY_EACH (each, sweep) {
    const Report *report = *each;
    ARRAY_EACH (define, report->defines) text_format(out, "%s,", define->value);
    text_format(out, "%.0f", report->fused.plan->floor_bytes);
    for (int side = 0; side < COUNT_OF(sides); side++) {
      const PlanReport *plan = side ? &report->fused : &report->unfused;
      text_format(out, ",%d,%.0f,%.0f,%.9g,%.9g,", plan->kernels.count, plan->bytes, plan->flops,
                  intensity(plan->flops, plan->bytes), plan->predicted_seconds);
      if (plan->measured.whole.samples) text_format(out, "%.9g", plan->measured.whole.seconds);
      text_format(out, ",%s", bound_name(plan_bound(plan)));
    }
    for (int measured = 0; report->rate_dim && measured < 2; measured++) {
      double seconds = plan_seconds(&report->fused, measured);
      text_put(out, ",");
      if (seconds > 0) text_format(out, "%.9g", report->rate_count / seconds);
    }
    text_put(out, "\n");
  }
}
