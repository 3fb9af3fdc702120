// The state of a selection: the keys that may yet be among a row's k best, in shared memory or the
// cache. The helpers in candidates.h and candidates.cuh work on it, and this is its size.
//
// It is a header, then `capacity` elements for each word of a key, then room for the survivors.
#ifndef FUSEC_IR_CANDIDATES_H
#define FUSEC_IR_CANDIDATES_H

#include "ir/kernel.h"

enum { CANDIDATES_HEADER = 16 };

typedef struct {
  int words;       // In a key.
  int team, teams; // The threads or lanes that share a row, and the rows in a block at once.
  bool holds_row;  // Each key has a place of its own, so none is tested as it comes.
  int capacity;
  int burst; // The keys that a GPU's team may add between two looks at the count.
  int size;  // Of it all, in words.
} Candidates;

Candidates candidates_of(Algebra *algebra, const Part *part, const Value *selection);
// How many may be left when the candidates are thinned. The slack saves finding the kth exactly.
const Expr *most_survivors(Algebra *algebra, const Expr *k);
// The bytes that all of a part's selections take in one block, or for one thread of a CPU.
int part_candidate_bytes(Algebra *algebra, const Part *part);

#endif
