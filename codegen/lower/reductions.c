// A reduction's states: where they begin, how they take terms, and where they end.
#include "codegen/lower/nest.h"

State state_at(const Nest *nest, const Point *point, const Accumulator *accumulator) {
  State state = accumulator->state;
  state.index = subscript_at(nest, point, &accumulator->indexing);
  return state;
}

static Instruction *initial_value(Nest *nest, const Point *point, const Accumulator *accumulator,
                                  int field) {
  // A subtotal that began afresh would, for one, have to find the maximum all over again.
  if (!accumulator->total || !accumulator->state.reducer->fields[field].inherited)
    return state_identity(&accumulator->state, field);
  State total = state_at(nest, point, accumulator->total);
  return state_get(&total, field);
}

static void initialise(Nest *nest, Point *point, const Job *job) {
  const Accumulator *accumulator = nest->accumulators[job->subject->id];
  State state = state_at(nest, point, accumulator);
  for (int field = 0; field < state.reducer->field_count; field++)
    state_set(&state, field, initial_value(nest, point, accumulator, field));
}

static void declare_states(Nest *nest, const Point *point, const Value *reduction,
                           Accumulator declared) {
  Accumulator *accumulator = nest->accumulators[reduction->id] =
      arena_copy(nest->arena, &declared, sizeof declared);
  if (reduction->selected) {
    begin_selection(nest, reduction);
    return;
  }
  State *state = &accumulator->state;
  Place place =
      reduces_nested(nest->body, reduction) ? PLACE_REGISTERS : storage_of(nest, reduction)->place;
  accumulator->indexing = indexing_at(nest, point, reduction, reduction->axes, place);
  bool is_scalar = accumulator->indexing.place == PLACE_REGISTERS && !accumulator->indexing.count;
  for (int field = 0; field < state->reducer->field_count; field++) {
    DType type = state_field_type(state, field);
    const char *name = name_of(nest, reduction, state->reducer->fields[field].name);
    if (accumulator->total) name = arena_format(nest->arena, "%s_part", name);
    Instruction *initial = is_scalar ? initial_value(nest, point, accumulator, field) : NULL;
    state->fields[field] = declare_array(nest, &accumulator->indexing, name, type, type);
    if (is_scalar) state->fields[field]->args[0] = initial;
  }
  if (!is_scalar) for_each_point(nest, *point, reduction->axes, reduction, initialise);
}

static void view_partials(Nest *nest, const Value *reduction, const Partials *partials) {
  Accumulator *accumulator = nest->accumulators[reduction->id];
  const ReducerInfo *reducer = accumulator->state.reducer;
  const Expr *states = expr_mul(
      nest->algebra, axes_extent(nest->algebra, nest->body, partials->results), partials->count);
  Instruction *buffer = parameter_of(nest, NULL, partials->buffer);
  for (int field = 0; field < reducer->field_count; field++) {
    DType type = state_field_type(&accumulator->state, field);
    const char *name = arena_format(nest->arena, "%s_partials",
                                    name_of(nest, reduction, reducer->fields[field].name));
    accumulator->partials[field] = kir_add(
        nest->kir, (Instruction){KIR_VIEW, type, type, .args = {buffer}, .name = name,
                                 .operand = buffer->operand, .limit = states,
                                 .index = expr_times(nest->algebra, states,
                                                     field * reduction_field_bytes(reduction))});
  }
}

const Expr *partial_index(const Nest *nest, const Point *point, const Partials *partials,
                          const Expr *chunk) {
  Algebra *algebra = nest->algebra;
  const Expr *result = bind_at(nest, point, axes_position(algebra, nest->body, partials->results));
  if (!partials->results_contiguous)
    return expr_add(algebra, expr_mul(algebra, result, partials->count), chunk);
  return expr_add(algebra,
                  expr_mul(algebra, chunk, axes_extent(algebra, nest->body, partials->results)),
                  result);
}

