#include "runtime/report/words.h"

#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *show_number(Arena *arena, double value) {
  double size = fabs(value);
  if (value == 0) return "0";
  if (!isfinite(value) || size < 1e-3 || size >= 1e7) return arena_format(arena, "%.2g", value);
  int decimals = size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;
  return arena_format(arena, "%.*f", decimals, value);
}

const char *show_amount(Arena *arena, double value, const char *unit) {
  static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
  int step = 0;
  for (; value >= 999.5 && step < COUNT_OF(prefixes) - 1; step++) value /= 1000;
  const char *number = step == 0 && value == floor(value) ? arena_format(arena, "%.0f", value)
                                                          : show_number(arena, value);
  return arena_format(arena, "%s%s%s%s", number, step || *unit ? " " : "", prefixes[step], unit);
}

const char *show_bytes(Arena *arena, double bytes) { return show_amount(arena, round(bytes), "B"); }

const char *show_seconds(Arena *arena, double seconds) {
  static const char *const units[] = {"s", "ms", "us", "ns"};
  int step = 0;
  for (; seconds > 0 && seconds < 0.9995 && step < COUNT_OF(units) - 1; step++) seconds *= 1000;
  return arena_format(arena, "%s %s", show_number(arena, seconds), units[step]);
}

const char *show_share(Arena *arena, double share) {
  if (isnan(share)) return "-";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return arena_format(arena, "%.*f%%", share > 0 && share < 0.0995, 100 * share);
}

const char *show_count(Arena *arena, int64_t count, const char *noun) {
  const char *ending = count == 1 ? "" : noun[strlen(noun) - 1] == 'h' ? "es" : "s";
  return arena_format(arena, "%" PRId64 " %s%s", count, noun, ending);
}

const char *show_lines(Arena *arena, Lines lines) {
  Text text = {.arena = arena};
  for (int first = 0, last = 0; first < lines.count; first = ++last) {
    while (last + 1 < lines.count && lines.items[last + 1] == lines.items[last] + 1) last++;
    text_format(&text, "%s%d", first ? ", " : "", lines.items[first]);
    if (last > first) text_format(&text, "-%d", lines.items[last]);
  }
  return text_string(&text);
}

const char *show_operators(Arena *arena, const Launch *launch, int columns) {
  typedef struct {
    const char *name;
    int uses;
  } Tally;
  ARRAY(Tally) tallies = {0};
  ARRAY_EACH (origin, launch->operators) {
    int i = 0;
    while (i < tallies.count && strcmp(tallies.items[i].name, (*origin)->name) != 0) i++;
    if (i == tallies.count) ARRAY_PUSH(arena, tallies, {(*origin)->name, 0});
    tallies.items[i].uses++;
  }
  if (tallies.count == 0) return "copy";

  // The last operators say most about a kernel, so the first ones give way.
  const char *shown = "", *fitting = NULL;
  int left = launch->operators.count;
  for (const Tally *tally = &ARRAY_LAST(tallies); left > 0; tally--) {
    const char *uses = tally->uses > 1 ? arena_format(arena, " x%d", tally->uses) : "";
    shown = arena_format(arena, "%s%s%s%s", tally->name, uses, *shown ? ", " : "", shown);
    left -= tally->uses;
    const char *whole =
        left ? arena_format(arena, "%s, %s", show_count(arena, left, "other"), shown) : shown;
    if (!fitting || (int)strlen(whole) <= columns) fitting = whole;
  }
  return clipped(arena, fitting, columns);
}

const char *show_device(Arena *arena, const Report *report) {
  const Target *target = &report->target;
  switch (report->kind) {
  case REPORT_MODEL:
    return arena_format(arena, "%s (a model, from %s)", target->name,
                        target->has_only_rates ? "its rates alone" : "peak figures");
  case REPORT_SIM: return arena_format(arena, "%s (simulated, with peak figures)", target->name);
  case REPORT_CUDA: return arena_format(arena, "%s (measured ceilings)", report->hardware);
  case REPORT_CPU: break;
  }
  return arena_format(arena, "%s (%s, measured ceilings)", report->hardware,
                      show_count(arena, target->cpu.threads, "thread"));
}

const char *show_ceilings(Arena *arena, const Target *target) {
  double bandwidth = target->bytes_per_second;
  return arena_format(arena, "%s, %s in FP32, ridge at %s FLOP/byte",
                      show_amount(arena, bandwidth, "B/s"),
                      show_amount(arena, target->f32_flops_per_second, "FLOP/s"),
                      show_number(arena, target->f32_flops_per_second / bandwidth));
}

const char unsteady_times[] =
    "A second timing disagreed with the first, so other work was using this device, and the "
    "measured times mean little.";

const char *value_maker(const Node *node) {
  return node->origin ? node->origin->name : op_info(node->op)->name;
}

