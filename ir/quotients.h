// Where a reshape's rows do not line up with the loops, an index is divided by their length. If
// that is long, most of a CPU's vectors lie within one row, and there the quotient is a scalar.
#ifndef FUSEC_IR_QUOTIENTS_H
#define FUSEC_IR_QUOTIENTS_H

#include "ir/expr.h"

typedef struct {
  Algebra *algebra;
  int slot, lanes; // The lanes are the first values of this variable.
  // Of all the indices so far: 0 if no quotient changes among the lanes, and otherwise positive.
  // NULL until one is held.
  const Expr *changes;
  double changes_per_vector;
} HeldQuotients;

// The index, if each slowly rising quotient in it keeps its first lane's value.
const Expr *hold_quotients(HeldQuotients *held, const Expr *index);

#endif
