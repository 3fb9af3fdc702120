// A kernel's parameters, each part's share of the blocks, and a part's sweeps.
#include <string.h>

#include "codegen/lower/nest.h"

Map index_gathers(Arena *arena, const Plan *plan) {
  Map firsts = {0};
  ARRAY_EACH (span, plan->gathers) {
    void **slot = map_slot(arena, &firsts, span, sizeof *span);
    if (!*slot) *slot = span;
  }
  return firsts;
}

static void comment_on_sweep(Nest *nest, const Job *job) {
  enum { MOST_RESULTS = 8 };
  Text words = {.arena = nest->arena};
  const char *last = "";
  int results = 0;
  text_format(&words, "Pass %d", (int)(nest->sweep - nest->part->sweeps.items) + 1);
  const Values lists[] = {job->goals, job->reductions};
  for (int i = 0; i < COUNT_OF(lists); i++)
    ARRAY_EACH (each, lists[i]) {
      const Value *value = *each;
      if (value->is_carry && !storage_of(nest, value)->partials_out) continue;
      if (!i && value->kind != VALUE_STORE && (value->kind == VALUE_CHECK || !value->name))
        continue;
      const char *result = arena_format(nest->arena,
                                        i                            ? "reduce to %s"
                                        : value->kind == VALUE_STORE ? "write %s"
                                                                     : "keep %s for later",
                                        name_of(nest, value, NULL));
      if (strcmp(result, last) == 0 || results++ > MOST_RESULTS) continue;
      text_format(&words, "%s%s", *last ? "; " : ": ",
                  results > MOST_RESULTS ? "and more" : result);
      last = result;
    }
  text_put(&words, ".");
  kir_add(nest->kir, (Instruction){KIR_COMMENT, .text = text_string(&words)});
}

// Runs the job over a branch, with the arrays and states that it needs.
static void lower_branch(Nest *nest, const Point *root, Loops branch, Job job) {
  Kir *kir = nest->kir;
  Point point = point_with_branch(nest, root, branch), pieces[PIECES];
  ARRAY_EACH (each, job.reductions) {
    const Value *reduction = *each;
    Accumulator *begun = nest->accumulators[reduction->id];
    if (!begun) begin_reduction(nest, &point, reduction, branch);
    if (!reduction->is_carry || !storage_of(nest, reduction)->partials_in) continue;
    // A carry merges the chunks before this one, and then goes on with this one's terms.
    if (begun) {
      begun->over = reduction->over;
      begun->loops = branch;
    } else {
      Range *earlier = range_of(&point, branch.items[0].dimension);
      earlier->end = own_chunk(nest, reduction->over);
      earlier->inside = false;
    }
  }
  int count = split_into_pieces(nest, &point, pieces);
  ARRAY_EACH (goal, job.goals)
    for (int i = 0; i < count && storage_of(nest, *goal)->place; i++)
      declare_kept(nest, &pieces[i], *goal);
  Cursor outside = kir->cursor;
  if (point.is_real) kir_open_if(kir, point.is_real);
  Instruction *fence =
      nest->schedule->early_loads ? kir_add(kir, (Instruction){.kind = KIR_FENCE}) : NULL;
  for (int i = 0; i < count; i++) {
    pieces[i].fence = fence;
    pieces[i].is_real = NULL;
    pieces[i].values = arena_copy(nest->arena, point.values,
                                  sizeof *point.values * (size_t)nest->body->values.count);
    // The first chunk takes the odd elements.
    ARRAY_EACH (loop, nest->schedule->outer)
      if (i == ODD_ELEMENTS && loop->dimension.swept)
        kir_open_if(kir, expr_times(nest->algebra, hardware_counter(nest, loop), -1));
    walk(nest, pieces[i], job);
  }
  kir->cursor = outside;
  ARRAY_EACH (goal, job.goals) nest->kept[(*goal)->id].filled = storage_of(nest, *goal)->place;
  ARRAY_EACH (reduction, job.reductions) {
    if (storage_of(nest, *reduction)->partials_in || !reduces_across_rows(nest->body, *reduction))
      end_reduction(nest, &point, *reduction);
    if ((*reduction)->is_carry && job.is_sweep) nest->accumulators[(*reduction)->id] = NULL;
  }
}

