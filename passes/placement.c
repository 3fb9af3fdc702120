#include "passes/placement.h"

// Notes where each node is first needed. It stops where an index would no longer cover the node.
static void spread(Placement *placement, const Node *node, const Index *index) {
  Planner *planner = placement->planner;
  if (node->op == OP_CONSTANT || note_on(&planner->visits, node)) return;
  note_put(&planner->visits, node, index);
  if (planner_loads(planner, node) || node->op == OP_SLICE) return;
  if (op_is(node->op, CLASS_VIEW)) {
    if (!node->args[0]->shape->rank) return;
    Index behind = index_behind_view(planner->algebra, node, index);
    spread(placement, node->args[0], arena_copy(placement->arena, &behind, sizeof behind));
  } else if (op_is(node->op, CLASS_ELEMENTWISE)) {
    for (int i = 0; i < node->arg_count; i++) spread(placement, node->args[i], index);
  } else if (node->op == OP_GATHER) {
    spread(placement, node->args[1], index);
  }
}

Placement placement_start(Planner *planner, Arena *arena, Space *space, const Node *anchor) {
  Placement placement = {planner, arena, space, {0}};
  notes_forget(&planner->visits);
  Index index = space_anchor_index(space);
  spread(&placement, anchor, arena_copy(arena, &index, sizeof index));
  return placement;
}

static const Index *guess(Placement *placement, const Node *node);

static Index guess_from_argument(Placement *placement, const Node *node, int arg) {
  Algebra *algebra = placement->planner->algebra;
  const Node *source = node->args[arg];
  const Index *known = guess(placement, source);
  if (op_is(node->op, CLASS_ELEMENTWISE) || (node->op == OP_GATHER && arg == 1)) return *known;
  if (node->op == OP_RESHAPE) return index_reshaped(algebra, known, source->shape, node->shape);
  Index index = {0};
  for (int axis = 0; axis < node->shape->rank; axis++) {
    int from = node->op == OP_PERMUTE ? node->as.order[axis] : axis;
    if (expr_is(node->shape->sizes[axis], 1))
      index.at[axis] = expr_constant(algebra, 0);
    else if (node->shape->sizes[axis] == source->shape->sizes[from])
      index.at[axis] = known->at[from];
  }
  return index;
}

// The coordinates that follow from where the node's inputs are. The others are NULL.
static const Index *guess(Placement *placement, const Node *node) {
  Planner *planner = placement->planner;
  const Index *known = note_on(&planner->visits, node);
  if (!known) known = map_get(&placement->guesses, &node->id, sizeof node->id);
  if (known) return known;
  Index *index = NEW(placement->arena, Index);
  bool opaque = planner_loads(planner, node) || op_is(node->op, CLASS_SOURCE);
  for (int arg = 0; !opaque && arg < node->arg_count; arg++) {
    Index offered = guess_from_argument(placement, node, arg);
    if (index_is_whole(&offered, node->shape)) {
      *index = offered;
      break;
    }
    for (int axis = 0; axis < node->shape->rank; axis++)
      if (!index->at[axis]) index->at[axis] = offered.at[axis];
  }
  return *map_slot(placement->arena, &placement->guesses, &node->id, sizeof node->id) = index;
}

// Gives each unknown coordinate the innermost free factors that make up its size.
static bool fill_gaps(const Space *space, const Shape *shape, Index *index) {
  Variables unused = (VARIABLE(space->count) - 1) & ~index_variables(index);
  for (int axis = (int)shape->rank - 1; axis >= 0; axis--) {
    if (index->at[axis]) continue;
    Variables taken = 0;
    while (space_extent(space, taken) != shape->sizes[axis]) {
      if (!unused) return false;
      Variables innermost = VARIABLE(31 - __builtin_clz(unused));
      taken |= innermost;
      unused &= ~innermost;
    }
    index->at[axis] = space_position(space, taken);
  }
  return true;
}

// A position covers a tensor exactly once if its variables are the digits of a mixed-radix number.
static bool covers_once(const Space *space, const Expr *position, const Expr *elements) {
  Algebra *algebra = space->algebra;
  const Expr *weight = expr_constant(algebra, 1), *number = expr_constant(algebra, 0);
  for (Variables left = position->variables; left;) {
    int slot = space->count - 1;
    while (slot >= 0 && !(left & VARIABLE(slot) && expr_stride(algebra, position, slot) == weight))
      slot--;
    if (slot < 0) return false;
    number =
        expr_add(algebra, number, expr_mul(algebra, weight, space_position(space, VARIABLE(slot))));
    weight = expr_mul(algebra, weight, space->factors[slot].extent);
    left &= ~VARIABLE(slot);
  }
  return number == position && weight == elements;
}

bool placement_find(Placement *placement, const Node *root, Index *index, Variables *factors) {
  Space *space = placement->space;
  *index = *guess(placement, root);
  if (!fill_gaps(space, root->shape, index)) return false;
  const Expr *position = index_position(space->algebra, index, root->shape);
  if (space_wish_undivided(space, position)) return false;
  if (!covers_once(space, position, shape_elements(space->algebra, root->shape))) return false;
  *factors = position->variables;
  spread(placement, root, arena_copy(placement->arena, index, sizeof *index));
  return true;
}
