// Each structure is copied whole, and only then are its pointers replaced by what they stand for.
// So a field that this file has never heard of can keep two kernels apart, but never join them.
#include "codegen/structural_hash.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
  Text bytes;
  const Launch *launch;
} Hasher;

#define NOTE(hasher, thing) text_append(&(hasher)->bytes, (const char *)&(thing), sizeof(thing))

static void note_number(Hasher *hasher, int number) { NOTE(hasher, number); }

static void note_values(Hasher *hasher, const Value *const *values, int count) {
  note_number(hasher, count);
  for (int i = 0; i < count; i++) note_number(hasher, values[i]->id);
}

// A tensor is known by its place among the operands, which is past the last if it is none of them.
static void note_place(Hasher *hasher, const Node *node, const Buffer *buffer) {
  int place = 0;
  ARRAY_EACH (operand, hasher->launch->operands) {
    if (node ? operand->buffer->node == node : operand->buffer == buffer) break;
    place++;
  }
  note_number(hasher, place);
}

static void note_operand(Hasher *hasher, Operand operand) {
  Buffer buffer = *operand.buffer;
  const Node *node = buffer.node;
  text_append(&hasher->bytes, buffer.name, strlen(buffer.name) + 1);
  const void *tensor[] = {node ? node->shape : NULL, node ? node->name : NULL};
  NOTE(hasher, tensor);
  // Where it lies is the launcher's business.
  buffer.port = 0;
  buffer.offset = NULL;
  buffer.name = NULL;
  buffer.node = NULL;
  operand.buffer = NULL;
  NOTE(hasher, buffer);
  NOTE(hasher, operand);
}

static void note_value(Hasher *hasher, Value value) {
  note_values(hasher, value.args, value.arg_count);
  note_number(hasher, value.guard_count);
  for (int i = 0; i < value.guard_count; i++) NOTE(hasher, value.guards[i]);
  value.args = NULL;
  value.guards = NULL;
  value.origin = NULL;
  const Node *tensor = value_is_access(&value) ? value.node : NULL;
  if (tensor) value.node = NULL;
  NOTE(hasher, value);
  if (tensor) note_place(hasher, tensor, NULL);
}

static void note_loops(Hasher *hasher, Loops *loops) {
  note_number(hasher, loops->count);
  ARRAY_EACH (loop, *loops) NOTE(hasher, *loop);
  *loops = (Loops){0};
}

static void note_storage(Hasher *hasher, Storage storage) {
  const Partials *ends[] = {storage.partials_in, storage.partials_out};
  storage.partials_in = storage.partials_out = NULL;
  note_loops(hasher, &storage.loops);
  NOTE(hasher, storage);
  note_number(hasher, !ends[0] + 2 * !ends[1]);
  for (int i = 0; i < COUNT_OF(ends); i++) {
    if (!ends[i]) continue;
    Partials partials = *ends[i];
    note_place(hasher, NULL, partials.buffer);
    partials.buffer = NULL;
    NOTE(hasher, partials);
  }
}

static void note_list(Hasher *hasher, Values *list) {
  note_values(hasher, list->items, list->count);
  *list = (Values){0};
}

static void note_part(Hasher *hasher, Part part) {
  Body body = *part.body;
  note_number(hasher, body.values.count);
  ARRAY_EACH (value, body.values) {
    note_value(hasher, **value);
    note_storage(hasher, part.storage[(*value)->id]);
  }
  body.values = (Values){0};
  note_list(hasher, &body.effects);
  note_list(hasher, &body.reductions);
  NOTE(hasher, body);
  note_number(hasher, part.sweeps.count);
  ARRAY_EACH (each, part.sweeps) {
    Sweep sweep = *each;
    note_list(hasher, &sweep.before);
    note_list(hasher, &sweep.each);
    note_loops(hasher, &sweep.loops);
    note_number(hasher, sweep.mask ? sweep.mask->id : -1);
    for (int id = 0; sweep.stages && id < part.body->values.count; id++)
      note_number(hasher, sweep.stages[id]);
    ARRAY_EACH (test, sweep.interior) NOTE(hasher, *test);
    sweep.interior.items = NULL;
    sweep.mask = NULL;
    sweep.stages = NULL;
    NOTE(hasher, sweep);
  }
  note_number(hasher, part.schedule.peeled_for ? part.schedule.peeled_for->id : -1);
  part.schedule.peeled_for = NULL;
  note_loops(hasher, &part.schedule.outer);
  note_loops(hasher, &part.schedule.inner);
  note_loops(hasher, &part.schedule.nested);
  part.body = NULL;
  part.sweeps.items = NULL;
  part.storage = NULL;
  NOTE(hasher, part);
}

StructuralHash launch_hash(Arena *scratch, const Launch *launch) {
  Hasher hasher = {{.arena = scratch}, launch};
  Launch rest = *launch;
  Kernel kernel = *launch->kernel;
  // These show only in the name and the comment, or in the report.
  rest.name = rest.schedule = NULL;
  rest.group = 0;
  memset(&rest.operators, 0, sizeof rest.operators);
  memset(&rest.intermediates, 0, sizeof rest.intermediates);
  memset(&rest.cost, 0, sizeof rest.cost);
  rest.operands.items = NULL;
  rest.kernel = NULL;
  kernel.parts.items = NULL;
  NOTE(&hasher, rest);
  NOTE(&hasher, kernel);
  ARRAY_EACH (operand, launch->operands) note_operand(&hasher, *operand);
  ARRAY_EACH (part, launch->kernel->parts) note_part(&hasher, *part);
  XXH128_hash_t digest = XXH3_128bits(hasher.bytes.data, hasher.bytes.length);
  return (StructuralHash){{digest.low64, digest.high64}};
}
