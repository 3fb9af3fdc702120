// A call matches arguments to parameters and expands the function in a new frame. If it goes from
// the user's program into the library it is an operator, and this is where an operator begins, is
// merged with an equal one, and has its result rounded.
#include "frontend/elaborator.h"

enum {
  SWEEP_INTERVAL = 256,
  MOST_DRY_RUN_RESULTS = 1 << 14,
  USUAL_KEY_BYTES = 128,
  KEY_BYTES_PER_STEP = 6
};

static const char *called_name(const Ast *site) {
  const char *name = site->call.symbol->text;
  return name + (site->kind == AST_SIGN && name[0] == '_');
}

static void hint_parameters(Elaborator *e, const Function *function, const Ast *site) {
  Text text = {.arena = e->arena};
  const Value *fallback = function->defaults;
  for (const Name *parameter = function->parameters; parameter; parameter = parameter->next) {
    const char *mark = parameter->is_variadic ? "*" : parameter->is_keyword_only ? "*, " : "";
    text_format(&text, "%s%s%s", text.length ? ", " : "", mark, parameter->symbol->text);
    if (parameter->has_default) text_format(&text, "=%s", describe(e, *fallback));
    fallback++;
  }
  diag_help(e->diagnostics, "it reads %s(%s)", called_name(site), text_string(&text));
}

int parameter_place(const Function *function, const char *name) {
  int index = 0;
  for (const Name *parameter = function->parameters; parameter;
       parameter = parameter->next, index++)
    if (strcmp(parameter->symbol->text, name) == 0) return index;
  return -1;
}

static int find_parameter(const Function *function, const char *name) {
  // PyTorch's and NumPy's names, and ours.
  static const char *const synonyms[][2] = {
      {"dim", "axis"},
      {"keepdim", "keepdims"},
      {"dims", "axis"},
      {"dims", "axes"},
      {"start_dim", "start"},
      {"end_dim", "end"},
      {"chunks", "n"},
      {"repeats", "n"},
      {"num_classes", "n"},
      {"shifts", "shift"},
      {"negative_slope", "slope"},
      {"num_groups", "groups"},
      {"a_min", "min"},
      {"a_max", "max"},
      {"k", "diagonal"},
      {"dim0", "a"},
      {"dim1", "b"},
      {"tensors", "list"},
  };
  enum { FOR_ANY_DEF = 2 };
  int index = parameter_place(function, name);
  for (int i = 0; index < 0 && i < (function->is_library ? COUNT_OF(synonyms) : FOR_ANY_DEF); i++)
    if (strcmp(name, synonyms[i][0]) == 0) index = parameter_place(function, synonyms[i][1]);
  return index;
}

static _Noreturn void refuse_keyword(Elaborator *e, const Function *function, const Ast *site,
                                     const Name *keyword) {
  Suggestion suggestion = {.word = keyword->symbol->text};
  for (const Name *parameter = function->parameters; parameter; parameter = parameter->next)
    suggestion_offer(&suggestion, parameter->symbol->text);
  if (!report(e, "%s has no parameter '%s'", called_name(site), suggestion.word)) abandon(e);
  if (function->is_library && substitute_for_keyword(suggestion.word))
    diag_help(e->diagnostics, "%s", substitute_for_keyword(suggestion.word));
  else if (suggestion.best)
    diag_help(e->diagnostics, "did you mean '%s'?", suggestion.best);
  else
    hint_parameters(e, function, site);
  abandon(e);
}

static _Noreturn void refuse_surplus(Elaborator *e, const Function *function, const Ast *site,
                                     int most, int given) {
  if (report(e, "%s takes at most %d argument%s, but is given %d", called_name(site), most,
             most == 1 ? "" : "s", given)) {
    hint_parameters(e, function, site);
    // A distribution's span is only its name.
    Span line = source_line(e->span.source, span_line(e->span));
    hint_decimal_comma(e->diagnostics, site->kind == AST_SIGN ? line : e->span);
  }
  abandon(e);
}

// A variadic parameter takes what is left, whether that is spread out or in one list.
static void match_positional(Elaborator *e, const Function *function, const Ast *site, int count,
                             Value *slots) {
  int prefixes = site->call.module != NULL, keywords = site->count - count;
  count -= prefixes;
  if (!count) return;
  const Value *args =
      spread_out(e, &e->stack.items[e->stack.count - site->count + prefixes], &count);
  const Name *parameter = function->parameters;
  for (int i = 0; i < count; i++, parameter = parameter->next) {
    if (!parameter || parameter->is_keyword_only)
      refuse_surplus(e, function, site, i, parameter ? count : count + keywords);
    if (parameter->is_variadic) {
      bool is_listed = i == count - 1 && args[i].kind == VALUE_LIST;
      slots[i] = is_listed ? args[i] : list_value(e, args + i, count - i);
      return;
    }
    slots[i] = args[i];
  }
}

// Fills the first slots of the new frame.
static void match_arguments(Elaborator *e, const Function *function, const Ast *site,
                            Value *slots) {
  int positional = site->count;
  for (const Name *keyword = site->call.keywords; keyword; keyword = keyword->next) positional--;
  match_positional(e, function, site, positional, slots);

  int next = e->stack.count - site->count + positional;
  for (const Name *keyword = site->call.keywords; keyword; keyword = keyword->next) {
    Span whole = e->span;
    if (!e->operation) e->span = keyword->span;
    int index = find_parameter(function, keyword->symbol->text);
    if (index < 0) refuse_keyword(e, function, site, keyword);
    if (slots[index].kind != VALUE_UNSET) fail(e, "'%s' is given twice", keyword->symbol->text);
    slots[index] = e->stack.items[next++];
    if (!e->operation) e->done.steps += index;
    e->span = whole;
  }
  const Name *parameter = function->parameters;
  for (int i = 0; i < function->parameter_count; i++, parameter = parameter->next) {
    if (slots[i].kind == VALUE_UNSET) slots[i] = function->defaults[i];
    if (slots[i].kind != VALUE_UNSET) continue;
    if (report(e, "%s lacks its argument '%s'", called_name(site), parameter->symbol->text))
      hint_parameters(e, function, site);
    abandon(e);
  }
}

