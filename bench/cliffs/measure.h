// The points of one series, and their floors.
#ifndef FUSEC_BENCH_CLIFFS_MEASURE_H
#define FUSEC_BENCH_CLIFFS_MEASURE_H

#include <math.h>
#include <stdio.h>

#include "runtime/device.h"

typedef struct {
  const char *name, *dtypes, *program;
  // The same operators on `x`, `y` and `z` of T[R, N], along the rows. They give the arithmetic
  // floor, and have no awkward layout for a cliff to hide in.
  const char *operators;
} Family;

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

// Fills in the series' points, whose lengths are given. On failure, `diagnostics` says why and
// `failed` is the length, or 0 for a floor.
bool measure_series(Arena *arena, const Sweeper *sweeper, const Family *family, DType dtype,
                    Series *series, int64_t *failed, Diagnostics *diagnostics);

#endif
