// The tolerance has three parts. The relative part is counted along the graph. The absolute part,
// which matters where terms cancel, is what the exercised graph shows beyond that. And a few
// elements may flip: fall on the other side of a rounding or a step, as a few of its elements did.
#include "driver/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ir/interpreter.h"

enum { SAMPLES = 1 << 16, ELEMENTS_PER_FLIP = 2000 };

static double value_at(const Tensor *tensor, int64_t element) {
  if (tensor->dtype == DTYPE_F64) return ((const double *)tensor->data)[element];
  Scalar value = tensor_get(tensor, element);
  return dtype_is_float(tensor->dtype) ? value.real : (double)value.integer;
}

// Infinite if just one of the two is infinite or NaN.
static double distance(const Tensor *a, const Tensor *b, int64_t element) {
  if (!dtype_is_float(a->dtype)) {
    int64_t x = tensor_get(a, element).integer, y = tensor_get(b, element).integer;
    return (double)(x > y ? (uint64_t)x - (uint64_t)y : (uint64_t)y - (uint64_t)x);
  }
  double x = value_at(a, element), y = value_at(b, element);
  if (x == y || (isnan(x) && isnan(y))) return 0;
  return isnan(x - y) ? INFINITY : fabs(x - y);
}

static double finite_or_zero(double value) { return isfinite(value) ? value : 0; }

typedef struct {
  const Tensor *wanted, *moved;
  double rtol, atol;
  int64_t flips;    // How many elements may miss,
  double flip_size; // by up to this much, plus a few times the tolerance.
  bool counts_moves;
} Standard;

static double allowance(const Standard *standard, int64_t element) {
  return standard->atol +
         standard->rtol * finite_or_zero(fabs(value_at(standard->wanted, element)));
}

static double movement(const Standard *standard, int64_t element) {
  return standard->moved ? finite_or_zero(distance(standard->wanted, standard->moved, element)) : 0;
}

static double magnitude(const Standard *standard, int64_t element) {
  return finite_or_zero(fabs(value_at(standard->wanted, element)));
}

