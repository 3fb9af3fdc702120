// --devices: what this machine has, with ceilings measured now, and the GPU models beside them.
#include "driver/cli/command.h"
#include "driver/gpu.h"
#include "driver/rates.h"
#include "runtime/report/words.h"

static void put_findings(Text *out, const char *title, Findings findings, bool devices) {
  text_line(out, "%s", title);
  ARRAY_EACH (finding, findings)
    if (finding->is_device == devices)
      put_paragraph(
          out, arena_format(out->arena, "  %-8s ", finding->name),
          arena_format(out->arena, "%s%s", finding->found ? "" : "not found: ", finding->detail));
  text_put(out, "\n");
}

static void put_columns(Text *out, const char *title) {
  text_line(out, "%-31s %-23s   %s", title, "     TFLOP/s", "ridge, FLOP/byte");
  text_line(out, "  %-14s %-6s %7s %7s %7s %7s %9s %9s", "name", "arch", "GB/s", "FP32", "FP64",
            "tensor", "FP32", "tensor");
}

static void put_ceilings(Text *out, const char *name, const Target *target) {
  Arena *arena = out->arena;
  bool gpu = target->kind == TARGET_CUDA;
  double bandwidth = target->bytes_per_second, tensor = target->tensor_flops_per_second;
  text_line(out, "  %s %-6s %7s %7s %7s %7s %9s %9s", padded(arena, name, 14),
            gpu && !target->has_only_rates ? arena_format(arena, "sm_%d", target->gpu.arch) : "-",
            show_number(arena, bandwidth / 1e9),
            show_number(arena, target->f32_flops_per_second / 1e12),
            show_number(arena, target->f64_flops_per_second / 1e12),
            gpu ? show_number(arena, tensor / 1e12) : "-",
            show_number(arena, target->f32_flops_per_second / bandwidth),
            gpu ? show_number(arena, tensor / bandwidth) : "-");
}

static void put_tensor_rates(Text *out, const Target *target) {
  double rates[] = {target->tf32_flops_per_second, target->tensor_flops_per_second,
                    target->fp8_flops_per_second, target->int8_ops_per_second};
  text_format(out, "  %s", padded(out->arena, target->name, 14));
  for (int i = 0; i < COUNT_OF(rates); i++)
    text_format(out, " %7s", rates[i] > 0 ? show_number(out->arena, rates[i] / 1e12) : "-");
  text_put(out, "\n");
}

// Returns why the device could not be measured, or NULL.
static const char *measure(Command *command, DeviceOptions options, const char *name,
                           Target *rates) {
  Arena *scratch = arena_child(command->arena);
  Diagnostics attempt = {.arena = scratch};
  job_announce(&command->job, arena_format(scratch, "measuring %s", name));
  const Device *device = device_open(scratch, options, &attempt);
  const char *failure = NULL;
  if (device && device_rates(scratch, device, true, rates, &attempt))
    rates->name = arena_format(command->arena, "%s", rates->name);
  else
    failure = arena_format(command->arena, "not measured: %s", attempt.list.items[0].message);
  arena_free(scratch);
  return failure;
}

// A device that cannot be measured is still worth listing, so its failure is only a line.
static void put_table(Command *command, Findings findings, const Target *card) {
  Text *out = &command->out;
  put_findings(out, "Devices", findings, true);
  put_findings(out, "Compilers and libraries", findings, false);
  put_columns(out, "Measured on this machine");
  ARRAY_EACH (finding, findings) {
    DeviceOptions options = command->options.device;
    if (!finding->is_device || !finding->found || !device_parse(finding->name, &options) ||
        options.kind == DEVICE_SIM)
      continue;
    Target rates;
    const char *failure = measure(command, options, finding->name, &rates);
    if (failure)
      put_paragraph(out, arena_format(out->arena, "  %-14s ", finding->name), failure);
    else
      put_ceilings(out, finding->name, &rates);
  }
  text_put(out, "\n");
  put_columns(out, "GPU models (dense peak figures)");
  for (int i = 0; target_model(i); i++) put_ceilings(out, target_model(i)->name, target_model(i));
  if (card) put_ceilings(out, card->name, card);
  text_put(out, "\nTheir tensor cores, TFLOP/s by operand type\n");
  text_line(out, "  %-14s %7s %7s %7s %7s", "name", "TF32", "16-bit", "FP8", "INT8");
  for (int i = 0; target_model(i); i++) put_tensor_rates(out, target_model(i));
  if (card && !card->has_only_rates) put_tensor_rates(out, card);
}

// Each GPU as a description that --gpu reads.
static void put_json(Command *command, Findings findings, const Target *card) {
  Text *out = &command->out;
  const char *separator = "";
  text_put(out, "{\"measured\": {");
  ARRAY_EACH (finding, findings) {
    DeviceOptions options = command->options.device;
    if (!finding->is_device || !finding->found || !device_parse(finding->name, &options) ||
        options.kind != DEVICE_CUDA)
      continue;
    Target rates;
    const char *failure = measure(command, options, finding->name, &rates);
    if (failure) {
      diag_warning(command->diagnostics, NOWHERE, "%s was %s", finding->name, failure);
      continue;
    }
    text_format(out, "%s\n  \"%s\": %s", separator, finding->name,
                gpu_description(out->arena, &rates));
    separator = ",";
  }
  text_put(out, "},\n \"models\": [");
  for (int i = 0; target_model(i); i++)
    text_format(out, "%s\n  %s", i ? "," : "", gpu_description(out->arena, target_model(i)));
  if (card) text_format(out, ",\n  %s", gpu_description(out->arena, card));
  text_put(out, "]}\n");
}

bool command_devices(Command *command) {
  const char *named = command->options.gpu;
  const Target *card = named ? gpu_named(command->arena, named, command->diagnostics) : NULL;
  if (named && !card) return false;
  if (named && target_named(named)) card = NULL;
  (command->options.json ? put_json : put_table)(command, device_survey(command->arena), card);
  return true;
}
