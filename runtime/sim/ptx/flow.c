// Two passes over a parsed kernel. One ranks its instructions so that diverged lanes meet again as
// early as they can. The other packs PTX's thousands of registers into few slots, by linear scan,
// so that a warp's state stays in the host's cache.
#include <stdlib.h>

#include "runtime/sim/ptx/parser.h"

static bool is_branch(const Instruction *in) { return in->opcode->traits & TRAIT_BRANCH; }

// A successor that has not been seen, or -1. The later comes first, and so is ranked after.
static int unseen_successor(const Kernel *kernel, int pc, const bool *seen) {
  const Instruction *in = &kernel->code.items[pc];
  bool falls_through = in->guard >= 0 || !(in->opcode->traits & (TRAIT_BRANCH | TRAIT_EXIT));
  int next = falls_through && !seen[pc + 1] ? pc + 1 : -1;
  int target = is_branch(in) && !seen[in->target] ? in->target : -1;
  return next > target ? next : target;
}

// In reverse postorder a join comes after both of its arms, wherever the compiler has put them.
static void rank_instructions(Arena *scratch, Kernel *kernel) {
  int count = kernel->code.count, depth = 1, rank = count;
  bool *seen = NEW_ARRAY(scratch, bool, count);
  int *stack = NEW_ARRAY(scratch, int, count);
  while (depth > 0) {
    int pc = stack[depth - 1];
    seen[pc] = true;
    int successor = unseen_successor(kernel, pc, seen);
    if (successor >= 0)
      stack[depth++] = successor;
    else
      kernel->code.items[stack[--depth]].rank = --rank;
  }
}

typedef struct {
  bool is_used, is_fixed;
  bool is_temporary; // Written before it is read, and all within one basic block.
  int first, last;
  int slot;
} Lifetime;

static void mention(Lifetime *life, int pc, int block_start, bool defines) {
  if (!life->is_used) {
    life->first = pc;
    life->is_used = true;
    life->is_temporary = defines;
  }
  life->is_temporary &= life->first >= block_start;
  life->last = pc;
}

static void find_lifetimes(Arena *scratch, const Kernel *kernel, Lifetime *lives) {
  bool *is_target = NEW_ARRAY(scratch, bool, kernel->code.count);
  ARRAY_EACH (in, kernel->code)
    if (is_branch(in)) is_target[in->target] = true;
  for (int pc = 0, start = 0; pc < kernel->code.count; pc++) {
    const Instruction *in = &kernel->code.items[pc];
    if (is_target[pc]) start = pc;
    if (in->guard >= 0) mention(&lives[in->guard], pc, start, false);
    for (int i = 0; i < in->source_count; i++) mention(&lives[in->sources[i]], pc, start, false);
    for (int i = 0; i < in->result_count; i++)
      mention(&lives[in->results[i]], pc, start, in->guard < 0);
  }
}

// A value that outlives its basic block is kept through every backward branch that it overlaps.
static void stretch_over_loops(Arena *scratch, const Kernel *kernel, Lifetime *lives) {
  int count = kernel->code.count;
  int *loop_first = NEW_ARRAY(scratch, int, count), *loop_last = NEW_ARRAY(scratch, int, count);
  for (int pc = count - 1, reach = count; pc >= 0; pc--) {
    const Instruction *in = &kernel->code.items[pc];
    loop_last[pc] = reach <= pc ? loop_last[pc + 1] : pc;
    if (is_branch(in) && in->target < reach) reach = in->target;
  }
  for (int pc = 1; pc < count; pc++)
    loop_first[pc] = loop_last[pc - 1] == loop_last[pc] ? loop_first[pc - 1] : pc;
  for (Lifetime *life = lives; life < lives + kernel->slot_count; life++) {
    if (life->is_temporary) continue;
    life->first = loop_first[life->first];
    life->last = loop_last[life->last];
  }
}

static int by_first(const void *a, const void *b) {
  return (*(Lifetime *const *)a)->first - (*(Lifetime *const *)b)->first;
}

// Returns how many slots are then in use.
static int assign_slots(Arena *scratch, Lifetime *lives, int count, int fixed_slots) {
  ARRAY(Lifetime *) order = {0};
  for (int i = 0; i < count; i++)
    if (lives[i].is_used && !lives[i].is_fixed) ARRAY_PUSH(scratch, order, &lives[i]);
  if (order.count) qsort(order.items, (size_t)order.count, sizeof *order.items, by_first);
  ARRAY(int) busy_until = {0};
  ARRAY_EACH (life, order) {
    int slot = 0;
    while (slot < busy_until.count && busy_until.items[slot] >= (*life)->first) slot++;
    if (slot == busy_until.count) ARRAY_PUSH(scratch, busy_until, 0);
    busy_until.items[slot] = (*life)->last;
    (*life)->slot = fixed_slots + slot;
  }
  return fixed_slots + busy_until.count;
}

static void fix_slot(Lifetime *lives, int *slot, int *fixed_slots) {
  lives[*slot].is_fixed = true;
  lives[*slot].slot = *fixed_slots;
  *slot = (*fixed_slots)++;
}

static void renumber(Instruction *in, const Lifetime *lives) {
  if (in->guard >= 0) in->guard = lives[in->guard].slot;
  for (int i = 0; i < in->source_count; i++) in->sources[i] = lives[in->sources[i]].slot;
  for (int i = 0; i < in->result_count; i++) {
    in->results[i] = lives[in->results[i]].slot;
    for (int j = 0; j < in->source_count; j++)
      in->overwrites_source |= in->results[i] == in->sources[j];
  }
}

void flow_finish(Arena *scratch, Kernel *kernel) {
  rank_instructions(scratch, kernel);
  Lifetime *lives = NEW_ARRAY(scratch, Lifetime, kernel->slot_count);
  int fixed_slots = 1; // Absent operands refer to slot 0.
  ARRAY_EACH (literal, kernel->literals) fix_slot(lives, &literal->slot, &fixed_slots);
  ARRAY_EACH (special, kernel->specials) fix_slot(lives, &special->slot, &fixed_slots);
  find_lifetimes(scratch, kernel, lives);
  stretch_over_loops(scratch, kernel, lives);
  kernel->slot_count = assign_slots(scratch, lives, kernel->slot_count, fixed_slots);
  ARRAY_EACH (in, kernel->code) renumber(in, lives);
}
