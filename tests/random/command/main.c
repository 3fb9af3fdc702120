// Differential testing: random programs, each run everywhere and at every fuse level. One that
// fails is shrunk and printed as an .ex file, which this command can run again.
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/random/listing.h"
#include "tests/random/trial.h"

enum { SKIPPED = 77, USAGE = 2 };

static const char usage[] =
    "usage: random-graphs [OPTION]... [FILE.ex]\n"
    "  --seed N        the first seed (1); with a file, the seed of its data and settings\n"
    "  --count N       how many seeds (20, or 1 with a file)\n"
    "  --device NAME   planner, interpreter, cpu, sim or cuda; may be repeated (all but cuda)\n"
    "  --fuse LEVEL    none, pointwise or full, and may be repeated (all)\n"
    "  --large FILE    on a GPU, also plan as if tensors were large; add all kernels to FILE\n"
    "  --gradcheck     check gradients by finite differences, and run the backward programs\n"
    "  --print         print the programs, and run nothing\n"
    "  --whole         do not shrink a program that fails\n";

// By DeviceKind and by FuseLevel.
static const char *const devices[] = {"interpreter", "cpu", "cuda", "sim", "planner", NULL};
static const char *const levels[] = {"none", "pointwise", "full", NULL};

typedef struct {
  Trial trial;
  int count;
  bool print, whole;
  const char *file;
} Options;

static bool add_choice(unsigned *set, const char *const *names, const char *name) {
  for (int i = 0; names[i]; i++)
    if (strcmp(names[i], name) == 0) return *set |= 1U << i;
  return false;
}

static bool parse(int count, char **words, Options *options) {
  static const struct option known[] = {
      {"seed", true, NULL, 's'},   {"count", true, NULL, 'n'},      {"device", true, NULL, 'd'},
      {"fuse", true, NULL, 'f'},   {"large", true, NULL, 'l'},      {"print", false, NULL, 'p'},
      {"whole", false, NULL, 'w'}, {"gradcheck", false, NULL, 'g'}, {0}};
  Trial *trial = &options->trial;
  for (int option; (option = getopt_long(count, words, "", known, NULL)) != -1;) {
    if (option == 's') trial->seed = strtoull(optarg, NULL, 10);
    if (option == 'n') options->count = (int)strtol(optarg, NULL, 10);
    if (option == 'l') trial->large_log = optarg;
    trial->gradcheck |= option == 'g';
    options->print |= option == 'p';
    options->whole |= option == 'w';
    if (option == '?' || (option == 'd' && !add_choice(&trial->devices, devices, optarg)) ||
        (option == 'f' && !add_choice(&trial->levels, levels, optarg)))
      return false;
  }
  options->file = words[optind];
  if (!options->count) options->count = options->file ? 1 : 20;
  if (!trial->devices)
    trial->devices = 1U << PLANNER | 1U << INTERPRETER | 1U << DEVICE_CPU | 1U << DEVICE_SIM;
  if (!trial->levels) trial->levels = (2U << FUSE_FULL) - 1;
  return count <= optind + 1;
}

static Listing read_listing(Arena *arena, const char *path) {
  Listing listing = {0};
  FILE *file = fopen(path, "r");
  if (!file) {
    perror(path);
    exit(USAGE);
  }
  for (char line[4096]; fgets(line, sizeof line, file);)
    if (*line != '#') ARRAY_PUSH(arena, listing, arena_string(arena, line, strcspn(line, "\n")));
  fclose(file);
  return listing;
}

// Keeps the verdict of the smallest program that has failed.
static bool still_fails(void *context, const char *text) {
  Verdict *verdict = context, next = trial_run(verdict->least, text);
  if (next.failed) *verdict = next;
  return next.failed;
}

static void print_failure(Arena *arena, const Verdict *verdict, Listing listing) {
  printf("# random-graphs --seed %" PRIu64 "%s fails on %s:\n", verdict->least.seed,
         verdict->least.gradcheck ? " --gradcheck" : "", verdict->setting);
  for (const char *line = verdict->reason; *line; line += *line == '\n') {
    int length = (int)strcspn(line, "\n");
    printf("#   %.*s\n", length, line);
    line += length;
  }
  printf("%s\n", listing_text(arena, listing));
}

int main(int count, char **words) {
  Options options = {.trial.seed = 1};
  if (!parse(count, words, &options)) {
    fputs(usage, stderr);
    return USAGE;
  }
  static Arena arena; // Static, so that a child that exits has not leaked it.
  if (!options.print && !trial_is_possible(options.trial.devices)) return SKIPPED;
  int failures = 0;
  Verdict total = {0};
  for (int i = 0; i < options.count; i++, options.trial.seed++, arena_free(&arena)) {
    Listing listing = options.file ? read_listing(&arena, options.file)
                                   : listing_generate(&arena, options.trial.seed);
    if (options.print) {
      printf("# Seed %" PRIu64 "\n%s\n", options.trial.seed, listing_text(&arena, listing));
      continue;
    }
    Verdict verdict = trial_run(options.trial, listing_text(&arena, listing));
    total.kernels += verdict.kernels;
    total.elements += verdict.elements;
    total.exact += verdict.exact;
    total.close += verdict.close;
    total.gradients.agreed += verdict.gradients.agreed;
    total.gradients.unclear += verdict.gradients.unclear;
    if (i % 25 == 24) fprintf(stderr, "%d graphs, %d failed\n", i + 1, failures + verdict.failed);
    if (!verdict.failed) continue;
    failures++;
    fprintf(stderr, "seed %" PRIu64 " fails\n", options.trial.seed);
    if (!options.whole) listing = listing_shrink(&arena, listing, still_fails, &verdict);
    print_failure(&arena, &verdict, listing);
  }
  if (options.print) return 0;
  if (options.trial.gradcheck)
    printf("%d gradients agreed with finite differences, and %d could not be told\n",
           total.gradients.agreed, total.gradients.unclear);
  double percent = 100.0 / (double)(total.elements + !total.elements);
  printf("%d launches gave %" PRId64 " elements: %.0f%% were held to the bit, and %.0f%% more to "
         "within 1%%\n%d passed, %d failed\n",
         total.kernels, total.elements, percent * (double)total.exact,
         percent * (double)total.close, options.count - failures, failures);
  return failures > 0;
}
