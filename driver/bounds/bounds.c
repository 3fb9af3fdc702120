// Nodes are bounded in order, each into a whole array, which is freed after its last reader.
#include "driver/bounds/bounds.h"

#include <inttypes.h>

#include "driver/bounds/elementwise.h"
#include "driver/bounds/looseness.h"
#include "driver/bounds/matmul.h"
#include "driver/bounds/reduction.h"
#include "driver/bounds/sample.h"
#include "driver/bounds/scan.h"
#include "driver/bounds/scatter.h"
#include "driver/bounds/selection.h"

enum { WIDEST_INDEX = 256 }; // An index with more values than this picks anything.

typedef struct {
  int owner;     // The node in whose memory this one lies: itself, or what it is a view of.
  int last_read; // Of an owner. It is past the last node for an output, and 0 once it is freed.
  bool is_needed;
} Lifetime;

static bool shares_memory(const Node *node) {
  return op_is(node->op, CLASS_VIEW) ||
         (node->op == OP_CAST && dtype_computed(node->args[0]->dtype) == node->dtype);
}

static Lifetime *find_lifetimes(Arena *arena, const Graph *graph) {
  Lifetime *lives = NEW_ARRAY(arena, Lifetime, graph->nodes.count);
  ARRAY_EACH (node, graph->nodes)
    lives[(*node)->id].owner =
        shares_memory(*node) ? lives[(*node)->args[0]->id].owner : (*node)->id;
  ARRAY_EACH (output, graph->outputs) {
    lives[output->node->id].is_needed = true;
    lives[lives[output->node->id].owner].last_read = graph->nodes.count;
  }
  for (int id = graph->nodes.count - 1; id >= 0; id--)
    for (int i = 0; lives[id].is_needed && i < graph->nodes.items[id]->arg_count; i++) {
      Lifetime *arg = &lives[graph->nodes.items[id]->args[i]->id];
      arg->is_needed = true;
      if (!lives[arg->owner].last_read) lives[arg->owner].last_read = id;
    }
  return lives;
}

// The owner of the node's argument if this is the last read of it, or else -1.
static int finish_reading(Lifetime *lives, const Node *node, int arg) {
  int owner = lives[node->args[arg]->id].owner;
  if (lives[owner].last_read != node->id) return -1;
  lives[owner].last_read = 0;
  return owner;
}

typedef struct {
  Arena *arena, *scratch;
  BoundsOptions options;
  BranchPool *pool;
  RangeArray *arrays;
  Bounds *bounds;
  Diagnostics *diagnostics;
} Bounder;

static void add_picked(const RangeArray *table, int64_t offset, Branches *result) {
  Branches picked;
  ranges_get_branches(table, offset, &picked);
  for (int i = 0; i < picked.count; i++) branches_add(result, picked.ranges[i], table->dtype);
}

// `line` is the offset of the table's first element along the axis.
static void add_gathered(Bounder *bounder, const Node *node, const RangeArray *table, int64_t line,
                         Range index, Branches *result) {
  int axis = node->as.gather.axis;
  int64_t first = index.low.integer, last = index.high.integer, size = table->low.sizes[axis];
  if (first < 0 || last >= size) {
    bounder->bounds->may_gather_outside |= !node->as.gather.has_fill;
    branches_add(result, range_point(node->as.gather.fill), node->dtype);
  }
  if (first < 0) first = 0;
  if (last >= size) last = size - 1;
  if (last >= first && last - first >= WIDEST_INDEX)
    branches_add(result, range_anything(node->dtype), node->dtype);
  else
    for (int64_t at = first; at <= last; at++)
      add_picked(table, line + at * table->low.strides[axis], result);
}

static bool report_stray(const Bounder *bounder, const Node *node, int64_t index, int64_t size) {
  return diag_error(bounder->diagnostics, node->origin->span,
                    "index %" PRId64 " is out of range for an axis of size %" PRId64, index, size);
}

static bool bound_scatter(Bounder *bounder, const Node *node, const RangeArray *args,
                          RangeArray *out) {
  Strays found = bound_put(bounder->scratch, node, bounder->options.fast_math, args, out);
  bounder->bounds->may_gather_outside |= found.may_stray;
  return !found.strays || report_stray(bounder, node, found.stray, out->low.sizes[node->as.axis]);
}

static bool bound_gather(Bounder *bounder, const Node *node, const RangeArray *table,
                         const RangeArray *index, RangeArray *out) {
  int64_t size = table->low.sizes[node->as.gather.axis], offset = 0;
  Strided arrays[] = {out->low, index->low, table->low};
  arrays[2].strides[node->as.gather.axis] = 0;
  EACH_ROW (c, arrays, 3)
    for (int64_t i = 0; i < c.length; i++) {
      int64_t at = &AT(c, 1, i) - index->low.data;
      Range hull = ranges_get(index, at);
      if (!node->as.gather.has_fill && (hull.high.integer < 0 || hull.low.integer >= size))
        return report_stray(bounder, node, hull.low.integer, size);
      Branches indices, result;
      result.count = 0;
      ranges_get_branches(index, at, &indices);
      for (int branch = 0; branch < indices.count; branch++)
        add_gathered(bounder, node, table, &AT(c, 2, i) - table->low.data, indices.ranges[branch],
                     &result);
      ranges_set_branches(out, offset++, &result);
    }
  return true;
}

