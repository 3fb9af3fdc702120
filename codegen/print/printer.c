// Instructions as expressions and statements.
#include "codegen/print/printer.h"

#include <string.h>

static Phrase arg_phrase(const Printer *printer, const Instruction *instruction, int arg) {
  return printer->phrases[instruction->args[arg]->id];
}

static const char *type_of(const Printer *printer, const Instruction *value) {
  if (value->pack) return FORMAT(printer, "%sx%d", dtype_name(value->narrow), value->pack);
  return value->scalar ? index_type(printer) : printer->dialect->value_types[value->type];
}

static const char *element_text(const Printer *printer, const Instruction *access) {
  if (access->kind == KIR_EXTRACT && printer->kir->lanes)
    return lane_text(printer, access->args[0], index_phrase(printer, access->index).text);
  const char *array = bracketed(printer, arg_phrase(printer, access, 0), PRIMARY);
  if (kir_is_array(access->args[0]) && !access->args[0]->limit) return array;
  return FORMAT(printer, "%s[%s]", array, index_phrase(printer, access->index).text);
}

static Phrase address_phrase(const Printer *printer, const Instruction *address) {
  const char *array = arg_phrase(printer, address, 0).text;
  if (address->by_reference) return (Phrase){element_text(printer, address), PRIMARY};
  if (!address->args[0]->limit) return (Phrase){FORMAT(printer, "&%s", array), UNARY};
  if (expr_is(address->index, 0)) return (Phrase){array, PRIMARY};
  return (Phrase){FORMAT(printer, "%s + %s", array,
                         bracketed(printer, index_phrase(printer, address->index), MULTIPLICATIVE)),
                  ADDITIVE};
}

static const char *arguments_text(const Printer *printer, const Instruction *call) {
  Text list = {.arena = printer->arena};
  for (int i = 0; call->args[i]; i++)
    text_format(&list, "%s%s", i ? ", " : "", arg_phrase(printer, call, i).text);
  return text_string(&list);
}

static Phrase operator_phrase(const Printer *printer, const Instruction *op) {
  Phrase first = arg_phrase(printer, op, 0);
  if (!op->args[1])
    return (Phrase){FORMAT(printer, "%s%s", op->text, bracketed(printer, first, PRIMARY)), UNARY};
  Phrase second = arg_phrase(printer, op, 1);
  if (op->args[2])
    return (Phrase){FORMAT(printer, "%s ? %s : %s", bracketed(printer, first, LOOSER),
                           bracketed(printer, second, LOOSER),
                           bracketed(printer, arg_phrase(printer, op, 2), LOOSER)),
                    CONDITIONAL};
  Precedence own = strchr("*/", *op->text)   ? MULTIPLICATIVE
                   : strchr("+-", *op->text) ? ADDITIVE
                                             : LOOSER;
  return (Phrase){FORMAT(printer, "%s %s %s",
                         bracketed(printer, first, own == LOOSER ? MULTIPLICATIVE : own), op->text,
                         bracketed(printer, second, own == LOOSER ? MULTIPLICATIVE : own - 1)),
                  own};
}

// Its tests and, for an `if`, its argument, or NULL if it has none.
static const char *condition_text(const Printer *printer, const Instruction *instruction) {
  const char *all = instruction->kind == KIR_IF && instruction->args[0]
                        ? bracketed(printer, arg_phrase(printer, instruction, 0),
                                    instruction->tests.count ? UNARY : CONDITIONAL)
                        : NULL;
  ARRAY_EACH (test, instruction->tests)
    all = all ? FORMAT(printer, "%s && %s", all, test_text(printer, *test))
              : test_text(printer, *test);
  return all;
}

