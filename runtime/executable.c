// Loading a plan: its operands are laid out as slots, once, and the back end finds it its kernels.
#include <string.h>

#include "runtime/backend.h"

static void lay_out_slots(Arena *arena, Executable *executable) {
  const Plan *plan = executable->plan;
  executable->first_slot = NEW_ARRAY(arena, int, plan->launches.count + 1);
  for (int i = 0; i < plan->launches.count; i++) {
    const Launch *launch = &plan->launches.items[i];
    if (launch->matmul) {
      ARRAY_PUSH(arena, executable->slots, launch->matmul->left.buffer);
      ARRAY_PUSH(arena, executable->slots, launch->matmul->right.buffer);
      ARRAY_PUSH(arena, executable->slots, launch->matmul->result.buffer);
    } else {
      ARRAY_EACH (operand, launch->operands) ARRAY_PUSH(arena, executable->slots, operand->buffer);
    }
    ARRAY_PUSH(arena, executable->slots, NULL);
    executable->first_slot[i + 1] = executable->slots.count;
  }
}

const Executable *device_load(Arena *arena, const Device *device, const Plan *plan,
                              const Code *code, Diagnostics *diagnostics) {
  INVARIANT(plan->options.target->kind == device->target.kind);
  Executable *executable = NEW(arena, Executable);
  executable->device = device;
  executable->plan = plan;
  lay_out_slots(arena, executable);
  ARRAY_EACH (overwrite, plan->overwrites)
    if (!overwrite->is_safe) ARRAY_PUSH(arena, executable->hazards, *overwrite);

  bool has_kernels = false;
  ARRAY_EACH (launch, plan->launches) has_kernels |= !launch->matmul;
  const Code *needed = has_kernels ? code : &(Code){0};
  return device->backend->load(arena, executable, needed, diagnostics) ? executable : NULL;
}

const Resources *executable_resources(const Executable *executable, int launch) {
  if (!executable->resources || executable->plan->launches.items[launch].matmul) return NULL;
  return &executable->resources[launch];
}

double launch_footprint(const Executable *executable, int launch, const int64_t *dims) {
  double bytes = 0;
  for (int slot = executable->first_slot[launch]; executable->slots.items[slot]; slot++)
    bytes += (double)buffer_bytes(executable->slots.items[slot], dims);
  return bytes;
}

int piece_of(const Code *code, int launch) {
  for (int i = 0; i < code->count; i++)
    if (!code->pieces[i].end || (code->pieces[i].first <= launch && launch < code->pieces[i].end))
      return i;
  UNREACHABLE();
}
