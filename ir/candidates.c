#include "ir/candidates.h"

enum {
  WIDEST_VECTOR = 16,
  BANKS = 32,
  LONGEST_CACHED_ROW = 1024,
  MOST_WORDS_PER_THREAD = 32,
  GATHERED_BETWEEN_THINNINGS = 128, // At least.
};

static int round_up(int64_t n, int unit) { return (int)((n + unit - 1) / unit * unit); }

const Expr *most_survivors(Algebra *algebra, const Expr *k) {
  return expr_plus(algebra, expr_add(algebra, k, expr_div(algebra, k, expr_constant(algebra, 8))),
                   7);
}

// A bound on the terms in a row that one team takes whole, or INT64_MAX.
static int64_t whole_row_bound(Algebra *algebra, const Part *part, const Value *selection,
                               int team) {
  const Schedule *schedule = &part->schedule;
  const Storage *storage = &part->storage[selection->id];
  const Expr *length = axes_extent(algebra, part->body, schedule->along);
  if (storage->partials_in || storage->partials_out) return INT64_MAX;
  if (expr_is_constant(length)) return length->constant;
  if (schedule->residence != PLACE_REGISTERS) return INT64_MAX;
  // Less than a vector may lie after the last whole one.
  return (int64_t)(team * schedule_trips(schedule, LOOP_UNROLLED, ALONG_ROWS) + 1) *
         schedule->width;
}

Candidates candidates_of(Algebra *algebra, const Part *part, const Value *selection) {
  const Schedule *schedule = &part->schedule;
  bool simd = schedule_is_simd(schedule);
  Candidates made = {selection->arg_count, schedule_team(schedule)->trips,
                     .teams = schedule_trips(schedule, LOOP_THREAD, ACROSS_ROWS)};
  const Expr *k = expr_is_constant(selection->selected) ? selection->selected
                                                        : expr_constant(algebra, MOST_SELECTED);
  int64_t survivors = most_survivors(algebra, k)->constant;
  int64_t row = whole_row_bound(algebra, part, selection, made.team);
  made.burst = made.team * (simd ? 1 : schedule->width);
  int64_t streamed = survivors * (simd ? 3 : 1) + GATHERED_BETWEEN_THINNINGS + made.burst;
  made.holds_row =
      row <= streamed ||
      row <= (simd ? LONGEST_CACHED_ROW : MOST_WORDS_PER_THREAD * made.team / made.words);
  if (simd) {
    // A vector of padding follows the last key.
    made.capacity = round_up(made.holds_row ? row : streamed, WIDEST_VECTOR) + WIDEST_VECTOR;
    made.size = CANDIDATES_HEADER + 2 * made.words * made.capacity;
    return made;
  }
  made.capacity = round_up(made.holds_row ? row : streamed, 4);
  made.size = CANDIDATES_HEADER +
              made.words * (made.capacity + round_up(survivors < row ? survivors : row, 4));
  // The teams of one warp start in different banks.
  while (made.team < BANKS && made.size % BANKS != round_up(made.team, 4)) made.size += 4;
  return made;
}

int part_candidate_bytes(Algebra *algebra, const Part *part) {
  int bytes = 0;
  ARRAY_EACH (reduction, part->body->reductions) {
    if (!(*reduction)->selected || !part->storage[(*reduction)->id].live) continue;
    Candidates candidates = candidates_of(algebra, part, *reduction);
    const Expr *words = expr_constant(algebra, (int64_t)candidates.teams * candidates.size);
    bytes += (int)array_bytes(algebra, words, 4)->constant;
  }
  return bytes;
}
