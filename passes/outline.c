#include "passes/outline.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

// All that one node adds to a group's cost, apart from which its arguments are.
typedef struct {
  const Shape *shape;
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
  int survey; // The last one that met it,
  int place;  // and its place among that one's members, or the complement of that among its inputs.
} Entry;

struct Outline {
  Arena *arena;
  const bool *stored;
  Entry *entries; // By node.
  NodeIds args;
  ARRAY(Kind) kinds;
  int surveys;
  Survey survey;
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
static int kind_of(Outline *outline, Map *kinds, Map *types, const Node *node, bool used_once) {
  Traits traits = {node->shape, .op = node->op, node->dtype, node->arg_count, used_once};
  memset(&traits.as, 0, sizeof traits.as);
  if (node->op != OP_CONSTANT || !dtype_is_float(node->dtype))
    memcpy(&traits.as, &node->as, sizeof traits.as);
  int kind = number_of(outline->arena, kinds, &traits, sizeof traits);
  if (kind < outline->kinds.count) return kind;
  OpClass class = op_info(node->op)->class;
  uintptr_t type[] = {(uintptr_t)node->shape, node->dtype};
  ARRAY_PUSH(outline->arena, outline->kinds,
             (Kind){.type = number_of(outline->arena, types, type, sizeof type),
                    .arg_count = node->arg_count,
                    .weighs = class != CLASS_VIEW && node->op != OP_CONSTANT,
                    .elementwise =
                        class == CLASS_ELEMENTWISE || class == CLASS_VIEW || class == CLASS_SOURCE,
                    .library = class == CLASS_LIBRARY});
  return kind;
}

Outline *outline_new(const Planner *planner, Arena *arena) {
  Outline *outline = NEW(arena, Outline);
  outline->arena = arena;
  outline->stored = planner->stored;
  outline->entries = NEW_ARRAY(arena, Entry, planner->graph->nodes.count);
  Map kinds = {0}, types = {0};
  ARRAY_EACH (each, planner->graph->nodes) {
    const Node *node = *each;
    int kind = kind_of(outline, &kinds, &types, node, planner->uses[node->id] == 1);
    outline->entries[node->id] = (Entry){.kind = kind, .first_arg = outline->args.count};
    for (int i = 0; i < node->arg_count; i++) ARRAY_PUSH(arena, outline->args, node->args[i]->id);
  }
  return outline;
}

// Returns the node's place, after giving it one if it is new to this survey.
static inline int meet(Outline *outline, int id, bool is_input) {
  Entry *entry = &outline->entries[id];
  if (entry->survey == outline->surveys) return entry->place;
  NodeIds *list = is_input ? &outline->survey.inputs : &outline->survey.members;
  entry->survey = outline->surveys;
  entry->place = is_input ? ~list->count : list->count;
  ARRAY_PUSH(outline->arena, *list, id);
  return entry->place;
}

static inline void sign(Outline *outline, int word) {
  ARRAY_PUSH(outline->arena, outline->words, word);
}

const Survey *outline_survey(Outline *outline, Nodes roots) {
  Survey *survey = &outline->survey;
  *survey = (Survey){survey->members, survey->inputs, .elementwise = true};
  survey->members.count = survey->inputs.count = outline->words.count = 0;
  outline->surveys++;
  ARRAY_EACH (root, roots) meet(outline, (*root)->id, false);
  sign(outline, roots.count);
  for (int next = 0; next < survey->members.count; next++) {
    const Entry *entry = &outline->entries[survey->members.items[next]];
    const Kind *kind = &outline->kinds.items[entry->kind];
    survey->weight += kind->weighs;
    survey->elementwise &= kind->elementwise;
    survey->library |= kind->library;
    sign(outline, entry->kind);
    for (int i = 0; i < kind->arg_count; i++) {
      int arg = outline->args.items[entry->first_arg + i];
      sign(outline, meet(outline, arg, outline->stored[arg]));
    }
  }
  ARRAY_EACH (input, survey->inputs)
    sign(outline, outline->kinds.items[outline->entries[*input].kind].type);
  XXH128_hash_t digest =
      XXH3_128bits(outline->words.items, sizeof(int) * (size_t)outline->words.count);
  survey->signature[0] = digest.low64;
  survey->signature[1] = digest.high64;
  return survey;
}
