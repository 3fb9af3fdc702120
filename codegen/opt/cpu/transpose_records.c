// Accesses that take neighbouring elements in each lane become those of records: see ir/records.h.
// Narrow members travel in 32-bit words, so they are transposed two or four at a time.
#include "codegen/opt/cpu/vectors.h"
#include "support/integers.h"

typedef struct {
  Kir *kir;
  Instruction *members[LONGEST_RECORD], *last; // By address, and the last in the program.
  int length, size;                            // Its members, and the bytes of each.
  int64_t stride;
} Record;

static bool may_be_member(const Instruction *access) {
  if (access->kind != KIR_LOAD && access->kind != KIR_STORE) return false;
  const Instruction *array = access->args[0];
  return array->kind == KIR_PARAMETER && !access->op && !access->tests.count &&
         has_lane(access->index) && (access->kind == KIR_STORE || !array->operand->written);
}

// The accesses from `first` on, in its block, that adjoin it in memory.
static Record record_around(Kir *kir, Instruction *first) {
  Instruction *near[2 * LONGEST_RECORD + 1] = {0}, **own = near + LONGEST_RECORD, **low = own;
  for (Instruction *other = first; other; other = other->next) {
    if (other->kind != first->kind || other->args[0] != first->args[0] || !may_be_member(other) ||
        other->narrow != first->narrow || other->active != first->active)
      continue;
    int64_t distance = index_distance(first->index, other->index);
    if (distance > -LONGEST_RECORD && distance < LONGEST_RECORD && !own[distance])
      own[distance] = other;
  }
  while (low[-1]) low--;
  Record record = {kir, .size = dtype_bytes(first->narrow),
                   .stride = lane_stride(kir->algebra, first->index)};
  while (record.length < LONGEST_RECORD && *low) record.members[record.length++] = *low++;
  for (Instruction *other = first; other; other = other->next)
    for (int i = 0; other->kind == first->kind && i < record.length; i++)
      if (record.members[i] == other) record.last = other;
  return record;
}

static int members_in_word(const Record *record) {
  return record->size < WORD_BYTES ? WORD_BYTES / record->size : 1;
}

static DType word_type(const Record *record) {
  return record->size > WORD_BYTES ? DTYPE_I64 : DTYPE_I32;
}

// The address of vector `part` of the lanes' records, if those adjoin.
static const Expr *dense_index(const Record *record, int part) {
  Kir *kir = record->kir;
  return expr_plus(kir->algebra, at_first_lane(kir->algebra, record->members[0]->index),
                   part * kir->lanes * WORD_BYTES / record->size);
}

static bool is_dense_span(const Record *record) {
  return !record->last->active &&
         is_span_of_words(record->stride, record->length, record->last->narrow);
}

// Pieces go to and fro among the lanes' records, which the hardware does not follow. So where those
// fill most of their lines, each piece prefetches its share of a coming step's.
static void prefetch_share(const Record *record, RecordPiece piece) {
  Kir *kir = record->kir;
  if (record->stride <= 0 || record->stride >= 2 * record->length ||
      !outgrows_near_caches(record->last))
    return;
  int64_t step = kir->lanes * record->stride, line = CACHE_LINE / record->size,
          ahead = larger(step, FETCH_DISTANCE / record->size);
  for (int64_t at = divide_up(step * piece.first / record->length, line) * line;
       at < step * (piece.first + piece.count) / record->length; at += line)
    kir_add(kir,
            (Instruction){KIR_PREFETCH, .args = {record->last->args[0]},
                          .index = expr_plus(kir->algebra, dense_index(record, 0), ahead + at)});
}

static void move_piece(const Record *record, Instruction *words, Instruction *array,
                       const Expr *index, RecordPiece piece) {
  Kir *kir = record->kir;
  bool loads = record->last->kind == KIR_LOAD;
  const Expr *active = record->last->active;
  if (!active) prefetch_share(record, piece);
  const char *callee = arena_format(kir->arena, "%s_%sWORDS", loads ? "READ" : "WRITE",
                                    record->size > WORD_BYTES ? "WIDE_" : "");
  Instruction *place = kir_index(kir, index),
              *count = active ? kir_index(kir, active) : kir_number(kir, kir->lanes);
  KIR_EFFECT_OF(kir, callee, array, place, count, kir_number(kir, piece.count * record->size),
                words);
}

// Loads

static Instruction *member_in(const Record *record, Instruction *word, int place) {
  Kir *kir = record->kir;
  DType type = record->last->type, narrow = record->last->narrow;
  if (narrow == DTYPE_BF16)
    return KIR_CALL_OF(kir, "alternate_bf16", type, word, kir_number(kir, place));
  if (place)
    word =
        KIR_CALL_OF(kir, "bits_from", DTYPE_I32, word, kir_number(kir, 8 * record->size * place));
  if (dtype_is_float(narrow))
    return KIR_CALL_OF(kir, arena_format(kir->arena, "%s_of_bits", dtype_name(narrow)), type, word);
  if (record->size >= WORD_BYTES) return word;
  const char *wrap = typed_name(kir, "wrap", narrow == DTYPE_BOOL ? DTYPE_U8 : narrow);
  return kir_cast(kir, KIR_CALL_OF(kir, wrap, DTYPE_I32, word), type);
}

