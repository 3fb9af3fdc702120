// The passes never move work from one operator to another, so an operator has the same result in
// the planned graph as in the written one. The workspace reuses its memory, so the second run is of
// a copy of the plan in which the wanted buffers are outputs.
#include "driver/checkpoints.h"

#include "driver/run.h"

// Past this, only the results of matmuls are kept, where ranges widen the most.
static const double MOST_BYTES = 1 << 30;

typedef struct {
  const Buffer *buffer;
  const Node *written;
} Checkpoint;
typedef ARRAY(Checkpoint) Checkpoints;

static const Node *behind_reshapes(const Node *node) {
  while (node->op == OP_RESHAPE && node->args[0]->origin == node->origin) node = node->args[0];
  return node;
}

// For each of the first `operators`, the one node that the others of them read, or NULL.
static const Node **find_results(Arena *arena, const Graph *graph, int operators) {
  const Node **results = NEW_ARRAY(arena, const Node *, operators);
  bool *has_several = NEW_ARRAY(arena, bool, operators);
  ARRAY_EACH (each, graph->nodes) {
    const Operator *reader = (*each)->origin;
    for (int i = 0; reader && reader->id < operators && i < (*each)->arg_count; i++) {
      const Node *result = behind_reshapes((*each)->args[i]);
      if (!result->origin || result->origin == reader || result->origin->id >= operators) continue;
      int id = result->origin->id;
      has_several[id] |= results[id] && results[id] != result;
      results[id] = has_several[id] ? NULL : result;
    }
  }
  return results;
}

// For each stored node, a number for the launches that compute it, which pass each other partial
// results. It is 0 for the other nodes.
static int *find_groups(Arena *arena, const Plan *plan) {
  int *groups = NEW_ARRAY(arena, int, plan->graph->nodes.count), group = 0;
  ARRAY_EACH (launch, plan->launches) {
    bool continues = false;
    ARRAY_EACH (operand, launch->operands) continues |= !operand->buffer->node && !operand->written;
    group += !continues;
    ARRAY_EACH (operand, launch->operands)
      if (operand->written && operand->buffer->node) groups[operand->buffer->node->id] = group;
  }
  return groups;
}

// Within its own group a value is not loaded, and may be used unrounded or summed in another order.
static bool *find_read_in_group(Arena *arena, const Plan *plan) {
  const Graph *graph = plan->graph;
  int *groups = find_groups(arena, plan);
  // The first group that computes or reads each node, which is no earlier than one that stores it.
  int *first_reader = NEW_ARRAY(arena, int, graph->nodes.count);
  bool *read = NEW_ARRAY(arena, bool, graph->nodes.count);
  for (int id = graph->nodes.count - 1; id >= 0; id--) {
    const Node *node = graph->nodes.items[id];
    read[id] = groups[id] && first_reader[id] == groups[id];
    int group = groups[id] ? groups[id] : first_reader[id];
    for (int i = 0; group && i < node->arg_count; i++) {
      int *first = &first_reader[node->args[i]->id];
      if (!*first || group < *first) *first = group;
    }
  }
  return read;
}

static double bytes_of(const Plan *plan, const Checkpoint *checkpoint) {
  return shape_count(checkpoint->buffer->node->shape, plan->options.dims) *
         dtype_bytes(checkpoint->buffer->dtype);
}

static Checkpoints choose(Arena *arena, const Graph *written, const Plan *plan) {
  int operators = written->operators.count;
  const Node **as_written = find_results(arena, written, operators);
  const Node **as_planned = find_results(arena, plan->graph, operators);
  const bool *read_in_group = find_read_in_group(arena, plan);
  Checkpoints all = {0}, products = {0};
  double bytes = 0;
  ARRAY_EACH (buffer, plan->buffers) {
    const Node *stored = (*buffer)->node;
    if (!stored || !stored->origin || stored->origin->id >= operators || read_in_group[stored->id])
      continue;
    const Node *result = as_planned[stored->origin->id], *node = as_written[stored->origin->id];
    if (!result || !node || result->dtype != node->dtype || op_is(node->op, CLASS_VIEW)) continue;
    // A CPU multiplies 16-bit matrices in f32, and leaves the rounding to the reader.
    if (stored->op == OP_MATMUL && result->op == OP_CAST) result = result->args[0];
    if (result != stored) continue;
    ARRAY_PUSH(arena, all, {*buffer, node});
    if (node->op == OP_MATMUL) ARRAY_PUSH(arena, products, ARRAY_LAST(all));
    bytes += bytes_of(plan, &ARRAY_LAST(all));
  }
  return bytes <= MOST_BYTES ? all : products;
}

