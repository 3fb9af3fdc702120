#ifndef FUSEC_CODEGEN_PRINT_SOURCE_MAP_H
#define FUSEC_CODEGEN_PRINT_SOURCE_MAP_H

#include "support/array.h"

// The statement at this offset in the text does some of the work of this line of the program.
typedef struct {
  int launch, line;
  size_t offset;
} SourceMark;
typedef ARRAY(SourceMark) SourceMap;

#endif
