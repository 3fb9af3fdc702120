#include "bench/cliffs/measure.h"

#include <string.h>

#include "bench/launch_records.h"
#include "driver/check.h"
#include "driver/draw.h"

enum { ROUNDS = 6, WARP = 32 };
static const double ROUND_SECONDS = 0.001;

static bool is_simulated(const Sweeper *sweeper) {
  return device_kind(sweeper->device) == DEVICE_SIM;
}

// Drawing floats takes longer than running on them, so a few are repeated.
static const Tensor *draw_inputs(Arena *arena, const Graph *graph, const int64_t *dims,
                                 Diagnostics *diagnostics) {
  enum { PERIOD = 16411 };
  Tensor *tensors = NEW_ARRAY(arena, Tensor, graph->inputs.count);
  for (int port = 0; port < graph->inputs.count; port++) {
    Tensor *tensor = &tensors[port];
    *tensor = tensor_like(graph->inputs.items[port].node, dims);
    size_t bytes = tensor_bytes(tensor);
    if (!(tensor->data = host_alloc(arena, bytes, diagnostics))) return NULL;
    Tensor drawn = *tensor;
    if (dtype_is_float(drawn.dtype) && tensor_elements(&drawn) > PERIOD)
      drawn = (Tensor){drawn.dtype, 1, {PERIOD}, drawn.data};
    draw_tensor(arena, &drawn, &graph->inputs.items[port].distribution, dims, 1, port);
    for (size_t each = tensor_bytes(&drawn), at = each; at < bytes; at += each)
      memcpy((char *)tensor->data + at, drawn.data, bytes - at < each ? bytes - at : each);
  }
  return tensors;
}

static bool start(Arena *arena, const Sweeper *sweeper, const char *text, FuseLevel fuse,
                  Checker *checker, Run *run, Diagnostics *diagnostics) {
  const Program *program = compile_program(arena, source_new(arena, "point.ex", text, strlen(text)),
                                           &(Bindings){0}, diagnostics);
  if (!program) return false;
  *checker = (Checker){arena, sweeper->device, program,
                       .inputs = draw_inputs(arena, program->graph, program->dims, diagnostics)};
  PlanOptions options = {.fuse = fuse, .dims = program->dims};
  Compiled compiled;
  return checker->inputs &&
         compile_for_device(arena, sweeper->device, program->graph, options, &compiled,
                            diagnostics) &&
         run_once(arena, sweeper->device, compiled, checker->inputs, run, diagnostics);
}

// A bank conflict takes a turn as an instruction does.
static double issued(const FusecSimCounters *counters) {
  return WARP * (double)(counters->warp_instructions + counters->bank_conflicts);
}

static double issue_rate(const Sweeper *sweeper) { return sweeper->rates.f32_flops_per_second / 2; }

static void read_counters(const Sweeper *sweeper, const Run *run, Point *point) {
  double used = 0, touched = 0;
  for (int i = 0; i < run->compiled.plan->launches.count; i++) {
    const FusecSimCounters *counters = &run->counters[i];
    double bytes = (double)counters->memory_bytes,
           in_sectors = bytes / fmin(1, counters->sector_efficiency);
    point->seconds +=
        fmax(in_sectors / sweeper->rates.bytes_per_second, issued(counters) / issue_rate(sweeper));
    point->instructions += issued(counters);
    used += bytes, touched += in_sectors;
  }
  point->sector_efficiency = used / touched;
}

static bool is_right(Arena *arena, Checker *checker, const Run *run, Diagnostics *diagnostics) {
  Checked checked;
  if (!check_run(arena, checker, run, NULL, &checked, diagnostics)) return false;
  ARRAY_EACH (comparison, checked.comparisons)
    check_diagnose(comparison, checker->program->dims, diagnostics);
  return !diagnostics->errors;
}

typedef struct {
  Run run;
  double seconds; // Its best so far.
} Trial;

// They take turns, so that a point and its floors meet the same noise.
static bool time_in_turns(Arena *arena, Trial *trials, int count, Diagnostics *diagnostics) {
  for (int turn = 0; turn < ROUNDS * count; turn++) {
    Trial *trial = &trials[turn % count];
    PlanTimings timings;
    if (!context_time(arena, trial->run.context, &trial->run.arguments,
                      (TimingOptions){ROUND_SECONDS, .whole_only = true}, &timings, diagnostics))
      return false;
    if (turn < count || timings.whole.seconds < trial->seconds)
      trial->seconds = timings.whole.seconds;
  }
  return true;
}

