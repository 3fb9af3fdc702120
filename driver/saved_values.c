// A statistic is a reduction's result, or anything elementwise on one. It is saved if both halves
// compute it and it is small beside the inputs. A derivative repeats what it needs of its operator,
// so "both compute it" is a matter of structure, found by value numbering.
#include "driver/saved_values.h"

#include <math.h>
#include <string.h>

enum {
  LEAST_SHRINKAGE = 16,
  // The halves may be tuned for different sizes, and must choose alike.
  ASSUMED_DYNAMIC_DIM = 1024
};

typedef struct {
  Arena *arena;
  const Graph *graph;
  // By node.
  int *numbers; // The first node that computes the same.
  bool *is_statistic;
  // By number.
  bool *is_compared;
  int *ports;         // The input that takes its place, or 0, which is never a saved value.
  const Node **saved; // By input: the forward node that it takes, or NULL.
  int64_t *dims;
  double largest_input;
  int savable;
} Splitter;

static void number_values(Splitter *s) {
  Map known = {0};
  Text key = {.arena = s->arena};
  ARRAY_EACH (each, s->graph->nodes) {
    const Node *node = *each;
    key.length = 0;
    text_append(&key, (const char *)(int[]){(int)node->op, (int)node->dtype}, 2 * sizeof(int));
    text_append(&key, (const char *)node->shape, sizeof *node->shape);
    text_append(&key, (const char *)&node->as, sizeof node->as);
    bool keeps_size = op_is(node->op, CLASS_ELEMENTWISE) || node->op == OP_RESHAPE;
    s->is_statistic[node->id] = op_is(node->op, CLASS_REDUCTION);
    for (int i = 0; i < node->arg_count; i++) {
      text_append(&key, (const char *)&s->numbers[node->args[i]->id], sizeof(int));
      s->is_statistic[node->id] |= keeps_size && s->is_statistic[node->args[i]->id];
    }
    void **first = map_slot(s->arena, &known, key.data, key.length);
    if (!*first) *first = (void *)node;
    s->numbers[node->id] = ((const Node *)*first)->id;
  }
}

// Two programs may sum in different orders, so a saved maximum might equal none of the terms that
// are computed again. No statistic is saved that is spread out to be compared.
static void find_compared(Splitter *s) {
  bool *is_operand = NEW_ARRAY(s->arena, bool, s->graph->nodes.count);
  for (int id = s->graph->nodes.count - 1; id >= 0; id--) {
    const Node *node = s->graph->nodes.items[id];
    bool is_comparison = node->op >= OP_EQ && node->op <= OP_LE;
    bool is_spread = (is_operand[id] && node->op == OP_BROADCAST) ||
                     (s->is_compared[s->numbers[id]] && !op_is(node->op, CLASS_REDUCTION) &&
                      (s->is_statistic[id] || op_is(node->op, CLASS_VIEW)));
    for (int i = 0; i < node->arg_count; i++) {
      const Node *arg = node->args[i];
      is_operand[arg->id] |=
          (is_comparison && dtype_is_float(arg->dtype)) ||
          (is_operand[id] && (op_is(node->op, CLASS_VIEW) || node->op == OP_CAST));
      s->is_compared[s->numbers[arg->id]] |= is_spread;
    }
  }
}

// The nodes that these outputs need, short of any value that is saved or is marked in `stops`.
static bool *find_needed(const Splitter *s, const Output *outputs, int count,
                         const Node *const *stops) {
  bool *needed = NEW_ARRAY(s->arena, bool, s->graph->nodes.count);
  for (int i = 0; i < count; i++) needed[outputs[i].node->id] = true;
  for (int id = s->graph->nodes.count - 1; id >= 0; id--) {
    const Node *node = s->graph->nodes.items[id];
    if (!needed[id] || s->ports[s->numbers[id]] || (stops && stops[s->numbers[id]])) continue;
    for (int i = 0; i < node->arg_count; i++) needed[node->args[i]->id] = true;
  }
  return needed;
}

