// A vector of elements may be one element, contiguous, or interleaved with others. Each has its own
// instructions, and any other goes lane by lane. So do indices and tests.
#include <stdlib.h>

#include "codegen/opt/cpu/vectors.h"
#include "ir/staging.h"

static bool is_modest(int64_t stride) { return stride != NO_STRIDE && llabs(stride) <= 1 << 24; }

static Instruction *scalar_test(Kir *kir, const Expr *index) {
  return kir_add(kir,
                 (Instruction){KIR_TEST, DTYPE_BOOL, DTYPE_BOOL, .scalar = true, .index = index});
}

static Instruction *first_lane(Kir *kir, const Expr *index) {
  return kir_index(kir, at_first_lane(kir->algebra, index));
}

// A test of one loaded index against a constant is a comparison of vectors.
static Instruction *compare_loaded(Kir *kir, const Expr *index) {
  const Term *term = index->terms;
  if (index->term_count != 1 || term->degree != 1 || llabs(term->coefficient) != 1 ||
      term->atoms[0]->kind != ATOM_VALUE || llabs(index->constant) > INT32_MAX)
    return NULL;
  Instruction *loaded = kir->instructions.items[term->atoms[0]->slot];
  if (loaded->scalar || !dtype_is_integer(loaded->type)) return NULL;
  Instruction *bound =
      kir_constant(kir, loaded->type, (Scalar){.integer = -index->constant * term->coefficient});
  return term->coefficient > 0 ? KIR_OP_OF(kir, OP_LE, bound, loaded)
                               : KIR_OP_OF(kir, OP_LE, loaded, bound);
}

static Instruction *test_lanes(Kir *kir, const Expr *index) {
  int64_t stride = lane_stride(kir->algebra, index);
  if (!stride) return KIR_CALL_OF(kir, "splat_bool", DTYPE_BOOL, scalar_test(kir, index));
  if (is_modest(stride)) {
    Instruction *first = first_lane(kir, index);
    return KIR_CALL_OF(kir, "lanes_not_negative", DTYPE_BOOL, first, kir_number(kir, stride));
  }
  Instruction *compared = compare_loaded(kir, index);
  if (compared) return compared;
  Instruction *type = kir_symbol(kir, "vi32");
  return kir_cast(kir, KIR_CALL_OF(kir, "LANES_OF", DTYPE_I32, type, scalar_test(kir, index)),
                  DTYPE_BOOL);
}

static Instruction *index_lanes(Kir *kir, const Expr *index, DType type) {
  int64_t stride = lane_stride(kir->algebra, index);
  if (!is_modest(stride)) {
    Instruction *vector = kir_symbol(kir, type == DTYPE_I32 ? "vi32" : "vi64");
    return KIR_CALL_OF(kir, type == DTYPE_I32 ? "LANES_OF" : "WIDE_LANES_OF", type, vector,
                       kir_index(kir, index));
  }
  Instruction *first =
      KIR_CALL_OF(kir, typed_name(kir, "splat", type), type, first_lane(kir, index));
  if (!stride) return first;
  Instruction *steps = KIR_CALL_OF(kir, "lane_steps", DTYPE_I32, kir_number(kir, stride));
  return KIR_OP_OF(kir, OP_ADD, first, kir_cast(kir, steps, type));
}

// The lanes that are real and pass the tests in which lanes differ, or NULL for all. The
// instruction is left with the other tests.
static Instruction *take_mask(Kir *kir, Instruction *instruction) {
  Instruction *mask = instruction->active ? KIR_CALL_OF(kir, "first_lanes", DTYPE_BOOL,
                                                        kir_index(kir, instruction->active))
                                          : NULL;
  Tests uniform = {0};
  ARRAY_EACH (test, instruction->tests) {
    Instruction *passed = has_lane(*test) ? test_lanes(kir, *test) : NULL;
    if (!passed) ARRAY_PUSH(kir->arena, uniform, *test);
    if (passed) mask = mask ? KIR_OP_OF(kir, OP_AND, mask, passed) : passed;
  }
  if (mask) mask->name = "mask";
  instruction->tests = uniform;
  instruction->active = NULL;
  return mask;
}

// A bit for each lane of the mask.
static Instruction *live_lanes(Kir *kir, Instruction *mask) {
  if (!mask) return kir_symbol(kir, "EVERY_LANE");
  Instruction *bits = KIR_CALL_OF(kir, "lane_bits", DTYPE_I32, mask);
  bits->scalar = true;
  bits->name = "live";
  return bits;
}

