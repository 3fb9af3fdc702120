// The kernel IR as text, for --emit kir.
//
//   %7 = load %1[4 * %5 + lane] : f32  # x
#include "ir/kir/kir.h"
#include "ir/print.h"

static const Expr *lane_by_name(void *algebra, const Atom *atom) {
  return atom->kind == ATOM_VARIABLE ? expr_dim(algebra, -1, "lane") : NULL;
}

static const char *index_string(Kir *kir, const Expr *index) {
  return expr_string(kir->arena, expr_rewrite(kir->algebra, index, lane_by_name, kir->algebra));
}

static const char *verb_of(const Instruction *instruction) {
  static const char *const verbs[] = {
      "function", "for",      "if",      "else",     "parameter", "variable", "view",
      "load",     "store",    "address", "prefetch", "symbol",    "constant", "index",
      "min",      "max",      "test",    "op",       "call",      "random",   "extract",
      "list",     "exchange", "shuffle", "barrier",  "fence",     "cut",      "comment"};
  _Static_assert(COUNT_OF(verbs) == KIR_COMMENT + 1, "a verb for each kind");
  if (instruction->kind == KIR_FOR) return loop_kind_name(instruction->loop);
  return instruction->kind == KIR_OP ? op_info(instruction->op)->name : verbs[instruction->kind];
}

static void put_operands(Kir *kir, const Instruction *instruction, Text *line) {
  if (instruction->text && instruction->kind != KIR_OP) text_format(line, " %s", instruction->text);
  if (instruction->kind == KIR_CONSTANT) {
    text_put(line, " ");
    scalar_print(line, instruction->type, instruction->constant);
  }
  const char *index = instruction->index ? index_string(kir, instruction->index) : NULL;
  for (int i = 0; instruction->args[i]; i++) {
    text_format(line, "%s%%%d", i ? ", " : " ", instruction->args[i]->id);
    if (!i && index) text_format(line, "[%s]", index);
  }
  if (index && !instruction->args[0]) text_format(line, " %s", index);
  if (instruction->limit)
    text_format(line, kir_is_array(instruction) ? " of %s" : ", %s",
                index_string(kir, instruction->limit));
  ARRAY_EACH (test, instruction->tests)
    text_format(line, " where %s >= 0", index_string(kir, *test));
  if (instruction->active)
    text_format(line, " in %s lanes", index_string(kir, instruction->active));
}

static void put_attributes(const Instruction *instruction, Text *line) {
  bool is_typed = instruction->kind == KIR_STORE ||
                  !(instruction->scalar || kir_is_block(instruction) || kir_is_effect(instruction));
  if (is_typed) text_format(line, " : %s", dtype_name(instruction->narrow));
  if (instruction->pack) text_format(line, "x%d", instruction->pack);
  if (instruction->place) text_format(line, " in %s", place_name(instruction->place));
  if (instruction->non_temporal) text_put(line, " non_temporal");
  if (instruction->fence) text_format(line, " above %%%d", instruction->fence->id);
  if (instruction->stage) text_format(line, " stage %d", instruction->stage);
}

static void dump_block(Kir *kir, const Instruction *block, Text *out) {
  for (const Instruction *instruction = block->first; instruction;
       instruction = instruction->next) {
    Text line = {.arena = kir->arena};
    bool is_named = instruction->kind == KIR_FOR || instruction->kind == KIR_FENCE ||
                    !(kir_is_block(instruction) || kir_is_effect(instruction));
    if (is_named) text_format(&line, "%%%d = ", instruction->id);
    text_put(&line, verb_of(instruction));
    put_operands(kir, instruction, &line);
    put_attributes(instruction, &line);
    if (!kir_is_block(instruction)) {
      if (instruction->name) text_format(&line, "  # %s", instruction->name);
      text_line(out, "%s", text_string(&line));
      continue;
    }
    text_open(out, "%s", text_string(&line));
    dump_block(kir, instruction, out);
    text_close(out);
  }
}

void kir_dump(Kir *kir, Text *out) { dump_block(kir, kir->root, out); }
