#include "passes/body/inline.h"

#include <math.h>

#include "ir/records.h"
#include "ir/tensor.h"
#include "passes/body/reductions.h"
#include "passes/body/scatters.h"
#include "passes/body/selections.h"

enum { MOST_VALUES = 4000, HEAVIEST_INDEX = 4000, SHORT_SCAN = 64, MOST_NESTED_AXES = 4 };

static const Index *intern_index(Inliner *inliner, const Index *index) {
  void **slot = map_slot(inliner->builder.scratch, &inliner->indices, index, sizeof *index);
  if (!*slot) *slot = arena_copy(inliner->builder.scratch, index, sizeof *index);
  return *slot;
}

static const Value *inline_interned(Inliner *inliner, const Node *node, const Index *index);

const Value *inline_value(Inliner *inliner, const Node *node, const Index *index) {
  return inline_interned(inliner, node, intern_index(inliner, index));
}

static const Value *inline_element(Inliner *inliner, ValueKind kind, const Node *node,
                                   const Index *index, const Value *seed) {
  const Expr *position = index_position(inliner->builder.algebra, index, node->shape);
  if (position->weight > HEAVIEST_INDEX) return refuse(inliner, REFUSED_COMPLEX_ADDRESS);
  if (domain_request_split(inliner->domain, position)) return NULL;
  return value_add(&inliner->builder, (Value){.kind = kind,
                                              .type = dtype_computed(node->dtype),
                                              .narrow = node->dtype,
                                              .node = node,
                                              .index = position,
                                              .arg_count = seed != NULL,
                                              .args = &seed});
}

// Dividing many elements by one value is cheaper with that value's reciprocal at hand.
static const Value *divide(Inliner *inliner, const Value *const *args) {
  Builder *builder = &inliner->builder;
  const Domain *domain = inliner->domain;
  Variables inner = domain_reduced(domain) ? domain_reduced(domain) : domain_parallel(domain);
  inner &= ~domain_unrolled(domain);
  Variables innermost = inner ? VARIABLE(31 - __builtin_clz(inner)) : 0;
  bool invariant = args[0]->axes & innermost && !(args[1]->axes & innermost);
  if (!invariant || args[0]->type != DTYPE_F32) return value_op(builder, OP_DIV, args, false);
  if (inliner->planner->options->fast_math) {
    const Value *one = value_constant(builder, DTYPE_F32, (Scalar){.real = 1});
    return VALUE_OP_OF(builder, OP_MUL, args[0], VALUE_OP_OF(builder, OP_DIV, one, args[1]));
  }
  const Value *reciprocal = value_call(builder, "reciprocal_for_f32", DTYPE_F32, 1, &args[1]);
  return value_call(builder, "divide_by_f32", DTYPE_F32, 3,
                    (const Value *[]){args[0], args[1], reciprocal});
}

static const Value *inline_elementwise(Inliner *inliner, const Node *node, const Index *index) {
  const Value *args[3];
  for (int i = 0; i < node->arg_count; i++)
    if (!(args[i] = inline_interned(inliner, node->args[i], index))) return NULL;
  if (node->op == OP_COPY) return args[0];
  if (node->op == OP_DIV) return divide(inliner, args);
  if (node->op == OP_BITCAST)
    return value_bitcast(&inliner->builder, args[0], node->args[0]->dtype, node->dtype);
  if (node->op != OP_CAST) return value_op(&inliner->builder, node->op, args, node->as.coarse);
  bool skipped = inliner->planner->options->fast_math && node->as.implicit &&
                 (node->dtype == DTYPE_F16 || node->dtype == DTYPE_BF16);
  return value_cast(&inliner->builder, args[0], skipped ? DTYPE_F32 : node->dtype);
}

