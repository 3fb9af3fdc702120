// Sweeps families of graphs over row lengths and dtypes, and prints each point's time over its
// floor: the longer of moving its bytes once at a copy's rate, and of its operators' arithmetic.
#include <getopt.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cliffs/families.h"
#include "bench/cliffs/map.h"
#include "driver/rates.h"

static const char usage[] =
    "usage: shape-sweep [OPTION]...\n"
    "  --only REGEX      the series whose names match, such as 'softmax f32'\n"
    "  --lengths N,...   in place of 1 to a million\n"
    "  --elements N      in each point, or half as many of 64 bits\n"
    "  --threads N       1 unless told\n"
    "  --sim             count sectors and instructions in the simulator, and time nothing\n"
    "  --check           also hold each result to the language's bounds\n"
    "  --map FILE        draw the map, as SVG\n"
    "  --record FILE     write each launch's time and operations, for bench/fit-cpu-costs\n";

static const double FLOOR_LIMIT = 3, STEP_LIMIT = 2, MODEL_LIMIT = 1.5;

typedef struct {
  Sweeper sweeper;
  DeviceOptions device;
  ARRAY(int64_t) lengths;
  const char *only, *map, *record;
} Options;

static bool parse_count(const char *text, char **rest, int64_t *count) {
  *count = strtoll(text, rest, 10);
  if (*count > 0 && *count <= INT32_MAX && (!**rest || **rest == ',')) return true;
  fprintf(stderr, "shape-sweep: '%.*s' is not a whole number from 1 to %d\n",
          (int)strcspn(text, ","), text, INT32_MAX);
  return false;
}

static bool parse_options(Arena *arena, int count, char **words, Options *options) {
  static const struct option known[] = {{"only", 1, NULL, 'o'},     {"lengths", 1, NULL, 'l'},
                                        {"elements", 1, NULL, 'e'}, {"threads", 1, NULL, 't'},
                                        {"sim", 0, NULL, 's'},      {"check", 0, NULL, 'c'},
                                        {"map", 1, NULL, 'm'},      {"record", 1, NULL, 'r'},
                                        {"help", 0, NULL, 'h'},     {0}};
  for (int option; (option = getopt_long(count, words, "", known, NULL)) != -1;) {
    char *rest = NULL;
    int64_t number = 0;
    if (strchr("let", option) && !parse_count(optarg, &rest, &number)) return false;
    switch (option) {
    case 'l':
      ARRAY_PUSH(arena, options->lengths, number);
      while (*rest) {
        if (!parse_count(rest + 1, &rest, &number)) return false;
        ARRAY_PUSH(arena, options->lengths, number);
      }
      break;
    case 'e': options->sweeper.elements = number; break;
    case 't': options->device.threads = (int)number; break;
    case 's': options->device.kind = DEVICE_SIM; break;
    case 'h': fputs(usage, stdout), exit(0);
    case 'c': options->sweeper.checks = true; break;
    case 'o': options->only = optarg; break;
    case 'm': options->map = optarg; break;
    case 'r': options->record = optarg; break;
    default: return false;
    }
  }
  // The fit is to one core's times.
  return optind == count &&
         (!options->record || (options->device.kind == DEVICE_CPU && options->device.threads == 1));
}

// An H100 in proportion, so small that a tensor that is quick to simulate is large for it.
static const Target *small_card(Arena *arena) {
  Target *card = arena_copy(arena, target_named("h100"), sizeof *card);
  double share = 1.0 / card->gpu.sm_count;
  card->gpu.sm_count = 1;
  card->gpu.l2_bytes = 128 << 10;
  card->bytes_per_second *= share;
  card->f32_flops_per_second *= share;
  card->f64_flops_per_second *= share;
  return card;
}

static bool report_failure(Arena *arena, const char *where, const Diagnostics *diagnostics) {
  Text text = {.arena = arena};
  diag_render(diagnostics, &text, false);
  fprintf(stderr, "shape-sweep: %s:\n%s", where, text_string(&text));
  return false;
}

static bool sweep_series(Arena *arena, const Options *options, const Family *family, DType dtype,
                         Series *series) {
  ARRAY_EACH (length, options->lengths)
    ARRAY_PUSH(arena, series->points, (Point){.length = *length});
  Arena *own = arena_child(arena);
  Diagnostics diagnostics = {.arena = own};
  int64_t failed = 0;
  if (!measure_series(own, &options->sweeper, family, dtype, series, &failed, &diagnostics))
    return report_failure(arena,
                          failed
                              ? arena_format(arena, "%s, N = %lld", series->name, (long long)failed)
                              : series->name,
                          &diagnostics);
  arena_free(own);
  printf("%-20s", series->name);
  ARRAY_EACH (point, series->points) printf(" %4.1f", over_floor(point));
  putchar('\n');
  fflush(stdout);
  return true;
}

// A ceiling is the best that any try shows.
static bool measure_rates(Arena *arena, Sweeper *sweeper, Diagnostics *diagnostics) {
  enum { TRIES = 3 };
  Target *best = &sweeper->rates, rates;
  for (int try = 0; try < (sweeper->checks ? 1 : TRIES); try++) {
    if (!device_rates(arena, sweeper->device, true, try ? &rates : best, diagnostics)) return false;
    if (!try) continue;
    best->f32_flops_per_second = fmax(best->f32_flops_per_second, rates.f32_flops_per_second);
    best->cpu.cache_bytes_per_second =
        fmax(best->cpu.cache_bytes_per_second, rates.cpu.cache_bytes_per_second);
  }
  return true;
}

// Each of these scores a series' point by a ratio, or gives NaN.
typedef double Score(const Point *points, int i);

