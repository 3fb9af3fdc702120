// Each alternative is tried on all groups at once, and each launch is timed. Candidates take turns
// over several rounds, so that a machine whose load drifts treats them alike. A group's schedule,
// and then the plan that the winners make, must beat the planner's own by more than noise.
#include "driver/tune.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "codegen/codegen.h"
#include "runtime/cache.h"
#include "runtime/report/words.h"

enum { ROUNDS = 3 };
static const double ROUND_SECONDS = 0.08, CLEAR_WIN = 1.03;

static CacheKey winner_key(Arena *arena, const Job *job, const Program *program, FuseLevel fuse) {
  Text text = {.arena = arena};
  text_format(&text, "schedules " FUSEC_VERSION " %s %d %d %d", device_name(job->device),
              device_target(job->device)->cpu.threads, fuse, job->options.fast_math);
  for (int i = 0; i < job->define_count; i++)
    text_format(&text, " %s=%s", job->defines[i].name, job->defines[i].value);
  ARRAY_EACH (input, program->graph->inputs) {
    text_format(&text, " %s", dtype_name(input->node->dtype));
    for (int axis = 0; axis < input->node->shape->rank; axis++)
      text_format(&text, " %" PRId64, expr_value(input->node->shape->sizes[axis], program->dims));
  }
  if (job->derivation)
    ARRAY_EACH (output, program->graph->outputs) text_format(&text, " %s", output->name);
  return cache_mix(cache_mix_string((CacheKey){0}, text_string(&text)), job->source->text,
                   job->source->length);
}

PlanOptions tuned_options(Arena *arena, const Job *job, const Program *program, FuseLevel fuse) {
  PlanOptions options = job_options(job, program, fuse);
  if (!job->device || job->tune) return options;
  Blob kept = cache_get(arena, winner_key(arena, job, program, fuse));
  options.alternatives = (const unsigned char *)kept.data;
  options.alternative_count = (int)kept.bytes;
  return options;
}

typedef struct {
  const char *code; // With its launches' sizes.
  double seconds;
} Trial;

typedef struct {
  Compiled compiled;
  Context *context;
  double seconds;
  Trial *groups;
} Candidate;

static int group_count(const Plan *plan) {
  return plan->launches.count ? ARRAY_LAST(plan->launches).group + 1 : 0;
}

static Trial *untimed_groups(Arena *arena, const Plan *plan) {
  Trial *groups = NEW_ARRAY(arena, Trial, group_count(plan));
  for (int first = 0, end = 0; first < plan->launches.count; first = end) {
    int group = plan->launches.items[first].group;
    Text code = {.arena = arena};
    for (; end < plan->launches.count && plan->launches.items[end].group == group; end++)
      text_format(&code, "%s %d\n", expr_string(arena, plan->launches.items[end].blocks),
                  plan->launches.items[end].threads);
    text_put(&code, emit_kernels(arena, plan, (EmitOptions){.first = first, .end = end}));
    groups[group] = (Trial){text_string(&code), INFINITY};
  }
  return groups;
}

typedef struct {
  Arena *arena, *scratch;
  const Job *job;
  const Program *program;
  const Tensor *inputs;
  Diagnostics *diagnostics;
  Run first; // The planner's own. Every candidate is timed on its buffers.
  ARRAY(Candidate) candidates;
  Checker checker; // For a candidate whose results differ from the first's.
} Tuner;

// Whether the candidate has a schedule for the group that no earlier one has.
static bool is_new(const Tuner *tuner, const Candidate *candidate, int group) {
  ARRAY_EACH (earlier, tuner->candidates) {
    if (earlier == candidate) break;
    if (strcmp(earlier->groups[group].code, candidate->groups[group].code) == 0) return false;
  }
  return true;
}

static bool enter(Tuner *tuner, Candidate candidate) {
  const Job *job = tuner->job;
  Compiled compiled = candidate.compiled;
  if (tuner->candidates.count > 0) {
    Arena *trial = arena_child(tuner->scratch);
    Run run;
    if (!run_once(trial, job->device, compiled, tuner->inputs, &run, tuner->diagnostics))
      return false;
    bool agrees = outputs_agree(trial, tuner->program->written, job->options.fast_math,
                                tuner->first.outputs, run.outputs);
    Checked checked;
    if (!agrees && !check_run(trial, &tuner->checker, &run, NULL, &checked, tuner->diagnostics))
      return false;
    agrees = agrees || check_is_convincing(&checked);
    arena_free(trial);
    if (!agrees) {
      diag_warning(tuner->diagnostics, NOWHERE,
                   "tuning leaves out a candidate whose results differ from the planner's own, and "
                   "do not pass the check");
      return true;
    }
  }
  candidate.context = context_new(tuner->scratch, compiled.executable, tuner->diagnostics);
  ARRAY_PUSH(tuner->scratch, tuner->candidates, candidate);
  return candidate.context;
}

