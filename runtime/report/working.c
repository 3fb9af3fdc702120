#include "runtime/report/working.h"

#include <math.h>

#include "runtime/report/words.h"

enum { LEAD_COLUMNS = 17, TIME_COLUMNS = 8 };

// "3.89 us = 12.0 MB / 3.35 TB/s"
static void put_quotient(Text *out, const char *name, double seconds, double amount, double rate,
                         const char *unit) {
  Arena *arena = out->arena;
  text_line(out, "    %-*s%*s = %s / %s", LEAD_COLUMNS - 4, name, TIME_COLUMNS,
            show_seconds(arena, seconds), show_amount(arena, round(amount), unit),
            show_amount(arena, rate, arena_format(arena, "%s/s", unit)));
}

// A further divisor, unless it would be shown as 1.
static void put_divisor(Text *out, double divisor, const char *meaning) {
  if (fabs(divisor - 1) < 0.001) return;
  text_line(out, "%*s / %s, %s", LEAD_COLUMNS + TIME_COLUMNS + 2, "",
            divisor < 1 ? arena_format(out->arena, "%#.3g", divisor)
                        : show_number(out->arena, divisor),
            meaning);
}

static void put_thread_share(Text *out, const Working *working) {
  put_divisor(out, working->thread_share, "since one thread runs it");
}

static void put_moving(Text *out, const Target *target, const KernelReport *kernel) {
  const Working *working = &kernel->predicted.working;
  if (working->moving == 0 && kernel->bytes > 0) {
    text_line(out, "    %-*s%*s, since L1 holds the data", LEAD_COLUMNS - 4, "memory", TIME_COLUMNS,
              show_seconds(out->arena, 0));
    return;
  }
  put_quotient(out, "memory", working->moving, kernel->bytes, target->bytes_per_second, "B");
  if (kernel->bytes == 0) return;
  put_divisor(out, target->copy_efficiency, "the share that a copy reaches");
  put_divisor(out, working->shape_share, "the share that this launch's shape draws");
  put_thread_share(out, working);
  double rate = target->bytes_per_second * target->copy_efficiency * working->shape_share *
                working->thread_share;
  put_divisor(out, kernel->bytes / rate / working->moving,
              target->kind == TARGET_CPU ? "for caches, and reads against writes"
                                         : "for what is read again from L2");
}

void put_working(Text *out, const Target *target, const KernelReport *kernel) {
  Arena *arena = out->arena;
  const Prediction *predicted = &kernel->predicted;
  const Working *working = &predicted->working;
  const char *launch =
      working->launching > 0
          ? arena_format(arena, "%s to launch + ", show_seconds(arena, working->launching))
          : "";
  put_paragraph(out, "  predicted    ",
                arena_format(arena, "%s = %s%s", show_seconds(arena, predicted->seconds), launch,
                             target->kind == TARGET_CPU
                                 ? "cbrt(memory^3 + the longer of the others^3)"
                                 : "the longest of these"));
  put_moving(out, target, kernel);
  put_quotient(out, "compute", working->computing, kernel->launch->cost.flops,
               predicted->flops_per_second, "FLOP");
  put_thread_share(out, working);
  if (working->instructions > 0) {
    put_quotient(out, "instructions", working->issuing, working->instructions,
                 target->f32_flops_per_second / 2, "");
    put_divisor(out, working->core_share, "the share of the cores that it fills");
    put_thread_share(out, working);
  }
  text_line(out, "  bound by     %s", bound_name(predicted->bound));
}
