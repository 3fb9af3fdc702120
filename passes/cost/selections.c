#include "passes/cost/selections.h"

#include <math.h>

#include "ir/candidates.h"

// For each key that is held, each that is gathered alone, each pair that is ranked, and each member
// of a team. On a CPU a gathered key costs a mispredicted branch, which all the lanes wait for.
enum { TO_THIN = 20, TO_GATHER = 20, TO_GATHER_ON_CPU = 60, TO_COMPARE = 5, TO_MEET = 200 };

static double instructions_in_row(const Planner *planner, const Part *part, const Value *selection,
                                  double terms) {
  Candidates candidates = candidates_of(planner->algebra, part, selection);
  double survivors = fmin(
      terms, (double)planned_value(planner, most_survivors(planner->algebra, selection->selected)));
  double ranking = TO_COMPARE * survivors * survivors + TO_MEET * candidates.team;
  if (candidates.holds_row) return TO_THIN * terms + ranking;
  // In a random order, the nth term reaches the bar with a chance of about survivors / n.
  double first = fmin(terms, fmax(candidates.burst, 2 * survivors));
  double later = 2 * survivors * log(fmax(1, terms / fmax(1, first)));
  double gathering =
      schedule_is_simd(&part->schedule) ? TO_GATHER_ON_CPU * candidates.team : TO_GATHER;
  return TO_THIN * (first + later) + gathering * later + ranking;
}

double selection_instructions(const Planner *planner, const Part *part) {
  const Schedule *schedule = &part->schedule;
  const int64_t *dims = planner->options->dims;
  double total = 0;
  ARRAY_EACH (reduction, part->body->reductions) {
    const Storage *storage = &part->storage[(*reduction)->id];
    if (!(*reduction)->selected || !storage->live) continue;
    double chunks = fmax(
        1, (double)planned_value(planner, schedule_blocks(planner->algebra, schedule, ALONG_ROWS)));
    double terms = storage->partials_in
                       ? (double)planned_value(planner, storage->partials_in->count)
                       : axes_points(part->body, axes_set(schedule->along), dims) / chunks;
    total += axes_points(part->body, axes_set(schedule->rows), dims) * chunks *
             instructions_in_row(planner, part, *reduction, terms);
  }
  return total;
}

double nested_trips(const Planner *planner, const Part *part, Variables axes) {
  const Body *body = part->body;
  const int64_t *dims = planner->options->dims;
  Variables nested = axes_set(body->nested);
  // A reduction's loop runs again in each trip of those around it, whatever its terms vary in.
  for (int i = body->reductions.count - 1; i >= 0 && axes & nested; i--)
    if (body->reductions.items[i]->over & axes & nested) axes |= body->reductions.items[i]->axes;
  double trips = axes_points(body, axes & nested & ~body->ranks, dims);
  ARRAY_EACH (loop, part->schedule.nested) {
    double terms = axes_points(body, axes_set(loop->dimension.axes), dims);
    if (body->weighted && loop_is_hardware(loop) && axes_set(loop->dimension.axes) & axes)
      trips *= ceil(terms / loop->trips) / fmax(1, terms);
  }
  if (!(axes & body->ranks)) return trips;
  return trips * ceil(axes_points(body, body->ranks, dims) / schedule_team(&part->schedule)->trips);
}
