// One invocation of fusec. Each thing that it can be asked to do has a file in this folder.
#ifndef FUSEC_DRIVER_CLI_COMMAND_H
#define FUSEC_DRIVER_CLI_COMMAND_H

#include "codegen/codegen.h"
#include "driver/cli/options.h"

typedef struct {
  Arena *arena;
  Diagnostics *diagnostics;
  Options options;
  Job job;
  Text out; // For standard output, where it goes once the command is done.
} Command;

// Settles what to plan for, and opens the device if one is needed.
bool choose_machine(Command *command);

// Gives the job a derivation, if --backward asks for one.
bool choose_backward(Command *command);

// What --emit cuda or c writes. At --fuse none the two plans are one. `map` may be NULL.
const char *command_code(const Command *command, const Plan *unfused, const Plan *plan,
                         SourceMap *map);

bool command_devices(Command *command);
bool command_emit(Command *command, const Program *program);
bool command_run(Command *command, const Program *program);
bool command_report(Command *command, const Program *program);
bool command_sweep(Command *command);

#endif