static bool takes_terms_in_order(const Nest *nest, const Value *reduction, Loops branch) {
  if (!reduction->over) return true; // Its axis is unrolled.
  ARRAY_EACH (loop, branch)
    if (loop->spread && loop->trips > 1) return false;
  return __builtin_popcount(reduction->over) == 1 && !nest->body->scans &&
         reduction->arg_count == reducer_info(reduction->reducer)->term_size;
}

void begin_reduction(Nest *nest, const Point *point, const Value *reduction, Loops branch) {
  const Partials *partials = storage_of(nest, reduction)->partials_in;
  State state = {nest->kir, reducer_of(reduction, nest->kir->lanes), reduction_type(reduction),
                 .result_type = reduction->type,
                 .in_order = takes_terms_in_order(nest, reduction, branch)};
  declare_states(nest, point, reduction,
                 (Accumulator){state,
                               .over = partials ? VARIABLE(AXIS_OF_PARTIALS) : reduction->over,
                               .loops = branch});
  if (partials) view_partials(nest, reduction, partials);
}

static void merge_partial(Nest *nest, const Point *point, const Value *reduction,
                          const State *state) {
  const Accumulator *accumulator = nest->accumulators[reduction->id];
  const Expr *chunk = range_of(point, accumulator->loops.items[0].dimension)->position;
  const Expr *index = partial_index(nest, point, storage_of(nest, reduction)->partials_in, chunk);
  Instruction *later[MAX_FIELDS];
  for (int field = 0; field < state->reducer->field_count; field++) {
    later[field] = kir_load(nest->kir, accumulator->partials[field], index);
    later[field]->active = point->active;
    later[field]->fence = point->fence;
  }
  const Value *softmax = weighted_by(nest->body, reduction);
  if (softmax) later[0] = rescaled_partial(nest, point, softmax, chunk, later[0]);
  if (reduction->is_carry)
    advance_scan(nest, point, reduction, later);
  else if (reduction->selected)
    offer_key(nest, point, reduction, later);
  else
    state->reducer->merge(state, later);
}

// Where lanes or threads are separate results, those past the end are never stored.
Instruction *real_terms(Nest *nest, const Point *point, const Accumulator *accumulator) {
  if (point->active && point->lane_axes & accumulator->over)
    return KIR_CALL_OF(nest->kir, "first_lanes", DTYPE_BOOL, kir_index(nest->kir, point->active));
  if (!point->is_real || accumulator->over & axes_set(nest->body->nested)) return NULL;
  return kir_add(nest->kir,
                 (Instruction){KIR_TEST, DTYPE_BOOL, DTYPE_BOOL, .index = point->is_real});
}

void accumulate(Nest *nest, const Point *point, const Value *reduction) {
  const Accumulator *accumulator = nest->accumulators[reduction->id];
  State state = state_at(nest, point, accumulator);
  state.mask = real_terms(nest, point, accumulator);
  if (accumulator->over == VARIABLE(AXIS_OF_PARTIALS)) {
    merge_partial(nest, point, reduction, &state);
    return;
  }
  if (reduction->is_carry) {
    if (!point->values[reduction->id]) scan_term(nest, point, reduction);
    return;
  }
  Instruction **terms = NEW_ARRAY(nest->arena, Instruction *, reduction->arg_count);
  for (int i = 0; i < reduction->arg_count; i++) {
    terms[i] = point->values[reduction->args[i]->id];
    if (accumulator->terms && accumulator->terms[i])
      kir_store(nest->kir, accumulator->terms[i],
                subscript_at(nest, point, &accumulator->term_indexing), terms[i]);
  }
  if (accumulator->terms) return;
  if (reduction->selected)
    offer_key(nest, point, reduction, terms);
  else
    state_accumulate(&state, terms, reduction->arg_count);
}

// An argument that comes again, as in a sum of squares, needs no second array.
static int first_alike(const Value *reduction, int arg) {
  int first = 0;
  while (reduction->args[first] != reduction->args[arg]) first++;
  return first;
}

