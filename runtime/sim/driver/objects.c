// The one list of everything that has a handle, newest first.
#include <stdlib.h>

#include "runtime/sim/driver/driver.h"

static const char *const KIND_NAMES[] = {"module", "function",         "stream",       "event",
                                         "graph",  "executable graph", "cuBLAS handle"};

static Object *objects;
static uintptr_t last_serial = 0x1000; // Small numbers name the default streams.

void *new_handle(void) { return opaque(last_serial += 16); }

void *object_create(Card *card, ObjectKind kind, size_t bytes) {
  Object *object = calloc(1, bytes);
  if (!object) return NULL;
  *object = (Object){kind, new_handle(), card, .next = objects};
  card->made[kind]++;
  return objects = object;
}

void object_destroy(Object *object) {
  Object **link = &objects;
  while (*link != object) link = &(*link)->next;
  *link = object->next;
  object->card->made[object->kind]--;
  arena_free(&object->arena);
  free(object);
}

void *object_find(const Card *card, ObjectKind kind, const void *handle) {
  Object *object = objects;
  while (object && (object->handle != handle || object->kind != kind)) object = object->next;
  if (object && (!card || object->card == card)) return object;
  refuse(CUDA_ERROR_INVALID_HANDLE, "the %s %s", KIND_NAMES[kind],
         object ? "belongs to another context" : "does not exist");
  return NULL;
}

void *object_next(const Card *card, ObjectKind kind, const void *previous) {
  Object *object = previous ? ((const Object *)previous)->next : objects;
  while (object && (object->card != card || object->kind != kind)) object = object->next;
  return object;
}

CUresult give_back(const Call *call, ObjectKind kind, const void *handle) {
  FIND(Object, object, NULL, kind, handle);
  object_destroy(object);
  return call->result;
}
