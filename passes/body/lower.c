// The largest reduction that is left anchors a body, or else the largest root does. Every root that
// has a place in the anchor's domain joins it, and the rest wait for the next body.
#include "passes/body/lower.h"

#include "passes/body/index_maps.h"
#include "passes/body/inline.h"
#include "passes/body/register_tile.h"
#include "passes/body/scatters.h"
#include "passes/body/selections.h"
#include "passes/body/short_axes.h"
#include "passes/cost/traffic.h"

enum { MOST_BODIES = 64 };

// Something to store: a root, one piece of a root that is a concat, or the values of an update.
typedef struct {
  const Node *node, *destination;
  const Expr *start; // Of the piece.
  bool done, placed;
  Index index;
  Variables axes;
} Goal;

typedef struct {
  Planner *planner;
  Arena *arena;
  BodyForm form;
  bool unrolls_records, has_records;
  ARRAY(Goal) goals;
  Refusal refusal;
} Lowering;

static void add_goals(Lowering *lowering, const Node *root) {
  Algebra *algebra = lowering->planner->algebra;
  const Expr *start = expr_constant(algebra, 0);
  bool pieces = root->op == OP_CONCAT;
  for (int i = 0; i < (pieces ? root->arg_count : 1); i++) {
    const Node *node = pieces                  ? root->args[i]
                       : root->op == OP_UPDATE ? root->args[UPDATE_VALUES]
                                               : root;
    if (!expr_is(shape_elements(algebra, node->shape), 0))
      ARRAY_PUSH(lowering->planner->scratch, lowering->goals,
                 (Goal){.node = node, .destination = root, .start = start});
    if (pieces) start = expr_add(algebra, start, node->shape->sizes[root->as.axis]);
  }
}

static unsigned combined_axes(const Node *node) {
  return op_is(node->op, CLASS_SCAN) ? 1U << node->as.scan.axis : node->as.axes;
}

// A scan or a selection wins, since it fits no other domain. Then more elements; then rows over
// columns, which can ride along; then longer rows over blocks.
static bool anchors_better(const Planner *planner, const Node *a, const Node *b) {
  if (op_is(a->op, CLASS_REDUCTION) != op_is(b->op, CLASS_REDUCTION))
    return op_is(b->op, CLASS_REDUCTION);
  const int64_t *dims = planner->options->dims;
  double a_count = shape_count(a->args[0]->shape, dims),
         b_count = shape_count(b->args[0]->shape, dims);
  if (a_count != b_count) return a_count > b_count;
  bool a_rows = combined_axes(a) >> (a->shape->rank - 1),
       b_rows = combined_axes(b) >> (b->shape->rank - 1);
  if (a_rows != b_rows) return a_rows;
  return shape_count(a->shape, dims) < shape_count(b->shape, dims);
}

// With `outermost`, it does not look behind other reductions.
static void find_reduction(Planner *planner, const Node *node, bool outermost, const Node **best) {
  if (note_on(&planner->visits, node) || planner_loads(planner, node)) return;
  note_put(&planner->visits, node, node);
  if (op_is(node->op, CLASS_SELECTION) &&
      selection_is_written_out(node, planner->options->target->kind))
    return;
  bool reduces = op_combines(node->op);
  if (reduces && (!*best || anchors_better(planner, node, *best))) *best = node;
  for (int i = 0; i < node->arg_count && !(reduces && outermost); i++)
    find_reduction(planner, node->args[i], outermost, best);
}

static const Node *anchoring_reduction(Lowering *lowering, bool outermost) {
  const Node *reduction = NULL;
  notes_forget(&lowering->planner->visits);
  ARRAY_EACH (goal, lowering->goals) {
    if (goal->done) continue;
    find_reduction(lowering->planner, goal->node, outermost, &reduction);
    if (goal->destination->op == OP_UPDATE)
      find_reduction(lowering->planner, goal->destination->args[UPDATE_SLOTS], outermost,
                     &reduction);
  }
  return reduction;
}