// Each piece is evaluated at a guarded index, so that its loads stay in bounds where it is not
// chosen.
static const Value *inline_concat(Inliner *inliner, const Node *node, const Index *index) {
  Builder *builder = &inliner->builder;
  Algebra *algebra = builder->algebra;
  int axis = node->as.axis;
  const Expr *at = index->at[axis], *end = node->shape->sizes[axis];
  const Expr *piece_size = node->args[0]->shape->sizes[axis];
  if (expr_times(algebra, piece_size, node->arg_count) == end &&
      domain_request_unroll(inliner->domain, expr_div(algebra, at, piece_size)))
    return NULL;

  const Value *chosen = NULL;
  for (int i = node->arg_count - 1; i >= 0; i--) {
    const Expr *size = node->args[i]->shape->sizes[axis], *start = expr_sub(algebra, end, size);
    const Expr *before_end = expr_sub(algebra, expr_plus(algebra, end, -1), at);
    const Expr *within = expr_sub(algebra, at, start);
    end = start;
    if (expr_is(size, 0) || expr_always_negative(algebra, within) ||
        expr_always_negative(algebra, before_end))
      continue;
    Index inner = *index;
    inner.flat = NULL;
    inner.at[axis] =
        expr_is(size, 1) ? expr_constant(algebra, 0) : expr_guarded(algebra, within, size);
    const Value *piece = inline_value(inliner, node->args[i], &inner);
    if (!piece) return NULL;
    chosen = chosen
                 ? VALUE_OP_OF(builder, OP_SELECT, value_test(builder, before_end), piece, chosen)
                 : piece;
  }
  return chosen ? chosen : value_constant(builder, node->dtype, (Scalar){0});
}

static const Value *inline_gather(Inliner *inliner, const Node *node, const Index *index) {
  Builder *builder = &inliner->builder;
  Algebra *algebra = builder->algebra;
  const Expr *size = node->args[0]->shape->sizes[node->as.gather.axis];
  const Value *wanted = inline_interned(inliner, node->args[1], index);
  if (!wanted) return NULL;
  if (!expr_is_constant(size) || size->constant > INT32_MAX)
    wanted = value_cast(builder, wanted, DTYPE_I64);
  const Value *zero = value_constant(builder, wanted->type, (Scalar){0});
  const Value *valid =
      VALUE_OP_OF(builder, OP_AND, VALUE_OP_OF(builder, OP_LE, zero, wanted),
                  VALUE_OP_OF(builder, OP_LT, wanted, value_index(builder, wanted->type, size)));
  if (!node->as.gather.has_fill) {
    const Value *check =
        value_add(builder, (Value){.kind = VALUE_CHECK,
                                   .node = node,
                                   .arg_count = 1,
                                   .args = &valid,
                                   .index = index_position(algebra, index, node->shape)});
    ARRAY_PUSH(builder->arena, builder->body->effects, check);
  }
  const Value *fill = value_constant(builder, node->dtype,
                                     node->as.gather.has_fill ? node->as.gather.fill : (Scalar){0});
  if (expr_is(size, 0)) return fill;

  // A bad index reads element 0 instead. The guard covers that where the table may be empty.
  const Value *safe = VALUE_OP_OF(builder, OP_SELECT, valid, wanted, zero);
  Index inner = *index;
  inner.flat = NULL;
  inner.at[node->as.gather.axis] =
      expr_add(algebra, expr_value_atom(algebra, safe->id, safe->axes, size),
               expr_guarded(algebra, expr_constant(algebra, 0), size));
  const Value *element = inline_value(inliner, node->args[0], &inner);
  return element ? VALUE_OP_OF(builder, OP_SELECT, valid, element, fill) : NULL;
}

// The domain's axes that can serve as a reduction's elements: as many points, and not otherwise in
// use. There may be none.
static Variables find_axes(Inliner *inliner, Variables used, const Expr *count) {
  const Domain *domain = inliner->domain;
  Body *body = inliner->builder.body;
  Variables reduced = domain_reduced(domain), unrolled = domain_unrolled(domain);
  if (used & axes_set(body->nested)) return 0;
  for (Variables suffix = reduced; suffix; suffix &= suffix - 1) {
    Variables over = domain_extent(domain, suffix) == count ? suffix : suffix & ~unrolled;
    if (!over || over & used || domain_extent(domain, over) != count) continue;
    Variables looped = over & ~unrolled;
    if (looped == (reduced & ~unrolled)) return over;
    if (!looped || (body->block && body->block != looped)) continue;
    body->block = looped;
    return over;
  }
  Variables across = domain_parallel(domain);
  return inliner->may_cross && !(across & used) && domain_extent(domain, across) == count ? across
                                                                                          : 0;
}