static int wanted_count(const Derivation *derivation) {
  int count = 0;
  for (int port = 0; port < derivation->input_count; port++) count += derivation->wanted[port];
  return count;
}

static int first_saved_port(const Derivation *derivation) {
  return derivation->input_count + derivation->output_count;
}

// Returns the forward outputs. Those of the backward program follow, twice over.
static const Output *choose_saved(Splitter *s, const Derivation *derivation) {
  const Derivation *earlier = derivation->earlier;
  const Output *forward = s->graph->outputs.items;
  if (earlier) forward = choose_saved(s, earlier) + earlier->output_count + wanted_count(earlier);
  int count = s->graph->nodes.count, port = first_saved_port(derivation);
  const bool *in_forward = find_needed(s, forward, derivation->output_count, NULL);
  const Node **offered = NEW_ARRAY(s->arena, const Node *, count); // By number.
  ARRAY_EACH (each, s->graph->nodes) {
    int id = (*each)->id, number = s->numbers[id];
    if (in_forward[id] && s->is_statistic[id] && (*each)->op != OP_RESHAPE && !s->ports[number] &&
        !s->is_compared[number])
      offered[number] = *each;
  }
  const bool *in_backward =
      find_needed(s, forward + derivation->output_count, wanted_count(derivation), offered);
  s->savable = 0;
  for (int id = 0; id < count; id++) {
    const Node *node = in_backward[id] ? offered[s->numbers[id]] : NULL;
    if (!node) continue;
    offered[s->numbers[id]] = NULL;
    s->savable++;
    if (LEAST_SHRINKAGE * shape_count(node->shape, s->dims) > s->largest_input ||
        port == first_saved_port(derivation) + derivation->saved_count)
      continue;
    if (!derivation->is_forward) s->ports[s->numbers[id]] = port;
    s->saved[port++] = node;
  }
  return forward;
}

static Graph *copy_half(const Splitter *s, int input_count, const Output *outputs, int count) {
  Graph *half = graph_successor(s->graph);
  const Node **copies = NEW_ARRAY(s->arena, const Node *, s->graph->nodes.count);
  half->inputs.count = input_count;
  for (int port = 0; port < input_count; port++) {
    Input *input = &half->inputs.items[port];
    Node node;
    memcpy(&node, input->node, sizeof node);
    if (s->saved[port]) node.dtype = s->saved[port]->dtype;
    if (s->saved[port]) node.shape = s->saved[port]->shape;
    input->node = copies[node.id] = graph_add(half, &node);
  }
  const bool *needed = find_needed(s, outputs, count, NULL);
  ARRAY(const Node *) args = {0};
  ARRAY_EACH (old, s->graph->nodes) {
    int id = (*old)->id, port = s->ports[s->numbers[id]];
    if (port) copies[id] = half->inputs.items[port].node;
    if (!needed[id] || copies[id]) continue;
    Node node;
    memcpy(&node, *old, sizeof node);
    args.count = 0;
    for (int i = 0; i < node.arg_count; i++) ARRAY_PUSH(s->arena, args, copies[node.args[i]->id]);
    node.args = args.items;
    copies[id] = graph_add(half, &node);
  }
  for (const Output *output = outputs; output < outputs + count; output++)
    ARRAY_PUSH(half->arena, half->outputs, {output->name, output->span, copies[output->node->id]});
  return half;
}

// A place that nothing fills at these sizes holds an empty tensor, so that the ports never change.
static const Node *empty_node(Graph *graph, const Input *place) {
  Node node;
  memset(&node, 0, sizeof node);
  node.op = OP_CONSTANT;
  node.dtype = place->node->dtype;
  node.shape = &(Shape){0};
  const Node *inner = graph_add(graph, &node);
  node.origin = graph_operator(graph, "output", place->span);
  node.args = &inner;
  node.arg_count = 1;
  node.op = OP_RESHAPE;
  node.shape = &(Shape){1, {expr_constant(graph->algebra, 1)}};
  inner = graph_add(graph, &node);
  node.op = OP_BROADCAST;
  node.shape = place->node->shape;
  return graph_add(graph, &node);
}

