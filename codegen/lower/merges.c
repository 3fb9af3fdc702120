// Merging the states of lanes, of a block's threads, and of a cluster's blocks. Whatever needs
// shared memory is a function of its own, which keeps the kernel short.
#include <string.h>

#include "codegen/lower/nest.h"

enum { WARP = 32 };

// Lanes swap states with those `first` apart, then half as far, and so on down to `last`.
static void butterfly(const State *state, int first, int last, Instruction *mask) {
  Kir *kir = state->kir;
  if (first < last) return;
  Cursor outside = kir->cursor;
  const Expr *halvings =
      kir_open_unrolled(kir, "round", __builtin_ctz((unsigned)(first / last)) + 1);
  Instruction *distance = kir_number(kir, first), *others[MAX_FIELDS];
  if (first > last) distance = KIR_OP_OF(kir, OP_SHR, distance, kir_index(kir, halvings));
  for (int field = 0; field < state->reducer->field_count; field++) {
    Instruction *own = state_get(state, field);
    others[field] = kir_add(
        kir, (Instruction){KIR_EXCHANGE, own->type, own->type, .args = {own, distance, mask}});
  }
  state->reducer->merge(state, others);
  kir->cursor = outside;
}

static void declare_shared(const State *state, int length, Instruction **arrays) {
  for (int field = 0; field < state->reducer->field_count; field++) {
    const char *name = arena_format(state->kir->arena, "shared_%s", state->fields[field]->name);
    arrays[field] = kir_variable(state->kir, name, state_field_type(state, field), length);
    arrays[field]->place = PLACE_SHARED;
  }
}

static void write_shared(const State *state, Instruction *const *arrays, const Expr *index,
                         const Expr *test) {
  Cursor outside = state->kir->cursor;
  if (test) kir_open_if(state->kir, test);
  for (int field = 0; field < state->reducer->field_count; field++)
    kir_store(state->kir, arrays[field], index, state_get(state, field));
  state->kir->cursor = outside;
  kir_add(state->kir, (Instruction){.kind = KIR_BARRIER});
}

static void read_shared(const State *state, Instruction *const *arrays, const Expr *index) {
  for (int field = 0; field < state->reducer->field_count; field++)
    state_set(state, field, kir_load(state->kir, arrays[field], index));
}

static void merge_block(Nest *nest, const State *state, const Loop *loop, const Expr *thread) {
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  int warps = loop->trips / WARP, lanes = 2;
  while (lanes < warps) lanes *= 2;
  Instruction *arrays[MAX_FIELDS];
  declare_shared(state, warps, arrays);
  butterfly(state, WARP / 2, 1, NULL);
  write_shared(state, arrays, expr_div(algebra, thread, number(nest, WARP)),
               expr_times(algebra, expr_mod(algebra, thread, number(nest, WARP)), -1));
  const Expr *warp = expr_mod(algebra, thread, number(nest, lanes));
  Cursor outside = kir->cursor;
  for (int field = 0; warps < lanes && field < state->reducer->field_count; field++)
    state_set(state, field, state_identity(state, field));
  if (warps < lanes) kir_open_if(kir, expr_sub(algebra, number(nest, warps - 1), warp));
  read_shared(state, arrays, warp);
  kir->cursor = outside;
  kir_add(kir, (Instruction){.kind = KIR_BARRIER});
  butterfly(state, lanes / 2, 1, NULL);
}

static void merge_column(Nest *nest, const State *state, const Loop *loop, const Expr *thread) {
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  int threads = loop->trips * loop->thread_stride,
      apart = loop->thread_stride < WARP ? WARP : loop->thread_stride;
  Instruction *arrays[MAX_FIELDS], *later[MAX_FIELDS];
  declare_shared(state, threads, arrays);
  butterfly(state, WARP / 2, loop->thread_stride, NULL);
  write_shared(state, arrays, thread, NULL);
  const Expr *first = expr_mod(algebra, thread, number(nest, apart));
  read_shared(state, arrays, first);
  Cursor outside = kir->cursor;
  const Expr *down = expr_plus(algebra, kir_open_unrolled(kir, "down", threads / apart - 1), 1);
  for (int field = 0; field < state->reducer->field_count; field++)
    later[field] =
        kir_load(kir, arrays[field], expr_add(algebra, first, expr_times(algebra, down, apart)));
  state->reducer->merge(state, later);
  kir->cursor = outside;
  kir_add(kir, (Instruction){.kind = KIR_BARRIER});
}