Values begin_grouping(Nest *nest, const Point *point, const Loop *loop, Values reductions) {
  Values grouped = {0};
  for (int i = 0; loop->groups_terms && i < reductions.count; i++) {
    const Value *reduction = reductions.items[i];
    Accumulator *accumulator = nest->accumulators[reduction->id];
    // A GPU hides the wait for each term, so it groups them only to keep a long sum's chain short.
    bool gains =
        nest->kir->lanes || point->in_serial_loop || accumulator->state.reducer->prefers_groups;
    if (!gains || reduction->is_carry || !accumulator->state.reducer->accumulate ||
        !runs_along(loop, accumulator->over) || unrolled_trips(point, loop->dimension) == 1)
      continue;
    accumulator->term_indexing =
        indexing_at(nest, point, reduction, reduction->axes | reduction->over, PLACE_REGISTERS);
    accumulator->terms = NEW_ARRAY(nest->arena, Instruction *, reduction->arg_count);
    for (int arg = 0; arg < reduction->arg_count; arg++) {
      if (first_alike(reduction, arg) != arg) continue;
      DType type = reduction->args[arg]->type;
      accumulator->terms[arg] = declare_array(nest, &accumulator->term_indexing,
                                              name_of(nest, reduction, "terms"), type, type);
      accumulator->terms[arg]->write_once = true;
    }
    ARRAY_PUSH(nest->arena, grouped, reduction);
  }
  return grouped;
}

static void take_group(Nest *nest, Point *point, const Job *job) {
  const Value *reduction = job->subject;
  const Accumulator *accumulator = nest->accumulators[reduction->id];
  const Loop *loop = point->pending.items;
  while (!loop->groups_terms) loop++;
  Range *range = range_of(point, loop->dimension);
  Instructions terms = {0};
  for (int trips = unrolled_trips(point, loop->dimension); trips; trips--) {
    const Expr *subscript = subscript_at(nest, point, &accumulator->term_indexing);
    for (int arg = 0; arg < reduction->arg_count; arg++)
      ARRAY_PUSH(nest->arena, terms,
                 kir_load(nest->kir, accumulator->terms[first_alike(reduction, arg)], subscript));
    range->slot = expr_plus(nest->algebra, range->slot, 1);
  }
  State state = state_at(nest, point, accumulator);
  nest->kir->line = line_of(nest, reduction);
  state_accumulate(&state, terms.items, terms.count);
  nest->kir->line = 0;
}

void end_grouping(Nest *nest, const Point *point, Values grouped) {
  ARRAY_EACH (reduction, grouped) {
    for_each_point(nest, *point, (*reduction)->axes, *reduction, take_group);
    nest->accumulators[(*reduction)->id]->terms = NULL;
  }
}

void begin_subtotals(Nest *nest, const Point *point, const Loop *loop, Values reductions) {
  ARRAY_EACH (reduction, reductions) {
    Accumulator *total = nest->accumulators[(*reduction)->id], subtotal = *total;
    subtotal.total = total;
    if (runs_along(loop, total->over) && !(*reduction)->selected)
      declare_states(nest, point, *reduction, subtotal);
  }
}

// Whether sums that are under way are relative to its maximum.
static bool weights_sums(const Nest *nest, const Value *reduction) {
  ARRAY_EACH (sum, nest->body->reductions)
    if (weighted_by(nest->body, *sum) == reduction) return !storage_of(nest, *sum)->partials_in;
  return false;
}

static void add_subtotal(Nest *nest, Point *point, const Job *job) {
  const Accumulator *accumulator = nest->accumulators[job->subject->id];
  State part = state_at(nest, point, accumulator),
        total = state_at(nest, point, accumulator->total);
  Instruction *later[MAX_FIELDS];
  for (int field = 0; field < part.reducer->field_count; field++)
    later[field] = state_get(&part, field);
  nest->kir->line = line_of(nest, job->subject);
  Instruction *maximum = weights_sums(nest, job->subject) ? state_get(&total, 0) : NULL;
  total.reducer->merge(&total, later);
  if (maximum) rescale_weighted_sums(nest, point, job->subject, maximum, true);
  nest->kir->line = 0;
}