static void merge_partials(Nest *nest, const Point *root, Values values) {
  ARRAY_EACH (first, values) {
    if (part_merge_leader(nest->part, values, *first) != *first) continue;
    Job job = {0};
    for (const Value **each = first; each < values.items + values.count; each++)
      if (part_merge_leader(nest->part, values, *each) == *first)
        ARRAY_PUSH(nest->arena, job.reductions, *each);
    lower_branch(nest, root, storage_of(nest, *first)->loops, job);
  }
}

// What a row has only one of.
static void lower_row_values(Nest *nest, const Point *root, Values values) {
  Point point = point_with_branch(nest, root, nest->schedule->inner);
  // Only some threads enter the loops over a selection's results, so nothing else may.
  Job job = {0}, by_rank = {0};
  merge_partials(nest, root, values);
  ARRAY_EACH (each, values) {
    const Storage *storage = storage_of(nest, *each);
    if ((*each)->is_carry) continue;
    if (storage->place) declare_kept(nest, &point, *each);
    if (value_is_effect(*each) && (*each)->axes & nest->body->ranks)
      ARRAY_PUSH(nest->arena, by_rank.goals, *each);
    else if (storage->place || value_is_effect(*each) ||
             !((*each)->axes & axes_set(nest->body->nested)))
      ARRAY_PUSH(nest->arena, job.goals, *each);
  }
  point.cold = true;
  point.outer_fence = NULL;
  walk(nest, point, job);
  ARRAY_EACH (goal, job.goals) nest->kept[(*goal)->id].filled = storage_of(nest, *goal)->place;
  walk(nest, point, by_rank);
}

static void lower_sweeps(Nest *nest, Point *root, const Job *unused) {
  (void)unused;
  ARRAY_EACH (sweep, nest->part->sweeps) {
    nest->sweep = sweep;
    lower_row_values(nest, root, sweep->before);
    if (sweep == nest->part->sweeps.items) {
      Point point = point_with_branch(nest, root, sweep->loops);
      find_prefetch_distances(nest, &point);
    }
    if (sweep->rows_in_block)
      kir_add(nest->kir, (Instruction){KIR_CUT, .constant.integer = sweep->rows_in_block});
    Job job = {.is_sweep = true};
    ARRAY_EACH (each, sweep->each) {
      const Value *value = *each;
      if (value->kind == VALUE_REDUCE && !reduces_nested(nest->body, value))
        ARRAY_PUSH(nest->arena, job.reductions, value);
      else if (value_is_effect(value) ||
               (storage_of(nest, value)->place && !nest->kept[value->id].filled))
        ARRAY_PUSH(nest->arena, job.goals, value);
    }
    if (sweep->each.count && nest->part->sweeps.count > 1) comment_on_sweep(nest, &job);
    if (sweep->each.count) lower_branch(nest, root, sweep->loops, job);
    root->outer_fence = NULL;
  }
}

// How many outer loops come before the first that is in the code.
static int leading_hardware_loops(const Schedule *schedule) {
  int count = 0;
  while (count < schedule->outer.count && loop_is_hardware(&schedule->outer.items[count])) count++;
  return count;
}

// What one block or task does around its rows: fill tiles, and reduce across them.
static void lower_block(Nest *nest, Point *root, const Job *unused) {
  (void)unused;
  const Schedule *schedule = nest->schedule;
  int entered = leading_hardware_loops(schedule);
  bool loads_ahead = schedule_trips(schedule, LOOP_UNROLLED, ACROSS_ROWS) > 1;
  ARRAY_EACH (value, nest->body->values) loads_ahead |= part_transposes(nest->part, *value);
  if (schedule->early_loads && loads_ahead)
    root->outer_fence = kir_add(nest->kir, (Instruction){.kind = KIR_FENCE});
  fill_tiles(nest, root);
  fill_staged_loads(nest, root);
  compact_loads(nest, root, false);

  Point branch = point_with_branch(nest, root, schedule->inner), rows = *root;
  Values across = {0};
  ARRAY_EACH (reduction, nest->body->reductions) {
    const Storage *storage = storage_of(nest, *reduction);
    if (reduces_across_rows(nest->body, *reduction) && storage->partials_out)
      ARRAY_PUSH(nest->arena, across, *reduction);
  }
  ARRAY_EACH (reduction, across) begin_reduction(nest, &branch, *reduction, schedule->inner);
  rows.pending = (Loops){schedule->outer.items + entered, .count = schedule->outer.count - entered};
  walk(nest, rows, (Job){.axes = EVERY_LOOP, .at_each_point = lower_sweeps});
  ARRAY_EACH (reduction, across) end_reduction(nest, &branch, *reduction);
  drain_staged_stores(nest, root);
}

