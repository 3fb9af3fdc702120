#include "passes/body/index_maps.h"

// Notes where each node is first needed. It stops where an index would no longer cover the node.
static void propagate_back(IndexMaps *maps, const Node *node, const Index *index) {
  Planner *planner = maps->planner;
  if (node->op == OP_CONSTANT || note_on(&planner->visits, node)) return;
  note_put(&planner->visits, node, index);
  if (planner_loads(planner, node) || node->op == OP_SLICE || node->op == OP_WINDOWS ||
      node->op == OP_STRIDED)
    return;
  if (op_is(node->op, CLASS_VIEW)) {
    if (!node->args[0]->shape->rank) return;
    Index behind = index_behind_view(planner->algebra, node, index);
    propagate_back(maps, node->args[0], arena_copy(maps->arena, &behind, sizeof behind));
  } else if (op_is(node->op, CLASS_ELEMENTWISE) || op_is(node->op, CLASS_SCAN)) {
    for (int i = 0; i < node->arg_count; i++) propagate_back(maps, node->args[i], index);
  } else if (node->op == OP_GATHER) {
    propagate_back(maps, node->args[1], index);
  }
}

IndexMaps index_maps_start(Planner *planner, Arena *arena, Domain *domain, const Node *anchor) {
  IndexMaps maps = {.planner = planner, .arena = arena, .domain = domain};
  notes_forget(&planner->visits);
  Index index = domain_anchor_index(domain);
  propagate_back(&maps, anchor, arena_copy(arena, &index, sizeof index));
  return maps;
}

static const Index *infer_index(IndexMaps *maps, const Node *node);

// A slice that takes every nth element of a row belongs where those n are, once they are unrolled.
static const Expr *strided_coordinate(IndexMaps *maps, const Node *slice, const Expr *from) {
  Domain *domain = maps->domain;
  Algebra *algebra = domain->algebra;
  int axis = slice->as.slice.axis;
  const Expr *step = expr_constant(algebra, slice->as.slice.step);
  if (!from || step->constant < 2 || shape_elements(algebra, slice->shape) != maps->sparse ||
      expr_mul(algebra, slice->shape->sizes[axis], step) != slice->args[0]->shape->sizes[axis] ||
      expr_mul(algebra, maps->sparse, step) != shape_elements(algebra, domain->anchor))
    return NULL;
  const Expr *member = expr_mod(algebra, from, step);
  if (member->variables & ~domain_reduced(domain)) return NULL;
  if (!(member->variables & ~domain_unrolled(domain))) return expr_div(algebra, from, step);
  if (step->constant <= MOST_COPIES && !domain->request.kind) domain_request_unroll(domain, member);
  return NULL;
}

static Index index_from_argument(IndexMaps *maps, const Node *node, int arg) {
  Algebra *algebra = maps->planner->algebra;
  const Node *source = node->args[arg];
  const Index *known = infer_index(maps, source);
  if (op_is(node->op, CLASS_ELEMENTWISE) ||
      ((node->op == OP_GATHER || node->op == OP_COUNTDOWN) && arg == 1))
    return *known;
  if (node->op == OP_RESHAPE) return index_reshaped(algebra, known, source->shape, node->shape);
  Index index = {0};
  for (int axis = 0; axis < node->shape->rank; axis++) {
    int from = node->op == OP_PERMUTE ? node->as.order[axis] : axis;
    if (expr_is(node->shape->sizes[axis], 1))
      index.at[axis] = expr_constant(algebra, 0);
    else if (node->shape->sizes[axis] == source->shape->sizes[from])
      index.at[axis] = known->at[from];
    else if (node->op == OP_SLICE && maps->sparse)
      index.at[axis] = strided_coordinate(maps, node, known->at[from]);
  }
  return index;
}

// The coordinates that follow from where the node's inputs are. The others are NULL.
static const Index *infer_index(IndexMaps *maps, const Node *node) {
  Planner *planner = maps->planner;
  const Index *known = note_on(&planner->visits, node);
  if (!known) known = map_get(&maps->inferred, &node->id, sizeof node->id);
  if (known) return known;
  Index *index = NEW(maps->arena, Index);
  // Windows of the anchor's shape slide with it, so that their reductions share a loop.
  if (node->op == OP_WINDOWS && node->shape == maps->domain->anchor) {
    *index = domain_anchor_index(maps->domain);
    return index;
  }
  bool opaque =
      planner_loads(planner, node) || op_is(node->op, CLASS_SOURCE) || node->op == OP_STRIDED;
  for (int arg = 0; !opaque && arg < node->arg_count; arg++) {
    Index offered = index_from_argument(maps, node, arg);
    if (index_is_whole(&offered, node->shape)) {
      *index = offered;
      break;
    }
    for (int axis = 0; axis < node->shape->rank; axis++)
      if (!index->at[axis]) index->at[axis] = offered.at[axis];
  }
  return *map_slot(maps->arena, &maps->inferred, &node->id, sizeof node->id) = index;
}

// Gives each unknown coordinate the innermost free axes that make up its size.
static bool fill_gaps(const Domain *domain, const Shape *shape, Index *index) {
  Variables unused = (VARIABLE(domain->count) - 1) & ~index_variables(index);
  for (int axis = (int)shape->rank - 1; axis >= 0; axis--) {
    if (index->at[axis]) continue;
    Variables taken = 0;
    while (domain_extent(domain, taken) != shape->sizes[axis]) {
      if (!unused) return false;
      Variables innermost = VARIABLE(31 - __builtin_clz(unused));
      taken |= innermost;
      unused &= ~innermost;
    }
    index->at[axis] = domain_position(domain, taken);
  }
  return true;
}

// A position covers a tensor exactly once if its variables are the digits of a mixed-radix number.
static bool covers_once(const Domain *domain, const Expr *position, const Expr *elements) {
  Algebra *algebra = domain->algebra;
  const Expr *weight = expr_constant(algebra, 1), *number = expr_constant(algebra, 0);
  for (Variables left = position->variables; left;) {
    int slot = domain->count - 1;
    while (slot >= 0 && !(left & VARIABLE(slot) && expr_stride(algebra, position, slot) == weight))
      slot--;
    if (slot < 0) return false;
    number = expr_add(algebra, number,
                      expr_mul(algebra, weight, domain_position(domain, VARIABLE(slot))));
    weight = expr_mul(algebra, weight, domain->axes[slot].extent);
    left &= ~VARIABLE(slot);
  }
  return number == position && weight == elements;
}

static bool place_root(IndexMaps *maps, const Node *root, Index *index, Variables *axes) {
  Domain *domain = maps->domain;
  *index = *infer_index(maps, root);
  if (domain->request.kind || !fill_gaps(domain, root->shape, index)) return false;
  const Expr *position = index_position(domain->algebra, index, root->shape);
  if (domain_request_split(domain, position)) return false;
  if (!covers_once(domain, position, shape_elements(domain->algebra, root->shape))) return false;
  *axes = position->variables;
  propagate_back(maps, root, arena_copy(maps->arena, index, sizeof *index));
  return true;
}

bool index_maps_find(IndexMaps *maps, const Node *root, Index *index, Variables *axes) {
  if (place_root(maps, root, index, axes)) return true;
  if (maps->domain->request.kind || !domain_reduced(maps->domain)) return false;
  // Unrolling has a price, so strided slices are followed only where nothing else serves.
  IndexMaps strided = {.planner = maps->planner,
                       .arena = maps->arena,
                       .domain = maps->domain,
                       .sparse = shape_elements(maps->domain->algebra, root->shape)};
  return place_root(&strided, root, index, axes);
}
