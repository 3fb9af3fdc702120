// A body's values as instructions, at one point of the loops.
#include "codegen/lower/nest.h"
#include "ir/cuts.h"

typedef struct {
  const Nest *nest;
  const Point *point;
} Binder;

static const Expr *bind_value_atom(void *context, const Atom *atom) {
  const Binder *binder = context;
  if (atom->kind != ATOM_VALUE) return NULL;
  Variables lane = atom->variables & binder->point->lane_axes ? VARIABLE(SLOT_LANE) : 0;
  return expr_value_atom(binder->nest->algebra, binder->point->values[atom->slot]->id,
                         VARIABLE(SLOT_COUNTER) | lane, atom->extent);
}

static LoopMap loop_map_at(const Nest *nest, const Point *point) {
  LoopMap loop_map = {nest->algebra, nest->body, .width = nest->schedule->width};
  if (point->piece == WHOLE_VECTORS) {
    loop_map.head = point->head;
    loop_map.head_modulo_width = point->head_modulo_width;
  }
  for (const Range *range = point->ranges; range < point->ranges + point->range_count; range++)
    loop_map_add(&loop_map, range->dimension.axes,
                 expr_add(nest->algebra, range->position, range->shift));
  return loop_map;
}

// Loops always count up, so a row that is scanned backwards is addressed from its end.
static const Expr *mirrored(const Nest *nest, const Expr *index) {
  const Expr *values[MAX_VARIABLES] = {0};
  for (Variables left = axes_set(nest->body->reduced); left; left &= left - 1) {
    int slot = __builtin_ctz(left);
    const Expr *extent = nest->body->extents[slot];
    values[slot] = expr_sub(nest->algebra, expr_plus(nest->algebra, extent, -1),
                            expr_variable(nest->algebra, slot, extent));
  }
  return expr_substitute(nest->algebra, index, values);
}

static const Expr *bind_with(const Nest *nest, const Point *point, const Expr *index,
                             const Expr *(*bind)(const LoopMap *, const Expr *)) {
  LoopMap loop_map = loop_map_at(nest, point);
  if (expr_has(index, ATOM_VALUE))
    index = expr_rewrite(nest->algebra, index, bind_value_atom, &(Binder){nest, point});
  if (nest->body->scans == SCANS_BACKWARDS) index = mirrored(nest, index);
  return bind(&loop_map, index);
}

const Expr *bind_at(const Nest *nest, const Point *point, const Expr *index) {
  return bind_with(nest, point, index, bind_index);
}

// Whether the test is known to give `result` in this copy of the code.
static bool is_settled(const Nest *nest, const Point *point, const Expr *test, bool result) {
  if (point->in_interior)
    return sweep_assumes(nest->sweep,
                         result ? test : expr_sub(nest->algebra, number(nest, -1), test));
  bool rises;
  int64_t turn = point->segment_end ? turning_point(nest->part, test, &rises) : NO_TURNING_POINT;
  if (turn == NO_TURNING_POINT) return false;
  return rises == result ? turn <= point->segment_start : turn >= point->segment_end;
}

static Tests guards_of(const Nest *nest, const Point *point, const Value *value) {
  Tests tests = {0};
  for (int i = 0; i < value->guard_count; i++)
    if (!is_settled(nest, point, value->guards[i], true))
      ARRAY_PUSH(nest->arena, tests, bind_with(nest, point, value->guards[i], bind_test));
  return tests;
}

Tests writer_tests(Nest *nest, const Point *point, Variables axes, Variables chunked) {
  Algebra *algebra = nest->algebra;
  const Loops lists[] = {nest->schedule->outer, nest->schedule->inner};
  Tests tests = {0};
  if (point->is_real) ARRAY_PUSH(nest->arena, tests, point->is_real);
  for (int i = 0; i < COUNT_OF(lists); i++)
    ARRAY_EACH (loop, lists[i]) {
      AxisList all = loop->dimension.axes;
      if (loop->kind > LOOP_THREAD || (all.count && !(axes_set(all) & ~axes))) continue;
      if (lists[i].items == nest->schedule->inner.items && axes & nest->body->ranks) continue;
      if (runs_along(loop, chunked) && (loop->kind == LOOP_GRID || !loop->dimension.swept))
        continue;
      const Expr *counter = hardware_counter(nest, loop);
      if (runs_along(loop, axes)) {
        // It has one element for each block of a row, and so for each few threads.
        int lacked = __builtin_popcount(axes_set(all) & ~axes);
        int64_t block =
            axes_extent(algebra, nest->body, axes_range(all, all.count - lacked, lacked))->constant;
        counter = loop->step < block ? expr_mod(algebra, counter, number(nest, block / loop->step))
                                     : number(nest, 0);
      }
      if (!expr_is(counter, 0)) ARRAY_PUSH(nest->arena, tests, expr_times(algebra, counter, -1));
    }
  return tests;
}

Instruction *parameter_of(const Nest *nest, const Node *node, const Buffer *buffer) {
  Instruction **parameter = nest->parameters;
  while (node ? (*parameter)->operand->buffer->node != node
              : (*parameter)->operand->buffer != buffer)
    parameter++;
  return *parameter;
}

