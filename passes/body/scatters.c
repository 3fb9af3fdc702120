#include "passes/body/scatters.h"

#include "passes/body/reductions.h"

// A CPU takes repeated slots in order, in one task. Returns whether the domain lets it.
static bool keep_in_order(Inliner *inliner, const Expr *position) {
  const Domain *domain = inliner->domain;
  Variables axes = position->variables;
  inliner->builder.body->ordered |= axes;
  return !domain_reduced(domain) && !(axes & domain_unrolled(domain)) &&
         position == domain_position(domain, axes);
}

const Value *inline_update(Inliner *inliner, const Node *update, const Index *index,
                           const Value *value) {
  Builder *builder = &inliner->builder;
  Algebra *algebra = builder->algebra;
  Update how = update->as.update;
  const Value *slot = inline_value(inliner, update->args[UPDATE_SLOTS], index);
  if (!slot) return NULL;
  const Expr *size = update->shape->sizes[how.axis];
  const Expr *atom = expr_value_atom(algebra, slot->id, slot->axes, expr_plus(algebra, size, 1));
  Index place = *index;
  place.flat = NULL;
  place.at[how.axis] = expr_guarded(algebra, expr_plus(algebra, atom, -1), size);
  const Expr *position = index_position(algebra, &place, update->shape);
  if (domain_request_split(inliner->domain, position)) return NULL;

  const Node *home = inliner->planner->homes[update->id];
  if (how.slots == SLOTS_DIFFER && how.op == OP_ADD) {
    const Value *old = value_add(builder, (Value){.kind = VALUE_LOAD,
                                                  .type = dtype_computed(home->dtype),
                                                  .narrow = home->dtype,
                                                  .node = home,
                                                  .index = position});
    value = value_cast(builder,
                       VALUE_OP_OF(builder, OP_ADD, value_cast(builder, old, value->type), value),
                       home->dtype);
  }
  Value store = {.node = home, .index = position};
  // Even where the slot and the value are the same throughout, each point counts.
  store.axes = index_variables(index);
  if (how.slots == SLOTS_REPEAT) store.op = how.op;
  return value_store(builder, store, value);
}

const Value *inline_countdown(Inliner *inliner, const Node *node, const Index *index) {
  Builder *builder = &inliner->builder;
  const Node *counters = node->args[0];
  if (!planner_loads(inliner->planner, counters)) return refuse(inliner, REFUSED_SCATTER_APART);
  const Value *key = inline_value(inliner, node->args[1], index);
  if (!key) return NULL;
  Index place = {.at = {index->at[0], expr_value_atom(builder->algebra, key->id, key->axes,
                                                      counters->shape->sizes[1])}};
  return value_add(builder,
                   (Value){.kind = VALUE_LOAD,
                           .op = OP_SUB,
                           .type = node->dtype,
                           .narrow = node->dtype,
                           .axes = index_variables(index),
                           .node = counters,
                           .index = index_position(builder->algebra, &place, counters->shape)});
}

bool root_fits(Inliner *inliner, const Node *root, const Index *index, Variables axes) {
  if (root->op == OP_COUNTDOWN) return keep_in_order(inliner, index->at[1]);
  if (root->op != OP_UPDATE) return true;
  Update how = root->as.update;
  // Threads that share a point would each read what one of them writes.
  if (how.op == OP_ADD && axes != VARIABLE(inliner->domain->count) - 1) return false;
  return how.slots == SLOTS_DIFFER || inliner->builder.target == TARGET_CUDA ||
         keep_in_order(inliner, index->at[how.axis]);
}

// Sums with one count share an axis.
static int ragged_axis(Inliner *inliner, const Node *node, const Value *count) {
  Body *body = inliner->builder.body;
  for (Variables left = body->ragged; left; left &= left - 1) {
    int slot = __builtin_ctz(left);
    if (body->lengths[slot].value == count->id && body->extents[slot] == node->as.segments.longest)
      return slot;
  }
  int slot = add_nested_axis(inliner, node->as.segments.longest);
  if (slot < 0) return slot;
  body->ragged |= VARIABLE(slot);
  body->lengths[slot] = (Length){count->id, node->as.segments.typical};
  return slot;
}

// Lanes whose counts differ all take the longest, so terms past a count are read from position 0
// and dropped.
const Value *inline_segment_sum(Inliner *inliner, const Node *node, const Index *index) {
  Builder *builder = &inliner->builder;
  Algebra *algebra = builder->algebra;
  // Costs suppose that indices are spread evenly, and so see no gain in the sums of blocks.
  if (node->args[0]->op == OP_SEGMENT_SUM && !planner_loads(inliner->planner, node->args[0]))
    return refuse(inliner, REFUSED_LONG_RUNS);
  const Value *start = inline_value(inliner, node->args[1], index),
              *count = start ? inline_value(inliner, node->args[2], index) : NULL;
  if (!count) return NULL;
  int slot = ragged_axis(inliner, node, count), axis = node->as.segments.axis;
  if (slot < 0) return refuse(inliner, REFUSED_DIFFERENT_AXES);
  const Value *step =
      value_index(builder, count->type, expr_variable(algebra, slot, node->as.segments.longest));
  const Value *is_real = VALUE_OP_OF(builder, OP_LT, step, count);
  const Value *position =
      VALUE_OP_OF(builder, OP_SELECT, is_real, VALUE_OP_OF(builder, OP_ADD, start, step),
                  value_constant(builder, count->type, (Scalar){0}));
  Index inner = *index;
  inner.flat = NULL;
  inner.at[axis] =
      expr_value_atom(algebra, position->id, position->axes, node->args[0]->shape->sizes[axis]);
  const Value *term = inline_value(inliner, node->args[0], &inner);
  if (!term) return NULL;
  term = VALUE_OP_OF(builder, OP_SELECT, is_real, term,
                     value_constant(builder, term->type, (Scalar){0}));
  if (term->needs_grid_reduction) return refuse(inliner, REFUSED_COLUMNS_END_LAST);
  return value_reduce(builder, &(Reduction){.op = OP_SUM,
                                            .over = VARIABLE(slot),
                                            .axes = term->axes & ~VARIABLE(slot),
                                            .count = node->as.segments.longest,
                                            .terms = {&term, 1, 1}});
}

bool updates_collide(const Planner *planner, Nodes roots, const Lowered *lowered) {
  ARRAY_EACH (root, roots) {
    const Node *old = updated_by(*root);
    if (!old) continue;
    if (!planner_loads(planner, old)) return true;
    ARRAY_EACH (body, lowered->bodies)
      ARRAY_EACH (value, (*body)->values)
        if ((*value)->kind == VALUE_LOAD && (*value)->node == old) return true;
  }
  return false;
}