static Phrase unguarded_phrase(Printer *printer, const Instruction *value) {
  switch (value->kind) {
  case KIR_SYMBOL: return (Phrase){value->text, PRIMARY};
  case KIR_CONSTANT:
    return printer->dialect->literal(printer, value->type,
                                     number_text(printer, value->type, value->constant));
  case KIR_INDEX: return index_phrase(printer, value->index);
  case KIR_TEST: return (Phrase){test_text(printer, value->index), LOOSER};
  case KIR_MIN:
  case KIR_MAX: {
    static const char *const names[2][2] = {{"min", "max"}, {"least", "most"}};
    return (Phrase){FORMAT(printer, "%s(%s, %s)", names[printer->wide][value->kind == KIR_MAX],
                           index_phrase(printer, value->index).text,
                           index_phrase(printer, value->limit).text),
                    PRIMARY};
  }
  case KIR_LOAD:
  case KIR_EXTRACT: return (Phrase){element_text(printer, value), PRIMARY};
  case KIR_ADDRESS: return address_phrase(printer, value);
  case KIR_OP: return operator_phrase(printer, value);
  case KIR_CALL:
    return (Phrase){FORMAT(printer, "%s(%s)", value->text, arguments_text(printer, value)),
                    PRIMARY};
  case KIR_LIST:
    return (Phrase){
        FORMAT(printer, "%s{%s}",
               printer->kir->lanes ? FORMAT(printer, "(%s[])", type_of(printer, value)) : "",
               arguments_text(printer, value)),
        PRIMARY};
  default: UNREACHABLE();
  }
}

static const char *wanted_name(const Printer *printer, const Instruction *value) {
  const Instruction *first = value->args[0];
  if (value->name) return value->name;
  if (value->kind == KIR_LOAD) return FORMAT(printer, "%s_now", first->name);
  if (value->kind == KIR_INDEX) return "position";
  if (value->type == DTYPE_BOOL) return "test";
  if (value->op) return value->op == OP_SELECT ? "chosen" : op_info(value->op)->name;
  return value->effect == READS && !value->pack ? "other" : "value";
}

static void put_value(Printer *printer, const Instruction *value) {
  enum { LONGEST_INLINED = 64 };
  Phrase *phrase = &printer->phrases[value->id];
  *phrase = unguarded_phrase(printer, value);
  if (value->tests.count) {
    const char *zero = value->pack ? FORMAT(printer, "%s()", type_of(printer, value))
                                   : printer->dialect->literal(printer, value->type, "0").text;
    *phrase = (Phrase){
        FORMAT(printer, "%s ? %s : %s", condition_text(printer, value), phrase->text, zero),
        CONDITIONAL};
  }
  bool fits = strlen(phrase->text) <= LONGEST_INLINED || value->kind == KIR_LIST ||
              is_trivial(value) ||
              (value->next && value->next->kind == KIR_STORE && value->next->args[1] == value);
  if (printer->inlined[value->id] && fits) return;
  printer->inlined[value->id] = false;
  if (!value->scalar) mark_source(printer, value);
  const char *name = fresh_name(printer, wanted_name(printer, value));
  text_line(printer->out, "const %s %s = %s;", type_of(printer, value), name, phrase->text);
  *phrase = (Phrase){name, PRIMARY};
}

static const char *assignment_text(const Printer *printer, const Instruction *store) {
  const char *target = element_text(printer, store);
  const Instruction *value = store->args[1];
  bool updates = value->kind == KIR_OP && value->args[1] && !value->args[2] &&
                 strchr("+*|&", *value->text) &&
                 arg_phrase(printer, store, 1).precedence > PRIMARY &&
                 strcmp(arg_phrase(printer, value, 0).text, target) == 0;
  return FORMAT(printer, "%s %s= %s", target, updates ? value->text : "",
                arg_phrase(printer, updates ? value : store, 1).text);
}

static void put_effect(Printer *printer, const Instruction *effect) {
  const char *text = effect->kind == KIR_STORE ? assignment_text(printer, effect)
                                               : unguarded_phrase(printer, effect).text;
  mark_source(printer, effect);
  if (effect->tests.count)
    text_line(printer->out, "if (%s) %s;", condition_text(printer, effect), text);
  else
    text_line(printer->out, "%s;", text);
}

