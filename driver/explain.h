// What would happen if something were different, found by changing it and planning again.
#ifndef FUSEC_DRIVER_EXPLAIN_H
#define FUSEC_DRIVER_EXPLAIN_H

#include "driver/job.h"

// Fills in the changes that would help, the best first, or one entry saying that none would.
void explain_suggest(Arena *arena, const Job *job, const Program *program, Report *report);

// Fills in what only the page shows: the emitted code, and the program on each known GPU.
void explain_illustrate(Arena *arena, const Job *job, const Program *program, Report *report);

#endif
