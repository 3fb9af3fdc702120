// A reduction may run along a short axis that memory runs along, and a long one beyond the axes
// that it keeps, as a group norm of a channels-last image does. Its short axes are then *folded*:
// they count as columns, whose partial states the next launch merges as it does those of chunks.
#ifndef FUSEC_PASSES_SCHEDULE_FOLDING_H
#define FUSEC_PASSES_SCHEDULE_FOLDING_H

#include "passes/schedule/schedule.h"

// Gives the context a folded body, and turns its schedule into one of columns. Returns false, and
// changes neither, if the body is not of that shape.
bool fold_short_axes(SchedulingContext *context, Schedule *schedule);

#endif
