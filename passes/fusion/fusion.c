// There are two moves: merge two groups, and stop storing a value so that its readers compute it.
// Moves wait in a queue, those with the most bytes at stake first, and one is made if the real
// schedules of its groups come out quicker.
#include "passes/fusion/fusion.h"

#include <math.h>
#include <string.h>

#include "passes/fusion/moves.h"
#include "passes/fusion/seed.h"

enum { FEW_READERS = 8, MOST_OPERANDS = 128, LEVEL_SPACING = 1024 };

// A merge that spares a value its trip may lose this little: it is often a step towards a whole
// norm. A CPU's arithmetic is predicted only roughly, so there a close call goes to the fewer
// bytes.
static const double LENIENCE[] = {[TARGET_CUDA] = 1.02, [TARGET_CPU] = 1.12};

typedef struct {
  Planner *planner;
  Grouping grouping;
  MoveQueue queue;
  Map tried;
  Refusal *refusals;
  FuseLevel level;
  double lenience, conceded; // The seconds that lenience has lost.
} Fuser;

static void propose(Fuser *fuser, const Node *value, Group *a, Group *b) {
  if (a && (!b || a == b)) return;
  // Two readers would share a read. Any other move may spare a write as well.
  int trips = !value ? 0 : a && fuser->grouping.edges[value->id].producer != a ? 1 : 2;
  moves_add(&fuser->queue, (Move){value, a, b},
            trips ? trips * node_bytes(fuser->planner, value) : 0);
}

// Proposes the moves about `value` that involve `group`, or all of them if that is NULL.
static void propose_around(Fuser *fuser, const Node *value, Group *group) {
  Edge *edge = &fuser->grouping.edges[value->id];
  bool few = edge->reader_count <= FEW_READERS;
  if (!few && group) return;
  Groups readers = group_readers(&fuser->grouping, value);
  for (int i = 0; i < readers.count; i++) {
    Group *reader = readers.items[i];
    if (edge->producer && (few || i == 0) && (!group || group == reader || group == edge->producer))
      propose(fuser, value, edge->producer, reader);
    for (int j = i + 1;
         j < (few ? readers.count : i + 2) && j < readers.count && value->shape->rank; j++)
      if (!group || group == reader || group == readers.items[j])
        propose(fuser, value, reader, readers.items[j]);
  }
  if (few && !fuser->planner->pinned[value->id]) propose(fuser, value, NULL, NULL);
}

static void enter(Fuser *fuser, Group *group) {
  group_enter(&fuser->grouping, group);
  ARRAY_EACH (root, group->roots) propose_around(fuser, *root, group);
  ARRAY_EACH (input, group->inputs) propose_around(fuser, *input, group);
}

// Returns false if these very groups have been tried before, when the outcome is in `*outcome`.
static bool is_new(Fuser *fuser, const int *key, int length, Refusal **outcome) {
  void **slot = map_slot(fuser->grouping.arena, &fuser->tried, key, sizeof *key * (size_t)length);
  bool fresh = !*slot;
  if (fresh) *slot = NEW(fuser->grouping.arena, Refusal);
  *outcome = *slot;
  return fresh;
}

static Refusal may_join(const Fuser *fuser, const Group *a, const Group *b) {
  if (a->library || b->library) return REFUSED_LIBRARY_CALL;
  if (fuser->level == FUSE_POINTWISE && !(a->elementwise && b->elementwise))
    return REFUSED_NOT_POINTWISE;
  return NOT_REFUSED;
}

static Refusal appraise(Fuser *fuser, Group *group) {
  if (group->weight > HEAVIEST_GROUP || group->inputs.count + group->roots.count > MOST_OPERANDS)
    return REFUSED_TOO_LARGE;
  group_cost(&fuser->grouping, group);
  return group->refusal;
}

static bool reads(const Group *group, const Node *value) {
  ARRAY_EACH (input, group->inputs) {
    if (*input == value) return true;
  }
  return false;
}

static void set_stored(Planner *planner, Nodes nodes, bool stored) {
  ARRAY_EACH (node, nodes) planner->stored[(*node)->id] = stored;
}

typedef enum { IF_QUICKER, AT_ANY_COST } Condition;

// A softmax that joins its product pays off most once the exponents' producer has joined them too.
static double lenience_for(const Fuser *fuser, const Group *merged, const Group *a,
                           const Group *b) {
  bool starts_riding = merged->weighted && !a->weighted && !b->weighted;
  return starts_riding && fuser->lenience > 1 ? 2 : fuser->lenience;
}