int add_nested_axis(Inliner *inliner, const Expr *count) {
  Body *body = inliner->builder.body;
  int slot = inliner->domain->count + body->nested.count;
  if (slot == MAX_AXES || body->nested.count == MOST_NESTED_AXES) return -1;
  body->extents[slot] = count;
  body->nested.slots[body->nested.count++] = (signed char)slot;
  return slot;
}

// An axis of the reduction's own, or -1. Sharing one lets two reductions share their loads.
static int nested_axis(Inliner *inliner, Variables used, const Expr *count) {
  Body *body = inliner->builder.body;
  for (int i = 0; i < body->nested.count; i++) {
    int slot = (int)body->nested.slots[i];
    if (body->extents[slot] == count && !((used | body->ragged | body->ranks) & VARIABLE(slot)))
      return slot;
  }
  return add_nested_axis(inliner, count);
}

static int longest_written_out(const Inliner *inliner) {
  return inliner->domain->of_records ? LONGEST_RECORD : SHORT_REDUCTION;
}

static Index term_index(Algebra *algebra, const Node *node, const Index *result,
                        const Shape *reduced, const Expr *position) {
  Index among = index_from_position(algebra, position, reduced), index = *result;
  index.flat = NULL;
  for (int axis = 0; axis < node->shape->rank; axis++)
    if (node->as.axes >> axis & 1) index.at[axis] = among.at[axis];
  return index;
}

static const Value *inline_reduction(Inliner *inliner, const Node *node, const Index *index) {
  Builder *builder = &inliner->builder;
  Algebra *algebra = builder->algebra;
  Domain *domain = inliner->domain;
  const Node *source = node->args[0];
  Shape reduced = *source->shape;
  for (int axis = 0; axis < reduced.rank; axis++) {
    if (domain_request_split(domain, index->at[axis])) return NULL;
    if (!(node->as.axes >> axis & 1)) reduced.sizes[axis] = expr_constant(algebra, 1);
  }
  Reduction reduction = {.op = node->op,
                         .count = shape_elements(algebra, &reduced),
                         .owns_products = source->op == OP_MUL &&
                                          inliner->planner->uses[source->id] == 1 &&
                                          !inliner->planner->stored[source->id]};
  bool ranks = node->op == OP_ARGMAX || node->op == OP_ARGMIN,
       fixed = expr_is_constant(reduction.count);
  Variables used = index_variables(index), over = find_axes(inliner, used, reduction.count);
  bool is_short = fixed && reduction.count->constant > 0 &&
                  reduction.count->constant <= (ranks ? 1 : longest_written_out(inliner));
  if (ranks && over & domain_parallel(domain)) return refuse(inliner, REFUSED_ARG_DOWN_COLUMNS);
  // Once for a row, its threads or lanes can share out the results of a selection.
  bool by_rank = domain_ranks(domain) && reduction.count == domain->selected &&
                 !(used & ~domain_parallel(domain));
  int nested = over       ? -1
               : by_rank  ? domain->count
               : is_short ? -1
                          : nested_axis(inliner, used, reduction.count);
  if (!over && !is_short && nested < 0) return refuse(inliner, REFUSED_DIFFERENT_AXES);

  bool looped = over || nested >= 0;
  Index all = !looped ? *index
                      : term_index(algebra, node, index, &reduced,
                                   over ? domain_position(domain, over)
                                        : expr_variable(algebra, nested, reduction.count));
  int copies = looped ? domain_copies(domain, over) : (int)reduction.count->constant;
  for (int copy = 0; copy < copies; copy++) {
    Index at = looped ? domain_copy(domain, over, copy, &all)
                      : term_index(algebra, node, index, &reduced, expr_constant(algebra, copy));
    const Value *term = inline_value(inliner, source, &at);
    if (!term) return NULL;
    if (term->needs_grid_reduction) return refuse(inliner, REFUSED_COLUMNS_END_LAST);
    ARRAY_PUSH(builder->arena, reduction.terms, term);
    if (ranks)
      ARRAY_PUSH(builder->arena, reduction.positions,
                 value_index(builder,
                             fixed && reduction.count->constant < INT32_MAX ? DTYPE_I32 : DTYPE_I64,
                             at.at[__builtin_ctz(node->as.axes)]));
  }
  Variables unrolled = domain_unrolled(domain);
  reduction.over = nested >= 0 ? VARIABLE(nested) : over & ~unrolled;
  if (!reduction.over && !ranks) return value_written_out(builder, &reduction);
  reduction.axes = over ? (VARIABLE(domain->count) - 1) & ~over & ~unrolled
                        : reduction.terms.items[0]->axes & ~reduction.over;
  Variables needed = 0;
  ARRAY_EACH (term, reduction.terms) needed |= (*term)->axes;
  reduction.axes &= needed | ~builder->body->weighted;
  return value_cast(builder, value_reduce(builder, &reduction), node->dtype);
}

