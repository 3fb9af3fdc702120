// The whole of planning: legalize the graph, fuse it into groups, make each group's launches, and
// find their tensors a place.
#include <math.h>

#include "ir/candidates.h"
#include "passes/fusion/fusion.h"
#include "passes/graph/legalize.h"
#include "passes/graph/matrix.h"
#include "passes/passes.h"
#include "passes/plan/attribution.h"
#include "passes/plan/buffers.h"
#include "passes/plan/describe.h"
#include "passes/plan/library_overhead.h"
#include "passes/schedule/compile_group.h"
#include "passes/schedule/schedule.h"

typedef struct {
  Planner planner;
  Plan *plan;
  Arena *scratch;
  Attribution attribution;
  Buffer **buffers; // By node.
  Map guards, touched, overheads;
} Assembler;

static void add_guard(Assembler *assembler, const Expr *guard) {
  Algebra *algebra = assembler->planner.algebra;
  if (expr_never_negative(algebra, guard)) return;
  // Of guards that differ only in their constant, the strictest serves for all.
  const Expr *terms = expr_plus(algebra, guard, -guard->constant);
  void **slot = map_slot(assembler->scratch, &assembler->guards, &terms->id, sizeof terms->id);
  const Expr *known = *slot;
  if (known && known->constant <= guard->constant) return;
  if (!known) ARRAY_PUSH(assembler->planner.arena, assembler->plan->guards, guard);
  ARRAY_EACH (each, assembler->plan->guards)
    if (*each == known) *each = guard;
  *slot = (void *)guard;
}

static const Buffer *buffer_of(Assembler *assembler, const Node *node) {
  Planner *planner = &assembler->planner;
  if (assembler->buffers[node->id]) return assembler->buffers[node->id];
  Buffer *buffer = NEW(planner->arena, Buffer);
  *buffer = (Buffer){.kind = BUFFER_WORKSPACE,
                     .name = node->name ? node->name
                             : node->origin
                                 ? arena_format(planner->arena, "%s_result", node->origin->name)
                                 : "input",
                     .dtype = node->dtype,
                     .elements = shape_elements(planner->algebra, node->shape),
                     .node = node};
  if (node->op == OP_INPUT) {
    buffer->kind = BUFFER_INPUT;
    buffer->port = node->as.port;
    buffer->name = planner->graph->inputs.items[buffer->port].name;
  } else if (planner->output[node->id] >= 0) {
    buffer->kind = BUFFER_OUTPUT;
    buffer->port = planner->output[node->id];
    buffer->name = planner->graph->outputs.items[buffer->port].name;
  }
  ARRAY_PUSH(planner->arena, assembler->plan->buffers, buffer);
  return assembler->buffers[node->id] = buffer;
}

static void add_operand(Assembler *assembler, Launch *launch, const Buffer *buffer, bool written) {
  ARRAY_EACH (operand, launch->operands)
    if (operand->buffer == buffer) {
      operand->written |= written;
      return;
    }
  ARRAY_PUSH(assembler->planner.arena, launch->operands, (Operand){buffer, written, false});
  void **touched = map_slot(assembler->scratch, &assembler->touched, &buffer, sizeof buffer);
  double bytes =
      (double)planned_value(&assembler->planner, buffer->elements) * dtype_bytes(buffer->dtype);
  if (*touched && !written)
    launch->cost.bytes_reread = fmin(launch->cost.bytes_read, launch->cost.bytes_reread + bytes);
  if (!*touched && !buffer->node)
    ARRAY_PUSH(assembler->planner.arena, assembler->plan->buffers, (Buffer *)buffer);
  *touched = launch;
}

static void add_operands(Assembler *assembler, Launch *launch, bool written) {
  ARRAY_EACH (part, launch->kernel->parts) {
    ARRAY_EACH (each, part->body->values) {
      const Value *value = *each;
      const Storage *storage = &part->storage[value->id];
      const Partials *partials = written ? storage->partials_out : storage->partials_in;
      if (!storage->live) continue;
      if (partials) add_operand(assembler, launch, partials->buffer, written);
      if (written ? value_writes(value) : value->kind == VALUE_LOAD)
        add_operand(assembler, launch, buffer_of(assembler, value->node), written);
      launch->checks_indices |= value->kind == VALUE_CHECK;
    }
  }
}

