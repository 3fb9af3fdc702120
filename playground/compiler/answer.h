// What the page asks of the compiler, and the parts of the answer. Both are JSON.
#ifndef FUSEC_PLAYGROUND_COMPILER_ANSWER_H
#define FUSEC_PLAYGROUND_COMPILER_ANSWER_H

#include <jansson.h>

#include "driver/cli/command.h"

// The request has a program's "text", the command's "arguments", and "measured" points for the
// roofline. Only if it "explains" is the explanation made, which takes several more plans. The
// caller frees the answer, which is NULL if memory ran out.
char *playground_answer(const char *request);

// In views.c. Everything that the page shows of a report. The sweep, which may be empty, is
// tabulated as it was asked for, and drawn as `path`.
json_t *views_json(Command *command, const Report *report, Sweep sweep, Sweep path);

#endif
