// What a scan may give, in whatever order a device combines its terms.
#ifndef FUSEC_DRIVER_BOUNDS_SCAN_H
#define FUSEC_DRIVER_BOUNDS_SCAN_H

#include "driver/bounds/array.h"

void bound_scan(const Node *node, const RangeArray *args, RangeArray *out);

#endif
