#include "passes/plan/buffers.h"

#include <string.h>

#include "passes/planner.h"

enum { MOST_FREE_BLOCKS = 64 };

typedef struct {
  int first_write, last_read; // Launches, counted from 1.
  const Expr *room;
} LiveRange;

static LiveRange *live_range_of(Arena *arena, Map *ranges, const Buffer *buffer) {
  void **slot = map_slot(arena, ranges, &buffer, sizeof buffer);
  if (!*slot) *slot = NEW(arena, LiveRange);
  return *slot;
}

static Map find_lives(const Plan *plan, Arena *arena) {
  Map ranges = {0};
  for (int at = 1; at <= plan->launches.count; at++) {
    ARRAY_EACH (operand, plan->launches.items[at - 1].operands) {
      LiveRange *range = live_range_of(arena, &ranges, operand->buffer);
      if (!operand->written)
        range->last_read = at;
      else if (!range->first_write)
        range->first_write = at;
    }
  }
  return ranges;
}

typedef struct {
  const Expr *offset, *room;
} FreeBlock;

typedef struct {
  Plan *plan;
  int count;
  FreeBlock free_blocks[MOST_FREE_BLOCKS];
} Workspace;

static FreeBlock take_room(Workspace *workspace, const Buffer *buffer) {
  Plan *plan = workspace->plan;
  Algebra *algebra = plan->graph->algebra;
  const Expr *bytes = expr_times(algebra, buffer->elements, dtype_bytes(buffer->dtype));
  bytes =
      expr_times(algebra, expr_ceil_div(algebra, bytes, WORKSPACE_ALIGNMENT), WORKSPACE_ALIGNMENT);
  FreeBlock *best = NULL;
  // The latest is the likeliest to be in the cache.
  for (int i = workspace->count - 1; i >= 0; i--) {
    FreeBlock *block = &workspace->free_blocks[i];
    if (!expr_never_negative(algebra, expr_sub(algebra, block->room, bytes))) continue;
    if (!best ||
        expr_value(block->room, plan->options.dims) < expr_value(best->room, plan->options.dims))
      best = block;
  }
  FreeBlock taken = best ? *best : (FreeBlock){plan->workspace_bytes, bytes};
  if (best)
    memmove(best, best + 1,
            sizeof *best * (size_t)(workspace->free_blocks + --workspace->count - best));
  else
    plan->workspace_bytes = expr_add(algebra, plan->workspace_bytes, bytes);
  return taken;
}

void assign_workspace(Plan *plan, Arena *scratch) {
  Map ranges = find_lives(plan, scratch);
  Workspace workspace = {.plan = plan};
  plan->workspace_bytes = expr_constant(plan->graph->algebra, WORKSPACE_ALIGNMENT);
  for (int at = 1; at <= plan->launches.count; at++) {
    const Launch *launch = &plan->launches.items[at - 1];
    ARRAY_EACH (operand, launch->operands) {
      if (operand->buffer->offset || operand->buffer->kind != BUFFER_WORKSPACE) continue;
      FreeBlock place = take_room(&workspace, operand->buffer);
      ((Buffer *)operand->buffer)->offset = place.offset;
      live_range_of(scratch, &ranges, operand->buffer)->room = place.room;
    }
    ARRAY_EACH (operand, launch->operands) {
      const LiveRange *range = live_range_of(scratch, &ranges, operand->buffer);
      if (range->room && range->last_read == at && workspace.count < MOST_FREE_BLOCKS)
        workspace.free_blocks[workspace.count++] =
            (FreeBlock){operand->buffer->offset, range->room};
    }
  }
}

// Whether each element that this load reads is overwritten later, and only by whoever read it.
static bool precedes_its_store(const Part *part, const Value *load, int sweep, const Value *store) {
  return !access_is_broadcast(&part->schedule, load) && store->index == load->index &&
         store->id > load->id && part->storage[store->id].first_sweep >= sweep;
}

// Whether all who share a row wait for each other between these sweeps. A warp's shuffles order no
// memory.
static bool has_barrier(const Part *part, int earlier, int later) {
  enum { WARP = 32 };
  int threads = schedule_trips(&part->schedule, LOOP_THREAD, ALONG_ROWS);
  if (threads > 1 && threads <= WARP) return false;
  ARRAY_EACH (reduction, part->body->reductions) {
    const Storage *storage = &part->storage[(*reduction)->id];
    if (storage->live && reduces_row(part->body, *reduction) && !(*reduction)->is_carry &&
        !(*reduction)->selected && !storage->partials_in && !storage->partials_out &&
        storage->first_sweep >= earlier && storage->last_sweep < later)
      return true;
  }
  return false;
}

