// Stores that fill a dense stretch of memory between them are made together: those of one step's
// unrolled loops, and those that interleave. No store then stands between one vector's
// arithmetic and the next's loads, bytes and pairs go as whole vectors, and one branch decides
// whether they all bypass the cache.
#include "codegen/opt/cpu/vectors.h"
#include "ir/target.h"

enum { MOST_VECTORS = 4 };

// The vectors of each `members` in turn interleave.
typedef struct {
  const Instruction *store;
  const Expr *start;
  int count, members;
  Instruction *vectors[MOST_VECTORS];
  Instruction *bytes; // All of them as one vector, or NULL.
} Group;

static Instruction *address_of(Kir *kir, const Group *group, int vector) {
  return kir_address(kir, group->store->args[0],
                     expr_plus(kir->algebra, group->start, vector * kir->lanes));
}

static Instruction *joined_bytes(Kir *kir, const Group *group) {
  Instruction *args[MOST_VECTORS + 2] = {0};
  DType narrow = group->store->narrow;
  for (int i = 0; i < MOST_VECTORS; i++)
    args[i] =
        narrow == DTYPE_BOOL ? kir_cast(kir, group->vectors[i], DTYPE_I32) : group->vectors[i];
  args[MOST_VECTORS] = kir_number(kir, group->members == 2);
  return kir_call(kir, dtype_is_float(narrow) ? typed_name(kir, "join", narrow) : "join_bytes",
                  DTYPE_I32, args);
}

static Instruction *interleaved(Kir *kir, const Group *group, int vector) {
  if (group->members == 1) return group->vectors[vector];
  Instruction list = {KIR_LIST, DTYPE_I32, .narrow = DTYPE_I32};
  for (int i = 0; i < group->members; i++)
    list.args[i] = as_bits(kir, group->vectors[vector - vector % group->members + i]);
  Instruction *members = kir_add(kir, list), *count = kir_number(kir, group->members);
  return from_bits(kir,
                   KIR_CALL_OF(kir, "interleave", DTYPE_I32, members, count,
                               kir_number(kir, vector % group->members)),
                   group->store->type);
}

static void put_group(Kir *kir, const Group *group, const char *verb) {
  const Instruction *store = group->store;
  const char *as_words = typed_name(kir, verb, DTYPE_I32);
  if (group->bytes) {
    KIR_EFFECT_OF(kir, as_words, address_of(kir, group, 0), group->bytes);
    return;
  }
  bool in_pairs = store->narrow == DTYPE_BF16 && group->members == 2 && !store->active;
  for (int i = 0; i < group->count; i += 1 + in_pairs) {
    Instruction *vector = in_pairs ? KIR_CALL_OF(kir, "pair_bf16", DTYPE_I32, group->vectors[i],
                                                 group->vectors[i + 1])
                                   : interleaved(kir, group, i);
    Instruction *mask = span_mask(kir, store, group->count, i);
    const char *callee =
        in_pairs ? as_words : store_helper(kir, mask ? "store_some" : verb, store->narrow);
    KIR_EFFECT_OF(kir, callee, address_of(kir, group, i), vector, mask);
  }
}

// An output that lies on an input has just been read into the cache, and bypassing that is slower.
static Instruction *may_stream(Kir *kir, Instruction *output) {
  Cursor outside = kir->cursor;
  Instruction *last = output;
  while (last->next->kind == KIR_PARAMETER) last = last->next;
  for (Instruction *made = last->next; made->kind == KIR_CALL && made->scalar; made = made->next)
    if (made->name && (made->args[0] == output || made->args[1] == output)) return made;
  kir->cursor = kir_after(last);
  Instruction *truth = KIR_CALL_OF(kir, "starts_a_line", DTYPE_BOOL, output);
  truth->scalar = true;
  for (Instruction *input = output->parent->first; input != last->next; input = input->next) {
    if (!output->operand->shared || !input->operand->shared || input->operand->written ||
        input->narrow != output->narrow || input->limit != output->limit)
      continue;
    truth = KIR_CALL_OF(kir, "and_apart", DTYPE_BOOL, truth, output, input);
    truth->scalar = true;
  }
  truth->name = arena_format(kir->arena, "streams_%s", output->name);
  kir->cursor = outside;
  return truth;
}

