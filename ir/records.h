// A *record* is a few neighbouring elements that one lane of a CPU's vector accesses, such as a
// point's coordinates or a small matrix. It moves in pieces of up to 16 bytes, which are transposed
// in registers, so that a vector holds one member of each lane's record.
#ifndef FUSEC_IR_RECORDS_H
#define FUSEC_IR_RECORDS_H

#include "ir/access.h"

enum {
  LONGEST_RECORD = 64, // Members.
  MOST_MEMBERS = 4,    // Of a span: records that adjoin, and are shuffled out of whole vectors.
  WORD_BYTES = 4,
};

// How many elements `b` lies after `a`, or NO_STRIDE if that is not a constant.
int64_t index_distance(const Expr *a, const Expr *b);

// Whether records that lie `stride` apart are whole words, of which a span can be made.
bool is_span_of_words(int64_t stride, int length, DType dtype);
// Whether they are better moved as records than as spans of widened elements, or lane by lane.
bool moves_as_record(int64_t stride, int length, DType dtype);

typedef struct {
  int first, count;
} RecordPiece;

// The piece that follows the first `done` members. The last may overlap the one before.
RecordPiece next_piece(int done, int length, DType dtype);

#endif
