// One table gives getopt its options and --help its text.
#include "driver/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/report/words.h"

typedef struct {
  Arena *arena;
  Options *options;
  Diagnostics *diagnostics;
  const char *option, *value;
} Parser;

static bool expected(const Parser *parser, const char *what) {
  return diag_fail(parser->diagnostics, STATUS_USAGE, "--%s takes %s, not '%s'", parser->option,
                   what, parser->value);
}

// The value's place among "a|b|c", or -1.
static int choose(const Parser *parser, const char *choices) {
  char *rest = arena_format(parser->arena, "%s", choices);
  for (int place = 0; rest; place++)
    if (strcmp(strsep(&rest, "|"), parser->value) == 0) return place;
  expected(parser, choices);
  return -1;
}

static bool read_define(Parser *parser) {
  const char *equals = strchr(parser->value, '=');
  if (!equals || equals == parser->value || !equals[1])
    return diag_fail(parser->diagnostics, STATUS_USAGE, "-D takes NAME=VALUE, not '%s'",
                     parser->value);
  Define define = {arena_string(parser->arena, parser->value, (size_t)(equals - parser->value)),
                   equals + 1};
  // As with a C compiler, the last one counts.
  ARRAY_EACH (earlier, parser->options->defines)
    if (strcmp(earlier->name, define.name) == 0) return *earlier = define, true;
  ARRAY_PUSH(parser->arena, parser->options->defines, define);
  return true;
}

static bool read_input(Parser *parser) {
  ARRAY_PUSH(parser->arena, parser->options->inputs, parser->value);
  return true;
}

static bool read_sweep(Parser *parser) {
  if (parser->options->sweep.name)
    return diag_fail(parser->diagnostics, STATUS_USAGE, "--sweep varies one name at a time");
  return sweep_parse(parser->arena, parser->value, &parser->options->sweep, parser->diagnostics);
}

static bool read_emit(Parser *parser) {
  int kind = choose(parser, "cuda|ptx|cubin|c|ir|kir|dot");
  parser->options->emit = (EmitKind)kind;
  return kind >= 0;
}

static bool read_name(Parser *parser) {
  parser->options->name = parser->value;
  bool legal = isalpha((unsigned char)*parser->value);
  for (const char *c = parser->value; *c; c++) legal &= isascii(*c) && (isalnum(*c) || *c == '_');
  return legal || expected(parser, "a letter followed by letters, digits and underscores");
}

static bool read_fuse(Parser *parser) {
  int level = choose(parser, "none|pointwise|full");
  parser->options->fuse = (FuseLevel)level;
  return level >= 0;
}

static bool read_math(Parser *parser) {
  int mode = choose(parser, "strict|fast");
  parser->options->fast_math = mode == 1;
  return mode >= 0;
}

static bool read_device(Parser *parser) {
  return device_parse(parser->value, &parser->options->device) ||
         expected(parser, "auto|cpu|cuda[:N]|sim");
}

static bool read_integer(const Parser *parser, uint64_t *integer) {
  char *end;
  errno = 0;
  *integer = strtoumax(parser->value, &end, 10);
  return end != parser->value && !*end && errno == 0;
}

static bool read_seed(Parser *parser) {
  return read_integer(parser, &parser->options->seed) || expected(parser, "an integer");
}

static bool read_threads(Parser *parser) {
  uint64_t threads;
  if (!read_integer(parser, &threads) || threads < 1 || threads > 1024)
    return expected(parser, "a number from 1 to 1024");
  parser->options->device.threads = (int)threads;
  return true;
}

static bool read_tolerance(Parser *parser) {
  Tolerance *tolerance = &parser->options->tolerance;
  bool relative = strcmp(parser->option, "rtol") == 0;
  char *end;
  double value = strtod(parser->value, &end);
  *(relative ? &tolerance->has_rtol : &tolerance->has_atol) = true;
  *(relative ? &tolerance->rtol : &tolerance->atol) = value;
  return (end != parser->value && !*end && value >= 0 && isfinite(value)) ||
         expected(parser, "a number that is not negative");
}

// An option with no `read` is stored at `field`: a bool, or its value as a string.
typedef struct {
  const char *name, *value, *help;
  bool (*read)(Parser *);
  size_t field;
  char letter;
  const char *heading; // Of the group that starts here.
} Option;

#define STORED(member) .field = offsetof(Options, member)