static Body *empty_body(Arena *arena, const Domain *domain) {
  Body *body = NEW(arena, Body);
  for (int slot = 0; slot < domain->count; slot++) {
    const Axis *axis = &domain->axes[slot];
    AxisList *list = axis->reduced ? &body->reduced : &body->parallel;
    body->extents[slot] = axis->extent;
    if (axis->weighted) body->weighted = VARIABLE(slot);
    if (!axis->unrolled) list->slots[list->count++] = (signed char)slot;
  }
  body->ranks = domain_ranks(domain);
  if (body->ranks) {
    body->extents[domain->count] = domain->selected;
    body->nested.slots[body->nested.count++] = (signed char)domain->count;
  }
  return body;
}

// A root may have an element for each point, each row, each block of a row, or each column.
static bool is_a_level(const Domain *domain, Variables axes) {
  Variables missing = (VARIABLE(domain->count) - 1) & ~axes, reduced = domain_reduced(domain);
  if (!missing || axes == reduced) return !missing || reduced;
  return !(missing & ~reduced) && missing == (reduced & ~(VARIABLE(__builtin_ctz(missing)) - 1));
}

// Or it may have one for each result of a row's selection.
static bool place_by_rank(IndexMaps *maps, Goal *goal) {
  Domain *domain = maps->domain;
  if (!domain_ranks(domain)) return false;
  Domain results = domain_of_results(domain);
  maps->domain = &results;
  bool found = index_maps_find(maps, goal->node, &goal->index, &goal->axes);
  maps->domain = domain;
  return found && goal->axes == (domain_parallel(domain) | domain_ranks(domain));
}

static const Value *store_at(Inliner *inliner, const Goal *goal, Index index) {
  Builder *builder = &inliner->builder;
  const Node *destination = goal->destination;
  const Value *value = (destination->op == OP_COUNTDOWN ? inline_countdown : inline_value)(
      inliner, goal->node, &index);
  if (!value) return NULL;
  if (destination->op == OP_UPDATE) return inline_update(inliner, destination, &index, value);
  if (goal->node != destination) {
    const Expr **at = &index.at[destination->as.axis];
    *at = expr_add(builder->algebra, *at, goal->start);
    index.flat = NULL;
  }
  return value_store(builder,
                     (Value){.node = inliner->planner->homes[destination->id],
                             .index = index_position(builder->algebra, &index, destination->shape)},
                     value);
}

static bool store_goal(Inliner *inliner, const Goal *goal) {
  Builder *builder = &inliner->builder;
  const Domain *domain = inliner->domain;
  Variables parallel = domain_parallel(domain) & ~domain_unrolled(domain);
  inliner->may_cross = parallel & ~goal->axes;
  if (!root_fits(inliner, goal->destination, &goal->index, goal->axes)) {
    inliner->refusal = REFUSED_SCATTER_LOOPS;
    return false;
  }
  for (int copy = 0; copy < domain_copies(domain, goal->axes); copy++) {
    const Value *store =
        store_at(inliner, goal, domain_copy(domain, goal->axes, copy, &goal->index));
    if (!store) return false;
    if (store->axes & ~goal->axes || store->needs_grid_reduction != inliner->may_cross) {
      inliner->refusal =
          store->needs_grid_reduction ? REFUSED_COLUMNS_END_LAST : REFUSED_NO_COMMON_LOOP;
      return false;
    }
    ARRAY_PUSH(builder->arena, builder->body->effects, store);
  }
  return true;
}

// What a store leaves out of a row must be all of it or one block, which a reduction then spans.
static Refusal check_levels(Body *body) {
  Variables reduced = axes_set(body->reduced);
  ARRAY_EACH (effect, body->effects) {
    Variables missing = reduced & ~(*effect)->axes;
    if ((*effect)->kind == VALUE_CHECK && (*effect)->needs_grid_reduction)
      return REFUSED_GATHER_AFTER_COLUMNS;
    if ((*effect)->kind == VALUE_STORE && missing && missing != reduced && missing != body->block)
      return REFUSED_NO_COMMON_LOOP;
  }
  return NOT_REFUSED;
}