static void bound_concat(const Bounder *bounder, const Node *node, RangeArray *out) {
  Strided rest = out->low;
  for (int i = 0; i < node->arg_count && strided_elements(&out->low); i++) {
    const RangeArray *part = &bounder->arrays[node->args[i]->id];
    rest.sizes[node->as.axis] = part->low.sizes[node->as.axis];
    ranges_copy_into(out, rest, part);
    rest.data += rest.sizes[node->as.axis] * rest.strides[node->as.axis];
  }
}

static void bound_random(const Node *node, Range seed, RangeArray *out) {
  strided_random(&out->low, seed.low.integer, node->as.call);
  for (int64_t i = 0; !range_is_point(seed) && i < strided_elements(&out->low); i++)
    ranges_set(out, i, range_real(0, 1));
}

static bool bound_owner(Bounder *bounder, const Node *node, Arena *memory) {
  BoundsOptions options = bounder->options;
  RangeArray args[3], *out = &bounder->arrays[node->id];
  if (node->op == OP_INPUT) {
    Tensor input = tensor_like(node, options.dims);
    input.data = options.inputs[node->as.port].data;
    *out = ranges_of_tensor(memory, bounder->pool, &input);
    return true;
  }
  for (int i = 0; i < node->arg_count && i < COUNT_OF(args); i++)
    args[i] = bounder->arrays[node->args[i]->id];
  Tensor shape = tensor_like(node, options.dims);
  *out = ranges_new(memory, bounder->pool, &shape);
  switch (node->op) {
  case OP_CONSTANT: *out->low.data = node->as.constant; break;
  case OP_SIZE: out->low.data->integer = expr_value(node->as.size, options.dims); break;
  case OP_IOTA:
    for (int64_t i = 0; i < shape.sizes[0]; i++) out->low.data[i].integer = i;
    break;
  case OP_RANDOM: bound_random(node, ranges_get(&args[0], 0), out); break;
  case OP_CONCAT: bound_concat(bounder, node, out); break;
  case OP_GATHER: return bound_gather(bounder, node, &args[0], &args[1], out);
  case OP_TOPK:
  case OP_ARGTOPK: bound_selection(bounder->scratch, node, &args[0], out); break;
  case OP_PUT:
  case OP_PUT_ADD: return bound_scatter(bounder, node, args, out);
  case OP_MATMUL: bound_matmul(bounder->scratch, options.fast_math, &args[0], &args[1], out); break;
  default:
    if (op_is(node->op, CLASS_REDUCTION))
      bound_reduction(node, options.fast_math, &args[0], out);
    else if (op_is(node->op, CLASS_SCAN))
      bound_scan(node, args, out);
    else
      bound_elementwise(node, options.fast_math, args, out);
  }
  return true;
}

// A reshape that strides cannot express is copied beside its argument.
static void bound_view(const Bounder *bounder, const Node *node) {
  const RangeArray *from = &bounder->arrays[node->args[0]->id];
  Tensor shape = tensor_like(node, bounder->options.dims);
  Strided low = from->low;
  RangeArray *view = &bounder->arrays[node->id];
  *view = strided_view(&low, node, bounder->options.dims) ? ranges_view(from, low)
                                                          : ranges_copy(from->arena, from, &shape);
  view->dtype = node->dtype;
}

// With fast math a value need not be rounded until it is stored.
static RangeArray as_stored(const Bounder *bounder, Arena *arena, const Node *node) {
  const RangeArray *array = &bounder->arrays[node->id];
  Tensor shape = tensor_like(node, bounder->options.dims);
  if (!bounder->options.fast_math || !dtype_is_float(node->dtype) || dtype_bytes(node->dtype) == 1)
    return ranges_copy(arena, array, &shape);
  RangeArray stored = ranges_new(arena, bounder->pool, &shape);
  Node rounding = {.op = OP_CAST, .dtype = node->dtype, .arg_count = 1, .args = &node};
  bound_elementwise(&rounding, false, array, &stored);
  return stored;
}