static double excess_movement(const Standard *standard, int64_t element) {
  return fmax(0, movement(standard, element) - allowance(standard, element));
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(Arena *arena, const Standard *standard,
                       double (*measure)(const Standard *, int64_t), double share) {
  int64_t elements = tensor_elements(standard->wanted), stride = elements / SAMPLES | 1;
  size_t count = (size_t)(elements / stride);
  if (count == 0) return 0;
  Arena *scratch = arena_child(arena);
  double *sample = NEW_ARRAY(scratch, double, count);
  for (size_t i = 0; i < count; i++) sample[i] = measure(standard, (int64_t)i * stride);
  qsort(sample, count, sizeof *sample, ascending);
  double value = sample[(size_t)(share * (double)count)];
  arena_free(scratch);
  return value;
}

// What is lost to underflow, or may be: the language lets f32 results under 1e-35 go.
static double smallest(DType dtype) {
  return dtype == DTYPE_F64 ? 1e-307 : dtype == DTYPE_F16 ? 0x1p-24 : 1e-35;
}

static void allow_flips(Standard *standard, Freedom freedom, double typical) {
  if (!freedom.jumps && freedom.step == 0) return;
  int64_t elements = tensor_elements(standard->wanted), seen = 0;
  double largest = 0;
  for (int64_t i = 0; standard->moved && i < elements; i++)
    if (excess_movement(standard, i) > 0) {
      seen++;
      largest = fmax(largest, movement(standard, i));
    }
  standard->flips = 4 * seen + elements / ELEMENTS_PER_FLIP + (elements >= 64);
  standard->counts_moves = freedom.jumps;
  // A handful of flips shows how high the step is. With fewer, it could be any height.
  standard->flip_size =
      freedom.jumps && seen < 8 ? INFINITY : 2 * largest + 8 * freedom.step * typical;
}

static Standard standard_for(Arena *arena, const Node *node, Freedom freedom, const Tensor *wanted,
                             const Tensor *moved) {
  Standard standard = {wanted, moved, .rtol = 0};
  double typical = quantile(arena, &standard, magnitude, 0.9);
  if (dtype_is_float(node->dtype)) {
    bool quantised = dtype_bytes(node->dtype) == 1;
    standard.rtol = quantised ? 0 : freedom.arithmetic + fmax(freedom.rounding, freedom.step);
    standard.atol = smallest(node->dtype) + (freedom.inexact ? freedom.arithmetic * typical : 0);
    if (!quantised) standard.atol += 4 * quantile(arena, &standard, excess_movement, 0.99);
  }
  allow_flips(&standard, freedom, typical);
  return standard;
}

static void keep_worst(Comparison *worst, const Standard *standard, const Tensor *got,
                       int64_t element, double error) {
  if (error <= worst->largest_error) return;
  worst->largest_error = error;
  worst->worst = element;
  worst->got = value_at(got, element);
  worst->wanted = value_at(standard->wanted, element);
}

static Comparison compare(const Standard *standard, const Tensor *got) {
  Comparison result = {
      .rtol = standard->rtol, .atol = standard->atol, .elements = tensor_elements(got)};
  Comparison flipped = {0};
  for (int64_t i = 0; i < result.elements; i++) {
    double error = distance(got, standard->wanted, i);
    if (error == 0) continue;
    double plain = allowance(standard, i), allowed = plain + 2 * movement(standard, i);
    if (error > plain && error <= allowed && standard->counts_moves) {
      result.flips++;
    } else if (error > allowed && standard->flips && error <= standard->flip_size + 8 * allowed) {
      flipped.flips++;
      keep_worst(&flipped, standard, got, i, error / allowed);
    } else {
      result.wrong += error > allowed;
      keep_worst(&result, standard, got, i, error / allowed);
    }
  }
  if (flipped.flips <= standard->flips) {
    result.flips += flipped.flips;
  } else {
    result.wrong += flipped.flips;
    keep_worst(&result, standard, got, flipped.worst, flipped.largest_error);
  }
  return result;
}

double reference_bytes(const Program *program) {
  enum { LIVE_VALUES = 4, RUNS = 2 };
  double largest = 0, outputs = 0;
  ARRAY_EACH (node, program->written->nodes)
    largest = fmax(largest, shape_count((*node)->shape, program->dims));
  ARRAY_EACH (output, program->written->outputs)
    outputs += shape_count(output->node->shape, program->dims);
  return sizeof(double) * (LIVE_VALUES * largest + RUNS * outputs);
}

bool reference_compute(Arena *arena, const Program *program, const Tensor *inputs, bool fast_math,
                       Reference *reference, Diagnostics *diagnostics) {
  const Graph *graph = program->written;
  Tensor *wanted = NEW_ARRAY(arena, Tensor, graph->outputs.count);
  Tensor *moved = NEW_ARRAY(arena, Tensor, graph->outputs.count);
  *reference =
      (Reference){graph, freedom_count(arena, graph, program->dims, fast_math), wanted, NULL};
  if (!interpret(arena, graph, program->dims, inputs, ROUND_OPERATOR, wanted, diagnostics))
    return false;

  bool inexact = false;
  ARRAY_EACH (output, graph->outputs) inexact |= reference->freedoms[output->node->id].inexact;
  // A moved value may become an index out of range, which says nothing about the program.
  Diagnostics ignored = {.arena = arena};
  if (inexact && interpret(arena, freedom_exercise(graph, program->dims), program->dims, inputs,
                           fast_math ? ROUND_NEVER : ROUND_OPERATOR, moved, &ignored))
    reference->moved = moved;
  return true;
}

Comparison reference_compare(Arena *arena, const Reference *reference, int output,
                             const Tensor *got, Tolerance tolerance) {
  const Output *port = &reference->graph->outputs.items[output];
  Standard standard = {.wanted = &reference->wanted[output]};
  if (!tolerance.has_rtol || !tolerance.has_atol)
    standard = standard_for(arena, port->node, reference->freedoms[port->node->id], standard.wanted,
                            reference->moved ? &reference->moved[output] : NULL);
  if (tolerance.has_rtol) standard.rtol = tolerance.rtol;
  if (tolerance.has_atol) standard.atol = tolerance.atol;
  Comparison comparison = compare(&standard, got);
  comparison.output = port->name;
  return comparison;
}

bool report_mismatch(const Reference *reference, int output, const Comparison *comparison,
                     Diagnostics *diagnostics) {
  const Tensor *wanted = &reference->wanted[output];
  const char *index = "";
  int64_t rest = comparison->worst;
  for (int axis = wanted->rank - 1; axis >= 0; rest /= wanted->sizes[axis--])
    index = arena_format(diagnostics->arena, "%s%" PRId64 "%s", axis ? ", " : "[",
                         rest % wanted->sizes[axis], *index ? index : "]");
  diag_fail(diagnostics, STATUS_MISMATCH,
            "the %s plan gets %" PRId64 " of the %" PRId64 " elements of '%s' wrong",
            comparison->plan, comparison->wrong, comparison->elements, comparison->output);
  diag_note(diagnostics, reference->graph->outputs.items[output].span,
            "%s%s is %.9g, and should be %.9g", comparison->output, index, comparison->got,
            comparison->wanted);
  return false;
}

bool outputs_agree(Arena *arena, const Program *program, bool fast_math, const Tensor *first,
                   const Tensor *second) {
  const Graph *graph = program->written;
  const Freedom *freedoms = freedom_count(arena, graph, program->dims, fast_math);
  for (int i = 0; i < graph->outputs.count; i++) {
    if (memcmp(first[i].data, second[i].data, tensor_bytes(&first[i])) == 0) continue;
    const Node *node = graph->outputs.items[i].node;
    Freedom freedom = freedoms[node->id];
    Standard standard = standard_for(arena, node, freedom, &first[i], NULL);
    // Both plans stray, and there is no exercised graph to say how far.
    standard.rtol *= 2;
    standard.atol = 4 * standard.atol + standard.rtol * quantile(arena, &standard, magnitude, 0.9);
    if (compare(&standard, &second[i]).wrong) return false;
  }
  return true;
}