// Enters the plan with these alternatives, unless `only_if_new` and it has nothing new.
static bool try_alternatives(Tuner *tuner, PlanOptions options, const unsigned char *alternatives,
                             int count, bool only_if_new) {
  options.alternatives = alternatives;
  options.alternative_count = count;
  Candidate candidate = {.seconds = INFINITY};
  if (!compile_for_device(tuner->arena, tuner->job->device, tuner->program->graph, options,
                          &candidate.compiled, tuner->diagnostics))
    return false;
  const Plan *plan = candidate.compiled.plan;
  // Backing off from spills may have fused it otherwise.
  if (group_count(plan) != group_count(tuner->candidates.items[0].compiled.plan)) return true;
  candidate.groups = untimed_groups(tuner->scratch, plan);
  bool wanted = !only_if_new;
  for (int group = 0; group < group_count(plan); group++)
    wanted |= is_new(tuner, &candidate, group);
  return !wanted || enter(tuner, candidate);
}

static bool race(Tuner *tuner, bool whole_only) {
  for (int round = 0; round < ROUNDS; round++)
    ARRAY_EACH (candidate, tuner->candidates) {
      const Plan *plan = candidate->compiled.plan;
      PlanTimings timings;
      if (!context_time(tuner->scratch, candidate->context, &tuner->first.arguments,
                        (TimingOptions){ROUND_SECONDS, .whole_only = whole_only}, &timings,
                        tuner->diagnostics))
        return false;
      candidate->seconds = fmin(candidate->seconds, timings.whole.seconds);
      double *seconds = NEW_ARRAY(tuner->scratch, double, group_count(plan));
      for (int i = 0; i < plan->launches.count && !whole_only; i++)
        seconds[plan->launches.items[i].group] += timings.launches[i].seconds;
      for (int group = 0; group < group_count(plan) && !whole_only; group++)
        candidate->groups[group].seconds = fmin(candidate->groups[group].seconds, seconds[group]);
    }
  return true;
}

static unsigned char fastest_alternative(const Tuner *tuner, int group) {
  const Candidate *own = tuner->candidates.items, *best = own;
  ARRAY_EACH (candidate, tuner->candidates)
    if (candidate->groups[group].seconds < best->groups[group].seconds &&
        is_new(tuner, candidate, group))
      best = candidate;
  return own->groups[group].seconds > CLEAR_WIN * best->groups[group].seconds
             ? best->compiled.plan->options.alternatives[0]
             : ALTERNATIVE_NONE;
}

static bool find_winner(Tuner *tuner, Compiled *compiled) {
  const Job *job = tuner->job;
  Arena *arena = tuner->scratch;
  FuseLevel fuse = compiled->plan->options.fuse;
  if (!run_once(arena, job->device, *compiled, tuner->inputs, &tuner->first, tuner->diagnostics) ||
      !enter(tuner, (Candidate){*compiled, NULL, INFINITY, untimed_groups(arena, compiled->plan)}))
    return false;
  PlanOptions options = job_options(job, tuner->program, fuse);
  for (int i = 1; i < ALTERNATIVE_COUNT; i++) {
    job_announce(job, arena_format(arena, "trying alternative %d of %d", i, ALTERNATIVE_COUNT - 1));
    if (!try_alternatives(tuner, options, &(unsigned char){(unsigned char)i}, 1, true))
      return false;
  }
  job_announce(job, "timing the candidates");
  if (!race(tuner, false)) return false;

  int count = group_count(compiled->plan), tried = tuner->candidates.count, changed = 0;
  unsigned char *winners = NEW_ARRAY(arena, unsigned char, count);
  for (int group = 0; group < count; group++)
    changed += (winners[group] = fastest_alternative(tuner, group)) != 0;
  tuner->candidates.count = 1;
  if (changed) tuner->candidates.items[0].seconds = INFINITY;
  if (changed && (!try_alternatives(tuner, options, winners, count, false) || !race(tuner, true)))
    return false;
  const Candidate *own = tuner->candidates.items, *combined = &ARRAY_LAST(tuner->candidates);
  bool wins = own->seconds > CLEAR_WIN * combined->seconds;
  if (wins) *compiled = combined->compiled;
  cache_put(arena, winner_key(arena, job, tuner->program, fuse),
            (Blob){(const char *)winners, wins ? (size_t)count : 0});
  const char *before = show_seconds(arena, own->seconds);
  diag_note(tuner->diagnostics, NOWHERE, "tuned --fuse %s over %s: %s", fuse_name(fuse),
            show_count(arena, tried, "candidate"),
            wins ? arena_format(arena, "%s measured %s, against %s",
                                show_count(arena, changed, "other schedule"),
                                show_seconds(arena, combined->seconds), before)
                 : arena_format(arena, "the planner's own stays, at a measured %s", before));
  return true;
}

bool tune(Arena *arena, const Job *job, const Program *program, const Tensor *inputs,
          Compiled *compiled, Diagnostics *diagnostics) {
  Tuner tuner = {arena, arena_child(arena), job, program, inputs, .diagnostics = diagnostics};
  tuner.checker = job_checker(tuner.scratch, job, program, inputs);
  bool found = find_winner(&tuner, compiled);
  arena_free(tuner.scratch);
  return found;
}
