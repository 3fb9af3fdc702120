// What follows a dot. The prelude defines `torch.f`, `F.f`, `np.f`, `math.f` or `Tensor.f` only
// where that library's `f` differs from ours, so every other function is found under any prefix,
// and as a method, with no more code.
#include <stdio.h>

#include "frontend/elaborator.h"

enum { LONGEST_MEMBER = 64 };

const char *module_named(const char *spelling) {
  static const char *const modules[][2] = {
      {"torch", "torch"},
      {"F", "F"},
      {"nn", "F"},
      {"torch.nn", "F"},
      {"nn.functional", "F"},
      {"torch.nn.functional", "F"},
      {"np", "np"},
      {"numpy", "np"},
      {"jnp", "np"},
      {"jax.numpy", "np"},
      {"torch.linalg", "linalg"},
      {"np.linalg", "linalg"},
      {"jnp.linalg", "linalg"},
      {"math", "math"},
  };
  for (int i = 0; i < COUNT_OF(modules); i++)
    if (strcmp(spelling, modules[i][0]) == 0) return modules[i][1];
  return NULL;
}

const Function *find_qualified(const Elaborator *e, const char *owner, const Symbol *member) {
  char name[LONGEST_MEMBER];
  if (snprintf(name, sizeof name, "%s.%s", owner, member->text) >= (int)sizeof name) return NULL;
  const Symbol *symbol = map_get_string(&e->symbols.by_text, name);
  return symbol ? symbol->library_function : NULL;
}

static Value give_dtype(Elaborator *e, Call call) {
  (void)e;
  return dtype_value(call.dtype);
}

// torch.float32, which like math.pi is a function of nothing.
static const Function *dtype_constant(const Elaborator *e, DType dtype) {
  Function constant = {
      .name = dtype_name(dtype), .is_library = true, .primitive = give_dtype, .dtype = dtype};
  return arena_copy(e->arena, &constant, sizeof constant);
}

const Function *find_variant(const Elaborator *e, const Ast *site) {
  const char *module = site->call.module;
  const Symbol *symbol = site->call.symbol;
  DType dtype;
  if (site->kind == AST_ATTRIBUTE && module && dtype_parse(symbol->text, &dtype))
    return dtype_constant(e, dtype);
  if (site->kind == AST_ATTRIBUTE)
    return find_qualified(e, module ? "constant" : "attribute", symbol);
  const Function *function = find_qualified(e, module ? module : "Tensor", symbol);
  if (function) return function;
  // PyTorch has most of its functions in two or three places.
  if (!module || strcmp(module, "F") == 0) return find_qualified(e, "torch", symbol);
  return strcmp(module, "torch") == 0 ? find_qualified(e, "F", symbol) : NULL;
}

bool is_subscripted_method(const Ast *site) {
  const Ast *subscript = site->next, *list = subscript ? subscript->next : NULL;
  return site->kind == AST_METHOD && list && subscript->kind == AST_LITERAL &&
         is_integer_number(subscript->literal) && list->kind == AST_LIST && list->count == 1 &&
         list->next && list->next->kind == AST_SIGN &&
         strcmp(list->next->call.symbol->text, "_index") == 0;
}