// A recurrence's first factor has nothing to scale, so not even a NaN there may show.
static const Value *after_first(Inliner *inliner, const Node *scan, const Expr *at,
                                const Value *factor) {
  Builder *builder = &inliner->builder;
  Algebra *algebra = builder->algebra;
  const Expr *last = expr_plus(algebra, scan->shape->sizes[scan->as.scan.axis], -1);
  const Expr *earlier = scan->as.scan.backwards ? expr_sub(algebra, last, at) : at;
  const Value *follows = value_test(builder, expr_plus(algebra, earlier, -1));
  return VALUE_OP_OF(builder, OP_SELECT, follows, factor,
                     value_constant(builder, factor->type, (Scalar){0}));
}

// One element of each row, as the greatest of a row in which all the others are lowest.
static const Value *pick_from_scan(Inliner *inliner, const Node *node, const Index *index) {
  Builder *builder = &inliner->builder;
  Algebra *algebra = builder->algebra;
  Variables reduced = domain_reduced(inliner->domain);
  Index each = *index;
  each.flat = NULL;
  const Expr *wanted = each.at[node->as.scan.axis];
  const Expr *at = each.at[node->as.scan.axis] = domain_position(inliner->domain, reduced);
  const Value *term = inline_value(inliner, node, &each);
  if (!term) return NULL;
  const Value *lowest = value_constant(
      builder, term->type, scalar_cast((Scalar){.real = -INFINITY}, DTYPE_F64, term->type));
  term = VALUE_OP_OF(builder, OP_SELECT, value_test(builder, expr_sub(algebra, wanted, at)), term,
                     lowest);
  term = VALUE_OP_OF(builder, OP_SELECT, value_test(builder, expr_sub(algebra, at, wanted)), term,
                     lowest);
  return value_reduce(builder, &(Reduction){OP_MAX, reduced, axes_set(builder->body->parallel),
                                            .terms = {&term, 1, 1}});
}

// Along an unrolled axis, each element of a scan is one step from the last.
static const Value *extend_prefix(Inliner *inliner, const Node *node, const Index *index,
                                  Op reduction) {
  Builder *builder = &inliner->builder;
  int axis = node->as.scan.axis;
  const Value *term = inline_value(inliner, node->args[0], index);
  if (!term) return NULL;
  Index before = *index;
  before.flat = NULL;
  before.at[axis] = expr_plus(builder->algebra, index->at[axis], node->as.scan.backwards ? 1 : -1);
  if (expr_is(before.at[axis], -1) || before.at[axis] == node->shape->sizes[axis])
    return value_written_out(builder, &(Reduction){reduction, .terms = {&term, 1, 1}});
  const Value *earlier = inline_value(inliner, node, &before);
  return earlier ? VALUE_OP_OF(builder, reduction_step(reduction), earlier, term) : NULL;
}