const char *name_of(const Nest *nest, const Value *value, const char *role) {
  const char *stem = value_is_access(value)        ? parameter_of(nest, value->node, NULL)->name
                     : value->name                 ? value->name
                     : value->kind == VALUE_REDUCE ? reducer_info(value->reducer)->name
                     : value->kind == VALUE_SCAN   ? "scanned"
                     : value->kind == VALUE_OP     ? op_info(value->op)->name
                                                   : "value";
  return role ? arena_format(nest->arena, "%s_%s", stem, role) : stem;
}

int line_of(const Nest *nest, const Value *value) {
  const Operator *origin = value->origin;
  if (value_is_access(value)) {
    const Buffer *buffer = parameter_of(nest, value->node, NULL)->operand->buffer;
    const Graph *graph = nest->plan->graph;
    if (buffer->kind == BUFFER_INPUT) return span_line(graph->inputs.items[buffer->port].span);
    if (value->kind == VALUE_LOAD) return 0; // Its line is another kernel's.
    if (buffer->kind == BUFFER_OUTPUT) return span_line(graph->outputs.items[buffer->port].span);
    origin = value->node->origin;
  }
  return origin ? span_line(origin->span) : 0;
}

static Instruction *lower_access(Nest *nest, const Point *point, const Value *access) {
  if (nest->tiles[access->id]) return access_tile(nest, point, access);
  if (nest->write_buffers[access->id].memory) return store_in_buffer(nest, point, access);
  Instruction *array = parameter_of(nest, access->node, NULL);
  LoopMap loop_map = loop_map_at(nest, point);
  const Expr *index = bind_at(nest, point, access->index);
  bool stores = access->kind == VALUE_STORE;
  Tests tests = guards_of(nest, point, access),
        alone = stores ? writer_tests(nest, point, access->axes, 0) : (Tests){0};
  ARRAY_EACH (test, alone) ARRAY_PUSH(nest->arena, tests, *test);
  Instruction *made = stores
                          ? kir_store(nest->kir, array, index, point->values[access->args[0]->id])
                          : kir_load(nest->kir, array, index);
  // A float may move as the integer that holds its bits.
  made->type = access->type;
  made->narrow = access->narrow;
  made->op = access->op;
  made->tests = tests;
  made->active = point->active;
  made->alignment = vector_alignment(&loop_map, index);
  return made;
}

// A load may be issued early if its address needs nothing from the sweep itself.
static Instruction *fence_for(const Nest *nest, const Point *point, const Value *load) {
  if (!access_is_streamed(nest->schedule, load) || load->axes & axes_set(nest->body->nested))
    return NULL;
  for (int i = 0; i < load->arg_count; i++)
    if (load->args[i]->axes & axes_set(nest->schedule->along)) return NULL;
  return point->outer_fence && !load->arg_count ? point->outer_fence : point->fence;
}

Instruction *lower_load(Nest *nest, const Point *point, const Value *load) {
  Instruction *made = lower_access(nest, point, load);
  made->name = name_of(nest, load, "value");
  if (nest->tiles[load->id]) return made;
  made->fence = fence_for(nest, point, load);
  made->non_temporal = !nest->kir->lanes && nest->schedule->non_temporal &&
                       !access_is_broadcast(nest->schedule, load) &&
                       !made->args[0]->operand->written;
  if (nest->body->weighted && storage_of(nest, load)->prefetched)
    prefetch_coming_terms(nest, load, made);
  return made;
}

static Instruction *lower_check(Nest *nest, const Point *point, const Value *check) {
  Kir *kir = nest->kir;
  const Span *gather = map_get(nest->gathers, &check->node->origin->span, sizeof(Span));
  Instruction *is_bad = KIR_OP_OF(kir, OP_NOT, point->values[check->args[0]->id]);
  Cursor outside = kir->cursor;
  Tests tests = guards_of(nest, point, check);
  if (point->is_real) ARRAY_PUSH(nest->arena, tests, point->is_real);
  Instruction *made = kir_open(
      kir, (Instruction){KIR_IF, .args = {is_bad}, .tests = tests, .active = point->active});
  Instruction *which = kir_number(kir, gather - nest->plan->gathers.items + 1);
  KIR_EFFECT_OF(kir, "report_bad_index", nest->parameters[nest->launch->operands.count], which);
  kir->cursor = outside;
  return made;
}

