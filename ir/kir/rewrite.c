#include "ir/kir/kir.h"

Instruction *kir_next(const Instruction *instruction, const Instruction *block) {
  if (instruction->first) return instruction->first;
  while (instruction != block && !instruction->next) instruction = instruction->parent;
  return instruction == block ? NULL : instruction->next;
}

bool kir_is_within(const Instruction *instruction, const Instruction *block) {
  do instruction = instruction->parent;
  while (instruction && instruction != block);
  return instruction;
}

bool kir_is_effect(const Instruction *instruction) {
  return instruction->kind == KIR_STORE || instruction->kind == KIR_PREFETCH ||
         instruction->kind >= KIR_BARRIER || instruction->effect == WRITES;
}

bool kir_reads_mutable(const Instruction *instruction) {
  if (instruction->kind == KIR_LOAD)
    return !instruction->write_once && !instruction->args[0]->write_once;
  return instruction->kind == KIR_EXCHANGE || instruction->kind == KIR_SHUFFLE ||
         instruction->effect == READS;
}

// Calls `apply` on the place of each of its indices.
static void each_index(Instruction *instruction, void (*apply)(void *, const Expr **),
                       void *context) {
  const Expr **own[] = {&instruction->index, &instruction->limit, &instruction->active};
  for (int i = 0; i < COUNT_OF(own); i++)
    if (*own[i]) apply(context, own[i]);
  ARRAY_EACH (test, instruction->tests) apply(context, test);
}

typedef struct {
  Kir *kir;
  Instructions found;
} Search;

static void note_atom(void *context, const Atom *atom) {
  Search *search = context;
  if (atom->kind == ATOM_VALUE)
    ARRAY_PUSH(search->kir->arena, search->found, search->kir->instructions.items[atom->slot]);
}

static void note_index(void *search, const Expr **index) {
  if (expr_has(*index, ATOM_VALUE)) expr_each_atom(*index, note_atom, search);
}

Instructions kir_operands(Kir *kir, const Instruction *instruction) {
  Search search = {kir, {0}};
  for (Instruction *const *arg = instruction->args; *arg; arg++)
    ARRAY_PUSH(kir->arena, search.found, *arg);
  each_index((Instruction *)instruction, note_index, &search);
  return search.found;
}

static void note_lane(void *found, const Expr **index) { *(bool *)found |= has_lane(*index); }

bool kir_names_lane(const Instruction *instruction) {
  bool found = false;
  each_index((Instruction *)instruction, note_lane, &found);
  return found;
}

void kir_remove(Instruction *instruction) {
  Instruction *parent = instruction->parent;
  *(instruction->previous ? &instruction->previous->next : &parent->first) = instruction->next;
  *(instruction->next ? &instruction->next->previous : &parent->last) = instruction->previous;
  instruction->parent = NULL;
}

void kir_move(Kir *kir, Instruction *instruction) {
  if (instruction->parent) kir_remove(instruction);
  Instruction *parent = instruction->parent = kir->cursor.parent;
  Instruction *next = instruction->next = kir->cursor.next;
  Instruction *previous = instruction->previous = next ? next->previous : parent->last;
  *(previous ? &previous->next : &parent->first) = instruction;
  *(next ? &next->previous : &parent->last) = instruction;
}

void kir_replace(Instruction *old, Instruction *replacement) {
  if (!replacement->name && replacement->id > old->id) replacement->name = old->name;
  old->replacement = replacement;
  kir_remove(old);
}

// Operands become their copies, if there are any, or else their replacements.
typedef struct {
  Kir *kir;
  Instruction **copies;
  bool changes;
} Renaming;

static Instruction *renamed(const Renaming *renaming, Instruction *operand) {
  while (operand->replacement) operand = operand->replacement;
  return renaming->copies && renaming->copies[operand->id] ? renaming->copies[operand->id]
                                                           : operand;
}