void end_subtotals(Nest *nest, const Point *point, const Loop *loop, Values reductions) {
  ARRAY_EACH (reduction, reductions) {
    Accumulator **accumulator = &nest->accumulators[(*reduction)->id];
    if (!runs_along(loop, (*accumulator)->over) || (*reduction)->selected) continue;
    for_each_point(nest, *point, (*reduction)->axes, *reduction, add_subtotal);
    *accumulator = (*accumulator)->total;
  }
}

const Expr *own_chunk(Nest *nest, Variables over) {
  const Expr *chunk = number(nest, 0);
  ARRAY_EACH (loop, nest->schedule->outer) {
    if (!loop_is_hardware(loop) || !runs_along(loop, over)) continue;
    chunk = expr_mul(nest->algebra, chunk, loop->blocks ? loop->blocks : number(nest, loop->trips));
    chunk = expr_add(nest->algebra, chunk, hardware_counter(nest, loop));
  }
  return chunk;
}

// The hardware loops that a reduction is not merged across each leave a state of their own.
static void leave_partial(Nest *nest, const Point *point, const Value *reduction,
                          const State *state) {
  const Accumulator *accumulator = nest->accumulators[reduction->id];
  const Expr *chunk = folded_chunk(nest, point, own_chunk(nest, accumulator->over));
  const Expr *index = partial_index(nest, point, storage_of(nest, reduction)->partials_out, chunk);
  Tests tests = writer_tests(nest, point, reduction->axes, accumulator->over);
  for (int field = 0; field < state->reducer->field_count; field++) {
    Instruction *store =
        kir_store(nest->kir, accumulator->partials[field], index, state_get(state, field));
    ARRAY_COPY(nest->arena, store->tests, tests);
    store->active = point->active;
  }
}

static void complete(Nest *nest, Point *point, const Job *job) {
  const Value *reduction = job->subject;
  const Accumulator *accumulator = nest->accumulators[reduction->id];
  State state = state_at(nest, point, accumulator);
  nest->kir->line = line_of(nest, reduction);
  bool rescales =
      weights_sums(nest, reduction) && schedule_trips(nest->schedule, LOOP_THREAD, ALONG_ROWS) > 1;
  Instruction *maximum = rescales ? state_get(&state, 0) : NULL;
  ARRAY_EACH (loop, accumulator->loops) {
    if (reduction->is_carry || !loop_is_hardware(loop) || !runs_along(loop, accumulator->over))
      continue;
    // A block of a row lies in only a few of its threads.
    bool is_block = axes_set(loop->dimension.axes) & ~accumulator->over;
    int64_t count = is_block
                        ? (int64_t)axes_points(nest->body, accumulator->over, NULL) / loop->step
                        : loop->trips;
    merge_trips(nest, point, reduction, &state, loop, (int)count);
  }
  const Loop *cluster = loops_find(nest->schedule->outer, LOOP_CLUSTER);
  if (cluster && reduces_row(nest->body, reduction))
    merge_trips(nest, point, reduction, &state, cluster, cluster->trips);
  if (maximum) rescale_weighted_sums(nest, point, reduction, maximum, false);
  if (storage_of(nest, reduction)->partials_out) leave_partial(nest, point, reduction, &state);
  nest->kir->line = 0;
}

void end_reduction(Nest *nest, const Point *point, const Value *reduction) {
  const Partials *partials = storage_of(nest, reduction)->partials_out;
  if (partials) view_partials(nest, reduction, partials);
  if (reduction->selected)
    end_selection(nest, point, reduction);
  else
    for_each_point(nest, *point, reduction->axes, reduction, complete);
}

