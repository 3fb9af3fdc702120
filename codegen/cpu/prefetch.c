// The memory is idle while a row's later passes work from the cache, so the longest of them fetches
// the next row. A tile does the same, since its rows are too short for the hardware to follow.
#include "codegen/cpu/lanes.h"

static int prefetching_pass(const Part *part) {
  if (!part->schedule.prefetches) return -1;
  if (part->schedule.layout == LAYOUT_TILES) return 0;
  int longest = -1;
  for (int pass = 1; part->schedule.residence == RESIDE_CACHE && pass < part->passes.count; pass++)
    if (part->passes.items[pass].each.count >=
        (longest < 0 ? 1 : part->passes.items[longest].each.count))
      longest = pass;
  return longest;
}

Values loads_to_prefetch(Lanes *lanes, int pass) {
  Emitter *emitter = lanes->emitter;
  Values loads = {0};
  if (pass != prefetching_pass(emitter->part)) return loads;
  ARRAY_EACH (each, emitter->part->passes.items[0].each) {
    const Value *value = *each;
    bool foreseeable = value->kind == VALUE_LOAD && !access_is_broadcast(emitter->schedule, value);
    for (int i = 0; i < value->arg_count; i++)
      foreseeable &= !(value->args[i]->axes & axes_set(emitter->schedule->along));
    if (foreseeable && access_of(&lanes->binding, value).stride == 1)
      ARRAY_PUSH(emitter->arena, loads, value);
  }
  return loads;
}

// A gathered row's place depends on loads of its own, so those are done for the next row too.
static void emit_row_values(Lanes *lanes, const Value *load) {
  Emitter *emitter = lanes->emitter;
  bool *needed = NEW_ARRAY(emitter->arena, bool, load->id + 1);
  needed[load->id] = true;
  for (int id = load->id; id >= 0; id--) {
    const Value *value = emitter->body->values.items[id];
    for (int i = 0; needed[id] && i < value->arg_count; i++) needed[value->args[i]->id] = true;
  }
  for (int id = 0; id < load->id; id++)
    if (needed[id] && !is_hoisted(emitter->body->values.items[id]))
      emit_value(lanes, (Values){0}, emitter->body->values.items[id]);
}

void find_prefetch_distances(Lanes *lanes, int pass) {
  Emitter *emitter = lanes->emitter;
  AxisList rows = emitter->schedule->rows;
  bool tiled = emitter->schedule->layout == LAYOUT_TILES;
  const Expr *zero = expr_constant(emitter->algebra, 0),
             *at_start[MAX_VARIABLES] = {[SLOT_OUTER] = zero, [SLOT_VECTOR] = zero};
  const char *count =
      operand_text(emitter, extent_of(emitter, tiled ? axes_range(rows, rows.count - 1, 1) : rows));
  Values loads = loads_to_prefetch(lanes, pass);
  ARRAY_EACH (load, loads) {
    const Expr *start =
        expr_substitute(emitter->algebra, access_of(&lanes->binding, *load).base, at_start);
    const char *ahead = name_of(emitter, *load, "ahead");
    text_line(emitter->out, "long long %s = -%s;", ahead, operand_text(emitter, start));
    emitter->counters[SLOT_ROW] = FORMAT(emitter, "least(row + 1, %s - 1)", count);
    if ((*load)->arg_count) text_open(emitter->out, "%s", "");
    emit_row_values(lanes, *load);
    text_line(emitter->out, "%s += %s;", ahead, index_text(emitter, start));
    if ((*load)->arg_count) text_close(emitter->out);
    emitter->counters[SLOT_ROW] = "row";
  }
}