static const Graph *forward_half(const Splitter *s, const Derivation *derivation,
                                 const Output *forward) {
  ARRAY(Output) outputs = {0};
  for (int i = 0; i < derivation->output_count; i++) ARRAY_PUSH(s->arena, outputs, forward[i]);
  const Input *place = s->graph->inputs.items + first_saved_port(derivation);
  const Input *end = place + derivation->saved_count;
  for (; place < end && s->saved[place->node->as.port]; place++) {
    const Node *saved = s->saved[place->node->as.port];
    ((Operator *)saved->origin)->saves_values = true;
    ARRAY_PUSH(s->arena, outputs, {place->name, place->span, saved});
  }
  Graph *half = copy_half(s, derivation->input_count, outputs.items, outputs.count);
  for (; place < end; place++)
    ARRAY_PUSH(half->arena, half->outputs, {place->name, place->span, empty_node(half, place)});
  return half;
}

// This looks through the saved values, since a higher derivative goes to where they came from.
static void trace_gradients(const Splitter *s, const Derivation *derivation, const Output *forward,
                            Split *split) {
  const Graph *graph = s->graph;
  Splitter whole = *s;
  whole.ports = NEW_ARRAY(s->arena, int, graph->nodes.count);
  whole.arena = arena_child(s->arena);
  // An input that only lends its shape or its dtype is on the tape, but not in the graph.
  bool *reaches = graph->taped_paths;
  bool *reads = NEW_ARRAY(graph->arena, bool, derivation->input_count);
  split->gradient_reaches = reaches;
  for (int output = 0; output < derivation->output_count; output++, arena_free(whole.arena)) {
    const bool *needed = find_needed(&whole, forward + output, 1, NULL);
    for (int port = 0; port < derivation->input_count; port++)
      *reaches++ &= needed[graph->inputs.items[port].node->id];
  }
  const bool *needed =
      find_needed(&whole, forward + derivation->output_count, wanted_count(derivation), NULL);
  for (int port = 0; port < derivation->input_count; port++)
    reads[port] = needed[graph->inputs.items[port].node->id] || s->saved[port];
  split->backward_reads = reads;
}

const Graph *derived_graph(const Graph *graph, const Derivation *derivation, Split *split) {
  Arena *arena = arena_child(graph->arena);
  Splitter s = {arena,
                graph,
                .numbers = NEW_ARRAY(arena, int, graph->nodes.count),
                .is_statistic = NEW_ARRAY(arena, bool, graph->nodes.count),
                .is_compared = NEW_ARRAY(arena, bool, graph->nodes.count),
                .ports = NEW_ARRAY(arena, int, graph->nodes.count),
                .saved = NEW_ARRAY(arena, const Node *, graph->inputs.count),
                .dims = graph_tuned_dims(arena, graph)};
  for (int i = 0; i < graph->dims.count; i++) s.dims[i] = ASSUMED_DYNAMIC_DIM;
  const Derivation *first = derivation;
  while (first->earlier) first = first->earlier;
  for (int port = 0; port < first->input_count; port++)
    s.largest_input =
        fmax(s.largest_input, shape_count(graph->inputs.items[port].node->shape, s.dims));
  number_values(&s);
  find_compared(&s);
  const Output *forward = choose_saved(&s, derivation);
  split->savable = s.savable;
  if (derivation->is_forward) trace_gradients(&s, derivation, forward, split);
  int wanted = wanted_count(derivation);
  const Graph *half =
      derivation->is_forward
          ? forward_half(&s, derivation, forward)
          : copy_half(&s, graph->inputs.count, forward + derivation->output_count + wanted, wanted);
  arena_free(arena);
  return half;
}