// clang-format off
static const Option table[] = {
    {"bench", NULL, "run both plans, and add measured times to the report", STORED(bench),
     .heading = "What to do (by default, report kernels, bytes and predicted times)"},
    {"check", NULL, "compare both plans with a float64 reference", STORED(check)},
    {"explain", NULL, "say what went into each kernel, and what would help", STORED(explain)},
    {"sweep", "NAME=A,B,..", "one row for each value; A..B doubles from A to B", .read = read_sweep},
    {"run", NULL, "run on the data given with --input", STORED(run)},
    {"emit", "KIND", "print cuda, ptx, cubin, c, ir, kir or dot", .read = read_emit},
    {"export", "DIR", "write kernels, a launcher and a header", STORED(export_folder)},
    {"devices", NULL, "list devices, libraries and GPU models", STORED(devices)},
    {"help", NULL, "print this", STORED(help), .letter = 'h'},
    {"version", NULL, "print the version", STORED(version)},

    {"define", "NAME=VALUE", "override a dim, const or type", .read = read_define, .letter = 'D',
     .heading = "How to compile"},
    {"backward", "INPUTS", "take the program that gives these inputs' gradients, as in x,w; "
     "--export writes it beside the forward one", STORED(backward)},
    {"fuse", "LEVEL", "none, pointwise or full (the default)", .read = read_fuse},
    {"math", "MODE", "strict (the default) or fast", .read = read_math},
    {"device", "DEVICE", "where to run: auto, cpu, cuda, cuda:N or sim", .read = read_device},
    {"gpu", "NAME", "the GPU to plan for: a model, or a .json file", STORED(gpu)},
    {"arch", "sm_XX", "the same, by architecture", STORED(arch)},
    {"threads", "N", "how many CPU threads to use", .read = read_threads},
    {"tune", NULL, "time other schedules, and remember the fastest", STORED(tune)},

    {"input", "DATA", "NAME=FILE.npy, NAME=NUMBER, NAME=FILE:TENSOR, or a .safetensors or .npz "
     "file or a checkpoint's index or folder, which binds by name",
     .read = read_input, .heading = "Data"},
    {"seed", "N", "seeds the inputs that --check and --bench draw", .read = read_seed},
    {"rtol", "X", "the relative tolerance of --check", .read = read_tolerance},
    {"atol", "X", "the absolute tolerance of --check", .read = read_tolerance},

    {"output", "PATH", "where --emit writes; for --run, a .safetensors file, a .npy file or a "
     "directory", STORED(output), .letter = 'o', .heading = "Output"},
    {"name", "NAME", "the prefix of the kernels and symbols that --emit and --export write",
     .read = read_name},
    {"rate", "DIM", "add how many of this dim go through in a second", STORED(rate)},
    {"json", NULL, "print the report as JSON", STORED(json)},
    {"csv", NULL, "print the report's totals, or a sweep, as CSV", STORED(csv)},
    {"html", "FILE", "write the report as one self-contained page", STORED(html)},
    {"svg", "FILE", "write the roofline picture, with a sweep's path", STORED(svg)},
    {"traffic", "FILE", "write the picture of kernels and memory traffic", STORED(traffic)},
};
// clang-format on

void options_help(Text *out) {
  text_put(out, "Usage: fusec PROGRAM.ex [OPTION]...\n"
                "Fuse a tensor program into few kernels, and show what that saves.\n"
                "A PROGRAM of - is read from standard input.\n");
  for (const Option *option = table; option < table + COUNT_OF(table); option++) {
    if (option->heading) text_format(out, "\n%s:\n", option->heading);
    const char *letter = option->letter ? arena_format(out->arena, "-%c,", option->letter) : "";
    const char *form = arena_format(out->arena, "  %3s --%s %s", letter, option->name,
                                    option->value ? option->value : "");
    put_paragraph(out, padded(out->arena, form, 28), option->help);
  }
  text_put(out, "\nExit status: 0 success, 1 a wrong program or wrong data, 2 wrong usage,\n"
                "3 something missing from the machine, 4 a mismatch found by --check.\n");
}

static bool read_option(Parser *parser, const Option *option) {
  parser->option = option->name;
  parser->value = optarg;
  if (option->read) return option->read(parser);
  void *field = (char *)parser->options + option->field;
  if (option->value)
    *(const char **)field = optarg;
  else
    *(bool *)field = true;
  return !option->value || *optarg || expected(parser, option->value);
}

// getopt gives an option's letter if it has one, and otherwise its place, counted from here.
enum { FIRST_PLACE = 256 };
static int code_of(int place) {
  return table[place].letter ? table[place].letter : FIRST_PLACE + place;
}

static const Option *option_of(int code) {
  for (int place = 0; place < COUNT_OF(table); place++)
    if (code_of(place) == code) return &table[place];
  return NULL;
}

static bool refuse_option(Parser *parser, int code, const char *argument) {
  const Option *option = option_of(optopt);
  if (option && code == ':')
    return diag_fail(parser->diagnostics, STATUS_USAGE, "%s needs a value: %s", argument,
                     option->value);
  if (option)
    return diag_fail(parser->diagnostics, STATUS_USAGE, "--%s takes no value", option->name);
  if (optopt) argument = arena_format(parser->arena, "-%c", optopt);
  diag_fail(parser->diagnostics, STATUS_USAGE, "unknown option '%s'", argument);
  diag_help(parser->diagnostics, "%sfusec --help lists the options",
            optopt ? "a word takes two dashes, as in --bench; " : "");
  return false;
}

