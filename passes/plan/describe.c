#include "passes/plan/describe.h"

#include <inttypes.h>
#include <string.h>

#include "passes/schedule/sweeps.h"

static const char *extent_text(const Planner *planner, const Part *part, AxisList axes) {
  return expr_string(planner->arena, axes_extent(planner->algebra, part->body, axes));
}

static void describe_threads(const Schedule *schedule, bool reduces, Text *out) {
  int sharing = schedule_trips(schedule, LOOP_THREAD, ALONG_ROWS),
      cluster = schedule_trips(schedule, LOOP_CLUSTER, ALONG_ROWS);
  if (!reduces)
    text_format(out, "; each thread takes %d",
                schedule_trips(schedule, LOOP_UNROLLED, EITHER_WAY) * schedule->width);
  else if (schedule->vectors_across_rows)
    text_format(out, "; %d threads go across and %d down",
                schedule_trips(schedule, LOOP_THREAD, ACROSS_ROWS), sharing);
  else if (cluster > 1)
    text_format(out, "; a cluster of %d blocks of %d threads shares each", cluster, sharing);
  else
    text_format(out, "; %d %s each", sharing, sharing == 1 ? "thread takes" : "threads share");
  if (schedule->width > 1) text_format(out, ", %d elements at a time", schedule->width);
}

static void describe_weighted_sums(const Planner *planner, const Part *part, Text *out) {
  const Schedule *schedule = &part->schedule;
  const Loop *team = schedule_team(schedule);
  int last = schedule->rows.count - 1, rows = count_weighted_sums(part->body);
  const Expr *count =
      axes_extent(planner->algebra, part->body, axes_range(schedule->rows, 0, last));
  text_format(out, "%s weighted sums of %s vectors of %s, each riding on a running softmax",
              expr_string(planner->arena, expr_times(planner->algebra, count, rows)),
              extent_text(planner, part, schedule->along),
              extent_text(planner, part, axes_range(schedule->rows, last, 1)));
  if (rows > 1) text_format(out, "; %d share each read", rows);
  text_format(out, "; %d %s %s", team->trips, schedule_is_simd(schedule) ? "lanes" : "threads",
              axes_set(team->dimension.axes) == part->body->weighted ? "share a vector"
                                                                     : "take a sum each");
}

static void describe_part(const Planner *planner, const Part *part, Text *out) {
  const Schedule *schedule = &part->schedule;
  const Body *body = part->body;
  int sweeps = part_sweep_count(part);
  bool reduces = false, online = false, splits = false, merges = false, tiled = false,
       tabulates = false;
  const Partials *across = NULL;
  Variables nested = 0;
  ARRAY_EACH (value, body->values) {
    const Storage *storage = &part->storage[(*value)->id];
    tabulates |= part_tabulates(part, *value);
    tiled |= part_transposes(part, *value);
    if (!storage->live || (*value)->kind != VALUE_REDUCE) continue;
    nested |= (*value)->over & axes_set(body->nested);
    reduces |= (*value)->over & ~axes_set(body->nested);
    online |= reducer_info((*value)->reducer)->online && !storage->partials_in;
    splits |= storage->partials_out && reduces_row(body, *value);
    merges |= storage->partials_in != NULL;
    if (storage->partials_out && reduces_across_rows(body, *value)) across = storage->partials_out;
  }
  const char *line = schedule->vectors_across_rows ? "column" : "row",
             *count = extent_text(planner, part, schedule->rows);
  const char *plural = strcmp(count, "1") ? "s" : "";
  if (merges && !sweeps) {
    text_format(out, "merges the partial results of %s %s%s", count, line, plural);
    return;
  }
  if (body->weighted)
    describe_weighted_sums(planner, part, out);
  else if (reduces)
    text_format(out, "%s %s%s of %s", count, line, plural,
                extent_text(planner, part, schedule->along));
  else
    text_format(out, "%s elements",
                extent_text(planner, part, axes_join(schedule->rows, schedule->along)));
  if (schedule->staged) text_put(out, ", staged in tiles that span the short axis");
  if (schedule->flattened.count) text_put(out, ", with the short rows laid end to end");
  if (tiled) text_put(out, ", transposed in tiles");
  if (tabulates) text_put(out, "; what they all need is first put in shared memory");
  if (!body->weighted && schedule_is_simd(schedule))
    text_format(out, "; vectors of %d", schedule->width);
  else if (!body->weighted)
    describe_threads(schedule, reduces, out);
  if (schedule->peeled_for) text_put(out, " from the first aligned one");
  if (merges) text_put(out, "; first merges the last kernel's partial results");
  if (sweeps > 1 && schedule->residence)
    text_format(out, "; held in %s for %d passes", place_name(schedule->residence), sweeps);
  else if (sweeps > 1)
    text_format(out, "; read %d times", sweeps);
  if (online && !body->weighted) text_put(out, "; two reductions share one online pass");
  if (body->scans)
    text_put(out, body->scans == SCANS_FORWARDS ? "; scanned in order" : "; scanned from the end");
  ARRAY_EACH (reduction, body->reductions)
    if ((*reduction)->selected && part->storage[(*reduction)->id].live)
      text_format(out, "; selects the best %s",
                  expr_string(planner->arena, (*reduction)->selected));
  if (body->block) text_put(out, "; also reduces blocks within a row");
  for (; nested; nested &= nested - 1)
    text_format(out, "; an inner loop reduces %s terms",
                expr_string(planner->arena, body->extents[__builtin_ctz(nested)]));
  if (across)
    text_format(out, "; also reduces down the columns, %" PRId64 " rows at a time",
                schedule_rows_per_block(schedule) /
                    schedule_trips(schedule, LOOP_THREAD, ACROSS_ROWS));
  if (splits)
    text_format(out, "; cut into %" PRId64 " chunks, each leaving a partial result",
                planned_value(planner, schedule_blocks(planner->algebra, schedule, ALONG_ROWS)));
  if (schedule_is_simd(schedule) && schedule->non_temporal &&
      part->cost.bytes_written * 8 > part->cost.bytes_read)
    text_put(out, "; stores bypass the cache");
}

