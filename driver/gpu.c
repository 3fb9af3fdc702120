#include "driver/gpu.h"

#include <jansson.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "driver/text_file.h"
#include "runtime/report/words.h"

// For each architecture, a model whose SMs have the same limits.
static const struct {
  int arch;
  const char *model;
} families[] = {
    {75, "t4"},       {80, "a100"},     {86, "rtx4090"},  {87, "rtx4090"},
    {89, "rtx4090"},  {90, "h100"},     {100, "b200"},    {103, "b200"},
    {110, "rtx4090"}, {120, "rtx4090"}, {121, "rtx4090"},
};

// NULL if the architecture is unknown.
static Target *family_of(Arena *arena, const char *arch) {
  char *end;
  long number = strtol(arch + (strncmp(arch, "sm_", 3) == 0 ? 3 : 0), &end, 10);
  for (int i = 0; i < COUNT_OF(families); i++) {
    if (families[i].arch != number || (*end && strcmp(end, "a") != 0)) continue;
    Target *target = arena_copy(arena, target_named(families[i].model), sizeof *target);
    if (target->gpu.arch != number)
      target->name = arena_format(arena, "%s as sm_%ld", target->name, number);
    target->gpu.arch = families[i].arch;
    target_borrow_tensor_rates(target, target_named(families[i].model));
    return target;
  }
  return NULL;
}

static void list_architectures(Diagnostics *diagnostics) {
  Text known = {.arena = diagnostics->arena};
  for (int i = 0; i < COUNT_OF(families); i++)
    text_format(&known, "%ssm_%d", i ? ", " : "", families[i].arch);
  diag_help(diagnostics, "the architectures are %s", text_string(&known));
}

const Target *gpu_of_arch(Arena *arena, const char *arch, Diagnostics *diagnostics) {
  const Target *target = family_of(arena, arch);
  if (target) return target;
  diag_fail(diagnostics, STATUS_USAGE, "unknown architecture '%s'", arch);
  list_architectures(diagnostics);
  return NULL;
}

// The ranges are wide. They catch a figure in the wrong unit, and keep the planner's sums in range.
typedef struct {
  const char *key;
  double least, most;
  enum { FIELD_DOUBLE, FIELD_INT, FIELD_INT64 } type;
  int offset; // In a Target.
  bool required;
  bool needs_arch; // It means nothing to the plain roofline.
} Field;

#define TYPE_OF(x) _Generic(x, double : FIELD_DOUBLE, int : FIELD_INT, int64_t : FIELD_INT64)
#define MEMBER(member) .type = TYPE_OF((Target){0}.member), .offset = offsetof(Target, member)

static const Field fields[] = {
    {"bytes_per_second", 1e8, 1e16, MEMBER(bytes_per_second), .required = true},
    {"flops_per_second", 1e8, 1e19, MEMBER(f32_flops_per_second), .required = true},
    {"sm_count", 1, 4096, MEMBER(gpu.sm_count), .required = true, .needs_arch = true},
    {"f64_flops_per_second", 1e6, 1e19, MEMBER(f64_flops_per_second)},
    {"tensor_flops_per_second", 1e8, 1e20, MEMBER(tensor_flops_per_second)},
    {"tf32_flops_per_second", 1e8, 1e20, MEMBER(tf32_flops_per_second)},
    {"fp8_flops_per_second", 1e8, 1e20, MEMBER(fp8_flops_per_second)},
    {"int8_ops_per_second", 1e8, 1e20, MEMBER(int8_ops_per_second)},
    {"copy_efficiency", 0.01, 1, MEMBER(copy_efficiency), .needs_arch = true},
    {"launch_seconds", 1e-9, 1e-2, MEMBER(launch_seconds)},
    {"bytes_in_flight_per_sm", 1 << 10, 1 << 20, MEMBER(gpu.bytes_in_flight), .needs_arch = true},
    {"shared_bytes_per_sm", 64 << 10, 1 << 20, MEMBER(gpu.shared_bytes_per_sm), .needs_arch = true},
    {"threads_per_sm", 1024, 4096, MEMBER(gpu.threads_per_sm), .needs_arch = true},
    {"l2_bytes", 1 << 18, 0x1p36, MEMBER(gpu.l2_bytes), .needs_arch = true},
    {"memory_bytes", 1 << 20, 0x1p48, MEMBER(gpu.memory_bytes), .needs_arch = true},
};

static bool read_field(json_t *card, const Field *field, Target *target, const char *path,
                       Diagnostics *diagnostics) {
  json_t *json = json_object_get(card, field->key);
  double value = json_number_value(json);
  bool integral = field->type != FIELD_DOUBLE;
  if (field->needs_arch && target->has_only_rates)
    return !json || diag_error(diagnostics, NOWHERE,
                               "%s has \"%s\", so it needs an \"arch\", such as \"sm_86\"", path,
                               field->key);
  if (!json)
    return !field->required ||
           diag_error(diagnostics, NOWHERE, "%s lacks \"%s\"", path, field->key);
  if (!json_is_number(json) || value < field->least || value > field->most ||
      (integral && value != floor(value)))
    return diag_error(diagnostics, NOWHERE, "%s: \"%s\" must be %s from %g to %g", path, field->key,
                      integral ? "an integer" : "a number", field->least, field->most);
  void *member = (char *)target + field->offset;
  if (field->type == FIELD_DOUBLE) *(double *)member = value;
  if (field->type == FIELD_INT) *(int *)member = (int)value;
  if (field->type == FIELD_INT64) *(int64_t *)member = (int64_t)value;
  return json_object_del(card, field->key) == 0;
}