static double either_way(double ratio) { return fmax(ratio, 1 / ratio); }
static double floor_score(const Point *points, int i) { return over_floor(&points[i]); }

static double step_score(const Point *points, int i) {
  return i ? either_way(points[i].seconds / points[i].bytes /
                        (points[i - 1].seconds / points[i - 1].bytes))
           : NAN;
}

static double model_score(const Point *points, int i) {
  return either_way(points[i].predicted_seconds / points[i].seconds);
}

static double sector_score(const Point *points, int i) { return 1 / points[i].sector_efficiency; }

static double instruction_score(const Point *points, int i) {
  return points[i].instructions / points[i].bytes;
}

typedef struct {
  double score;
  const char *name;
  long long length;
} Scored;

static int by_score(const void *a, const void *b) {
  double first = ((const Scored *)a)->score, second = ((const Scored *)b)->score;
  return (first < second) - (first > second);
}

static void summarise(Arena *arena, Results results, const char *what, Score *score, double limit) {
  enum { MOST_NAMED = 6 };
  ARRAY(Scored) all = {0};
  int within = 0;
  ARRAY_EACH (series, results)
    for (int i = 0; i < series->points.count; i++) {
      Scored scored = {score(series->points.items, i), series->name,
                       series->points.items[i].length};
      if (!isnan(scored.score)) ARRAY_PUSH(arena, all, scored);
      within += scored.score <= limit;
    }
  if (!all.count) return;
  qsort(all.items, (size_t)all.count, sizeof *all.items, by_score);
  printf("\n%s: median %.2f; %d of %d (%.1f%%) are within %g.\n", what,
         all.items[all.count / 2].score, within, all.count, 100.0 * within / all.count, limit);
  for (int i = 0; i < MOST_NAMED && i < all.count - within; i++)
    printf("  %5.1f  %s, N = %lld\n", all.items[i].score, all.items[i].name, all.items[i].length);
}

static bool write_map(Arena *arena, const Options *options, Results results) {
  const char *title =
      options->device.kind == DEVICE_SIM
          ? "Simulated sectors or instructions for an H100, as a multiple of the floor's"
          : arena_format(arena, "Measured time on %d CPU thread%s, as a multiple of the floor",
                         options->device.threads, options->device.threads > 1 ? "s" : "");
  Text svg = {.arena = arena};
  draw_map(results, title, &svg);
  FILE *file = fopen(options->map, "w");
  bool written = file && fputs(text_string(&svg), file) >= 0;
  if (file) written &= fclose(file) == 0;
  if (!written) perror(options->map);
  return written;
}

static bool sweep(Arena *arena, Options *options, const regex_t *only) {
  Sweeper *sweeper = &options->sweeper;
  bool simulated = options->device.kind == DEVICE_SIM;
  Diagnostics diagnostics = {.arena = arena};
  if (simulated) options->device.model = small_card(arena);
  if (!sweeper->elements) sweeper->elements = simulated ? 1 << 16 : 1 << 20;
  for (int i = 0, given = options->lengths.count; !given && i < COUNT_OF(lengths); i++)
    if (lengths[i] <= sweeper->elements) ARRAY_PUSH(arena, options->lengths, lengths[i]);
  sweeper->device = device_open(arena, options->device, &diagnostics);
  if (!sweeper->device || !measure_rates(arena, sweeper, &diagnostics))
    return report_failure(arena, "the device", &diagnostics);

  printf("%-20s", "N");
  ARRAY_EACH (length, options->lengths)
    printf(*length < 10000 ? " %4.0f" : "%4.0fk", (double)*length / (*length < 10000 ? 1 : 1e3));
  putchar('\n');
  Results results = {0};
  for (const Family *family = families; family < families + COUNT_OF(families); family++)
    for (const char *rest = family->dtypes; *rest; rest += strspn(rest, " ")) {
      const char *dtype = arena_string(arena, rest, strcspn(rest, " "));
      rest += strlen(dtype);
      Series series = {.name = arena_format(arena, "%s %s", family->name, dtype)};
      if (regexec(only, series.name, 0, NULL, 0)) continue;
      DType type = DTYPE_F32;
      dtype_parse(dtype, &type);
      if (!sweep_series(arena, options, family, type, &series)) return false;
      ARRAY_PUSH(arena, results, series);
    }
  if (!results.count) {
    fprintf(stderr, "shape-sweep: no series matches '%s'\n", options->only);
    return false;
  }
  summarise(arena, results, "Over the floor", floor_score, FLOOR_LIMIT);
  summarise(arena, results, "From the length before, per byte", step_score, STEP_LIMIT);
  if (simulated) {
    summarise(arena, results, "Sectors touched over sectors used", sector_score, 2);
    summarise(arena, results, "Instructions per byte of the floor", instruction_score, 7);
  } else {
    summarise(arena, results, "The cost model's error", model_score, MODEL_LIMIT);
  }
  return !options->map || write_map(arena, options, results);
}

int main(int count, char **words) {
  Arena arena = {0};
  Options options = {.device = {DEVICE_CPU, .threads = 1}, .only = ""};
  regex_t only;
  if (!parse_options(&arena, count, words, &options) ||
      regcomp(&only, options.only, REG_EXTENDED | REG_NOSUB))
    return fputs(usage, stderr), 2;
  if (options.record && !(options.sweeper.record = fopen(options.record, "w")))
    return perror(options.record), 1;
  bool done = sweep(&arena, &options, &only);
  if (options.record && fclose(options.sweeper.record)) perror(options.record), done = false;
  regfree(&only);
  arena_free(&arena);
  return !done;
}
