// Works back from the outputs with the share of each node that is needed. Different slices of a
// tensor are taken not to overlap until they cover it, and a gather not to repeat an index.
#include "passes/graph/compulsory_traffic.h"

#include <math.h>
#include <string.h>

#include "passes/graph/scatters.h"

typedef struct {
  double whole; // The largest share that one user needs.
  double parts; // The sum of the shares that slices and gathers need.
} Need;

double floor_bytes(const Graph *graph, const int64_t *dims) {
  Arena *scratch = arena_child(graph->arena);
  Need *needs = NEW_ARRAY(scratch, Need, graph->nodes.count);
  const Ownership *ownerships = find_ownerships(scratch, graph, dims);
  double bytes = 0;
  ARRAY_EACH (output, graph->outputs) {
    const Node *node = output->node;
    if (node->op == OP_INPUT && strcmp(graph->inputs.items[node->as.port].name, output->name) == 0)
      continue;
    if (ownerships[node->id] >= IN_PLACE) continue;
    double elements = shape_count(node->shape, dims);
    needs[node->id].whole = elements > 0;
    bytes += elements * dtype_bytes(node->dtype);
  }
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const Node *node = graph->nodes.items[id];
    double share = fmin(1, fmax(needs[id].whole, needs[id].parts));
    double elements = share * shape_count(node->shape, dims);
    if (node->op == OP_INPUT) bytes += round(elements) * dtype_bytes(node->dtype);
    if (ownerships[id] >= IN_PLACE) {
      double all = fmax(1, shape_count(node->shape, dims)),
             changed = fmin(all, shape_count(node->args[1]->shape, dims));
      bytes += changed * dtype_bytes(node->dtype);
      needs[node->args[0]->id].parts += node->op == OP_PUT_ADD ? changed / all : 0;
      needs[node->args[1]->id].whole = needs[node->args[2]->id].whole = changed > 0;
    }
    for (int i = 0; i < node->arg_count && elements > 0; i++) {
      const Node *arg = node->args[i];
      bool picks =
          node->op == OP_SLICE || node->op == OP_STRIDED || (node->op == OP_GATHER && i == 0);
      while (picks && node->op == OP_GATHER && op_is(arg->op, CLASS_VIEW) && arg->op != OP_SLICE &&
             arg->op != OP_STRIDED)
        arg = arg->args[0];
      if (picks)
        needs[arg->id].parts += elements / fmax(1, shape_count(arg->shape, dims));
      else
        needs[arg->id].whole = fmax(needs[arg->id].whole, node->op == OP_BROADCAST ? 1 : share);
    }
  }
  arena_free(scratch);
  return bytes;
}