static void store_group(Kir *kir, Group *group, bool non_temporal) {
  if (dtype_bytes(group->store->narrow) == 1 && group->count == MOST_VECTORS &&
      group->members <= 2 && !group->store->active)
    group->bytes = joined_bytes(kir, group);
  if (group->store->tests.count) kir_open(kir, (Instruction){KIR_IF, .tests = group->store->tests});
  if (non_temporal) {
    Cursor outside = kir->cursor;
    kir_open(kir, (Instruction){KIR_IF, .args = {may_stream(kir, group->store->args[0])}});
    put_group(kir, group, "stream");
    kir->cursor = outside;
    kir_open(kir, (Instruction){.kind = KIR_ELSE});
  }
  put_group(kir, group, "store");
}

// The shuffles work on 32-bit lanes.
static void group_span(Kir *kir, Instruction *store, AccessSpan span) {
  if (!span.is_last || dtype_bytes(store->type) != 4) return;
  Group group = {store, span.start, span.count, .members = span.count};
  for (int i = 0; i < span.count; i++) group.vectors[i] = span.stores[i]->args[1];
  int64_t alignment =
      greatest_common_divisor(span.count * kir->lanes, CACHE_LINE / dtype_bytes(store->narrow));
  store_group(kir, &group, store->non_temporal && expr_divisor(span.start) % alignment == 0);
  for (int i = 0; i < span.count; i++) kir_remove(span.stores[i]);
}

// A store's vector waits in an array until the unrolled loops that walk on through memory end.
static void group_step(Kir *kir, Instruction *store, Instruction *pairing) {
  Algebra *algebra = kir->algebra;
  Group group = {store, at_first_lane(algebra, store->index), 1, pairing ? 2 : 1,
                 .vectors = {store->args[1]}};
  const Expr *zero = expr_constant(algebra, 0), *subscript = zero;
  Instruction *outermost = store;
  for (Instruction *loop = store->parent; loop->kind == KIR_FOR && loop->loop == LOOP_UNROLLED;
       loop = loop->parent) {
    if (loop != pairing && (kir_stride(kir, group.start, loop) != group.count * kir->lanes ||
                            group.count * loop->most_trips > MOST_VECTORS))
      break;
    subscript = expr_add(algebra, subscript,
                         expr_times(algebra, kir_atom(kir, loop, loop->limit), group.count));
    group.start = kir_substitute(kir, group.start, loop, zero);
    group.count *= loop->most_trips;
    outermost = loop;
  }
  if (group.count > 1) {
    kir->cursor = kir_before(outermost);
    Instruction *array = kir_variable(kir, arena_format(kir->arena, "%s_out", store->args[0]->name),
                                      store->type, group.count);
    array->write_once = true;
    kir->cursor = kir_before(store);
    kir_store(kir, array, subscript, store->args[1]);
    kir->cursor = kir_after(outermost);
    for (int i = 0; i < group.count; i++)
      group.vectors[i] = kir_load(kir, array, expr_constant(algebra, i));
  }
  store_group(kir, &group, store->non_temporal);
  kir_remove(store);
}

// Or a write buffer's run, which is the only view of one that lies in the cache.
static bool is_tensor(const Instruction *array) {
  return array->kind == KIR_PARAMETER || (array->operand && array->place == PLACE_CACHE);
}

void group_stores(Kir *kir, Instruction *store, void *unused) {
  (void)unused;
  if (store->kind != KIR_STORE || !is_tensor(store->args[0]) || store->op) return;
  Instruction *pairing = pairing_loop(kir, store);
  AccessSpan span = span_of(kir, store);
  if (pairing || (span.count == 1 && !store->active))
    group_step(kir, store, pairing);
  else if (span.count > 1)
    group_span(kir, store, span);
}