// Where a short scan's rows are not the body's, each element reduces its own terms.
static const Value *reduce_prefix(Inliner *inliner, const Node *node, const Index *index) {
  static const struct {
    Op scan, reduction;
    double identity;
  } kinds[] = {{OP_CUMSUM, OP_SUM, 0},
               {OP_CUMPROD, OP_PROD, 1},
               {OP_CUMMAX, OP_MAX, -INFINITY},
               {OP_CUMMIN, OP_MIN, INFINITY}};
  Builder *builder = &inliner->builder;
  int axis = node->as.scan.axis, kind = 0;
  while (kind < COUNT_OF(kinds) && kinds[kind].scan != node->op) kind++;
  const Expr *count = node->shape->sizes[axis];
  bool suits = kind < COUNT_OF(kinds) && expr_is_constant(count) && count->constant <= SHORT_SCAN;
  if (suits && expr_is_constant(index->at[axis]) && count->constant <= longest_written_out(inliner))
    return extend_prefix(inliner, node, index, kinds[kind].reduction);
  int slot = suits ? nested_axis(inliner, index_variables(index), count) : -1;
  if (slot < 0) return refuse(inliner, REFUSED_SCAN_OUT_OF_ORDER);
  Index each = *index;
  each.flat = NULL;
  each.at[axis] = expr_variable(builder->algebra, slot, count);
  const Value *term = inline_value(inliner, node->args[0], &each);
  if (!term) return NULL;
  if (term->needs_grid_reduction) return refuse(inliner, REFUSED_COLUMNS_END_LAST);
  const Expr *ahead = expr_sub(builder->algebra, index->at[axis], each.at[axis]);
  if (node->as.scan.backwards) ahead = expr_times(builder->algebra, ahead, -1);
  Scalar identity = scalar_cast((Scalar){.real = kinds[kind].identity}, DTYPE_F64, term->type);
  term = VALUE_OP_OF(builder, OP_SELECT, value_test(builder, ahead), term,
                     value_constant(builder, term->type, identity));
  Reduction prefix = {kinds[kind].reduction, VARIABLE(slot), term->axes & ~VARIABLE(slot),
                      .count = count, .terms = {&term, 1, 1}};
  return value_cast(builder, value_reduce(builder, &prefix), node->dtype);
}

// Each element needs all those before it, so the body's rows must be the scan's own.
static const Value *inline_scan(Inliner *inliner, const Node *node, const Index *index) {
  const Domain *domain = inliner->domain;
  Body *body = inliner->builder.body;
  int axis = node->as.scan.axis;
  Variables reduced = domain_reduced(domain);
  Index row = *index;
  row.at[axis] = NULL;
  unsigned direction = node->as.scan.backwards ? SCANS_BACKWARDS : SCANS_FORWARDS;
  for (int other = 0; other < node->shape->rank; other++)
    if (domain_request_split(inliner->domain, index->at[other])) return NULL;
  if (reduced & domain_unrolled(domain) ||
      node->shape->sizes[axis] != domain_extent(domain, reduced) ||
      index_variables(&row) & ~domain_parallel(domain) || (body->scans && body->scans != direction))
    return reduce_prefix(inliner, node, index);
  if (index->at[axis] != domain_position(domain, reduced))
    return index->at[axis]->variables & ~domain_parallel(domain)
               ? refuse(inliner, REFUSED_SCAN_OUT_OF_ORDER)
               : pick_from_scan(inliner, node, index);
  body->scans = direction;
  const Value *terms[2];
  for (int i = 0; i < node->arg_count; i++) {
    if (!(terms[i] = inline_interned(inliner, node->args[i], index))) return NULL;
    if (terms[i]->needs_grid_reduction) return refuse(inliner, REFUSED_COLUMNS_END_LAST);
  }
  if (node->op == OP_LINEAR_SCAN) terms[0] = after_first(inliner, node, index->at[axis], terms[0]);
  return value_scan(&inliner->builder, node->op, axes_set(body->parallel) | reduced,
                    (Values){terms, node->arg_count, 2});
}

// Like inline_value, these two may fail, and then the key is empty.
static Key inline_short_selection(Inliner *inliner, const Node *node, Index row, const Expr *rank) {
  Builder *builder = &inliner->builder;
  int axis = __builtin_ctz(node->as.axes), count = (int)node->args[0]->shape->sizes[axis]->constant;
  if (domain_request_unroll(inliner->domain, rank)) return (Key){0};
  Key keys[LONGEST_WRITTEN_OUT];
  for (int i = 0; i < count; i++) {
    row.at[axis] = expr_constant(builder->algebra, i);
    const Value *term = inline_value(inliner, node->args[0], &row);
    if (!term) return (Key){0};
    keys[i] = key_of(builder, term, row.at[axis]);
  }
  return key_among(builder, keys, count, (int)node->shape->sizes[axis]->constant, rank);
}

