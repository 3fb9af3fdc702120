// A program grows one statement at a time. The front end is the type checker: a statement that it
// refuses, or whose tensors are too large, is taken back.
#include <string.h>

#include "tests/random/awkward.h"
#include "tests/random/chance.h"
#include "tests/random/listing.h"
#include "tests/random/recipes.h"

typedef struct {
  const char *name;
  Tensor type;
  const char *sizes[MAX_RANK]; // As a program spells them.
  bool is_input, used;
} Named;

typedef struct {
  Arena *arena;
  Chance chance;
  Listing listing;
  ARRAY(Named) values;
  Tensor first;     // The first input's type. Its sizes are the dims A, B, ...
  unsigned dynamic; // A bit for each dim.
  int favourite;    // The axis that most statements work on, counted from the end.
  // The statement being written:
  int operand, axis, block;
  const char *partners[2];
} Generator;

static const char *spell_size(Generator *g, const Expr *size) {
  for (int i = 0; expr_is_constant(size) && i < g->first.rank; i++)
    if (size->constant == g->first.sizes[i] && size->constant != 1 && !(g->dynamic >> i & 1))
      return arena_format(g->arena, "%c", 'A' + i);
  const char *bracketed = shape_string(g->arena, &(Shape){1, {size}});
  return arena_string(g->arena, bracketed + 1, strlen(bracketed) - 2);
}

static const char *list_of(Generator *g, const char *const *items, int count) {
  Text text = {.arena = g->arena};
  for (int i = 0; i < count; i++) text_format(&text, "%s%s", i ? ", " : "", items[i]);
  return arena_format(g->arena, "[%s]", text_string(&text));
}

// A matmul counts as its products, which are what the bounds cost.
static bool is_affordable(const Generator *g, const Graph *graph, const int64_t *dims) {
  double most = awkward_allowance((double)tensor_elements(&g->first));
  ARRAY_EACH (node, graph->nodes)
    if (shape_count((*node)->shape, dims) > most ||
        ((*node)->op == OP_MATMUL && node_flops(*node, dims) > 8e6))
      return false;
  return true;
}

static bool add_value(Generator *g, const char *name, const char *line) {
  ARRAY_PUSH(g->arena, g->listing, line);
  const Graph *graph;
  const Node *node = listing_value(g->arena, g->listing, name, &graph);
  const int64_t *dims = node ? graph_tuned_dims(g->arena, graph) : NULL;
  if (!node || !is_affordable(g, graph, dims) ||
      !graph_accepts(graph, dims, &(Diagnostics){.arena = g->arena})) {
    g->listing.count--;
    return false;
  }
  Named value = {name, tensor_like(node, dims), .is_input = name[0] == 'x'};
  for (int i = 0; i < value.type.rank; i++) value.sizes[i] = spell_size(g, node->shape->sizes[i]);
  ARRAY_PUSH(g->arena, g->values, value);
  return true;
}

static const char *add_input(Generator *g, DType dtype, const char *const *sizes, int rank,
                             const char *limit) {
  const char *name = arena_format(g->arena, "x%d", g->values.count);
  const char *draw = limit ? arena_format(g->arena, " ~ uniform(0, %s)", limit)
                     : dtype == DTYPE_F32 && one_in(&g->chance, 16) ? " ~ normal(100, 2)"
                                                                    : "";
  const char *line = arena_format(g->arena, "input %s: %s%s%s", name, dtype_name(dtype),
                                  rank ? list_of(g, sizes, rank) : "", draw);
  if (!add_value(g, name, line)) return "missing";
  ARRAY_LAST(g->values).used = true;
  return name;
}

static DType random_dtype(Generator *g) {
  static const DType usual[] = {DTYPE_F32, DTYPE_F32, DTYPE_F32, DTYPE_BF16, DTYPE_F16};
  return one_in(&g->chance, 2) ? (DType)below(&g->chance, DTYPE_COUNT) : PICK(&g->chance, usual);
}

static bool is_storage_only(DType dtype) {
  return dtype_is_float(dtype) && dtype_bytes(dtype) == 1;
}

static DType float_for(DType dtype) {
  return dtype_is_float(dtype) && !is_storage_only(dtype) ? dtype : DTYPE_F32;
}

static const char *as(Generator *g, const Named *value, bool suits, const char *dtype) {
  return suits ? value->name : arena_format(g->arena, "%s(%s)", dtype, value->name);
}

static bool broadcasts_with(const Named *a, const Named *b) {
  for (int i = a->type.rank - 1, j = b->type.rank - 1; i >= 0 && j >= 0; i--, j--)
    if (strcmp(a->sizes[i], b->sizes[j]) != 0 && strcmp(a->sizes[i], "1") != 0 &&
        strcmp(b->sizes[j], "1") != 0)
      return false;
  return true;
}