static Refusal merge(Fuser *fuser, Group *a, Group *b, Condition condition) {
  Planner *planner = fuser->planner;
  Grouping *grouping = &fuser->grouping;
  if (a->roots.count + b->roots.count > MOST_OPERANDS) return REFUSED_TOO_LARGE;
  if (groups_are_separated(grouping, a, b)) return REFUSED_CYCLE;
  const Node *room[2][MOST_OPERANDS];
  Nodes roots = {room[0], 0, MOST_OPERANDS}, dropped = {room[1], 0, MOST_OPERANDS};
  Group *both[] = {a->level < b->level ? a : b, a->level < b->level ? b : a};
  for (int i = 0; i < 2; i++) {
    ARRAY_EACH (root, both[i]->roots) {
      bool needed = planner->pinned[(*root)->id] ||
                    grouping->edges[(*root)->id].reader_count > reads(both[!i], *root);
      if (needed)
        ARRAY_PUSH(grouping->arena, roots, *root);
      else
        ARRAY_PUSH(grouping->arena, dropped, *root);
    }
  }
  set_stored(planner, dropped, false);
  Group *merged = group_new(grouping, roots);
  Refusal refusal = appraise(fuser, merged);
  if (!refusal && condition == IF_QUICKER &&
      merged->seconds >=
          (a->seconds + b->seconds) * (dropped.count ? lenience_for(fuser, merged, a, b) : 1))
    refusal = REFUSED_SLOWER_MERGED;
  if (refusal) {
    set_stored(planner, dropped, true);
    return refusal;
  }
  if (condition == IF_QUICKER)
    fuser->conceded += fmax(0, merged->seconds - a->seconds - b->seconds);
  merged->level = both[1]->level;
  group_retire(grouping, a, merged);
  group_retire(grouping, b, merged);
  enter(fuser, merged);
  return NOT_REFUSED;
}

// `changed` is the value's producer and then its readers.
static Refusal recompute(Fuser *fuser, const Node *value, Group *const *changed, int count) {
  Grouping *grouping = &fuser->grouping;
  Group *remade[FEW_READERS + 1] = {0};
  Nodes others = {0};
  ARRAY_EACH (root, changed[0]->roots) {
    if (*root != value) ARRAY_PUSH(grouping->arena, others, *root);
  }
  double gain = 0;
  for (int i = 0; i < count; i++) gain += changed[i]->seconds;
  Refusal refusal = NOT_REFUSED;
  fuser->planner->stored[value->id] = false;
  for (int i = count - 1; i >= !others.count && !refusal; i--) {
    if ((refusal = may_join(fuser, changed[0], changed[i]))) break;
    remade[i] = group_new(grouping, i ? changed[i]->roots : others);
    remade[i]->level = changed[i]->level;
    refusal = appraise(fuser, remade[i]);
    gain -= remade[i]->seconds;
    if (!refusal && gain <= 0) refusal = REFUSED_SLOWER_RECOMPUTED;
  }
  fuser->planner->stored[value->id] = refusal != NOT_REFUSED;
  if (refusal) return refusal;
  for (int i = 0; i < count; i++) group_retire(grouping, changed[i], remade[i]);
  for (int i = 0; i < count; i++)
    if (remade[i]) enter(fuser, remade[i]);
  return NOT_REFUSED;
}

static void try_merge(Fuser *fuser, Move move) {
  Group *a = group_current(move.a), *b = group_current(move.b);
  if (!a || !b || a == b) return;
  if (a != move.a || b != move.b) {
    propose(fuser, move.value, a, b);
    return;
  }
  Refusal *outcome;
  int key[] = {a->serial < b->serial ? a->serial : b->serial,
               a->serial < b->serial ? b->serial : a->serial};
  if (is_new(fuser, key, 2, &outcome) && !(*outcome = may_join(fuser, a, b)))
    *outcome = merge(fuser, a, b, IF_QUICKER);
  if (*outcome && move.value && fuser->grouping.edges[move.value->id].producer == a)
    fuser->refusals[move.value->id] = *outcome;
}

static void try_recompute(Fuser *fuser, const Node *value) {
  Edge *edge = &fuser->grouping.edges[value->id];
  if (!fuser->planner->stored[value->id] || edge->reader_count > FEW_READERS) return;
  // With one reader and nothing else to make, this is the merge that has been tried already.
  if (edge->reader_count == 1 && edge->producer->roots.count == 1) return;
  Group *changed[FEW_READERS + 1] = {edge->producer};
  int key[FEW_READERS + 2] = {-value->id, edge->producer->serial}, count = 1;
  Groups readers = group_readers(&fuser->grouping, value);
  ARRAY_EACH (reader, readers) {
    changed[count++] = *reader;
    key[count] = (*reader)->serial;
  }
  Refusal *outcome;
  if (is_new(fuser, key, count + 1, &outcome)) *outcome = recompute(fuser, value, changed, count);
  if (!fuser->refusals[value->id]) fuser->refusals[value->id] = *outcome;
}

