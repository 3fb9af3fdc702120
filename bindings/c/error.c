// The boundary between the compiler, which keeps diagnostics in arenas and jumps when memory runs
// out, and a caller, which gets one value to look at and free.
#include <stdlib.h>
#include <string.h>

#include "bindings/c/handles.h"

_Static_assert((int)FUSEC_ERROR_PROGRAM == STATUS_PROGRAM &&
                   (int)FUSEC_ERROR_USAGE == STATUS_USAGE &&
                   (int)FUSEC_ERROR_ENVIRONMENT == STATUS_ENVIRONMENT,
               "an error's status is the command's");

static const fusec_error no_memory = {FUSEC_ERROR_ENVIRONMENT, "fusec: error: out of memory\n"};

fusec_error *out_of_memory(void) { return (fusec_error *)&no_memory; }

void fusec_error_free(fusec_error *error) {
  if (error != &no_memory) free(error);
}

typedef struct {
  Work *work;
  void *subject;
  Arena scratch;
  fusec_error *error;
} Attempt;

static void work_and_render(void *subject) {
  Attempt *attempt = subject;
  Diagnostics diagnostics = {.arena = &attempt->scratch};
  if (attempt->work(attempt->subject, &diagnostics)) return;
  Text text = {.arena = &attempt->scratch};
  diag_render(&diagnostics, &text, false);
  fusec_error *error = calloc(1, sizeof *error + text.length + 1);
  if (error)
    *error = (fusec_error){(fusec_status)diagnostics.status,
                           memcpy(error + 1, text_string(&text), text.length)};
  attempt->error = error ? error : out_of_memory();
}

fusec_error *guarded(Arena *arena, Work *work, void *subject) {
  Attempt attempt = {work, subject, {.parent = arena}, NULL};
  bool returned = arena_try(arena, work_and_render, &attempt);
  arena_free(&attempt.scratch);
  return returned ? attempt.error : out_of_memory();
}