// A dynamic size counts as small under a guard, if the plan may have guards.
static bool is_small(Assembler *assembler, const Expr *size) {
  const int64_t limit = INT32_MAX - (1 << 24); // Counters overshoot a little before they stop.
  const Planner *planner = &assembler->planner;
  if (!size || planned_value(planner, size) > limit ||
      (!expr_is_constant(size) && planner->options->general))
    return false;
  if (!expr_is_constant(size))
    add_guard(assembler, expr_sub(planner->algebra, expr_constant(planner->algebra, limit), size));
  return true;
}

static bool needs_wide_indices(Assembler *assembler, const Launch *launch) {
  Algebra *algebra = assembler->planner.algebra;
  ARRAY_EACH (operand, launch->operands) {
    if (!is_small(assembler, operand->buffer->elements)) return true;
  }
  ARRAY_EACH (part, launch->kernel->parts) {
    if (!is_small(assembler, axes_extent(algebra, part->body,
                                         axes_join(part->schedule.rows, part->schedule.along))))
      return true;
    ARRAY_EACH (each, part->body->values) {
      const Value *value = *each;
      if (!value->index || value_is_access(value)) continue;
      const Expr *lowest = expr_lowest(algebra, value->index);
      if (!lowest || !is_small(assembler, expr_times(algebra, lowest, -1)) ||
          !is_small(assembler, expr_highest(algebra, value->index)))
        return true;
    }
  }
  return false;
}

// Each part counts what it reads, but where all of it fits in the cache, no byte is fetched twice.
static void count_shared_reads_once(const Planner *planner, Launch *launch) {
  double bytes = 0;
  ARRAY_EACH (part, launch->kernel->parts)
    ARRAY_EACH (effect, part->body->effects)
      if ((*effect)->op) return; // It reads what it updates.
  ARRAY_EACH (operand, launch->operands)
    bytes += (double)planned_value(planner, operand->buffer->elements) *
             dtype_bytes(operand->buffer->dtype);
  if (launch->kernel->parts.count > 1 && cache_holding(planner->options->target, bytes).name)
    launch->cost.bytes_read = fmin(launch->cost.bytes_read, bytes);
  launch->cost.bytes_reread = fmin(launch->cost.bytes_reread, launch->cost.bytes_read);
}

static Launch generated_launch(Assembler *assembler, Kernel *kernel) {
  Algebra *algebra = assembler->planner.algebra;
  const Schedule *first = &kernel->parts.items[0].schedule;
  bool gpu = assembler->planner.options->target->kind == TARGET_CUDA;
  Launch launch = {.kernel = kernel,
                   .cost = kernel_cost(kernel),
                   .schedule = describe_kernel(&assembler->planner, kernel),
                   .blocks = expr_constant(algebra, 0),
                   .scratch_bytes = expr_constant(algebra, 0),
                   .threads = schedule_trips(first, LOOP_THREAD, EITHER_WAY),
                   .cluster = schedule_trips(first, LOOP_CLUSTER, EITHER_WAY)};
  ARRAY_EACH (part, kernel->parts) {
    launch.blocks = expr_add(algebra, launch.blocks, part->blocks);
    launch.scratch_bytes =
        expr_add(algebra, launch.scratch_bytes, part_array_bytes(algebra, part, PLACE_CACHE));
    if (!gpu)
      launch.scratch_bytes =
          expr_plus(algebra, launch.scratch_bytes, part_candidate_bytes(algebra, part));
    launch.shared_bytes = (int)larger(launch.shared_bytes, part->schedule.shared_bytes);
  }
  add_operands(assembler, &launch, false);
  count_shared_reads_once(&assembler->planner, &launch);
  add_operands(assembler, &launch, true);
  if (!gpu) kernel->turns = choose_turns(&assembler->planner, kernel);
  if (kernel->turns) launch.blocks = expr_constant(algebra, kernel->turns);
  kernel->wide_indices = !gpu || needs_wide_indices(assembler, &launch);
  return launch;
}