// A block writes to the others' shared memory and reads only its own, so after the barrier it may
// exit without waiting for them. Block a writes to place a ^ b of block b, to meet different banks.
static void merge_cluster(Nest *nest, const State *state, const Loop *loop, const Expr *thread) {
  Kir *kir = nest->kir;
  Algebra *algebra = nest->algebra;
  const Expr *blocks = loop->blocks;
  Instruction *arrays[MAX_FIELDS];
  declare_shared(state, loop->trips, arrays);
  const Expr *block = kir_atom(kir, kir_symbol(kir, "blockIdx.x"), number(nest, INT32_MAX));
  Instruction *other = kir_index(kir, expr_mod(algebra, thread, blocks));
  Instruction *place =
      KIR_OP_OF(kir, OP_XOR, other,
                kir_index(kir, kir_let(kir, "rank", expr_mod(algebra, block, blocks), blocks)));
  place->name = "place";
  Cursor outside = kir->cursor;
  kir_open_if(kir, expr_sub(algebra, number(nest, loop->trips - 1), thread));
  for (int field = 0; field < state->reducer->field_count; field++) {
    Instruction *address = kir_address(kir, arrays[field], kir_atom(kir, place, blocks));
    const char *callee = arena_format(kir->arena, "store_in_block_%s", dtype_name(address->type));
    KIR_EFFECT_OF(kir, callee, other, address, state_get(state, field));
  }
  kir->cursor = outside;
  KIR_EFFECT_OF(kir, "cluster_arrive", NULL);
  KIR_EFFECT_OF(kir, "cluster_wait", NULL);
  read_shared(state, arrays, kir_atom(kir, place, blocks));
  butterfly(state, loop->trips / 2, 1, NULL);
}

typedef void Merge(Nest *nest, const State *state, const Loop *loop, const Expr *thread);

static void call_outlined(Nest *nest, const State *state, const Loop *loop, Merge *merge,
                          const char *among, const char *comment) {
  Kir *kir = nest->kir;
  const ReducerInfo *reducer = state->reducer;
  const char *name = arena_format(
      kir->arena, "%s_%s%s_over_%s", reducer->name, dtype_name(state->term_type),
      reducer->fields[1].is_position && state->result_type == DTYPE_I64 ? "_wide" : "", among);
  Instruction *references[MAX_FIELDS + 1] = {0};
  for (int field = 0; field < reducer->field_count; field++) {
    references[field] = kir_address(kir, state->fields[field], state->index);
    references[field]->by_reference = true;
  }
  kir_effect(kir, name, references);
  for (const Instruction *function = kir->root->first; function; function = function->next)
    if (strcmp(function->text, name) == 0) return;

  Cursor outside = kir->cursor;
  kir->cursor = (Cursor){kir->root, NULL};
  kir_open(kir, (Instruction){KIR_FUNCTION, .text = name, .name = comment});
  State own = *state;
  own.index = number(nest, 0);
  for (int field = 0; field < reducer->field_count; field++) {
    DType type = state_field_type(state, field);
    own.fields[field] =
        kir_add(kir, (Instruction){KIR_PARAMETER, type, type, .place = PLACE_REGISTERS,
                                   .name = reducer->fields[field].name ? reducer->fields[field].name
                                                                       : "total"});
  }
  merge(nest, &own, loop, thread_number(nest));
  kir->cursor = outside;
}

void merge_trips(Nest *nest, const Point *point, const Value *reduction, const State *state,
                 const Loop *loop, int count) {
  Kir *kir = nest->kir;
  int stride = loop->kind == LOOP_THREAD ? loop->thread_stride : 1;
  if (count == 1) return;
  if (loop->kind == LOOP_CLUSTER) {
    if (nest->awaits_cluster) KIR_EFFECT_OF(kir, "cluster_wait", NULL);
    nest->awaits_cluster = false;
    // Nothing keeps the next merge from overtaking this one, so each has shared memory of its own.
    call_outlined(
        nest, state, loop, merge_cluster,
        arena_format(kir->arena, "%d_blocks_%d", count, reduction->id),
        "Each block writes its state to the others' shared memory, and merges what it was sent.");
  } else if (count * stride <= WARP) {
    bool shares_warp = point->diverged && count * stride < WARP;
    Instruction *mask =
        shares_warp ? KIR_CALL_OF(kir, "group_mask", DTYPE_I32, kir_number(kir, count * stride))
                    : NULL;
    butterfly(state, count * stride / 2, stride, mask);
  } else if (stride == 1) {
    call_outlined(nest, state, loop, merge_block, arena_format(kir->arena, "%d_threads", count),
                  "Each warp merges by shuffles, the warps meet in shared memory, and all end with "
                  "the total.");
  } else {
    call_outlined(
        nest, state, loop, merge_column,
        arena_format(kir->arena, "%d_threads_%d_apart", count, stride),
        "The threads of a column meet in shared memory, and each merges what they all left there.");
  }
}

const Expr *folded_chunk(const Nest *nest, const Point *point, const Expr *chunk) {
  Algebra *algebra = nest->algebra;
  AxisList folded = nest->body->folded;
  if (!(axes_set(folded) & schedule_axes(nest->schedule))) return chunk;
  return expr_add(algebra, expr_mul(algebra, chunk, axes_extent(algebra, nest->body, folded)),
                  bind_at(nest, point, axes_position(algebra, nest->body, folded)));
}