static const Expr *opposite_lane(Kir *kir) {
  const Expr *lane =
      expr_variable(kir->algebra, SLOT_LANE, expr_constant(kir->algebra, kir->lanes));
  return expr_plus(kir->algebra, expr_times(kir->algebra, lane, -1), kir->lanes - 1);
}

// Elements at falling addresses move as the vector that ends at lane 0's, turned round.
static Instruction *reversed(Kir *kir, Instruction *vector) {
  if (!vector) return NULL;
  return KIR_CALL_OF(kir, typed_name(kir, "lanes_from", vector->type), vector->type, vector,
                     index_lanes(kir, opposite_lane(kir), DTYPE_I32));
}

static Instruction *load_under_mask(Kir *kir, const Instruction *load, const Expr *start,
                                    Instruction *mask) {
  Instruction *array = load->args[0];
  bool has_instruction = kir->lanes == 16 || (kir->lanes == 8 && dtype_bytes(load->narrow) >= 4);
  if (has_instruction || dtype_bytes(load->type) == 8)
    return KIR_CALL_OF(kir, typed_name(kir, "load_some", load->narrow), load->type,
                       kir_address(kir, array, start), mask);
  Instruction *whole = kir_symbol(kir, typed_name(kir, "load", load->narrow)),
              *first = kir_index(kir, start), *length = kir_index(kir, array->limit);
  return KIR_CALL_OF(kir, "LOAD_SOME", load->type, whole, array, first, length, mask);
}

// It is guarded itself, since whatever combines it with others may be written on a later line.
static Instruction *load_vector(Kir *kir, const Instruction *load, const Expr *start,
                                Instruction *mask) {
  Instruction *call = mask ? load_under_mask(kir, load, start, mask)
                           : KIR_CALL_OF(kir, typed_name(kir, "load", load->narrow), load->type,
                                         kir_address(kir, load->args[0], start));
  call->tests = load->tests;
  return call;
}

static Instruction *load_member(Kir *kir, const Instruction *load, const Expr *start, int count,
                                const Expr *member) {
  if (load->narrow == DTYPE_BF16 && count == 2 && !load->active) {
    Instruction *address = kir_address(kir, load->args[0], start);
    return KIR_CALL_OF(kir, "load_alternate_bf16", DTYPE_F32, address, kir_index(kir, member));
  }
  Instruction list = {KIR_LIST, DTYPE_I32, .narrow = DTYPE_I32};
  for (int part = 0; part < count; part++) {
    Instruction *mask = span_mask(kir, load, count, part);
    list.args[part] = as_bits(
        kir, load_vector(kir, load, expr_plus(kir->algebra, start, part * kir->lanes), mask));
  }
  Instruction *vectors = kir_add(kir, list), *members = kir_number(kir, count);
  return from_bits(
      kir, KIR_CALL_OF(kir, "deinterleave", DTYPE_I32, vectors, members, kir_index(kir, member)),
      load->type);
}

// Or NULL. Records at falling addresses are a span too, once the lanes are turned round.
static Instruction *load_falling_member(Kir *kir, const Instruction *load) {
  const Expr *lanes[MAX_VARIABLES] = {[SLOT_LANE] = opposite_lane(kir)};
  int64_t stride = lane_stride(kir->algebra, load->index);
  if (stride >= -1 || !is_modest(stride) || load->active || dtype_bytes(load->type) != 4)
    return NULL;
  Instruction rising = *load;
  rising.index = expr_substitute(kir->algebra, load->index, lanes);
  AccessSpan span = span_of(kir, &rising);
  if (!span.count) return NULL;
  return reversed(kir, load_member(kir, load, span.start, span.count,
                                   expr_constant(kir->algebra, span.member)));
}

// Elements a few apart are picked out of whole vectors, which stop short of what no lane wants.
static Instruction *load_strided(Kir *kir, const Instruction *load, const Expr *start, int stride,
                                 Instruction *mask) {
  if (stride == 1) return load_vector(kir, load, start, mask);
  Instruction list = {KIR_LIST, DTYPE_I32, .narrow = DTYPE_I32}, *count = kir_number(kir, stride);
  for (int part = 0; part < stride; part++) {
    Instruction *wanted =
        mask ? KIR_CALL_OF(kir, "spread_mask", DTYPE_BOOL, mask, count, kir_number(kir, part))
        : part == stride - 1
            ? KIR_CALL_OF(kir, "first_lanes", DTYPE_BOOL, kir_number(kir, kir->lanes - stride + 1))
            : NULL;
    list.args[part] = as_bits(
        kir, load_vector(kir, load, expr_plus(kir->algebra, start, part * kir->lanes), wanted));
  }
  Instruction *vectors = kir_add(kir, list);
  return from_bits(kir,
                   KIR_CALL_OF(kir, "deinterleave", DTYPE_I32, vectors, count, kir_number(kir, 0)),
                   load->type);
}