// A row is selected from once, and its results can then be read in any order.
static Key inline_row_selection(Inliner *inliner, const Node *node, Index row, const Expr *rank) {
  Builder *builder = &inliner->builder;
  const Domain *domain = inliner->domain;
  int axis = __builtin_ctz(node->as.axes);
  Variables reduced = domain_reduced(domain);
  if (node->args[0]->shape->sizes[axis] != domain_extent(domain, reduced) ||
      reduced & domain_unrolled(domain) || index_variables(&row) & ~domain_parallel(domain)) {
    refuse(inliner, REFUSED_SELECTION_OF_OTHER_ROWS);
    return (Key){0};
  }
  row.at[axis] = domain_position(domain, reduced);
  const Value *term = inline_value(inliner, node->args[0], &row);
  if (!term) return (Key){0};
  return key_selected(builder, key_of(builder, term, row.at[axis]), node->shape->sizes[axis], rank);
}

static const Value *inline_selection(Inliner *inliner, const Node *node, const Index *index) {
  Builder *builder = &inliner->builder;
  int axis = __builtin_ctz(node->as.axes);
  for (int other = 0; other < node->shape->rank; other++)
    if (domain_request_split(inliner->domain, index->at[other])) return NULL;
  Index row = *index;
  row.flat = row.at[axis] = NULL;
  Key key = selection_is_written_out(node, builder->target)
                ? inline_short_selection(inliner, node, row, index->at[axis])
                : inline_row_selection(inliner, node, row, index->at[axis]);
  if (!key.order) return NULL;
  return node->op == OP_TOPK ? key_term(builder, key, node->dtype) : key_position(builder, key);
}

static const Value *make_value(Inliner *inliner, const Node *node, const Index *index) {
  Builder *builder = &inliner->builder;
  if (planner_loads(inliner->planner, node))
    return inline_element(inliner, VALUE_LOAD, node, index, NULL);
  switch (node->op) {
  case OP_CONSTANT: return value_constant(builder, node->dtype, node->as.constant);
  case OP_SIZE: return value_index(builder, DTYPE_I64, node->as.size);
  case OP_IOTA:
    return domain_request_split(inliner->domain, index->at[0])
               ? NULL
               : value_index(builder, DTYPE_I64, index->at[0]);
  case OP_RANDOM: {
    const Value *seed = inline_value(inliner, node->args[0], &(Index){0});
    return seed ? inline_element(inliner, VALUE_RANDOM, node, index, seed) : NULL;
  }
  case OP_CONCAT: return inline_concat(inliner, node, index);
  case OP_TOPK:
  case OP_ARGTOPK: return inline_selection(inliner, node, index);
  case OP_GATHER: return inline_gather(inliner, node, index);
  case OP_SEGMENT_SUM: return inline_segment_sum(inliner, node, index);
  case OP_COUNTDOWN:
  case OP_UPDATE: return refuse(inliner, REFUSED_SCATTER_APART);
  default: break;
  }
  if (op_is(node->op, CLASS_REDUCTION)) return inline_reduction(inliner, node, index);
  if (op_is(node->op, CLASS_SCAN)) return inline_scan(inliner, node, index);
  if (op_is(node->op, CLASS_ELEMENTWISE)) return inline_elementwise(inliner, node, index);
  INVARIANT(op_is(node->op, CLASS_VIEW));
  const Node *base = behind_views(node);
  if (!base->shape->rank) return inline_value(inliner, base, &(Index){0});
  Index behind = index_behind_view(builder->algebra, node, index);
  return inline_value(inliner, node->args[0], &behind);
}

static const Value *inline_interned(Inliner *inliner, const Node *node, const Index *index) {
  const void *key[] = {node, index};
  const Value *value = map_get(&inliner->inlined, key, sizeof key);
  if (value) return value;
  if (inliner->builder.body->values.count > MOST_VALUES) return refuse(inliner, REFUSED_TOO_LARGE);
  const Operator *user = inliner->builder.origin;
  inliner->builder.origin = node->origin;
  value = make_value(inliner, node, index);
  inliner->builder.origin = user;
  if (!value) return NULL;
  if (!value->name) ((Value *)value)->name = node->name;
  *map_slot(inliner->builder.scratch, &inliner->inlined, key, sizeof key) = (void *)value;
  return value;
}