static Launch library_launch(Assembler *assembler, const Node *node) {
  Planner *planner = &assembler->planner;
  Algebra *algebra = planner->algebra;
  Shape batch = *node->shape;
  batch.rank -= 2;
  Matmul *matmul = NEW(planner->arena, Matmul);
  *matmul = (Matmul){.dtype = node->dtype,
                     .batch = shape_elements(algebra, &batch),
                     .m = batch.sizes[batch.rank],
                     .n = batch.sizes[batch.rank + 1],
                     .k = node->args[0]->shape->sizes[batch.rank + 1],
                     .skinny = node->as.skinny};
  Launch launch = {
      .matmul = matmul,
      .blocks = expr_constant(algebra, 1),
      .scratch_bytes = expr_constant(algebra, 0),
      .cluster = 1,
      .cost = {.efficiency = 1, .parallelism = 1, .bytes_written = node_bytes(planner, node)}};
  bool gpu = planner->options->target->kind == TARGET_CUDA;
  launch.cost.unit = matmul_unit(planner->options, node->dtype);
  launch.schedule = describe_library_call(planner, matmul);
  const Node *tensors[] = {node->args[0], node->args[1], node};
  MatrixView *views[] = {&matmul->left, &matmul->right, &matmul->result};
  for (int i = 0; i < 3; i++) {
    const Node *base = behind_views(tensors[i]);
    bool viewable = matrix_view(algebra, tensors[i], views[i]);
    INVARIANT(viewable);
    views[i]->buffer = buffer_of(assembler, base);
    if (i < 2)
      launch.cost.bytes_read += fmin(node_bytes(planner, tensors[i]), node_bytes(planner, base));
    if (i == 1 && views[0]->buffer == views[1]->buffer)
      launch.cost.bytes_read = fmin(launch.cost.bytes_read, node_bytes(planner, base));
    add_operand(assembler, &launch, views[i]->buffer, i == 2);
    // A CBLAS packs its operands and clears its result, at about two cycles an element.
    if (!gpu)
      launch.cost.instructions += 4 * planner->options->target->cpu.lanes *
                                  shape_count(tensors[i]->shape, planner->options->dims);
  }
  if (!gpu) launch.cost.instructions += planner->flops[node->id] * dtype_bytes(node->dtype) / 8;
  double bytes = launch.cost.bytes_read + launch.cost.bytes_written;
  if (gpu && bytes > 0)
    launch.cost.efficiency =
        bytes / (bytes + library_overhead_bytes(planner, assembler->scratch, &assembler->overheads,
                                                matmul));
  return launch;
}

static Alternative alternative_for(const PlanOptions *options, int group) {
  if (!options->alternative_count) return ALTERNATIVE_NONE;
  return options->alternatives[smaller(group, options->alternative_count - 1)];
}

static void add_launches(Assembler *assembler, const Group *group, int number) {
  Planner *planner = &assembler->planner;
  Plan *plan = assembler->plan;
  int first = plan->launches.count;
  if (group->library) {
    ARRAY_PUSH(planner->arena, plan->launches, library_launch(assembler, group->roots.items[0]));
  } else {
    CompiledGroup made = compile_group(planner, planner->arena, group->roots,
                                       alternative_for(planner->options, number));
    if (made.refusal) made = compile_group(planner, planner->arena, group->roots, ALTERNATIVE_NONE);
    INVARIANT(!made.refusal);
    ARRAY_EACH (guard, made.guards) add_guard(assembler, *guard);
    ARRAY_EACH (kernel, made.kernels)
      ARRAY_PUSH(planner->arena, plan->launches, generated_launch(assembler, kernel));
  }
  for (int i = first; i < plan->launches.count; i++) plan->launches.items[i].group = number;
  attribute_launches(&assembler->attribution, group->roots, plan, first);
}

