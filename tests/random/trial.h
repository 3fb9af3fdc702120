// One program, run on the interpreter, the CPU and the simulator, and judged.
#ifndef FUSEC_TESTS_RANDOM_TRIAL_H
#define FUSEC_TESTS_RANDOM_TRIAL_H

#include "tests/random/gradcheck.h"

// The elements of a tensor in row-major order, repeated until it is full.
typedef struct {
  const char *name;
  ARRAY(const char *) numbers;
} Stated;

// What a written test settles, and a random one leaves to chance.
typedef struct {
  Bindings bindings;
  ARRAY(Stated) given, wanted;
  bool as_large;
} Script;

// These stand beside the real devices. The planner plans and emits, and runs nothing.
enum { INTERPRETER = DEVICE_AUTO, PLANNER = DEVICE_SIM + 1 };

// The seed chooses the data, the card, the CPU's lanes and the planner's options.
typedef struct {
  uint64_t seed;
  unsigned devices, levels; // A bit for each DeviceKind, and for each FuseLevel.
  const Script
      *script; // NULL for a random graph. With one, the planner's other options are its defaults.
  // If not NULL, a GPU also runs the program planned as large, and this file gets all its kernels.
  const char *large_log;
  bool gradcheck; // The interpreter checks the gradients, and the devices run the backward program.
} Trial;

typedef struct {
  bool failed;
  Trial least; // As little of the trial as shows the failure.
  char setting[256], reason[2048];
  // Of the elements that were compared, those that had to be one value, or lie within 1%.
  int64_t elements, exact, close;
  int kernels;
  Gradcheck gradients;
} Verdict;

// Runs in a process of its own, so that a crash or an endless loop is one more verdict.
Verdict trial_run(Trial trial, const char *text);

// Whether the libraries for these devices are installed. If not, says which is missing.
bool trial_is_possible(unsigned devices);

// What the simulator poses as: t4, a100, h100 and b200 in turn.
enum { CARDS = 4 };
const Target *trial_card(uint64_t seed);

#endif
