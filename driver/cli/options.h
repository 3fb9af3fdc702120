// The command line, parsed and found consistent. Nothing here has looked at a file or a device.
#ifndef FUSEC_DRIVER_CLI_OPTIONS_H
#define FUSEC_DRIVER_CLI_OPTIONS_H

#include "driver/sweep.h"

typedef enum {
  EMIT_CUDA,
  EMIT_PTX,
  EMIT_CUBIN,
  EMIT_C,
  EMIT_IR,
  EMIT_KIR,
  EMIT_DOT,
  EMIT_NOTHING
} EmitKind;

typedef struct {
  const char *program;
  ARRAY(Define) defines;
  ARRAY(const char *) inputs;
  SweepValues sweep;

  bool run, check, bench, explain, tune, devices, help, version;
  EmitKind emit;
  const char *export_folder, *name, *backward;

  FuseLevel fuse;
  bool fast_math;
  DeviceOptions device;
  const char *gpu, *arch;
  uint64_t seed;
  Tolerance tolerance;

  bool json, csv;
  const char *output, *html, *svg, *traffic, *rate;
} Options;

bool options_parse(Arena *arena, int count, char **arguments, Options *options,
                   Diagnostics *diagnostics);

void options_help(Text *out);

// --run alone prints no report.
bool options_want_report(const Options *options);

#endif
