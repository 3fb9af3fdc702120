// A layout is a function that fills in a schedule's loops, given its axes, its width and a tiling.
#ifndef FUSEC_PASSES_SCHEDULE_LAYOUTS_H
#define FUSEC_PASSES_SCHEDULE_LAYOUTS_H

#include "passes/planner.h"

enum { WARP = 32, GPU_TILE_SIDE = 64 };

typedef struct LoopBuilder LoopBuilder;
typedef struct Tiling Tiling;
typedef void Layout(LoopBuilder *builder, const Tiling *tiling);

// Lengths are in elements, and 0 is the whole.
struct Tiling {
  Layout *layout;
  int unroll;             // Vectors in one step.
  int64_t rows_per_group; // That one task, or one group of threads, takes in turn.
  int64_t chunk;          // Of a row, for one block or task.
  int64_t batch;          // Of a row, or of its axes outside a CPU's run, that is summed apart.

  // On a GPU:
  int threads, block_threads; // Those side by side in the vectors' direction, and all.
  int cluster;                // If over 1, a row's chunks are this many blocks of one cluster.

  // On a CPU, where a row has a run of vectored axes, and others outside it:
  int64_t strip;       // Of the run.
  int64_t outer_chunk; // Of the axes outside the run.
  int across;          // Vectors side by side in one step of columns, if more than one.
  bool paired;         // Vectors go in twos, one of even elements and one of odd.
};

Layout gpu_rows, gpu_columns, gpu_tiles, cpu_rows, cpu_columns, cpu_tiles;
Layout gpu_weighted_sums, cpu_weighted_sums;

// The schedule, with the tiling's loops.
Schedule lay_out(Arena *arena, Algebra *algebra, const Body *body, Schedule schedule,
                 const Tiling *tiling);

// The branch that fills the tile of a transposed load, `width` elements at a time.
Loops tile_filling_loops(Arena *arena, Algebra *algebra, const Part *part, int width);
// The branch in which a block's threads fill a table along the row.
Loops table_filling_loops(Arena *arena, Algebra *algebra, const Part *part);
// The branch that leaves a selection's keys for the next launch, or takes them from the last.
Loops candidate_loops(Arena *arena, Algebra *algebra, const Part *part, const Expr *count);
// The branch that merges an earlier launch's states. A GPU thread loads `batch` at a time.
Loops partial_merging_loops(Arena *arena, Algebra *algebra, const Part *part,
                            const Partials *partials, int batch);

#endif
