// A CPU's stores can bypass the cache only as whole lines. Runs that do not fill those as they are
// made may first be gathered in a *write buffer*, which stays in L1.
#ifndef FUSEC_IR_STREAMING_H
#define FUSEC_IR_STREAMING_H

#include "ir/kernel.h"
#include "ir/records.h"

enum {
  WRITE_PERIOD = 512, // A write buffer is emptied when its runs pass a multiple of so many bytes.
  // What it holds beside a run: a line of state, a period, and the lines that a last vector fills.
  WRITE_BUFFER_SLACK = CACHE_LINE + WRITE_PERIOD + 2 * CACHE_LINE,
};

// Runs that adjoin need no buffer if each is a multiple of so many elements: of whole vectors, with
// narrow elements several to a lane, or across columns, of whole lines.
static inline int64_t streaming_unit(const Schedule *schedule, const Value *store) {
  int size = dtype_bytes(store->narrow);
  if (schedule->vectors_across_rows) return CACHE_LINE / size;
  return size < WORD_BYTES ? schedule->width * WORD_BYTES / size : schedule->width;
}

// 0 if the value has none.
static inline const Expr *write_buffer_bytes(Algebra *algebra, const Part *part,
                                             const Value *value) {
  if (!part->storage[value->id].buffered) return expr_constant(algebra, 0);
  const Expr *run = axes_extent(algebra, part->body, part->schedule.vectored);
  return expr_plus(algebra, array_bytes(algebra, run, dtype_bytes(value->narrow)),
                   WRITE_BUFFER_SLACK);
}

#endif
