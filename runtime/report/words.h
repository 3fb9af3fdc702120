// Numbers and names as people read them, shared by every form of the report.
#ifndef FUSEC_RUNTIME_REPORT_WORDS_H
#define FUSEC_RUNTIME_REPORT_WORDS_H

#include "runtime/report/report.h"

enum { PAGE_COLUMNS = 80 };

// Three significant digits: "0.0833", "171", "1365".
const char *show_number(Arena *arena, double value);
// With a decimal prefix: "12.0 MB", "67.0 TFLOP/s", and with no unit "2.15 G".
const char *show_amount(Arena *arena, double value, const char *unit);
const char *show_bytes(Arena *arena, double bytes);
const char *show_seconds(Arena *arena, double seconds);
// "97%", "0.4%"
const char *show_share(Arena *arena, double share);
// "1 kernel", "3 kernels".
const char *show_count(Arena *arena, int64_t count, const char *noun);
// "3-5, 9"
const char *show_lines(Arena *arena, Lines lines);

// "add x2, layernorm", or "2 others, layernorm" if that is all that fits.
const char *show_operators(Arena *arena, const Launch *launch, int columns);

// The program's name, with this many of its defines.
const char *show_program(Arena *arena, const Report *report, int defines);
// The device and its ceilings, saying where the figures come from.
const char *show_device(Arena *arena, const Report *report);
const char *show_ceilings(Arena *arena, const Target *target);

extern const char unsteady_times[];

// The operator that computes a value.
const char *value_maker(const Node *node);
// The user's name for a value, or a description of it, and the line that computes it.
const char *value_name(Arena *arena, const Node *node);
int value_line(const Node *node);
// Both, with its type and size.
const char *show_value(Arena *arena, const Plan *plan, const Node *node);

// Without the comments and blank lines that end it.
int source_lines(const Source *source);
const char *line_text(Arena *arena, const Source *source, int line);

// A copy that is valid UTF-8 and has no control character but the newline.
const char *valid_text(Arena *arena, const char *text);
// At most this many characters, ending in ".." if some were cut.
const char *clipped(Arena *arena, const char *text, int columns);
// Exactly this many, left-aligned.
const char *padded(Arena *arena, const char *text, int columns);

// `lead`, then the words, broken to fit the page and aligned after the lead.
void put_paragraph(Text *out, const char *lead, const char *words);
// The program and the device, and the ceilings that matter to them.
void put_heading(Text *out, const Report *report, int defines);

#endif