// Whether its only mask is that of a run's ragged end, on a machine where masks are slow.
static bool moves_first_lanes(Kir *kir, const Instruction *access) {
  ARRAY_EACH (test, access->tests)
    if (has_lane(*test)) return false;
  return access->active && !access->op && kir->lanes < 16 &&
         lane_stride(kir->algebra, access->index) == 1;
}

static Instruction *load_first_lanes(Kir *kir, const Instruction *load, const Expr *start) {
  Instruction *whole = kir_symbol(kir, typed_name(kir, "load", load->narrow)),
              *address = kir_address(kir, load->args[0], start),
              *count = kir_index(kir, load->active);
  return KIR_CALL_OF(kir, "LOAD_FIRST", load->type, whole, address, count,
                     kir_index(kir, expr_sub(kir->algebra, load->args[0]->limit, start)));
}

static Instruction *select_load(Kir *kir, Instruction *load) {
  Algebra *algebra = kir->algebra;
  if (load->op) {
    Instruction *index = kir_index(kir, load->index), *live = live_lanes(kir, take_mask(kir, load));
    return KIR_CALL_OF(kir, "COUNT_DOWN_LANES", load->type,
                       kir_symbol(kir, load->type == DTYPE_I32 ? "vi32" : "vi64"), load->args[0],
                       index, live);
  }
  const Expr *base = at_first_lane(algebra, load->index);
  const Instruction *pairing = pairing_loop(kir, load);
  if (pairing) {
    const Expr *start = kir_substitute(kir, base, pairing, expr_constant(algebra, 0));
    return load_member(kir, load, start, 2, expr_sub(algebra, base, start));
  }
  Instruction *falling = load_falling_member(kir, load);
  if (falling) return falling;
  // A count or a slot steers loops and addresses, so its spare lanes must be 0.
  bool may_steer = load->narrow == DTYPE_I32;
  if (moves_first_lanes(kir, load) && !may_steer &&
      kir->lanes * dtype_bytes(load->narrow) <= PIECE_BYTES)
    return load_first_lanes(kir, load, base);
  AccessSpan span = span_of(kir, load);
  if (span.count > 1 && dtype_bytes(load->type) == 4)
    return load_member(kir, load, span.start, span.count, expr_constant(algebra, span.member));
  int64_t stride = lane_stride(algebra, load->index);
  // Lane 0 is always real.
  if (!stride) load->active = NULL;
  Instruction *mask = take_mask(kir, load), *array = load->args[0];
  bool is_short =
      stride != NO_STRIDE && llabs(stride) <= (dtype_bytes(load->type) == 4 ? MOST_MEMBERS : 1);
  if (is_short && stride < 0) {
    const Expr *lowest = expr_plus(algebra, base, stride * (kir->lanes - 1));
    return reversed(kir, load_strided(kir, load, lowest, (int)-stride, reversed(kir, mask)));
  }
  if (is_short && stride) return load_strided(kir, load, base, (int)stride, mask);
  if (!stride && !mask)
    return KIR_CALL_OF(kir, typed_name(kir, "load_one", load->narrow), load->type,
                       kir_address(kir, array, base));
  Instruction *widen = kir_symbol(kir, typed_name(kir, "load", load->narrow)),
              *index = kir_index(kir, load->index);
  return KIR_CALL_OF(kir, "LOAD_LANES", load->type, widen, array, index, live_lanes(kir, mask));
}

// Neighbouring lanes cannot meet at one element, so they are added all at once.
static void add_as_vector(Kir *kir, Instruction *update) {
  Instruction *load = kir_load(kir, update->args[0], update->index);
  load->tests = update->tests;
  load->active = update->active;
  kir->cursor = kir_before(load);
  Instruction *old = select_load(kir, load);
  old->tests = load->tests;
  kir_remove(load);
  kir->cursor = kir_before(update);
  Instruction *sum = KIR_OP_OF(kir, OP_ADD, old, update->args[1]);
  update->args[1] = sum;
  update->op = 0;
}

