// Integers that every lane shares, such as a gathered row's number and the test of it, are computed
// once in a scalar register, where addresses want them anyway. A vector that uses one broadcasts
// it.
#include "codegen/opt/cpu/uniform.h"

// What spells the op on a 64-bit scalar, where that is not one of C's operators.
static const char *const callees[OP_COUNT] = {
    [OP_ADD] = "add_lane",           [OP_SUB] = "sub_lane", [OP_MUL] = "mul_lane",
    [OP_FLOORDIV] = "floordiv_lane", [OP_MOD] = "mod_lane", [OP_SHL] = "shl_lane",
    [OP_SHR] = "shr_lane",           [OP_NEG] = "neg_lane", [OP_MAXIMUM] = "most",
    [OP_MINIMUM] = "least"};

static const char *const conversions[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "(_Bool)", [DTYPE_I8] = "(signed char)", [DTYPE_U8] = "(unsigned char)",
    [DTYPE_I16] = "(short)",  [DTYPE_I32] = "(int)",        [DTYPE_I64] = "(long long)"};

// C has no literal for the lowest i64.
static bool is_literal(const Instruction *value) {
  return value->kind == KIR_CONSTANT && !dtype_is_float(value->type) &&
         value->constant.integer != INT64_MIN;
}

static bool has_scalar_form(const Instruction *value, Instruction *const *splats) {
  if (value->scalar || value->kind == KIR_CONSTANT || !keeps_lanes_alike(value) ||
      dtype_is_float(value->type) || value->tests.count)
    return false;
  if (value->kind == KIR_LOAD)
    return dtype_is_integer(value->narrow) && value->narrow == value->args[0]->narrow &&
           !dtype_is_narrow(value->narrow);
  if (value->kind != KIR_OP) return true;
  for (Instruction *const *arg = value->args; *arg; arg++)
    if (!splats[(*arg)->id] && !is_literal(*arg)) return false;
  return callees[value->op] || op_info(value->op)->infix || value->op == OP_SELECT ||
         value->op == OP_CAST;
}

static void become_call(Instruction *value, const char *callee) {
  value->kind = KIR_CALL;
  value->text = callee;
}

static void make_scalar(Kir *kir, Instruction *value) {
  value->scalar = true;
  value->active = NULL;
  if (value->kind == KIR_INDEX || value->kind == KIR_TEST || value->kind == KIR_LOAD) return;
  for (Instruction **arg = value->args; *arg; arg++) {
    if (!is_literal(*arg)) continue;
    Instruction *number = kir_number(kir, (*arg)->constant.integer);
    number->type = (*arg)->type;
    *arg = number;
  }
  if (value->op == OP_CAST) {
    become_call(value, conversions[value->narrow]);
  } else if (!callees[value->op]) {
    // With no name, it would be written out again for each user.
    if (!value->name) value->name = value->type == DTYPE_BOOL ? "test" : "chosen";
  } else if (value->type == DTYPE_I64) {
    become_call(value, callees[value->op]);
  } else {
    Instruction *wide = kir_call(kir, callees[value->op], DTYPE_I64, value->args);
    wide->scalar = true;
    value->args[0] = wide;
    value->args[1] = NULL;
    become_call(value, conversions[DTYPE_I32]);
  }
}

static void scalarize_one(Kir *kir, Instruction *instruction, void *context) {
  Instruction **splats = context, **args = instruction->args; // By scalar: it, in every lane.
  if (has_scalar_form(instruction, splats)) {
    make_scalar(kir, instruction);
    kir->cursor = kir_after(instruction);
    splats[instruction->id] = KIR_CALL_OF(kir, typed_name(kir, "splat", instruction->type),
                                          instruction->type, instruction);
  } else if (instruction->kind == KIR_IF && args[0] && splats[args[0]->id] &&
             !kir_names_lane(instruction)) {
    args[0] = KIR_CALL_OF(kir, "SELDOM", DTYPE_BOOL, args[0]);
    args[0]->scalar = true;
    instruction->active = NULL; // Lane 0 is always real.
  } else {
    for (Instruction **arg = args; *arg; arg++)
      if (splats[(*arg)->id]) *arg = splats[(*arg)->id];
  }
}

void scalarize(Kir *kir) {
  kir_visit(kir, scalarize_one, NEW_ARRAY(kir->arena, Instruction *, kir->instructions.count));
}
