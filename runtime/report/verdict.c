// Why fusion did or did not help, in one sentence. Fusion can save only two things, bytes and
// launches, so the sentence says which of them it saved, and whether that was what took the time.
#include "runtime/report/render.h"
#include "runtime/report/words.h"

static const double WORTHWHILE = 1.1;

static double matmul_share(const PlanReport *plan) { return 1 - outside_matmuls(plan).seconds; }

static const char *why_faster(Arena *arena, const PlanReport *before, const PlanReport *after) {
  const char *launches =
      arena_format(arena, "%s become %d", show_count(arena, before->kernels.count, "launch"),
                   after->kernels.count);
  if (plan_bound(before) == BOUND_LAUNCH)
    return arena_format(arena, "starting kernels takes longer than their work, and %s", launches);
  if (before->bytes < WORTHWHILE * after->bytes) return launches;
  const char *traffic =
      arena_format(arena, "it moves %s instead of %s", show_bytes(arena, after->bytes),
                   show_bytes(arena, before->bytes));
  const char *limit = matmul_share(after) > 0.5           ? ", though matmuls take most of the time"
                      : plan_bound(after) == BOUND_MEMORY ? ""
                      : plan_bound(after) == BOUND_LAUNCH ? ", which leaves little but the launch"
                                                          : ", until arithmetic becomes the limit";
  return arena_format(arena, "%s%s", traffic, limit);
}

static const char *why_not_faster(Arena *arena, const Report *report) {
  const PlanReport *before = &report->unfused, *after = &report->fused;
  const Target *target = &report->target;
  int64_t cache = target->kind == TARGET_CUDA ? target->gpu.l2_bytes : target->cpu.last_cache_bytes;
  if (matmul_share(after) > 0.5)
    return arena_format(arena, "matmuls take %.0f%% of the time, and it leaves them as they are",
                        100 * matmul_share(after));
  if (plan_bound(after) == BOUND_COMPUTE || plan_bound(after) == BOUND_INSTRUCTIONS)
    return "the time goes on arithmetic, which is the same in both plans";
  if (before->bytes < WORTHWHILE * after->bytes)
    return "nearly all the bytes have to be moved in either plan";
  if (before->kernels.items[0].launch->cost.footprint <= (double)cache)
    return "the intermediates that it removes were already served from the cache";
  return "the fused kernels do not turn the bytes that they save into time";
}

const char *report_verdict(Arena *arena, const Report *report) {
  const PlanReport *before = &report->unfused, *after = &report->fused;
  if (!report_is_steady(report)) return unsteady_times;
  if (after->plan->options.fuse == FUSE_NONE)
    return "Fusion is off, so the two plans are the same.";
  if (before->kernels.count == 0) return "Fusion has nothing to do, because no kernel is needed.";
  if (after->kernels.count == before->kernels.count && after->bytes == before->bytes) {
    static const char *const limits[] = {"memory traffic", "arithmetic", "instruction issue",
                                         "the cost of launching"};
    return arena_format(arena, "Fusion finds nothing to merge, and the time is set by %s.",
                        limits[plan_bound(after)]);
  }

  bool timed = report_is_timed(report);
  double gain = timed ? speed_up(before->measured.whole.seconds, after->measured.whole.seconds)
                      : speed_up(before->predicted_seconds, after->predicted_seconds);
  if (gain >= WORTHWHILE)
    return arena_format(arena, "Fusion %s this %sx faster, because %s.",
                        timed ? "made" : "is predicted to make", show_number(arena, gain),
                        why_faster(arena, before, after));
  const char *outcome = gain > 1 / WORTHWHILE
                            ? (timed ? "made little difference" : "is predicted to gain little")
                            : (timed ? "made this slower" : "is predicted to make this slower");
  return arena_format(arena, "Fusion %s, because %s.", outcome, why_not_faster(arena, report));
}
