// Common subexpressions, constant conditions, copies between arrays, and dead code.
#include "codegen/opt/passes.h"

typedef struct {
  Map values;
  Instruction **contents; // By variable: the one value that it holds, or NULL.
} Known;

static bool is_repeatable(const Instruction *instruction) {
  if (kir_is_block(instruction) || kir_is_array(instruction) || kir_is_effect(instruction))
    return false;
  // No input changes while a kernel still has a use for it.
  const Operand *operand = instruction->kind == KIR_LOAD ? instruction->args[0]->operand : NULL;
  return instruction->kind != KIR_LIST &&
         (operand ? !operand->written : !kir_reads_mutable(instruction));
}

static void share_value(Kir *kir, Instruction *instruction, Map *seen) {
  int64_t flags = (int64_t)instruction->kind | instruction->type << 8 | instruction->narrow << 12 |
                  instruction->op << 16 | instruction->scalar << 24 | instruction->coarse << 25 |
                  instruction->splits_loop << 26 | instruction->by_reference << 27 |
                  (instruction->scalar && instruction->name) << 28;
  const int64_t numbers[] = {flags, instruction->pack, instruction->constant.integer};
  const void *pointers[] = {instruction->index, instruction->limit, instruction->active,
                            instruction->fence};
  Text key = {.arena = kir->arena};
  text_append(&key, (const char *)numbers, sizeof numbers);
  text_append(&key, (const char *)pointers, sizeof pointers);
  text_append(&key, (const char *)instruction->args, sizeof instruction->args);
  ARRAY_EACH (test, instruction->tests) text_append(&key, (const char *)test, sizeof *test);
  text_put(&key, instruction->text ? instruction->text : "");
  Instruction **earlier = (Instruction **)map_slot(kir->arena, seen, key.data, key.length);
  if (*earlier && (*earlier)->parent && kir_is_within(instruction, (*earlier)->parent))
    kir_replace(instruction, *earlier);
  else
    *earlier = instruction;
}

// An array that is written once, with a copy of another, may as well be that other.
static void forward_store(Instruction *store, Known *known) {
  Instruction *array = store->args[0], *value = store->args[1];
  if (!array->write_once || store->tests.count) return;
  if (!array->limit && store->parent == array->parent && value->pack == array->pack) {
    known->contents[array->id] = value;
    return;
  }
  const Instruction *source = value->kind == KIR_LOAD ? value->args[0] : NULL;
  if (!source || !source->write_once || value->index != store->index ||
      source->limit != array->limit || source->pack != array->pack ||
      source->narrow != array->narrow || source->parent != array->parent)
    return;
  kir_replace(array, value->args[0]);
  kir_remove(store);
}

// The argument that a choice or a logical operation gives, if a constant decides that.
static Instruction *decided_argument(const Instruction *instruction) {
  Instruction *const *args = instruction->args;
  if (instruction->kind != KIR_OP || args[0]->type != DTYPE_BOOL) return NULL;
  if (instruction->op == OP_SELECT)
    return args[0]->kind == KIR_CONSTANT ? args[args[0]->constant.integer ? 1 : 2] : NULL;
  for (int i = 0; i < 2 && (instruction->op == OP_AND || instruction->op == OP_OR); i++)
    if (args[i]->kind == KIR_CONSTANT)
      return args[(args[i]->constant.integer != 0) == (instruction->op == OP_OR) ? i : 1 - i];
  return NULL;
}

static void simplify_one(Kir *kir, Instruction *instruction, void *context) {
  Known *known = context;
  const Instruction *array = instruction->kind == KIR_LOAD ? instruction->args[0] : NULL;
  if (instruction->kind == KIR_STORE) {
    forward_store(instruction, known);
  } else if (array && known->contents[array->id]) {
    kir_replace(instruction, known->contents[array->id]);
  } else if (decided_argument(instruction)) {
    kir_replace(instruction, decided_argument(instruction));
  } else if (is_repeatable(instruction)) {
    share_value(kir, instruction, &known->values);
  }
}

static bool is_local(const Instruction *array) {
  return array->kind != KIR_PARAMETER && !array->operand;
}

// Returns whether an array came alive, whose stores must then be looked at again.
static bool mark_live(Kir *kir, Instruction *block, bool *live) {
  bool again = false;
  for (Instruction *instruction = block->last; instruction; instruction = instruction->previous) {
    again |= mark_live(kir, instruction, live);
    bool *own = &live[instruction->id];
    if (instruction->kind == KIR_STORE && is_local(instruction->args[0]))
      *own = live[instruction->args[0]->id];
    else if (instruction->kind != KIR_FENCE && instruction->kind != KIR_COMMENT)
      *own |= kir_is_effect(instruction) || instruction->kind == KIR_PARAMETER ||
              instruction->kind == KIR_FUNCTION;
    if (!*own) continue;
    live[block->id] = true;
    if (instruction->kind == KIR_ELSE) live[instruction->previous->id] = true;
    Instructions operands = kir_operands(kir, instruction);
    ARRAY_EACH (operand, operands) {
      again |= kir_is_array(*operand) && is_local(*operand) && !live[(*operand)->id];
      live[(*operand)->id] = true;
    }
  }
  return again;
}

static void remove_dead(Instruction *block, const bool *live) {
  for (Instruction *instruction = block->first, *next; instruction; instruction = next) {
    next = instruction->next;
    if (live[instruction->id])
      remove_dead(instruction, live);
    else if (instruction->kind != KIR_FENCE && instruction->kind != KIR_COMMENT)
      kir_remove(instruction);
  }
}

void simplify_kir(Kir *kir) {
  kir_visit(kir, simplify_one,
            &(Known){.contents = NEW_ARRAY(kir->arena, Instruction *, kir->instructions.count)});
  bool *live = NEW_ARRAY(kir->arena, bool, kir->instructions.count);
  while (mark_live(kir, kir->root, live)) continue;
  remove_dead(kir->root, live);
}