static void read_span(const Record *record, Instruction **words) {
  Kir *kir = record->kir;
  int count = record->length / members_in_word(record);
  Instruction list = {KIR_LIST, DTYPE_I32, .narrow = DTYPE_I32};
  for (int i = 0; i < count; i++)
    words[i] = list.args[i] =
        KIR_CALL_OF(kir, "load_i32", DTYPE_I32,
                    kir_address(kir, record->last->args[0], dense_index(record, i)));
  for (int i = 0; count > 1 && i < count; i++) {
    Instruction *vectors = kir_add(kir, list), *members = kir_number(kir, count);
    words[i] = KIR_CALL_OF(kir, "deinterleave", DTYPE_I32, vectors, members, kir_number(kir, i));
  }
}

static void read_piece(const Record *record, RecordPiece piece, Instruction **words) {
  Kir *kir = record->kir;
  Instruction *array = record->last->args[0],
              *read = kir_variable(kir, arena_format(kir->arena, "%s_words", array->name),
                                   word_type(record), record->size > WORD_BYTES ? 2 : 4);
  move_piece(record, read, array, record->members[piece.first]->index, piece);
  for (int i = 0; i < piece.count / members_in_word(record); i++) {
    words[i] = kir_load(kir, read, expr_constant(kir->algebra, i));
    words[i]->write_once = true;
  }
}

static void load_record(const Record *record) {
  Instruction *words[MOST_MEMBERS], *made[LONGEST_RECORD];
  int each = members_in_word(record);
  for (int done = 0; done < record->length;) {
    RecordPiece piece = {0, record->length};
    if (is_dense_span(record))
      read_span(record, words);
    else
      read_piece(record, piece = next_piece(done, record->length, record->last->narrow), words);
    for (; done < piece.first + piece.count; done++)
      made[done] =
          member_in(record, words[(done - piece.first) / each], (done - piece.first) % each);
  }
  for (int i = 0; i < record->length; i++) kir_replace(record->members[i], made[i]);
}

// Stores

// The low bits of the result are `count` members, from `first` on.
static Instruction *joined_members(const Record *record, int first, int count) {
  Kir *kir = record->kir;
  DType narrow = record->last->narrow;
  Instruction *value = record->members[first]->args[1];
  if (narrow == DTYPE_BF16)
    return KIR_CALL_OF(kir, "pair_bf16", DTYPE_I32, value, record->members[first + 1]->args[1]);
  if (count > 1) {
    Instruction *low = joined_members(record, first, count / 2),
                *high = joined_members(record, first + count / 2, count / 2);
    return KIR_CALL_OF(kir, "join_low", DTYPE_I32, low, high,
                       kir_number(kir, 8 * record->size * count / 2));
  }
  if (!dtype_is_float(narrow)) return kir_cast(kir, value, word_type(record));
  return KIR_CALL_OF(kir, typed_name(kir, record->size == 1 ? "byte_of" : "bits_of", narrow),
                     word_type(record), value);
}

static Instruction list_of_words(const Record *record, RecordPiece piece) {
  Instruction list = {KIR_LIST, word_type(record), .narrow = word_type(record)};
  int each = members_in_word(record);
  for (int i = 0; i < piece.count / each; i++)
    list.args[i] = joined_members(record, piece.first + i * each, each);
  return list;
}

// Whether the lanes' records are whole, aligned vectors that are to bypass the cache.
static bool is_streamed(const Record *record) {
  int64_t vector = record->kir->lanes * WORD_BYTES / record->size;
  return record->last->non_temporal && record->stride == record->length &&
         record->length * record->size % WORD_BYTES == 0 &&
         expr_divisor(dense_index(record, 0)) % vector == 0;
}

static void store_vector(const Record *record, int part, Instruction *vector) {
  Kir *kir = record->kir;
  const Expr *lane =
      expr_variable(kir->algebra, SLOT_LANE, expr_constant(kir->algebra, kir->lanes));
  Instruction *store = kir_store(kir, record->last->args[0],
                                 expr_add(kir->algebra, dense_index(record, part), lane), vector);
  store->type = store->narrow = DTYPE_I32;
  store->non_temporal = is_streamed(record);
}

static void store_span(const Record *record) {
  Kir *kir = record->kir;
  int count = record->length / members_in_word(record);
  Instruction list = list_of_words(record, (RecordPiece){0, record->length});
  for (int i = 0; i < count; i++) {
    Instruction *words = kir_add(kir, list), *members = kir_number(kir, count);
    store_vector(
        record, i,
        count == 1 ? list.args[0]
                   : KIR_CALL_OF(kir, "interleave", DTYPE_I32, words, members, kir_number(kir, i)));
  }
}

static void store_pieces(const Record *record) {
  Kir *kir = record->kir;
  for (int done = 0; done < record->length;) {
    RecordPiece piece = next_piece(done, record->length, record->last->narrow);
    move_piece(record, kir_add(kir, list_of_words(record, piece)), record->last->args[0],
               record->members[piece.first]->index, piece);
    done = piece.first + piece.count;
  }
}

static void store_record(const Record *record) {
  record->kir->cursor = kir_before(record->last);
  (is_dense_span(record) ? store_span : store_pieces)(record);
  for (int i = 0; i < record->length; i++) kir_remove(record->members[i]);
}

void transpose_records(Kir *kir, Instruction *access, void *unused) {
  (void)unused;
  if (!may_be_member(access) || lane_stride(kir->algebra, access->index) == 1 ||
      pairing_loop(kir, access))
    return;
  Record record = record_around(kir, access);
  if (moves_as_record(record.stride, record.length, access->narrow))
    (access->kind == KIR_LOAD ? load_record : store_record)(&record);
}
