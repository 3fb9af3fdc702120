#include <string.h>

#include "codegen/opt/passes.h"

typedef struct {
  const char *name;
  Pass *run;
  Visit *visit;
} NamedPass;

// clang-format off
#define WHOLE(pass) {#pass, .run = (pass)}
#define EACH(pass) {#pass, .visit = (pass)}

static const NamedPass for_cuda[] = {
    WHOLE(simplify_kir), EACH(widen_loads), EACH(pack_16_bit_arithmetic), WHOLE(widen_stores),
    WHOLE(simplify_kir), WHOLE(hoist_loads), EACH(select_cuda_accesses), EACH(select_intrinsics),
    WHOLE(simplify_kir), {0}};

static const NamedPass for_cpu[] = {
    WHOLE(simplify_kir), EACH(pack_integers), EACH(split_at_masks), WHOLE(fission),
    EACH(prefetch_gathers), EACH(feed_column_tiles), EACH(transpose_records), EACH(group_stores),
    WHOLE(scalarize), EACH(version_at_quotients), EACH(select_cpu_accesses),
    EACH(select_intrinsics), WHOLE(simplify_kir), {0}};
// clang-format on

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
  for (const NamedPass *pass = kir->lanes ? for_cpu : for_cuda; pass->name; pass++) {
    if (pass->run)
      pass->run(kir);
    else
      kir_visit(kir, pass->visit, (void *)options);
    if (dump || !pass[1].name) check(kir, pass->name, dump, &last);
  }
}
