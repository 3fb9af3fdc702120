// Choosing a device, and the calls that only pass through to its back end.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/backend.h"

bool device_parse(const char *name, DeviceOptions *options) {
  static const char *const names[] = {
      [DEVICE_AUTO] = "auto", [DEVICE_CPU] = "cpu", [DEVICE_CUDA] = "cuda", [DEVICE_SIM] = "sim"};
  for (int kind = 0; kind < COUNT_OF(names); kind++) {
    if (strcmp(name, names[kind]) != 0) continue;
    options->kind = (DeviceKind)kind;
    options->ordinal = 0;
    return true;
  }
  if (strncmp(name, "cuda:", 5) != 0 || name[5] < '0' || name[5] > '9') return false;
  char *end;
  long ordinal = strtol(name + 5, &end, 10);
  if (*end || ordinal > INT_MAX) return false;
  options->kind = DEVICE_CUDA;
  options->ordinal = (int)ordinal;
  return true;
}

Device *device_open(Arena *arena, DeviceOptions options, Diagnostics *diagnostics) {
  if (options.kind == DEVICE_AUTO) options.kind = installed_gpu(arena) ? DEVICE_CUDA : DEVICE_CPU;
  return (options.kind == DEVICE_CPU ? cpu_open : cuda_open)(arena, options, diagnostics);
}

DeviceKind device_kind(const Device *device) { return device->kind; }
const char *device_name(const Device *device) { return device->name; }
const Target *device_target(const Device *device) { return &device->target; }

void record_finding(Arena *arena, Findings *findings, const char *name, bool is_device,
                    const char *detail, const Diagnostics *attempt) {
  Text reason = {.arena = arena};
  if (!detail)
    ARRAY_EACH (said, attempt->list)
      text_format(&reason, "%s%s", reason.length ? "; " : "", said->message);
  ARRAY_PUSH(arena, *findings,
             (Finding){name, is_device, detail != NULL, detail ? detail : text_string(&reason)});
}

Findings device_survey(Arena *arena) {
  Findings findings = {0};
  cpu_survey(arena, &findings);
  cuda_survey(arena, &findings);
  return findings;
}

void *device_alloc(Arena *arena, const Device *device, size_t bytes, Diagnostics *diagnostics) {
  return device->backend->alloc(arena, device, bytes ? bytes : 1, diagnostics);
}

bool device_has_room(const Device *device, double bytes, Diagnostics *diagnostics) {
  return device->backend->has_room(device, bytes, diagnostics);
}

bool device_upload(const Device *device, void *to, const void *from, size_t bytes,
                   Diagnostics *diagnostics) {
  return !bytes || device->backend->transfer(device, COPY_UP, to, from, bytes, diagnostics);
}

bool device_download(const Device *device, void *to, const void *from, size_t bytes,
                     Diagnostics *diagnostics) {
  return !bytes || device->backend->transfer(device, COPY_DOWN, to, from, bytes, diagnostics);
}
