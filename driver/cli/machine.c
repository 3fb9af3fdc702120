// What to plan for. Real hardware is planned for as it is. Otherwise it is the GPU that the user
// names, else the one installed, else an H100.
#include <strings.h>

#include "driver/cli/command.h"
#include "driver/gpu.h"
#include "driver/rates.h"

static bool only_predicts(const Options *options) {
  return !options->run && !options->check && !options->bench && !options->export_folder &&
         options->emit == EMIT_NOTHING && options->device.kind == DEVICE_AUTO;
}

static bool find_named_gpu(Command *command, const Target **named) {
  const Options *options = &command->options;
  const Target *by_arch = NULL;
  if (options->arch &&
      !(by_arch = gpu_of_arch(command->arena, options->arch, command->diagnostics)))
    return false;
  *named = options->gpu ? gpu_named(command->arena, options->gpu, command->diagnostics) : by_arch;
  if (options->gpu && !*named) return false;
  if (*named && (*named)->has_only_rates && (by_arch || !only_predicts(options)))
    return diag_fail(command->diagnostics, STATUS_USAGE,
                     "%s has no \"arch\", so it gives predictions, but no code to write or run",
                     options->gpu);
  if (!by_arch || by_arch->gpu.arch == (*named)->gpu.arch) return true;
  return diag_fail(command->diagnostics, STATUS_USAGE,
                   "%s is sm_%d, so --arch %s contradicts --gpu", (*named)->name,
                   (*named)->gpu.arch, options->arch);
}

static bool is_that_gpu(const Options *options, const Target *named, const Target *actual) {
  return actual && actual->kind == TARGET_CUDA && actual->gpu.arch == named->gpu.arch &&
         (!options->gpu || strcasecmp(named->name, actual->name) == 0);
}

static bool open_device(Command *command, const Target *named) {
  const Options *options = &command->options;
  DeviceOptions wanted = options->device;
  if (options->emit == EMIT_C) wanted.kind = DEVICE_CPU;
  if (wanted.kind == DEVICE_SIM) wanted.model = named ? named : installed_gpu(command->arena);
  const Device *device = device_open(command->arena, wanted, command->diagnostics);
  if (!device) return false;
  command->job.device = device;
  command->job.options.target = device_target(device);

  if (named && wanted.kind != DEVICE_SIM && !is_that_gpu(options, named, device_target(device))) {
    diag_fail(command->diagnostics, STATUS_USAGE,
              "%s contradicts the hardware that would run this, %s",
              options->gpu ? "--gpu" : "--arch", device_name(device));
    diag_help(command->diagnostics, "--device sim runs the kernels for %s in the simulator",
              named->name);
    return false;
  }
  if (wanted.kind == DEVICE_AUTO)
    diag_note(command->diagnostics, NOWHERE, "running on %s",
              device_kind(device) == DEVICE_CPU ? "the CPU, as no GPU was found"
                                                : device_name(device));
  return true;
}

bool choose_machine(Command *command) {
  const Options *options = &command->options;
  Job *job = &command->job;
  const Target *named;
  if (!find_named_gpu(command, &named)) return false;

  bool runs = options->run || options->check || options->bench;
  bool writes_code = options->export_folder || options->emit != EMIT_NOTHING;
  // Code for a GPU is often written on a machine that has none.
  bool any_gpu = options->device.kind == DEVICE_AUTO ||
                 (writes_code && options->device.kind == DEVICE_CUDA && !options->device.ordinal);
  if (runs || !any_gpu || options->emit == EMIT_C) {
    if (!open_device(command, named)) return false;
  } else {
    const Target *installed = options->gpu ? NULL : installed_gpu(command->arena);
    if (installed && (!named || is_that_gpu(options, named, installed))) named = installed;
    job->options.target = named ? named : target_named("h100");
  }

  job->rates = *job->options.target;
  bool predicts = options_want_report(options) || !(options->run || writes_code);
  if (!job->device || !predicts) return true;
  job_announce(job, "measuring the ceilings");
  return device_rates(command->arena, job->device, options->bench, &job->rates,
                      command->diagnostics);
}
