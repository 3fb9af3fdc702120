#include "passes/fusion/groups.h"

#include <stdlib.h>
#include <string.h>

#include "passes/schedule/compile_group.h"

// A search that takes longer than this gives up, which keeps planning linear.
enum { LONGEST_SEARCH = 512 };

Group *group_new(Grouping *grouping, Nodes roots) {
  const GroupSummary *summary = summarise_group(grouping->compact, roots);
  Group *group = NEW(grouping->arena, Group);
  *group = (Group){.serial = ++grouping->serial,
                   .weight = summary->weight,
                   .elementwise = summary->elementwise,
                   .library = summary->library};
  memcpy(group->signature, summary->signature, sizeof group->signature);
  ARRAY_COPY(grouping->arena, group->roots, roots);
  ARRAY_RESERVE(grouping->arena, group->inputs, summary->inputs.count);
  ARRAY_EACH (id, summary->inputs)
    ARRAY_PUSH(grouping->arena, group->inputs, grouping->planner->graph->nodes.items[*id]);
  return group;
}

void group_cost(Grouping *grouping, Group *group) {
  if (group->library) return;
  const Group *twin = map_get(&grouping->costed, group->signature, sizeof group->signature);
  if (twin) {
    group->seconds = twin->seconds;
    group->refusal = twin->refusal;
    group->weighted = twin->weighted;
    return;
  }
  *map_slot(grouping->arena, &grouping->costed, group->signature, sizeof group->signature) = group;
  CompiledGroup made =
      compile_group(grouping->planner, grouping->scratch, group->roots, ALTERNATIVE_NONE);
  group->seconds = made.seconds;
  group->refusal = made.refusal;
  group->weighted = made.weighted;
  arena_clear(grouping->scratch);
}

Groups group_readers(Grouping *grouping, const Node *node) {
  Groups *readers = &grouping->edges[node->id].readers;
  int live = 0;
  ARRAY_EACH (reader, *readers) {
    if (!(*reader)->retired) readers->items[live++] = *reader;
  }
  readers->count = live;
  return *readers;
}

static void raise_readers(Grouping *grouping, Group *first) {
  Groups raised = {0};
  ARRAY_PUSH(grouping->scratch, raised, first);
  while (raised.count) {
    Group *group = raised.items[--raised.count];
    ARRAY_EACH (root, group->roots) {
      Groups readers = group_readers(grouping, *root);
      ARRAY_EACH (reader, readers) {
        if ((*reader)->level > group->level) continue;
        (*reader)->level = group->level + 1;
        ARRAY_PUSH(grouping->scratch, raised, *reader);
      }
    }
  }
  arena_clear(grouping->scratch);
}

void group_enter(Grouping *grouping, Group *group) {
  ARRAY_PUSH(grouping->arena, grouping->all, group);
  ARRAY_EACH (root, group->roots) grouping->edges[(*root)->id].producer = group;
  ARRAY_EACH (input, group->inputs) {
    ARRAY_PUSH(grouping->arena, grouping->edges[(*input)->id].readers, group);
    grouping->edges[(*input)->id].reader_count++;
  }
  raise_readers(grouping, group);
}

void group_retire(Grouping *grouping, Group *group, Group *successor) {
  group->retired = true;
  group->successor = successor;
  ARRAY_EACH (input, group->inputs) grouping->edges[(*input)->id].reader_count--;
}

Group *group_current(Group *group) {
  while (group && group->retired) group = group->successor;
  return group;
}

bool groups_are_separated(Grouping *grouping, Group *a, Group *b) {
  Group *low = a->level < b->level ? a : b, *high = low == a ? b : a;
  Group *pending[LONGEST_SEARCH + 1] = {high};
  int count = 1, steps = 0;
  grouping->visit++;
  // Searching backwards, because a group has few inputs but a value may have any number of readers.
  while (count) {
    Group *group = pending[--count];
    ARRAY_EACH (input, group->inputs) {
      Group *producer = grouping->edges[(*input)->id].producer;
      if (producer == low && group != high) return true;
      if (!producer || producer->level <= low->level || producer->visit == grouping->visit)
        continue;
      if (++steps > LONGEST_SEARCH) return true;
      producer->visit = grouping->visit;
      pending[count++] = producer;
    }
  }
  return false;
}

static int by_level(const void *left, const void *right) {
  const Group *a = *(Group *const *)left, *b = *(Group *const *)right;
  return a->level != b->level ? (a->level > b->level) - (a->level < b->level)
                              : a->serial - b->serial;
}

Groups groups_in_order(Grouping *grouping) {
  Groups live = {0};
  ARRAY_EACH (group, grouping->all) {
    if (!(*group)->retired) ARRAY_PUSH(grouping->arena, live, *group);
  }
  if (live.count) qsort(live.items, (size_t)live.count, sizeof *live.items, by_level);
  return live;
}
