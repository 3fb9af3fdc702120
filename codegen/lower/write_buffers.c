// Stores whose runs wait in L1, to bypass the other caches as whole lines.
#include "codegen/lower/nest.h"
#include "ir/streaming.h"

void open_write_buffers(Nest *nest) {
  ARRAY_EACH (each, nest->body->values) {
    const Value *store = *each;
    if (!storage_of(nest, store)->buffered) continue;
    Indexing bytes = {PLACE_CACHE, 1,
                      .elements = write_buffer_bytes(nest->algebra, nest->part, store)};
    Instruction *memory = nest->write_buffers[store->id].memory =
        declare_array(nest, &bytes, name_of(nest, store, "buffer"), DTYPE_I32, DTYPE_U8);
    KIR_EFFECT_OF(nest->kir, "open_write_buffer", memory);
  }
}

void begin_buffered_runs(Nest *nest, const Point *point, const Job *job, const Expr *length) {
  Kir *kir = nest->kir;
  ARRAY_EACH (each, job->goals) {
    const Value *store = *each;
    WriteBuffer *buffer = &nest->write_buffers[store->id];
    if (!buffer->memory) continue;
    Instruction *output = parameter_of(nest, store->node, NULL);
    buffer->start = bind_at(nest, point, store->index);
    Instruction *to = kir_address(kir, output, buffer->start),
                *period = kir_number(kir, WRITE_PERIOD);
    KIR_EFFECT_OF(kir, "begin_buffered_run", buffer->memory, to, period);
    Instruction *place = KIR_CALL_OF(kir, "place_in_write_buffer", DTYPE_I64, to, period);
    place->scalar = true;
    place->name = name_of(nest, store, "place");
    buffer->run =
        kir_add(kir, (Instruction){KIR_VIEW, store->type, store->narrow, .args = {buffer->memory},
                                   .name = name_of(nest, store, "run"), .place = PLACE_CACHE,
                                   .operand = output->operand, .limit = length,
                                   .index = kir_atom(kir, place, buffer->memory->limit)});
  }
}

// The buffer has room for the lanes past the end, so they need no mask.
Instruction *store_in_buffer(Nest *nest, const Point *point, const Value *store) {
  const WriteBuffer *buffer = &nest->write_buffers[store->id];
  Instruction *made =
      kir_store(nest->kir, buffer->run,
                expr_sub(nest->algebra, bind_at(nest, point, store->index), buffer->start),
                point->values[store->args[0]->id]);
  made->type = store->type;
  made->narrow = store->narrow;
  return made;
}

void end_buffered_runs(Nest *nest, const Job *job, const Expr *length) {
  Kir *kir = nest->kir;
  ARRAY_EACH (store, job->goals) {
    Instruction *memory = nest->write_buffers[(*store)->id].memory;
    if (!memory) continue;
    Instruction *bytes =
        kir_index(kir, expr_times(nest->algebra, length, dtype_bytes((*store)->narrow)));
    KIR_EFFECT_OF(kir, "end_buffered_run", memory, bytes, kir_number(kir, WRITE_PERIOD));
  }
}

void drain_write_buffers(Nest *nest) {
  ARRAY_EACH (value, nest->body->values) {
    Instruction *memory = nest->write_buffers[(*value)->id].memory;
    if (memory) KIR_EFFECT_OF(nest->kir, "drain_write_buffer", memory);
  }
}