const char *value_name(Arena *arena, const Node *node) {
  return node->name ? node->name : arena_format(arena, "the result of %s", value_maker(node));
}

int value_line(const Node *node) { return node->origin ? span_line(node->origin->span) : 0; }

const char *show_value(Arena *arena, const Plan *plan, const Node *node) {
  double bytes = shape_count(node->shape, plan->options.dims) * dtype_bytes(node->dtype);
  return arena_format(arena, "%s (line %d, %s%s, %s)", value_name(arena, node), value_line(node),
                      dtype_name(node->dtype), shape_string(arena, node->shape),
                      show_bytes(arena, bytes));
}

int source_lines(const Source *source) {
  int line = source->length ? span_line((Span){source, source->length - 1, source->length}) : 0;
  for (; line > 0; line--) {
    Span span = source_line(source, line);
    size_t first = span.begin + strspn(source->text + span.begin, " \t");
    if (first < (size_t)span.end && source->text[first] != '#') break;
  }
  return line;
}

const char *line_text(Arena *arena, const Source *source, int line) {
  Span span = source_line(source, line);
  return valid_text(arena, arena_string(arena, source->text + span.begin, span.end - span.begin));
}

// The length of the character that starts here, or 0 if none does that JSON, XML and a terminal
// all take as text.
static int character_bytes(unsigned char *at) {
  if (*at < 0x80) return 1;
  wchar_t code = 0;
  char *in = (char *)at, *out = (char *)&code;
  size_t left = strnlen(in, 4), room = sizeof code;
  iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
  if ((intptr_t)decoder == -1) return 0;
  iconv(decoder, &in, &left, &out, &room);
  iconv_close(decoder);
  bool is_text = code >= 0xA0 && code <= 0x10FFFF && code != 0xFFFE && code != 0xFFFF;
  return is_text ? (int)(in - (char *)at) : 0;
}

const char *valid_text(Arena *arena, const char *text) {
  unsigned char *copy = (unsigned char *)arena_string(arena, text, strlen(text));
  for (unsigned char *at = copy; *at;) {
    int length = character_bytes(at);
    if (length == 0) *at = '?';
    if ((*at < ' ' && *at != '\n') || *at == 0x7F) *at = ' ';
    at += length ? length : 1;
  }
  return (const char *)copy;
}

// How many bytes the first characters take.
static int prefix_bytes(const char *text, int characters) {
  int bytes = 0;
  for (; text[bytes]; bytes++)
    if ((text[bytes] & 0xC0) != 0x80 && characters-- == 0) break;
  return bytes;
}

const char *clipped(Arena *arena, const char *text, int columns) {
  if (!text[prefix_bytes(text, columns)]) return text;
  return arena_format(arena, "%.*s..", prefix_bytes(text, columns - 2), text);
}

const char *padded(Arena *arena, const char *text, int columns) {
  text = clipped(arena, text, columns);
  return arena_format(arena, "%s%*s", text, columns - utf8_length(text, strlen(text)), "");
}

void put_paragraph(Text *out, const char *lead, const char *words) {
  int margin = utf8_length(lead, strlen(lead));
  text_put(out, lead);
  for (;;) {
    int fits = prefix_bytes(words, PAGE_COLUMNS - margin), end = fits;
    while (words[fits] && end > 0 && words[end] != ' ') end--;
    if (end == 0) end = fits;
    text_append(out, words, (size_t)end);
    words += end + strspn(words + end, " ");
    if (!*words) break;
    text_format(out, "\n%*s", margin, "");
  }
  text_put(out, "\n");
}

const char *show_program(Arena *arena, const Report *report, int defines) {
  Text text = {.arena = arena};
  text_put(&text, report->fused.plan->graph->source->name);
  for (int i = 0; i < defines; i++)
    text_format(&text, " %s=%s", report->defines.items[i].name, report->defines.items[i].value);
  if (report->fused.plan->options.fast_math) text_put(&text, " with fast math");
  return valid_text(arena, text_string(&text));
}

void put_heading(Text *out, const Report *report, int defines) {
  Arena *arena = out->arena;
  const Target *target = &report->target;
  put_paragraph(out, "",
                arena_format(arena, "%s on %s", show_program(arena, report, defines),
                             show_device(arena, report)));
  text_line(out, "%s", show_ceilings(arena, target));
  double ceiling = plan_ceiling(&report->fused, target);
  if (ceiling != target->f32_flops_per_second)
    text_line(out, "%s %s, ridge at %s FLOP/byte", show_amount(arena, ceiling, "FLOP/s"),
              ceiling == target->f64_flops_per_second    ? "in FP64"
              : ceiling == target->tf32_flops_per_second ? "on the tensor cores in TF32"
                                                         : "on the tensor cores",
              show_number(arena, ceiling / target->bytes_per_second));
}