static void add_boundaries(Assembler *assembler, const Fusion *fusion) {
  const Planner *planner = &assembler->planner;
  const Refusal *by_library = library_refusals(assembler->scratch, planner, assembler->plan);
  ARRAY_EACH (group, fusion->groups) {
    ARRAY_EACH (root, (*group)->roots) {
      if (planner->output[(*root)->id] >= 0) continue;
      Refusal refusal =
          planner->options->fuse == FUSE_NONE ? REFUSED_UNFUSED : fusion->refusals[(*root)->id];
      if (refusal == REFUSED_LIBRARY_CALL) refusal = by_library[(*root)->id];
      ARRAY_PUSH(planner->arena, assembler->plan->boundaries,
                 describe_boundary(*root, refusal ? refusal : REFUSED_TOO_LARGE));
    }
  }
}

static Plan *plan_with(const Graph *graph, const PlanOptions *options, Skinniness generated,
                       Skinniness *present) {
  Arena *arena = graph->arena;
  Plan *plan = NEW(arena, Plan);
  plan->options = *options;
  plan->options.dims =
      options->dims && graph->dims.count
          ? arena_copy(arena, options->dims, sizeof(int64_t) * (size_t)graph->dims.count)
          : graph_tuned_dims(arena, graph);
  if (options->alternative_count)
    plan->options.alternatives =
        arena_copy(arena, options->alternatives, (size_t)options->alternative_count);
  Arena *scratch = arena_child(arena);
  Assembler assembler = {.planner = planner_for(graph, &plan->options, generated, scratch),
                         .plan = plan,
                         .scratch = scratch};
  Planner *planner = &assembler.planner;
  plan->graph = planner->graph;
  *present = planner->skinny_products;
  plan->floor_bytes = planner->floor_bytes;
  assembler.buffers = NEW_ARRAY(scratch, Buffer *, plan->graph->nodes.count);

  Fusion fusion = fuse(planner, scratch);
  assembler.attribution =
      (Attribution){planner, fusion.compact, NEW_ARRAY(scratch, bool, plan->graph->nodes.count)};
  ARRAY_EACH (guard, planner->guards) add_guard(&assembler, *guard);
  const Operator *last_gather = NULL; // A put may have several.
  ARRAY_EACH (node, plan->graph->nodes) {
    if ((*node)->op == OP_INPUT || planner->output[(*node)->id] >= 0) buffer_of(&assembler, *node);
    if ((*node)->op != OP_GATHER || (*node)->origin == last_gather) continue;
    last_gather = (*node)->origin;
    ARRAY_PUSH(arena, plan->gathers, last_gather->span);
  }
  for (int i = 0; i < fusion.groups.count; i++) add_launches(&assembler, fusion.groups.items[i], i);
  add_boundaries(&assembler, &fusion);
  assign_workspace(plan, scratch);
  find_in_place_outputs(plan, scratch);
  double footprint = plan->floor_bytes + (double)planned_value(planner, plan->workspace_bytes);
  ARRAY_EACH (launch, plan->launches) launch->cost.footprint = footprint;
  arena_free(scratch);
  return plan;
}

static double planned_seconds(const Plan *plan) {
  double seconds = 0;
  ARRAY_EACH (launch, plan->launches)
    seconds += predict(plan->options.target, &launch->cost).seconds;
  return seconds;
}

const Plan *plan_graph(const Graph *graph, const PlanOptions *options) {
  Skinniness present, generated = 0;
  Plan *plan = plan_with(graph, options, generated, &present);
  for (Skinniness kind = SHORT_SIDE; kind <= present && options->fuse == FUSE_FULL; kind *= 2) {
    Plan *other = kind & present ? plan_with(graph, options, generated | kind, &present) : plan;
    if (planned_seconds(other) < planned_seconds(plan)) plan = other, generated |= kind;
  }
  // Only the prediction may depend on the number of threads.
  ARRAY_EACH (launch, plan->launches)
    if (launch->kernel && options->target->kind == TARGET_CPU)
      launch->cost.parallelism = share_kept_busy(expr_value(launch->blocks, plan->options.dims),
                                                 options->target->cpu.threads);
  return plan;
}
