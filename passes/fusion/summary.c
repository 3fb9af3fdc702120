#include "passes/fusion/summary.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

// All that one node adds to a group's cost, apart from which its arguments are.
typedef struct {
  uint64_t shape; // A pointer, as wide as leaves no padding.
  Attributes as;
  int op, dtype, arg_count;
  int used_once;
} Traits;

// What nodes with equal traits share.
typedef struct {
  int type; // The same for kinds that look alike once they are stored.
  int arg_count;
  bool weighs, elementwise, library;
} Kind;

typedef struct {
  int kind, first_arg;
  int summary; // The last one that met it,
  int place; // and its place among that one's members, or the complement of that among its inputs.
} Entry;

struct CompactGraph {
  Arena *arena;
  const bool *stored;
  Entry *entries; // By node.
  NodeIds args;
  ARRAY(Kind) kinds;
  int summaries;
  GroupSummary summary;
  ARRAY(int) words; // Of its signature.
};

// Numbers distinct keys from 0, in the order in which they are first seen.
static int number_of(Arena *arena, Map *numbers, const void *key, size_t key_bytes) {
  void **slot = map_slot(arena, numbers, key, key_bytes);
  if (!*slot) *slot = arena_copy(arena, &(int){(int)numbers->count - 1}, sizeof(int));
  return *(const int *)*slot;
}

// A float constant's value can at most sway a close call, so it is left out. The layers of a model,
// and the arms of a fan, then look alike.
static int kind_of(CompactGraph *compact, Map *kinds, Map *types, const Node *node,
                   bool used_once) {
  Traits traits = {(uintptr_t)node->shape, .op = node->op, node->dtype, node->arg_count, used_once};
  memset(&traits.as, 0, sizeof traits.as);
  if (node->op != OP_CONSTANT || !dtype_is_float(node->dtype))
    memcpy(&traits.as, &node->as, sizeof traits.as);
  int kind = number_of(compact->arena, kinds, &traits, sizeof traits);
  if (kind < compact->kinds.count) return kind;
  OpClass class = op_info(node->op)->class;
  uintptr_t type[] = {(uintptr_t)node->shape, node->dtype};
  ARRAY_PUSH(compact->arena, compact->kinds,
             (Kind){.type = number_of(compact->arena, types, type, sizeof type),
                    .arg_count = node->arg_count,
                    .weighs = class != CLASS_VIEW && node->op != OP_CONSTANT,
                    .elementwise =
                        class == CLASS_ELEMENTWISE || class == CLASS_VIEW || class == CLASS_SOURCE,
                    .library = class == CLASS_LIBRARY});
  return kind;
}

CompactGraph *compact_graph_new(const Planner *planner, Arena *arena) {
  CompactGraph *compact = NEW(arena, CompactGraph);
  compact->arena = arena;
  compact->stored = planner->stored;
  compact->entries = NEW_ARRAY(arena, Entry, planner->graph->nodes.count);
  Map kinds = {0}, types = {0};
  ARRAY_EACH (each, planner->graph->nodes) {
    const Node *node = *each;
    int kind = kind_of(compact, &kinds, &types, node, planner->uses[node->id] == 1);
    compact->entries[node->id] = (Entry){.kind = kind, .first_arg = compact->args.count};
    for (int i = 0; i < node->arg_count; i++) ARRAY_PUSH(arena, compact->args, node->args[i]->id);
  }
  return compact;
}

// Returns the node's place, after giving it one if it is new to this summary.
static inline int meet(CompactGraph *compact, int id, bool is_input) {
  Entry *entry = &compact->entries[id];
  if (entry->summary == compact->summaries) return entry->place;
  NodeIds *list = is_input ? &compact->summary.inputs : &compact->summary.members;
  entry->summary = compact->summaries;
  entry->place = is_input ? ~list->count : list->count;
  ARRAY_PUSH(compact->arena, *list, id);
  return entry->place;
}

static inline void sign(CompactGraph *compact, int word) {
  ARRAY_PUSH(compact->arena, compact->words, word);
}

const GroupSummary *summarise_group(CompactGraph *compact, Nodes roots) {
  GroupSummary *summary = &compact->summary;
  *summary = (GroupSummary){summary->members, summary->inputs, .elementwise = true};
  summary->members.count = summary->inputs.count = compact->words.count = 0;
  compact->summaries++;
  ARRAY_EACH (root, roots) meet(compact, (*root)->id, false);
  sign(compact, roots.count);
  for (int next = 0; next < summary->members.count; next++) {
    const Entry *entry = &compact->entries[summary->members.items[next]];
    const Kind *kind = &compact->kinds.items[entry->kind];
    summary->weight += kind->weighs;
    summary->elementwise &= kind->elementwise;
    summary->library |= kind->library;
    sign(compact, entry->kind);
    for (int i = 0; i < kind->arg_count; i++) {
      int arg = compact->args.items[entry->first_arg + i];
      sign(compact, meet(compact, arg, compact->stored[arg]));
    }
  }
  ARRAY_EACH (input, summary->inputs)
    sign(compact, compact->kinds.items[compact->entries[*input].kind].type);
  XXH128_hash_t digest =
      XXH3_128bits(compact->words.items, sizeof(int) * (size_t)compact->words.count);
  summary->signature[0] = digest.low64;
  summary->signature[1] = digest.high64;
  return summary;
}
