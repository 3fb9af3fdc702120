// A value that one group reads at one index, element for element, is seldom worth storing. Walking
// from the outputs back, each node learns who reads it and through which views.
#include "passes/fusion/seed.h"

enum { HEAVIEST_SCALAR = 48, MOST_VIEWS_CROSSED = 6, WIDEST_INLINED_CONCAT = 4 };

typedef struct {
  const Node *root;       // Of the group that reads it.
  const Operator *reader; // The operator that does.
  uint64_t path;          // A hash of the views between the root and here.
  int views;
  bool read, many_operators, costed; // If `costed`, only the cost model can tell.
} Reading;

typedef struct {
  int weight;
  bool reduces, elementwise;
} Traits;

bool is_scalar_arithmetic(const Node *node) {
  return !node->shape->rank && op_is(node->op, CLASS_ELEMENTWISE);
}

static void note_reading(Reading *known, Reading reading) {
  if (!known->read) {
    *known = reading;
    return;
  }
  known->many_operators |= reading.many_operators || known->reader != reading.reader;
  known->costed |= reading.costed || known->root != reading.root || known->path != reading.path;
}

// The nodes that cost nothing wherever they are needed.
static bool *find_free_nodes(Planner *planner, Arena *scratch, FuseLevel level) {
  const Graph *graph = planner->graph;
  bool *is_free = NEW_ARRAY(scratch, bool, graph->nodes.count);
  int *scalar_weight = NEW_ARRAY(scratch, int, graph->nodes.count);
  ARRAY_EACH (each, graph->nodes) {
    const Node *node = *each;
    bool is_number = node->op == OP_CONSTANT || node->op == OP_SIZE;
    int weight =
        is_number || (node->op == OP_INPUT && !node->shape->rank) || is_scalar_arithmetic(node);
    for (int i = 0; weight && i < node->arg_count; i++)
      weight = scalar_weight[node->args[i]->id] ? weight + scalar_weight[node->args[i]->id] : 0;
    bool folds = weight && weight <= HEAVIEST_SCALAR && !planner->pinned[node->id];
    scalar_weight[node->id] = folds ? weight : weight > 0;
    bool widens_input = node->op == OP_CAST && node->args[0]->op == OP_INPUT &&
                        node->dtype == dtype_computed(node->args[0]->dtype);
    bool trivial =
        (node->op == OP_IOTA || widens_input) && level == FUSE_FULL && !planner->pinned[node->id];
    is_free[node->id] = folds || op_is(node->op, CLASS_VIEW) || trivial;
  }
  return is_free;
}

static Traits *operator_traits(const Graph *graph, Arena *scratch) {
  Traits *traits = NEW_ARRAY(scratch, Traits, graph->operators.count);
  for (int id = 0; id < graph->operators.count; id++) traits[id].elementwise = true;
  ARRAY_EACH (each, graph->nodes) {
    const Node *node = *each;
    if (!node->origin || op_is(node->op, CLASS_VIEW)) continue;
    Traits *own = &traits[node->origin->id];
    own->weight += node->op == OP_CONCAT ? node->arg_count : 1 + (node->arg_count > 2);
    own->reduces |= op_combines(node->op);
    own->elementwise &= op_is(node->op, CLASS_ELEMENTWISE) || op_is(node->op, CLASS_SOURCE);
  }
  return traits;
}

static bool always_inlines(FuseLevel level, const Node *node, const Reading *reading, Traits own,
                           Traits group) {
  if (level == FUSE_NONE || reading->costed || reading->views > MOST_VIEWS_CROSSED) return false;
  if (level == FUSE_POINTWISE && !(own.elementwise && group.elementwise)) return false;
  if (node->op == OP_CONCAT && node->arg_count > WIDEST_INLINED_CONCAT) return false;
  return !own.reduces && group.weight + own.weight <= HEAVIEST_GROUP;
}

void seed_plan(Planner *planner, Arena *scratch, FuseLevel level) {
  const Graph *graph = planner->graph;
  const bool *is_free = find_free_nodes(planner, scratch, level);
  const Traits *operators = operator_traits(graph, scratch);
  Traits *groups = NEW_ARRAY(scratch, Traits, graph->nodes.count);
  Reading *readings = NEW_ARRAY(scratch, Reading, graph->nodes.count);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const Node *node = graph->nodes.items[id];
    Reading passed = readings[id];
    planner->stored[id] = node->op == OP_INPUT;
    if (!planner->uses[id] || node->op == OP_INPUT) continue;
    if (!is_free[id]) {
      Traits own = operators[node->origin->id];
      bool inside = passed.read && !passed.many_operators && passed.reader == node->origin;
      planner->stored[id] =
          planner->pinned[id] || planner->seeded[id] ||
          (!inside && !always_inlines(level, node, &passed, own, groups[passed.root->id]));
      if (planner->stored[id]) {
        passed = (Reading){.root = node, .read = true};
        groups[id] = own;
      } else if (!inside) {
        groups[passed.root->id].weight += own.weight;
        groups[passed.root->id].elementwise &= own.elementwise;
      }
      passed.reader = node->origin;
      passed.many_operators = false;
    }
    for (int i = 0; i < node->arg_count; i++) {
      Reading reading = passed;
      bool repeats = node->op == OP_BROADCAST || node->op == OP_WINDOWS ||
                     ((node->op == OP_GATHER || node->op == OP_SEGMENT_SUM) && i == 0) ||
                     (is_free[id] && !node->shape->rank && !op_is(node->op, CLASS_VIEW));
      if (!op_is(node->op, CLASS_ELEMENTWISE)) {
        reading.path = (reading.path + (uint64_t)id * (uint64_t)node->arg_count + (uint64_t)i + 1) *
                       0x9E3779B97F4A7C15U;
        reading.views++;
      }
      reading.costed |= repeats;
      note_reading(&readings[node->args[i]->id], reading);
    }
  }
}
