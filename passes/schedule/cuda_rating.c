#include "passes/schedule/cuda_rating.h"

#include <math.h>

#include "passes/body/register_tile.h"
#include "passes/schedule/vector_width.h"

static RegisterFootprint footprint_of(Arena *arena, const Part *part) {
  // By sweep: how many more bytes are kept after it than before.
  int64_t *growth = NEW_ARRAY(arena, int64_t, part->sweeps.count), crossing = 0, kept = 0;
  ARRAY_EACH (value, part->body->values) {
    const Storage *storage = &part->storage[(*value)->id];
    if (storage->live && reduces_across_rows(part->body, *value))
      crossing += reduction_state_bytes(*value, false);
    if (!storage->kept) continue;
    growth[storage->first_sweep] += dtype_bytes((*value)->narrow);
    growth[storage->last_sweep] -= dtype_bytes((*value)->narrow);
  }
  RegisterFootprint footprint = {0};
  for (int sweep = 0; sweep < part->sweeps.count; kept += growth[sweep++]) {
    int64_t loaded = 0;
    ARRAY_EACH (value, part->sweeps.items[sweep].each) {
      if ((*value)->kind == VALUE_LOAD && access_is_streamed(&part->schedule, *value))
        loaded += dtype_bytes((*value)->narrow);
      else if ((*value)->kind == VALUE_LOAD && (*value)->axes == axes_set(part->schedule.along))
        footprint.common += dtype_bytes((*value)->narrow);
    }
    if (!footprint.loaded) footprint.loaded = loaded;
    footprint.held = larger(footprint.held, crossing + kept + larger(loaded, growth[sweep]));
  }
  return footprint;
}

RegisterFootprint footprint_if(SchedulingContext *context, const Body *body,
                               const Schedule *schedule, StoragePolicy policy) {
  Part part = part_new(context->arena, body, schedule);
  Values goals = {0};
  ARRAY_EACH (value, body->values) {
    if (reduces_across_rows(body, *value) ||
        (value_is_effect(*value) && !(*value)->needs_grid_reduction))
      ARRAY_PUSH(context->arena, goals, *value);
  }
  part_arrange(context->arena, context->planner->algebra, &part, goals, policy);
  RegisterFootprint footprint = footprint_of(context->arena, &part);
  return (RegisterFootprint){larger(1, footprint.loaded), larger(1, footprint.held),
                             footprint.common};
}

// The bytes that a thread asks for before it must wait for one, given its elements in a step.
static double bytes_per_wait(const Planner *planner, const Part *part, RegisterFootprint footprint,
                             int64_t elements) {
  const Schedule *schedule = &part->schedule;
  int sweeps = part_sweep_count(part);
  if (sweeps) {
    // Operands that several elements share are no part of the register footprint, but may be all
    // there is.
    double points = axes_points(part->body, schedule_axes(schedule), planner->options->dims);
    double share = part->cost.bytes_read / fmax(1, points * sweeps);
    return fmax(share, (double)larger(1, footprint.loaded)) * (double)elements;
  }
  // With no sweep over the elements, it waits once for each batch of partial states.
  int64_t waits = 0;
  ARRAY_EACH (sweep, part->sweeps)
    ARRAY_EACH (value, sweep->before) {
      const Storage *storage = &part->storage[(*value)->id];
      if (part_merge_leader(part, sweep->before, *value) == *value)
        waits += divide_up(planned_value(planner, storage->partials_in->count),
                           storage->loops.items[0].step);
    }
  double threads = (double)planned_value(planner, part->blocks) *
                   schedule_trips(schedule, LOOP_THREAD, EITHER_WAY);
  return (part->cost.bytes_read + 1) / fmax(1, threads * (double)larger(1, waits));
}

int register_room(const SchedulingContext *context, int64_t threads) {
  int64_t few = 2 * (int64_t)WARP * context->planner->options->target->gpu.sm_count;
  return threads <= few && !context->shares_launch ? 2 : 1;
}

void rate_part(SchedulingContext *context, Part *part) {
  const Planner *planner = context->planner;
  const GpuTraits *gpu = &planner->options->target->gpu;
  Schedule *schedule = &part->schedule;
  RegisterFootprint footprint = footprint_of(context->arena, part);
  int64_t elements = (int64_t)schedule_trips(schedule, LOOP_UNROLLED, EITHER_WAY) * schedule->width;
  int threads = schedule_trips(schedule, LOOP_THREAD, EITHER_WAY);
  int room =
      threads > BLOCK ? 1 : register_room(context, planned_value(planner, part->blocks) * threads);
  schedule->early_loads =
      footprint.loaded * elements <= (room * MOST_HELD_BYTES >> planner->options->spill_backoff) &&
      context->alternative != ALTERNATIVE_OTHER_PREFETCHING;

  int64_t registers = SPARE_REGISTERS + smaller(footprint.held * elements, MOST_HELD_BYTES) / 4;
  ARRAY_EACH (sum, part->body->reductions)
    if (weighted_by(part->body, *sum) && part_sweep_count(part))
      registers += team_share(part->body).elements / schedule_team(schedule)->trips;
  // A block that is alone on its SM leaves the memory idle whenever it reduces.
  if (threads > BLOCK && registers <= REGISTERS_PER_SM / (2 * LARGEST_BLOCK) &&
      gpu->threads_per_sm >= 2 * LARGEST_BLOCK && !planner->options->spill_backoff)
    schedule->min_blocks = 2;
  double per_sm =
      (double)clamped(smaller(gpu->threads_per_sm, REGISTERS_PER_SM / registers) / threads, 1, 32);
  if (schedule->shared_bytes)
    per_sm = fmin(per_sm, floor((double)gpu->shared_bytes_per_sm / schedule->shared_bytes));
  part->resident_blocks = per_sm * gpu->sm_count;
  count_costs(planner, context->arena, part);
  // What cannot stay in L2 until it is wanted again should not push out what can.
  bool passes_through = part->cost.bytes_read > (double)gpu->l2_bytes &&
                        (schedule->residence || part_sweep_count(part) == 1);
  schedule->non_temporal =
      passes_through != (context->alternative == ALTERNATIVE_OTHER_CACHE_POLICY);

  double blocks = fmax(1, (double)planned_value(planner, part->blocks)),
         slots = part->resident_blocks;
  // Little's law: the rate is what is asked for at once over the latency. Stores ride along.
  double in_flight =
      fmin(blocks, slots) * threads * bytes_per_wait(planner, part, footprint, elements);
  in_flight *= (part->cost.bytes_read + part->cost.bytes_written + 1) / (part->cost.bytes_read + 1);
  // The last wave of blocks is as slow as a full one, unless the card is so empty that this is all.
  double waves =
      blocks > slots ? blocks / slots / ((ceil(blocks / slots) + blocks / slots) / 2) : 1;
  part->cost.efficiency = fmin(in_flight / ((double)gpu->bytes_in_flight * gpu->sm_count),
                               waves * sector_efficiency(planner, part));
  if (per_sm == 1 && part_sweep_count(part) > 1) part->cost.efficiency *= 0.8;
  part->cost.parallelism = fmin(1, blocks / gpu->sm_count);
}
