#include <string.h>

#include "codegen/opt/passes.h"

typedef struct {
  const char *name;
  Pass *run;
} NamedPass;

#define PASS(name)                                                                                 \
  { #name, name }

static const NamedPass for_cuda[] = {PASS(simplify_kir),           PASS(widen_loads),
                                     PASS(pack_16_bit_arithmetic), PASS(widen_stores),
                                     PASS(simplify_kir),           PASS(hoist_loads),
                                     PASS(select_cuda_accesses),   PASS(select_intrinsics),
                                     PASS(simplify_kir),           {0}};

static const NamedPass for_cpu[] = {
    PASS(simplify_kir),        PASS(split_at_masks),    PASS(fission),      PASS(group_stores),
    PASS(select_cpu_accesses), PASS(select_intrinsics), PASS(simplify_kir), {0}};

static void check(Kir *kir, const char *stage, Text *dump, Text *last) {
  const char *problem = kir_verify(kir);
  if (problem)
    invariant_broken(arena_format(kir->arena, "after %s, %s", stage, problem), __FILE__, __LINE__);
  if (!dump) return;
  Text now = {.arena = kir->arena};
  kir_dump(kir, &now);
  if (strcmp(text_string(&now), text_string(last)) != 0)
    text_format(dump, "%s# after %s\n%s", dump->length ? "\n" : "", stage, text_string(&now));
  *last = now;
}

void run_passes(Kir *kir, const PassOptions *options, Text *dump) {
  Text last = {0};
  check(kir, "lowering", dump, &last);
  for (const NamedPass *pass = kir->lanes ? for_cpu : for_cuda; pass->run; pass++) {
    pass->run(kir, options);
    check(kir, pass->name, dump, &last);
  }
}
