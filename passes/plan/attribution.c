#include "passes/plan/attribution.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "passes/fusion/seed.h"

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static const char *launch_name(Arena *arena, const Launch *launch, int number) {
  enum { MOST_NAMED = 3 };
  Text name = {.arena = arena};
  int count = launch->operators.count;
  for (int i = 0; i < count && count <= MOST_NAMED; i++) {
    for (const char *c = launch->operators.items[i]->name; *c; c++)
      if (isalnum((unsigned char)*c) || *c == '_') text_append(&name, c, 1);
    if (name.length) text_put(&name, "_");
  }
  text_format(&name, "%s%d", name.length ? "" : "fused_", number);
  return text_string(&name);
}

// Returns the FLOPs that are the group's to count. A node that several recompute counts once.
static double credit_operators(Attribution *attribution, Nodes roots, Launch *credits) {
  Planner *planner = attribution->planner;
  NodeIds ids = summarise_group(attribution->compact, roots)->members;
  qsort(ids.items, (size_t)ids.count, sizeof *ids.items, ascending);
  Nodes members = {0};
  ARRAY_EACH (id, ids) ARRAY_PUSH(planner->scratch, members, planner->graph->nodes.items[*id]);
  notes_forget(&planner->visits);
  ARRAY_EACH (member, members) {
    for (int i = 0; i < (*member)->arg_count && !op_is((*member)->op, CLASS_VIEW); i++)
      if (behind_views((*member)->args[i])->origin != (*member)->origin)
        note_put(&planner->visits, behind_views((*member)->args[i]), *member);
  }
  double flops = 0;
  ARRAY_EACH (member, members) {
    const Node *node = *member;
    if (!attribution->counted[node->id]) flops += planner->flops[node->id];
    attribution->counted[node->id] = true;
    bool stored = planner->stored[node->id], is_result = stored || note_on(&planner->visits, node);
    if (!is_result || !node->origin || (!stored && is_scalar_arithmetic(node)) ||
        node->op == OP_CONSTANT)
      continue;
    if (!credits->operators.count || ARRAY_LAST(credits->operators) != node->origin)
      ARRAY_PUSH(planner->arena, credits->operators, node->origin);
    if (!stored)
      ARRAY_PUSH(planner->arena, credits->intermediates,
                 (Intermediate){node, node_bytes(planner, node)});
  }
  arena_clear(planner->scratch);
  return flops;
}

void attribute_launches(Attribution *attribution, Nodes roots, Plan *plan, int first) {
  double instructions = 0;
  for (int i = first; i < plan->launches.count; i++)
    instructions += plan->launches.items[i].cost.instructions;
  Launch credits = {0};
  double flops = credit_operators(attribution, roots, &credits), left = flops;
  for (int i = plan->launches.count - 1; i >= first; i--) {
    Launch *launch = &plan->launches.items[i];
    launch->operators = credits.operators;
    if (i == first) launch->intermediates = credits.intermediates;
    launch->name = launch_name(attribution->planner->arena, launch, i);
    launch->cost.flops =
        i == first ? left : floor(flops * launch->cost.instructions / fmax(1, instructions));
    left -= launch->cost.flops;
  }
}