static Refusal check_selections(const Body *body) {
  if (!body_selects(body)) return body->ranks ? REFUSED_NO_COMMON_LOOP : NOT_REFUSED;
  return body->scans || body->block || body_reduces(body, reduces_across_rows)
             ? REFUSED_SELECTION_WITH_OTHER_LOOPS
             : NOT_REFUSED;
}

static bool has_other_loops(const Body *body) {
  return body->scans || body->block || body->ragged || body->ordered || body_selects(body) ||
         body_reduces(body, reduces_across_rows);
}

// Lists the reductions that an effect needs, and blanks the loads that none does, which would
// otherwise have a say in the schedule.
static void find_live_values(Lowering *lowering, Body *body) {
  bool *live = NEW_ARRAY(lowering->planner->scratch, bool, body->values.count);
  ARRAY_EACH (effect, body->effects) live[(*effect)->id] = true;
  for (int id = body->values.count - 1; id >= 0; id--) {
    const Value *value = body->values.items[id];
    for (int i = 0; live[id] && i < value->arg_count; i++) live[value->args[i]->id] = true;
    if (live[id] && value->kind == VALUE_REDUCE)
      ARRAY_PUSH(lowering->arena, body->reductions, value);
    if (!live[id] && value->kind == VALUE_LOAD)
      *(Value *)value =
          (Value){.kind = VALUE_CONSTANT, .id = id, .type = value->type, .narrow = value->type};
  }
}

static bool place_as(IndexMaps *maps, Goal *goal, const Node *node) {
  return index_maps_find(maps, node, &goal->index, &goal->axes) &&
         is_a_level(maps->domain, goal->axes);
}

// An update belongs where its values are, or else where its slots are.
static bool place(IndexMaps *maps, Goal *goal) {
  return place_as(maps, goal, goal->node) ||
         (goal->destination->op == OP_UPDATE && !maps->domain->request.kind &&
          place_as(maps, goal, goal->destination->args[UPDATE_SLOTS]));
}

static const Body *lower_in_domain(Lowering *lowering, Domain *domain, const Node *anchor) {
  Planner *planner = lowering->planner;
  IndexMaps maps = index_maps_start(planner, planner->scratch, domain, anchor);
  bool any = false;
  ARRAY_EACH (goal, lowering->goals) {
    goal->placed = !goal->done && (place_by_rank(&maps, goal) || place(&maps, goal));
    if (domain->request.kind) return NULL;
    any |= goal->placed;
  }
  lowering->refusal = REFUSED_NO_COMMON_LOOP;
  if (!any) return NULL;

  Body *body = empty_body(lowering->arena, domain);
  Inliner inliner = {.planner = planner,
                     .domain = domain,
                     .builder = {lowering->arena,
                                 planner->scratch,
                                 planner->algebra,
                                 body,
                                 {0},
                                 planner->options->target->kind,
                                 lowering->form,
                                 .moves_bits = planner->moves_bits}};
  ARRAY_EACH (goal, lowering->goals) {
    if (goal->placed && !store_goal(&inliner, goal)) break;
  }
  lowering->refusal = inliner.refusal ? inliner.refusal : check_levels(body);
  if (lowering->refusal || domain->request.kind) return NULL;
  find_live_values(lowering, body);
  if (body->scans && (body->block || body_reduces(body, reduces_across_rows))) {
    lowering->refusal = REFUSED_SCAN_WITH_OTHER_LOOPS;
    return NULL;
  }
  if (body->weighted && has_other_loops(body)) {
    lowering->refusal = REFUSED_DIFFERENT_AXES;
    return NULL;
  }
  if ((lowering->refusal = check_selections(body))) return NULL;
  mark_large_accesses(planner, body);
  return body;
}

static const Body *lower_improving(Lowering *lowering, Domain *domain, const Node *anchor) {
  const Body *body;
  do body = lower_in_domain(lowering, domain, anchor);
  while (domain_grant_request(domain));
  return body;
}

