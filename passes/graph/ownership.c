// Which puts may write into their argument's memory, and so which tensors share a buffer.
#include <string.h>

#include "passes/graph/scatters.h"

// Sums that may reach every element gain nothing from leaving the others alone.
static bool suits_in_place(const Node *node, const int64_t *dims) {
  if (node->op != OP_PUT_ADD) return node->op == OP_PUT;
  return shape_count(node->args[1]->shape, dims) < shape_count(node->shape, dims);
}

const Ownership *find_ownerships(Arena *arena, const Graph *graph, const int64_t *dims) {
  Ownership *ownerships = NEW_ARRAY(arena, Ownership, graph->nodes.count);
  int *uses = NEW_ARRAY(arena, int, graph->nodes.count);
  bool *fills_output = NEW_ARRAY(arena, bool, graph->nodes.count);
  ARRAY_EACH (output, graph->outputs) uses[output->node->id]++;
  ARRAY_EACH (node, graph->nodes)
    for (int i = 0; i < (*node)->arg_count; i++) uses[(*node)->args[i]->id]++;
  ARRAY_EACH (node, graph->nodes) {
    const Node *x = op_is((*node)->op, CLASS_SCATTER) ? (*node)->args[0] : NULL;
    if (x && op_is(x->op, CLASS_SCATTER) && uses[x->id] == 1)
      ownerships[(*node)->id] = OWNS_ARGUMENT;
  }
  ARRAY_EACH (output, graph->outputs) {
    const Node *filler = output->node, *first = filler;
    while (filler->op == OP_RESHAPE) filler = filler->args[0];
    bool is_taken = fills_output[filler->id];
    fills_output[filler->id] = true;
    while (ownerships[first->id] == OWNS_ARGUMENT && suits_in_place(first, dims))
      first = first->args[0];
    if (is_taken || !suits_in_place(first, dims)) continue;
    const Node *input = first->args[0];
    if (input->op != OP_INPUT ||
        strcmp(graph->inputs.items[input->as.port].name, output->name) != 0)
      continue;
    for (const Node *put = output->node; put != input; put = put->args[0])
      ownerships[put->id] = uses[input->id] > 1 ? IN_PLACE_OF_READ_INPUT : IN_PLACE;
  }
  return ownerships;
}

const Node **find_homes(Arena *arena, const Graph *graph) {
  const Node **homes = NEW_ARRAY(arena, const Node *, graph->nodes.count);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const Node *node = graph->nodes.items[id], *old = updated_by(node);
    if (!homes[id]) homes[id] = node;
    if (old && old->op != OP_INPUT) homes[old->id] = homes[id];
  }
  return homes;
}