static const char *partner_for(Generator *g, Named x) {
  for (int tries = one_in(&g->chance, 3) ? 0 : 4; tries > 0; tries--) {
    Named *other = &g->values.items[below(&g->chance, g->values.count)];
    if (other->name == x.name || !broadcasts_with(&x, other)) continue;
    other->used = true;
    return as(g, other, !is_storage_only(other->type.dtype), "f32");
  }
  int dropped = 0;
  if (one_in(&g->chance, 2)) {
    dropped = below(&g->chance, x.type.rank + 1);
    for (int i = 0; i < x.type.rank; i++)
      if (one_in(&g->chance, 4)) x.sizes[i] = "1";
  }
  DType dtype = one_in(&g->chance, 4) ? random_dtype(g) : x.type.dtype;
  return add_input(g, is_storage_only(dtype) ? DTYPE_F32 : dtype, x.sizes + dropped,
                   x.type.rank - dropped, NULL);
}

static const char *number(Generator *g, int64_t value) {
  return arena_format(g->arena, "%lld", (long long)value);
}

static const char *axes_for(Generator *g, int rank, bool shuffled) {
  const char *axes[MAX_RANK] = {0};
  int count = 0;
  for (int axis = 0; axis < rank; axis++) {
    if (!shuffled && axis != g->axis && !one_in(&g->chance, 3)) continue;
    int place = shuffled ? below(&g->chance, count + 1) : count;
    axes[count++] = axes[place];
    axes[place] = number(g, axis);
  }
  return list_of(g, axes, count);
}

static const char *blocked_shape(Generator *g, const Named *x) {
  const char *sizes[MAX_RANK + 1] = {0};
  int count = 0;
  for (int axis = 0; axis < x->type.rank; axis++) {
    if (axis == g->axis)
      sizes[count++] = arena_format(g->arena, "(%s) // %d", x->sizes[axis], g->block);
    sizes[count++] = axis == g->axis ? number(g, g->block) : x->sizes[axis];
  }
  return list_of(g, sizes, count);
}

static const char *fill_with_input(Generator *g, char hole, Named x) {
  static const char *const few[] = {"1", "2", "3", "5", "8", "17", "33"};
  int rank = x.type.rank;
  DType real = float_for(x.type.dtype), index = one_in(&g->chance, 2) ? DTYPE_I32 : DTYPE_I64;
  if (hole == 'R') return one_in(&g->chance, 3) ? "7" : add_input(g, DTYPE_I64, NULL, 0, NULL);
  if (rank < (hole == 'g' || hole == 'u' ? 2 : 1)) return "missing";
  const char *last = x.sizes[rank - 1], *length = x.sizes[g->axis];
  const char *some = PICK(&g->chance, few), *more = PICK(&g->chance, few);
  switch (hole) {
  case 'w': return add_input(g, real, &last, 1, NULL);
  case 'g': return add_input(g, real, &x.sizes[1], 1, NULL);
  case 't': return add_input(g, index, x.sizes, rank - 1, last);
  case 'u':
    x.sizes[rank - 1] = x.sizes[rank - 2];
    x.sizes[rank - 2] = last;
    return add_input(g, one_in(&g->chance, 2) ? real : random_dtype(g), x.sizes, rank, NULL);
  case 'I':
    if (one_in(&g->chance, 2)) return add_input(g, index, x.sizes, 1, x.sizes[0]);
    return add_input(g, index, (const char *[]){some, "2"}, below(&g->chance, 3), x.sizes[0]);
  case 'K': return add_input(g, index, (const char *[]){some, "2"}, below(&g->chance, 3), length);
  case 'J':
    if (one_in(&g->chance, 2)) x.sizes[g->axis] = some;
    return add_input(g, index, x.sizes, rank, length);
  default:
    if (one_in(&g->chance, 2)) return add_input(g, real, (const char *[]){last, more}, 2, NULL);
    return arena_format(g->arena, "transpose(%s)",
                        add_input(g, real, (const char *[]){more, last}, 2, NULL));
  }
}

static const char *fill(Generator *g, char hole) {
  static const char *const numbers[] = {"0",   "1",    "2",    "-1",   "3",  "7",    "0.5",
                                        "0.1", "-2.5", "-0.0", "0x0F", "pi", "true", "quarter"};
  Named x = g->values.items[g->operand];
  DType dtype = x.type.dtype;
  switch (hole) {
  // A recipe that only moves an 8-bit float may have it as it is.
  case 'x': return as(g, &x, !is_storage_only(dtype) || one_in(&g->chance, 2), "f32");
  case 'f': return as(g, &x, float_for(dtype) == dtype, "f32");
  case 'i': return as(g, &x, dtype_is_integer(dtype), "i32");
  case 'b': return as(g, &x, dtype == DTYPE_BOOL, "bool");
  case 'y':
  case 'z': {
    const char **partner = &g->partners[hole - 'y'];
    return *partner ? *partner : (*partner = partner_for(g, x));
  }
  case 'a': return number(g, g->axis);
  case 'A': return axes_for(g, x.type.rank, false);
  case 'P': return axes_for(g, x.type.rank, true);
  case 'n': return arena_format(g->arena, "size(%s, %d)", x.name, g->axis);
  case 'S': return list_of(g, x.sizes, x.type.rank);
  case 'B': return blocked_shape(g, &x);
  case 'k': return number(g, g->block);
  case ':': return arena_string(g->arena, ":, :, :, :, :, :, :, ", 3 * (size_t)g->axis);
  case 'o': return "|";
  case 'c': return PICK(&g->chance, numbers);
  case 'T': return dtype_name((DType)below(&g->chance, DTYPE_COUNT));
  default: return fill_with_input(g, hole, x);
  }
}

