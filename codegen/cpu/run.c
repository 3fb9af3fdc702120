// The innermost loop of the rows layout, over the elements [start, stop) of one run. Whole vectors
// go a few at a time, and one masked copy of the body takes whatever is left at either end.
#include <inttypes.h>

#include "codegen/cpu/run.h"

enum { SHORTEST_STREAMED_RUN = 1024, MOST_TILES = 4 };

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

// Whole vectors are stored together after all of them are computed, so that no branch divides them.
static bool is_stored_after(const Run *run, const Value *value) {
  return value->kind == VALUE_STORE && !run->lanes->masked &&
         access_of(&run->lanes->binding, value).stride == 1;
}

static bool is_paired(const Run *run, int tiles) {
  return run->lanes->emitter->schedule->paired && tiles > 1;
}

// Tile u holds every other element of the two vectors that begin at `pair`.
static void emit_alternate(const Run *run, const Value *value) {
  Lanes *lanes = run->lanes, alternate = *lanes;
  Emitter *emitter = lanes->emitter;
  if (value->kind != VALUE_LOAD) {
    Algebra *algebra = emitter->algebra;
    const Expr *lane =
        expr_variable(algebra, SLOT_LANE, expr_constant(algebra, lanes->binding.width));
    alternate.binding.lists[RUN_LIST].position =
        expr_add(algebra, lanes->binding.lists[RUN_LIST].position, lane);
    emitter->counters[SLOT_VECTOR] = "(pair + u % 2)";
    emit_value(&alternate, run->list, value);
  } else {
    emitter->counters[SLOT_VECTOR] = "pair";
    const char *dtype = dtype_name(value->narrow),
               *address = address_text(emitter, value, access_of(&lanes->binding, value).base);
    define_value(
        emitter, value,
        value->narrow == DTYPE_BF16
            ? FORMAT(emitter, "load_alternate_bf16(%s, u %% 2)", address)
            : FORMAT(
                  emitter,
                  "(%s)unweave((vi32[]){(vi32)load_%s(%s), (vi32)load_%s(%s + LANES)}, 2, u %% 2)",
                  type_text(emitter, value->type), dtype, address, dtype, address));
  }
  emitter->counters[SLOT_VECTOR] = "at";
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
    } else if (is_stored_after(run, value)) {
      text_line(emitter->out, "%s[%s] = %s;", name_of(emitter, value, "out"), tiles > 1 ? "u" : "0",
                emitter->texts[value->args[0]->id]);
    } else if (is_paired(run, tiles)) {
      emit_alternate(run, value);
    } else {
      emit_value(lanes, run->list, value);
    }
    if (run->keeps && treatment->kept && treatment->first_pass == run->pass)
      text_line(emitter->out, "store_%s(%s, %s);", dtype_name(value->type),
                kept_address(run, value), emitter->texts[value->id]);
  }
}

static void prefetch_ahead(const Run *run, int tiles) {
  Emitter *emitter = run->lanes->emitter;
  ARRAY_EACH (load, run->prefetched) {
    const Expr *base = access_of(&run->lanes->binding, *load).base;
    for (int skip = 0; skip < tiles * run->lanes->binding.width; skip += line_elements(*load))
      text_line(emitter->out, "__builtin_prefetch(%s + %s);",
                address_text(emitter, *load, expr_plus(emitter->algebra, base, skip)),
                name_of(emitter, *load, "ahead"));
  }
}

static void emit_step(const Run *run, int tiles) {
  Lanes *lanes = run->lanes;
  Emitter *emitter = lanes->emitter;
  emitter->counters[SLOT_VECTOR] = "i";
  if (!lanes->masked) prefetch_ahead(run, tiles);
  ARRAY_EACH (each, run->list) {
    const Value *value = *each;
    if (value->kind == VALUE_REDUCE && value->scope != SCOPE_ACROSS)
      declare_term_arrays(lanes, value, tiles);
    if (is_stored_after(run, value))
      text_line(emitter->out, "%s %s[%d];", type_text(emitter, value->type),
                name_of(emitter, value, "out"), tiles);
    if (!is_random_run(run, value, tiles)) continue;
    text_line(emitter->out, "vf32 %s[5];", name_of(emitter, value, "four"));
    text_line(emitter->out, "random_four(%s[0], %d, %s, %s);", emitter->texts[value->args[0]->id],
              value->node->as.call, index_text(emitter, access_of(&lanes->binding, value).base),
              name_of(emitter, value, "four"));
  }
  if (tiles > 1) {
    text_line(emitter->out, "UNROLLED");
    text_open(emitter->out, "for (int u = 0; u < %d; u++)", tiles);
    text_line(emitter->out, "const long long at = i + u * LANES%s;",
              is_paired(run, tiles) ? ", pair = at - u % 2 * LANES" : "");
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
  emitter->counters[SLOT_VECTOR] = "i";
  ARRAY_EACH (value, run->list) {
    if (!is_stored_after(run, *value)) continue;
    const char *vectors[MOST_TILES];
    for (int u = 0; u < tiles; u++)
      vectors[u] = FORMAT(emitter, "%s[%d]", name_of(emitter, *value, "out"), u);
    store_vectors(lanes, *value, vectors, tiles, is_paired(run, tiles));
  }
}

// A value that is kept in pairs lies in pairs, so all passes must cut the run in the same places.
static bool cuts_alike(const Emitter *emitter) {
  bool keeps = false;
  ARRAY_EACH (value, emitter->body->values) keeps |= treatment_of(emitter, *value)->kept;
  return keeps && emitter->schedule->paired;
}

// The store to align the loop to, so that it fills whole cache lines: the narrowest. `*offset` is
// where the run starts in it.
static const Value *find_streamed(const Run *run, const Expr **offset) {
  Emitter *emitter = run->lanes->emitter;
  const Value *streamed = NULL;
  bool crosses = false;
  const Values candidates = cuts_alike(emitter) ? emitter->body->effects : run->list;
  ARRAY_EACH (each, candidates) {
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
  ARRAY_EACH (pass, emitter->part->passes) {
    if (pass->each.count && pass->tiles * width > unit && cuts_alike(emitter))
      unit = pass->tiles * width;
  }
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
