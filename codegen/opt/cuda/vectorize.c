// A thread's loop over neighbouring elements keeps only their arithmetic. What they share is
// computed once before it, where they are loaded as one pack, and they are stored as one after it.
#include "codegen/opt/cuda/packs.h"

static bool is_invariant(Kir *kir, const Instruction *instruction) {
  if (kir_is_block(instruction) || kir_is_array(instruction) || kir_is_effect(instruction) ||
      kir_names_lane(instruction))
    return false;
  if (kir_reads_mutable(instruction) &&
      !(instruction->kind == KIR_LOAD && instruction->args[0]->kind != KIR_VARIABLE))
    return false;
  Instructions operands = kir_operands(kir, instruction);
  ARRAY_EACH (operand, operands)
    if ((*operand)->parent == instruction->parent) return false;
  return true;
}

// Whether it is to memory, in a vector loop that computes nothing of its address.
static bool is_vector_access(Kir *kir, const Instruction *access) {
  if (!is_vector_loop(access->parent) || access->args[0]->kind == KIR_VARIABLE) return false;
  Instructions operands = kir_operands(kir, access);
  ARRAY_EACH (operand, operands)
    if ((*operand)->parent == access->parent && *operand != access->args[1]) return false;
  return true;
}

// The span of an access, if a pack can move it.
static AccessSpan packable_span(Kir *kir, Instruction *access) {
  enum { WORD = 4 };
  Instruction *loop = access->parent;
  if (!is_vector_access(kir, access)) return (AccessSpan){0};
  ARRAY_EACH (test, access->tests)
    if (has_lane(*test)) return (AccessSpan){0};
  AccessSpan span = span_of(kir, access);
  if (span.count > 1) access->alignment = index_alignment(span.start);
  int count = span.count * loop->most_trips, each = elements_per_piece(access, count);
  // Gathering narrow pieces into words would cost more than it saves.
  return span.count && (each * dtype_bytes(access->narrow) >= WORD || each == count)
             ? span
             : (AccessSpan){0};
}

static const Expr *lane_of(Kir *kir, const Instruction *loop, AccessSpan span) {
  return expr_plus(
      kir->algebra,
      expr_times(kir->algebra, expr_variable(kir->algebra, SLOT_LANE, loop->limit), span.count),
      span.member);
}

static void widen_load(Kir *kir, Instruction *load) {
  AccessSpan span = packable_span(kir, load);
  Instruction wide = *load, *loop = load->parent;
  bool is_whole = span.count && load->alignment % ((int64_t)span.count * loop->most_trips) == 0;
  if (!is_whole && is_vector_access(kir, load) && widen_shifted_load(kir, load)) return;
  // A narrow element alone is a pack of one, so that it is widened where it is used.
  if (!span.count && (dtype_bytes(load->narrow) >= 4 || load->args[0]->kind == KIR_VARIABLE))
    return;
  wide.pack = span.count ? span.count * loop->most_trips : 1;
  wide.name = pack_name(kir, load->args[0]->name, wide.pack);
  if (span.count) {
    wide.index = span.start;
    kir->cursor = kir_before(loop);
  }
  Instruction *pack = kir_add(kir, wide);
  kir->cursor = kir_before(load);
  kir_replace(load,
              kir_extract(kir, pack,
                          span.count ? lane_of(kir, loop, span) : expr_constant(kir->algebra, 0)));
}

// Philox makes four numbers at a time.
static void widen_random(Kir *kir, Instruction *random) {
  Instruction *loop = random->parent, *seed = random->args[0];
  if (!is_vector_loop(loop) || loop->most_trips % 4 || seed->parent == loop ||
      lane_stride(kir->algebra, random->index) != 1)
    return;
  const Expr *block = expr_exact_div(kir->algebra, at_first_lane(kir->algebra, random->index),
                                     expr_constant(kir->algebra, 4));
  if (!block) return;
  kir->cursor = kir_before(loop);
  Instruction *numbers = kir_variable(kir, "random", DTYPE_F32, loop->most_trips),
              *stream = kir_number(kir, random->constant.integer);
  for (int i = 0; i < loop->most_trips / 4; i++) {
    Instruction *place = kir_address(kir, numbers, expr_constant(kir->algebra, 4 * i));
    KIR_EFFECT_OF(kir, "random_block", seed, stream,
                  kir_index(kir, expr_plus(kir->algebra, block, i)), place);
  }
  kir->cursor = kir_before(random);
  Instruction *own = kir_load(kir, numbers, expr_variable(kir->algebra, SLOT_LANE, loop->limit));
  own->write_once = true;
  kir_replace(random, own);
}

