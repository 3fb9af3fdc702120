// The innermost loop of the rows layout, over the elements [start, stop) of one run. Whole vectors
// go a few at a time, and one masked copy of the body takes whatever is left at either end.
#include <inttypes.h>

#include "codegen/cpu/run.h"

enum { SHORTEST_STREAMED_RUN = 1024 };

static const char *kept_address(const Run *run, const Value *value) {
  Emitter *emitter = run->lanes->emitter;
  const char *name = name_of(emitter, value, "kept"), *at = emitter->counters[SLOT_VECTOR];
  if (!schedule_outside_run(emitter->schedule).count) return FORMAT(emitter, "%s + %s", name, at);
  return FORMAT(emitter, "%s + outer * %s + %s", name,
                operand_text(emitter, schedule_padded_run(emitter->algebra, emitter->body,
                                                          emitter->schedule)),
                at);
}

static bool is_random_run(const Run *run, const Value *value, int tiles) {
  return value->kind == VALUE_RANDOM && tiles == 4 &&
         !(value->args[0]->axes & axes_set(schedule_run(run->lanes->emitter->schedule))) &&
         access_of(&run->lanes->binding, value).stride == 1;
}

static void emit_vector(const Run *run, int tiles) {
  Lanes *lanes = run->lanes;
  Emitter *emitter = lanes->emitter;
  ARRAY_EACH (value, run->recalled)
    define_value(
        emitter, *value,
        FORMAT(emitter, "load_%s(%s)", dtype_name((*value)->type), kept_address(run, *value)));
  ARRAY_EACH (each, run->list) {
    const Value *value = *each;
    const Treatment *treatment = treatment_of(emitter, value);
    if (value_reduces(value, SCOPE_ACROSS)) {
      declare_term_arrays(lanes, value, 1);
      fill_term_arrays(lanes, value, NULL);
      const char *vector =
          FORMAT(emitter, "(unsigned long long)%s / LANES", emitter->counters[SLOT_VECTOR]);
      if (schedule_outside_run(emitter->schedule).count)
        vector = FORMAT(emitter, "outer * %s + %s",
                        operand_text(emitter, expr_ceil_div(emitter->algebra, run->length,
                                                            lanes->binding.width)),
                        vector);
      add_term_arrays(lanes, value,
                      FORMAT(emitter, "%s[%s]", name_of(emitter, value, "states"), vector), 1);
    } else if (value->kind == VALUE_REDUCE) {
      fill_term_arrays(lanes, value, tiles > 1 ? "u" : NULL);
    } else if (is_random_run(run, value, tiles)) {
      emitter->texts[value->id] = FORMAT(emitter, "%s[u]", name_of(emitter, value, "four"));
    } else {
      emit_value(lanes, run->list, value);
    }
    if (run->keeps && treatment->kept && treatment->first_pass == run->pass)
      text_line(emitter->out, "store_%s(%s, %s);", dtype_name(value->type),
                kept_address(run, value), emitter->texts[value->id]);
  }
}

static void prefetch_next_row(const Run *run, int tiles) {
  Emitter *emitter = run->lanes->emitter;
  emitter->counters[SLOT_ROW] = "(row + 1)";
  ARRAY_EACH (load, run->prefetched) {
    const Expr *base = access_of(&run->lanes->binding, *load).base;
    for (int ahead = 0; ahead < tiles * run->lanes->binding.width; ahead += line_elements(*load))
      text_line(emitter->out, "__builtin_prefetch(%s);",
                address_text(emitter, *load, expr_plus(emitter->algebra, base, ahead)));
  }
  emitter->counters[SLOT_ROW] = "row";
}

static void emit_step(const Run *run, int tiles) {
  Lanes *lanes = run->lanes;
  Emitter *emitter = lanes->emitter;
  emitter->counters[SLOT_VECTOR] = "i";
  if (!lanes->masked) prefetch_next_row(run, tiles);
  ARRAY_EACH (each, run->list) {
    const Value *value = *each;
    if (value->kind == VALUE_REDUCE && value->scope != SCOPE_ACROSS)
      declare_term_arrays(lanes, value, tiles);
    if (!is_random_run(run, value, tiles)) continue;
    text_line(emitter->out, "vf32 %s[5];", name_of(emitter, value, "four"));
    text_line(emitter->out, "random_four(%s[0], %d, %s, %s);", emitter->texts[value->args[0]->id],
              value->node->as.call, index_text(emitter, access_of(&lanes->binding, value).base),
              name_of(emitter, value, "four"));
  }
  if (tiles > 1) {
    text_line(emitter->out, "UNROLLED");
    text_open(emitter->out, "for (int u = 0; u < %d; u++)", tiles);
    text_line(emitter->out, "const long long at = i + u * LANES;");
    emitter->counters[SLOT_VECTOR] = "at";
  }
  emit_vector(run, tiles);
  if (tiles > 1) text_close(emitter->out);
  ARRAY_EACH (value, run->list) {
    if ((*value)->kind == VALUE_REDUCE && (*value)->scope != SCOPE_ACROSS)
      add_term_arrays(
          lanes, *value,
          name_of(emitter, *value,
                  (*value)->scope == SCOPE_ROW && emitter->schedule->batch ? "batch" : "state"),
          tiles);
  }
}