static void expand(Generator *g, const char *recipe, const char *end, Text *out) {
  for (const char *at = recipe; at < end; at++) {
    if (*at == '$') {
      text_put(out, fill(g, *++at));
    } else if (*at == '{') {
      const char *close = strchr(at, '}'), *chosen = at + 1;
      int seen = 1;
      for (; at < close; at++)
        if (*at == '|' && one_in(&g->chance, ++seen)) chosen = at + 1;
      expand(g, chosen, chosen + strcspn(chosen, "|}"), out);
    } else {
      text_append(out, at, 1);
    }
  }
}

static const char *random_recipe(Generator *g) {
  const char *chosen = NULL;
  for (int i = 0, total = 0; i < COUNT_OF(recipes); i++)
    if (below(&g->chance, total += recipes[i].weight) < recipes[i].weight) chosen = recipes[i].text;
  return chosen;
}

// Chains matter most, so the newest value is likeliest, unless it has been reduced to very little.
static void choose_operand(Generator *g) {
  static const int blocks[] = {2, 2, 3, 4, 5, 8, 16, 32, 32, 64, 128, 256};
  g->operand = g->values.count - 1;
  for (int tries = 0; tries < 3; tries++) {
    int64_t elements = tensor_elements(&g->values.items[g->operand].type);
    if (8 * elements >= tensor_elements(&g->first) && (tries || !one_in(&g->chance, 3))) break;
    g->operand = below(&g->chance, g->values.count);
  }
  const Tensor *type = &g->values.items[g->operand].type;
  g->axis = type->rank - 1 - g->favourite;
  if (g->axis < 0 || one_in(&g->chance, 4)) g->axis = below(&g->chance, type->rank);
  g->block = 1;
  for (int tries = 0; tries < 6 && g->block == 1; tries++) {
    int block = PICK(&g->chance, blocks);
    if (type->sizes[g->axis] % block == 0) g->block = block;
  }
  g->partners[0] = g->partners[1] = NULL;
}

static bool add_statement(Generator *g) {
  int lines = g->listing.count, values = g->values.count;
  choose_operand(g);
  const char *recipe = random_recipe(g);
  Text text = {.arena = g->arena};
  expand(g, recipe, recipe + strlen(recipe), &text);
  const char *name = arena_format(g->arena, "v%d", g->values.count);
  if (add_value(g, name, arena_format(g->arena, "%s = %s", name, text_string(&text)))) {
    g->values.items[g->operand].used = true;
    return true;
  }
  g->listing.count = lines;
  g->values.count = values;
  return false;
}

// An output that takes an input's name, dtype and shape is written over that input.
static Named *input_to_overwrite(Generator *g, const Named *value) {
  const char *shape = list_of(g, value->sizes, value->type.rank);
  ARRAY_EACH (input, g->values)
    if (input->is_input && input->type.dtype == value->type.dtype &&
        strcmp(list_of(g, input->sizes, input->type.rank), shape) == 0)
      return input;
  return NULL;
}

static void add_outputs(Generator *g) {
  ARRAY_EACH (value, g->values) {
    if (value->name[0] != 'v' || (value->used && !one_in(&g->chance, 4))) continue;
    Named *input = one_in(&g->chance, 2) ? input_to_overwrite(g, value) : NULL;
    if (input) input->is_input = false;
    ARRAY_PUSH(g->arena, g->listing,
               input ? arena_format(g->arena, "output %s = %s", input->name, value->name)
                     : arena_format(g->arena, "output %s", value->name));
  }
}

Listing listing_generate(Arena *arena, uint64_t seed) {
  Generator g = {arena, chance_for(seed, "program"), .dynamic = 0};
  g.first = awkward_shape(&g.chance);
  g.favourite = one_in(&g.chance, 3) ? below(&g.chance, g.first.rank) : 0;
  bool has_dynamic = one_in(&g.chance, 4);
  const char *dims[MAX_RANK] = {0};
  for (int i = 0; i < g.first.rank; i++) {
    bool dynamic = has_dynamic && one_in(&g.chance, 2) && awkward_may_be_dynamic(&g.first, i);
    g.dynamic |= (unsigned)dynamic << i;
    dims[i] = arena_format(arena, "%c", 'A' + i);
    ARRAY_PUSH(arena, g.listing,
               arena_format(arena, "%sdim %s = %s", dynamic ? "dynamic " : "", dims[i],
                            number(&g, g.first.sizes[i])));
  }
  for (int i = 0; i < COUNT_OF(definitions); i++) ARRAY_PUSH(arena, g.listing, definitions[i]);
  add_input(&g, random_dtype(&g), dims, g.first.rank, NULL);
  for (int left = 4 + below(&g.chance, 7); left > 0;) left -= add_statement(&g);
  add_outputs(&g);
  return g.listing;
}