static void put_array(Printer *printer, const Instruction *array) {
  const char *name = printer->phrases[array->id].text = fresh_name(printer, array->name);
  if (array->kind == KIR_VIEW) {
    const char *qualifier = array->operand && !array->operand->written ? "const " : "",
               *base = arg_phrase(printer, array, 0).text;
    const char *type =
        FORMAT(printer, "%s%s *", qualifier, printer->dialect->element_types[array->narrow]);
    if (!expr_is(array->index, 0))
      base = FORMAT(printer, "((%schar *)%s + %s)", qualifier, base,
                    bracketed(printer, index_phrase(printer, array->index), MULTIPLICATIVE));
    text_line(printer->out, "%sconst %s = (%s)%s;", type, name, type, base);
    return;
  }
  if (array->args[0]) mark_source(printer, array);
  text_line(printer->out, "%s%s %s%s%s%s;", array->place == PLACE_SHARED ? "__shared__ " : "",
            type_of(printer, array), name,
            array->limit ? FORMAT(printer, "[%s]", index_phrase(printer, array->limit).text) : "",
            array->args[0] ? " = " : "", array->args[0] ? arg_phrase(printer, array, 0).text : "");
}

static void put_list(Printer *printer, const Instruction *block);

static const char *block_head(Printer *printer, const Instruction *block) {
  if (block->kind != KIR_FOR)
    return block->kind == KIR_ELSE ? "else"
                                   : FORMAT(printer, "if (%s)", condition_text(printer, block));
  const char *pragma = printer->dialect->loop_pragma(printer, block),
             *name = fresh_name(printer, block->name);
  if (pragma) text_line(printer->out, "%s", pragma);
  printer->phrases[block->id].text = name;
  if (block->loop == LOOP_VECTOR) printer->lane = name;
  return FORMAT(printer, "for (%s %s = %s; %s < %s; %s++)",
                block->loop == LOOP_SERIAL ? index_type(printer) : "int", name,
                index_phrase(printer, block->index).text, name,
                index_phrase(printer, block->limit).text, name);
}

// A test that all the rest of a GPU's kernel depends on is better a return.
static bool is_early_exit(const Printer *printer, const Instruction *block) {
  return block->kind == KIR_IF && !block->next && block->parent == printer->kir->root->first &&
         block->tests.count == 1 && !block->args[0] && printer->launch->kernel->parts.count == 1;
}

static void put_block(Printer *printer, const Instruction *block) {
  enum { WIDTH = 100 };
  Text *out = printer->out, body = {.arena = printer->arena, .depth = out->depth + 1};
  if (is_early_exit(printer, block)) {
    Algebra *algebra = printer->kir->algebra;
    text_line(
        out, "if (%s) return;",
        test_text(printer, expr_plus(algebra, expr_times(algebra, block->tests.items[0], -1), -1)));
    put_list(printer, block);
    return;
  }
  int names = printer->in_scope.count, marks = printer->map.count;
  const char *lane = printer->lane, *head = block_head(printer, block);
  printer->out = &body;
  put_list(printer, block);
  printer->out = out;
  printer->lane = lane;
  end_scope(printer, names);
  const char *text = text_string(&body);
  bool has_else = block->next && block->next->kind == KIR_ELSE;
  bool is_short = body.length && strchr(text, '\n') == text + body.length - 1 &&
                  strlen(head) + body.length <= WIDTH + 2;
  if (is_short && !has_else && block->kind != KIR_ELSE) {
    shift_marks(printer, marks);
    text_line(out, "%s %.*s", head, (int)(body.length - strspn(text, " ") - 1),
              text + strspn(text, " "));
    return;
  }
  if (block->kind == KIR_ELSE) out->depth++;
  (block->kind == KIR_ELSE ? text_reopen : text_open)(out, "%s", head);
  shift_marks(printer, marks);
  text_put(out, text);
  if (has_else)
    out->depth--;
  else
    text_close(out);
}

