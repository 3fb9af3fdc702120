// Times random graphs on one CPU thread, fused and unfused, and lists those where fusion loses.
//
//   fusion-gain [FIRST_SEED [COUNT [FILE]]]
//
// FILE gets each launch's time and operations, for bench/fit-cpu-costs.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/launch_records.h"
#include "driver/rates.h"
#include "tests/random/awkward.h"
#include "tests/random/listing.h"

enum { ROUNDS = 7 };
static const double ROUND_SECONDS = 0.003, NOTABLE_LOSS = 1.2;

// The fused time over the unfused, or NaN if the graph cannot be run.
static double slowdown(Arena *arena, uint64_t seed, FILE *record) {
  Diagnostics diagnostics = {.arena = arena};
  const char *text = listing_text(arena, listing_generate(arena, seed));
  const Program *program = compile_program(
      arena, source_new(arena, "random.ex", text, strlen(text)), &(Bindings){0}, &diagnostics);
  const Device *device =
      device_open(arena, (DeviceOptions){.kind = DEVICE_CPU, .threads = 1}, &diagnostics);
  if (!program || !device) return NAN;
  const Tensor *inputs = awkward_inputs(arena, program->graph, program->dims, seed, true);
  Run runs[2];
  for (int fused = 0; fused < 2; fused++) {
    PlanOptions options = {.fuse = fused ? FUSE_FULL : FUSE_NONE, .dims = program->dims};
    Compiled compiled;
    if (!compile_for_device(arena, device, program->graph, options, &compiled, &diagnostics) ||
        !run_once(arena, device, compiled, inputs, &runs[fused], &diagnostics))
      return NAN;
  }
  // Taking turns, so that both meet the same noise.
  double best[] = {INFINITY, INFINITY};
  for (int turn = 0; turn < 2 * ROUNDS; turn++) {
    Run *run = &runs[turn % 2];
    PlanTimings timings;
    if (!context_time(arena, run->context, &run->arguments,
                      (TimingOptions){.seconds = ROUND_SECONDS, .whole_only = true}, &timings,
                      &diagnostics))
      return NAN;
    best[turn % 2] = fmin(best[turn % 2], timings.whole.seconds);
  }
  Target rates;
  if (record && !device_rates(arena, device, false, &rates, &diagnostics)) return NAN;
  for (int fused = 0; record && fused < 2; fused++)
    record_launches(arena, &runs[fused], &rates, best[fused], arena_format(arena, "%d", (int)seed),
                    record);
  if (best[1] > NOTABLE_LOSS * best[0])
    printf("seed %d: %.3g us unfused, %.3g us fused, %.2f times slower\n", (int)seed, 1e6 * best[0],
           1e6 * best[1], best[1] / best[0]);
  return best[1] / best[0];
}

int main(int count, char **words) {
  long first = count > 1 ? strtol(words[1], NULL, 10) : 1;
  long graphs = count > 2 ? strtol(words[2], NULL, 10) : 300, timed = 0, losses = 0;
  FILE *record = count > 3 ? fopen(words[3], "w") : NULL;
  if (count > 3 && !record) return perror(words[3]), 1;
  double logarithms = 0, worst = 0;
  for (long seed = first; seed < first + graphs; seed++) {
    Arena arena = {0};
    double ratio = slowdown(&arena, (uint64_t)seed, record);
    arena_free(&arena);
    if (isnan(ratio)) continue;
    timed++;
    losses += ratio > NOTABLE_LOSS;
    logarithms += log(ratio);
    worst = fmax(worst, ratio);
  }
  printf("%ld of %ld graphs were timed. Fusion gains %.2fx in geometric mean. %ld are over %.1f "
         "times slower, and the worst takes %.2f times as long.\n",
         timed, graphs, exp(-logarithms / (double)timed), losses, NOTABLE_LOSS, worst);
  return (record && fclose(record)) || !timed;
}