static void run_moves(Fuser *fuser) {
  for (Move move; moves_take(&fuser->queue, &move);) {
    if (move.a)
      try_merge(fuser, move);
    else
      try_recompute(fuser, move.value);
  }
}

// Groups at the same distance from the inputs are independent, and small ones can share a launch.
static void propose_unrelated(Fuser *fuser) {
  Grouping *grouping = &fuser->grouping;
  const Target *target = fuser->planner->options->target;
  // A few launches' worth. A CPU's launch is dear only when it wakes other threads.
  double small_seconds = target->kind == TARGET_CUDA ? 4 * target->launch_seconds : 16e-6;
  Groups groups = groups_in_order(grouping);
  int *depths = NEW_ARRAY(grouping->arena, int, grouping->serial + 1);
  Group **latest = NEW_ARRAY(grouping->arena, Group *, groups.count + 1);
  ARRAY_EACH (each, groups) {
    Group *group = *each;
    int *depth = &depths[group->serial];
    ARRAY_EACH (input, group->inputs) {
      const Group *producer = grouping->edges[(*input)->id].producer;
      if (producer && depths[producer->serial] >= *depth) *depth = depths[producer->serial] + 1;
    }
    if (group->library || group->seconds > small_seconds) continue;
    if (latest[*depth]) propose(fuser, NULL, latest[*depth], group);
    latest[*depth] = group;
  }
}

static Group *costed_group(Grouping *grouping, const Node *root) {
  Group *group = group_new(grouping, (Nodes){&root, 1, 1});
  group->level = (int64_t)root->id * LEVEL_SPACING;
  group_cost(grouping, group);
  return group;
}

// Inlining saves bytes, but can leave no loop order that suits every operand. Returns the results
// that the group inlines, if its operators would be quicker one by one.
static Nodes better_stored(Fuser *fuser, const Group *group, const bool *unfused) {
  const GroupSummary *summary = summarise_group(fuser->grouping.compact, group->roots);
  Nodes results = {0};
  for (int i = group->roots.count; i < summary->members.count; i++) {
    int id = summary->members.items[i];
    if (unfused[id])
      ARRAY_PUSH(fuser->grouping.arena, results, fuser->planner->graph->nodes.items[id]);
  }
  if (!results.count) return results;
  set_stored(fuser->planner, results, true);
  double seconds = 0;
  for (int i = -1; i < results.count && seconds < group->seconds; i++) {
    const Group *apart =
        costed_group(&fuser->grouping, i < 0 ? group->roots.items[0] : results.items[i]);
    // Unfused, a result with several users is made once for them all.
    int users = i < 0 ? 1 : fuser->planner->uses[results.items[i]->id];
    seconds += apart->refusal ? INFINITY : apart->seconds / users;
  }
  set_stored(fuser->planner, results, false);
  // A stored iota is no longer an index, which would spoil the merges to come.
  bool computes = fuser->lenience == 1;
  ARRAY_EACH (result, results) computes |= (*result)->op != OP_IOTA;
  if (computes && seconds * fuser->lenience < group->seconds) return results;
  fuser->conceded += fmax(0, group->seconds - seconds);
  return (Nodes){0};
}

// A seeded group that makes no kernel is broken up for good: first at its reductions, then
// everywhere. Returns whether there was none.
static bool seed_groups(Fuser *fuser, int round, Groups *seeded) {
  Planner *planner = fuser->planner;
  bool all_work = true;
  seed_plan(planner, fuser->grouping.scratch, fuser->level);
  arena_free(fuser->grouping.scratch);
  seeded->count = 0;
  ARRAY_EACH (node, planner->graph->nodes) {
    if (!planner->stored[(*node)->id] || (*node)->op == OP_INPUT) continue;
    Group *group = costed_group(&fuser->grouping, *node);
    ARRAY_PUSH(fuser->grouping.arena, *seeded, group);
    if (!group->refusal) continue;
    all_work = false;
    const GroupSummary *summary = summarise_group(fuser->grouping.compact, group->roots);
    ARRAY_EACH (id, summary->members) {
      const Node *member = planner->graph->nodes.items[*id];
      bool computes = !op_is(member->op, CLASS_VIEW) && member->arg_count;
      planner->pinned[*id] |= round ? computes : op_combines(member->op);
    }
  }
  return all_work;
}

