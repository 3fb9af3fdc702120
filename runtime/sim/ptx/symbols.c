// Declarations, and the meaning of names. Whatever a name stands for, an instruction sees a slot:
// a variable's is the literal that holds its address.
#include <ctype.h>
#include <stdlib.h>

#include "runtime/sim/ptx/parser.h"

// Shared variables lie this far apart, so that an overrun of one does not land in the next. It is
// a whole row of banks, which leaves each variable in the banks that a GPU would give it.
enum { SHARED_GAP = 128, MAX_SLOTS = 1 << 24, MAX_VARIABLE_BYTES = 1 << 30 };

static const char *const SPECIAL_NAMES[] = {
    [SPECIAL_TID] = "%tid",
    [SPECIAL_NTID] = "%ntid",
    [SPECIAL_CTAID] = "%ctaid",
    [SPECIAL_NCTAID] = "%nctaid",
    [SPECIAL_CLUSTERID] = "%clusterid",
    [SPECIAL_NCLUSTERID] = "%nclusterid",
    [SPECIAL_CLUSTER_CTAID] = "%cluster_ctaid",
    [SPECIAL_CLUSTER_NCTAID] = "%cluster_nctaid",
    [SPECIAL_CLUSTER_CTARANK] = "%cluster_ctarank",
    [SPECIAL_CLUSTER_NCTARANK] = "%cluster_nctarank",
    [SPECIAL_LANEID] = "%laneid",
    [SPECIAL_WARPID] = "%warpid",
    [SPECIAL_LANEMASK_EQ] = "%lanemask_eq",
    [SPECIAL_LANEMASK_LT] = "%lanemask_lt",
    [SPECIAL_LANEMASK_LE] = "%lanemask_le",
    [SPECIAL_LANEMASK_GT] = "%lanemask_gt",
    [SPECIAL_LANEMASK_GE] = "%lanemask_ge",
    [SPECIAL_DYNAMIC_SMEM_SIZE] = "%dynamic_smem_size",
};

void open_scope(Parser *parser, const Scope *outer) {
  parser->scope = NEW(parser->scratch, Scope);
  parser->scope->outer = outer;
}

void declare(Parser *parser, const char *name, Symbol *symbol) {
  map_put_string(parser->scratch, &parser->scope->symbols, name, symbol);
}

Symbol *look_up(const Scope *scope, const char *name) {
  size_t stem = strlen(name);
  while (stem > 1 && isdigit((unsigned char)name[stem - 1])) stem--;
  for (; scope; scope = scope->outer) {
    Symbol *symbol = map_get_string(&scope->symbols, name);
    if (symbol && !symbol->count) return symbol;
    symbol = name[stem] ? map_get(&scope->symbols, name, stem) : NULL;
    if (symbol && strtoul(name + stem, NULL, 10) < (unsigned long)symbol->count) return symbol;
  }
  return NULL;
}

static const Type *parse_type(Parser *parser) {
  const char *word = next_token(parser);
  const Type *type = word[0] == '.' ? type_named(word + 1) : NULL;
  if (!type) parse_error(parser, "unknown type '%s'", word);
  return type;
}

// [.align N] .type [.ptr [.space] [.align N]] name [N]...
Symbol *parse_variable(Parser *parser, Space space) {
  Symbol *variable = NEW(parser->scratch, Symbol);
  *variable = (Symbol){.kind = SYMBOL_VARIABLE, .space = space};
  if (accept(parser, ".align")) variable->alignment = parse_count(parser);
  variable->type = parse_type(parser);
  uint64_t bytes = (uint64_t)(variable->type->bits + 7) / 8 * variable->type->count;
  if (!variable->alignment) variable->alignment = (uint32_t)bytes;
  if (accept(parser, ".ptr"))
    while (parser->token->text[0] == '.' || at_number(parser)) next_token(parser);
  variable->declaration = parser->token;
  declare(parser, next_token(parser), variable);
  while (accept(parser, "[")) {
    bytes *= at(parser, "]") ? 0 : parse_count(parser);
    if (bytes > MAX_VARIABLE_BYTES) parse_error(parser, "the variable is too large");
    expect(parser, "]");
  }
  variable->bytes = (uint32_t)bytes;
  return variable;
}

