// Each structure is copied whole, and only then are its pointers replaced by what they stand for.
// So a field that this file has never heard of can keep two kernels apart, but never join them.
#include "codegen/likeness.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
  Text bytes;
  const Launch *launch;
} Portrait;

#define NOTE(portrait, thing) text_append(&(portrait)->bytes, (const char *)&(thing), sizeof(thing))

static void note_number(Portrait *portrait, int number) { NOTE(portrait, number); }

static void note_values(Portrait *portrait, const Value *const *values, int count) {
  note_number(portrait, count);
  for (int i = 0; i < count; i++) note_number(portrait, values[i]->id);
}

// A tensor is known by its place among the operands, which is past the last if it is none of them.
static void note_place(Portrait *portrait, const Node *node, const Buffer *buffer) {
  int place = 0;
  ARRAY_EACH (operand, portrait->launch->operands) {
    if (node ? operand->buffer->node == node : operand->buffer == buffer) break;
    place++;
  }
  note_number(portrait, place);
}

static void note_operand(Portrait *portrait, Operand operand) {
  Buffer buffer = *operand.buffer;
  const Node *node = buffer.node;
  text_append(&portrait->bytes, buffer.name, strlen(buffer.name) + 1);
  const void *tensor[] = {node ? node->shape : NULL, node ? node->name : NULL};
  NOTE(portrait, tensor);
  // Where it lies is the launcher's business.
  buffer.port = 0;
  buffer.offset = NULL;
  buffer.name = NULL;
  buffer.node = NULL;
  operand.buffer = NULL;
  NOTE(portrait, buffer);
  NOTE(portrait, operand);
}

static void note_value(Portrait *portrait, Value value) {
  note_values(portrait, value.args, value.arg_count);
  note_number(portrait, value.guard_count);
  for (int i = 0; i < value.guard_count; i++) NOTE(portrait, value.guards[i]);
  value.args = NULL;
  value.guards = NULL;
  const Node *tensor = value_is_access(&value) ? value.node : NULL;
  if (tensor) value.node = NULL;
  NOTE(portrait, value);
  if (tensor) note_place(portrait, tensor, NULL);
}

static void note_treatment(Portrait *portrait, Treatment treatment) {
  const Partials *ends[] = {treatment.source, treatment.sink};
  treatment.source = treatment.sink = NULL;
  NOTE(portrait, treatment);
  note_number(portrait, !ends[0] + 2 * !ends[1]);
  for (int i = 0; i < COUNT_OF(ends); i++) {
    if (!ends[i]) continue;
    note_place(portrait, NULL, ends[i]->buffer);
    NOTE(portrait, ends[i]->count);
  }
}

static void note_list(Portrait *portrait, Values *list) {
  note_values(portrait, list->items, list->count);
  *list = (Values){0};
}

static void note_part(Portrait *portrait, Part part) {
  Body body = *part.body;
  note_number(portrait, body.values.count);
  ARRAY_EACH (value, body.values) {
    note_value(portrait, **value);
    note_treatment(portrait, part.treatments[(*value)->id]);
  }
  body.values = (Values){0};
  note_list(portrait, &body.effects);
  note_list(portrait, &body.reductions);
  NOTE(portrait, body);
  note_number(portrait, part.passes.count);
  ARRAY_EACH (each, part.passes) {
    Pass pass = *each;
    note_list(portrait, &pass.before);
    note_list(portrait, &pass.each);
    note_number(portrait, pass.mask ? pass.mask->id : -1);
    for (int id = 0; pass.legs && id < part.body->values.count; id++)
      note_number(portrait, pass.legs[id]);
    pass.mask = NULL;
    pass.legs = NULL;
    NOTE(portrait, pass);
  }
  note_number(portrait, part.schedule.aligner ? part.schedule.aligner->id : -1);
  part.schedule.aligner = NULL;
  part.body = NULL;
  part.passes.items = NULL;
  part.treatments = NULL;
  NOTE(portrait, part);
}

Likeness launch_likeness(Arena *scratch, const Launch *launch) {
  Portrait portrait = {{.arena = scratch}, launch};
  Launch rest = *launch;
  Kernel kernel = *launch->kernel;
  // These show only in the name and the comment, or in the report.
  rest.name = rest.schedule = NULL;
  memset(&rest.operators, 0, sizeof rest.operators);
  memset(&rest.intermediates, 0, sizeof rest.intermediates);
  memset(&rest.cost, 0, sizeof rest.cost);
  rest.operands.items = NULL;
  rest.kernel = NULL;
  kernel.parts.items = NULL;
  NOTE(&portrait, rest);
  NOTE(&portrait, kernel);
  ARRAY_EACH (operand, launch->operands) note_operand(&portrait, *operand);
  ARRAY_EACH (part, launch->kernel->parts) note_part(&portrait, *part);
  XXH128_hash_t digest = XXH3_128bits(portrait.bytes.data, portrait.bytes.length);
  return (Likeness){{digest.low64, digest.high64}};
}
