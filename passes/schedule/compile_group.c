#include "passes/schedule/compile_group.h"

#include <math.h>

#include "passes/schedule/weighted_sums.h"

Cost kernel_cost(const Kernel *kernel) {
  Cost total = {.footprint = kernel->parts.items[0].cost.footprint};
  double alone = 0, together = 0;
  ARRAY_EACH (part, kernel->parts) {
    const Cost *cost = &part->cost;
    total.bytes_read += cost->bytes_read;
    total.bytes_written += cost->bytes_written;
    total.bytes_cached += cost->bytes_cached;
    total.instructions += cost->instructions;
    total.special_instructions += cost->special_instructions;
    total.parallelism = fmin(1, total.parallelism + cost->parallelism);
    if (cost->unit == UNIT_F64) total.unit = UNIT_F64;
    // Parts overlap as far as the memory's rate allows.
    double slowed = (cost->bytes_read + cost->bytes_written) / cost->efficiency;
    together += cost->efficiency * cost->parallelism < 0.5 ? cost->bytes_read + cost->bytes_written
                                                           : slowed;
    alone = fmax(alone, slowed);
  }
  double bytes = total.bytes_read + total.bytes_written;
  total.efficiency = bytes > 0 ? bytes / fmax(alone, together) : 1;
  return total;
}

static bool parts_share_a_tensor(Arena *arena, const Kernel *kernel) {
  Map users = {0};
  ARRAY_EACH (part, kernel->parts)
    ARRAY_EACH (each, part->body->values) {
      const Value *value = *each;
      if (!value_is_access(value) || access_is_broadcast(&part->schedule, value)) continue;
      void **user = map_slot(arena, &users, &value->node, sizeof value->node);
      if (*user && *user != part) return true;
      *user = part;
    }
  return false;
}

int64_t choose_turns(const Planner *planner, const Kernel *kernel) {
  enum { FEWEST_TURNS = 32, TURNS_IN_L2 = 8 };
  Cost cost = kernel_cost(kernel);
  double turns = TURNS_IN_L2 * (cost.bytes_read + cost.bytes_written) /
                 (double)planner->options->target->cpu.l2_bytes;
  ARRAY_EACH (part, kernel->parts)
    turns = fmin(turns, (double)planned_value(planner, part->blocks));
  return turns >= FEWEST_TURNS && parts_share_a_tensor(planner->scratch, kernel) ? (int64_t)turns
                                                                                 : 0;
}

static Part part_copy(Arena *arena, const Part *part) {
  Part copy = *part;
  copy.storage =
      arena_copy(arena, part->storage, sizeof(Storage) * (size_t)part->body->values.count);
  ARRAY_COPY(arena, copy.sweeps, part->sweeps);
  ARRAY_COPY(arena, copy.schedule.outer, part->schedule.outer);
  ARRAY_COPY(arena, copy.schedule.inner, part->schedule.inner);
  ARRAY_COPY(arena, copy.schedule.nested, part->schedule.nested);
  for (Storage *storage = copy.storage; storage < copy.storage + part->body->values.count;
       storage++)
    if (storage->loops.count) ARRAY_COPY(arena, storage->loops, storage->loops);
  ARRAY_EACH (sweep, copy.sweeps) {
    ARRAY_COPY(arena, sweep->before, sweep->before);
    ARRAY_COPY(arena, sweep->each, sweep->each);
    ARRAY_COPY(arena, sweep->interior, sweep->interior);
    if (sweep->loops.items == part->schedule.inner.items)
      sweep->loops = copy.schedule.inner;
    else
      ARRAY_COPY(arena, sweep->loops, sweep->loops);
    if (sweep->stages)
      sweep->stages =
          arena_copy(arena, sweep->stages, sizeof(int) * (size_t)part->body->values.count);
  }
  return copy;
}

static CompiledGroup schedule_bodies(SchedulingContext context, Lowered lowered) {
  Planner *planner = context.planner;
  Arena *arena = context.lasting;
  const Target *target = planner->options->target;
  CompiledGroup made = {.refusal = lowered.refusal};
  context.shares_launch = lowered.bodies.count > 1;
  for (; !made.refusal && context.number < lowered.bodies.count; context.number++) {
    context.body = lowered.bodies.items[context.number];
    Candidate candidate = context.body->weighted        ? schedule_weighted_sums(&context)
                          : target->kind == TARGET_CUDA ? schedule_for_cuda(&context)
                                                        : schedule_for_cpu(&context);
    made.weighted |= context.body->weighted != 0;
    if (!candidate.parts.count) made.refusal = candidate.refusal;
    ARRAY_EACH (guard, candidate.guards) ARRAY_PUSH(arena, made.guards, *guard);
    for (int stage = 0; stage < candidate.parts.count; stage++) {
      if (stage == made.kernels.count) ARRAY_PUSH(arena, made.kernels, (Kernel){0});
      ARRAY_PUSH(arena, made.kernels.items[stage].parts,
                 part_copy(arena, &candidate.parts.items[stage]));
    }
    arena_clear(planner->drafts);
  }
  ARRAY_EACH (kernel, made.kernels) {
    Cost cost = kernel_cost(kernel);
    made.seconds += predict(target, &cost).seconds;
  }
  return made;
}

// Whether fewer instructions would hardly make it quicker.
static bool waits_for_memory(const Target *target, const CompiledGroup *group) {
  ARRAY_EACH (kernel, group->kernels) {
    Cost cost = kernel_cost(kernel);
    Working working = predict(target, &cost).working;
    if (working.issuing > 0.6 * working.moving * cost.efficiency) return false;
  }
  return !group->refusal;
}

// Its time if no instruction hid behind the memory, as few do where a core has much bandwidth.
static double seconds_without_overlap(const Target *target, const CompiledGroup *group) {
  double seconds = 0;
  ARRAY_EACH (kernel, group->kernels) {
    Cost cost = kernel_cost(kernel);
    Working working = predict(target, &cost).working;
    seconds += working.issuing + working.moving;
  }
  return seconds;
}

CompiledGroup compile_group(Planner *planner, Arena *arena, Nodes roots, Alternative alternative) {
  SchedulingContext context = {.planner = planner,
                               .arena = planner->drafts,
                               .lasting = arena,
                               .roots = roots,
                               .alternative = alternative};
  Lowered lowered = lower_group(planner, arena, roots, FORM_PLAIN, false);
  CompiledGroup rolled = schedule_bodies(context, lowered);
  const Target *target = planner->options->target;
  if (!lowered.has_records || waits_for_memory(target, &rolled)) return rolled;
  context.unrolls_records = true;
  CompiledGroup unrolled =
      schedule_bodies(context, lower_group(planner, arena, roots, FORM_PLAIN, true));
  // Its code is longer to compile, and may spill registers, so it must win clearly.
  bool wins =
      !unrolled.refusal && (rolled.refusal || (unrolled.seconds < rolled.seconds &&
                                               1.15 * seconds_without_overlap(target, &unrolled) <
                                                   seconds_without_overlap(target, &rolled)));
  return wins ? unrolled : rolled;
}