static Instruction *select_store(Kir *kir, Instruction *store) {
  if (store->op == OP_ADD && lane_stride(kir->algebra, store->index) == 1)
    add_as_vector(kir, store);
  if (moves_first_lanes(kir, store)) {
    Instruction *whole = kir_symbol(kir, store_helper(kir, "store", store->narrow)),
                *address =
                    kir_address(kir, store->args[0], at_first_lane(kir->algebra, store->index));
    return KIR_EFFECT_OF(kir, "STORE_FIRST", whole, address, store->args[1],
                         kir_index(kir, store->active));
  }
  int64_t stride = store->op ? NO_STRIDE : lane_stride(kir->algebra, store->index);
  Instruction *mask = take_mask(kir, store), *array = store->args[0], *vector = store->args[1];
  if (store->op == OP_ADD) {
    Instruction *add = kir_symbol(kir, typed_name(kir, "add_to", store->narrow)),
                *index = kir_index(kir, store->index);
    return KIR_EFFECT_OF(kir, "ADD_LANES", add, array, index, vector, live_lanes(kir, mask));
  }
  if (stride == 1 || stride == -1) {
    const Expr *first = at_first_lane(kir->algebra, store->index);
    if (stride < 0) {
      first = expr_plus(kir->algebra, first, 1 - kir->lanes);
      vector = reversed(kir, vector);
      mask = reversed(kir, mask);
    }
    Instruction *address = kir_address(kir, array, first);
    return KIR_EFFECT_OF(kir, store_helper(kir, mask ? "store_some" : "store", store->narrow),
                         address, vector, mask);
  }
  Instruction *narrow = kir_symbol(kir, store_helper(kir, "store", store->narrow)),
              *index = kir_index(kir, store->index);
  if (!stride) return KIR_EFFECT_OF(kir, "STORE_FIRST_LANE", narrow, array, index, vector);
  return KIR_EFFECT_OF(kir, "STORE_LANES", narrow, array, index, vector, live_lanes(kir, mask));
}

// Philox makes four numbers at a time, so a step of four vectors wastes none.
static Instruction *select_random(Kir *kir, Instruction *random) {
  Instruction *loop = random->parent, *seed = random->args[0];
  const Expr *zero = expr_constant(kir->algebra, 0),
             *first = at_first_lane(kir->algebra, random->index);
  if (lane_stride(kir->algebra, random->index) != 1) {
    Instruction *stream = kir_number(kir, random->constant.integer);
    return KIR_CALL_OF(kir, "random_f32", DTYPE_F32, seed, stream,
                       index_lanes(kir, random->index, DTYPE_I64));
  }
  bool by_fours = loop->kind == KIR_FOR && loop->loop == LOOP_UNROLLED && loop->most_trips == 4 &&
                  seed->parent != loop && kir_stride(kir, first, loop) == kir->lanes;
  if (by_fours) {
    first = kir_substitute(kir, first, loop, zero);
    kir->cursor = kir_before(loop);
  }
  Instruction *numbers = kir_variable(kir, "random", DTYPE_F32, by_fours ? 5 : 1),
              *stream = kir_number(kir, random->constant.integer);
  Instruction *key = kir_extract(kir, seed, zero), *element = kir_index(kir, first);
  KIR_EFFECT_OF(kir, by_fours ? "random_four" : "random_vector", key, stream, element,
                kir_address(kir, numbers, zero));
  kir->cursor = kir_before(random);
  Instruction *own = kir_load(kir, numbers, by_fours ? kir_atom(kir, loop, loop->limit) : zero);
  own->write_once = true;
  return own;
}

static void select_branch(Kir *kir, Instruction *branch) {
  Instruction *mask = take_mask(kir, branch), *condition = branch->args[0];
  branch->args[0] = KIR_CALL_OF(kir, "SELDOM_ANY_LANE", DTYPE_BOOL,
                                mask ? KIR_OP_OF(kir, OP_AND, mask, condition) : condition);
  branch->args[0]->scalar = true;
}

void select_cpu_accesses(Kir *kir, Instruction *instruction, void *unused) {
  (void)unused;
  const Instruction *first = instruction->args[0];
  Instruction *made = NULL;
  if (instruction->kind == KIR_IF && first && !first->scalar) select_branch(kir, instruction);
  if (instruction->scalar) return;
  switch (instruction->kind) {
  case KIR_LOAD: made = first->kind == KIR_VARIABLE ? NULL : select_load(kir, instruction); break;
  case KIR_STORE: made = first->kind == KIR_VARIABLE ? NULL : select_store(kir, instruction); break;
  case KIR_INDEX: made = index_lanes(kir, instruction->index, instruction->type); break;
  case KIR_TEST: made = test_lanes(kir, instruction->index); break;
  case KIR_RANDOM: made = select_random(kir, instruction); break;
  default: break;
  }
  if (!made) return;
  made->tests = instruction->tests;
  kir_replace(instruction, made);
}
