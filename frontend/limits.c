// A few lines can expand to more operators than memory holds. So once a program has shown itself to
// be large, all of it is rehearsed: run again with every tensor left unknown, which costs little
// and builds nothing, just to count. One that would pass a limit is refused then and there.
#include "frontend/elaborator.h"

// Steps bound the time that a program of few operators can take, such as a vast loop of nothing.
enum { MAX_STEPS = 20000000, REHEARSED_FRACTION = 100 };

static bool exceeds(Work work, int fraction) {
  return work.operators > MAX_OPERATORS / fraction || work.steps > MAX_STEPS / fraction;
}

static Work rehearse(Elaborator *e, Span *place) {
  Arena *arena = arena_child(e->arena);
  Diagnostics unheard = {.arena = arena};
  Elaborator rehearsal = new_elaborator(arena, e->graph->source, e->bindings, &unheard);
  rehearsal.is_rehearsal = rehearsal.is_counted = true;
  elaborate(&rehearsal);
  *place = rehearsal.statement;
  arena_free(arena);
  return rehearsal.done;
}

static void refuse_excess(Elaborator *e, Work work, Span place) {
  if (!exceeds(work, 1)) return;
  e->is_exhausted = true;
  e->done = work;
  e->frame = NULL;
  e->span = place;
  if (work.operators > MAX_OPERATORS)
    fail(e, "the program expands to more than 1,000,000 operators, which is the limit");
  fail(e, "the program takes more than 20,000,000 steps to expand, which is the limit");
}

void check_limits(Elaborator *e) {
  if (!e->is_counted && exceeds(e->done, REHEARSED_FRACTION)) {
    e->is_counted = true;
    Span place;
    Work work = rehearse(e, &place);
    refuse_excess(e, work, place);
  }
  refuse_excess(e, e->done, e->statement);
}

// A rehearsal cannot count a loop over the size of a computed tensor, but this can.
void check_loop(Elaborator *e, const Statement *loop, int64_t turns) {
  Work least = e->done;
  if (turns <= 0) return;
  if (turns > MAX_STEPS) turns = MAX_STEPS + 1;
  least.steps += turns;
  for (const Statement *statement = loop->body; statement; statement = statement->next)
    for (const Ast *node = statement->values.first; node; node = node->next)
      if (node->kind >= AST_CALL && node->call.function->is_library) least.operators += turns;
  refuse_excess(e, least, e->statement);
}

bool is_rehearsed_away(const Elaborator *e, const Function *function, const Value *args) {
  if (!e->is_rehearsal) return false;
  // Numbers decide how often loops run, so those are still worked out, and so is an input's size.
  if (strcmp(function->name, "size") == 0) return args[0].kind == VALUE_POISON;
  for (int i = 0; i < function->parameter_count; i++)
    if (args[i].kind != VALUE_NUMBER) return true;
  return false;
}