// .type name[<N>], ...
void parse_registers(Parser *parser) {
  const Type *type = parse_type(parser);
  do {
    Symbol *registers = NEW(parser->scratch, Symbol);
    *registers = (Symbol){SYMBOL_REGISTER, parser->token, .index = new_slot(parser), .type = type};
    const char *name = next_token(parser);
    if (accept(parser, "<")) {
      registers->count = (int)parse_count(parser);
      parser->kernel->slot_count += registers->count;
      expect(parser, ">");
    }
    *map_slot(parser->scratch, &parser->scope->symbols, name, strlen(name)) = registers;
  } while (accept(parser, ","));
}

uint32_t place_after(Parser *parser, int *top, const Symbol *variable) {
  uint32_t offset = (*top + variable->alignment - 1) / variable->alignment * variable->alignment;
  if (offset + variable->bytes > MAX_VARIABLE_BYTES) parse_error(parser, "too many variables");
  *top = (int)(offset + variable->bytes);
  return offset;
}

// A shared variable is placed when the kernel first uses it, and once however often it is inlined.
uint64_t variable_address(Parser *parser, const Symbol *variable) {
  if (variable->space != SPACE_SHARED) return variable->address;
  if (variable->is_extern) return DYNAMIC_SHARED_BASE;
  Kernel *kernel = parser->kernel;
  Extent **extent = (Extent **)map_slot(parser->scratch, &parser->shared_addresses,
                                        &variable->declaration, sizeof variable->declaration);
  if (!*extent) {
    uint32_t gaps = STATIC_SHARED_BASE + SHARED_GAP * (uint32_t)kernel->shared_variables.count;
    Extent placed = {gaps + place_after(parser, &kernel->shared_bytes, variable), variable->bytes};
    if (kernel->shared_bytes > 48 << 10 || placed.offset + placed.bytes > DYNAMIC_SHARED_BASE)
      parse_error(parser, "'%s' has too much static shared memory", kernel->name);
    ARRAY_PUSH(parser->arena, kernel->shared_variables, placed);
    *extent = arena_copy(parser->scratch, &placed, sizeof placed);
  }
  return (*extent)->offset;
}

int new_slot(Parser *parser) {
  if (parser->kernel->slot_count > MAX_SLOTS) parse_error(parser, "too many registers");
  return parser->kernel->slot_count++;
}

// The slot that holds this key's value. True if it is new.
static bool intern_slot(Parser *parser, uint64_t kind, uint64_t value, int *slot) {
  uint64_t key[] = {kind, value};
  int **known = (int **)map_slot(parser->scratch, &parser->fixed_slots, key, sizeof key);
  bool is_new = !*known;
  if (is_new) *known = arena_copy(parser->scratch, &(int){new_slot(parser)}, sizeof(int));
  *slot = **known;
  return is_new;
}

int literal_slot(Parser *parser, uint64_t bits) {
  int slot;
  if (intern_slot(parser, UINT64_MAX, bits, &slot))
    ARRAY_PUSH(parser->arena, parser->kernel->literals, (Literal){slot, bits});
  return slot;
}

static int special_slot(Parser *parser, const char *name) {
  size_t length = strcspn(name, ".");
  bool has_axis = name[length] && name[length + 1] >= 'x' && name[length + 1] <= 'z';
  int axis = has_axis ? name[length + 1] - 'x' : 0, slot;
  for (int i = 0; i < COUNT_OF(SPECIAL_NAMES); i++) {
    if (strncmp(SPECIAL_NAMES[i], name, length) != 0 || SPECIAL_NAMES[i][length]) continue;
    if (has_axis != (i < SPECIAL_CLUSTER_CTARANK) || name[length + 2 * (size_t)has_axis]) break;
    if (intern_slot(parser, (uint64_t)i, (uint64_t)axis, &slot))
      ARRAY_PUSH(parser->arena, parser->kernel->specials, (SpecialSlot){slot, (Special)i, axis});
    return slot;
  }
  parse_error(parser, "unknown name '%s'", name);
}

int named_slot(Parser *parser, const char *name) {
  if (strcmp(name, "_") == 0) return new_slot(parser);
  if (strcmp(name, "WARP_SZ") == 0) return literal_slot(parser, WARP_SIZE);
  const Symbol *symbol = look_up(parser->scope, name);
  if (!symbol) return special_slot(parser, name);
  if (symbol->kind == SYMBOL_VARIABLE)
    return literal_slot(parser, variable_address(parser, symbol));
  if (symbol->kind != SYMBOL_REGISTER) parse_error(parser, "'%s' is not a value", name);
  const char *number = name + strlen(symbol->declaration->text);
  return symbol->index + (symbol->count ? (int)strtol(number, NULL, 10) : 0);
}