static void put_list(Printer *printer, const Instruction *block) {
  for (const Instruction *instruction = block->first; instruction;
       instruction = instruction->next) {
    if (instruction->kind == KIR_PARAMETER) continue;
    if (instruction->kind == KIR_COMMENT) {
      if (printer->out->length) text_put(printer->out, "\n");
      put_wrapped(printer->out, instruction->text);
    } else if (kir_is_block(instruction)) {
      put_block(printer, instruction);
    } else if (kir_is_array(instruction)) {
      put_array(printer, instruction);
    } else if (kir_is_effect(instruction)) {
      put_effect(printer, instruction);
    } else {
      put_value(printer, instruction);
    }
  }
}

// Names its parameters, and returns the rest of it.
static const char *function_body(Printer *printer, const Instruction *function) {
  Text body = {.arena = printer->arena, .depth = 1};
  for (const Instruction *each = function->first; each && each->kind == KIR_PARAMETER;
       each = each->next)
    printer->phrases[each->id].text = fresh_name(printer, each->name);
  printer->out = &body;
  printer->map.count = 0;
  put_list(printer, function);
  return text_string(&body);
}

// Only CUDA's kernels have such functions.
static void add_helper(Printer *printer, Arena *lasting, const Instruction *function) {
  if (helpers_define(printer->helpers, function->text)) return;
  const char *body = function_body(printer, function);
  Text text = {.arena = lasting};
  text_format(&text, "// %s\nDEVICE void %s(", function->name, function->text);
  for (const Instruction *each = function->first; each->kind == KIR_PARAMETER; each = each->next)
    text_format(&text, "%s%s &%s", each->previous ? ", " : "", type_of(printer, each),
                printer->phrases[each->id].text);
  text_format(&text, ") {\n%s}\n", body);
  helpers_add(printer->helpers, text_string(&text));
  end_scope(printer, 0);
}

PrintedKernel print_kernel(Arena *lasting, Kir *kir, const Plan *plan, const Launch *launch,
                           Helpers *helpers, bool internal) {
  int dims = plan->graph->dims.count;
  const char **dim_names = NEW_ARRAY(kir->arena, const char *, dims + 1);
  Printer printer = {kir->arena,
                     dim_names,
                     NEW_ARRAY(kir->arena, bool, dims + 1),
                     kir,
                     kir->lanes ? &c_dialect : &cuda_dialect,
                     plan,
                     launch,
                     helpers,
                     .wide = launch->kernel->wide_indices,
                     .lane = "lane",
                     .phrases = NEW_ARRAY(kir->arena, Phrase, kir->instructions.count)};
  choose_inlined(&printer);
  const Instruction *kernel = kir->root->first;
  for (const Instruction *function = kernel->next; function; function = function->next)
    add_helper(&printer, lasting, function);
  for (int dim = 0; dim < dims; dim++)
    dim_names[dim] = fresh_name(&printer, plan->graph->dims.items[dim].name);
  const char *body = function_body(&printer, kernel);
  Text rest = {.arena = lasting}, comment = rest;
  printer.out = &rest;
  printer.dialect->open_kernel(&printer, kernel);
  shift_marks(&printer, 0);
  SourceMap map = {0};
  ARRAY_COPY(lasting, map, printer.map);
  text_put(&rest, body);
  text_close(&rest);
  printer.out = &comment;
  put_wrapped(&comment, printer.dialect->how_to_launch(&printer));
  put_operands(&printer, kernel);
  return (PrintedKernel){
      text_string(&comment),
      arena_format(lasting, "%s", printer.dialect->kernel_head(&printer, internal)),
      text_string(&rest), map};
}
