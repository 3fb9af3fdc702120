// A selection's state is an array of candidates that a row's threads or lanes share, and helpers
// keep. Once they have ranked it, a result is a load from it.
#include "codegen/lower/nest.h"
#include "ir/candidates.h"

static Candidates shape_of(const Nest *nest, const Value *selection) {
  return candidates_of(nest->algebra, nest->part, selection);
}

static Instruction *array_of(const Nest *nest, const Value *selection) {
  return nest->accumulators[selection->id]->state.fields[0];
}

static const Expr *place_of(const Nest *nest, const Value *selection, int word, const Expr *slot) {
  return expr_plus(nest->algebra, slot,
                   CANDIDATES_HEADER + (int64_t)word * shape_of(nest, selection).capacity);
}

// The words of a key are a template's argument on a GPU, and an ordinary one on a CPU.
static void call_helper(Nest *nest, const Value *selection, const char *name,
                        Instruction *const *rest) {
  Kir *kir = nest->kir;
  Candidates shape = shape_of(nest, selection);
  Instruction *args[MAX_ARGS + 1] = {array_of(nest, selection)}, **next = args + 1;
  if (kir->lanes)
    *next++ = kir_number(kir, shape.words);
  else
    name = arena_format(nest->arena, "%s<%d, %d>", name, shape.words, shape.team);
  while (*rest) *next++ = *rest++;
  kir_effect(kir, name, args);
}

void begin_selection(Nest *nest, const Value *selection) {
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  Candidates shape = shape_of(nest, selection);
  const Expr *own = number(nest, 0), *size = number(nest, shape.size);
  ARRAY_EACH (loop, nest->schedule->outer)
    if (loop->kind == LOOP_THREAD) own = expr_mul(algebra, hardware_counter(nest, loop), size);
  Instruction *memory = kir_symbol(kir, "scratch");
  nest->accumulators[selection->id]->state.fields[0] = kir_add(
      kir, (Instruction){KIR_VIEW, DTYPE_I32, DTYPE_I32, .args = {memory}, .limit = size,
                         .index = expr_add(algebra, nest->bytes_used, expr_times(algebra, own, 4)),
                         .name = "candidates", .place = kir->lanes ? PLACE_CACHE : PLACE_SHARED});
  nest->bytes_used = expr_add(algebra, nest->bytes_used,
                              array_bytes(algebra, expr_times(algebra, size, shape.teams), 4));
  Instruction *k = kir_index(kir, selection->selected);
  Instruction *survivors = kir_index(kir, most_survivors(algebra, selection->selected));
  Instruction *count =
      kir_index(kir, shape.holds_row ? axes_extent(algebra, nest->body, nest->body->reduced)
                                     : number(nest, 0));
  call_helper(nest, selection, "begin_candidates", KIR_ARGS(k, survivors, count));
}

void offer_key(Nest *nest, const Point *point, const Value *selection, Instruction *const *words) {
  Kir *kir = nest->kir;
  Candidates shape = shape_of(nest, selection);
  if (shape.holds_row) {
    const Expr *slot =
        bind_at(nest, point, axes_position(nest->algebra, nest->body, nest->schedule->along));
    for (int word = 0; word < shape.words; word++)
      kir_store(kir, array_of(nest, selection), place_of(nest, selection, word, slot), words[word])
          ->active = point->active;
    return;
  }
  Instruction list = {KIR_LIST, DTYPE_I32, .narrow = DTYPE_I32};
  for (int word = 0; word < shape.words; word++) list.args[word] = words[word];
  Instruction *key = kir_add(kir, list), *capacity = kir_number(kir, shape.capacity);
  Instruction *count =
      kir->lanes ? kir_index(kir, point->active ? point->active : number(nest, kir->lanes)) : NULL;
  call_helper(nest, selection, "offer_candidate", KIR_ARGS(capacity, key, count));
}

void make_room(Nest *nest, Values reductions) {
  ARRAY_EACH (reduction, reductions) {
    if (!(*reduction)->selected) continue;
    Candidates shape = shape_of(nest, *reduction);
    if (shape.holds_row) continue;
    Instruction *capacity = kir_number(nest->kir, shape.capacity);
    call_helper(nest, *reduction, "make_room_for",
                KIR_ARGS(capacity, kir_number(nest->kir, shape.burst)));
  }
}

static void leave_key(Nest *nest, Point *point, const Job *job) {
  const Value *selection = job->subject;
  const Expr *rank =
      range_of(point, storage_of(nest, selection)->loops.items[0].dimension)->position;
  const Expr *first =
      expr_mul(nest->algebra, own_chunk(nest, selection->over), selection->selected);
  const Expr *index = partial_index(nest, point, storage_of(nest, selection)->partials_out,
                                    expr_add(nest->algebra, first, rank));
  for (int word = 0; word < selection->arg_count; word++) {
    Instruction *value = load_ranked(nest, point, selection, word, rank);
    kir_store(nest->kir, nest->accumulators[selection->id]->partials[word], index, value)->active =
        point->active;
  }
}

void end_selection(Nest *nest, const Point *point, const Value *selection) {
  call_helper(nest, selection, "rank_candidates",
              KIR_ARGS(kir_number(nest->kir, shape_of(nest, selection).capacity)));
  const Storage *storage = storage_of(nest, selection);
  if (storage->partials_out)
    for_each_point(nest, point_with_branch(nest, point, storage->loops), VARIABLE(AXIS_OF_PARTIALS),
                   selection, leave_key);
}

Instruction *load_ranked(Nest *nest, const Point *point, const Value *selection, int word,
                         const Expr *rank) {
  Instruction *load =
      kir_load(nest->kir, array_of(nest, selection), place_of(nest, selection, word, rank));
  load->active = point->active;
  load->name = word < selection->arg_count - 1 ? "order" : "tie";
  return load;
}