static void append_key(Elaborator *e, const Value *values, int count) {
  for (const Value *value = values; value < values + count; value++) {
    bool is_list = value->kind == VALUE_LIST || value->kind == VALUE_SLICE;
    char part[4 + sizeof value->number] = {value->kind, value->dtype, value->is_weak,
                                           value->is_wrapped};
    if (is_list)
      memcpy(part + 4, &value->count, sizeof value->count);
    else if (value->kind == VALUE_NUMBER)
      memcpy(part + 4, &value->number, sizeof value->number);
    else if (value->kind == VALUE_SIZE || value->kind == VALUE_TENSOR || value->kind == VALUE_TEXT)
      memcpy(part + 4, &value->text, sizeof value->text); // A pointer may be shorter than a number.
    text_append(&e->key, part, sizeof part);
    if (!is_list) continue;
    append_key(e, value->items, value->count);
    e->done.steps += value->count;
  }
}

// Keeps an operator's result for an equal operator to take. A dry run keeps only the latest.
static void remember(Elaborator *e, Value result) {
  if (e->is_dry_run && e->operations.count == MOST_DRY_RUN_RESULTS) {
    arena_clear(e->operations_arena);
    e->operations = (Map){0};
  }
  *map_slot(e->operations_arena, &e->operations, e->key.data, e->key.length) =
      arena_copy(e->operations_arena, &result, sizeof result);
}

static int count_tensors(Value value) {
  int count = 0;
  for (int i = 0; i < leaf_count(value); i++) count += leaf_of(value, i).kind == VALUE_TENSOR;
  return count;
}

static Value run_operator(Elaborator *e, const Frame *frame) {
  const Function *function = frame->function;
  e->done.operators++;
  check_limits(e);
  e->key.length = 0;
  text_append(&e->key, (const char *)&function, sizeof function);
  append_key(e, e->slots.items + e->base, function->parameter_count);
  if (is_subscripted_method(frame->site)) text_put(&e->key, "["); // The prelude may ask.
  const Value *earlier = map_get(&e->operations, e->key.data, e->key.length);
  if (earlier) return *earlier;

  if (++e->operations_run % SWEEP_INTERVAL == 0) arena_clear(e->brief);
  int random_calls = e->random_calls;
  e->operation = frame;
  e->origin = NULL;
  e->in_prelude_body = !function->primitive;
  Value result = rounded(e, expand_function(e, function));
  if (e->origin) ((Operator *)e->origin)->has_many_results = count_tensors(result) > 1;
  if (e->is_dry_run) {
    result = abstract_value(e, result);
    if (e->key.length > USUAL_KEY_BYTES)
      e->done.steps += (int64_t)e->key.length / KEY_BYTES_PER_STEP;
  }
  bool is_reusable = e->is_dry_run ? result.kind == VALUE_TENSOR || function->primal
                                   : e->origin && e->random_calls == random_calls;
  if (is_reusable && !has_variable(result)) remember(e, result);
  e->operation = NULL;
  e->origin = NULL;
  return result;
}

static Value run_user_function(Elaborator *e, const Frame *frame) {
  if (frame->depth > MAX_NESTING)
    fail(e, "calls nest more than %d deep, which is the limit", MAX_NESTING);
  e->done.steps += frame->function->slot_count;
  check_limits(e);
  e->frame = frame;
  Value result = run_function(e, frame->function);
  e->frame = frame->caller;
  e->span = frame->site->span;
  return result;
}

static Value run_library_function(Elaborator *e, const Frame *frame) {
  return e->operation ? expand_function(e, frame->function) : run_operator(e, frame);
}

static Value run_call(Elaborator *e, const Function *function, const Ast *site) {
  Frame frame = {e->frame, function, site, e->frame ? e->frame->depth + 1 : 1};
  if (!function->is_library) return run_user_function(e, &frame);
  if (function->primitive == build_grad) { // It is no operator: the calls that it makes are.
    e->tape.request = site;
    return run_function(e, function);
  }
  bool is_recorded = e->tape.is_on && !e->tape.is_paused;
  return is_recorded ? record_call(e, &frame, run_library_function)
                     : run_library_function(e, &frame);
}

// With no `args`, they come from the stack. With no `site`, this is not a call but only its body.
static Value run_in_new_frame(Elaborator *e, const Function *function, const Ast *site,
                              const Value *args) {
  int outer_base = e->base, base = e->slots.count;
  for (int i = 0; i <= function->slot_count; i++)
    ARRAY_PUSH(e->arena, e->slots, args && i < function->parameter_count ? args[i] : (Value){0});
  if (!args) match_arguments(e, function, site, e->slots.items + base);
  e->base = base;
  Value result = site ? run_call(e, function, site) : run_function(e, function);
  e->base = outer_base;
  e->slots.count = base;
  return result;
}

Value call_function(Elaborator *e, const Ast *site) {
  return run_in_new_frame(e, site->call.function, site, NULL);
}

Value call_with(Elaborator *e, const Function *function, const Ast *site, const Value *args) {
  return run_in_new_frame(e, function, site, args);
}

Value run_body(Elaborator *e, const Function *function, const Value *args) {
  return run_in_new_frame(e, function, NULL, args);
}
