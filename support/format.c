#include "support/format.h"

#include <stdio.h>

#include "support/arena.h"

static char *put_integer(char *out, int number) {
  unsigned magnitude = number < 0 ? -(unsigned)number : (unsigned)number;
  if (number < 0) *out++ = '-';
  for (unsigned rest = magnitude; rest >= 10; rest /= 10) out++;
  char *end = out + 1;
  do *out-- = (char)('0' + magnitude % 10);
  while (magnitude /= 10);
  return end;
}

// Returns the end of the text, or NULL if room is short or the format has more than %s and %d.
static char *format_plainly(char *out, const char *end, const char *format, va_list arguments) {
  for (; end - out > (ptrdiff_t)sizeof "-2147483648"; format++) {
    if (*format != '%') {
      if (!(*out = *format)) return out;
      out++;
    } else if (*++format == 'd') {
      out = put_integer(out, va_arg(arguments, int));
    } else if (*format == 's') {
      const char *string = va_arg(arguments, const char *);
      if (!string) return NULL;
      while (*string && out < end) *out++ = *string++;
    } else {
      return NULL;
    }
  }
  return NULL;
}

size_t format_into(char *out, size_t room, const char *format, va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  const char *end = format_plainly(out, out + room, format, copy);
  va_end(copy);
  if (end) return (size_t)(end - out);
  va_copy(copy, arguments);
  int length = vsnprintf(out, room, format, copy);
  va_end(copy);
  INVARIANT(length >= 0);
  return (size_t)length;
}