// Its axis may be one that an enclosing reduction is walking too, so it starts on that afresh.
static Point with_own_loops(const Nest *nest, const Point *point, const Value *reduction) {
  Point own = *point, fresh = point_at_start(nest);
  own.values = NEW_ARRAY(nest->arena, Instruction *, nest->body->values.count);
  ARRAY_EACH (value, nest->body->values)
    if (!((*value)->axes & reduction->over)) own.values[(*value)->id] = point->values[(*value)->id];
  own.pending = (Loops){0};
  const Loop *vector = NULL; // It must stay innermost.
  ARRAY_EACH (loop, nest->schedule->nested) {
    if (!runs_along(loop, reduction->over)) continue;
    *range_of(&own, loop->dimension) = *range_of(&fresh, loop->dimension);
    if (loop->kind == LOOP_LANE) own.active = NULL;
    if (loop->kind == LOOP_VECTOR)
      vector = loop;
    else
      ARRAY_PUSH(nest->arena, own.pending, *loop);
  }
  ARRAY_EACH (loop, point->pending)
    if (!runs_along(loop, reduction->over)) ARRAY_PUSH(nest->arena, own.pending, *loop);
  if (vector) ARRAY_PUSH(nest->arena, own.pending, *vector);
  return own;
}

bool waits_for_scan(const Nest *nest, const Point *point, const Value *reduction) {
  if (!nest->body->scans) return false;
  const bool *needed = find_needed(nest, point, &(Job){.reductions = {&reduction, 1, 1}});
  ARRAY_EACH (value, nest->body->values)
    if (needed[(*value)->id] && (*value)->kind == VALUE_SCAN && !nest->kept[(*value)->id].filled &&
        !((*value)->axes & reduction->over))
      return true;
  return false;
}

void run_nested_reductions(Nest *nest, const Point *point, Values reductions) {
  ARRAY_EACH (reduction, reductions) INVARIANT(!waits_for_scan(nest, point, *reduction));
  bool has_own_axis = reductions.items[0]->over & axes_set(nest->body->nested);
  Point own = has_own_axis ? with_own_loops(nest, point, reductions.items[0]) : *point;
  ARRAY_EACH (reduction, reductions)
    begin_reduction(nest, &own, *reduction,
                    has_own_axis ? nest->schedule->nested : nest->schedule->inner);
  walk(nest, own, (Job){.reductions = reductions});
  ARRAY_EACH (reduction, reductions) end_reduction(nest, &own, *reduction);
}

void sum_together(Nest *nest, Point *point, const Job *job) {
  const Body *body = nest->body;
  const bool *needed = find_needed(nest, point, job);
  Values sums = {0};
  for (int id = 0; id < body->values.count; id++) {
    const Value *sum = body->values.items[id];
    if (!needed[id] || !reduces_nested(body, sum) || nest->kept[id].filled ||
        is_summed(point, sum) || !(sum->over & axes_set(body->nested) & ~body->ranks) ||
        sum->axes & axes_set(body->nested) || (sums.count && sum->over != sums.items[0]->over))
      continue;
    const bool *first = find_needed(nest, point, &(Job){.reductions = {&sum, 1, 1}});
    bool waits = waits_for_scan(nest, point, sum);
    ARRAY_EACH (other, body->reductions)
      waits |=
          first[(*other)->id] && reduces_nested(body, *other) && !nest->kept[(*other)->id].filled;
    if (!waits) ARRAY_PUSH(nest->arena, sums, sum);
  }
  if (!sums.count) return;
  run_nested_reductions(nest, point, sums);
  ARRAY_COPY(nest->arena, point->summed, point->summed);
  ARRAY_EACH (sum, sums) ARRAY_PUSH(nest->arena, point->summed, *sum);
}

Instruction *reduction_result(Nest *nest, const Point *point, const Value *reduction) {
  if (reduction->selected) return nest->accumulators[reduction->id]->state.fields[0];
  if (reduces_nested(nest->body, reduction) && !is_summed(point, reduction))
    run_nested_reductions(nest, point, (Values){&reduction, 1, 1});
  nest->kir->line = line_of(nest, reduction);
  State state = state_at(nest, point, nest->accumulators[reduction->id]);
  Instruction *result = state_result(&state);
  result->name = name_of(nest, reduction, "result");
  // The state changes no more.
  result->write_once = result->kind == KIR_LOAD;
  return result;
}