// The store to align the loop to, so that it fills whole cache lines: the narrowest. `*offset` is
// where the run starts in it.
static const Value *find_streamed(const Run *run, const Expr **offset) {
  Emitter *emitter = run->lanes->emitter;
  const Value *streamed = NULL;
  bool crosses = false;
  ARRAY_EACH (each, run->list) {
    const Value *value = *each;
    crosses |= value_reduces(value, SCOPE_ACROSS);
    if (value->kind == VALUE_STORE && access_of(&run->lanes->binding, value).stride == 1 &&
        (!streamed || line_elements(value) > line_elements(streamed)))
      streamed = value;
  }
  if (!streamed || !emitter->schedule->streams) return NULL;
  const Expr *at_start[MAX_VARIABLES] = {[SLOT_VECTOR] = expr_constant(emitter->algebra, 0)};
  *offset =
      expr_substitute(emitter->algebra, access_of(&run->lanes->binding, streamed).base, at_start);
  bool aligned = expr_divisor(*offset) % line_elements(streamed) == 0;
  bool long_enough =
      expr_value(run->length, emitter->plan->options.dims) * dtype_bytes(streamed->narrow) >=
      SHORTEST_STREAMED_RUN;
  if (aligned) *offset = NULL;
  // States that go across rows belong to fixed columns, so that loop cannot shift.
  return (aligned && expr_divisor(run->length) % line_elements(streamed) == 0) ||
                 (long_enough && (aligned || !crosses))
             ? streamed
             : NULL;
}

void emit_run(const Run *run) {
  Lanes *lanes = run->lanes;
  Emitter *emitter = lanes->emitter;
  const Expr *offset = NULL;
  lanes->streamed = find_streamed(run, &offset);
  lanes->is_uniform = false;
  int width = lanes->binding.width, step = run->tiles * width;
  int unit = lanes->streamed && line_elements(lanes->streamed) > step
                 ? line_elements(lanes->streamed)
                 : step;
  bool peels = lanes->streamed && offset, has_rest = peels || expr_divisor(run->length) % unit;
  bool has_whole = !expr_is_constant(run->length) || run->length->constant >= unit;
  const char *start = run->start, *stop = run->stop;

  if (!has_rest) {
    text_open(emitter->out, "for (long long i = %s; i < %s; i += %d)", start, stop, step);
    emit_step(run, run->tiles);
  } else {
    const char *first =
        peels ? FORMAT(emitter, "least(%s + (-%s & %d), %s)", start, operand_text(emitter, offset),
                       line_elements(lanes->streamed) - 1, stop)
              : start;
    text_open(emitter->out, "for (long long i = %s, aligned = %s; i < %s;)", start, first, stop);
    if (has_whole) {
      text_open(
          emitter->out,
          "for (const long long end = i == aligned ? i + (%s - i) / %d * %d : 0; i < end; i += %d)",
          stop, unit, unit, step);
      emit_step(run, run->tiles);
      text_close(emitter->out);
      text_line(emitter->out, "if (i == %s) break;", stop);
    }
    bool whole_vectors = !peels && expr_divisor(run->length) % width == 0;
    text_line(emitter->out,
              whole_vectors ? "const int count = LANES;"
                            : "const int count = least((i < aligned ? aligned : %s) - i, LANES);",
              stop);
    if (!whole_vectors) text_line(emitter->out, "const vbool mask = first_lanes(count);");
    lanes->masked = !whole_vectors;
    lanes->streamed = NULL;
    emit_step(run, 1);
    text_line(emitter->out, "i += count;");
  }
  text_close(emitter->out);
  lanes->masked = false;
  lanes->streamed = NULL;
  lanes->is_uniform = true;
}
