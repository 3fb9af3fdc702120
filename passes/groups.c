#include "passes/groups.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "passes/realize.h"

// A search that takes longer than this gives up, which keeps planning linear.
enum { LONGEST_SEARCH = 512 };

void group_members(Planner *planner, Arena *arena, Nodes roots, Nodes *members, Nodes *inputs) {
  notes_forget(&planner->visits);
  ARRAY_EACH (root, roots) {
    note_put(&planner->visits, *root, *root);
    ARRAY_PUSH(arena, *members, *root);
  }
  for (int next = 0; next < members->count; next++) {
    const Node *node = members->items[next];
    for (int i = 0; i < node->arg_count; i++) {
      const Node *arg = node->args[i];
      if (note_on(&planner->visits, arg)) continue;
      note_put(&planner->visits, arg, arg);
      if (planner->stored[arg->id])
        ARRAY_PUSH(arena, *inputs, arg);
      else
        ARRAY_PUSH(arena, *members, arg);
    }
  }
}

// All that decides a group's cost, with its nodes numbered from the roots. A float constant's value
// can at most sway a close call, so the layers of a model, and the arms of a fan, look alike.
static void sign_group(Grouping *grouping, Group *group, Nodes members, Nodes inputs) {
  Planner *planner = grouping->planner;
  ARRAY(uint64_t) words = {0};
  int *numbers = NEW_ARRAY(grouping->scratch, int, members.count + inputs.count);
  for (int i = 0; i < members.count + inputs.count; i++) {
    numbers[i] = i;
    note_put(&planner->visits,
             i < members.count ? members.items[i] : inputs.items[i - members.count], &numbers[i]);
  }
  ARRAY_PUSH(grouping->scratch, words,
             (uint64_t)group->roots.count << 32 | (uint64_t)members.count);
  for (int i = 0; i < members.count + inputs.count; i++) {
    const Node *node = i < members.count ? members.items[i] : inputs.items[i - members.count];
    ARRAY_PUSH(grouping->scratch, words, (uint64_t)(uintptr_t)node->shape << 4 | node->dtype);
    if (i >= members.count) continue;
    uint64_t attributes[sizeof node->as / sizeof(uint64_t)] = {0};
    if (node->op != OP_CONSTANT || !dtype_is_float(node->dtype))
      memcpy(attributes, &node->as, sizeof attributes);
    ARRAY_PUSH(grouping->scratch, words,
               (uint64_t)node->arg_count << 9 | (uint64_t)node->op << 1 |
                   (planner->uses[node->id] == 1));
    for (int word = 0; word < COUNT_OF(attributes); word++)
      ARRAY_PUSH(grouping->scratch, words, attributes[word]);
    for (int arg = 0; arg < node->arg_count; arg++)
      ARRAY_PUSH(grouping->scratch, words,
                 (uint64_t) * (const int *)note_on(&planner->visits, node->args[arg]));
  }
  XXH128_hash_t digest = XXH3_128bits(words.items, sizeof(uint64_t) * (size_t)words.count);
  group->signature[0] = digest.low64;
  group->signature[1] = digest.high64;
}

Group *group_new(Grouping *grouping, Nodes roots) {
  Group *group = NEW(grouping->arena, Group);
  *group = (Group){.serial = ++grouping->serial, .roots = roots, .elementwise = true};
  Nodes members = {0}, inputs = {0};
  group_members(grouping->planner, grouping->scratch, roots, &members, &inputs);
  ARRAY_EACH (input, inputs) ARRAY_PUSH(grouping->arena, group->inputs, *input);
  ARRAY_EACH (member, members) {
    OpClass class = op_info((*member)->op)->class;
    group->weight += class != CLASS_VIEW && (*member)->op != OP_CONSTANT;
    group->elementwise &=
        class == CLASS_ELEMENTWISE || class == CLASS_VIEW || class == CLASS_SOURCE;
    group->library |= class == CLASS_LIBRARY;
  }
  sign_group(grouping, group, members, inputs);
  arena_free(grouping->scratch);
  return group;
}

void group_cost(Grouping *grouping, Group *group) {
  if (group->library) return;
  const Group *twin = map_get(&grouping->costed, group->signature, sizeof group->signature);
  if (twin) {
    group->seconds = twin->seconds;
    group->refusal = twin->refusal;
    return;
  }
  *map_slot(grouping->arena, &grouping->costed, group->signature, sizeof group->signature) = group;
  Realization made = realize_group(grouping->planner, grouping->scratch, group->roots);
  group->seconds = made.seconds;
  group->refusal = made.refusal;
  arena_free(grouping->scratch);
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
  arena_free(grouping->scratch);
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
