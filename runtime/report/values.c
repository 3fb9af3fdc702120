#include "runtime/report/values.h"

#include <string.h>

#include "runtime/report/words.h"

enum { MOST_MENTIONS = 12 };

typedef struct {
  const char *one;
  const char *several; // Follows their number. NULL if `one` is plural already.
  int count;
} Mention;

typedef struct {
  ARRAY(Mention) shown;
  int others;
} Mentions;

static void mention(Arena *arena, Mentions *mentions, Mention value) {
  ARRAY_EACH (earlier, mentions->shown)
    if (strcmp(earlier->one, value.one) == 0) {
      earlier->count++;
      return;
    }
  value.count = 1;
  if (mentions->shown.count < MOST_MENTIONS)
    ARRAY_PUSH(arena, mentions->shown, value);
  else
    mentions->others++;
}

static const char *show_mentions(Arena *arena, const Mentions *mentions) {
  Text text = {.arena = arena};
  ARRAY_EACH (value, mentions->shown) {
    if (text.length) text_put(&text, ", ");
    if (value->count > 1 && value->several)
      text_format(&text, "%d %s", value->count, value->several);
    else
      text_put(&text, value->one);
  }
  if (mentions->others) text_format(&text, " and %d more", mentions->others);
  return text.length ? text_string(&text) : "nothing";
}

static Mention by_name(Arena *arena, const char *name) {
  return (Mention){.one = name, .several = arena_format(arena, "values named %s", name)};
}

static Mention by_maker(Arena *arena, const char *maker) {
  return (Mention){.one = arena_format(arena, "the result of %s", maker),
                   .several = arena_format(arena, "results of %s", maker)};
}

static Mention by_node(Arena *arena, const Node *node) {
  if (node->name) return by_name(arena, node->name);
  const char *maker = value_maker(node);
  int line = value_line(node);
  return by_maker(arena, line ? arena_format(arena, "%s on line %d", maker, line) : maker);
}

static bool is_partial(const Buffer *buffer) {
  return buffer->kind == BUFFER_WORKSPACE && !buffer->node;
}

// The number of the last kernel before this one that wrote the buffer, or 0.
static int writer_of(const Plan *plan, const Launch *launch, const Buffer *buffer) {
  for (int i = (int)(launch - plan->launches.items) - 1; i >= 0; i--)
    ARRAY_EACH (earlier, plan->launches.items[i].operands)
      if (earlier->buffer == buffer && earlier->written) return i + 1;
  return 0;
}

// A value with no name is known by the kernel that wrote it.
static Mention by_buffer(Arena *arena, const Plan *plan, const Launch *launch,
                         const Buffer *buffer) {
  if (buffer->kind != BUFFER_WORKSPACE || (buffer->node && buffer->node->name))
    return by_name(arena, buffer->name);
  int writer = writer_of(plan, launch, buffer);
  if (is_partial(buffer))
    return (Mention){.one = writer ? arena_format(arena, "the partial results of kernel %d", writer)
                                   : "partial results"};
  return writer ? by_maker(arena, arena_format(arena, "kernel %d", writer))
                : by_node(arena, buffer->node);
}

const char *show_operands(Arena *arena, const Plan *plan, const Launch *launch, bool written) {
  Mentions mentions = {0};
  ARRAY_EACH (operand, launch->operands)
    if (operand->written == written)
      mention(arena, &mentions, by_buffer(arena, plan, launch, operand->buffer));
  return arena_format(
      arena, "%s (%s)", show_mentions(arena, &mentions),
      show_bytes(arena, written ? launch->cost.bytes_written : launch->cost.bytes_read));
}

const char *show_intermediates(Arena *arena, const Launch *launch) {
  if (launch->intermediates.count == 0) return NULL;
  Mentions mentions = {0};
  double bytes = 0;
  ARRAY_EACH (kept, launch->intermediates) {
    bytes += kept->bytes;
    mention(arena, &mentions, by_node(arena, kept->node));
  }
  return arena_format(arena, "%s; that saves %s of writing and reading back",
                      show_mentions(arena, &mentions), show_bytes(arena, 2 * bytes));
}

static bool same_text(const char *a, const char *b) { return a == b || (a && b && !strcmp(a, b)); }

static void add_crossing(Arena *arena, Crossings *crossings, const char *what, const char *reason,
                         const char *advice) {
  Crossing *last = crossings->count ? &ARRAY_LAST(*crossings) : NULL;
  if (last && same_text(last->reason, reason) && same_text(last->advice, advice)) {
    if (same_text(last->what, what)) {
      last->times++;
      return;
    }
    last->same_cause_follows = true;
  }
  ARRAY_PUSH(arena, *crossings, {what, reason, advice, 1, false});
}

Crossings plan_crossings(Arena *arena, const Plan *plan) {
  Crossings crossings = {0};
  ARRAY_EACH (boundary, plan->boundaries)
    add_crossing(arena, &crossings, show_value(arena, plan, boundary->node), boundary->reason,
                 boundary->advice);
  for (int i = 0; i < plan->launches.count; i++) {
    double bytes = 0;
    ARRAY_EACH (operand, plan->launches.items[i].operands)
      if (operand->written && is_partial(operand->buffer))
        bytes += planned_bytes(plan, operand->buffer);
    if (bytes > 0)
      add_crossing(arena, &crossings,
                   arena_format(arena, "the partial results of kernel %d (%s)", i + 1,
                                show_bytes(arena, bytes)),
                   "an axis is cut into chunks that run side by side, and only a later kernel can "
                   "merge their results",
                   NULL);
  }
  return crossings;
}

const char *show_crossing(Arena *arena, const Crossing *crossing) {
  if (crossing->times == 1) return crossing->what;
  return arena_format(arena, "%s, %d times", crossing->what, crossing->times);
}