static void enter_seed(Fuser *fuser) {
  Planner *planner = fuser->planner;
  Grouping *grouping = &fuser->grouping;
  seed_plan(planner, grouping->scratch, FUSE_NONE);
  const bool *unfused =
      arena_copy(grouping->arena, planner->stored, (size_t)planner->graph->nodes.count);
  Groups seeded = {0};
  for (int round = 0; !seed_groups(fuser, round, &seeded); round++) INVARIANT(round < 3);
  Nodes broken = {0};
  ARRAY_EACH (group, seeded) {
    Nodes results = better_stored(fuser, *group, unfused);
    ARRAY_EACH (node, results) ARRAY_PUSH(grouping->arena, broken, *node);
  }
  set_stored(planner, broken, true);
  for (int i = 0; !broken.count && i < seeded.count; i++) group_enter(grouping, seeded.items[i]);
  for (int id = 0; broken.count && id < planner->graph->nodes.count; id++) {
    const Node *node = planner->graph->nodes.items[id];
    if (planner->stored[id] && node->op != OP_INPUT)
      group_enter(grouping, costed_group(grouping, node));
  }
}

// topk's values and positions are one operator, as are a norm's gradients, and so they share a
// kernel at every level. An operator that saves values would be one kernel without them, so it
// stays one.
static void join_results_of_operators(Fuser *fuser) {
  const Edge *edges = fuser->grouping.edges;
  const Node *last = NULL;
  ARRAY_EACH (each, fuser->planner->graph->nodes) {
    const Node *node = *each;
    if (!fuser->planner->stored[node->id]) continue;
    const Operator *origin = node->origin;
    if (last && origin && last->origin == origin &&
        (origin->has_many_results || origin->saves_values)) {
      Group *a = edges[last->id].producer, *b = edges[node->id].producer;
      if (a != b && !a->library && !b->library)
        merge(fuser, a, b, origin->saves_values ? AT_ANY_COST : IF_QUICKER);
    }
    last = node;
  }
}

static double total_seconds(Groups groups) {
  double seconds = 0;
  ARRAY_EACH (group, groups) seconds += (*group)->seconds;
  return seconds;
}

typedef struct {
  Fusion fusion;
  const bool *stored;
  double seconds, conceded;
  bool beats_seed; // The strict seed, that is, which is no slower than --fuse none.
} Outcome;

static Outcome search(Planner *planner, Arena *arena, FuseLevel level, double lenience) {
  int count = planner->graph->nodes.count;
  Fuser fuser = {.planner = planner,
                 .level = level,
                 .lenience = lenience,
                 .queue = {.arena = arena},
                 .refusals = NEW_ARRAY(arena, Refusal, count),
                 .grouping = {.planner = planner,
                              .arena = arena,
                              .scratch = arena_child(arena),
                              .compact = compact_graph_new(planner, arena),
                              .edges = NEW_ARRAY(arena, Edge, count)}};
  enter_seed(&fuser);
  join_results_of_operators(&fuser);
  double seed_seconds = total_seconds(groups_in_order(&fuser.grouping)) - fuser.conceded;
  if (level != FUSE_NONE) {
    ARRAY_EACH (node, planner->graph->nodes) {
      if (planner->stored[(*node)->id]) propose_around(&fuser, *node, NULL);
    }
    run_moves(&fuser);
    propose_unrelated(&fuser);
    run_moves(&fuser);
  }
  Groups groups = groups_in_order(&fuser.grouping);
  double seconds = total_seconds(groups);
  return (Outcome){{groups, fuser.refusals, fuser.grouping.compact},
                   arena_copy(arena, planner->stored, (size_t)count),
                   seconds,
                   fuser.conceded,
                   seconds <= seed_seconds};
}

// Without lenience no step loses, so that search is the first fallback. Its seed only estimates
// what sharing a result saves, so a graph that is quick to plan is also compared with no fusion.
Fusion fuse(Planner *planner, Arena *arena) {
  enum { QUICK_TO_PLAN = 2000 };
  double lenience = LENIENCE[planner->options->target->kind];
  FuseLevel level = planner->options->fuse;
  Outcome best = search(planner, arena, level, lenience), unfused = {.seconds = INFINITY};
  if (level != FUSE_NONE &&
      (planner->graph->nodes.count <= QUICK_TO_PLAN || (best.conceded && !best.beats_seed)))
    unfused = search(planner, arena, FUSE_NONE, 1);
  bool loses = best.seconds > unfused.seconds;
  if (loses || best.conceded > (1 - 1 / lenience) * best.seconds) {
    Outcome strict = search(planner, arena, level, 1);
    if (loses || strict.seconds * lenience < best.seconds) best = strict;
  }
  if (best.seconds > unfused.seconds) best = unfused;
  memcpy(planner->stored, best.stored, (size_t)planner->graph->nodes.count);
  return best.fusion;
}
