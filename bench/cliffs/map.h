// The sweep as a picture: a row for each series, and a cell for each length.
#ifndef FUSEC_BENCH_CLIFFS_MAP_H
#define FUSEC_BENCH_CLIFFS_MAP_H

#include "bench/cliffs/measure.h"

void draw_map(Results results, const char *title, Text *svg);

#endif
