// A program's dims and types, for a tool that offers to change them.
#ifndef FUSEC_FRONTEND_DECLARED_H
#define FUSEC_FRONTEND_DECLARED_H

#include "frontend/frontend.h"

typedef struct {
  const char *name;
  Span span; // Of the statement.
  bool is_type;
  // As -D would spell it. NULL if it follows a dynamic dim, or if the program has an error.
  const char *value;
} Declared;
typedef ARRAY(Declared) DeclaredNames;

// False if the program does not parse, so that some may be missing.
bool frontend_declared(Arena *arena, const Source *source, const Bindings *bindings,
                       DeclaredNames *declared);

#endif