static const Expr *task_bound(Nest *nest, const char *name) {
  return kir_atom(nest->kir, kir_symbol(nest->kir, name),
                  expr_plus(nest->algebra, nest->launch->blocks, 1));
}

static const Expr *open_tasks(Kir *kir, const char *name, const Expr *begin, const Expr *end,
                              const Expr *bound) {
  return kir_atom(kir,
                  kir_open(kir, (Instruction){KIR_FOR, .scalar = true, .name = name,
                                              .loop = LOOP_SERIAL, .index = begin, .limit = end}),
                  bound);
}

// The part's tasks that earlier turns take.
static const Expr *tasks_before(Nest *nest, const char *name, const Expr *turn) {
  Algebra *algebra = nest->algebra;
  const Expr *blocks = nest->part->blocks;
  return kir_let(nest->kir, name,
                 expr_div(algebra, expr_mul(algebra, turn, blocks), nest->launch->blocks),
                 expr_plus(algebra, blocks, 1));
}

// Returns this block's or task's number among the part's, which start at `first`.
static const Expr *open_grid(Nest *nest, const Expr *first, const char *name) {
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  const Expr *blocks = nest->part->blocks, *all = expr_plus(algebra, nest->launch->blocks, 1);
  bool alone = nest->launch->kernel->parts.count == 1;
  if (nest->turn) {
    if (blocks == nest->launch->blocks) return nest->turn;
    const Expr *begin = tasks_before(nest, "first", nest->turn),
               *end = tasks_before(nest, "end", expr_plus(algebra, nest->turn, 1));
    return open_tasks(kir, name, begin, end, blocks);
  }
  if (kir->lanes) {
    const Expr *begin = expr_sub(algebra, task_bound(nest, "first_task"), first);
    const Expr *end = expr_sub(algebra, task_bound(nest, "end_task"), first);
    if (!alone) {
      begin = kir_atom(kir,
                       kir_add(kir, (Instruction){KIR_MAX, .scalar = true, .name = "first",
                                                  .index = begin, .limit = number(nest, 0)}),
                       all);
      end = kir_min(kir, "end", end, blocks, all);
    }
    return open_tasks(kir, name, begin, end, blocks);
  }
  const Expr *block = kir_atom(kir, kir_symbol(kir, "blockIdx.x"), all);
  if (!alone) {
    block = expr_sub(algebra, kir_let(kir, "block", block, all), first);
    const Expr *tests[] = {expr_sub(algebra, expr_plus(algebra, blocks, -1), block), block};
    kir_open(kir, (Instruction){KIR_IF, .tests = {tests, expr_is(first, 0) ? 1 : 2, 2}});
  }
  return expr_is(blocks, 1) ? number(nest, 0) : kir_let(kir, name, block, blocks);
}

static void count_blocks(Nest *nest, const Expr *first) {
  Algebra *algebra = nest->algebra;
  const Loops outer = nest->schedule->outer;
  const char *name = nest->kir->lanes ? "task" : "block";
  int outermost = outer.count;
  for (int i = outer.count - 1; i >= 0; i--) {
    if (outer.items[i].blocks && !expr_is(outer.items[i].blocks, 1)) outermost = i;
    if (outermost == i && outer.items[i].blocks == nest->part->blocks) name = outer.items[i].name;
  }
  const Expr *rest = open_grid(nest, first, name);
  nest->block_counters = NEW_ARRAY(nest->arena, const Expr *, outer.count);
  for (int i = outer.count - 1; i >= 0; i--) {
    const Loop *loop = &outer.items[i];
    if (!loop->blocks) continue;
    const Expr *counter = i == outermost  ? rest
                          : i < outermost ? number(nest, 0)
                                          : expr_mod(algebra, rest, loop->blocks);
    nest->block_counters[i] = kir_let(nest->kir, loop->name, counter, loop->blocks);
    rest = expr_div(algebra, rest, loop->blocks);
  }
}

