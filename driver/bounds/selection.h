// The ranges of topk's values and positions.
#ifndef FUSEC_DRIVER_BOUNDS_SELECTION_H
#define FUSEC_DRIVER_BOUNDS_SELECTION_H

#include "driver/bounds/array.h"

void bound_selection(Arena *scratch, const Node *node, const RangeArray *x, RangeArray *out);

#endif
