// Two, three or four members that take turns in memory, as the colours of pixels do. Without
// AVX-512, shuffles that cross blocks of four lanes are the dear ones, so each vector meets only
// one.

// Lane i is that of vector which[i].
INLINE vi32 blend_three(vi32 a, vi32 b, vi32 c, vi32 which) {
  vi32 lane = lane_numbers();
  return shuffle_i32(shuffle_i32(a, b, lane + (which & 1) * LANES), c, lane + (which >> 1) * LANES);
}

// A member of three lies in each lane of just one of the three vectors. This says which.
INLINE vi32 vector_holding(int member) { return (lane_numbers() * 2 + member) * (LANES % 3) % 3; }

// Row `row` of the transpose of each 4 by 4 block.
INLINE vi32 transposed_block_row(vi32 a, vi32 b, vi32 c, vi32 d, int row) {
  vf32 first = zip_runs((vf32)a, (vf32)b, 1, 4, row / 2),
       second = zip_runs((vf32)c, (vf32)d, 1, 4, row / 2);
  return (vi32)zip_runs(first, second, 2, 4, row % 2);
}

// Every `count`th element of `count` vectors, starting from element `member`.
INLINE vi32 deinterleave(const vi32 *vectors, int count, int member) {
  vi32 lane = lane_numbers(), a = vectors[0], b = vectors[1];
  if (count == 2) return member ? unzip_odd_i32(a, b) : unzip_even_i32(a, b);
#if LANES == 16 // Any permutation of two vectors is one instruction.
  vi32 at = count * lane + member, first = shuffle_i32(a, b, at % (2 * LANES));
  if (count == 3) return shuffle_i32(first, vectors[2], lane + (at >> 5) * (at - LANES - lane));
  vi32 last = shuffle_i32(vectors[2], vectors[3], at % (2 * LANES));
  return shuffle_i32(first, last, lane + (at >> 5) * LANES);
#else
  if (count == 3)
    return lanes_from_i32(blend_three(a, b, vectors[2], vector_holding(member)),
                          (3 * lane + member) % LANES);
  return lanes_from_i32(transposed_block_row(a, b, vectors[2], vectors[3], member),
                        lane % (LANES / 4) * 4 + lane / (LANES / 4));
#endif
}

// A member's elements, in the lanes that they have in the interleaved vectors.
INLINE vi32 spread_member(const vi32 *members, int count, int member) {
  vi32 lane = lane_numbers();
  return lanes_from_i32(members[member], count == 3 ? (vector_holding(member) * LANES + lane) / 3
                                                    : lane % 4 * (LANES / 4) + lane / 4);
}

// Vector `part` of the sequence that takes one lane from each member in turn.
INLINE vi32 interleave(const vi32 *members, int count, int part) {
  if (count == 2)
    return part ? zip_high_i32(members[0], members[1]) : zip_low_i32(members[0], members[1]);
#if LANES == 16
  vi32 lane = lane_numbers(), at = lane + part * LANES, member = at % count;
  vi32 from = at / count + (member & 1) * LANES, first = shuffle_i32(members[0], members[1], from);
  if (count == 3)
    return shuffle_i32(first, members[2], lane + (member >> 1) * (from + LANES - lane));
  return shuffle_i32(first, shuffle_i32(members[2], members[3], from),
                     lane + (member >> 1) * LANES);
#else
  vi32 a = spread_member(members, count, 0), b = spread_member(members, count, 1),
       c = spread_member(members, count, 2);
  if (count == 3) return blend_three(a, b, c, (lane_numbers() + part * LANES) % 3);
  return transposed_block_row(a, b, c, spread_member(members, count, 3), part);
#endif
}