const char *describe_kernel(const Planner *planner, const Kernel *kernel) {
  enum { MOST_DESCRIBED = 4 };
  Text out = {.arena = planner->arena};
  if (kernel->parts.count > 1) text_format(&out, "%d parts side by side: ", kernel->parts.count);
  for (int i = 0; i < kernel->parts.count && i < MOST_DESCRIBED; i++) {
    if (kernel->parts.count > 1) text_format(&out, "%s(%d) ", i ? " " : "", i + 1);
    describe_part(planner, &kernel->parts.items[i], &out);
  }
  if (kernel->parts.count > MOST_DESCRIBED) text_put(&out, " ...");
  return text_string(&out);
}

static Refusal why_not_generated(const Planner *planner, const Matmul *matmul) {
  if (planner->options->fuse != FUSE_FULL) return REFUSED_LIBRARY_CALL;
  return matmul->skinny ? REFUSED_LIBRARY_QUICKER : REFUSED_LARGE_PRODUCT;
}

const char *describe_library_call(const Planner *planner, const Matmul *matmul) {
  Refusal why = why_not_generated(planner, matmul);
  return arena_format(planner->arena, "one call to %s%s",
                      planner->options->target->kind == TARGET_CUDA ? "cuBLAS" : "CBLAS",
                      why == REFUSED_LIBRARY_QUICKER
                          ? "; generating it is predicted to make the plan slower"
                      : why == REFUSED_LARGE_PRODUCT ? "; it is too large to be generated"
                                                     : "");
}

const Refusal *library_refusals(Arena *arena, const Planner *planner, const Plan *plan) {
  Refusal *refusals = NEW_ARRAY(arena, Refusal, plan->graph->nodes.count);
  ARRAY_EACH (launch, plan->launches) {
    if (!launch->matmul) continue;
    Refusal why = why_not_generated(planner, launch->matmul);
    // Of two products beside a value, one that cannot be generated is the firmer reason.
    ARRAY_EACH (operand, launch->operands)
      if (refusals[operand->buffer->node->id] != REFUSED_LARGE_PRODUCT)
        refusals[operand->buffer->node->id] = why;
  }
  return refusals;
}

Boundary describe_boundary(const Node *node, Refusal refusal) {
  static const Boundary wordings[] = {
#define REFUSAL(name, reason, advice) [REFUSED_##name] = {NULL, reason, advice},
#include "passes/refusal.def"
#undef REFUSAL
  };
  return (Boundary){node, wordings[refusal].reason, wordings[refusal].advice};
}
