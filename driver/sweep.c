#include "driver/sweep.h"

#include <inttypes.h>
#include <string.h>

static bool parse_range(Arena *arena, const char *item, SweepValues *values) {
  char *end;
  int64_t first = strtoimax(item, &end, 10);
  if (strncmp(end, "..", 2) != 0) return false;
  int64_t last = strtoimax(end + 2, &end, 10);
  if (*end || first < 1 || last < first || last > INT64_MAX / 2) return false;
  for (int64_t value = first; value < last; value *= 2)
    ARRAY_PUSH(arena, values->values, arena_format(arena, "%" PRId64, value));
  ARRAY_PUSH(arena, values->values, arena_format(arena, "%" PRId64, last));
  return true;
}

bool sweep_parse(Arena *arena, const char *text, SweepValues *values, Diagnostics *diagnostics) {
  char *rest = arena_format(arena, "%s", text);
  values->name = strsep(&rest, "=");
  bool valid = rest && *values->name;
  while (valid && rest) {
    const char *item = strsep(&rest, ",");
    item += strspn(item, " ");
    valid = strstr(item, "..") ? parse_range(arena, item, values) : *item != '\0';
    if (valid && !strstr(item, "..")) ARRAY_PUSH(arena, values->values, item);
  }
  if (valid) return true;
  diag_fail(diagnostics, STATUS_USAGE, "cannot read the sweep '%s'", text);
  diag_help(diagnostics, "write a list, as in B=1,16,256, or a doubling range, as in B=1..256");
  return false;
}

Job job_with_define(Arena *arena, const Job *job, Define define) {
  ARRAY(Define) defines = {0};
  for (int i = 0; i < job->define_count; i++)
    if (strcmp(job->defines[i].name, define.name) != 0) ARRAY_PUSH(arena, defines, job->defines[i]);
  ARRAY_PUSH(arena, defines, define);
  Job changed = *job;
  changed.defines = defines.items;
  changed.define_count = defines.count;
  return changed;
}

typedef struct {
  Arena *arena;
  const Job *whole;
  const char *row;
} RowProgress;

static void announce_row(void *context, const char *step) {
  const RowProgress *progress = context;
  job_announce(progress->whole, arena_format(progress->arena, "%s: %s", progress->row, step));
}

bool sweep_run(Arena *arena, const Job *job, const SweepValues *values, Sweep *sweep,
               Diagnostics *diagnostics) {
  ARRAY_EACH (value, values->values) {
    int said = diagnostics->list.count, errors = diagnostics->errors;
    RowProgress progress = {arena, job,
                            arena_format(arena, "%s=%s (%d of %d)", values->name, *value,
                                         sweep->count + 1, values->values.count)};
    Job row = job_with_define(arena, job, (Define){values->name, *value});
    row.progress = announce_row;
    row.progress_context = &progress;
    job_announce(&row, "planning");
    const Program *program = job_program(arena, &row, diagnostics);
    const Report *report = program ? job_report(arena, &row, program, diagnostics) : NULL;
    if (diagnostics->errors > errors)
      diag_note(diagnostics, NOWHERE, "this is with %s=%s", values->name, *value);
    if (!report) return false;
    // Every row would repeat the first one's warnings. Only the tuner has news for each.
    if (sweep->count > 0 && diagnostics->errors == errors && !job->tune)
      diagnostics->list.count = said;
    ARRAY_PUSH(arena, *sweep, report);
  }
  return true;
}