void widen_loads(Kir *kir, Instruction *instruction, void *unused) {
  (void)unused;
  if (is_vector_loop(instruction->parent) && is_invariant(kir, instruction)) {
    kir->cursor = kir_before(instruction->parent);
    kir_move(kir, instruction);
    kir->cursor = kir_before(instruction);
  }
  if (instruction->kind == KIR_LOAD && !instruction->pack) widen_load(kir, instruction);
  if (instruction->kind == KIR_RANDOM) widen_random(kir, instruction);
}

// Packing again would change an f8e5m2's infinity, or a bool that is neither 0 nor 1.
static Instruction *pack_to_copy(const Instruction *store, int count) {
  Instruction *pack = whole_pack_of(store->args[1]);
  bool is_exact = store->narrow != DTYPE_F8E5M2 && store->narrow != DTYPE_BOOL;
  return pack && pack->narrow == store->narrow && pack->pack == count && is_exact ? pack : NULL;
}

static Instruction *packed(Kir *kir, const Instruction *store, int count, Instruction *elements) {
  Instruction *pack = KIR_CALL_OF(kir, vector_helper(kir, "pack_", store->narrow, count, count),
                                  store->type, elements);
  pack->narrow = store->narrow;
  pack->pack = count;
  return pack;
}

// Packing rounds anyway.
static Instruction *unrounded(const Instruction *store) {
  Instruction *value = store->args[1];
  bool rounds = value->kind == KIR_OP && value->op == OP_CAST && value->narrow == store->narrow &&
                dtype_bytes(value->narrow) == 2;
  return rounds && value->args[0]->type == value->type ? value->args[0] : value;
}

// Each member leaves its element in an array, which is packed after the loop.
static Instruction *gather_members(Kir *kir, Instruction *store, AccessSpan span, Cursor after) {
  Instruction *loop = store->parent;
  int count = span.count * loop->most_trips;
  kir->cursor = kir_before(loop);
  const char *name =
      store->args[0]->pack && store->args[1]->name ? store->args[1]->name : store->args[0]->name;
  Instruction *elements = kir_variable(kir, pack_name(kir, name, count), store->type, count);
  for (span.member = 0; span.member < span.count; span.member++) {
    Instruction *member = span.stores[span.member];
    kir->cursor = kir_before(member);
    kir_store(kir, elements, lane_of(kir, loop, span), unrounded(member));
    if (member != store) kir_remove(member);
  }
  kir->cursor = after;
  return packed(kir, store, count, elements);
}

static void widen_store(Kir *kir, Instruction *store, void *context) {
  if (is_vector_loop(store)) *(Cursor *)context = kir_after(store);
  if (store->kind != KIR_STORE || store->pack) return;
  bool into_pack = store->args[0]->pack;
  AccessSpan span =
      into_pack ? (AccessSpan){1, 0, store->index, {store}, true} : packable_span(kir, store);
  Instruction wide = *store;
  if (span.count) {
    if (!span.is_last) return;
    wide.index = span.start;
    wide.pack = span.count * store->parent->most_trips;
    kir->cursor = *(Cursor *)context;
    wide.args[1] = pack_to_copy(store, wide.pack);
    if (!wide.args[1]) wide.args[1] = gather_members(kir, store, span, *(Cursor *)context);
  } else if (dtype_bytes(store->narrow) < 4 && store->args[0]->kind != KIR_VARIABLE) {
    wide.pack = 1;
    wide.args[1] = pack_to_copy(store, 1);
    if (!wide.args[1])
      wide.args[1] = packed(kir, store, 1,
                            kir_add(kir, (Instruction){KIR_LIST, store->type, store->type,
                                                       .args = {unrounded(store)}}));
  } else {
    return;
  }
  kir_add(kir, wide);
  kir_remove(store);
}

void widen_stores(Kir *kir) { kir_visit(kir, widen_store, &(Cursor){0}); }