// Whether the load stays within the row that the store later fills, as a loss's pick of its target
// does.
static bool precedes_its_row(Algebra *algebra, const Part *part, const Value *load, int sweep,
                             const Value *store) {
  const Body *body = part->body;
  const Schedule *schedule = &part->schedule;
  if (load->axes & axes_set(body->nested) || access_is_broadcast(schedule, store) ||
      !has_barrier(part, sweep, part->storage[store->id].first_sweep))
    return false;
  const Expr *start =
      expr_sub(algebra, store->index, axes_position(algebra, body, schedule->along));
  if (start->variables & ~axes_set(schedule->rows)) return false;
  const Expr *place = expr_sub(algebra, load->index, start);
  const Expr *lowest = expr_lowest(algebra, place), *highest = expr_highest(algebra, place);
  return lowest && highest && expr_never_negative(algebra, lowest) &&
         expr_always_negative(
             algebra, expr_sub(algebra, highest, axes_extent(algebra, body, schedule->along)));
}

static bool is_read_in_time(Algebra *algebra, const Part *part, const Value *load, int sweep,
                            bool per_element, const Node *output) {
  ARRAY_EACH (each, part->body->effects) {
    const Value *store = *each;
    if (store->node != output || store->guard_count || !part->storage[store->id].live) continue;
    if ((per_element && precedes_its_store(part, load, sweep, store)) ||
        precedes_its_row(algebra, part, load, sweep, store))
      return true;
  }
  return false;
}

static bool overwrites_safely(Algebra *algebra, const Launch *launch, const Node *input,
                              const Node *output) {
  if (!launch->kernel) return false;
  ARRAY_EACH (part, launch->kernel->parts)
    for (int sweep = 0; sweep < part->sweeps.count; sweep++)
      for (int per_element = 0; per_element < 2; per_element++) {
        const Sweep *pass = &part->sweeps.items[sweep];
        const Values values = per_element ? pass->each : pass->before;
        ARRAY_EACH (value, values)
          if ((*value)->kind == VALUE_LOAD && (*value)->node == input &&
              !is_read_in_time(algebra, part, *value, sweep, per_element, output))
            return false;
      }
  return true;
}

static bool has_type_of(const Plan *plan, const Buffer *output, const Buffer *input) {
  return input->dtype == output->dtype &&
         input->node->shape == plan->graph->outputs.items[output->port].node->shape;
}

static bool may_overwrite(const Plan *plan, Arena *scratch, Map *ranges, const Buffer *output,
                          const Buffer *input) {
  // An updated output is filled from its own input before the first launch.
  const Buffer *updated = plan->updated_inputs[output->port];
  if (!has_type_of(plan, output, input) || (updated && updated != input)) return false;
  int read = live_range_of(scratch, ranges, input)->last_read,
      written = live_range_of(scratch, ranges, output)->first_write;
  if (!written || read != written) return !written || read < written;
  const Launch *launch = &plan->launches.items[read - 1];
  if (!overwrites_safely(plan->graph->algebra, launch, input->node, output->node)) return false;
  ARRAY_EACH (operand, launch->operands)
    operand->shared |= operand->buffer == input || operand->buffer == output;
  return true;
}

void find_in_place_outputs(Plan *plan, Arena *scratch) {
  const Graph *graph = plan->graph;
  Map ranges = find_lives(plan, scratch), namesakes = {0};
  ARRAY(const Buffer *) inputs = {0};
  const Buffer **outputs = NEW_ARRAY(scratch, const Buffer *, graph->outputs.count);
  ARRAY_EACH (buffer, plan->buffers) {
    if ((*buffer)->kind == BUFFER_OUTPUT) outputs[(*buffer)->port] = *buffer;
    if ((*buffer)->kind != BUFFER_INPUT) continue;
    map_put_string(scratch, &namesakes, (*buffer)->name, *buffer);
    ARRAY_PUSH(scratch, inputs, *buffer);
  }
  plan->updated_inputs = NEW_ARRAY(graph->arena, const Buffer *, graph->outputs.count);
  for (int port = 0; port < graph->outputs.count; port++) {
    const Buffer *output = outputs[port], *namesake = map_get_string(&namesakes, output->name);
    const Node *first = output->node;
    while (updated_by(first)) first = updated_by(first);
    if (namesake && first == namesake->node && has_type_of(plan, output, namesake))
      plan->updated_inputs[port] = namesake;
    if (namesake)
      ARRAY_PUSH(graph->arena, plan->overwrites,
                 {namesake, port, may_overwrite(plan, scratch, &ranges, output, namesake)});
    for (int i = 0; plan->options.overwrites_any && i < inputs.count; i++) {
      const Buffer *input = inputs.items[i];
      if (input != namesake && has_type_of(plan, output, input))
        ARRAY_PUSH(graph->arena, plan->overwrites,
                   {input, port, may_overwrite(plan, scratch, &ranges, output, input)});
    }
  }
}
