// It runs the forward and the backward program that a caller of the library would get, so the saved
// values are checked too. Casts between floats are made to round nothing, or every slope would be
// 0.
#include "tests/random/gradcheck.h"

#include <math.h>
#include <string.h>

#include "driver/job.h"
#include "ir/interpreter.h"
#include "tests/random/awkward.h"

// Constants such as log(2) are rounded to f32 in a program of f32.
static const double TOLERANCE = 2e-6, ROUNDING = 1e-14;

// A program, which is the backward one of the level below it, if there is one.
typedef struct Level {
  const Program *program;
  const struct Level *below;
  const Program *saver; // The forward program of the level below.
  int free_inputs;      // The rest are saved values.
} Level;

typedef struct {
  Arena *arena;
  Diagnostics *diagnostics;
  Chance chance;
  uint64_t seed;
  const int64_t *dims;
} Checking;

Derivation *every_gradient(Arena *arena, const Graph *graph) {
  bool *wanted = NEW_ARRAY(arena, bool, graph->inputs.count), any = false;
  for (int port = 0; port < graph->inputs.count; port++)
    any |= wanted[port] = dtype_is_float(graph->inputs.items[port].node->dtype);
  Derivation derivation = {NULL, graph->inputs.count, graph->outputs.count, .wanted = wanted};
  return any ? arena_copy(arena, &derivation, sizeof derivation) : NULL;
}

static const Program *unrounded(const Checking *c, const Job *job) {
  const Program *program = job_program(c->arena, job, c->diagnostics);
  if (!program) return NULL;
  if (c->dims) ((Program *)program)->dims = c->dims;
  if (!graph_accepts(program->written, program->dims, c->diagnostics)) return NULL;
  ARRAY_EACH (node, program->written->nodes)
    if ((*node)->op == OP_CAST && dtype_is_float((*node)->dtype) &&
        dtype_is_float((*node)->args[0]->dtype))
      ((Node *)*node)->as.implicit = true;
  return program;
}

static const Tensor *run(Arena *arena, const Program *program, const Tensor *inputs) {
  Tensor *outputs = NEW_ARRAY(arena, Tensor, program->written->outputs.count);
  Diagnostics ignored = {.arena = arena};
  return interpret(arena, program->written, program->dims, inputs, ROUND_NEVER, outputs, &ignored)
             ? outputs
             : NULL;
}

// Fills in the saved values. NULL if an index is out of range.
static const Tensor *evaluate(Arena *arena, const Level *level, Tensor *inputs) {
  if (!level->below) return run(arena, level->program, inputs);
  const Tensor *forward =
      evaluate(arena, level->below, inputs) ? run(arena, level->saver, inputs) : NULL;
  if (!forward) return NULL;
  const Tensor *saved = forward + level->below->program->written->outputs.count;
  for (int port = level->free_inputs; port < level->program->written->inputs.count; port++)
    inputs[port] = *saved++;
  return run(arena, level->program, inputs);
}

static double *reals(const Tensor *tensor) { return tensor->data; }

// A nudge breaks the ties that a narrow type is full of.
static Tensor widened(Checking *c, const Tensor *tensor) {
  if (!dtype_is_float(tensor->dtype)) return *tensor;
  Tensor wide = *tensor;
  wide.dtype = DTYPE_F64;
  wide.data = arena_alloc(c->arena, tensor_bytes(&wide) + 1);
  for (int64_t i = 0, count = tensor_elements(tensor); i < count; i++)
    reals(&wide)[i] = tensor_get(tensor, i).real + 0.01 * fraction(&c->chance);
  return wide;
}

typedef struct {
  double slope, size; // Of the outputs weighted by their gradients, and of the terms' magnitudes.
  double noise;
} Slope;

// The operands of each remainder of floats, in pairs.
static Program remainders_of(Arena *arena, const Program *program) {
  Graph *graph = arena_copy(arena, program->written, sizeof *graph);
  memset(&graph->outputs, 0, sizeof graph->outputs);
  ARRAY_EACH (node, graph->nodes) {
    bool wraps =
        ((*node)->op == OP_MOD || (*node)->op == OP_FMOD) && dtype_is_float((*node)->dtype);
    for (int i = 0; wraps && i < 2; i++)
      ARRAY_PUSH(arena, graph->outputs, {.node = (*node)->args[i]});
  }
  return (Program){.written = graph, .dims = program->dims};
}

// A remainder can wrap so often within a step that every step gives the same wrong slope.
static bool wraps_often(const Program *remainders, const Tensor *const *ends) {
  for (int pair = 0; ends[0] && ends[1] && pair < remainders->written->outputs.count; pair += 2)
    for (int64_t i = 0, count = tensor_elements(&ends[0][pair]); i < count; i++)
      if (fabs(reals(&ends[0][pair])[i] / reals(&ends[0][pair + 1])[i] -
               reals(&ends[1][pair])[i] / reals(&ends[1][pair + 1])[i]) > 1)
        return true;
  return false;
}

