#include "passes/body/register_tile.h"

#include <math.h>

#include "passes/cost/instructions.h"

enum {
  FEWEST_TERMS = 32,
  LARGEST_TILED_BODY = 600, // Values.
  ROWS_PER_SM = 8,
  MOST_STREAMS = 4,
  FEWEST_BYTES_OF_ROWS = 128 << 10, // For a tile that has no batch.
};

// One side of the tile.
typedef struct {
  int slot;       // -1 if there is no such axis.
  int64_t extent; // Which the side must divide.
  double work;    // What a term spends on values that vary along this axis, and not the other.
} Side;

// The largest operand of a body that does nothing but reduce its rows, or NULL.
static const Value *streamed_operand(const Planner *planner, const Body *body) {
  Variables reduced = axes_set(body->reduced);
  if (body->nested.count || body->block || body->scans || body->ordered ||
      axes_points(body, reduced, planner->options->dims) < FEWEST_TERMS)
    return NULL;
  const Value *largest = NULL;
  double most = 0;
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    if (value->kind == VALUE_STORE && value->axes & reduced) return NULL;
    if (value->kind != VALUE_LOAD || !(value->axes & reduced)) continue;
    double elements = axes_points(body, value->axes, planner->options->dims);
    if (elements > most) largest = value, most = elements;
  }
  return largest;
}

// The last of these axes whose extent is known.
static Side side_among(const Body *body, Variables axes) {
  Side side = {-1, 1, 0};
  for (; axes; axes &= axes - 1) {
    const Expr *extent = body->extents[__builtin_ctz(axes)];
    if (expr_is_constant(extent) && extent->constant > 1)
      side = (Side){__builtin_ctz(axes), extent->constant, 0};
  }
  return side;
}

static bool varies(const Value *value, Side side) {
  return side.slot >= 0 && value->axes & VARIABLE(side.slot);
}

// Whether it is of the operand that many of the streamed operand's rows are multiplied by.
static bool is_shared(const Body *body, const Value *value, Side batch) {
  return batch.slot < 0 ? !(value->axes & axes_set(body->parallel)) : varies(value, batch);
}

typedef enum { NEIGHBOURS, FAR_APART } Spacing;

static void unroll(Domain *domain, Side side, int64_t trips, Spacing spacing) {
  if (trips == 1) return;
  if (trips < side.extent) {
    domain->request.kind = REQUEST_SPLIT;
    domain->request.slot = side.slot;
    domain->request.inner =
        expr_constant(domain->algebra, spacing == FAR_APART ? side.extent / trips : trips);
    domain_grant_request(domain);
    side.slot += spacing == NEIGHBOURS;
  }
  domain->axes[side.slot].unrolled = true;
}

TeamShare team_share(const Body *body) {
  TeamShare share = {0};
  for (Variables left = body->weighted | axes_set(body->nested); left; left &= left - 1) {
    const Expr *extent = body->extents[__builtin_ctz(left)];
    if (!expr_is_constant(extent) || !extent->constant) return (TeamShare){0};
    share.divisor = greatest_common_divisor(share.divisor, extent->constant);
    share.elements += extent->constant;
  }
  return share;
}

// Rows that weight the same terms go a few at a time, as the queries that share a key do.
static bool tile_weighted_sums(const Target *target, Domain *domain, const Body *body) {
  enum { MOST_ROWS = 8, OF_MANY_ROWS = 4, OF_MANY_VECTORS = 2, LARGEST_TEAM = 32 };
  Variables sharing = axes_set(body->parallel);
  ARRAY_EACH (sum, body->reductions)
    if (weighted_by(body, *sum)) sharing &= ~(*sum)->args[1]->axes;
  Side rows = side_among(body, sharing);
  // A CPU's lanes will lie across many rows, so that each of the tile's is a whole vector.
  bool gpu = target->kind == TARGET_CUDA;
  int64_t trips = rows.extent <= (gpu ? 4 : 1) * MOST_ROWS ? MOST_ROWS
                  : gpu                                    ? OF_MANY_ROWS
                                                           : OF_MANY_VECTORS;
  TeamShare share = team_share(body);
  if (gpu && share.divisor)
    trips =
        smaller(trips, MOST_HELD_FOR_SUMS * greatest_common_divisor(share.divisor, LARGEST_TEAM) /
                           share.elements);
  trips = larger(1, smaller(trips / larger(1, count_weighted_sums(body)),
                            LARGEST_TILED_BODY / body->values.count));
  while (rows.extent % trips) trips--;
  unroll(domain, rows, trips, NEIGHBOURS);
  return trips > 1;
}