static void lower_part(Nest nest, const Part *part, const Expr *first) {
  int count = part->body->values.count;
  Cursor outside = nest.kir->cursor;
  nest.part = part;
  nest.body = part->body;
  nest.schedule = &part->schedule;
  nest.sweep = part->sweeps.items;
  nest.bytes_used = number(&nest, 0);
  nest.kept = NEW_ARRAY(nest.arena, Kept, count);
  nest.tiles = NEW_ARRAY(nest.arena, Instruction *, count);
  nest.accumulators = NEW_ARRAY(nest.arena, Accumulator *, count);
  nest.write_buffers = NEW_ARRAY(nest.arena, WriteBuffer, count);
  nest.row_starts = NEW_ARRAY(nest.arena, const Expr *, count);
  nest.distances = NEW_ARRAY(nest.arena, const Expr *, count);
  Point point = point_at_start(&nest);
  // A CPU's thread takes many tasks, and computes once what is the same for them all.
  Job invariant = {0};
  ARRAY_EACH (each, nest.sweep->before) {
    const Value *value = *each;
    if (nest.kir->lanes && !value->axes && !value->needs_grid_reduction && !value_is_effect(value))
      ARRAY_PUSH(nest.arena, invariant.goals, value);
  }
  walk(&nest, point, invariant);
  compact_loads(&nest, &point, true);
  open_write_buffers(&nest);
  count_blocks(&nest, first);
  ARRAY_EACH (loop, part->schedule.inner)
    if (loop->kind == LOOP_THREAD) hardware_counter(&nest, loop);
  nest.awaits_cluster = nest.launch->cluster > 1 && part_reduces(part, reduces_row);
  if (nest.awaits_cluster) KIR_EFFECT_OF(nest.kir, "cluster_arrive_relaxed", NULL);
  point.pending =
      (Loops){part->schedule.outer.items, .count = leading_hardware_loops(&part->schedule)};
  walk(&nest, point, (Job){.axes = EVERY_LOOP, .at_each_point = lower_block});
  nest.kir->cursor = outside;
  drain_write_buffers(&nest);
  int64_t room = nest.kir->lanes ? expr_value(nest.launch->scratch_bytes, nest.plan->options.dims)
                                 : nest.launch->shared_bytes;
  INVARIANT(expr_value(nest.bytes_used, nest.plan->options.dims) <= room);
}

Kir *lower_launch(Arena *arena, const Plan *plan, const Launch *launch, const Map *gathers) {
  const Target *target = plan->options.target;
  Kir *kir =
      kir_new(arena, plan->graph->algebra, target->kind == TARGET_CPU ? target->cpu.lanes : 0);
  Nest nest = {arena,
               kir->algebra,
               kir,
               plan,
               launch,
               gathers,
               .parameters = NEW_ARRAY(arena, Instruction *, launch->operands.count + 1)};
  kir_open(kir, (Instruction){KIR_FUNCTION, .text = launch->name});
  Map inputs = {0};
  for (int i = 0; i < launch->operands.count; i++) {
    const Operand *operand = &launch->operands.items[i];
    const Buffer *buffer = operand->buffer;
    bool is_update = buffer->kind == BUFFER_OUTPUT && map_get_string(&inputs, buffer->name);
    map_put_string(arena, &inputs, buffer->name, kir);
    nest.parameters[i] =
        kir_add(kir, (Instruction){KIR_PARAMETER, dtype_computed(buffer->dtype), buffer->dtype,
                                   .operand = operand, .limit = buffer->elements,
                                   .name = is_update ? arena_format(arena, "%s_new", buffer->name)
                                                     : buffer->name});
  }
  if (launch->checks_indices) nest.parameters[launch->operands.count] = kir_symbol(kir, "status");
  const Expr *first = number(&nest, 0);
  bool streams = false;
  Cursor outside = kir->cursor;
  if (launch->kernel->turns) {
    const Expr *begin = task_bound(&nest, "first_task");
    nest.turn = open_tasks(kir, "turn", begin, task_bound(&nest, "end_task"), launch->blocks);
  }
  ARRAY_EACH (part, launch->kernel->parts) {
    lower_part(nest, part, first);
    first = expr_add(kir->algebra, first, part->blocks);
    streams |= kir->lanes && part->schedule.non_temporal;
  }
  kir->cursor = outside;
  if (streams) KIR_EFFECT_OF(kir, "stream_fence", NULL);
  return kir;
}