// The central difference, for a step of `direction` times `step` in one input.
static Slope difference(const Checking *c, const Level *level, Tensor *inputs, int port,
                        const double *direction, double step) {
  Arena *arena = arena_child(c->arena);
  const Graph *graph = level->program->written;
  Tensor original = inputs[port];
  Program remainders = remainders_of(arena, level->program);
  const Tensor *ends[2], *operands[2];
  inputs[port].data = arena_alloc(arena, tensor_bytes(&original) + 1);
  for (int end = 0; end < 2; end++) {
    for (int64_t i = 0, count = tensor_elements(&original); i < count; i++)
      reals(&inputs[port])[i] = reals(&original)[i] + (end ? step : -step) * direction[i];
    ends[end] = evaluate(arena, level, inputs);
    operands[end] = run(arena, &remainders, inputs);
  }
  inputs[port] = original;
  Slope result = {ends[0] && ends[1] && !wraps_often(&remainders, operands) ? 0 : NAN, 0, 0};
  for (int out = 0; out < graph->outputs.count && !isnan(result.slope); out++) {
    const Tensor *dy = &inputs[graph->inputs.count + out];
    for (int64_t i = 0, count = dy->dtype == DTYPE_F64 ? tensor_elements(dy) : 0; i < count; i++) {
      if (reals(dy)[i] == 0) continue;
      double high = reals(&ends[1][out])[i], low = reals(&ends[0][out])[i];
      double term = reals(dy)[i] * (high - low) / (2 * step);
      result.slope += term;
      result.size += fabs(term);
      result.noise += fabs(reals(dy)[i]) * (fabs(high) + 1) * ROUNDING / step;
    }
  }
  arena_free(arena);
  return result;
}

// A slope is believed only if two steps give it, since a jump between the ends would not scale.
static bool check_input(Checking *c, const Level *level, Tensor *inputs, int port,
                        const Tensor *gradient, Gradcheck *tally) {
  int64_t count = tensor_elements(gradient);
  double *direction = NEW_ARRAY(c->arena, double, count), derived = 0, size = 0;
  bool is_finite = true;
  for (int64_t i = 0; i < count; i++) {
    is_finite &= isfinite(reals(gradient)[i]) != 0;
    if (!isfinite(reals(gradient)[i])) continue;
    direction[i] = 2 * fraction(&c->chance) - 1;
    derived += direction[i] * reals(gradient)[i];
    size += fabs(direction[i] * reals(gradient)[i]);
  }
  Slope believed = {NAN, 0, 0}, earlier = believed;
  for (int digits = 5; digits <= 8; digits++) {
    Slope slope = difference(c, level, inputs, port, direction, pow(10, -digits));
    double allowed = TOLERANCE * (slope.size + size) + slope.noise;
    if (fabs(slope.slope - derived) <= allowed) {
      *(is_finite && allowed < 0.01 * (size + 1) ? &tally->agreed : &tally->unclear) += 1;
      return true;
    }
    if (fabs(slope.slope - earlier.slope) <= allowed / 4) believed = slope;
    earlier = slope;
  }
  tally->unclear++;
  return isnan(believed.slope) ||
         diag_fail(c->diagnostics, STATUS_MISMATCH,
                   "along a direction in '%s', the gradient gives %.9g and differences give %.9g",
                   level->program->written->inputs.items[port].name, derived, believed.slope);
}

static bool check_level(Checking *c, const Level *backward, const bool *wanted, Gradcheck *tally) {
  const Level *level = backward->below;
  const Graph *graph = level->program->written;
  Tensor *inputs =
      awkward_inputs(c->arena, backward->program->written, backward->program->dims, c->seed, true);
  for (int port = 0; port < backward->free_inputs; port++) inputs[port] = widened(c, &inputs[port]);
  const Tensor *outputs = evaluate(c->arena, level, inputs);
  if (!outputs) return true;
  for (int out = 0; out < graph->outputs.count; out++)
    for (int64_t i = 0; outputs[out].dtype == DTYPE_F64 && i < tensor_elements(&outputs[out]); i++)
      if (!isfinite(reals(&outputs[out])[i])) reals(&inputs[graph->inputs.count + out])[i] = 0;
  const Tensor *gradient = evaluate(c->arena, backward, inputs);
  if (!gradient)
    return diag_fail(c->diagnostics, STATUS_MISMATCH, "only the gradient has a bad index");
  for (int port = 0; port < graph->inputs.count; port++)
    if (wanted[port] && !check_input(c, level, inputs, port, gradient++, tally)) return false;
  return true;
}

// A derivative must serve whatever dynamic dims its program does.
static const int64_t *other_dims(Checking *c, const Program *program) {
  const Graph *graph = program->written;
  int64_t *dims = graph_tuned_dims(c->arena, graph);
  for (int d = 0; d < graph->dims.count; d++) dims[d] = below(&c->chance, dims[d] + 3);
  return graph_accepts(graph, dims, &(Diagnostics){.arena = c->arena}) ? dims : program->dims;
}

bool gradcheck(Arena *arena, const Source *source, int order, uint64_t seed, Gradcheck *tally,
               Diagnostics *diagnostics) {
  Checking c = {arena, diagnostics, chance_for(seed, "gradcheck"), .seed = seed};
  Job job = {.source = source};
  Level *level = NEW(arena, Level);
  if (!(level->program = unrounded(&c, &job))) return false;
  ((Program *)level->program)->dims = c.dims = other_dims(&c, level->program);
  level->free_inputs = level->program->written->inputs.count;
  for (; order > 0; order--) {
    const Graph *graph = level->program->written;
    const Derivation *every = every_gradient(arena, graph);
    if (!every) return true;
    bool *wanted = (bool *)every->wanted;
    for (int port = level->free_inputs; port < graph->inputs.count; port++) wanted[port] = false;
    Derivation *derivation = job_derivation(arena, &job, level->program, wanted, NULL, diagnostics);
    if (!derivation) return false;
    job.derivation = derivation;
    Level next = {.below = level, .free_inputs = graph->inputs.count + graph->outputs.count};
    derivation->is_forward = true;
    next.saver = unrounded(&c, &job);
    derivation->is_forward = false;
    next.program = unrounded(&c, &job);
    level = arena_copy(arena, &next, sizeof next);
    if (!next.saver || !next.program || !check_level(&c, level, wanted, tally)) return false;
  }
  return true;
}