// The trials that come before the points'. The memory floor is a plain copy of as many elements as
// a point has. The arithmetic floor is the unfused operators on a long row, which on a CPU lies in
// L1, less the same on a quarter of it, which leaves out what a call and a row cost.
enum { COPY, LONG_ROW, QUARTER_ROW, FLOOR_TRIALS };
enum { ROW_BYTES = 4096, SIMULATED_ROWS = 32 };

static bool start_floors(Arena *arena, const Sweeper *sweeper, const char *operators, DType dtype,
                         Trial *trials, Diagnostics *diagnostics) {
  int length = ROW_BYTES / dtype_bytes(dtype);
  const char *copy = arena_format(arena, "input x: f32[%lld]; output o = -x",
                                  (long long)(sweeper->elements * dtype_bytes(dtype) + 3) / 4);
  const char *row = arena_format(arena, "%sdim N = %d; input x, y, z: %s[%d, N]; output o = %s",
                                 is_simulated(sweeper) ? "" : "dynamic ", length, dtype_name(dtype),
                                 is_simulated(sweeper) ? SIMULATED_ROWS : 1, operators);
  if (!start(arena, sweeper, copy, FUSE_FULL, &(Checker){0}, &trials[COPY].run, diagnostics) ||
      !start(arena, sweeper, row, FUSE_NONE, &(Checker){0}, &trials[LONG_ROW].run, diagnostics))
    return false;
  int64_t quarter = length / 4;
  trials[QUARTER_ROW] = trials[LONG_ROW];
  trials[QUARTER_ROW].run.arguments.dims = arena_copy(arena, &quarter, sizeof quarter);
  return true;
}

static void set_floors(const Sweeper *sweeper, const Trial *trials, DType dtype, double elements,
                       Point *point) {
  double rows = elements * dtype_bytes(dtype) / ROW_BYTES;
  if (is_simulated(sweeper)) {
    Point counted = {0};
    read_counters(sweeper, &trials[LONG_ROW].run, &counted);
    point->memory_floor = point->bytes / sweeper->rates.bytes_per_second;
    point->arithmetic_floor = rows / SIMULATED_ROWS * counted.instructions / issue_rate(sweeper);
    return;
  }
  point->memory_floor =
      point->bytes / trials[COPY].run.compiled.plan->floor_bytes * trials[COPY].seconds;
  point->arithmetic_floor = rows * (trials[LONG_ROW].seconds - trials[QUARTER_ROW].seconds) / 0.75 /
                            sweeper->rates.cpu.threads;
}

static int64_t rows_of(const Sweeper *sweeper, const Point *point) {
  return (sweeper->elements + point->length - 1) / point->length;
}

bool measure_series(Arena *arena, const Sweeper *sweeper, const Family *family, DType dtype,
                    Series *series, int64_t *failed, Diagnostics *diagnostics) {
  int count = FLOOR_TRIALS + series->points.count;
  Trial *trials = NEW_ARRAY(arena, Trial, count), *trial = trials + FLOOR_TRIALS;
  if (!start_floors(arena, sweeper, family->operators, dtype, trials, diagnostics)) return false;
  ARRAY_EACH (point, series->points) {
    const char *text = arena_format(arena, "dim R = %lld; dim N = %lld; type T = %s\n%s\n",
                                    (long long)rows_of(sweeper, point), (long long)point->length,
                                    dtype_name(dtype), family->program);
    Checker checker;
    *failed = point->length;
    if (!start(arena, sweeper, text, FUSE_FULL, &checker, &trial->run, diagnostics) ||
        (sweeper->checks && !is_right(arena, &checker, &trial->run, diagnostics)))
      return false;
    trial++;
  }
  if (!is_simulated(sweeper) && !time_in_turns(arena, trials, count, diagnostics)) return false;

  trial = trials + FLOOR_TRIALS;
  ARRAY_EACH (point, series->points) {
    const Plan *plan = trial->run.compiled.plan;
    point->bytes = plan->floor_bytes;
    point->seconds = trial->seconds;
    set_floors(sweeper, trials, dtype, (double)(rows_of(sweeper, point) * point->length), point);
    if (is_simulated(sweeper)) read_counters(sweeper, &trial->run, point);
    ARRAY_EACH (launch, plan->launches)
      point->predicted_seconds += predict(&sweeper->rates, &launch->cost).seconds;
    if (sweeper->record)
      record_launches(arena, &trial->run, &sweeper->rates, point->seconds,
                      arena_format(arena, "%s/%s/%lld", family->name, dtype_name(dtype),
                                   (long long)point->length),
                      sweeper->record);
    trial++;
  }
  return true;
}