static const Expr *renamed_atom(void *context, const Atom *atom) {
  Renaming *renaming = context;
  if (atom->kind != ATOM_VALUE) return NULL;
  Instruction *named = renamed(renaming, renaming->kir->instructions.items[atom->slot]);
  return expr_value_atom(renaming->kir->algebra, named->id, atom->variables, atom->extent);
}

static void note_change(void *context, const Atom *atom) {
  Renaming *renaming = context;
  if (atom->kind == ATOM_VALUE)
    renaming->changes |=
        renamed(renaming, renaming->kir->instructions.items[atom->slot])->id != atom->slot;
}

static void rename_index(void *context, const Expr **index) {
  Renaming *renaming = context;
  renaming->changes = false;
  expr_each_atom(*index, note_change, renaming);
  if (renaming->changes)
    *index = expr_rewrite(renaming->kir->algebra, *index, renamed_atom, renaming);
}

static void rename_operands(Renaming renaming, Instruction *instruction) {
  for (Instruction **arg = instruction->args; *arg; arg++) *arg = renamed(&renaming, *arg);
  each_index(instruction, rename_index, &renaming);
}

void kir_visit(Kir *kir, void (*visit)(Kir *, Instruction *, void *), void *context) {
  Instructions present = {0};
  ARRAY_RESERVE(kir->arena, present, kir->instructions.count);
  KIR_EACH (instruction, kir->root) ARRAY_PUSH(kir->arena, present, instruction);
  ARRAY_EACH (instruction, present) {
    if (!(*instruction)->parent) continue;
    rename_operands((Renaming){.kir = kir}, *instruction);
    kir->cursor = kir_before(*instruction);
    kir->line = (*instruction)->line;
    visit(kir, *instruction, context);
  }
  kir->line = 0;
  KIR_EACH (instruction, kir->root) rename_operands((Renaming){.kir = kir}, instruction);
}

static void copy_list(Renaming renaming, Instruction *first, const Instruction *last,
                      const bool *marked) {
  Kir *kir = renaming.kir;
  for (Instruction *original = first; original;
       original = original == last ? NULL : original->next) {
    if (marked && !marked[original->id]) continue;
    Cursor outside = kir->cursor;
    Instruction *copy = kir_open(kir, *original);
    rename_operands(renaming, copy);
    renaming.copies[original->id] = copy;
    copy_list(renaming, original->first, NULL, marked);
    kir->cursor = outside;
  }
}

Instruction **kir_copy(Kir *kir, Instruction *first, const Instruction *last, const bool *marked) {
  // A copy's own operands are looked up too.
  Instruction **copies = NEW_ARRAY(kir->arena, Instruction *, 2 * kir->instructions.count);
  copy_list((Renaming){kir, .copies = copies}, first, last, marked);
  return copies;
}

typedef struct {
  Algebra *algebra;
  int id;
  const Expr *value; // NULL for the next trip's.
} Substitution;

static const Expr *substituted(void *context, const Atom *atom) {
  const Substitution *substitution = context;
  if (atom->kind != ATOM_VALUE || atom->slot != substitution->id) return NULL;
  if (substitution->value) return substitution->value;
  return expr_plus(substitution->algebra, expr_of_atom(substitution->algebra, atom), 1);
}

const Expr *kir_substitute(Kir *kir, const Expr *index, const Instruction *loop,
                           const Expr *value) {
  return expr_rewrite(kir->algebra, index, substituted,
                      &(Substitution){kir->algebra, loop->id, value});
}

int64_t kir_stride(Kir *kir, const Expr *index, const Instruction *loop) {
  Search search = {kir, {0}};
  note_index(&search, &index);
  ARRAY_EACH (operand, search.found)
    if ((*operand)->kind != KIR_FOR && kir_is_within(*operand, loop)) return NO_STRIDE;
  const Expr *growth = expr_sub(kir->algebra, kir_substitute(kir, index, loop, NULL), index);
  return expr_is_constant(growth) ? growth->constant : NO_STRIDE;
}
