// One point of the sweep, and its floors.
#ifndef FUSEC_BENCH_CLIFFS_MEASURE_H
#define FUSEC_BENCH_CLIFFS_MEASURE_H

#include <math.h>
#include <stdio.h>

#include "runtime/device.h"

typedef struct {
  const Device *device;
  Target rates;
  int64_t elements;
  bool checks;  // Each result is held to the language's bounds.
  FILE *record; // For bench/fit-cpu-costs, or NULL.
} Sweeper;

// The simulator has no clock. There a "time" is the longer of what its counts of sectors and of
// issued instructions would take at the card's peak rates.
typedef struct {
  int64_t length;
  double seconds, predicted_seconds;
  double bytes, memory_floor, arithmetic_floor;
  double sector_efficiency, instructions; // On the simulator.
} Point;

typedef struct {
  const char *name;
  ARRAY(Point) points;
} Series;

typedef ARRAY(Series) Results;

static inline double over_floor(const Point *point) {
  return point->seconds / fmax(point->memory_floor, point->arithmetic_floor);
}

typedef struct {
  double per_byte; // In a plain copy of as many elements as a point has.
  // The sum of the operators' times for one element of a long row, which on a CPU lies in L1.
  double per_element;
} Floors;

bool measure_floors(Arena *arena, const Sweeper *sweeper, const char *operators, const char *dtype,
                    Floors *floors, Diagnostics *diagnostics);

bool measure_point(Arena *arena, const Sweeper *sweeper, const char *name, const char *program,
                   const char *dtype, Floors floors, Point *point,
                   Diagnostics *diagnostics);

#endif
