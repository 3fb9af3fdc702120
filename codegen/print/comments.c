// What the text says of itself: the file's header, and the comment on each kernel.
#include <string.h>

#include "codegen/print/printer.h"

enum { COMMENT_WIDTH = 97, MOST_QUOTED_LINES = 24 };

// Only plain ASCII is quoted, and nothing that could continue the comment onto the next line.
static void put_plain(Text *out, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    text_append(
        out, text[i] >= ' ' && text[i] <= '~' && text[i] != '\\' && text[i] != '?' ? text + i : ".",
        1);
}

static void put_quoted(Text *out, const char *text, size_t length) {
  enum { LONGEST = COMMENT_WIDTH - 12 };
  while (length && (*text == ' ' || *text == '\t')) text++, length--;
  put_plain(out, text, length < LONGEST ? length : LONGEST);
  text_put(out, length > LONGEST ? "...\n" : "\n");
}

void put_wrapped(Text *out, const char *words) {
  size_t width = COMMENT_WIDTH - (out->depth < 8 ? 2 * (size_t)out->depth : 16);
  while (*words) {
    size_t length = strlen(words);
    if (length > width)
      for (length = width; length > 1 && words[length] != ' ';) length--;
    text_format(out, "%*s// ", 2 * out->depth, "");
    put_plain(out, words, length);
    text_put(out, "\n");
    words += length + (words[length] == ' ');
  }
}

static void put_source_lines(Text *out, const Plan *plan, const Launch *launch) {
  int *lines = NEW_ARRAY(out->arena, int, launch->operators.count), quoted = 0;
  for (int i = 0; i < launch->operators.count; i++)
    lines[i] = span_line(launch->operators.items[i]->span);
  for (int last = 0, line;; last = line) {
    line = 0;
    for (int i = 0; i < launch->operators.count; i++)
      if (lines[i] > last && (!line || lines[i] < line)) line = lines[i];
    if (!line) return;
    if (quoted++ == MOST_QUOTED_LINES) break;
    Span text = source_line(plan->graph->source, line);
    text_format(out, "// %4d | ", line);
    put_quoted(out, text.source->text + text.begin, text.end - text.begin);
  }
  text_line(out, "//      | ...");
}

void put_origin(Text *out, const Plan *plan, const Launch *launch) {
  put_source_lines(out, plan, launch);
  put_wrapped(out, arena_format(out->arena, "Schedule: %s.", launch->schedule));
}

static const char *operand_type(const Printer *printer, const Buffer *buffer) {
  return FORMAT(printer, "%s%s", dtype_name(buffer->dtype),
                buffer->node
                    ? shape_string(printer->arena, buffer->node->shape)
                    : FORMAT(printer, "[%s]", expr_string(printer->arena, buffer->elements)));
}

// In the order of the parameters. Neighbours that are alike share a line.
void put_operands(const Printer *printer, const Instruction *kernel) {
  const char *names = NULL;
  for (const Instruction *each = kernel->first; each && each->kind == KIR_PARAMETER;
       each = each->next) {
    const char *name = printer->phrases[each->id].text,
               *type = operand_type(printer, each->operand->buffer);
    names = names ? FORMAT(printer, "%s, %s", names, name) : name;
    const Instruction *next = each->next;
    if (next && next->kind == KIR_PARAMETER && next->operand->written == each->operand->written &&
        strcmp(operand_type(printer, next->operand->buffer), type) == 0 &&
        strlen(names) + strlen(printer->phrases[next->id].text) + strlen(type) < COMMENT_WIDTH - 30)
      continue;
    const char *line =
        FORMAT(printer, "%s %s: %s", each->operand->written ? "writes" : "reads ", names, type);
    text_put(printer->out, "//   ");
    put_quoted(printer->out, line, strlen(line));
    names = NULL;
  }
}

void put_header(Text *out, const Plan *plan, const char *const *flags, const char *saving) {
  const Target *target = plan->options.target;
  const char *name = plan->graph->source->name, *slash = strrchr(name, '/');
  name = arena_format(out->arena, "%s, compiled by fusec.", slash ? slash + 1 : name);
  text_put(out, "// ");
  put_quoted(out, name, strlen(name));
  out->length--; // The flags share its line.
  text_put(out, target->kind == TARGET_CUDA ? " Build with nvcc" : "\n// Build with cc");
  for (; *flags; flags++) text_format(out, " %s", *flags);
  if (target->kind == TARGET_CUDA)
    text_format(out, " -arch=sm_%d\n", target->gpu.arch);
  else
    text_put(out, " -march=native\n");
  if (saving) put_wrapped(out, saving);
  ARRAY_EACH (guard, plan->guards) {
    const char *condition = arena_format(out->arena, "%s >= 0", expr_string(out->arena, *guard));
    text_put(out, "// Valid only where ");
    put_quoted(out, condition, strlen(condition));
  }
}