static bool read_figures(json_t *card, Target *target, const char *path, Diagnostics *diagnostics) {
  const Target family = *target;
  target->f64_flops_per_second = target->tensor_flops_per_second = 0;
  target->tf32_flops_per_second = target->fp8_flops_per_second = target->int8_ops_per_second = 0;
  bool read = true;
  for (int i = 0; i < COUNT_OF(fields); i++)
    read &= read_field(card, &fields[i], target, path, diagnostics);
  if (!read) return false;
  if (json_object_size(card) > 0)
    return diag_error(diagnostics, NOWHERE, "%s has an unknown key, \"%s\"", path,
                      valid_text(diagnostics->arena, json_object_iter_key(json_object_iter(card))));
  // The rates that are left out keep the proportions of the card's family.
  double scale = target->f32_flops_per_second / family.f32_flops_per_second;
  if (target->f64_flops_per_second == 0)
    target->f64_flops_per_second = scale * family.f64_flops_per_second;
  if (target->tensor_flops_per_second == 0)
    target->tensor_flops_per_second = scale * family.tensor_flops_per_second;
  Target usual = *target;
  target_borrow_tensor_rates(&usual, &family);
  if (target->tf32_flops_per_second == 0)
    target->tf32_flops_per_second = usual.tf32_flops_per_second;
  if (target->fp8_flops_per_second == 0) target->fp8_flops_per_second = usual.fp8_flops_per_second;
  if (target->int8_ops_per_second == 0) target->int8_ops_per_second = usual.int8_ops_per_second;
  return true;
}

static void release(void *json) { json_decref(json); }

// The name reaches the comments of emitted code, so it is kept to plain characters.
enum { LONGEST_NAME = 40 };
static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_.+()";

static bool is_plain_name(const char *name) {
  return name && *name && strlen(name) <= LONGEST_NAME && !name[strspn(name, plain)];
}

static const Target *gpu_from_file(Arena *arena, const char *path, Diagnostics *diagnostics) {
  const Source *file = read_text_file(arena, path, diagnostics);
  if (!file) return NULL;
  json_error_t error;
  json_t *card = json_loadb(file->text, file->length, JSON_REJECT_DUPLICATES, &error);
  arena_defer(arena, release, card);
  const char *name = json_string_value(json_object_get(card, "name"));
  const char *arch = json_string_value(json_object_get(card, "arch"));
  Target *target = arch ? family_of(arena, arch) : NULL;
  if (!json_object_get(card, "arch"))
    target = arena_copy(arena, (Target[]){target_of_rates()}, sizeof *target);
  if (!card) {
    diag_error(diagnostics, NOWHERE, "%s:%d: %s", path, error.line, valid_text(arena, error.text));
  } else if (!is_plain_name(name)) {
    diag_error(diagnostics, NOWHERE,
               "%s needs a \"name\" of up to 40 ASCII letters, digits, spaces and -_.+()", path);
  } else if (!target) {
    diag_error(diagnostics, NOWHERE, "%s needs an \"arch\", such as \"sm_86\"", path);
    list_architectures(diagnostics);
  } else {
    target->name = arena_format(arena, "%s", name);
    json_object_del(card, "name");
    json_object_del(card, "arch");
    if (read_figures(card, target, path, diagnostics)) return target;
  }
  return NULL;
}

const Target *gpu_named(Arena *arena, const char *name, Diagnostics *diagnostics) {
  if (target_named(name)) return target_named(name);
  if (strchr(name, '/') || strcasestr(name, ".json"))
    return gpu_from_file(arena, name, diagnostics);
  Text known = {.arena = arena};
  for (int i = 0; target_model(i); i++) text_format(&known, "%s, ", target_model(i)->name);
  diag_fail(diagnostics, STATUS_USAGE, "unknown GPU '%s'", name);
  diag_help(diagnostics, "choose from %sor describe a card in a .json file", text_string(&known));
  return NULL;
}

const char *gpu_description(Arena *arena, const Target *target) {
  char *name = arena_format(arena, "%.*s", LONGEST_NAME, target->name);
  for (char *at = name; *(at += strspn(at, plain));) *at = '_';
  Text text = {.arena = arena};
  text_format(&text, "{\"name\": \"%s\"", name);
  if (!target->has_only_rates) text_format(&text, ", \"arch\": \"sm_%d\"", target->gpu.arch);
  for (const Field *field = fields; field < fields + COUNT_OF(fields); field++) {
    if (field->needs_arch && target->has_only_rates) continue;
    const void *member = (const char *)target + field->offset;
    double value = field->type == FIELD_DOUBLE ? *(const double *)member
                   : field->type == FIELD_INT  ? *(const int *)member
                                               : (double)*(const int64_t *)member;
    if (value > 0) text_format(&text, ", \"%s\": %.15g", field->key, value);
  }
  text_put(&text, "}");
  return text_string(&text);
}