static Instruction *lower_operation(Nest *nest, const Point *point, const Value *value) {
  static const KirKind kinds[] = {
      [VALUE_CONSTANT] = KIR_CONSTANT, [VALUE_INDEX] = KIR_INDEX, [VALUE_TEST] = KIR_TEST,
      [VALUE_RANDOM] = KIR_RANDOM,     [VALUE_OP] = KIR_OP,       [VALUE_CALL] = KIR_CALL};
  for (int holds = 0; holds < 2 && value->kind == VALUE_TEST; holds++)
    if (is_settled(nest, point, value->index, holds))
      return kir_constant(nest->kir, DTYPE_BOOL, (Scalar){.integer = holds});
  Instruction made = {kinds[value->kind],    value->type,
                      value->narrow,         .name = value->name,
                      .text = value->callee, .constant = value->constant,
                      .op = value->op,       .coarse = value->coarse};
  // The other arguments of a value with an index are named in that.
  int count = value->index ? value->kind == VALUE_RANDOM : value->arg_count;
  for (int i = 0; i < count; i++) made.args[i] = point->values[value->args[i]->id];
  made.canonical_nan = count && value->args[0]->canonical_nan;
  if (value->kind == VALUE_RANDOM) made.constant.integer = value->node->as.call;
  made.splits_loop = point->whole_steps && value == nest->sweep->mask;
  if (made.splits_loop) made.constant.integer = nest->sweep->mask_constant;
  if (value->index)
    made.index = bind_with(nest, point, value->index,
                           value->kind == VALUE_TEST && !made.splits_loop ? bind_test : bind_index);
  return kir_add(nest->kir, made);
}

static Instruction *lower_value(Nest *nest, const Point *point, const Value *value) {
  if (nest->kept[value->id].filled) {
    Instruction *recalled = load_kept(nest, point, value);
    if (recalled->args[0]->kind == KIR_VIEW && !nest->kir->lanes) recalled->fence = point->fence;
    return recalled;
  }
  Instruction *made;
  int first_made = nest->kir->instructions.count;
  switch (value->kind) {
  case VALUE_LOAD: made = lower_load(nest, point, value); break;
  case VALUE_CHECK: made = lower_check(nest, point, value); break;
  case VALUE_REDUCE: made = reduction_result(nest, point, value); break;
  case VALUE_SCAN:
    made = point->values[value->args[0]->id] = scan_term(nest, point, value->args[0]);
    made->name = name_of(nest, value, NULL);
    break;
  case VALUE_RANKED:
    made = load_ranked(nest, point, value->args[0], (int)value->constant.integer,
                       bind_at(nest, point, value->index));
    made->tests = guards_of(nest, point, value);
    break;
  case VALUE_STORE:
    made = lower_access(nest, point, value);
    made->non_temporal = bypasses_cache(nest, point, value);
    if (value->op && !nest->kir->lanes) made = update_atomically(nest, made);
    break;
  default: made = lower_operation(nest, point, value);
  }
  if (!point->whole_steps || !nest->sweep->stages) return made;
  made->stage = nest->sweep->stages[value->id] + 1;
  // A scan changes its carry, and must do so in its own stage.
  for (int id = first_made; id < nest->kir->instructions.count; id++) {
    Instruction *step = nest->kir->instructions.items[id];
    if (kir_is_effect(step)) step->stage = made->stage;
  }
  return made;
}

const bool *find_needed(const Nest *nest, const Point *point, const Job *job) {
  bool *needed = NEW_ARRAY(nest->arena, bool, nest->body->values.count);
  ARRAY_EACH (goal, job->goals) needed[(*goal)->id] = true;
  ARRAY_EACH (reduction, job->reductions)
    for (int i = 0; i < (*reduction)->arg_count && !storage_of(nest, *reduction)->partials_in; i++)
      needed[(*reduction)->args[i]->id] = true;
  for (int id = nest->body->values.count - 1; id >= 0; id--) {
    const Value *value = nest->body->values.items[id];
    needed[id] &= !point->values[id] && !value->is_carry;
    bool is_known =
        nest->kept[id].filled || (value->kind == VALUE_REDUCE &&
                                  (!reduces_nested(nest->body, value) || is_summed(point, value)));
    for (int i = 0; needed[id] && !is_known && i < value->arg_count; i++)
      needed[value->args[i]->id] = true;
  }
  return needed;
}

Job lower_ready(Nest *nest, Point *point, Job job) {
  if (!job.goals.count && !job.reductions.count) return job;
  Variables pending = 0;
  ARRAY_EACH (loop, point->pending) pending |= loop_axes(nest->algebra, nest->body, loop);
  const bool *needed = find_needed(nest, point, &job);
  const Value **goal = job.goals.items, **end = goal + job.goals.count;
  Values rest = {0};
  // In the body's order, which is what lets a store overwrite an input.
  ARRAY_EACH (each, nest->body->values) {
    const Value *value = *each;
    bool is_goal = goal < end && *goal == value, is_ready = !(value->axes & pending);
    goal += is_goal;
    if (needed[value->id] || is_goal) nest->kir->line = line_of(nest, value);
    if (needed[value->id] && is_ready) point->values[value->id] = lower_value(nest, point, value);
    if (needed[value->id] && !is_ready) sum_ahead(nest, point, value);
    if (is_goal && !is_ready) ARRAY_PUSH(nest->arena, rest, value);
    if (is_goal && is_ready && nest->kept[value->id].arrays[0])
      store_kept(nest, point, value)->stage = point->values[value->id]->stage;
  }
  nest->kir->line = 0;
  job.goals = rest;
  return job;
}
