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
static bool precedes_its_store(const Part *part, const Value *load, int sweep, const Node *output) {
  if (access_is_broadcast(&part->schedule, load)) return false;
  ARRAY_EACH (store, part->body->effects) {
    const Storage *storage = &part->storage[(*store)->id];
    if ((*store)->node == output && (*store)->index == load->index && (*store)->id > load->id &&
        !(*store)->guard_count && storage->live && storage->first_sweep >= sweep)
      return true;
  }
  return false;
}

static bool overwrites_safely(const Launch *launch, const Node *input, const Node *output) {
  if (!launch->kernel) return false;
  ARRAY_EACH (part, launch->kernel->parts) {
    for (int sweep = 0; sweep < part->sweeps.count; sweep++) {
      ARRAY_EACH (value, part->sweeps.items[sweep].before) {
        if ((*value)->kind == VALUE_LOAD && (*value)->node == input) return false;
      }
      ARRAY_EACH (value, part->sweeps.items[sweep].each) {
        if ((*value)->kind == VALUE_LOAD && (*value)->node == input &&
            !precedes_its_store(part, *value, sweep, output))
          return false;
      }
    }
  }
  return true;
}

void find_in_place_outputs(Plan *plan, Arena *scratch) {
  const Graph *graph = plan->graph;
  Map ranges = find_lives(plan, scratch), inputs = {0};
  bool *safe = NEW_ARRAY(graph->arena, bool, graph->outputs.count);
  plan->safe_in_place = safe;
  plan->updated_inputs = NEW_ARRAY(graph->arena, const Buffer *, graph->outputs.count);
  ARRAY_EACH (buffer, plan->buffers) {
    if ((*buffer)->kind == BUFFER_INPUT) map_put_string(scratch, &inputs, (*buffer)->name, *buffer);
  }
  ARRAY_EACH (each, plan->buffers) {
    const Buffer *output = *each;
    const Buffer *input =
        output->kind == BUFFER_OUTPUT ? map_get_string(&inputs, output->name) : NULL;
    if (!input || input->dtype != output->dtype ||
        input->node->shape != graph->outputs.items[output->port].node->shape)
      continue;
    const Node *first = output->node;
    while (updated_by(first)) first = updated_by(first);
    if (first == input->node) plan->updated_inputs[output->port] = input;
    int read = live_range_of(scratch, &ranges, input)->last_read,
        written = live_range_of(scratch, &ranges, output)->first_write;
    safe[output->port] = read < written || !written;
    if (!written || read != written) continue;
    const Launch *launch = &plan->launches.items[read - 1];
    safe[output->port] = overwrites_safely(launch, input->node, output->node);
    ARRAY_EACH (operand, launch->operands) {
      operand->shared |=
          safe[output->port] && (operand->buffer == input || operand->buffer == output);
    }
  }
}
