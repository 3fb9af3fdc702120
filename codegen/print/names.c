// The language lets a value be called `float` or `threadIdx`, so a name is used as it is only when
// it is sure to mean nothing to C, to CUDA, to the helpers or to the code around it.
#include <ctype.h>
#include <string.h>

#include "codegen/print/printer.h"

static const char reserved[] =
    // C and C++, and macros that compilers or nvcc's implicit headers define.
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class compl concept const const_cast consteval constexpr constinit continue co_await"
    " co_return co_yield decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned"
    " using virtual void volatile wchar_t while xor xor_eq errno i386 linux unix stdin stdout "
    "stderr"
    " math_errhandling threadIdx blockIdx blockDim gridDim warpSize min max"
    // A kernel's other parameters, and what its macros declare.
    " buffers dims scratch status first_task end_task lane lanes_ ";

// The functions that merge states are called sum_f32_over_64_threads and so on.
static bool mentions_a_type(const char *name) {
  static const char *const types[] = {"f32", "f64", "i32", "i64", "bool"};
  while ((name = strchr(name, '_'))) {
    name++;
    for (int i = 0; i < COUNT_OF(types); i++)
      if (*name == *types[i] && strncmp(name, types[i], strlen(types[i])) == 0) return true;
  }
  return false;
}

static bool is_reserved(Printer *printer, const char *name) {
  bool like_a_macro = isupper((unsigned char)name[0]) && strlen(name) > 2;
  const char *last = name + strlen(name) - 1;
  if ((like_a_macro || strncmp(name, "cuda", 4) == 0) && *last != '_') return true;
  if (mentions_a_type(name)) return *last != '_';
  if (helpers_define(printer->helpers, name)) return true;
  return strstr(reserved, FORMAT(printer, " %s ", name));
}

static const char *identifier_stem(Printer *printer, const char *wanted) {
  enum { LONGEST = 40 };
  char stem[LONGEST + 2];
  int length = 0;
  for (const char *c = wanted; *c && length < LONGEST; c++) {
    bool plain = (unsigned char)*c < 128 && isalnum((unsigned char)*c);
    if (length == 0 && plain && isdigit((unsigned char)*c)) stem[length++] = 'n';
    if (plain)
      stem[length++] = *c;
    else if (length && stem[length - 1] != '_')
      stem[length++] = '_';
  }
  return length ? arena_string(printer->arena, stem, (size_t)length) : "value";
}

typedef struct Name {
  const char *text; // As it is written.
  bool taken;
  int last_number;   // Of those made from it. Remembering it keeps many values of one name linear.
  struct Name *stem; // What it was made from by adding `number`, or NULL.
  int number;
} Name;

static Name *name_record(Printer *printer, const char *text) {
  Name *name = map_get_string(&printer->names, text);
  if (name) return name;
  name = is_reserved(printer, text)
             ? name_record(printer, FORMAT(printer, "%s_", text))
             : arena_copy(printer->arena, &(Name){text, .last_number = 1}, sizeof *name);
  map_put_string(printer->arena, &printer->names, text, name);
  return name;
}

const char *fresh_name(Printer *printer, const char *wanted) {
  const char *base = identifier_stem(printer, wanted);
  Name *stem = name_record(printer, base), *name = stem;
  while (name->taken)
    name = name_record(printer, FORMAT(printer, "%s_%d", base, ++stem->last_number));
  name->taken = true;
  name->stem = name == stem ? NULL : stem;
  name->number = stem->last_number;
  ARRAY_PUSH(printer->arena, printer->in_scope, name);
  return name->text;
}

void end_scope(Printer *printer, int count) {
  while (printer->in_scope.count > count) {
    Name *name = printer->in_scope.items[--printer->in_scope.count];
    name->taken = false;
    if (name->stem) name->stem->last_number = name->number - 1;
  }
}
