// A reduction takes its terms a few at a time, from an array, and a second one if they are pairs.
#include "codegen/emitter.h"

int terms_per_lane(const Value *reduction) {
  return reduction->arg_count / reducer_info(reduction->reducer)->term_size;
}

static const char *terms_name(Emitter *emitter, const Value *reduction, int half) {
  return name_of(emitter, reduction, half ? "partners" : "terms");
}

const char *terms_text(Emitter *emitter, const Value *reduction, const char *subscript) {
  const char *first = FORMAT(emitter, "%s%s", terms_name(emitter, reduction, 0), subscript);
  if (reducer_info(reduction->reducer)->term_size == 1) return first;
  return FORMAT(emitter, "%s, %s%s", first, terms_name(emitter, reduction, 1), subscript);
}

void declare_terms(Emitter *emitter, const Value *reduction, const char *outer, int sets) {
  for (int half = 0; half < reducer_info(reduction->reducer)->term_size; half++)
    text_line(emitter->out, "%s %s%s[%d];", type_text(emitter, reduction->args[half]->type),
              terms_name(emitter, reduction, half), outer, sets * terms_per_lane(reduction));
}

void note_terms(Emitter *emitter, const Value *reduction, const char *outer, const char *set) {
  int size = reducer_info(reduction->reducer)->term_size, count = terms_per_lane(reduction);
  for (int i = 0; i < reduction->arg_count; i++) {
    const char *at = !set         ? FORMAT(emitter, "%d", i / size)
                     : count == 1 ? set
                                  : FORMAT(emitter, "%d * %s + %d", count, set, i / size);
    text_line(emitter->out, "%s%s[%s] = %s;", terms_name(emitter, reduction, i % size), outer, at,
              emitter->texts[reduction->args[i]->id]);
  }
}