static const Body *lower_anchored(Lowering *lowering, const Node *reduction, const Node *largest) {
  Planner *planner = lowering->planner;
  const Node *anchor = !reduction                         ? largest
                       : op_is(reduction->op, CLASS_SCAN) ? reduction
                                                          : reduction->args[0];
  Domain domain = domain_of(planner->algebra, planner->options->dims, anchor->shape,
                            reduction ? combined_axes(reduction) : 0);
  if (reduction && op_is(reduction->op, CLASS_SELECTION))
    domain.selected = reduction->shape->sizes[__builtin_ctz(reduction->as.axes)];
  const Body *body = lower_improving(lowering, &domain, anchor);
  if (!body) return NULL;
  Variables short_axes = body->weighted ? 0 : short_axes_to_unroll(planner, &domain, body),
            records = record_axes(planner, &domain, body) & ~short_axes;
  lowering->has_records |= records != 0;
  Domain unrolled = domain;
  unrolled.of_records = records && lowering->unrolls_records;
  if (unrolled.of_records) short_axes |= records;
  // Once the weighted axis is known, the reductions that do not need it can do without.
  for (int slot = 0; slot < domain.count; slot++) {
    unrolled.axes[slot].unrolled |= short_axes >> slot & 1;
    unrolled.axes[slot].weighted = body->weighted >> slot & 1;
  }
  if (!short_axes && !tile_registers(planner, &unrolled, body) && !body->weighted) return body;
  const Body *longer = lower_improving(lowering, &unrolled, anchor);
  if (longer && (!unrolled.of_records || is_worth_its_code(planner, body, longer))) return longer;
  return lower_improving(lowering, &domain, anchor);
}

static bool is_written_out(Algebra *algebra, const Node *node) {
  const Expr *terms = expr_exact_div(algebra, shape_elements(algebra, node->args[0]->shape),
                                     shape_elements(algebra, node->shape));
  return op_is(node->op, CLASS_REDUCTION) && terms && expr_is_constant(terms) &&
         terms->constant <= SHORT_REDUCTION;
}

// NULL with no refusal when nothing is left.
static const Body *lower_next(Lowering *lowering) {
  const int64_t *dims = lowering->planner->options->dims;
  const Node *largest = NULL;
  ARRAY_EACH (goal, lowering->goals) {
    if (!goal->done &&
        (!largest || shape_count(goal->node->shape, dims) > shape_count(largest->shape, dims)))
      largest = goal->node;
  }
  if (!largest) return NULL;
  const Node *reduction = anchoring_reduction(lowering, false);
  const Body *body = lower_anchored(lowering, reduction, largest);
  // The largest reduction may yet fit as a loop inside another.
  const Node *outermost = body ? reduction : anchoring_reduction(lowering, true);
  if (outermost != reduction) body = lower_anchored(lowering, outermost, largest);
  // A short one is written out wherever it is needed, so it need anchor nothing.
  if (!body && reduction && is_written_out(lowering->planner->algebra, reduction))
    body = lower_anchored(lowering, NULL, largest);
  ARRAY_EACH (goal, lowering->goals) goal->done |= goal->placed;
  return body;
}

Lowered lower_group(Planner *planner, Arena *arena, Nodes roots, BodyForm form,
                    bool unrolls_records) {
  Lowering lowering = {planner, arena, form, .unrolls_records = unrolls_records};
  notes_forget(&planner->roots);
  ARRAY_EACH (root, roots) {
    note_put(&planner->roots, *root, *root);
    add_goals(&lowering, *root);
  }
  Lowered lowered = {0};
  for (const Body *body; (body = lower_next(&lowering));) ARRAY_PUSH(arena, lowered.bodies, body);
  lowered.has_records = lowering.has_records;
  lowered.refusal = lowered.bodies.count > MOST_BODIES ? REFUSED_TOO_LARGE : lowering.refusal;
  if (updates_collide(planner, roots, &lowered)) lowered.refusal = REFUSED_SCATTER_APART;
  arena_clear(planner->scratch);
  return lowered;
}
