// printf's formatting, quick for the few conversions that generated code is made of.
#ifndef FUSEC_SUPPORT_FORMAT_H
#define FUSEC_SUPPORT_FORMAT_H

#include <stdarg.h>
#include <stddef.h>

// As vsnprintf, but leaves `arguments` unread, so that the caller can try again with more room.
size_t format_into(char *out, size_t room, const char *format, va_list arguments);

#endif