static void redirect(const Buffer **buffer, Buffer *const *kept) {
  if ((*buffer)->node && kept[(*buffer)->node->id]) *buffer = kept[(*buffer)->node->id];
}

// Points each checkpoint at its buffer in the new plan.
static const Plan *with_outputs(Arena *arena, const Plan *old, Checkpoints checkpoints) {
  Plan *plan = arena_copy(arena, old, sizeof *old);
  Graph *graph = arena_copy(arena, old->graph, sizeof *graph);
  ARRAY_COPY(arena, graph->outputs, old->graph->outputs);
  Buffer **kept = NEW_ARRAY(arena, Buffer *, graph->nodes.count);
  ARRAY_EACH (checkpoint, checkpoints) {
    if (checkpoint->buffer->kind == BUFFER_OUTPUT) continue;
    Buffer *buffer = arena_copy(arena, checkpoint->buffer, sizeof *buffer);
    buffer->kind = BUFFER_OUTPUT;
    buffer->port = graph->outputs.count;
    ARRAY_PUSH(arena, graph->outputs, {.name = "", .node = buffer->node});
    checkpoint->buffer = kept[buffer->node->id] = buffer;
  }
  plan->graph = graph;
  plan->overwrites.count = 0;
  plan->updated_inputs = NEW_ARRAY(arena, const Buffer *, graph->outputs.count);
  for (int port = 0; port < old->graph->outputs.count; port++)
    plan->updated_inputs[port] = old->updated_inputs[port];
  ARRAY_COPY(arena, plan->buffers, old->buffers);
  ARRAY_EACH (buffer, plan->buffers) redirect((const Buffer **)buffer, kept);
  ARRAY_COPY(arena, plan->launches, old->launches);
  ARRAY_EACH (launch, plan->launches) {
    ARRAY_COPY(arena, launch->operands, launch->operands);
    ARRAY_EACH (operand, launch->operands) redirect(&operand->buffer, kept);
    if (!launch->matmul) continue;
    Matmul *matmul = arena_copy(arena, launch->matmul, sizeof *matmul);
    redirect(&matmul->left.buffer, kept);
    redirect(&matmul->right.buffer, kept);
    redirect(&matmul->result.buffer, kept);
    launch->matmul = matmul;
  }
  return plan;
}

bool checkpoints_collect(Arena *arena, const Device *device, const Program *program,
                         const Plan *plan, const Tensor *inputs, const Tensor **checkpoints,
                         Diagnostics *diagnostics) {
  *checkpoints = NULL;
  Checkpoints chosen = choose(arena, program->written, plan);
  Compiled compiled = {.plan = with_outputs(arena, plan, chosen)};
  if (!chosen.count || !run_has_room(device, &compiled, 1, 0, 0, &(Diagnostics){.arena = arena}))
    return true;
  Code code = compile_code(arena, plan);
  compiled.executable = device_load(arena, device, compiled.plan, &code, diagnostics);
  Run run;
  if (!compiled.executable || !run_once(arena, device, compiled, inputs, &run, diagnostics))
    return false;
  Tensor *tensors = NEW_ARRAY(arena, Tensor, program->written->nodes.count);
  ARRAY_EACH (checkpoint, chosen)
    tensors[checkpoint->written->id] = run.outputs[checkpoint->buffer->port];
  *checkpoints = tensors;
  return true;
}