bool options_want_report(const Options *o) {
  return o->check || o->bench || o->explain || o->sweep.name || o->json || o->csv || o->html ||
         o->svg || o->traffic || o->rate;
}

static bool is_same_file(const char *a, const char *b) {
  struct stat one, other;
  return a && b && stat(a, &one) == 0 && stat(b, &other) == 0 && S_ISREG(one.st_mode) &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static bool is_same_output(const char *a, const char *b) {
  struct stat existing;
  return is_same_file(a, b) || (a && b && strcmp(a, b) == 0 && stat(a, &existing) != 0);
}

// The first rule that the options break, or NULL.
static const char *conflict(const Options *o) {
  bool emits = o->emit != EMIT_NOTHING, writes_code = emits || o->export_folder;
  bool emits_for_gpu = o->emit <= EMIT_CUBIN, names_gpu = o->gpu || o->arch;
  bool on_cpu = o->device.kind == DEVICE_CPU;
  Options without_json = *o;
  without_json.json = false;
  const struct {
    bool broken;
    const char *rule;
  } rules[] = {
      {o->devices && o->program, "--devices takes no program"},
      {o->devices && (writes_code || o->run || options_want_report(&without_json)),
       "--devices stands alone, or with --json"},
      {!o->devices && !o->program, "no program is given; fusec --help says how to give one"},
      {emits && o->export_folder, "choose one of --emit and --export"},
      {writes_code && (o->run || o->tune || options_want_report(o)),
       "--emit and --export write code, and neither run it nor report on it"},
      {o->output && !emits && !o->run, "-o goes with --emit or --run"},
      {o->name && o->emit > EMIT_C && !o->export_folder,
       "--name goes with --export, or with --emit cuda, ptx, cubin or c"},
      {o->backward && o->run, "--run takes no --backward; call grad in the program"},
      {o->sweep.name && o->run, "--run takes one set of sizes, so it cannot be swept"},
      {o->sweep.name && (o->explain || o->traffic),
       "--explain and --traffic show one plan, not a sweep"},
      {is_same_file(o->program, o->output) || is_same_file(o->program, o->html) ||
           is_same_file(o->program, o->svg) || is_same_file(o->program, o->traffic),
       "the output would overwrite the program"},
      {is_same_output(o->html, o->svg) || is_same_output(o->html, o->traffic) ||
           is_same_output(o->svg, o->traffic),
       "--html, --svg and --traffic each need a file of their own"},
      {o->json && o->csv, "choose one of --json and --csv"},
      {o->explain && o->csv, "--explain has no CSV form"},
      {(o->tolerance.has_rtol || o->tolerance.has_atol) && !o->check,
       "--rtol and --atol go with --check"},
      {on_cpu && names_gpu, "--gpu and --arch name a GPU, but the device is the CPU"},
      {on_cpu && emits_for_gpu, "that kind of code is for a GPU, but the device is the CPU"},
      {o->emit == EMIT_C && (names_gpu || (o->device.kind != DEVICE_AUTO && !on_cpu)),
       "--emit c is for the CPU, but a GPU is named"},
      {o->tune && o->device.kind == DEVICE_SIM,
       "--tune needs times, and the simulator reports none"},
  };
  for (int i = 0; i < COUNT_OF(rules); i++)
    if (rules[i].broken) return rules[i].rule;
  return NULL;
}

bool options_parse(Arena *arena, int count, char **arguments, Options *options,
                   Diagnostics *diagnostics) {
  struct option known[COUNT_OF(table) + 1] = {0};
  for (int i = 0; i < COUNT_OF(table); i++)
    known[i] = (struct option){table[i].name, table[i].value != NULL, NULL, code_of(i)};
  *options = (Options){.emit = EMIT_NOTHING, .fuse = FUSE_FULL};
  Parser parser = {arena, options, .diagnostics = diagnostics};

  // The "-" hands over each program's name in its place, as code 1.
  ARRAY(const char *) programs = {0};
  for (int code; (code = getopt_long(count, arguments, "-:hD:o:", known, NULL)) != -1;) {
    if (code == 1)
      ARRAY_PUSH(arena, programs, optarg);
    else if (option_of(code) ? !read_option(&parser, option_of(code))
                             : !refuse_option(&parser, code, arguments[optind - 1]))
      return false;
  }
  while (optind < count) ARRAY_PUSH(arena, programs, arguments[optind++]);
  if (options->help || options->version) return true;
  if (programs.count > 1)
    return diag_fail(diagnostics, STATUS_USAGE, "fusec takes one program, but got '%s' and '%s'",
                     programs.items[0], programs.items[1]);
  if (programs.count) options->program = programs.items[0];

  const char *rule = conflict(options);
  if (rule) return diag_fail(diagnostics, STATUS_USAGE, "%s", rule);
  options->device.seed = options->seed;
  options->bench |= options->tune && !options->run && !options->check;
  return true;
}