bool tile_registers(const Planner *planner, Domain *domain, const Body *body) {
  const Target *target = planner->options->target;
  if (body->weighted)
    return domain->count + body->nested.count < MAX_AXES &&
           tile_weighted_sums(target, domain, body);
  const Value *streamed = streamed_operand(planner, body);
  if (!streamed || domain->count + 2 > MAX_AXES) return false;
  Variables parallel = axes_set(body->parallel), reduced = axes_set(body->reduced), common = 0;
  Side batch = side_among(body, parallel & ~streamed->axes);
  bool gpu = target->kind == TARGET_CUDA;
  if (batch.slot < 0 && (gpu || node_bytes(planner, streamed->node) < FEWEST_BYTES_OF_ROWS))
    return false;
  ARRAY_EACH (value, body->values)
    if ((*value)->kind == VALUE_LOAD && (*value)->axes & reduced && is_shared(body, *value, batch))
      common |= (*value)->axes;
  if (!common) return false;
  // Vectors that lie across the results share the other operands already.
  bool across = false;
  for (Variables left = parallel & streamed->axes; left; left &= left - 1) {
    const Expr *stride = expr_stride(planner->algebra, streamed->index, __builtin_ctz(left));
    across |= stride && expr_is(stride, 1);
  }
  Side rows = side_among(body, across ? 0 : parallel & ~common);
  ARRAY_EACH (each, body->values) {
    const Value *value = *each;
    bool shared = is_shared(body, value, batch);
    if (!(value->axes & reduced) || shared == varies(value, rows)) continue;
    bool unpacks = value->kind == VALUE_LOAD && domain_unrolled(domain) && shared;
    (shared ? &batch : &rows)->work += value_instructions(value) + 2 * unpacks;
  }

  // A CPU's states are in L1 where vectors lie across them, and otherwise in registers.
  int64_t states = gpu || across             ? 16
                   : batch.slot < 0          ? MOST_STREAMS
                   : target->cpu.lanes == 16 ? 24
                                             : 12;
  int64_t most = smaller(states / larger(1, body->reductions.count),
                         LARGEST_TILED_BODY / larger(1, body->values.count) * 3);
  double results = axes_points(body, parallel, planner->options->dims), least_work = INFINITY;
  int64_t tile[] = {1, 1};
  for (int64_t b = smaller(most, batch.extent); b >= 1; b--)
    for (int64_t r = 1; b * r <= most; r++) {
      if (batch.extent % b || rows.extent % r) continue;
      if (gpu && r > 1 && results < (double)(b * r * ROWS_PER_SM * target->gpu.sm_count)) continue;
      // The streamed operand comes from further away.
      double work = batch.work / (double)r + (rows.work + 1) / (double)b;
      if (work < least_work) least_work = work, tile[0] = b, tile[1] = r;
    }
  // A CPU's memory serves a few long streams better than many short ones.
  Spacing spacing = gpu ? NEIGHBOURS : FAR_APART;
  // Splitting an axis renumbers those after it.
  if (rows.slot > batch.slot) unroll(domain, rows, tile[1], spacing);
  unroll(domain, batch, tile[0], NEIGHBOURS);
  if (rows.slot < batch.slot) unroll(domain, rows, tile[1], spacing);
  return tile[0] * tile[1] > 1;
}
