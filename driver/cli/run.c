// --run: the outputs go to files, or are summarised.
#include <inttypes.h>
#include <math.h>

#include "driver/cli/command.h"
#include "runtime/report/words.h"

enum { SHOWN_ELEMENTS = 6 };

static void put_element(Text *out, const Tensor *tensor, int64_t element) {
  Scalar value = tensor_get(tensor, element);
  if (tensor->dtype == DTYPE_BOOL)
    text_put(out, value.integer ? "true" : "false");
  else if (dtype_is_float(tensor->dtype))
    text_format(out, "%.7g", isnan(value.real) ? NAN : value.real);
  else
    text_format(out, "%" PRId64, value.integer);
}

static void put_statistics(Text *out, const Tensor *tensor) {
  double least = INFINITY, most = -INFINITY, sum = 0;
  int64_t count = tensor_elements(tensor), nans = 0;
  for (int64_t i = 0; i < count; i++) {
    double value = scalar_cast(tensor_get(tensor, i), tensor->dtype, DTYPE_F64).real;
    nans += isnan(value) != 0;
    least = fmin(least, value);
    most = fmax(most, value);
    if (!isnan(value)) sum += value;
  }
  text_put(out, "  ");
  if (nans < count)
    text_format(out, "min %.7g, mean %.7g, max %.7g%s", least, sum / (double)(count - nans), most,
                nans ? ", and " : "");
  text_format(out, "%s\n", nans ? show_count(out->arena, nans, "NaN") : "");
}

static void put_summary(Text *out, const char *name, const Tensor *tensor) {
  int64_t count = tensor_elements(tensor);
  text_format(out, "%s: %s = %s", name, tensor_type_string(out->arena, tensor),
              tensor->rank ? "[" : "");
  for (int64_t i = 0; i < count && i < SHOWN_ELEMENTS; i++) {
    if (i) text_put(out, ", ");
    put_element(out, tensor, i);
  }
  text_format(out, "%s%s\n", count > SHOWN_ELEMENTS ? ", ..." : "", tensor->rank ? "]" : "");
  if (count > SHOWN_ELEMENTS) put_statistics(out, tensor);
}

static bool run_and_write(Command *command, Arena *arena, const Program *program) {
  const Options *options = &command->options;
  int count = program->graph->outputs.count;
  if (options->output && !tensor_files_accept(options->output, count, command->diagnostics))
    return false;
  const Tensor *outputs = job_run(arena, &command->job, program, command->diagnostics);
  if (!outputs) return false;

  const char **names = NEW_ARRAY(arena, const char *, count);
  for (int i = 0; i < count; i++) names[i] = program->graph->outputs.items[i].name;
  if (options->output)
    return tensor_files_write(arena, options->output, names, outputs, count, command->diagnostics);
  for (int i = 0; i < count && !options->json && !options->csv; i++)
    put_summary(&command->out, names[i], &outputs[i]);
  return true;
}

bool command_run(Command *command, const Program *program) {
  Arena *arena = arena_child(command->arena);
  bool done = run_and_write(command, arena, program);
  arena_free(arena);
  return done;
}
