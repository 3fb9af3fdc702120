#include "bench/cliffs/measure.h"

#include <string.h>

#include "bench/launch_records.h"
#include "driver/check.h"
#include "driver/draw.h"

enum { ROUNDS = 3, WARP = 32 };
static const double ROUND_SECONDS = 0.002;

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

static double best_time(Arena *arena, Run *run, Diagnostics *diagnostics) {
  double best = NAN;
  PlanTimings timings;
  for (int round = 0; round < ROUNDS; round++) {
    if (!context_time(arena, run->context, &run->arguments,
                      (TimingOptions){ROUND_SECONDS, .whole_only = true}, &timings, diagnostics))
      return NAN;
    best = fmin(best, timings.whole.seconds);
  }
  return best;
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

static double seconds_per_element(Arena *arena, const Sweeper *sweeper, const char *operators,
                           DType type, Diagnostics *diagnostics) {
  enum { ROW_BYTES = 4096, SIMULATED_ROWS = 32 };
  int length = ROW_BYTES / dtype_bytes(type), rows = is_simulated(sweeper) ? SIMULATED_ROWS : 1;
  const char *text =
      arena_format(arena, "%sdim N = %d; input x, y, z: %s[%d, N]; output o = %s",
                   is_simulated(sweeper) ? "" : "dynamic ", length, dtype_name(type), rows, operators);
  Run run;
  if (!start(arena, sweeper, text, FUSE_NONE, &(Checker){0}, &run, diagnostics)) return NAN;
  if (is_simulated(sweeper)) {
    Point point = {0};
    read_counters(sweeper, &run, &point);
    return point.instructions / issue_rate(sweeper) / (rows * length);
  }
  // The difference between two lengths leaves out what a call and a row cost.
  double whole = best_time(arena, &run, diagnostics);
  run.arguments.dims = &(int64_t){length / 4};
  return (whole - best_time(arena, &run, diagnostics)) / (0.75 * length) /
 sweeper->rates.cpu.threads;
}

static double seconds_per_byte(Arena *arena, const Sweeper *sweeper, DType type,
                               Diagnostics *diagnostics) {
  if (is_simulated(sweeper)) return 1 / sweeper->rates.bytes_per_second;
  const char *text = arena_format(arena, "input x: f32[%lld]; output o = -x",
                                  (long long)(sweeper->elements * dtype_bytes(type) + 3) / 4);
  Run run;
  if (!start(arena, sweeper, text, FUSE_FULL, &(Checker){0}, &run, diagnostics)) return NAN;
  return best_time(arena, &run, diagnostics) / run.compiled.plan->floor_bytes;
}

bool measure_floors(Arena *arena, const Sweeper *sweeper, const char *operators, const char *dtype,
                    Floors *floors, Diagnostics *diagnostics) {
  DType type = DTYPE_F32;
  dtype_parse(dtype, &type);
  floors->per_byte = seconds_per_byte(arena, sweeper, type, diagnostics);
  floors->per_element = seconds_per_element(arena, sweeper, operators, type, diagnostics);
  return !isnan(floors->per_byte + floors->per_element);
}

static bool is_right(Arena *arena, Checker *checker, const Run *run, Diagnostics *diagnostics) {
  Checked checked;
  if (!check_run(arena, checker, run, NULL, &checked, diagnostics)) return false;
  ARRAY_EACH (comparison, checked.comparisons)
    check_diagnose(comparison, checker->program->dims, diagnostics);
  return !diagnostics->errors;
}

bool measure_point(Arena *arena, const Sweeper *sweeper, const char *name, const char *program,
                   const char *dtype, Floors floors, Point *point,
                   Diagnostics *diagnostics) {
  long long length = point->length, rows = (sweeper->elements + length - 1) / length;
  const char *text = arena_format(arena, "dim R = %lld; dim N = %lld; type T = %s\n%s\n", rows,
                                  length, dtype, program);
  Checker checker;
  Run run;
  if (!start(arena, sweeper, text, FUSE_FULL, &checker, &run, diagnostics) ||
      (sweeper->checks && !is_right(arena, &checker, &run, diagnostics)))
    return false;
  const Plan *plan = run.compiled.plan;
  point->bytes = plan->floor_bytes;
  point->memory_floor = floors.per_byte * point->bytes;
  point->arithmetic_floor = floors.per_element * (double)(rows * length);
  if (is_simulated(sweeper)) {
    read_counters(sweeper, &run, point);
    return true;
  }
  ARRAY_EACH (launch, plan->launches)
    point->predicted_seconds += predict(&sweeper->rates, &launch->cost).seconds;
  point->seconds = best_time(arena, &run, diagnostics);
  if (sweeper->record)
    record_launches(arena, &run, &sweeper->rates,
                    arena_format(arena, "%s/%s/%lld", name, dtype, length), sweeper->record);
  return !isnan(point->seconds);
}