// Returns false if the checkpoint is refuted.
static bool pass_checkpoint(Bounder *bounder, const Node *node, const Tensor *checkpoint) {
  Arena *arena = arena_child(bounder->arena);
  RangeArray allowed = as_stored(bounder, arena, node);
  Tensor values = tensor_like(node, bounder->options.dims);
  values.data = arena_alloc(arena, tensor_bytes(&values));
  bool holds = true;
  int64_t elements = tensor_elements(&values);
  for (int64_t i = 0; i < elements; i++) {
    tensor_set(&values, i, tensor_get(checkpoint, i));
    holds &= ranges_hold(&allowed, i, tensor_get(&values, i));
  }
  if (!holds && !bounder->options.sample) {
    bounder->bounds->refuted = node;
    bounder->bounds->refuted_ranges = allowed;
    bounder->bounds->refuted_values = values;
    return false;
  }
  RangeArray *array = &bounder->arrays[node->id];
  if (!shares_memory(node)) arena_free(array->arena);
  *array = ranges_of_tensor(array->arena, bounder->pool, &values);
  double typical = ranges_typical_size(&allowed);
  for (int64_t i = 0; i < elements; i++) {
    Branches branches;
    ranges_get_branches(&allowed, i, &branches);
    // A value that was hardly checked must not vouch for what follows from it.
    if (branches_are_unconstrained(&branches, node->dtype, typical))
      ranges_set_branches(array, i, &branches);
    if (bounder->options.fast_math && checkpoint->dtype != node->dtype)
      ranges_set(
          array, i,
          range_hull(ranges_get(array, i), range_point(tensor_get(checkpoint, i)), node->dtype));
  }
  arena_free(arena);
  return true;
}

static void note_jumps(const Bounder *bounder, const Node *node) {
  bool *may_jump = bounder->bounds->may_jump;
  may_jump[node->id] = !dtype_is_float(node->dtype) ||
                       (op_is(node->op, CLASS_ELEMENTWISE) && elementwise_jumps(node));
  for (int i = 0; i < node->arg_count; i++) may_jump[node->id] |= may_jump[node->args[i]->id];
  may_jump[node->id] &= !ranges_are_points(&bounder->arrays[node->id]);
}

static bool bound_nodes(Bounder *bounder, Arena *own, const Graph *graph) {
  Lifetime *lives = find_lifetimes(own, graph);
  const Tensor *checkpoints = bounder->options.checkpoints;
  ARRAY_EACH (each, graph->nodes) {
    const Node *node = *each;
    if (!lives[node->id].is_needed) continue;
    if (shares_memory(node))
      bound_view(bounder, node);
    else if (!bound_owner(bounder, node, arena_child(own)))
      return false;
    note_jumps(bounder, node);
    // After a wrong value, right ones would fail too.
    if (checkpoints && checkpoints[node->id].data &&
        !pass_checkpoint(bounder, node, &checkpoints[node->id]))
      checkpoints = NULL;
    if (bounder->options.sample && !shares_memory(node))
      sample_ranges(node, &bounder->arrays[node->id], bounder->options.sample);
    for (int i = 0; i < node->arg_count; i++) {
      int owner = finish_reading(lives, node, i);
      if (owner >= 0) arena_free(bounder->arrays[owner].arena);
    }
  }
  return true;
}

bool bounds_compute(Arena *arena, const Graph *graph, BoundsOptions options, Bounds *bounds,
                    Diagnostics *diagnostics) {
  Arena *own = arena_child(arena);
  *bounds = (Bounds){.outputs = NEW_ARRAY(arena, RangeArray, graph->outputs.count),
                     .may_jump = NEW_ARRAY(arena, bool, graph->nodes.count)};
  Bounder bounder = {arena,
                     arena_child(own),
                     options,
                     NEW(arena, BranchPool),
                     NEW_ARRAY(own, RangeArray, graph->nodes.count),
                     bounds,
                     diagnostics};
  bounder.pool->arena = arena;
  bool succeeded = bound_nodes(&bounder, own, graph);
  for (int i = 0; succeeded && i < graph->outputs.count; i++)
    bounds->outputs[i] = as_stored(&bounder, arena, graph->outputs.items[i].node);
  arena_free(own);
  return succeeded;
}

double bounds_bytes(Arena *arena, const Graph *graph, const int64_t *dims, bool fast_math) {
  Arena *own = arena_child(arena);
  Lifetime *lives = find_lifetimes(own, graph);
  int *ends = NEW_ARRAY(own, int, graph->nodes.count); // How many a node's ranges have.
  double held = 0, most = 0;
  ARRAY_EACH (each, graph->nodes) {
    const Node *node = *each;
    if (!lives[node->id].is_needed) continue;
    bool widens = op_is(node->op, CLASS_ELEMENTWISE) && !shares_memory(node)
                      ? !elementwise_is_exact(node, fast_math)
                      : node->op == OP_SUM || node->op == OP_CENTRE || node->op == OP_PROD ||
                            node->op == OP_MATMUL || node->op == OP_PUT_ADD ||
                            op_is(node->op, CLASS_SCAN);
    for (int i = 0; i < node->arg_count; i++) widens |= ends[node->args[i]->id] == 2;
    ends[node->id] = 1 + widens;
    if (!shares_memory(node)) held += ends[node->id] * shape_count(node->shape, dims);
    most = fmax(most, held);
    for (int i = 0; i < node->arg_count; i++) {
      int owner = finish_reading(lives, node, i);
      if (owner >= 0) held -= ends[owner] * shape_count(graph->nodes.items[owner]->shape, dims);
    }
  }
  ARRAY_EACH (output, graph->outputs)
    held += ends[output->node->id] * shape_count(output->node->shape, dims);
  arena_free(own);
  return sizeof(Scalar) * fmax(most, held);
}
